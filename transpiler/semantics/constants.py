"""Typed constant values, with the exact conversions, arithmetic and memory representation of each type."""

import math
import struct
from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple

from ..syntax.operators import COMPARISONS, INTEGER_OPERATIONS, wrap_integer
from . import types
from .types import Array, Pointer, Record, Scalar, Type, Vector

type Number = int | float
type ByteOrder = Literal["little", "big"]
type SubobjectPath = tuple[range, ...]
"""The indices of the elements or the field at each level of nesting. `[2 ... 4]` selects several at once."""

_FLOAT_FORMATS = {types.HALF: "e", types.FLOAT: "f", types.DOUBLE: "d"}
_DOUBLE_PRECISION = 53


class NumericValue(NamedTuple):
    """A constant scalar or vector. A sampler, or a pointer cast from an integer, is a scalar too."""

    type: Type
    components: tuple[Number, ...]
    """One number for a scalar. Each is exactly representable in the element type."""


class AggregateValue(NamedTuple):
    """A constant array, struct or union. Its memory use is proportional to its initializer, not to its
    size.
    """

    type: Array | Record
    subobjects: tuple[tuple[range, "ConstantValue"], ...]
    """Disjoint ranges of element or field indices, each with its value. All other bytes are zero."""


type ConstantValue = NumericValue | AggregateValue
type SubobjectAssignment = tuple[SubobjectPath, ConstantValue]


def convert_scalar(value: Number | None, target: Type) -> Number | None:
    """Return `value` converted to the scalar type `target`: integers wrap, and floats round to nearest even.

    Return None if `value` is None, if it is a NaN or an infinity and `target` is an integer type, or if
    `target` cannot hold it at all.
    """
    if value is None:
        return None
    if not isinstance(target, Scalar):
        holds_integer = target is types.SAMPLER or isinstance(target, Pointer)
        return value if holds_integer and isinstance(value, int) else None
    if target.is_float:
        return _round_to_float_type(value, target)
    if target is types.BOOL:
        return int(value != 0)
    return convert_integer(int(value), target) if math.isfinite(value) else None


def convert_integer(value: int, target: Scalar) -> int:
    """Return `value` wrapped to the integer type `target`. For `bool`, any nonzero `value` gives 1."""
    return (
        int(value != 0) if target is types.BOOL else wrap_integer(value, target.bits, signed=target.is_signed)
    )


def _round_to_float_type(value: Number, target: Scalar) -> float:
    if target is types.DOUBLE:
        return float(value)
    if isinstance(value, int) and (dropped_bits := abs(value).bit_length() - _DOUBLE_PRECISION) > 0:
        # Round to odd, so that the intermediate double is never a tie between two values of `target`.
        value = (value >> dropped_bits | bool(value % (1 << dropped_bits))) << dropped_bits
    layout = f"<{_FLOAT_FORMATS[target]}"
    try:
        return float(struct.unpack(layout, struct.pack(layout, float(value)))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def create_value(type_: Type, numbers: Iterable[Number | None]) -> NumericValue | None:
    """Return the value of `type_` whose components are `numbers`, converted to its element type.

    One number fills a whole vector. Return None if a number is None or does not convert, or if the count of
    `numbers` does not match `type_`.
    """
    element, width = (type_.element, type_.width) if type(type_) is Vector else (type_, 1)
    components = []
    for number in numbers:
        if (component := convert_scalar(number, element)) is None:
            return None
        components.append(component)
    if len(components) == 1:
        components *= width
    return NumericValue(type_, tuple(components)) if len(components) == width else None


def create_aggregate(type_: Array | Record, assignments: list[SubobjectAssignment]) -> AggregateValue | None:
    """Return the value of `type_` that `assignments` produce, where later ones override earlier ones.

    Return None if one is outside the object, as in a flexible array member.
    """
    if isinstance(type_, Record) and type_.is_union and assignments:
        # Initializing another member discards the whole value of the previous one.
        member = assignments[-1][0][0]
        assignments = [*takewhile(lambda assignment: assignment[0][0] == member, assignments[::-1])][::-1]
    bounds = sorted({bound for path, _ in assignments for bound in (path[0].start, path[0].stop)})
    if bounds and isinstance(type_, Array) and bounds[-1] > (type_.length or 0):
        return None
    assignments_by_run: list[list[SubobjectAssignment]] = [[] for _ in bounds[1:]]
    for path, value in assignments:
        for run_index in range(bisect_left(bounds, path[0].start), bisect_left(bounds, path[0].stop)):
            assignments_by_run[run_index].append((path[1:], value))
    subobjects = []
    for (start, stop), run_assignments in zip(pairwise(bounds), assignments_by_run, strict=True):
        if run_assignments:
            subobject = _merge_assignments(types.get_subobject_type(type_, start), run_assignments)
            if subobject is None:
                return None
            subobjects.append((range(start, stop), subobject))
    return AggregateValue(type_, tuple(subobjects))


def _merge_assignments(type_: Type | None, assignments: list[SubobjectAssignment]) -> ConstantValue | None:
    """Return the value of an object of `type_` after `assignments`. An empty path replaces the whole
    value.
    """
    if not assignments[-1][0]:
        return assignments[-1][1]
    if not isinstance(type_, (Array, Record)):
        return None
    partial_assignments: list[SubobjectAssignment] = []
    for path, value in assignments:
        if path:
            partial_assignments.append((path, value))
        elif isinstance(value, AggregateValue):
            partial_assignments = [((indices,), subobject) for indices, subobject in value.subobjects]
    return create_aggregate(type_, partial_assignments)


def convert_value(value: NumericValue | None, target: Type) -> NumericValue | None:
    """Return `value` converted componentwise to `target`, as an operand is. A scalar fills a vector."""
    return value if value is None or value.type is target else create_value(target, value.components)


def cast_value(value: NumericValue | None, target: Type) -> NumericValue | None:
    """Return `value` converted to `target` as by a cast or an assignment.

    This differs from `convert_value` in that a true `bool` fills a vector with -1 (OpenCL C 1.2, 6.2.2).
    """
    if value and value.type is types.BOOL and isinstance(target, Vector):
        return create_value(target, [-value.components[0]])
    return convert_value(value, target)


def apply_unary_operator(operator: str, operand: NumericValue, result_type: Type) -> NumericValue | None:
    """Return the result of `+`, `-`, `~` or `!` on `operand`, or None for any other `operator`."""
    numbers = operand.components
    match operator:
        case "+":
            return create_value(result_type, numbers)
        case "-":
            return create_value(result_type, [-number for number in numbers])
        case "~":
            return create_value(result_type, [~n if isinstance(n, int) else None for n in numbers])
        case "!":
            return _create_truth_value(result_type, [not number for number in numbers])
    return None


def apply_binary_operator(
    operator: str, left: NumericValue, right: NumericValue, result_type: Type
) -> NumericValue | None:
    """Return `left operator right` for two operands of one arithmetic type, or None if it is undefined."""
    element = types.get_element_type(left.type)
    assert element
    results = [
        _apply_scalar_operator(operator, first, second, element)
        for first, second in zip(left.components, right.components, strict=True)
    ]
    if operator in COMPARISONS or operator in ("&&", "||"):
        return _create_truth_value(result_type, map(bool, results))
    return create_value(result_type, results)


def _apply_scalar_operator(operator: str, left: Number, right: Number, operand_type: Scalar) -> Number | None:
    """Return `left operator right` before it is converted to the result type.

    Floats are computed in double. That has over twice the precision of float, so a second rounding to float
    or half gives the correctly rounded result.
    """
    if operator in ("&&", "||"):
        return bool(left and right if operator == "&&" else left or right)
    if not operand_type.is_float:
        return apply_integer_operator(operator, int(left), int(right), operand_type)
    result = _divide_floats(left, right) if operator == "/" else INTEGER_OPERATIONS[operator](left, right)
    # The sign of a new NaN depends on the host's processor. Compilers fold it to a positive one.
    is_invalid = math.isnan(result) and not (math.isnan(left) or math.isnan(right))
    return math.nan if is_invalid else result


def apply_integer_operator(operator: str, left: int, right: int, operand_type: Scalar) -> int | None:
    """Return `left operator right` without wrap-around, or None for a division by zero."""
    if operator in ("/", "%") and not right:
        return None
    if operator in ("<<", ">>"):
        right %= operand_type.bits  # OpenCL C, unlike C, takes a shift count modulo the bit width.
    return int(INTEGER_OPERATIONS[operator](left, right))


def _divide_floats(dividend: Number, divisor: Number) -> float:
    """Return the IEEE 754 quotient. Python raises an exception where `divisor` is zero."""
    return dividend / divisor if divisor else dividend * math.copysign(math.inf, divisor)


def _create_truth_value(type_: Type, conditions: Iterable[bool]) -> NumericValue | None:
    """Return `conditions` as a value of `type_`. True is 1 in a scalar, and -1 in a vector."""
    true = -1 if isinstance(type_, Vector) else 1
    return create_value(type_, [true * condition for condition in conditions])


def encode_value(value: ConstantValue, byte_order: ByteOrder) -> bytes:
    """Return the bytes of `value` in device memory, with zeros as padding.

    `value` must consist of arithmetic types: a sampler or a pointer has no portable representation.
    """
    size = value.type.size
    if isinstance(value, AggregateValue):
        data = bytearray(size)
        for indices, subobject in value.subobjects:
            offset = types.get_subobject_offset(value.type, indices.start)
            run = encode_value(subobject, byte_order) * len(indices)
            data[offset : offset + len(run)] = run
        return bytes(data)
    element = types.get_element_type(value.type)
    assert element
    encoded = [_encode_number(number, element, byte_order) for number in value.components]
    return b"".join(encoded).ljust(size, b"\0")


def _encode_number(number: Number, type_: Scalar, byte_order: ByteOrder) -> bytes:
    if type_.is_float:
        return struct.pack((">" if byte_order == "big" else "<") + _FLOAT_FORMATS[type_], number)
    return int(number).to_bytes(type_.size, byte_order, signed=type_.is_signed)
