"""Builds of many files: settings, source discovery, the output directory and reports."""
