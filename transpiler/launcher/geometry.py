"""Describe the type, size and format of an image, and check them against a device's limits."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyopencl as cl

from .driver import create_logic_error, get_context_version, get_native_device, get_unpatched
from .formats import get_pixel_size

Triple = tuple[int, int, int]
ORIGIN: Triple = (0, 0, 0)

IMAGE_TYPES = {
    "2d": 0x10F1,
    "3d": 0x10F2,
    "2d_array": 0x10F3,
    "1d": 0x10F4,
    "1d_array": 0x10F5,
    "1d_buffer": 0x10F6,
}
IMAGE_SHAPES = {code: shape for shape, code in IMAGE_TYPES.items()}


@dataclass(frozen=True)
class ImageGeometry:
    """The type, size and format of an image."""

    shape: str
    """A key of `IMAGE_TYPES`."""
    size: Triple
    """Width, height and depth. The layers of an array, 1D too, are its depth."""
    format: cl.ImageFormat
    pixel_size: int
    """The size of a pixel in bytes."""

    @staticmethod
    def from_api_size(shape: str, size: Sequence[int], image_format: cl.ImageFormat) -> "ImageGeometry":
        """Return the geometry for a `size` in the API's axis order, where the layers of a 1D array come
        second.
        """
        extent = _swap_layer_axis(shape, _pad_to_triple(size, 1))
        if min(extent) < 1 or max(extent) >= 2**31:
            raise create_logic_error(
                "clCreateImage", "INVALID_IMAGE_SIZE", f"no image has the size {tuple(size)}"
            )
        return ImageGeometry(shape, extent, image_format, get_pixel_size(image_format))

    @staticmethod
    def from_native_image(image: cl.Image) -> "ImageGeometry":
        shape = IMAGE_SHAPES[image.type]
        height = 1 if shape.startswith("1d") else image.height
        depth = image.array_size if shape.endswith("array") else max(image.depth, 1)
        return ImageGeometry(shape, (image.width, height, depth), image.format, image.element_size)

    def __str__(self) -> str:
        return f"a {' x '.join(map(str, self.size))} image{self.shape}_t of {self.format}"

    def normalize_region(
        self, origin: Sequence[int], region: Sequence[int], routine: str
    ) -> tuple[Triple, Triple]:
        """Return the API's `origin` and `region` as triples in the axis order of `size`.

        Raises `pyopencl.LogicError` for `routine` if the region is not inside the image.
        """
        start, extent = (
            _swap_layer_axis(self.shape, _pad_to_triple(origin, 0)),
            _swap_layer_axis(self.shape, _pad_to_triple(region, 1)),
        )
        if not all(
            0 <= first < first + count <= limit
            for first, count, limit in zip(start, extent, self.size, strict=True)
        ):
            message = f"the region {tuple(region)} at {tuple(origin)} is not inside {self}"
            raise create_logic_error(routine, "INVALID_VALUE", message)
        return start, extent

    def to_api_order(self, triple: Triple) -> Triple:
        """Return `triple`, which is in the axis order of `size`, in the API's axis order."""
        return _swap_layer_axis(self.shape, triple)

    def find_unsupported_reason(self, context: cl.Context, access_flags: int) -> str:
        """Return why `context` cannot create this image with `access_flags`, or "" if it can."""
        if not all(get_native_device(device).image_support for device in context.devices):
            return "the device has no images"
        if get_context_version(context) < (1, 2) and self.shape != ("3d" if self.size[2] > 1 else "2d"):
            return "OpenCL 1.1 has only 2D images and 3D images of several slices"
        limits = get_image_size_limits(context, self.shape)
        if any(extent > limit for extent, limit in zip(self.size, limits, strict=True)):
            return f"the device's limit for an image{self.shape}_t is {' x '.join(map(str, limits))}"
        if self.format not in get_unpatched("get_supported_image_formats")(
            context, access_flags, IMAGE_TYPES[self.shape]
        ):
            return f"the device lacks this format for an image{self.shape}_t"
        return ""


def get_image_size_limits(context: cl.Context, shape: str) -> Triple:
    """Return the maximum width, height and depth of an image of `shape` on all devices of `context`."""

    def get_limit(name: str) -> int:
        return min(int(getattr(get_native_device(device), name)) for device in context.devices)

    if shape == "3d":
        return get_limit("image3d_max_width"), get_limit("image3d_max_height"), get_limit("image3d_max_depth")
    return (
        get_limit("image_max_buffer_size" if shape == "1d_buffer" else "image2d_max_width"),
        get_limit("image2d_max_height") if shape.startswith("2d") else 1,
        get_limit("image_max_array_size") if shape.endswith("array") else 1,
    )


def _pad_to_triple(values: Sequence[int], fill_value: int) -> Triple:
    """Return `values` extended to three components with `fill_value`."""
    if len(values) > 3:
        raise create_logic_error(
            "transfer", "INVALID_VALUE", f"{tuple(values)} has more than three components"
        )
    x, y, z = (*map(int, values), fill_value, fill_value, fill_value)[:3]
    return x, y, z


def _swap_layer_axis(shape: str, triple: Triple) -> Triple:
    """Swap the last two components of `triple` if `shape` is a 1D array, whose layers the API puts second."""
    x, y, z = triple
    return (x, z, y) if shape == "1d_array" else triple
