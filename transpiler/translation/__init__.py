"""Translates a source into its lowered text and launch plan."""

from .frontend import analyze_source
from .result import Lowering, Translation
from .translator import translate_source

__all__ = ["Lowering", "Translation", "analyze_source", "translate_source"]
