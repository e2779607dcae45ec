"""The output directory: its layout, its manifest and safe updates to it."""
