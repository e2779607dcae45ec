"""Derives the error that the specification allows in a kernel's results ("Relative Error as ULPs")."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin, Function
from ...syntax import tree
from ..traits import SUB_GROUP_SIZE_DEPENDENT

_EXACT_BUILTINS = re.compile(
    r"fabs|floor|ceil|trunc|rint|round|f?min|f?max|clamp|copysign|fmod|remainder|remquo|ldexp|frexp|fma|sign"
    r"|step|nextafter|fdim|modf|fract|i?logb|m(ax|in)mag|nan"
)
_IMPRECISE_BUILTINS = re.compile(r"pow[nr]?|rootn|erfc?|[tl]gamma(_r)?")
_LANE_INDEXED_BUILTINS = re.compile(r"broadcast$|shuffle|rotate|clustered")
"""These are undefined for a lane that does not exist."""
_ROUNDED_GROUPS = {"math", "common", "geometric"}
_SUMMING_GROUPS = {"work-group", "sub-group", "c11-atomic"}
# Twice the specification's limits, as the original may err one way and the output the other.
_CONTRACTION_ULPS, _DIVISION_ULPS, _BUILTIN_ULPS, _IMPRECISE_BUILTIN_ULPS = 4, 5, 12, 32
_PRECISION_ORDER = ("half", "float", "double")


class ArithmeticTraits(NamedTuple):
    """The arithmetic part of `KernelTraits`, whose fields document these."""

    ulps: float
    precision: str
    scheduling_builtin: str
    uses_half: bool
    uses_double: bool
    depends_only_on_sub_group_size: bool


def analyze_arithmetic(
    analysis: Analysis, functions: Collection[Function], uncontracted_types: Collection[str]
) -> ArithmeticTraits:
    """Return the traits of `functions`. Neither program fuses a product and a sum in `uncontracted_types`."""
    nodes = [
        node for function in functions if function.definition for node in function.definition.body.walk()
    ]
    errors = [error for node in nodes for error in _list_error_bounds(analysis, node, uncontracted_types)]
    precision = min((name for name, _ in errors), key=_PRECISION_ORDER.index, default="float")
    ulps = max((ulps for name, ulps in errors if name == precision), default=0)
    names = [name for node in nodes if (name := _get_scheduling_builtin(analysis, node))]
    scheduling_builtin = max(names, key=lambda name: bool(SUB_GROUP_SIZE_DEPENDENT.search(name)), default="")
    only_sub_groups = bool(names) and all(
        "sub_group" in name and not _LANE_INDEXED_BUILTINS.search(name) for name in names
    )
    elements = {types.get_element_type(analysis.types.get(node, types.VOID)) for node in nodes}
    return ArithmeticTraits(
        ulps, precision, scheduling_builtin, types.HALF in elements, types.DOUBLE in elements, only_sub_groups
    )


def _list_error_bounds(
    analysis: Analysis, node: tree.Node, uncontracted_types: Collection[str]
) -> Iterator[tuple[str, int]]:
    """Yield the type and the allowed error in ulps of `node`, if it is an inexact operation."""
    if isinstance(node, tree.Binary | tree.Assignment) and node.operator[0] in "*/":
        element = types.get_element_type(analysis.operation_types.get(node, types.VOID))
        if element and element.is_float and analysis.evaluate_scalar(node) is None:
            if node.operator[0] == "*" and element.name not in uncontracted_types:
                yield element.name, _CONTRACTION_ULPS
            elif node.operator[0] == "/" and element is not types.DOUBLE:
                yield element.name, _DIVISION_ULPS if element is types.FLOAT else 1
    elif isinstance(node, tree.Call) and isinstance(callee := analysis.callees.get(node), Builtin):
        element = types.get_element_type(callee.type.result)
        if not element or not element.is_float or (callee.name == "sqrt" and element is types.DOUBLE):
            return
        if callee.group in _ROUNDED_GROUPS and not _EXACT_BUILTINS.fullmatch(callee.name):
            ulps = _IMPRECISE_BUILTIN_ULPS if _IMPRECISE_BUILTINS.fullmatch(callee.name) else _BUILTIN_ULPS
            yield element.name, min(ulps, 8) if element is types.HALF else ulps
        elif callee.group in _SUMMING_GROUPS and re.search("_(add|sub|mul)", callee.name):
            yield element.name, _BUILTIN_ULPS


def _get_scheduling_builtin(analysis: Analysis, node: tree.Node) -> str:
    """Return the built-in that `node` calls if its result depends on scheduling, or else an empty string."""
    callee = analysis.callees.get(node) if isinstance(node, tree.Call) else None
    if not isinstance(callee, Builtin):
        return ""
    if "atomic" in callee.group:
        discarded = isinstance(analysis.get_parent(node), tree.ExpressionStatement)
        commutes = discarded and not re.search("xchg|exchange|store", callee.name)
        return "" if commutes else callee.name
    return callee.name if "sub_group" in callee.name else ""
