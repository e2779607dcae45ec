"""Tests non-uniform and oversized work-groups, and the work-group dependence in a kernel's plan."""

from dataclasses import replace

import numpy as np
import pyopencl as cl
import pytest

import clport
from clport import runtime
from clport.launcher.build_options import BuildOptions
from clport.model.plan import WorkGroupDependence

from ...support.cases import assert_agrees
from ...support.drivers import parametrize_drivers


@parametrize_drivers("pocl", "gpu")
def test_unchanged_pyopencl_kernel_is_split_by_both_launch_functions(queue):
    source = "kernel void k(global int *x, int n) { x[get_global_id(0)] = n * get_group_id(0); }"
    assert not clport.translate(source, "apple-m1", std="CL2.0").changed
    kernel = runtime.Program(queue.context, source, "apple-m1").build().k
    assert isinstance(kernel, cl.Kernel)
    kernel.set_scalar_arg_dtypes([None, np.int32])
    result = np.zeros(30000, np.int32)
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, result.nbytes)
    kernel(queue, (3,), (10000,), buffer, 2, g_times_l=True)
    cl.enqueue_copy(queue, result, buffer)
    np.testing.assert_array_equal(result, np.arange(30000) // 10000 * 2)
    kernel.set_args(buffer, 3)
    runtime.enqueue_nd_range_kernel(queue, kernel, (30000,), (15000,))
    cl.enqueue_copy(queue, result, buffer)
    np.testing.assert_array_equal(result, np.arange(30000) // 15000 * 3)


CASES = {
    "the last group has 5": """
        // target: cl1.2
        // options: -cl-std=CL2.0
        // args: buf:i4
        // size: 757 / 8
        kernel void k(global int *x) {
            size_t i = get_group_id(0) * get_enqueued_local_size(0) + get_local_id(0);
            x[i] = 2 * x[i] + get_local_size(0) + get_global_size(0);
        }""",
    "only global ids": """
        // target: cl1.2
        // options: -cl-std=CL2.0
        // args: buf:i4
        // size: 29 13 / 8 4
        kernel void k(global int *x) { x[get_global_id(1) * 32 + get_global_id(0)] += 1; }""",
    "a declared size, a reduction and an image": """
        // target: cl3.0-minimal
        // options: -cl-std=CL2.0
        // args: in2:R/SIGNED_INT32 zero:i4
        // size: 13 7 / 4 4
        kernel __attribute__((reqd_work_group_size(4, 4, 1))) void k(read_only image2d_t in, global int *x) {
            int pixel = read_imagei(in, (int2)(get_global_id(0), get_global_id(1))).x >> 8;
            x[get_global_linear_id()] = work_group_reduce_add(pixel) + get_local_linear_id();
        }""",
    "declared too large": """
        // target: apple-m1
        // args: zero:i4
        // size: 64 64 / 32 32
        int get_local_index(void) { return get_local_id(1) * get_local_size(0) + get_local_id(0); }
        kernel __attribute__((reqd_work_group_size(32, 32, 1), vec_type_hint(int))) void k(global int *x) {
            x[get_global_id(1) * 64 + get_global_id(0)] = get_local_index() + 5000 * get_group_id(0);
        }""",
}


@pytest.mark.parametrize(
    ("queue", "name"),
    # A GPU's machine has no device that runs an original in non-uniform groups. The scenarios cover those.
    [*(("pocl", name) for name in CASES), pytest.param("gpu", "declared too large", marks=pytest.mark.gpu)],
    indirect=["queue"],
)
def test_case_agrees_with_its_original(queue, name):
    assert_agrees(CASES[name], queue)


@parametrize_drivers("pocl", "gpu")
@pytest.mark.parametrize("user_option", ["", "-cl-std=CL2.0"])
@pytest.mark.parametrize("plan_options", [(), ("-cl-std=CL1.2",)])
def test_uniform_group_option_is_dropped_with_the_language_version(queue, user_option, plan_options):
    plan = replace(clport.translate("kernel void k() {}", "cl1.2").plan, build_options=plan_options)
    options = BuildOptions.parse(f"-cl-uniform-work-group-size {user_option} -cl-mad-enable")
    assert options.get_driver_options(plan, [queue.device]) == ["-cl-mad-enable", *plan_options]


def test_removed_group_size_is_still_reported(queue):
    program = runtime.Program(queue.context, CASES["declared too large"], "apple-m1").build()
    assert "reqd_work_group_size" not in program.source
    reported_size = program.k.get_work_group_info(
        cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE, queue.device
    )
    assert reported_size == [32, 32, 1]


@pytest.mark.parametrize(
    ("preamble", "body", "expected"),
    [
        ("", "x[get_global_id(0)] = 1;", WorkGroupDependence.FREE),
        ("kernel void x(void) { barrier(1); }", "x[0] = 1;", WorkGroupDependence.FREE),
        ("int f(void) { return get_global_size(0); }", "x[0] = f();", WorkGroupDependence.INDEXED),
        ("void f(void) { barrier(1); }", "f();", WorkGroupDependence.SHARED),
        ("typedef local int shared;", "shared a; a = 1; x[0] = a;", WorkGroupDependence.SHARED),
        ("", "x[0] = sub_group_reduce_add(1);", WorkGroupDependence.SHARED),
        ("#define SYNC barrier(1)", "\n#ifdef TILED\nSYNC;\n#endif\n", WorkGroupDependence.SHARED),
        (
            "#ifdef TILED\n#define SYNC barrier(1)\n#else\n#define SYNC\n#endif",
            "SYNC;",
            WorkGroupDependence.SHARED,
        ),
        ("void f(void) {\n#ifdef TILED\nbarrier(1);\n#endif\n}", "", WorkGroupDependence.FREE),
        ("", "\n#if 0\nbarrier(1);\n#endif\n", WorkGroupDependence.FREE),
        ("int f(void);", "x[0] = f();", WorkGroupDependence.FIXED),
        ("global int count;", "x[get_group_id(0)] = count++;", WorkGroupDependence.FIXED),
    ],
)
def test_plan_records_the_work_group_dependence(preamble, body, expected):
    result = clport.translate(f"{preamble}\nkernel void k(global int *x) {{ {body} }}", "full")
    assert result.kernels[-1].work_group_dependence == expected


def test_removing_a_group_size_constrains_a_macro_that_enables_a_barrier():
    source = """kernel __attribute__((reqd_work_group_size(N, 1, 1))) void k(global int *x) {
        x[get_local_id(0)] = 1;
    #ifdef SYNC
        barrier(CLK_GLOBAL_MEM_FENCE);
    #endif
    }"""
    plan = clport.translate(source, "apple-m1", defines={"N": 512}).plan
    assert {constraint.name: constraint.value for constraint in plan.macro_constraints} == {
        "N": "512",
        "SYNC": None,
    }
    assert plan.kernels[0].work_group_dependence == WorkGroupDependence.INDEXED
