"""Replaces the integer constants that describe `double` and `half`, which a device without the type lacks."""

from ...model.options import Options
from ...rewrite.edits import Edits, LoweringCause
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.builtins import get_predeclared_symbols
from ...syntax import tree
from ...syntax.standard_macros import DOUBLE_MACROS, HALF_MACROS
from ...targets.features import Feature
from .formatting import format_native_literal

_MACROS_BY_FEATURE = {Feature.FP64: DOUBLE_MACROS, Feature.FP16: HALF_MACROS}


def replace_characteristics(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Replace `HALF_DIG`, `DBL_MAX_EXP` and the like with their values, if `options.target` lacks the type.

    Before, with -t cl1.2:
        int f(void) { return HALF_DIG - DBL_MIN_EXP; }
    After:
        int f(void) { return 3 - (-1021); }
    """
    for feature, macros in _MACROS_BY_FEATURE.items():
        if options.target.has(feature) or analysis.unit.distinct_texts.isdisjoint(macros):
            continue
        edits.cause = LoweringCause(feature)
        for node in analysis.get_nodes(tree.Name):
            is_standard = (
                node.name in macros and analysis.symbols[node] is get_predeclared_symbols()[node.name]
            )
            if is_standard and analysis.types[node] is types.INT:
                edits.replace(node, format_native_literal(macros[node.name].value, types.INT))
