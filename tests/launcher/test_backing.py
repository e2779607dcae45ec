"""Test every image type in native storage, and on devices that are older or more limited than those
installed.
"""

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest

from clport import launcher
from clport.launcher.backing import create_native_image
from clport.launcher.driver import create_logic_error
from clport.launcher.geometry import ImageGeometry
from clport.model.plan import ImageAccess, ImageStorage, ImplicitArgument, ImplicitArgumentRole, Kernel, Plan

from ..support.drivers import parametrize_drivers
from .handwritten import (
    PLAN,
    R_FLOAT,
    SOURCE,
    create_image_from_array,
    launch_add,
    make_image_parameter,
    make_volume,
    read_image,
)

X, Y, Z = (f"get_global_id({axis})" for axis in range(3))
TYPES = {
    "1d": ((13,), f"(int){X}"),
    "1d_buffer": ((13,), f"(int){X}"),
    "1d_array": ((13, 5), f"(int2)({X}, {Y})"),
    "2d": ((13, 7), f"(int2)({X}, {Y})"),
    "2d_array": ((13, 7, 5), f"(int4)({X}, {Y}, {Z}, 0)"),
    "3d": ((13, 7, 5), f"(int4)({X}, {Y}, {Z}, 0)"),
}
# Each kernel adds the width from its layout argument, which a native image may have too.
TYPES_SOURCE = "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n" + "".join(
    f"kernel void add_{shape}(read_only image{shape}_t src, write_only image{shape}_t dst, int8 layout) {{"
    f"    write_imagef(dst, {position}, read_imagef(src, {position}) + layout.s0); }}\n"
    for shape, (_, position) in TYPES.items()
)
TYPES_PLAN = Plan(
    tuple(
        Kernel(
            f"add_{shape}",
            tuple(
                make_image_parameter("image", a, ImageStorage.NATIVE, shape)
                for a in (ImageAccess.READ, ImageAccess.WRITE)
            ),
            (ImplicitArgument(ImplicitArgumentRole.LAYOUT, 0),),
        )
        for shape in TYPES
    )
)


def create_image_of_shape(queue, shape, data):
    flags, size = cl.mem_flags.COPY_HOST_PTR, data.shape[::-1]
    if shape == "1d_buffer":
        buffer = cl.Buffer(queue.context, flags, hostbuf=data)
        return launcher.create_image(queue.context, 0, R_FLOAT, size, buffer=buffer)
    return launcher.create_image(queue.context, flags, R_FLOAT, size, hostbuf=data, is_array="array" in shape)


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("shape", TYPES)
def test_transfers_in_native_storage(queue, shape):
    size = TYPES[shape][0]
    src, dst = (
        create_image_of_shape(queue, shape, make_volume(size)),
        create_image_of_shape(queue, shape, make_volume(size, seed=1)),
    )
    kernel = (
        launcher.LoweredProgram(queue.context, TYPES_SOURCE, TYPES_PLAN).build().get_kernel(f"add_{shape}")
    )
    kernel(queue, size, None, src, dst)
    expected = make_volume(size) + 13
    np.testing.assert_array_equal(read_image(queue, dst), expected)

    rank = len(size)
    launcher.enqueue_copy(queue, dst, make_volume((2,) * rank), origin=(0,) * rank, region=(2,) * rank)
    expected[(slice(0, 2),) * rank] = make_volume((2,) * rank)
    launcher.enqueue_copy(
        queue, dst, src, src_origin=(0,) * rank, dest_origin=(2,) * rank, region=(2,) * rank
    )
    expected[(slice(2, 4),) * rank] = make_volume(size)[(slice(0, 2),) * rank]
    launcher.enqueue_fill_image(queue, dst, np.float32([-1] * 4), (3,) * rank, (2,) * rank)
    expected[(slice(3, 5),) * rank] = -1
    kernel(queue, size, None, dst, src)
    np.testing.assert_array_equal(read_image(queue, src), expected + 13)


@parametrize_drivers("intel", "pocl", "gpu")
@pytest.mark.parametrize("shape", ["1d", "1d_array"])
@pytest.mark.parametrize("is_blocking", [True, False])
def test_native_1d_images_are_copied(queue, shape, is_blocking):
    size = TYPES[shape][0]
    geometry = ImageGeometry.from_api_size(shape, size, R_FLOAT)
    native = cl.Image.from_int_ptr((owner := create_native_image(queue.context, geometry, 0)).int_ptr)
    full_region, sub_region = (
        {"origin": (position,) * len(size), "region": np.subtract(size, position)} for position in (0, 2)
    )
    launcher.enqueue_copy(queue, native, make_volume(size), **full_region, is_blocking=is_blocking).wait()
    np.testing.assert_array_equal(read_with_driver(queue, owner, size), make_volume(size))

    part = np.empty(sub_region["region"][::-1], np.float32)
    launcher.enqueue_copy(queue, part, native, **sub_region, is_blocking=is_blocking).wait()
    np.testing.assert_array_equal(part, make_volume(size)[(slice(2, None),) * len(size)])

    handle = create_image_of_shape(queue, shape, make_volume(size, seed=1))
    launcher.enqueue_copy(queue, native, handle, src_origin=(0,), dest_origin=(0,), region=size)
    np.testing.assert_array_equal(read_with_driver(queue, owner, size), make_volume(size, seed=1))
    launcher.enqueue_fill_image(queue, handle, np.float32([0] * 4), **full_region)
    launcher.enqueue_copy(queue, handle, native, src_origin=(0,), dest_origin=(0,), region=size)
    np.testing.assert_array_equal(read_image(queue, handle), make_volume(size, seed=1))


def read_with_driver(queue, image, size):
    data = np.empty(size[::-1], np.float32)
    cl.enqueue_copy(queue, data, image, origin=(0,), region=size)
    return data


def test_copies_1d_arrays_through_host_on_nvidia(queue, monkeypatch):
    def refuse(*args, **kwargs):
        raise create_logic_error("clEnqueueCopyBufferToImage", "INVALID_VALUE", "")

    for name in "_enqueue_copy_buffer_to_image", "_enqueue_copy_image_to_buffer":
        monkeypatch.setattr(cl._cl, name, refuse)
    monkeypatch.setattr(cl.Device, "vendor", "NVIDIA Corporation")
    kernel = (
        launcher.LoweredProgram(queue.context, TYPES_SOURCE, TYPES_PLAN).build().get_kernel("add_1d_array")
    )
    src, dst = (create_image_of_shape(queue, "1d_array", make_volume((13, 5), seed)) for seed in (0, 1))
    gate, out = cl.UserEvent(queue.context), cl.array.zeros(queue, (3, 13), np.float32)
    kernel(queue, (13, 5), None, src, dst, wait_for=[gate])
    launcher.enqueue_copy(queue, out.data, dst, offset=0, origin=(0, 2), region=(13, 3))
    gate.set_status(cl.command_execution_status.COMPLETE)
    np.testing.assert_array_equal(out.get(), make_volume((13, 5))[2:] + 13)


def test_opencl_1_1_gets_no_newer_call(queue, monkeypatch):
    monkeypatch.setattr(cl.Platform, "version", "OpenCL 1.1 test")
    for name in "ImageDescriptor", "enqueue_fill_image", "_enqueue_fill_buffer":
        monkeypatch.delattr(cl._cl, name)
    context = cl.Context([queue.device])
    old_queue, shape = cl.CommandQueue(context), (16, 16, 1024)
    src, dst = (
        create_image_from_array(old_queue, make_volume(shape)),
        launcher.create_image(context, 0, R_FLOAT, shape),
    )
    launch_add(old_queue, "native_tiles", src, dst, 1)
    launcher.enqueue_fill_image(old_queue, dst, np.float32([7] * 4), (0, 0, 1), (16, 16, 2))
    expected = make_volume(shape) + 1
    expected[1:3] = 7
    np.testing.assert_array_equal(read_image(old_queue, dst), expected)


def test_device_without_images_stores_them_in_buffers(queue, monkeypatch):
    monkeypatch.setattr(cl.Device, "image_support", False)
    program, image = (
        launcher.LoweredProgram(queue.context, SOURCE, PLAN).build(),
        create_image_from_array(queue, make_volume()),
    )
    program.get_kernel("buffer_buffer")(queue, image.shape, None, image, image, np.float32(1))
    np.testing.assert_array_equal(read_image(queue, image), make_volume() + 1)
    with pytest.raises(cl.LogicError, match="the device has no images"):
        program.get_kernel("native_buffer")(queue, image.shape, None, image, image, np.float32(1))
