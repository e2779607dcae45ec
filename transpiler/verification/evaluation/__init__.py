"""Decides whether an output agrees with its original: collects evidence on devices, then classifies it."""
