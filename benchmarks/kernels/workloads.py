"""What the kernel benchmark runs: sources, data and launches."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from clport.verification.model import Format
from tests.support.corpora import get_kernel_directory

IMAGE_KERNELS = Path(__file__).with_name("with_images.cl")


@dataclass(frozen=True)
class Pixels:
    """Random values from 0 to 1, in an image or a buffer."""

    format: Format
    size: tuple[int, ...]
    is_image: bool = True

    @property
    def bytes(self):
        return math.prod(self.size) * self.format.pixel_size


@dataclass(frozen=True)
class Workload:
    name: str
    source: Path
    kernel: str
    global_size: tuple[int, ...]
    arguments: tuple
    """Pixels, an array for a buffer, or a NumPy scalar."""
    outputs: tuple[int, ...] = (1,)
    steps: int = 1
    """With more than one step, the first two arguments are swapped after each launch."""
    filtered: bool = False
    """Whether it filters linearly, which hardware does coarsely."""


def make_image(format, *size):
    return Pixels(Format.parse(format), size)


def make_float_buffer(*size):
    return Pixels(Format.parse("R/FLOAT"), size, is_image=False)


def iter_own_workloads(side, edge):
    """Yield the workloads of with_images.cl. `side` is the size of a 2D image, and `edge` that of a
    volume.
    """
    square, cube = (side, side), (edge, edge, edge)
    volume, photo = make_image("R/FLOAT", *cube), make_image("RGBA/UNORM_INT8", *square)
    field, screen = make_image("RGBA/FLOAT", *square), (side // 4, side // 4)
    yield Workload("stencil", IMAGE_KERNELS, "stencil", cube, (volume, volume))
    yield Workload("stencil chain", IMAGE_KERNELS, "stencil", cube, (volume, volume), (0,), steps=10)
    yield Workload(
        "resample", IMAGE_KERNELS, "resample", cube, (volume, volume, np.float32(1.2 / edge)), filtered=True
    )
    yield Workload("RGBA8 blur", IMAGE_KERNELS, "blur", square, (photo, photo))
    yield Workload("ping-pong", IMAGE_KERNELS, "diffuse", square, (field, field), (0,), steps=20)
    arguments = (volume, make_image("R/FLOAT", *screen), np.int32(edge // 2))
    yield Workload("ray march", IMAGE_KERNELS, "march", screen, arguments, filtered=True)


def iter_darktable_workloads(side):
    root, square = get_kernel_directory("darktable"), (side, side)
    photo, size = make_image("RGBA/FLOAT", *square), np.int32(square)
    arguments = (photo, photo, *size, *np.float32([0.1, 1.5]))
    yield Workload("darktable exposure", root / "basic.cl", "exposure", square, arguments)

    taps = np.float32([1, 4, 6, 4, 1]) / 16
    arguments = (photo, photo, photo, *size, np.int32(1), np.float32(0.5), np.outer(taps, taps))
    yield Workload("darktable wavelet", root / "atrous.cl", "eaw_decompose", square, arguments, (1, 2))

    side //= 2
    square = (side, side)
    photo, size = make_image("RGBA/FLOAT", *square), np.int32(square)
    centred = np.stack(np.meshgrid(*[np.arange(side, dtype=np.float32) - side / 2] * 2), axis=-1)
    coordinates = np.stack([centred * np.float32(zoom) + side / 2 for zoom in (0.97, 0.98, 0.99)], axis=2)
    arguments = (photo, photo, *size, *size, *np.int32([0, 0]), coordinates, *np.int32([0, 0]))
    kernel = "lens_distort_bilinear"
    yield Workload("darktable lens", root / "basic.cl", kernel, square, arguments, filtered=True)


def iter_gputools_workloads(side, edge):
    root, square, cube = get_kernel_directory("gputools"), (side, side), (edge, edge, edge)
    taps, out = np.full(49, 1 / 49, np.float32), make_float_buffer(*square)
    arguments = (make_image("R/FLOAT", *square), taps, out, *np.int32([*square, 7, 7]))
    source = root / "convolve/kernels/convolve2.cl"
    yield Workload("gputools convolve", source, "convolve2d", square, arguments, (2,))

    rotation = np.float32([[0.98, 0.1, 0.05, -3.3], [-0.1, 0.98, 0.1, 2.7], [-0.05, -0.1, 0.98, 9.1]])
    arguments = (make_image("R/FLOAT", *cube), make_float_buffer(*cube), rotation)
    source = root / "transforms/kernels/affine.cl"
    yield Workload("gputools affine", source, "affine3", cube, arguments, filtered=True)

    cube = (edge, edge, edge // 4)
    dual = make_image("RGBA/FLOAT", *cube)
    arguments = (make_image("R/FLOAT", *cube), dual, dual, np.float32(0.3))
    source = root / "denoise/kernels/tv_chambolle.cl"
    yield Workload("gputools denoise", source, "grad_step", cube, arguments, (2,))


def iter_workloads(side, edge):
    yield from iter_own_workloads(side, edge)
    yield from iter_darktable_workloads(side)
    yield from iter_gputools_workloads(side, edge)
