"""Infrastructure that knows nothing of OpenCL: caches, files, encodings, serialization and workers."""
