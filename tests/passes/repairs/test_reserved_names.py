"""Tests the repairs of reserved identifiers, and of spellings that the target does not support."""

import pytest

import clport
from tests.support.clang import assert_strictly_valid
from tests.support.drivers import parametrize_drivers
from tests.support.repairs import assert_repaired, make_floats, make_ints, run_repaired


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("target", ["cl1.2", "full"])
def test_identifiers_named_like_keywords_are_renamed(queue, target):
    source = """
    #define FIELD(s) s.pipe
    typedef int bool;
    struct pipe { int pipe; };
    enum { false, true };
    constant int step = 1;
    int main(int generic) { int generic_ = step, half = generic / 2; return half + generic_; }
    kernel void k(global int *x) {
        struct pipe image1d_t = {.pipe = main(x[0])};
        bool wide = 5;
        goto pipe;
    pipe:
        x[0] = FIELD(image1d_t) * wide + true;
    }"""
    assert run_repaired(queue, source, target, "reserved-name", make_ints(8)) == [26]


@parametrize_drivers("intel", "gpu")
def test_names_reserved_by_newer_versions_are_renamed(queue):
    source = """
    typedef float atomic_int;
    enum { memory_order_relaxed = 7 };
    int work_group_all(int v) { return v + memory_order_relaxed; }
    kernel void ctz(global int *x) { atomic_int v = 0.5f; x[0] = work_group_all(4 * v); }"""
    assert run_repaired(queue, source, "cl3.0-minimal", "reserved-name", make_ints(0), kernel="ctz") == [9]
    kernel = clport.translate(source, "cl3.0-minimal").kernels[0]
    assert (kernel.name, kernel.output_name) == ("ctz", "ctz_")
    assert not any(clport.translate(source, target).changed for target in ("cl1.2", "intel-xe", "full"))


def test_feature_of_a_newer_standard_reserves_its_names():
    source = "typedef int queue_t;\nkernel void k(global queue_t *x) { x[0] = work_group_reduce_add(1); }"
    assert "queue_t_" in assert_repaired(source, "intel-xe", "reserved-name").source


def test_full_target_keeps_builtin_names_that_clang_allows():
    source = "typedef int step; enum { length }; step mix(step a) { return a + length; }"
    assert not clport.translate(source, "full").changed
    assert "step_ mix_(step_ a) { return a + length_; }" in assert_repaired(source, "cl1.2").source


def test_shadowed_builtins_and_redundant_typedefs_are_unchanged():
    source = """typedef unsigned int uint;
    kernel void dot(global uint *x, int step) { int length = step, queue_t = 1; x[0] = length + queue_t; }"""
    assert not clport.translate(source, "cl3.0-minimal").changed


@parametrize_drivers("intel", "gpu")
def test_nonstandard_spellings_are_replaced(queue):
    source = """kernel void k(global float *x) {
        struct { float r; } own = {10};
        typeof(own.r) scale = own.r;
        switch (1) { case 1: float4 v = vload4(0, x); v.rg = v.ab * scale; vstore4(v, 0, x); }
    }"""
    assert run_repaired(
        queue, source, "cl1.2", "newer-spelling lenient-spelling", make_floats(1, 2, 3, 4)
    ) == [
        40,
        30,
        3,
        4,
    ]
    assert "v.xy = v.wz" in clport.translate(source, "cl1.2").source
    assert "v.rg = v.ab" in clport.translate(source, "cl3.0-minimal").source


@parametrize_drivers("rusticl", "intel", "gpu")
def test_overload_with_a_builtin_signature_is_renamed(queue):
    source = """
    #define OWN __attribute__((overloadable))
    typedef struct { int value; } Box;
    OWN int mul_hi(int a, int b) { return a - b; }
    OWN int mul_hi(Box a, Box b) { return a.value * b.value; }
    OWN float fract(float value, float *whole) { return *whole = value + 100; }
    kernel void k(global int *x) {
        Box box = {x[0]};
        float whole;
        x[2] = fract((float)x[0], &whole);
        x[1] = mul_hi(box, box);
        x[0] = mul_hi(x[0], 2);
    }"""
    assert run_repaired(queue, source, "cl1.2", "reserved-name", make_ints(7, 0, 0)) == [5, 49, 107]
    assert "OWN int mul_hi(Box" in clport.translate(source, "cl1.2").source
    assert not clport.translate(source, "full").changed


def test_names_that_vendors_reserve_are_renamed():
    vendor_header = """
    #define make_int2(a, b) (int2)(a, b)
    #define or ||
    #define not !
    typedef struct reserved quad;
    """
    source = """
    typedef struct { int2 or; } quad;
    int2 make_int2(int a, int not) { return (int2)(a, not); }
    kernel void xor(global int2 *x, int complex) {
        quad or = {.or = make_int2(complex, 2)};
        int make_float4 = 3;
        *x = or.or * make_float4;
    }"""
    output = assert_repaired(source, "apple-m1", "reserved-name").source
    assert_strictly_valid(vendor_header + output, "cl1.2")
    assert "void xor(global int2 *x, int complex)" in output
    assert "int make_float4 = 3" in output
    assert not clport.translate(source, "full").changed
