"""Replaces each generic pointer with a pointer to the one named address space that it points to."""
