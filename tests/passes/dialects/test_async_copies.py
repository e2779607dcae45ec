"""2D and 3D asynchronous copies, and the fence between copies, agree with NumPy slicing."""

import numpy as np
import pytest

import clport
from tests.passes.dialects.execution import build_lowered, run_on_copies
from tests.passes.language.helpers import get_translation_error
from tests.support.drivers import parametrize_drivers

COPIES_2D_3D = """
kernel void k(global short *in, global short *plane, global short *box, int lines) {
    local short tile[2][3][5];
    event_t event = async_work_group_copy_3D3D(tile, 1, in, 12, sizeof(short), 4, 3, 2, 10, 60, 5, 15, 0);
    wait_group_events(1, &event);
    event = async_work_group_copy_2D2D(plane, 3, tile, 16, sizeof(short), 4, lines, 5, 8, 0);
    event = async_work_group_copy_3D3D(box, 0, tile, 1, sizeof(short), 4, 3, 2, 5, 15, 4, 16, event);
    wait_group_events(1, &event);
}"""
FENCED_COPIES = """
event_t load(local float4 *tile, global float4 *from) { return async_work_group_copy(tile, from, 8, 0); }
kernel void k(global float4 *in, global float4 *out) {
    local float4 tile[8];
    event_t events[2];
    events[0] = load(tile, in);
    async_work_group_copy_fence(CLK_LOCAL_MEM_FENCE);
    events[1] = async_work_group_strided_copy(out, tile, 8, 2, 0);
    async_work_group_copy_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    async_work_group_copy_2D2D(tile, 0, out, 8, sizeof(float4), 1, 4, 2, 1, events[1]);
    async_work_group_copy_fence(CLK_LOCAL_MEM_FENCE);
    async_work_group_copy(in, tile, 8, events[1]);
    wait_group_events(2, events);
}"""


@parametrize_drivers("intel", "pocl", "gpu")
def test_2d_and_3d_copies_match_numpy(queue):
    program = build_lowered(queue, COPIES_2D_3D, "cl1.1", forbidden_pattern=r"\basync_work_group_copy_\dD")
    source = np.arange(180, dtype="i2").reshape(3, 6, 10)
    tile = source[:2, 1:4, 2:6]
    for lines in (3, 0):
        _, plane, box = run_on_copies(
            queue, program, 4, source, *np.zeros((2, 32), "i2"), np.int32(lines), local_size=4
        )
        expected = np.zeros((2, 4, 8), "i2")
        expected[0, :lines, 3:7] = tile[1, :lines]
        expected[1].reshape(2, 4, 4)[:, :3] = tile
        np.testing.assert_array_equal([plane, box], expected.reshape(2, 32))


@parametrize_drivers("intel", "pocl", "gpu")
def test_a_fence_orders_copies(queue):
    source = np.arange(32, dtype="f4").reshape(8, 4)
    source_after, out = run_on_copies(
        queue,
        build_lowered(queue, FENCED_COPIES, forbidden_pattern="copy_fence"),
        8,
        source,
        np.zeros((16, 4), "f4"),
        local_size=8,
    )
    np.testing.assert_array_equal(out[::2], source)
    np.testing.assert_array_equal(source_after, source[[4, 5, 6, 7, 4, 5, 6, 7]])


@pytest.mark.parametrize("text", [COPIES_2D_3D, FENCED_COPIES])
def test_copies_are_unchanged_for_full_target(text):
    assert not clport.translate(text, "full").changed


def test_a_copy_within_global_memory_is_refused():
    text = "kernel void k(global int *x) {\nasync_work_group_copy_2D2D(x, 0, x, 8, 4, 1, 1, 1, 1, 0); }"
    error = get_translation_error(text)
    assert (error.line, error.code) == (2, "not-portable")


@parametrize_drivers("intel", "pocl", "gpu")
def test_vector_copies_work_at_any_alignment(queue):
    text = """kernel void k(global float *in, global float *out, int shift) {
        local float4 tile[4];
        event_t done = async_work_group_copy(tile, (global float4 *)(in + shift), 2, 0);
        done = async_work_group_strided_copy(tile + 2, (global float4 *)(in + shift), 2, 3, done);
        wait_group_events(1, &done);
        done = async_work_group_strided_copy((global float4 *)(out + shift), tile, 4, 2, 0);
        wait_group_events(1, &done);
    }"""
    program, source = (
        build_lowered(queue, text, forbidden_pattern=r"= async_work_group_\w*copy\(tile"),
        np.arange(40, dtype="f4"),
    )
    for shift in (4, 3):
        _, out = run_on_copies(queue, program, 4, source, np.zeros(40, "f4"), np.int32(shift), local_size=4)
        expected = np.zeros(40, "f4")
        expected[shift:][:32].reshape(8, 4)[::2] = source[shift:][:32].reshape(8, 4)[[0, 1, 0, 3]]
        np.testing.assert_array_equal(out, expected)
