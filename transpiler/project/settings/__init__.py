"""Settings files and per-file options."""
