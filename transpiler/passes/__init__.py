"""Lowerings and repairs, one to a file."""
