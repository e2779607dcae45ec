"""Test that queries about a lowered kernel describe what its launches do."""

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest

from clport import runtime

from ..support.drivers import parametrize_drivers

SOURCE = """
kernel void without_scratch(global int *out) { *out = get_num_sub_groups() << 8 | get_max_sub_group_size(); }
kernel void with_scratch(global int *out) { *out = get_num_sub_groups() << 8 | sub_group_reduce_add(1); }
kernel void tiled(global int *out, local int *tile) {
    tile[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    *out = work_group_reduce_add(tile[0]);
}
"""
SUB_GROUP, WORK_GROUP = cl.kernel_sub_group_info, cl.kernel_work_group_info


@pytest.fixture
def program(queue):
    return runtime.Program(queue.context, SOURCE, "cl3.0-minimal").build("-cl-std=CL3.0")


def run_group(queue, kernel, size, *arguments):
    """Run one work-group of `size` work-items, and return the integer that it writes."""
    out = cl.array.to_device(queue, np.zeros(1, np.int32))
    kernel(queue, (size,), (size,), out.data, *arguments)
    return int(out.get()[0])


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("name", ["without_scratch", "with_scratch"])
def test_reports_the_sub_groups_that_run(queue, program, name):
    kernel = getattr(program, name)
    assert divmod(run_group(queue, kernel, 64), 256) == (
        kernel.get_sub_group_info(queue.device, SUB_GROUP.SUB_GROUP_COUNT_FOR_NDRANGE, (64,)),
        kernel.get_sub_group_info(queue.device, SUB_GROUP.MAX_SUB_GROUP_SIZE_FOR_NDRANGE, (64,)),
    )
    size, *_ = kernel.get_sub_group_info(queue.device, SUB_GROUP.LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 3)
    assert run_group(queue, kernel, size) >> 8 == 3
    max_size = kernel.get_work_group_info(WORK_GROUP.WORK_GROUP_SIZE, queue.device)
    max_count = kernel.get_sub_group_info(queue.device, SUB_GROUP.MAX_NUM_SUB_GROUPS)
    assert run_group(queue, kernel, max_size) >> 8 == max_count


@parametrize_drivers("intel")
def test_an_argument_may_take_the_local_memory_that_the_kernel_leaves(queue, program):
    kernel = program.tiled
    used_size = kernel.get_work_group_info(WORK_GROUP.LOCAL_MEM_SIZE, queue.device)
    size = kernel.get_work_group_info(WORK_GROUP.WORK_GROUP_SIZE, queue.device)
    assert run_group(queue, kernel, size, cl.LocalMemory(queue.device.local_mem_size - used_size)) == size
