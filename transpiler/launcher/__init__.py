"""Launch lowered kernels through PyOpenCL, as a launch plan describes.

Python glue embeds these modules by concatenation. They therefore import only each other, embeddable modules
of `model`, PyOpenCL, NumPy and the standard library, never under an alias, and no two define the same
top-level name.
"""

from .arguments import TypedKernel
from .build_options import BuildOptions
from .formats import get_pixel_size
from .handles import ImageDescriptor, ImageHandle, Sampler, create_image
from .kernel import LoweredKernel
from .program import LoweredProgram
from .transfers import enqueue_copy, enqueue_fill_image, enqueue_map_image
from .variant_selection import assemble_variant_source, select_variant

__all__ = [
    "BuildOptions",
    "ImageDescriptor",
    "ImageHandle",
    "LoweredKernel",
    "LoweredProgram",
    "Sampler",
    "TypedKernel",
    "assemble_variant_source",
    "create_image",
    "enqueue_copy",
    "enqueue_fill_image",
    "enqueue_map_image",
    "get_pixel_size",
    "select_variant",
]
