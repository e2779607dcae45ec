"""Formats types and literals for an output that stores `double` or `half` as an unsigned integer."""

import math
from collections.abc import Sequence
from itertools import count

from ...semantics import constants, types
from ...semantics.constants import Number
from ...semantics.types import DOUBLE, FLOAT, HALF, Arithmetic, Scalar, Space, Type

_INTEGER_SUFFIXES = {types.UINT: "u", types.LONG: "L", types.ULONG: "UL"}


def format_type_name(type_: Type, emulated_type: Scalar) -> str:
    """Return the name of `type_`, with the prefix `clport_` if its components are `emulated_type`."""
    return f"clport_{type_}" if types.get_element_type(type_) is emulated_type else str(type_)


def format_pointee(qualified: types.Qualified | types.Pointer, type_name: str) -> str:
    """Return `type_name` preceded by the address space and the qualifiers of `qualified`."""
    space = "" if qualified.space is Space.GENERIC else qualified.space
    return " ".join(
        filter(None, (space, "const" * qualified.const, "volatile" * qualified.volatile, type_name))
    )


def format_literal(values: Sequence[Number], type_: Arithmetic, emulated_type: Scalar) -> str:
    """Return a constant expression of the scalar or vector `type_` whose components are `values`."""
    component_texts = [
        _format_bit_pattern(value, emulated_type)
        if type_.element is emulated_type
        else format_native_literal(value, type_.element)
        for value in values
    ]
    if type_.width == 1:
        return component_texts[0]
    arguments = component_texts[:1] if len(set(component_texts)) == 1 else component_texts
    return f"({format_type_name(type_, emulated_type)})({', '.join(arguments)})"


def format_native_literal(value: Number, scalar: Scalar) -> str:
    """Return a literal for `value` in `scalar`, a type that the target supports."""
    sign = "-" if math.copysign(1, value) < 0 else ""
    if not scalar.is_float:
        # The smallest long has no literal: its magnitude is not a long.
        digits = "LONG_MAX - 1" if value == -(2**63) else f"{abs(value)}{_INTEGER_SUFFIXES.get(scalar, '')}"
    elif math.isfinite(value):
        digits = _format_shortest_decimal(abs(value), scalar) + {HALF: "h", FLOAT: "f", DOUBLE: ""}[scalar]
    else:
        digits = f"({scalar})" * (scalar is not FLOAT) + ("NAN" if math.isnan(value) else "INFINITY")
    return f"(-{digits})" if sign else digits


def _format_bit_pattern(value: Number, emulated_type: Scalar) -> str:
    """Return the bits of `value` as a hexadecimal literal, followed by a comment with its decimal value."""
    digits = constants.encode_value(constants.NumericValue(emulated_type, (value,)), "big").hex().upper()
    code = f"0x{digits}UL" if emulated_type is DOUBLE else f"(clport_half)0x{digits}"
    return f"{code} /* {_format_shortest_decimal(value, emulated_type)} */"


def _format_shortest_decimal(value: Number, scalar: Scalar) -> str:
    """Return the shortest decimal text that converts back to `value` in the type `scalar`."""
    if scalar is DOUBLE or not math.isfinite(value):
        return repr(float(value))
    candidates = (float(f"{value:.{digits}g}") for digits in count(1))
    return repr(
        next(candidate for candidate in candidates if constants.convert_scalar(candidate, scalar) == value)
    )
