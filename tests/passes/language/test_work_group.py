"""Compares work-group functions and linear ids with NumPy."""

import math
from functools import cache

import numpy as np
import pytest

from clport import translate
from clport.model.plan import ImplicitArgumentRole
from tests.passes.language.helpers import build_program, launch_kernel
from tests.support.drivers import parametrize_drivers

GROUP_SIZES = [(1,), (2,), (9,), (32,), (33,), (65,), (97,), (256,), (7, 9), (3, 5, 7)]
OPERATIONS = {
    "add": np.add,
    "mul": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "logical_and": np.logical_and,
    "logical_or": np.logical_or,
    "logical_xor": np.logical_xor,
}
TYPES = {
    "int": (np.int32, ["add", "min", "logical_and", "logical_or", "logical_xor"]),
    "uint": (np.uint32, ["mul", "max", "and", "or", "xor"]),
    "long": (np.int64, ["max"]),
    "ulong": (np.uint64, ["min"]),
    "float": (np.float32, ["add", "min", "max"]),
    "double": (np.float64, ["add"]),
    "half": (np.float16, ["max"]),
}
KINDS = ("reduce", "scan_inclusive", "scan_exclusive")
INDEX_FUNCTION = """
size_t get_index(void) {
    size_t size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    return get_group_id(0) * size + get_local_linear_id();
}
"""


@cache
def build_collective_program(queue):
    kernels = [
        f"kernel void on_{name}(global const {name} *in, global {name} *out, int n) {{\n"
        + "".join(
            f"    out[get_index()] = work_group_{kind}_{operation}(in[get_index()]); out += n;\n"
            for operation in operations
            for kind in KINDS
        )
        + "}\n"
        for name, (_, operations) in TYPES.items()
    ]
    return build_program(
        queue, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable" + INDEX_FUNCTION + "".join(kernels)
    )


def get_identity(operation, dtype):
    if operation in ("min", "max"):
        limits = (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return limits[operation == "min"]
    return {"mul": 1, "logical_and": 1, "and": 2**32 - 1}.get(operation, 0)


@pytest.mark.parametrize("name", TYPES)
@parametrize_drivers("intel", "gpu")
def test_reductions_and_scans_match_numpy_for_any_group_size(queue, name):
    dtype, operations = np.dtype(TYPES[name][0]), TYPES[name][1]
    rng, kernel = np.random.default_rng(1), getattr(build_collective_program(queue), f"on_{name}")
    for group in GROUP_SIZES:
        values = rng.integers(-40, 40, (3, math.prod(group))).astype(dtype)
        if name == "uint":
            values |= 1
        out = np.zeros((len(operations), len(KINDS), *values.shape), dtype)
        launch_kernel(queue, kernel, (3 * group[0], *group[1:]), group, values, out, np.int32(values.size))
        for operation, (reduced, inclusive, exclusive) in zip(operations, out, strict=True):
            scan = OPERATIONS[operation].accumulate(values, axis=1).astype(dtype)
            description = f"{operation} in groups of {group}"
            np.testing.assert_array_equal(inclusive, scan, description)
            np.testing.assert_array_equal(reduced, scan[:, [-1] * scan.shape[1]], description)
            np.testing.assert_array_equal(exclusive[:, 1:], scan[:, :-1], description)
            assert (exclusive[:, 0] == get_identity(operation, dtype)).all(), description


@parametrize_drivers("intel", "pocl", "gpu")
def test_votes_broadcasts_and_ids_are_correct_with_a_global_offset(queue):
    text = """
    kernel void k(global const int *in, global int8 *out) {
        size_t i = get_global_linear_id();
        int v = in[i];
        out[i] = (int8)(work_group_all(v), work_group_all(v & 6), work_group_any(v & 8),
                        work_group_any(v == 5), work_group_broadcast(v, 2, 1),
                        get_local_linear_id(), get_enqueued_local_size(1), 0);
    }"""
    values = np.random.default_rng(2).integers(1, 8, (2, 2, 3, 3), np.int32)
    out = np.zeros((*values.shape, 8), np.int32)
    launch_kernel(queue, build_program(queue, text).k, (9, 4), (3, 2), values, out, global_offset=(5, 11))
    groups, results = (array.swapaxes(1, 2).reshape(6, 6, -1) for array in (values, out))
    for group, result in zip(groups[..., 0], results, strict=True):
        expected = [[1, (group & 6).all(), 0, (group == 5).any(), group[5], i, 2, 0] for i in range(6)]
        np.testing.assert_array_equal(result, expected)


@parametrize_drivers("intel", "gpu")
def test_reduction_works_when_the_driver_selects_the_group_size(queue):
    text = """kernel void k(global int *out) {
        int count = work_group_reduce_add(1);
        if (get_local_id(0) == 0) atomic_add(out, count);
    }"""
    out = np.zeros(1, np.int32)
    launch_kernel(queue, build_program(queue, text).k, (6 * 4096,), None, out)
    assert out[0] == 6 * 4096


def test_only_kernels_that_need_scratch_get_it():
    text = """
    long sum(long v) { return work_group_reduce_add(v); }
    kernel void plain(global int *x) { *x = 1; }
    kernel void inner(global long *x) { *x = sum(*x); }
    kernel void outer(global long *x, int clport_scratch) { inner(x + clport_scratch); }"""
    kernels = translate(text, target="cl1.2").plan.kernels
    assert [
        [(argument.role, argument.size) for argument in kernel.implicit_arguments] for kernel in kernels
    ] == [
        [],
        *[[(ImplicitArgumentRole.SCRATCH, 8)]] * 2,
    ]


@pytest.mark.parametrize(
    ("value", "macro_name"),
    [("y[N]", "T"), ("f()", "T"), ("s->v", "T"), ("(T)N", "T"), ("*x * GAIN", "GAIN")],
)
def test_macro_that_determines_the_operand_type_is_constrained(value, macro_name):
    text = f"""T f(void) {{ return 1; }} struct S {{ T v; }};
    kernel void k(global int *x, global T *y, global struct S *s) {{
        x[N] = work_group_reduce_add({value});
    }}"""
    result = translate(text, target="cl1.2", defines={"T": "float", "N": "3", "GAIN": "2"})
    assert [constraint.name for constraint in result.plan.macro_constraints] == [macro_name]
