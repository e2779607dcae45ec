"""Derives the constants of the emulated double functions, and prints
templates/device/precision/constants.cl.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

import mpmath
from mpmath import mpf

HEADER = "// Written by scripts/double_constants.py. Do not edit."
PRECISION_BITS = 1400
"""Enough for the digits of 2/pi that the argument reduction of the largest double needs."""
HIGH_PART_BITS = 48
"""With this many bits, the product with a factor of up to 2^13 is exact in 64 bits."""


def format_wide_constant(name: str, value: mpf) -> str:
    """Return the definition of the macro `CLPORT_WIDE_<name>`, which is `value` as a `clport_wide`."""
    fraction, exponent = mpmath.frexp(abs(value))
    significand = int(mpmath.nint(fraction * 2**64))
    arguments = f"{int(value < 0)}, {exponent - 1}, 0x{significand:016X}UL"
    return f"#define CLPORT_WIDE_{name} clport_wide_make({arguments})"


def format_split_constant(name: str, value: mpf) -> list[str]:
    """Return two macro definitions whose sum is `value`, of which the first has `HIGH_PART_BITS` fraction
    bits.
    """
    high_part = mpmath.floor(value * 2**HIGH_PART_BITS) / 2**HIGH_PART_BITS
    return [
        format_wide_constant(f"{name}_HIGH", high_part),
        format_wide_constant(f"{name}_LOW", value - high_part),
    ]


def format_table(comment: str, name: str, words: Sequence[int]) -> str:
    """Return the definition of the constant array `clport_<name>` with the 64-bit `words`, under
    `comment`.
    """
    rows = (
        " ".join(f"0x{word:016X}UL," for word in words[start : start + 4])
        for start in range(0, len(words), 4)
    )
    return "\n".join(
        [f"// {comment}", f"constant ulong clport_{name}[] = {{", *(f"    {row}" for row in rows), "};"]
    )


def to_fixed_point(value: mpf) -> int:
    """Return `value` as an integer with 63 fraction bits."""
    return int(mpmath.nint(value * 2**63))


def count_series_terms(coefficient: Callable[[int], mpf], largest_argument: mpf) -> int:
    """Return the number of terms after which the series with `coefficient` is below 2^-64 at
    `largest_argument`.
    """
    return next(k for k in count() if coefficient(k) * largest_argument**k < mpf(2) ** -64)


def format_series(
    comment: str, name: str, largest_argument: mpf, *coefficient_functions: Callable[[int], mpf]
) -> list[str]:
    """Return the macro for the term count, and the table of coefficients, of one or more power series."""
    term_count = max(
        count_series_terms(coefficient, largest_argument) for coefficient in coefficient_functions
    )
    words = [
        to_fixed_point(coefficient(k)) for coefficient in coefficient_functions for k in range(term_count)
    ]
    return [
        f"#define CLPORT_{name.upper()}_TERMS {term_count}",
        format_table(comment, f"{name}_series", words),
    ]


def generate_definitions() -> Iterator[str]:
    """Yield the text of each macro and table, in file order."""
    pi, ln2, ln10, sqrt2 = +mpmath.pi, mpmath.log(2), mpmath.log(10), mpmath.sqrt(2)
    named_values = {
        "PI": pi,
        "1_OVER_PI": 1 / pi,
        "180_OVER_PI": 180 / pi,
        "PI_OVER_180": pi / 180,
        "LN_2": ln2,
        "LN_10": ln10,
        "LOG2_E": 1 / ln2,
        "LOG2_10": ln10 / ln2,
        "LOG10_2": ln2 / ln10,
        "1_OVER_SQRT_PI": 1 / mpmath.sqrt(pi),
        "LN_SQRT_2_PI": mpmath.log(2 * pi) / 2,
    }
    yield from (format_wide_constant(name, value) for name, value in named_values.items())
    yield from format_split_constant("LN_2", ln2)
    yield from format_split_constant("LOG10_2", ln2 / ln10)
    yield f"#define CLPORT_SQRT_2_SIGNIFICAND 0x{to_fixed_point(sqrt2):016X}UL"
    yield from format_series("(e^x - 1) / x", "expm1", ln2 / 2, lambda k: 1 / mpmath.factorial(k + 1))
    yield from format_series(
        "atanh(x) / x in x^2, and atan(x) / x in -x^2",
        "atanh",
        ((sqrt2 - 1) / (sqrt2 + 1)) ** 2,
        lambda k: 1 / mpf(2 * k + 1),
    )
    yield from format_series(
        "sin(x) / x, then cos(x), both in -x^2",
        "sine",
        (pi / 4) ** 2,
        lambda k: 1 / mpmath.factorial(2 * k + 1),
        lambda k: 1 / mpmath.factorial(2 * k),
    )
    yield from format_series(
        "x times the rest of Stirling's formula for ln(gamma(x)), in -1 / x^2",
        "stirling",
        mpf(16) ** -2,
        lambda k: abs(mpmath.bernoulli(2 * k + 2)) / ((2 * k + 2) * (2 * k + 1)),
    )
    quarters = [to_fixed_point(mpmath.atan(mpf(k) / 4)) for k in range(5)]
    yield format_table("atan(k / 4), with 63 bits after the point", "atan_of_quarters", quarters)
    words = [int(mpmath.floor(2 / pi * 2 ** (64 * k))) % 2**64 for k in range(20)]
    yield format_table("2/pi; the point follows the first word", "two_over_pi", words)


def render_constants() -> str:
    """Return the content of constants.cl."""
    with mpmath.workprec(PRECISION_BITS):
        return "\n\n".join([HEADER, *generate_definitions()]) + "\n"


if __name__ == "__main__":
    print(render_constants(), end="")
