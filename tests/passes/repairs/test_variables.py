"""Tests the repairs of variables in a block or an address space that the target does not allow."""

import numpy as np
import pytest

import clport
from tests.support.clang import assert_strictly_valid
from tests.support.drivers import parametrize_drivers
from tests.support.repairs import assert_repaired, get_first_error, make_ints, run_repaired

GENERIC_TARGETS = ["cl1.1", "cl1.2", "cl3.0-minimal"]


@parametrize_drivers("intel", "gpu")
def test_local_variable_in_an_inner_block_is_hoisted(queue):
    source = "kernel void k(global int *x, int n) { if (n) { local int t[8]; t[0] = n; x[0] = t[0]; } }"
    assert run_repaired(queue, source, "cl1.2", "misplaced-local", make_ints(0), np.int32(7)) == [7]


@parametrize_drivers("intel", "gpu")
def test_hoisted_locals_do_not_collide_with_other_names(queue):
    source = """
    #define SWAP(v) { local int t[8]; t[i] = v; barrier(CLK_LOCAL_MEM_FENCE); v = t[7 - i]; }
    kernel void k(global int *x) {
        typedef int item;
        int i = get_local_id(0), t = 100, a = x[i], b = 2 * a;
        SWAP(a) SWAP(b)
        for (int once = 0; once < 1; once++) {
            const int n = 2;
            local item first, both[n], *alias = both;
            if (i == 0) first = alias[1] = sizeof both;
            barrier(CLK_LOCAL_MEM_FENCE);
            x[i] = a + b + t + first + both[1];
        }
    }"""
    result = run_repaired(queue, source, "cl1.1", "misplaced-local", make_ints(*range(8)), size=8)
    assert result == [3 * value + 116 for value in reversed(range(8))]


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("target", ["cl1.1", "full"])
def test_locals_in_functions_are_shared_by_the_work_group(queue, target):
    source = """
    int total(int value);
    int twice(int value) { return total(value) + total(value); }
    kernel void other(global int *x) { x[0] = total(1); }
    kernel void k(global int *x) { x[get_local_id(0)] = twice(x[get_local_id(0)]); }
    typedef int item;
    int total(int value) {
        local item parts[2][4];
        local int sum;
        int i = get_local_id(0);
        parts[i / 4][i % 4] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i == 0) {
            sum = 0;
            for (int j = 0; j < sizeof parts / sizeof(item); j++) sum += parts[j / 4][j % 4];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        return sum;
    }"""
    assert run_repaired(queue, source, target, "misplaced-local", make_ints(*range(8)), size=8) == [56] * 8


def test_size_macro_of_a_hoisted_array_is_not_constrained():
    source = "int f(void) { local int t[N]; return t[0]; }\nkernel void k(global int *x) { x[0] = f(); }"
    result = assert_repaired(source, "cl1.2", defines={"N": 4})
    assert result.plan.macro_constraints == ()
    assert_strictly_valid(result.source, "cl1.2", "-DN=16")


def test_local_whose_type_is_out_of_scope_is_rejected():
    source = (
        "int f(void) {\n local struct { int a; } s; return s.a; }\nkernel void k(global int *x) { *x = f(); }"
    )
    error = get_first_error(source, "cl1.2")
    assert (error.code, error.line) == ("not-portable", 2)


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("target", GENERIC_TARGETS)
def test_constants_in_functions_are_hoisted(queue, target):
    source = """
    constant int *digits(void) { constant int base = 3, t[] = {base, base + 1}; return t; }
    int prime(int i) { static const int t[] = {2, 3, 5}; return t[i]; }
    int own(int i) { enum { A = 8 }; constant int t[] = {A, 9}; return t[i]; }
    kernel void k(global int *x, int n) {
        static constant int outer = 6;
        x[0] = digits()[n];
        x[1] = prime(n + 1);
        x[2] = own(n);
        if (n) { constant int t[] = {0, 7}; x[3] = t[n] * outer; }
    }"""
    assert run_repaired(queue, source, target, "misplaced-constant", make_ints(0, 0, 0, 0), np.int32(1)) == [
        4,
        5,
        9,
        42,
    ]


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("target", GENERIC_TARGETS)
def test_const_at_program_scope_becomes_constant(queue, target):
    source = """
    #define TABLE(name) static const int name[]
    typedef const int fixed;
    TABLE(primes) = {2, 3, 5, 7};
    fixed gain = 10, offset = 1;
    const struct { int v[2]; } pair = {{4, 6}};
    constant char *const words[] = {"ab", "cd"};
    kernel void k(global int *x, int n) {
        x[0] = primes[n] * gain + offset;
        x[1] = pair.v[n] + vload2(n, primes).y;
        x[2] = words[n][n];
    }"""
    assert run_repaired(queue, source, target, "missing-constant", make_ints(0, 0, 0), np.int32(1)) == [
        31,
        13,
        ord("d"),
    ]
    assert clport.translate(source, target).kernels[0].implicit_arguments == ()


@parametrize_drivers("intel", "gpu")
def test_pointers_to_promoted_data_become_constant(queue):
    source = """
    const int primes[] = {2, 3, 5};
    int second(const int *p) { return p[1]; }
    kernel void k(global int *x) {
        int own[] = {8, 9};
        const int *rest = &primes[1];
        x[0] = second(primes);
        x[1] = second(rest);
        x[2] = second(own);
    }"""
    assert run_repaired(queue, source, "cl1.2", "missing-constant", make_ints(0, 0, 0)) == [3, 5, 9]


@pytest.mark.parametrize(
    ("target", "body"),
    [
        ("full", "x[0] = t[1];"),
        ("amd-mi300", "const int *p = t; *x = *p;"),
        ("intel-xe", "global const int *p = t;"),
    ],
)
def test_const_stays_where_it_is_valid_and_constant_would_not_be(target, body):
    assert not clport.translate(
        f"const int t[] = {{1, 2}};\nkernel void k(global int *x) {{ {body} }}", target
    ).changed


def test_samplers_at_program_scope_become_constant():
    source = """sampler_t s = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    kernel void k(image2d_t a, global float4 *o) { o[0] = read_imagef(a, s, (int2)(0)); }"""
    assert_strictly_valid(assert_repaired(source, "cl1.2", "missing-constant").source, "cl1.2")
    assert not clport.translate(f"const {source}", "cl1.2").changed
    assert "constant const sampler_t s" in assert_repaired(f"const {source}", "nvidia-kepler").source
