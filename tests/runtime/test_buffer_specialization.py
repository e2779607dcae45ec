"""Test that a 3D image in a buffer is read there, if that gives the same result as reading a native image."""

import numpy as np
import pyopencl as cl
import pytest

import clport
from clport import runtime
from clport.launcher import image_state

from ..launcher.handwritten import create_image_from_array, make_volume, read_image
from ..support.drivers import parametrize_drivers

SHAPE = (13, 7, 5)
SOURCE = """
#define P (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
constant sampler_t scaled = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void add(read_only image3d_t src, write_only image3d_t dst, read_only image3d_t amount) {
    write_imagef(dst, P, read_imagef(src, nearest, P) + read_imagef(amount, P));
}
"""


def add_reader_kernel(statement):
    parameters = "read_only image3d_t src, read_only image2d_t table, sampler_t given, global float4 *out"
    return f"{SOURCE}kernel void reader({parameters}) {{ {statement} }}"


def find_specialized_kernels(source, target="cl1.2", **options):
    return {
        kernel.name
        for kernel in clport.translate(source, target, **options).plan.kernels
        if kernel.has_buffer_specialization
    }


@pytest.mark.parametrize(
    ("read", "has_specialization"),
    [
        ("src, nearest, (float4)0.5f", True),
        ("src, given, P", True),
        ("src, given, (float4)0.5f", False),
        ("src, linear, (float4)0.5f", False),
        ("src, scaled, (float4)0.5f", False),
        ("table, linear, (float2)0.5f", False),
    ],
)
def test_filtered_or_normalized_reads_stay_native(read, has_specialization):
    assert (
        "reader" in find_specialized_kernels(add_reader_kernel(f"*out = read_imagef({read});"))
    ) == has_specialization


def test_specializes_only_if_3d_writes_use_buffers():
    assert find_specialized_kernels(SOURCE) == {"add"}
    assert (
        not find_specialized_kernels(SOURCE, image_writes="slices")
        | find_specialized_kernels(SOURCE, "full")
        | find_specialized_kernels(SOURCE, "cl3.0-minimal")
    )


@pytest.fixture
def copies(monkeypatch):
    calls, copy = [], image_state.enqueue_full_copy
    monkeypatch.setattr(
        image_state, "enqueue_full_copy", lambda *arguments: calls.append(arguments) or copy(*arguments)
    )
    return calls


def run_chain(queue, program, create=runtime.create_image):
    start, step = np.round(100 * make_volume()), np.round(100 * make_volume(seed=1))
    src, dst, amount = (
        create_image_from_array(queue, start),
        create_image_from_array(queue, start),
        create_image_from_array(queue, step, create),
    )
    for _ in range(4):
        program.add(queue, SHAPE, None, src, dst, amount)
        src, dst = dst, src
    np.testing.assert_array_equal(read_image(queue, src), start + 4 * step)
    return amount


@parametrize_drivers("pocl", "gpu")
def test_a_chain_copies_nothing(queue, copies):
    run_chain(queue, runtime.Program(queue.context, SOURCE, "cl1.2").build())
    assert not copies


@parametrize_drivers("pocl")
def test_specialization_reads_the_files_of_the_build(queue, copies, tmp_path):
    source, header = tmp_path / "main.cl", tmp_path / "add.h"
    source.write_text('#include "add.h"')
    header.write_text(SOURCE)
    program = runtime.Program(queue.context, source, "cl1.2").build()
    source.unlink()
    header.write_text(SOURCE.replace(" + ", " - "))
    run_chain(queue, program)
    assert not copies


@parametrize_drivers("pocl", "gpu")
def test_native_image_is_read_without_a_copy(queue, copies):
    amount = run_chain(queue, runtime.Program(queue.context, SOURCE, "cl1.2").build(), cl.create_image)
    assert copies
    assert not any(source.memory is amount for _, _, source, _ in copies)


@parametrize_drivers("pocl")
def test_falls_back_to_copies_if_specialization_fails_to_build(queue, copies, monkeypatch):
    program = runtime.Program(queue.context, SOURCE, "cl1.2").build()
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", "-DCLPORT_FORMAT_2=(")
    run_chain(queue, program)
    assert copies
