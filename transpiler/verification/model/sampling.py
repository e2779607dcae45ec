"""Models reads through a sampler, by "Image Addressing and Filtering" in the OpenCL C specification."""

import itertools
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from .formats import Array, Format, decode_pixels, encode_pixels


class Addressing(IntEnum):
    NONE = 0
    CLAMP_TO_EDGE = 2
    CLAMP = 4
    REPEAT = 6
    MIRRORED_REPEAT = 8


class Filter(IntEnum):
    NEAREST = 0x10
    LINEAR = 0x20


@dataclass(frozen=True)
class Sampler:
    normalized: bool = False
    addressing: Addressing = Addressing.NONE
    filter: Filter = Filter.NEAREST

    @classmethod
    def parse(cls, text: str) -> "Sampler":
        """Parse `text` such as "NORMALIZED/REPEAT/LINEAR", whose parts may come in any order."""
        parts = set(text.upper().split("/"))
        addressing = [mode for mode in Addressing if mode.name in parts]
        filters = [mode for mode in Filter if mode.name in parts]
        known = {"NORMALIZED", "UNNORMALIZED", *(mode.name for mode in addressing[:1] + filters[:1])}
        if parts - known:
            raise ValueError(f'"{text}" is not a sampler such as "NORMALIZED/REPEAT/LINEAR"')
        return cls("NORMALIZED" in parts, (*addressing, Addressing.NONE)[0], (*filters, Filter.NEAREST)[0])

    @classmethod
    def from_bits(cls, bits: int) -> "Sampler":
        addressing = Addressing(min(bits & 0xE, Addressing.MIRRORED_REPEAT))
        return cls(bool(bits & 1), addressing, Filter.LINEAR if bits & Filter.LINEAR else Filter.NEAREST)

    def __str__(self) -> str:
        return f"{'' if self.normalized else 'UN'}NORMALIZED/{self.addressing.name}/{self.filter.name}"

    @property
    def bits(self) -> int:
        return self.normalized | self.addressing | self.filter

    @property
    def is_exact(self) -> bool:
        """Whether the specification bounds the precision of this sampler's addressing and filtering."""
        return not self.normalized and self.filter is Filter.NEAREST


DEFINED_SAMPLERS = tuple(
    Sampler(normalized, addressing, filter_)
    for normalized, addressing, filter_ in itertools.product((False, True), Addressing, Filter)
    if normalized or addressing < Addressing.REPEAT
)


def count_sampled_axes(shape: str) -> int:
    """Return how many coordinates a sampler applies to in `shape`, such as 1d, 1d_array, 2d_depth or 3d."""
    return int(shape[0])


def count_coordinates(shape: str) -> int:
    return count_sampled_axes(shape) + ("array" in shape)


@dataclass(frozen=True)
class ModelImage:
    shape: str
    size: tuple[int, int, int]
    """Width, height and depth. The layers of an array, 1D too, are its depth; unused sizes are 1."""
    format: Format
    data: bytes
    """The pixels, without padding."""

    def read(self, sampler: Sampler | None, coordinates: ArrayLike) -> Array:
        """A colour for each row of coordinates; a depth is its first component.

        Coordinates are computed in float32, as the specification writes them, and the filter's sum in
        float64. An undefined read, outside the image and without an addressing mode, gives the border.
        """
        sampler = sampler or Sampler()
        points = self._convert_coordinates(coordinates)
        axes = count_sampled_axes(self.shape)
        taps = [_compute_filter_taps(sampler, points[:, axis], self.size[axis]) for axis in range(axes)]
        taps += [[(np.zeros(len(points), np.int64), np.ones(len(points)))]] * (3 - axes)
        if "array" in self.shape:
            layer = np.clip(np.rint(points[:, axes]), 0, self.size[2] - 1).astype(np.int64)
            taps[2] = [(layer, np.ones(len(points)))]
        colors = decode_pixels(self.format, self.data)
        if sampler.filter is Filter.NEAREST:
            return self._fetch_texels(colors, *(axis[0][0] for axis in taps))
        total = np.zeros((len(points), 4))
        for (i, a), (j, b), (k, c) in itertools.product(*taps):
            total += (a * b * c)[:, None] * self._fetch_texels(colors, i, j, k)
        return total.astype(np.float32)

    def write(self, coordinates: ArrayLike, colors: ArrayLike) -> "ModelImage":
        """Return the image with `colors` stored at `coordinates`. A store out of bounds is skipped."""
        points = self._convert_coordinates(coordinates)
        position = np.zeros((3, len(points)), np.int64)
        position[: count_sampled_axes(self.shape)] = points.T[: count_sampled_axes(self.shape)]
        if "array" in self.shape:
            position[2] = points[:, count_sampled_axes(self.shape)]
        index, inside = self._compute_pixel_indices(*position)
        pixels = np.frombuffer(self.data, np.uint8).reshape(-1, self.format.pixel_size).copy()
        stored = np.frombuffer(encode_pixels(self.format, colors), np.uint8).reshape(
            -1, self.format.pixel_size
        )
        pixels[index[inside]] = stored[inside]
        return ModelImage(self.shape, self.size, self.format, pixels.tobytes())

    def _convert_coordinates(self, coordinates: ArrayLike) -> Array:
        points = np.asarray(coordinates)
        return points.reshape(len(points), -1).astype(np.int64 if points.dtype.kind in "iu" else np.float32)

    def _compute_pixel_indices(self, i: Array, j: Array, k: Array) -> tuple[Array, Array]:
        """Return the linear index of each pixel (`i`, `j`, `k`), and a mask of those inside the image."""
        width, height, depth = self.size
        inside = (i >= 0) & (i < width) & (j >= 0) & (j < height) & (k >= 0) & (k < depth)
        return np.where(inside, (k * height + j) * width + i, 0), inside

    def _fetch_texels(self, colors: Array, i: Array, j: Array, k: Array) -> Array:
        index, inside = self._compute_pixel_indices(i, j, k)
        return np.where(inside[:, None], colors[index], self.format.border)


def _compute_filter_taps(sampler: Sampler, s: Array, size: int) -> list[tuple[Array, Array]]:
    """Return the texel indices for the coordinates `s` along one axis, each with its weight."""
    u = _unnormalize_coordinates(sampler, s, size)
    if sampler.filter is Filter.NEAREST:
        return [(_apply_addressing_mode(sampler, _floor_to_index(u), size), np.ones(len(u)))]
    shifted = u.astype(np.float32) - np.float32(0.5)
    first = _floor_to_index(shifted)
    weight = (shifted - np.floor(shifted)).astype(np.float64)
    return [
        (_apply_addressing_mode(sampler, first, size), 1 - weight),
        (_apply_addressing_mode(sampler, first + 1, size), weight),
    ]


def _unnormalize_coordinates(sampler: Sampler, s: Array, size: int) -> Array:
    if not sampler.normalized:
        return s
    s = s.astype(np.float32)
    if sampler.addressing is Addressing.REPEAT:
        s = s - np.floor(s)
    elif sampler.addressing is Addressing.MIRRORED_REPEAT:
        s = np.abs(s - np.float32(2) * np.rint(np.float32(0.5) * s))
    return s * np.float32(size)


def _floor_to_index(u: Array) -> Array:
    return np.asarray(np.clip(np.floor(u.astype(np.float64)), -(2.0**40), 2.0**40).astype(np.int64))


def _apply_addressing_mode(sampler: Sampler, index: Array, size: int) -> Array:
    if sampler.addressing is Addressing.REPEAT:
        return index % size
    if sampler.addressing in (Addressing.CLAMP_TO_EDGE, Addressing.MIRRORED_REPEAT):
        return np.asarray(np.clip(index, 0, size - 1))
    return index
