"""The Lark grammar of OpenCL C."""
