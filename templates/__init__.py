"""Jinja templates: OpenCL C helpers in device/, glue in host/, pages in report/."""
