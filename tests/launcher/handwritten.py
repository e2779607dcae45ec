"""Provide hand-written lowered kernels and plans, so that the launcher is tested without the passes."""

from functools import cache

import numpy as np
import pyopencl as cl

from clport import launcher
from clport.model.plan import (
    ImageAccess,
    ImageParameter,
    ImageStorage,
    ImplicitArgument,
    ImplicitArgumentRole,
    Kernel,
    Parameter,
    ParameterKind,
    Plan,
)

R_FLOAT = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
READ_WRITE = cl.mem_flags.READ_WRITE

# Each kernel computes `dst[p] = src[p] + amount`, and is named for the storages of its two images.
SOURCE = """
#define P (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)
#define AT(layout) (((size_t)P.z * layout.s5 + P.y) * layout.s4 + P.x)
#define READ read_imagef(src, nearest, P)

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void buffer_buffer(global float *src, global float *dst, float amount, int8 from, int8 to) {
    dst[AT(to)] = src[AT(from)] + amount;
}
kernel void native_buffer(read_only image3d_t src, global float *dst, float amount, int8 to) {
    dst[AT(to)] = READ.x + amount;
}
kernel void native_array(read_only image3d_t src, write_only image2d_array_t dst, float amount) {
    write_imagef(dst, P, READ + amount);
}
kernel void native_tiles(read_only image3d_t src, write_only image2d_t dst, float amount, int8 to) {
    write_imagef(dst, (int2)(P.z % to.s6 * to.s0 + P.x, P.z / to.s6 * to.s1 + P.y), READ + amount);
}
"""
KERNELS = ["buffer_buffer", "native_buffer", "native_array", "native_tiles"]


def make_image_parameter(name, access, storage, shape="3d", format_macro=""):
    return Parameter(
        name,
        ParameterKind.IMAGE,
        f"image{shape}_t",
        image=ImageParameter(shape, access, storage, format_macro),
    )


def _make_kernel_plan(name):
    storages = [ImageStorage(word) for word in name.split("_")]
    parameters = (
        make_image_parameter("src", ImageAccess.READ, storages[0]),
        make_image_parameter("dst", ImageAccess.WRITE, storages[1]),
        Parameter("amount", ParameterKind.VALUE, "float", "float", size=4),
    )
    with_layout = [
        i for i, storage in enumerate(storages) if storage in (ImageStorage.BUFFER, ImageStorage.TILES)
    ]
    return Kernel(
        name, parameters, tuple(ImplicitArgument(ImplicitArgumentRole.LAYOUT, i) for i in with_layout)
    )


PLAN = Plan(tuple(map(_make_kernel_plan, KERNELS)))


@cache
def build_add_program(context):
    return launcher.LoweredProgram(context, SOURCE, PLAN).build()


def launch_add(queue, name, src, dst, amount, size=None, **options):
    """Launch the kernel `name`, which stores `src` plus `amount` in `dst`, over `size` or the whole image."""
    kernel = build_add_program(queue.context).get_kernel(name)
    return kernel(queue, size or dst.shape, None, src, dst, np.float32(amount), **options)


def make_volume(shape=(13, 7, 5), seed=0):
    """Return random floats for an image of `shape`. They are whole numbers, so that sums are exact."""
    return np.random.default_rng(seed).integers(0, 1000, shape[::-1]).astype(np.float32)


def create_image_from_array(queue, data, create=launcher.create_image, flags=cl.mem_flags.COPY_HOST_PTR):
    return create(queue.context, READ_WRITE | flags, R_FLOAT, data.shape[::-1], hostbuf=data)


def read_image(queue, image, **options):
    data = np.empty(image.shape[::-1], np.float32)
    launcher.enqueue_copy(queue, data, image, origin=(0, 0, 0), region=image.shape, **options)
    return data
