"""Bounds the values of integer expressions by interval arithmetic. Branch conditions are not considered."""

import operator
from collections.abc import Callable, Iterable
from itertools import product
from typing import NamedTuple

from ..semantics import types
from ..semantics.analysis import Analysis
from ..semantics.symbols import Variable
from ..syntax import tree
from .memoization import cached_analysis
from .reaching_definitions import compute_reaching_definitions
from .usage import get_initial_values, is_address_taken

_MONOTONIC_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}


class ValueRange(NamedTuple):
    """The integers from `low` to `high`, both included."""

    low: int
    high: int

    def overlaps(self, other: "ValueRange") -> bool:
        return self.low <= other.high and other.low <= self.high


def get_representable_range(bit_count: int, *, is_signed: bool) -> ValueRange:
    """Return the values of an integer of `bit_count` bits."""
    low = -(1 << bit_count - 1) if is_signed else 0
    return ValueRange(low, low + (1 << bit_count) - 1)


def compute_value_range(analysis: Analysis, expression: tree.Expression, type_: types.Scalar) -> ValueRange:
    """Return a range that contains every component of `expression`, converted to the integer `type_`."""
    return _convert_range(_get_solver(analysis).compute_range(expression), type_)


def _convert_range(values: ValueRange | None, type_: types.Scalar) -> ValueRange:
    """Return the range of `values` after they wrap around into `type_`. None stands for any value."""
    if type_ is types.BOOL:
        return ValueRange(0, 1)
    limits = get_representable_range(type_.bits, is_signed=type_.is_signed)
    if values is None:
        return limits
    offset = (values.low - limits.low) >> type_.bits << type_.bits
    wrapped = ValueRange(values.low - offset, values.high - offset)
    return wrapped if wrapped.high <= limits.high else limits


def _join_ranges(ranges: Iterable[ValueRange | None]) -> ValueRange | None:
    """Return the smallest range that contains all `ranges`, or None if one is unknown or there are none."""
    bounds: list[int] = []
    for values in ranges:
        if values is None:
            return None
        bounds += values
    return ValueRange(min(bounds), max(bounds)) if bounds else None


def _apply_operator(symbol: str, left: ValueRange, right: ValueRange, bit_count: int) -> ValueRange | None:
    """Return the range of `left symbol right` before it wraps to `bit_count` bits, or None if unknown."""
    is_non_negative = left.low >= 0 and right.low >= 0
    if symbol in _MONOTONIC_OPERATORS:
        function = _MONOTONIC_OPERATORS[symbol]
    elif symbol in ("<<", ">>") and right.low >= 0 and right.high < bit_count:
        function = operator.lshift if symbol == "<<" else operator.rshift
    elif symbol == "/" and is_non_negative and right.low:
        function = operator.floordiv
    elif symbol == "%" and right.low > 0:
        return ValueRange(1 - right.high if left.low < 0 else 0, right.high - 1)
    elif symbol == "&" and (left.low >= 0 or right.low >= 0):
        return ValueRange(0, min(mask.high for mask in (left, right) if mask.low >= 0))
    elif symbol == "|" and is_non_negative:
        return ValueRange(max(left.low, right.low), (1 << max(left.high, right.high).bit_length()) - 1)
    else:
        return None
    corners = [function(*operands) for operands in product(left, right)]
    return ValueRange(min(corners), max(corners))


class _RangeSolver:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._ranges: dict[tree.Expression, ValueRange | None] = {}

    def compute_range(self, node: tree.Expression) -> ValueRange | None:
        """Return the range of the components of `node`, or None if they are not integers."""
        if node not in self._ranges:
            element = types.get_element_type(self._analysis.types.get(node, types.VOID))
            self._ranges[node] = None  # A value that depends on itself, as in a loop, is unknown.
            if element and not element.is_float:
                self._ranges[node] = _convert_range(self._compute_unwrapped_range(node), element)
        return self._ranges[node]

    def _compute_unwrapped_range(self, node: tree.Expression) -> ValueRange | None:
        if isinstance(value := self._analysis.evaluate_scalar(node), int):
            return ValueRange(value, value)
        match node:
            case tree.Parenthesized(inner=operand) | tree.Cast(operand=operand):
                return self.compute_range(operand)
            case tree.Assignment(operator="="):
                return self.compute_range(node.value)
            case tree.Assignment():
                return self._compute_operation_range(node, node.operator[:-1], node.target, node.value)
            case tree.Binary():
                return self._compute_operation_range(node, node.operator, node.left, node.right)
            case tree.Unary(operator="-") if values := self.compute_range(node.operand):
                return ValueRange(-values.high, -values.low)
            case tree.Conditional():
                return _join_ranges(map(self.compute_range, (node.then or node.condition, node.otherwise)))
            case tree.VectorLiteral():
                return _join_ranges(map(self.compute_range, node.elements))
            case tree.Name() if variable := self._analysis.get_variable(node):
                return self._compute_variable_range(node, variable)
        return None

    def _compute_operation_range(
        self, node: tree.Expression, symbol: str, *operands: tree.Expression
    ) -> ValueRange | None:
        element = types.get_element_type(self._analysis.operation_types.get(node, types.VOID))
        if not element or element.is_float:
            return None
        left, right = (_convert_range(self.compute_range(operand), element) for operand in operands)
        return _apply_operator(symbol, left, right, element.bits)

    def _compute_variable_range(self, use: tree.Name, variable: Variable) -> ValueRange | None:
        """Return the range of the values that the definitions of `variable` leave for `use`."""
        function = variable.function
        if not function or variable.volatile or is_address_taken(self._analysis, variable):
            return None
        values: list[tree.Expression] = []
        reaching = compute_reaching_definitions(self._analysis, function, fold_conditions=True)
        for definition in reaching.definitions_by_use.get(use, ()):
            match definition:
                case tree.InitDeclarator() | tree.Parameter() if not (
                    variable.is_parameter and function.is_kernel
                ) and (initial_values := get_initial_values(variable)):
                    values += initial_values
                case tree.Assignment() if self._analysis.get_variable(definition.target):
                    values.append(definition)
                case _:
                    return None
        return _join_ranges(map(self.compute_range, values))


@cached_analysis
def _get_solver(analysis: Analysis) -> _RangeSolver:
    return _RangeSolver(analysis)
