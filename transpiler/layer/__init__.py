"""Build and enable the OpenCL loader layer, which runs clport under any program, and serve its requests."""
