"""Infers from an original's typed tree how to launch its kernels and how to compare their results."""
