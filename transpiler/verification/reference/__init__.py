"""Builds the reference: the original, its traced copy, and the choice of drivers that run them correctly."""
