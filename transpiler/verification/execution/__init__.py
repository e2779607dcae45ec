"""Building and launching programs in worker processes, which may crash or hang."""
