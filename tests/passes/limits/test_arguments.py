"""Compares kernels whose arguments exceed the limits with their originals."""

import numpy as np
import pyopencl as cl
import pytest

import clport
from clport import runtime

from ...support.cases import assert_agrees
from ...support.drivers import parametrize_drivers

CURVE_SOURCE = """
typedef struct { uint y[768]; } Curve;
uint last(const uint *y) { return y[767]; }
kernel void read(Curve curve, global uint *out) { out[get_global_id(0)] = curve.y[get_global_id(0) * 11]; }
kernel void change(global uint *out, uchar step, Curve curve, Curve other) {
    curve.y[767] += get_global_id(0) * step;
    out[get_global_id(0)] = last(curve.y) + other.y[1];
}
"""


def make_image_case(image_count):
    parameters = ", ".join(f"read_only image2d_t in{index}" for index in range(image_count))
    reads = " + ".join(f"{index + 1} * read_imageui(in{index}, at).x" for index in range(image_count))
    return f"""
        // target: cl3.0-minimal
        // args: {"in2:R/UNSIGNED_INT8 " * image_count} zero:u4
        // size: 13 7
        kernel void k({parameters}, global uint *out) {{
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            out[at.y * 13 + at.x] = {reads};
        }}"""


@parametrize_drivers("pocl", "rusticl", "gpu")
def test_each_launch_gets_its_own_packed_struct_values(queue):
    program = runtime.Program(queue.context, CURVE_SOURCE, "cl1.2").build()
    assert "(Curve curve" not in program.source
    curve, result = np.arange(768, dtype=np.uint32) ** 2, np.empty((3, 64), np.uint32)
    output_buffers = [cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 256) for _ in result]
    program.read(queue, (64,), None, curve, output_buffers[0])
    program.read(queue, (64,), None, curve + 1, output_buffers[1])
    program.change(queue, (64,), None, output_buffers[2], np.uint8(3), curve, curve + 5)
    for row, out in zip(result, output_buffers, strict=True):
        cl.enqueue_copy(queue, row, out)
    expected = curve[:704:11], curve[:704:11] + 1, curve[767] + 3 * np.arange(64) + 6
    np.testing.assert_array_equal(result, expected)
    with pytest.raises(cl.LogicError, match="'curve' of 'read' takes 3072 bytes, not 8"):
        program.read(queue, (64,), None, curve[:2], output_buffers[0])


def test_a_struct_that_is_only_read_is_not_copied():
    output = clport.translate(CURVE_SOURCE, "cl1.2").source
    assert (
        output.count("Curve *curve ="),
        output.count("Curve curve ="),
        output.count("Curve *other ="),
    ) == (1, 1, 1)
    assert not clport.translate(output, "cl1.2").changed


@parametrize_drivers("pocl", "gpu")
def test_implicit_image_arguments_count_towards_the_limit(queue):
    assert "clport_arguments" in assert_agrees(make_image_case(30), queue)
    assert "clport_arguments" not in clport.translate(make_image_case(24), "cl3.0-minimal").source


@parametrize_drivers("pocl", "gpu")
def test_many_small_values_of_mixed_types_are_packed(queue):
    type_names = ["char", "double", "ushort", "float", "long"] * 30
    parameters = ", ".join(f"{name} v{index}" for index, name in enumerate(type_names))
    text = f"""
        // target: cl1.2
        // args: {" ".join(f"{name}:{index % 100}" for index, name in enumerate(type_names))} zero:f4
        // size: 1
        #pragma OPENCL EXTENSION cl_khr_fp64 : enable
        kernel void k({parameters}, global float *out) {{
            {" ".join(f"out[{index}] = v{index};" for index in range(len(type_names)))}
        }}"""
    assert "clport_arguments" in assert_agrees(text, queue)


def test_too_many_buffers_are_rejected_with_size_and_limit():
    source = f"kernel void k({', '.join(f'global int *p{index}' for index in range(130))}) {{}}"
    with pytest.raises(clport.TranslationError, match=r"1,040 bytes of arguments, and cl1\.2 allows 1,024"):
        clport.translate(source, "cl1.2")
    assert not clport.translate(source, "nvidia-hopper").changed
