"""Finds the fastest storage for each image parameter on a device, and verifies the result."""

from .results import TuningResult
from .tuner import tune

__all__ = ["TuningResult", "tune"]
