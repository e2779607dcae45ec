"""Verifies, by running both on a device, that an output computes what its original computes."""
