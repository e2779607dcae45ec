"""Replaces the `printf` length modifiers `z` and `t`, which OpenCL C 3.1 introduced."""

from ...model.options import Options
from ...rewrite.edits import Edits, LoweringCause
from ...semantics.analysis import Analysis
from ...syntax import tree
from ...targets.features import Feature
from ..support.printf_formats import Conversion, iter_conversions, replace_length_modifiers


def replace_size_modifiers(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Print each `size_t` and `ptrdiff_t` as the widest integer type, if `options.target` predates 3.1.

    Before, with -t cl1.2:
        void show(size_t size) { printf("%4zu", size); }
    After:
        void show(size_t size) { printf("%4lu", (long)(size_t)(size)); }
    """
    target = options.target
    if target.version >= 310:
        return
    edits.cause = LoweringCause(edits.cause.name, reason=f"{target.name} lacks them")
    modifier, widest_type = ("l", "long") if target.has(Feature.INT64) else ("", "int")

    def select_modifier(conversion: Conversion, _: tree.Expression) -> str:
        return modifier if _has_size_modifier(conversion) else conversion["length"]

    for call, _ in analysis.get_builtin_calls("printf"):
        replace_length_modifiers(edits, call, select_modifier)
        for argument, type_name in _find_size_arguments(analysis, call).items():
            # With 32-bit addresses, the inner cast decides whether the sign is extended.
            edits.wrap(argument, f"({widest_type})({type_name})(", ")")


def uses_size_modifiers(analysis: Analysis) -> bool:
    """Return whether a `printf` call in `analysis` has the length modifier `z` or `t`."""
    return any(_find_size_arguments(analysis, call) for call, _ in analysis.get_builtin_calls("printf"))


def _find_size_arguments(analysis: Analysis, call: tree.Call) -> dict[tree.Expression, str]:
    """Map each argument that `call` prints under `z` or `t` to the name of the type that it is read as."""
    return {
        argument: "ptrdiff_t" if conversion["letter"] in "di" else "size_t"
        for conversion, argument in iter_conversions(analysis, call)
        if _has_size_modifier(conversion)
    }


def _has_size_modifier(conversion: Conversion) -> bool:
    return conversion["length"] in ("z", "t")
