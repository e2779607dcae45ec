"""Generates launches from the kernel's inferred usage, the user's descriptions and a coverage search."""
