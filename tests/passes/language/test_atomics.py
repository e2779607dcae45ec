"""Tests C11 and float atomics under contention, and which memory orders can be lowered."""

import numpy as np
import pytest

from clport import translate
from tests.passes.language.helpers import build_program, get_translation_error, launch_kernel
from tests.support.clang import assert_strictly_valid, run_clang
from tests.support.drivers import parametrize_drivers

FLOAT_ATOMIC_SOURCE = """
void add(volatile atomic_TYPE *sum, TYPE v) { atomic_fetch_add_explicit(sum, v, memory_order_relaxed); }
kernel void k(global const TYPE *in, global atomic_TYPE *out) {
    local atomic_TYPE own;
    TYPE v = in[get_global_id(0)];
    if (get_local_id(0) == 0) atomic_init(&own, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    add(out, v);
    add(&own, v);
    atomic_fetch_min(out + 1, v);
    atomic_fetch_max_explicit(out + 2, v, memory_order_acq_rel, memory_scope_device);
    atomic_fetch_add(out + 4, v);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) atomic_fetch_sub(out + 3, atomic_load(&own));
}"""


def assert_float_atomics_are_correct(queue, type_name, target, without=()):
    values = (
        np.random.default_rng(3).integers(-99, 99, 64 * 64).astype({"float": "f4", "double": "f8"}[type_name])
    )
    out = np.array([0, 0, 0, 0, np.nan], values.dtype)
    program = build_program(
        queue, FLOAT_ATOMIC_SOURCE.replace("TYPE", type_name), target, without=list(without)
    )
    launch_kernel(queue, program.k, values.shape, (64,), values, out)
    np.testing.assert_array_equal(out, [values.sum(), values.min(), values.max(), -values.sum(), np.nan])


@pytest.mark.parametrize(("type_name", "target"), [("float", "cl1.1"), ("double", "nvidia-hopper")])
@parametrize_drivers("intel", "gpu")
def test_float_atomics_work_without_c11_atomics(queue, type_name, target):
    assert_float_atomics_are_correct(queue, type_name, target, ["c11-atomics"])


@parametrize_drivers("pocl")
def test_float_atomics_work_on_c11_compare_exchange(queue):
    assert_float_atomics_are_correct(queue, "float", "pocl")


@pytest.mark.parametrize("feature", ["float-atomics", "c11-atomics"])
def test_float_atomics_work_through_generic_pointers(queue, feature):
    assert_float_atomics_are_correct(queue, "float", "amd-mi300", [feature])


@parametrize_drivers("intel", "gpu")
def test_64_bit_atomics_work_if_the_target_has_them(queue):
    text = """kernel void k(global atomic_long *x) {
        long big = (long)get_global_id(0) << 33;
        atomic_fetch_add_explicit(x, big, memory_order_relaxed);
        atomic_fetch_max(x + 1, big);
    }"""
    x = np.zeros(2, np.int64)
    launch_kernel(
        queue, build_program(queue, text, "nvidia-hopper", without=["c11-atomics"]).k, (100,), None, x
    )
    assert x.tolist() == [4950 << 33, 99 << 33]


def test_half_atomics_are_rejected_with_line_and_extension():
    error = get_translation_error("kernel void k(global atomic_half *p) {\natomic_store(p, 5); }")
    assert (error.code, error.line) == ("missing-feature", 2)
    assert "cl_ext_float_atomics" in error.message


@parametrize_drivers("intel", "gpu")
def test_the_last_group_sees_every_atomic_of_the_others(queue):
    text = """kernel void k(global atomic_int *sums, global atomic_int *done, global int *out) {
        size_t counter_index = get_group_id(0) % 64;
        atomic_fetch_add_explicit(sums + 1031 * counter_index, 1, memory_order_relaxed);
        if (atomic_fetch_add(done + 517 * counter_index, 1) == get_global_size(0) / 64 - 1)
            out[counter_index] = atomic_load(sums + 1031 * counter_index);
    }"""
    program = build_program(queue, text)
    for _ in range(20):
        sums, done, out = (np.zeros(count, np.int32) for count in (64 * 1031, 64 * 517, 64))
        launch_kernel(queue, program.k, (64 * 512,), (32,), sums, done, out)
        assert set(out) == {512}


def make_source(body):
    helpers = """
    int increment(global atomic_int *a) { return atomic_fetch_add(a, 1); }
    int peek(global int *p) { return *p; }"""
    return f"""{helpers}
    kernel void k(global int *data, global int *out, global atomic_int *a, local atomic_int *local_counter) {{
        int i = get_global_id(0);
        {body}
    }}"""


@pytest.mark.parametrize(
    "body",
    [
        "out[increment(a)] = data[i];",
        "int t = increment(a); if (t < 9) data[t] *= 2;",
        "out[i] = increment(a); out[i] += increment(a + 1); out[i] += increment(a + 2);",
        "out[i] = 0; if (increment(a) < 9) out[i] = data[i];",
        "data[i] = 1; if (atomic_fetch_add(local_counter, 1) == 7) *out = data[0];",
        """data[i] = 1;
           *out = data[atomic_fetch_add_explicit(a, 1, memory_order_acq_rel, memory_scope_work_group)];""",
        "data[i] = 1; if (atomic_fetch_add_explicit(a, 1, memory_order_relaxed)) *out = data[i];",
        "atomic_fetch_add(a + 1, i); if (increment(a) == 7) *out = atomic_load(a + 1);",
    ],
)
def test_orders_without_message_passing_are_lowered(body):
    assert_strictly_valid(translate(make_source(body), target="cl1.2").source, "cl1.2")


@pytest.mark.parametrize(
    "body",
    [
        "data[i] = 1; if (increment(a) == 7) *out = data[0];",
        "global int *own = data + i; *own = 1; bool last = increment(a) == 7; if (last) *out = peek(data);",
        "data[i] = 1; *out = data[atomic_exchange(a, i)];",
        "vstore2((int2)1, i, data); if (increment(a) == 7) *out = vload2(0, data).x;",
        "while (atomic_exchange(a, 1)) {} *data += 1; atomic_store(a, 0);",
        """if (i) { while (!atomic_load_explicit(a, memory_order_acquire)) {} *out = *data; }
           else { *data = 1; atomic_store_explicit(a, 1, memory_order_release); }""",
        """data[i] = 1;
           atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
           if (atomic_fetch_add_explicit(a, 1, memory_order_relaxed) < 7) return;
           atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
           *out = *data;""",
        "atomic_store_explicit(a, 1, memory_order_release, memory_scope_all_svm_devices);",
    ],
)
def test_message_passing_between_groups_is_rejected(body):
    assert get_translation_error(make_source(body)).code == "memory-order"
    assert translate(make_source(body), target="pocl").source == make_source(body)


def test_only_ordered_operations_get_fences():
    relaxed, ordered = (
        translate(f"kernel void k(global atomic_int *a) {{ {call}; }}", target="cl1.2").source
        for call in ("atomic_fetch_add_explicit(a, 1, memory_order_relaxed)", "atomic_fetch_add(a, 1)")
    )
    assert relaxed.endswith("kernel void k(global int *a) { atomic_add(a, 1); }")
    assert ordered.count("mem_fence(") == 2


def test_image_fence_is_kept_only_with_read_write_images():
    text = """kernel void k(read_write image2d_t image) {
        atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
    }"""
    assert translate(text, target="mali-g610").source == text
    assert (
        run_clang("-fsyntax-only", "-cl-std=CL1.2", source=translate(text, target="cl1.2").source).returncode
        == 0
    )
