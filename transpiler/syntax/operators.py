"""The precedence of C's binary operators, and their results on integer constants."""

import operator
from collections.abc import Callable
from typing import Any

ASSIGNMENTS = ("=", "*=", "/=", "%=", "+=", "-=", "<<=", ">>=", "&=", "^=", "|=")
COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")
_LEVELS = ("?", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
PRECEDENCE = dict.fromkeys(ASSIGNMENTS, 0) | {
    symbol: level for level, symbols in enumerate(_LEVELS, 1) for symbol in symbols.split()
}
CONDITIONAL_LEVEL = PRECEDENCE["?"]
"""Operators up to this precedence level are right-associative."""


def _divide_truncating(left: int, right: int) -> int:
    """Return `left / right` rounded toward zero, as in C."""
    magnitude = abs(left) // abs(right)
    return magnitude if (left < 0) == (right < 0) else -magnitude


INTEGER_OPERATIONS: dict[str, Callable[[Any, Any], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide_truncating,
    "%": lambda left, right: left - right * _divide_truncating(left, right),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}


def wrap_integer(value: int, bits: int, *, signed: bool) -> int:
    """Return `value` wrapped around to the range of a `signed` or unsigned integer of `bits` bits."""
    value &= (1 << bits) - 1
    return value - (1 << bits) if signed and value >> bits - 1 else value
