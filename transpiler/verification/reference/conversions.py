"""Finds non-saturating conversions to integers, whose results are implementation-defined out of range."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ...semantics import types
from ...semantics.analysis import Analysis
from ...syntax import tree


class ConversionRange(NamedTuple):
    """The open interval of values of the type `source` whose conversion has a defined result."""

    source: types.Arithmetic
    low: float
    high: float


def find_conversion_ranges(analysis: Analysis) -> dict[tree.Expression, ConversionRange]:
    """Return the defined range of each non-constant operand that is converted to an integer."""
    ranges = {}
    for operand, target, truncates in _find_conversions(analysis):
        bounds = _compute_range(analysis.types[operand], target, truncates=truncates)
        # A constant may stand where no function can be called.
        if bounds and analysis.evaluate_scalar(operand) is None:
            ranges[operand] = bounds
    return ranges


def find_assignment_range(analysis: Analysis, assignment: tree.Assignment) -> ConversionRange | None:
    """Return the defined range of a compound `assignment` such as `count += 0.5f`, which converts its sum."""
    computed = analysis.operation_types.get(assignment)
    return _compute_range(computed, analysis.types[assignment.target], truncates=True) if computed else None


def _find_conversions(analysis: Analysis) -> Iterator[tuple[tree.Expression, types.Type, bool]]:
    """Yield the operand and target type of each non-saturating conversion, and whether it truncates."""
    yield from ((operand, target, True) for operand, target in analysis.conversions.items())
    yield from ((cast.operand, analysis.types[cast], True) for cast in analysis.get_nodes(tree.Cast))
    for call, builtin in analysis.get_builtin_calls("conversion"):
        if "_sat" not in builtin.name:
            yield call.arguments[0], builtin.type.result, not builtin.name.endswith(("_rte", "_rtp", "_rtn"))


def _compute_range(source: types.Type, target: types.Type, *, truncates: bool) -> ConversionRange | None:
    integer = types.get_element_type(target)
    if not isinstance(source, types.Scalar | types.Vector) or not source.element.is_float:
        return None
    if not integer or integer.is_float or integer is types.BOOL:
        return None
    minimum = -(2 ** (integer.bits - 1)) if integer.is_signed else 0
    slack = Fraction(1, 1 if truncates else 2**20)
    low, high = (
        _round_away_from_zero(bound, source)
        for bound in (minimum - slack, minimum + 2**integer.bits - 1 + slack)
    )
    return ConversionRange(source, low, high)


def _round_away_from_zero(bound: Fraction, source: types.Arithmetic) -> float:
    """Round `bound` away from zero to the type in which values of `source` are compared."""
    float_type = np.float64 if source.element is types.DOUBLE else np.float32
    rounded = float_type(float(bound))
    return float(np.nextafter(rounded, rounded + rounded) if abs(float(rounded)) < abs(bound) else rounded)
