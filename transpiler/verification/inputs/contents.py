"""Generates the contents of buffers and images."""

from collections.abc import Collection
from enum import StrEnum
from typing import Any

import numpy as np

from ..model import Format, encode_pixels
from ..model.formats import Array
from .descriptions import ArgumentDescription

_PERIOD = 2039
"""Long runs repeat, so that records compress. A prime, so that no stride or power of two meets itself."""


class Distribution(StrEnum):
    UNIT = "unit"
    SIGNED = "signed"
    LARGE = "large"
    SMALL = "small"
    SPECIAL = "special"
    """Many are 0, 1, or at or just above a constant that the kernel compares them with."""
    NOT_FINITE = "not finite"
    """A few are NaN or infinite."""
    TERNARY = "ternary"
    BINARY = "binary"
    ZERO = "zero"
    DISTINCT = "distinct"
    """Integers in shuffled order, none twice: indices that a kernel can scatter through."""


_FLOAT_RANGES = {
    Distribution.SIGNED: (-1.5, 1.5),
    Distribution.LARGE: (0, 120),
    Distribution.SMALL: (0, 0.02),
}
_INTEGER_RANGES = {
    Distribution.BINARY: (0, 1),
    Distribution.TERNARY: (0, 2),
    Distribution.UNIT: (0, 255),
    Distribution.SIGNED: (-30_000, 30_000),
    Distribution.LARGE: (-(1 << 20), 1 << 20),
}


def generate_numbers(
    rng: np.random.Generator,
    dtype: np.dtype[Any],
    count: int,
    distribution: Distribution,
    constants: Collection[float] = (),
) -> Array:
    """Return `count` numbers from `distribution`. `constants` are those that the kernel compares
    them with.
    """
    if distribution is Distribution.ZERO:
        return np.zeros(count, dtype)
    if distribution is Distribution.DISTINCT and dtype.kind != "f":
        return np.argsort(np.arange(count) // 64 + rng.random(count)).astype(dtype)
    length = min(count, _PERIOD)
    if dtype.kind == "f":
        values = rng.uniform(*_FLOAT_RANGES.get(distribution, (0.02, 0.98)), length).astype(dtype)
    else:
        limits = np.iinfo(dtype)
        low, high = _INTEGER_RANGES.get(distribution, (0, 4))
        high = (
            limits.max if distribution is Distribution.LARGE and dtype.kind == "u" else min(high, limits.max)
        )
        values = rng.integers(max(low, limits.min), high, length, dtype, endpoint=True)
    if distribution is Distribution.NOT_FINITE and dtype.kind == "f":
        values[::17], values[8::17] = np.nan, np.inf
    if distribution is Distribution.SPECIAL:
        chosen = rng.choice(
            cast_values(sorted({0, 1, *constants, *(constant + 1 for constant in constants)}), dtype), length
        )
        values = np.where(rng.random(length) < 0.6, chosen, values)
    return np.resize(values, count)


def generate_described_numbers(
    rng: np.random.Generator, dtype: np.dtype[Any], count: int, description: ArgumentDescription
) -> Array | None:
    """Return `count` numbers with the values or range in `description`, or None if it gives neither."""
    if description.numbers:
        return np.resize(cast_values(description.numbers, dtype), count)
    if not description.range:
        return None
    length = min(count, _PERIOD)
    if dtype.kind == "f":
        return np.resize(rng.uniform(*description.range, length).astype(dtype), count)
    limits = np.iinfo(dtype)
    low, high = (min(max(int(bound), limits.min), limits.max) for bound in description.range)
    return np.resize(rng.integers(low, high, length, dtype, endpoint=True), count)


def cast_values(values: Collection[float], dtype: np.dtype[Any]) -> Array:
    """Convert `values` to `dtype` as C does, so that integers wrap around."""
    with np.errstate(over="ignore"):
        if dtype.kind == "f":
            return np.array(values, np.float64).astype(dtype)
        return np.array(
            [int(value) % 2**64 if np.isfinite(float(value)) else 0 for value in values], np.uint64
        ).astype(dtype)


def generate_pixels(
    rng: np.random.Generator,
    format_: Format,
    count: int,
    distribution: Distribution,
    description: ArgumentDescription,
) -> bytes:
    """Return the bytes of `count` pixels, from `description` or else from `distribution`."""
    if description.array is not None:
        return _convert_array_to_pixels(description.array.reshape(count, -1), format_)
    length = min(count, _PERIOD)
    colors = generate_described_numbers(
        rng, format_.color_dtype, 4 * (count if description.numbers else length), description
    )
    if colors is None:
        stored = format_.color_dtype if format_.suffix == "f" else format_.storage
        unclipped = Distribution.SIGNED if "SNORM" in format_.type else Distribution.UNIT
        # Most of a wide range would saturate to one value.
        distribution = (
            unclipped
            if format_.normalized
            and distribution in (Distribution.UNIT, Distribution.SIGNED, Distribution.LARGE)
            else distribution
        )
        colors = generate_numbers(rng, stored, 4 * length, distribution)
        colors = colors / 1.5 if "SNORM" in format_.type else colors
    data = encode_pixels(format_, colors)
    size = count * format_.pixel_size
    return (data * (size // len(data) + 1))[:size]


def infer_array_format(array: Array, count: int, suffix: str) -> Format | None:
    """Return the format that holds the numbers of `array` unconverted in `count` pixels."""
    order = {1: "R", 2: "RG"}.get(array.size // count, "RGBA")
    if array.dtype.kind == "f" or (suffix == "f" and array.itemsize > 2):
        return Format(order, "HALF_FLOAT" if array.itemsize == 2 else "FLOAT")
    kinds = {"i": "SNORM", "u": "UNORM"} if suffix == "f" else {"i": "SIGNED", "u": "UNSIGNED"}
    return Format(order, f"{kinds[array.dtype.kind]}_INT{min(array.itemsize, 4) * 8}")


def _convert_array_to_pixels(array: Array, format_: Format) -> bytes:
    """Return the pixels of `array`: its bytes if it has the storage type of `format_`, or else encoded
    colors.
    """
    if array.dtype == format_.storage and array.nbytes == len(array) * format_.pixel_size:
        return array.tobytes()
    colors = np.tile(np.array([0, 0, 0, 1], format_.color_dtype), (len(array), 1))
    colors[:, : array.shape[1]] = array
    return encode_pixels(format_, colors)
