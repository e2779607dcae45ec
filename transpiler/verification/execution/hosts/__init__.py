"""Launching through the generated C, C++ or Python glue.

Unlike the rest of verification, this runs host code that lies in OUT.
"""
