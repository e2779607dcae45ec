"""Test that `runtime.Program` and its kernels behave like PyOpenCL's."""

import pickle

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest
from pyopencl.tools import VectorArg

import clport
from clport import runtime
from clport.launcher import driver

from ..launcher.handwritten import R_FLOAT, READ_WRITE, create_image_from_array, make_volume, read_image
from ..support.clang import assert_strictly_valid
from ..support.drivers import parametrize_drivers

SOURCE = """
#ifndef GAIN
#define GAIN 1
#endif
#define P (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void add(read_only image3d_t src, write_only image3d_t dst, float amount) {
    write_imagef(dst, P, GAIN * read_imagef(src, nearest, P) + amount);
}
kernel void row(global float *out, long offset, read_only image3d_t src, int y) {
    out[offset / 4 + P.x] = read_imagef(src, nearest, (int4)(P.x, y, 0, 0)).x;
}
kernel void count(global int *out) { out[P.x] = P.x; }
"""
SHAPE = (13, 7, 5)


@pytest.fixture
def program(queue):
    return runtime.Program(queue.context, SOURCE, "cl3.0-minimal").build()


def run_and_read_int(queue, program):
    out = cl.array.zeros(queue, 1, np.int32)
    program.k(queue, (1,), None, out.data)
    return out.get()[0]


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("create", [cl.create_image, runtime.create_image], ids=["native", "handle"])
@pytest.mark.parametrize(
    ("target", "image_writes"),
    [
        (None, "auto"),
        ("cl3.0-minimal", "auto"),
        ("cl1.2", "buffer"),
        ("cl1.2", "slices"),
        ("cl1.1", "slices"),
    ],
)
def test_the_original_arguments_work_for_every_target(queue, create, target, image_writes):
    program = runtime.Program(queue.context, SOURCE, target, image_writes=image_writes).build(["-D GAIN=2"])
    src, dst = (
        create_image_from_array(queue, make_volume(), create),
        create_image_from_array(queue, make_volume(seed=1), create),
    )
    program.add(queue, (13, 7, 2), None, src, dst, np.float32(1), global_offset=(0, 0, 1)).wait()
    expected = make_volume(seed=1)
    expected[1:3] = 2 * make_volume()[1:3] + 1
    np.testing.assert_array_equal(read_image(queue, dst), expected)


def test_target_without_images_creates_no_native_image(queue, program, monkeypatch):
    def refuse(*args, **kwargs):
        raise AssertionError("the driver was asked for an image")

    monkeypatch.setattr(driver.NativeImage, "__init__", refuse)
    assert_strictly_valid(program.source, "cl3.0-minimal")
    src, dst = (
        create_image_from_array(queue, make_volume()),
        runtime.create_image(queue.context, READ_WRITE, R_FLOAT, SHAPE),
    )
    program.add(queue, SHAPE, None, src, dst, np.float32(1))
    runtime.enqueue_fill_image(queue, dst, np.float32([4, 0, 0, 0]), (0, 0, 0), (2, 2, 2))
    expected = make_volume() + 1
    expected[:2, :2, :2] = 4
    np.testing.assert_array_equal(read_image(queue, dst), expected)


def test_kernel_queries_describe_the_original(queue, program):
    kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
    assert {name: kernel.num_args for name, kernel in kernels.items()} == {"add": 3, "row": 4, "count": 1}
    assert (program.kernel_names, program.get_info(cl.program_info.NUM_KERNELS)) == ("add;row;count", 3)
    assert kernels["add"].get_info(cl.kernel_info.NUM_ARGS) == 3
    limit = kernels["add"].get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, queue.device)
    assert 1 <= limit <= queue.device.max_work_group_size
    assert type(kernels["count"]) is cl.Kernel
    assert not hasattr(program, "absent")
    with pytest.raises(cl.LogicError, match="INVALID_KERNEL_NAME"):
        runtime.Kernel(program, "absent")
    with pytest.raises(cl.LogicError, match="launch plan"):
        program.get_info(cl.program_info.BINARIES)


def test_launch_uses_arguments_set_earlier(queue, program):
    src, dst = (
        create_image_from_array(queue, make_volume()),
        create_image_from_array(queue, make_volume(seed=1)),
    )
    kernel, amount = program.add, np.float32([3])
    kernel.set_arg(0, src)
    with pytest.raises(cl.LogicError, match="not set: dst, amount"):
        runtime.enqueue_nd_range_kernel(queue, kernel, SHAPE, None)
    kernel.set_args(src, dst, amount)
    amount[0] = 100
    program.add.set_args(dst, src, amount)
    runtime.enqueue_copy(queue, src, make_volume(seed=2), origin=(0, 0, 0), region=SHAPE)
    runtime.enqueue_nd_range_kernel(queue, kernel, (1, 7, 5), (13, 1, 1), g_times_l=True)
    np.testing.assert_array_equal(read_image(queue, dst), make_volume(seed=2) + 3)


def test_a_call_replaces_the_arguments_that_were_set(queue, program):
    src, dst, kernel = (
        create_image_from_array(queue, make_volume()),
        create_image_from_array(queue, make_volume()),
        program.add,
    )
    kernel.set_args(dst, src, np.float32(9))
    kernel(queue, SHAPE, None, src, dst, np.float32(1))
    kernel.set_arg(2, np.float32(5))
    runtime.enqueue_nd_range_kernel(queue, kernel, SHAPE, None)
    np.testing.assert_array_equal(read_image(queue, dst), make_volume() + 5)


def test_converts_arguments_to_declared_types(queue, program):
    src, dst, kernel = (
        create_image_from_array(queue, make_volume()),
        create_image_from_array(queue, make_volume()),
        program.add,
    )
    kernel.set_scalar_arg_dtypes([None, None, np.float32])
    kernel(queue, SHAPE, None, src, dst, 2)
    kernel(queue, (0, 0, 0), None, src, dst, 9, allow_empty_ndrange=True)
    out, row = cl.array.zeros(queue, 16, np.float32), program.row
    row.set_arg_types([VectorArg(np.float32, "out", with_offset=True), None, np.int32])
    row(queue, (13,), None, out[3:], dst, 4)
    np.testing.assert_array_equal(out.get(), [0, 0, 0, *(make_volume()[0, 4] + 2)])


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("image_writes", ["buffer", "slices"])
def test_an_image_past_the_devices_size_falls_back_to_a_buffer(queue, image_writes):
    program = runtime.Program(queue.context, SOURCE, "cl1.2", image_writes=image_writes).build()
    too_deep = max(queue.device.image3d_max_depth, queue.device.image_max_array_size) + 1
    for shape in (2, 2, too_deep), SHAPE, (2, 2, too_deep):
        src, dst = (
            create_image_from_array(queue, make_volume(shape)),
            create_image_from_array(queue, make_volume(shape, seed=1)),
        )
        program.add(queue, shape, None, src, dst, np.float32(1))
        np.testing.assert_array_equal(read_image(queue, dst), make_volume(shape) + 1)


@parametrize_drivers("intel", "pocl", "gpu")
def test_a_format_that_the_device_lacks_falls_back_to_a_buffer(queue):
    packed = cl.ImageFormat(cl.channel_order.RGB, cl.channel_type.UNORM_SHORT_565)
    assert packed not in cl.get_supported_image_formats(queue.context, READ_WRITE, cl.mem_object_type.IMAGE3D)
    red = np.arange(32, dtype=np.uint16)
    flags = READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    src = runtime.create_image(queue.context, flags, packed, (32, 1, 1), hostbuf=red << 11)
    out = cl.array.zeros(queue, 32, np.float32)
    program = runtime.Program(queue.context, SOURCE).build()
    program.row(queue, (32,), None, out.data, np.int64(0), src, np.int32(0))
    np.testing.assert_allclose(out.get(), red / 31, rtol=1e-6)


def test_each_build_translates_under_its_own_options(queue):
    source = "kernel void k(global int *out) { T x = 1 + 1e-12; *out = (x - 1) * 1e13f; }"
    program = runtime.Program(queue.context, source, "cl1.2")
    assert run_and_read_int(queue, program.build("-DT=double")) == 10
    assert (
        run_and_read_int(queue, program.build(["-D", "T=double", "-UT", "-DT=float", "-cl-std=CL1.2"])) == 0
    )


def test_headers_come_from_options_the_directory_and_pyopencl(queue, tmp_path, monkeypatch):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers" / "a.h").write_text("#define A 3\n")
    (tmp_path / "b.h").write_text("#define B 4\n")
    monkeypatch.chdir(tmp_path)
    source = """
        #include <pyopencl-complex.h>
        #include "a.h"
        #include "b.h"
        kernel void k(global int *out) { *out = cfloat_abs_squared(cfloat_new(A, B)); }
    """
    assert (
        run_and_read_int(queue, runtime.Program(queue.context, source, "cl1.2").build('-I "my headers"'))
        == 25
    )


def test_path_argument_is_read_as_a_file(queue, tmp_path):
    (tmp_path / "k.cl").write_text("kernel void k(global int *out) { *out = 7; }", encoding="utf-16")
    assert run_and_read_int(queue, runtime.Program(queue.context, tmp_path / "k.cl").build()) == 7


def test_build_error_is_translation_error_and_pyopencl_error(queue):
    with pytest.raises(clport.TranslationError, match="undeclared") as caught:
        runtime.Program(queue.context, "kernel void k(global int *out) {\n*out = nope; }").build()
    assert isinstance(caught.value, cl.RuntimeError)
    assert caught.value.code == cl.status_code.BUILD_PROGRAM_FAILURE
    assert pickle.loads(pickle.dumps(caught.value)).diagnostics[0].line == 2


def test_build_info_reports_failed_build(queue):
    program, info = runtime.Program(queue.context, "kernel void k(global T *out) {}"), cl.program_build_info
    assert program.get_build_info(queue.device, info.STATUS) == -1
    with pytest.raises(cl.RuntimeError):
        program.build()
    assert program.get_build_info(queue.device, info.STATUS) == -2
    assert "kernel.cl:1:" in program.get_build_info(queue.device, info.LOG)
    assert program.build("-DT=int").get_build_info(queue.device, info.STATUS) == 0


@pytest.mark.parametrize("settings", [{"target": "cl9"}, {"without": ["fp65"]}, {"image_writes": "tiles"}])
def test_constructor_rejects_invalid_settings(queue, settings):
    with pytest.raises(ValueError, match=r"cl9|fp65|tiles"):
        runtime.Program(queue.context, SOURCE, **settings)


COUNTING = """
global int launches = 10;
kernel void k(global int *out, read_only image3d_t src) { *out = ++launches + get_image_width(src); }
"""


def test_a_fallback_shares_the_program_scope_variables(queue):
    small, deep = (
        create_image_from_array(queue, make_volume((1, 1, n)))
        for n in (2, queue.device.image3d_max_depth + 1)
    )
    program, out = runtime.Program(queue.context, COUNTING, "cl1.2").build(), cl.array.zeros(queue, 1, "i4")
    for image, expected in (small, 12), (deep, 13), (small, 14):
        program.k(queue, (1,), None, out.data, image)
        assert out.get()[0] == expected

    native = runtime.Program(queue.context, COUNTING).build("-cl-std=CL2.0")
    with pytest.raises(cl.LogicError, match=r"without=\['program-scope-variables'\]"):
        native.k(queue, (1,), None, out.data, deep)


@parametrize_drivers("pocl")
@pytest.mark.parametrize("options", ["-DX='44'", "-D 'X=44'", "-DX=\"','\"", ["-DX=','"]])
def test_option_quoting_matches_pyopencl(queue, options):
    source = "kernel void k(global int *out) { *out = X; }"
    assert run_and_read_int(queue, cl.Program(queue.context, source).build(options)) == 44
    assert run_and_read_int(queue, runtime.Program(queue.context, source).build(options)) == 44
