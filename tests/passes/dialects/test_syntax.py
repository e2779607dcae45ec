"""Syntax that only Clang-based compilers accept gives the same results in standard OpenCL C."""

import numpy as np
import pytest

import clport
from clport.model.options import Options
from clport.semantics.types import Vector
from clport.syntax import tree
from clport.translation import analyze_source
from tests.passes.dialects.execution import build_lowered, build_original, run_on_copies
from tests.passes.language.helpers import get_translation_error
from tests.support.cases import is_gpu
from tests.support.drivers import get_queue, parametrize_drivers

SUBSCRIPTS = """
#define AT(v, i) v[i]
#define LAST 3
typedef struct { int pad; int4 v; } Holder;
int pick(int8 v, int i) { return v[i]; }
void bump(int4 *v, int i) { (*v)[i] += 5; v->lo[i & 1] = 9; }
kernel void k(global int *x, global int4 *shared) {
    local int4 tile[1];
    int i = x[0] & 3, n = 0, at = 1;
    int4 v = shared[0];
    int16 wide = (int16)(v, v + 10, v + 20, v + 30);
    Holder h = {0, v};
    x[at++] = v[0] + AT(v, 2) + AT(v, i) + v[LAST] + wide[15] + wide[x[0] & 15] + pick(wide.odd, i + 4);
    x[at++] = (v + 1)[i] + (int4)(4, 5, 6, 7)[i] + v.yzw[i % 3] + v[v[0] & 3] + v[n++, 1] + shared[1][i];
    v[1] = 50; v[i]++; v[(i + 1) & 3] *= 3; v.yz[i & 1] = 70; v.xyzw.hi[i >> 1] -= 2; --h.v[i];
    bump(&v, i);
    tile[0] = v; tile[0][i] ^= 8;
    shared[n++ + 1][i] = tile[0][i] + h.v[i];
    shared[3] = v;
    x[at++] = n + sizeof(v[i]) + ((char2)(i, 3))[i & 1];
}"""
DEDUCED_TYPES = """
#define ABS(x) _Generic((x), float: fabs((float)(x)), default: of_int(x))
#define KIND(x) _Generic((x), char: 1, int: 2, const int: 3, ulong: 4, \\
    float4: 5, global int *: 6, S: 7, default: 8)
#define SWAP(a, b) do { __auto_type t = a; a = b; b = t; } while (0)
typedef struct { int a; } S;
int of_int(int x) { return x < 0 ? -x : x; }
kernel void k(global int *x, global int4 *shared) {
    const int n = x[0];
    S s = {n};
    int at = 1, table[KIND(n)] = {5, 6};
    const __auto_type p = x + 1;
    __auto_type v = shared[0] * 2;
    __auto_type copy = s;
    __auto_type first = table;
    __auto_type small = (uchar)200;
    small += 100;
    p[0] = ABS(-n) + ABS(-1.5f) * 2 + first[1] + small + copy.a;
    p[1] = KIND((char)n) + 10 * KIND(n) + 100 * KIND(sizeof n) + 1000 * KIND((float4)(at++));
    p[1] += 10000 * KIND(x);
    p[2] = KIND(s) * _Generic(1.0f, int: 0, float: 1 + _Generic(n, int: 2, default: 0)) + KIND(1u) * at;
    _Generic(n, int: p[3], default: p[4]) = 11;
    for (__auto_type i = 0u; i < 2; i++) SWAP(p[i], p[5 + i]);
    SWAP(v, shared[1]);
}"""
VARIADIC_MACROS = """
#define NOTHING(...)
#define LARGER(...) max(__VA_ARGS__)
#define NAMED(first, rest...) (first + LARGER(rest))
#define SEVEN (LARGER(3, 7))
#define THIRD(a, b, c, ...) c
#define COUNT(...) THIRD(__VA_ARGS__, 2, 1, 0)
#define CALL(f, ...) f(0, ## __VA_ARGS__)
#define TWICE(x) (2 * \\
    LARGER(x, 0))
int same(int a) { return a + 4; }
kernel void k(global int *x, global int4 *shared) {
#ifdef NOTHING
    NOTHING("a", x[99]++);
    x[1] = LARGER(x[0],
                  7) / 2 + NAMED(1, x[0], SEVEN) + SEVEN + TWICE(x[0]);
#endif
    x[2] = COUNT(a) + 10 * COUNT(a, b) + CALL(same) + CALL(min, -4) + 1000 * __LINE__;
    x[3] = LARGER(__COUNTER__, 0) + 10 * __COUNTER__;
}"""


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize(
    ("text", "forbidden_pattern"),
    [
        (SUBSCRIPTS, r"\b(v|wide)\[[0-9]"),
        (DEDUCED_TYPES, "_Generic|__auto_type"),
        (VARIADIC_MACROS, r"\.\.\."),
    ],
    ids=["subscripts", "deduced", "variadic"],
)
def test_output_matches_the_original_built_by_clang(queue, text, forbidden_pattern):
    reference_queue = (
        get_queue("pocl") if is_gpu(queue) else queue
    )  # NVIDIA's compiler rejects a nested _Generic.
    original_program, lowered_program = (
        build_original(reference_queue, text),
        build_lowered(queue, text, forbidden_pattern=forbidden_pattern),
    )
    for seed in (12, 5, 10, 23):
        arguments = np.array([seed, *range(7)], "i4"), np.arange(16, dtype="i4") * 3 + seed
        expected = run_on_copies(reference_queue, original_program, 1, *arguments)
        np.testing.assert_equal(run_on_copies(queue, lowered_program, 1, *arguments), expected)
    assert not clport.translate(text, "full").changed


@parametrize_drivers("intel")
def test_function_selections_and_swizzle_subscripts(queue):
    """Clang rejects a function in `_Generic`, and indexes a swizzle as if its components were contiguous."""
    text = """
    #define ABS(x) _Generic((x), float: fabs, int: of_int, default: undeclared)(x)
    int of_int(int x) { return x < 0 ? -x : x; }
    kernel void k(global int4 *v, int one) {
        v[0].wx[one] = ABS(-7) + 2 * ABS(-1.5f);
        v->wzyx.lo[one] += v[1].wzy[one];
    }"""
    (v,) = run_on_copies(queue, build_lowered(queue, text), 1, np.arange(8, dtype="i4"), np.int32(1))
    assert v[:4].tolist() == [10, 1, 2 + 6, 3]


def test_no_subscript_on_a_vector_is_left():

    output = clport.translate(SUBSCRIPTS, "cl1.2")
    analysis = analyze_source(output.source, Options(output.options.target))
    assert not any(isinstance(analysis.types[node.base], Vector) for node in analysis.get_nodes(tree.Index))


@parametrize_drivers("intel", "rusticl")
def test_long_long_has_64_bits(queue):
    text = """
    #define U64(x) x##ULL
    #define FACTOR 0x2545F4914F6CDD1DULL
    typedef unsigned long long u64;
    kernel void k(global u64 *x) {
        long long int negative = -1ll;
        x[1] = x[0] * FACTOR >> 7;
        x[2] = (long unsigned long)negative / U64(2) + sizeof(long long) + 0LLU;
    }"""
    (x,) = run_on_copies(
        queue,
        build_lowered(queue, text, forbidden_pattern=r"long long|[0-9D]U?LL"),
        1,
        np.array([2**63 + 5, 0, 0], "u8"),
    )
    assert x[1:].tolist() == [(2**63 + 5) * 0x2545F4914F6CDD1D % 2**64 >> 7, 2**63 - 1 + 8]
    assert [
        diagnostic.line
        for diagnostic in clport.translate(text, "cl1.2").diagnostics
        if diagnostic.code == "long-long"
    ] == [4]


@parametrize_drivers("intel", "gpu")
def test_fp16_is_half(queue):
    text = """kernel void k(global __fp16 *x) {
        __fp16 factor = x[0];
        x[1] = (float)factor * x[1];
        vstore_half(vload_half(2, x) + 1, 2, x);
    }"""
    (x,) = run_on_copies(
        queue, build_lowered(queue, text, forbidden_pattern="__fp16"), 1, np.array([1.5, 0.3, 4], "f2")
    )
    assert x.tolist() == [1.5, np.float16(1.5 * float(np.float16(0.3))), 5]


def test_command_line_macro_in_an_expanded_macro_is_not_constrained():
    text = "#define LARGER(...) max(__VA_ARGS__)\nkernel void k(global int *x) { *x = LARGER(*x, N); }"
    output = clport.translate(text, "cl1.2", defines={"N": "4"}).source
    queue = get_queue("intel")
    assert run_on_copies(queue, build_original(queue, output, ["-DN=9"]), 1, np.array([0], "i4"))[
        0
    ].tolist() == [9]


def test_macro_that_selects_a_variadic_macro_is_constrained():
    text = """#ifdef DEBUG
    #define LOG(...) printf(__VA_ARGS__)
    #else
    #define LOG(...)
    #endif
    kernel void k(global int *x) { LOG("%d", *x); *x = 1; }"""
    output = clport.translate(text, "cl1.2")
    assert "..." not in output.source
    assert "DEBUG" in {constraint.name for constraint in output.plan.macro_constraints}


def test_opencl_c_3_has_variadic_macros():
    assert not clport.translate(VARIADIC_MACROS, "cl3.0-minimal").changed


@pytest.mark.parametrize(
    ("statement", "message_fragment"),
    [
        ("*x = _Generic(*x, float: 1);", "no choice for 'int'"),
        ("*x = _Generic(1L, long: 1, long long: 2);", "several choices"),
        ("*x = _Generic(__builtin_popcount(*x), int: 1);", "not known"),
        ("__auto_type a = __builtin_popcount(*x);", "not known"),
        ("__auto_type a;", "one plain name"),
        ("__auto_type a = {1};", "one plain name"),
        ("int __auto_type a = 1;", "the whole type"),
        ("__auto_type a = a;", "not declared"),
    ],
)
def test_undeducible_type_is_rejected(statement, message_fragment):
    error = get_translation_error(f"kernel void k(global int *x) {{\n{statement}\n}}")
    assert error.line == 2
    assert message_fragment in error.message


@parametrize_drivers("intel")
def test_subscript_on_a_gcc_vector(queue):
    text = """typedef int ints __attribute__((vector_size(16)));
    kernel void k(global ints *v, int i) { ints own = v[1]; v[0][1] = own[2] + own[i] + v[1][0]; }"""
    (v,) = run_on_copies(queue, build_lowered(queue, text), 1, np.arange(8, dtype="i4"), np.int32(3))
    assert v[1] == 6 + 7 + 4


def test_int128_has_a_specific_error():
    error = get_translation_error("kernel void k(global ulong *x) { *x = (unsigned __int128)*x * 3 >> 64; }")
    assert error.message == "OpenCL C has no integers of 128 bits"


WIDE_VECTOR_PRAGMA = "#pragma OPENCL EXTENSION cl_qcom_extra_vector_types : enable\n"


@parametrize_drivers("intel", "gpu")
def test_float32_vector_is_lowered(queue):
    text = """
    #define ADD(to, v) to.s7 += v; to += 1
    float32 swapped(float32 v) { return (float32)(v.hi, v.lo); }
    kernel void k(global float32 *x, global float *out) {
        float32 sum = (float32)(2), zero = 0, cast = (float32)x->s1;
        ADD(sum.hi.hi, x[0].sv);
        x[1] = swapped(sum);
        x[1].sgh = x->s3a + zero.s0 + cast.sq;
        *out = sizeof(float32) + x[1].sf;
    }"""
    x, out = run_on_copies(
        queue,
        build_lowered(queue, WIDE_VECTOR_PRAGMA + text),
        1,
        np.arange(64, dtype="f4"),
        np.zeros(1, "f4"),
    )
    assert x[32:].tolist() == [2] * 8 + [3] * 7 + [34] + [4, 11] + [2] * 14
    assert out[0] == 128 + 34


@pytest.mark.parametrize(
    "statement",
    ["x[0] += x[1];", "*x = -*x;", "*x = *x * 2;", "x->s0v = 1;", "(*x)[3] = 1;", "*x = sin(*x);"],
)
def test_arithmetic_on_float32_is_rejected(statement):
    error = get_translation_error(f"{WIDE_VECTOR_PRAGMA}kernel void k(global float32 *x) {{\n{statement} }}")
    assert (error.line, error.code == "internal-error") == (3, False)


@pytest.mark.parametrize("pragma", ["", WIDE_VECTOR_PRAGMA])
def test_user_defined_float32_is_unchanged(pragma):
    text = f"{pragma}typedef float float32;\nkernel void k(global float32 *x) {{ *x *= 2; }}"
    assert "clport" not in clport.translate(text, "cl1.2").source.partition("typedef")[2]
