"""The data that translation, the launchers and the host glue share."""
