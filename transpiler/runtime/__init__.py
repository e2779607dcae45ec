"""Provide PyOpenCL's programs, images and samplers, with kernels that are lowered for a target at
build time.
"""

from ..launcher import (
    ImageDescriptor,
    Sampler,
    create_image,
    enqueue_copy,
    enqueue_fill_image,
    enqueue_map_image,
)
from ..launcher import ImageHandle as Image
from .installation import install
from .kernel import Kernel, enqueue_nd_range_kernel
from .program import Program

__all__ = [
    "Image",
    "ImageDescriptor",
    "Kernel",
    "Program",
    "Sampler",
    "create_image",
    "enqueue_copy",
    "enqueue_fill_image",
    "enqueue_map_image",
    "enqueue_nd_range_kernel",
    "install",
]
