"""The C runtime: the launch library, the emulated OpenCL API, the loader layer and the drop-in provider."""
