"""The image built-ins in NumPy, written from the specification and sharing nothing with the templates."""

from .formats import FORMATS, Format, decode_pixels, encode_pixels
from .sampling import (
    DEFINED_SAMPLERS,
    Addressing,
    Filter,
    ModelImage,
    Sampler,
    count_coordinates,
    count_sampled_axes,
)

__all__ = [
    "DEFINED_SAMPLERS",
    "FORMATS",
    "Addressing",
    "Filter",
    "Format",
    "ModelImage",
    "Sampler",
    "count_coordinates",
    "count_sampled_axes",
    "decode_pixels",
    "encode_pixels",
]
