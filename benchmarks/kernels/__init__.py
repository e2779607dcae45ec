"""Time image kernels natively, lowered, and written by hand for buffers."""
