"""Generates floating-point test operands, and provides reference results that are independent of the
polyfills.
"""

import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np


def view_as_bits(values):
    return values.view(f"u{values.dtype.itemsize}")


def make_edge_values(dtype):
    """Return zeros, infinities, NaN, range limits, ties and integer limits of `dtype`, with their
    neighbors.
    """
    info = np.finfo(dtype)
    ordinary_values = [0.25, 0.5, 1, 1.5, 2, 2.5, 3, 127.5, 255.5, 2.0**info.nmant]
    limits = [2.0**n for n in (7, 8, 15, 16, 31, 32, 63, 64) if n < info.maxexp]
    with np.errstate(over="ignore"):
        base_values = np.array([0, info.tiny, info.eps, info.max, *ordinary_values, *limits], dtype)
        with_neighbors = np.concatenate(
            [base_values, np.nextafter(base_values, dtype(np.inf)), np.nextafter(base_values, dtype(0))]
        )
    return np.concatenate([np.unique(with_neighbors), -np.unique(with_neighbors), np.array([np.nan], dtype)])


def make_random_values(rng, dtype, count, exponents=None):
    """Return `count` values whose fractions are random or have long runs of equal bits, to cause ties and
    carries.
    """
    info = np.finfo(dtype)
    width = info.nmant

    def make_low_bit_masks():
        return (np.uint64(1) << rng.integers(0, width + 1, count, np.uint64)) - np.uint64(1)

    noise = rng.integers(0, 2**width, count, np.uint64)
    fraction = np.choose(
        rng.integers(0, 4, count),
        [
            noise,
            noise & ~make_low_bit_masks(),
            noise | make_low_bit_masks(),
            make_low_bit_masks() ^ make_low_bit_masks(),
        ],
    )
    bias = info.maxexp - 1
    if exponents is None:
        uniform_exponents = rng.integers(-bias, bias + 1, count)
        extreme_exponents = rng.choice([-1, 1], count) * (bias - rng.integers(0, 4, count))
        moderate_exponents = rng.integers(-width - 14, width + 14, count)
        exponents = np.choose(
            rng.integers(0, 4, count),
            [uniform_exponents, extreme_exponents, moderate_exponents, moderate_exponents // 8],
        )
    field = np.clip(exponents + bias, 0, 2 * bias).astype(np.uint64)
    word = rng.integers(0, 2, count, np.uint64) << (info.bits - 1) | field << width | fraction
    return word.astype(f"u{info.bits // 8}").view(dtype)


def make_operands(dtype, arity, count, seed=1):
    """Return `arity` arrays: all combinations of edge values (a sample for three), then `count` random
    tuples.
    """
    rng = np.random.default_rng(seed)
    edge_values = make_edge_values(dtype)
    columns = np.array(
        list(itertools.product(edge_values if arity < 3 else edge_values[::4], repeat=arity)), dtype
    ).T
    first = make_random_values(rng, dtype, count)
    random_columns = [first]
    with np.errstate(all="ignore"):
        for position in range(1, arity):
            # Sums cancel and round when their terms have similar magnitudes.
            reference = first if position == 1 else first * random_columns[1]
            spread = np.finfo(dtype).nmant + 4
            exponents = np.frexp(reference)[1] + rng.integers(-spread, spread, count)
            near_negation = (
                view_as_bits(-reference) + rng.integers(-2, 3, count).astype(view_as_bits(reference).dtype)
            ).view(dtype)
            choices = [
                make_random_values(rng, dtype, count),
                make_random_values(rng, dtype, count, exponents),
                near_negation,
            ]
            random_columns.append(np.choose(rng.choice(3, count, p=[0.4, 0.45, 0.15]), choices))
    return [np.concatenate(pair) for pair in zip(columns, random_columns, strict=True)]


def assert_bitwise_equal(actual, expected, *inputs, label=""):
    """Assert that `actual` has the bits of `expected`, treating all NaNs as equal. A failure shows
    `inputs`.
    """
    expected = np.asarray(expected).astype(actual.dtype)
    mismatches = view_as_bits(actual) != view_as_bits(expected)
    if actual.dtype.kind == "f":
        mismatches &= ~(np.isnan(actual) & np.isnan(expected))
    examples = [
        f"{[column[i].item() for column in inputs]} gave {actual[i].item()!r}, not {expected[i].item()!r}"
        for i in np.flatnonzero(mismatches)[:5]
    ]
    assert not mismatches.any(), "\n".join(
        [f"{label}: {mismatches.sum()} of {mismatches.size} are wrong", *examples]
    )


def round_fraction(exact, dtype, mode="rte"):
    """Return the nonzero rational `exact` rounded to `dtype` in `mode`, by the definitions of IEEE 754."""
    info, magnitude = np.finfo(dtype), abs(Fraction(exact))
    exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
    exponent -= magnitude < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    rounds_away = mode == ("rtp" if exact > 0 else "rtn")
    magnitude = (round if mode == "rte" else math.ceil if rounds_away else math.floor)(
        magnitude / unit
    ) * unit
    if magnitude > float(info.max):
        magnitude = math.inf if rounds_away or mode == "rte" else info.max
    return dtype(float(magnitude) if exact > 0 else -float(magnitude))


def compute_exact_fma(x, y, z):
    """Return `x * y + z` for each element, rounded once."""

    def compute_element(a, b, c):
        if not (math.isfinite(a) and math.isfinite(b)):
            return a * b + c
        if not math.isfinite(c):
            return c
        exact = Fraction(a) * Fraction(b) + Fraction(c)
        return round_fraction(exact, x.dtype.type) if exact else a * b + c

    return np.array(list(map(compute_element, x.tolist(), y.tolist(), z.tolist())), x.dtype)


def measure_ulp_error(actual, exact):
    """Return the distance of the NumPy scalar `actual` from the mpmath number `exact`, in units in the last
    place.
    """
    info = np.finfo(actual.dtype)
    if np.isnan(actual):
        return math.inf
    # An infinity counts as the first number that is too large.
    limit = mpmath.ldexp(1, info.maxexp)
    actual, exact = (max(-limit, min(limit, value)) for value in (mpmath.mpf(float(actual)), exact))
    exponent = max(mpmath.frexp(exact)[1] - 1, info.minexp) if exact else info.minexp
    return float(mpmath.ldexp(abs(actual - exact), info.nmant - min(exponent, info.maxexp - 1)))
