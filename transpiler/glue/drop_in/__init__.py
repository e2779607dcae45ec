"""Drop-in glue: the emulated OpenCL API over translations that are embedded at build time."""
