"""Capture of the programs and launches of a running host, as a directory of sources."""
