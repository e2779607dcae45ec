"""Compute pixel sizes and encode colours in image formats (API 5.3.1.1, OpenCL C 8.3)."""

from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from ..model.image_formats import (
    CHANNEL_TYPES,
    CHANNELS,
    INTEGER_TYPES,
    NORMALIZED_TYPES,
    PACKED_TYPES,
    SRGB_ORDERS,
)
from .driver import create_logic_error


def get_format_code(image_format: cl.ImageFormat) -> int:
    """Return `image_format` as the integer that the layout argument and the format macros hold."""
    return image_format.channel_order << 16 | image_format.channel_data_type


def get_pixel_size(image_format: cl.ImageFormat) -> int:
    """Return the size in bytes of a pixel. Raises `pyopencl.LogicError` if `image_format` is invalid."""
    channels, data_type = CHANNELS.get(image_format.channel_order, ""), image_format.channel_data_type
    if channels and data_type in CHANNEL_TYPES:
        return len(channels) * np.dtype(CHANNEL_TYPES[data_type]).itemsize
    if data_type in PACKED_TYPES:
        storage_type, channel_bits = PACKED_TYPES[data_type]
        if channels.rstrip("x") == "rgba"[: len(channel_bits)]:
            return np.dtype(storage_type).itemsize
    raise create_logic_error(
        "clCreateImage", "INVALID_IMAGE_FORMAT_DESCRIPTOR", f"{image_format} is not a format"
    )


def encode_color(image_format: cl.ImageFormat, color: bytes) -> bytes:
    """Return the pixel that `clEnqueueFillImage` stores for `color`, the bytes of four floats, ints
    or uints.
    """
    order, data_type = image_format.channel_order, image_format.channel_data_type
    source_type = INTEGER_TYPES.get(data_type, "f")[0] + "4"
    rgbax = np.frombuffer(color[:16].ljust(20, b"\0"), source_type).copy()
    if order in SRGB_ORDERS:
        rgbax[:3] = _convert_linear_to_srgb(rgbax[:3])
    if data_type in PACKED_TYPES:
        storage_type, channel_bits = PACKED_TYPES[data_type]
        packed = 0
        for value, width in zip(rgbax, channel_bits, strict=False):
            packed = packed << width | int(_quantize_channels(value, 0, 2**width - 1))
        return np.array(packed, storage_type).tobytes()
    values = rgbax[["rgbax".index(channel) for channel in CHANNELS[order]]]
    channel_type = np.dtype(CHANNEL_TYPES[data_type])
    if data_type in NORMALIZED_TYPES:
        values = _quantize_channels(values, np.iinfo(channel_type).min, np.iinfo(channel_type).max)
    elif data_type in INTEGER_TYPES:
        values = values.clip(np.iinfo(channel_type).min, np.iinfo(channel_type).max)
    with np.errstate(over="ignore"):
        return values.astype(channel_type).tobytes()


def _quantize_channels(values: Any, minimum: int, maximum: int) -> Any:
    """Scale the normalized `values` by `maximum`, round them, and clamp them to `minimum` and `maximum`."""
    return np.rint(np.nan_to_num(values).clip(-2, 2) * np.float32(maximum)).clip(minimum, maximum)


def _convert_linear_to_srgb(values: NDArray[Any]) -> Any:
    linear = np.nan_to_num(values).clip(0, 1)
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
