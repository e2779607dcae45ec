- id: clport-check
  name: clport check
  description: Says which OpenCL C kernels will not work on which targets.
  entry: clport check
  language: python
  files: \.(cl|ocl|clc)$
  require_serial: true
