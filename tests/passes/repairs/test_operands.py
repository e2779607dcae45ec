"""Tests the repairs of ambiguous calls, of scalars combined with vectors, and of float conditions."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings, strategies

import clport
from tests.support.clang import assert_strictly_valid, run_clang
from tests.support.drivers import parametrize_drivers
from tests.support.repairs import assert_repaired, get_first_error, make_floats, make_ints, run_repaired

SCALARS = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "size_t", "float")


@parametrize_drivers("intel", "gpu")
def test_mixed_signs_follow_the_usual_conversions(queue):
    source = "kernel void k(global int *x, uint n) { x[0] = min(x[1], n); x[2] = min(x[2], n); }"
    result = run_repaired(
        queue, source, "cl1.2", "ambiguous-overload mixed-signs", make_ints(0, 5, -1), np.uint32(3)
    )
    assert result == [3, 5, 3]


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("target", ["cl1.2", "full"])
def test_double_literal_combined_with_float_is_narrowed(queue, target):
    source = """kernel void k(global float *x) {
        x[0] = pow(2.0, x[1]);
        x[1] = ((float4)(x[1]) * 0.5).w;
    }"""
    assert run_repaired(queue, source, target, "", make_floats(0, 3)) == pytest.approx([8, 1.5], rel=1e-6)


@parametrize_drivers("intel", "gpu")
def test_max_of_every_scalar_pair_matches_the_operators(queue):
    pairs = list(itertools.product(SCALARS, repeat=2))
    lines = [
        f"{{ {a} a = x[0]; {b} b = x[1]; x[{i + 2}] = max(a, b) == (a > b ? a : b); }}"
        for i, (a, b) in enumerate(pairs)
    ]
    source = "kernel void k(global int *x) {\n" + "\n".join(lines) + "\n}"
    result = run_repaired(queue, source, "cl1.1", "ambiguous-overload", make_ints(-3, 100, *[0] * len(pairs)))
    assert result[2:] == [1] * len(pairs)


@parametrize_drivers("intel", "gpu")
def test_ambiguous_calls_in_macros_and_nested_calls(queue):
    source = """
    #define LIMIT(v, low, high) min(max(v, low), high)
    #define ONE 1
    kernel void k(global float *x, int n) {
        x[0] = LIMIT(x[0], 0, ONE);
        x[1] = LIMIT(n, 0, ONE);
        x[2] = rint(sqrt(n + 2));
        x[3] = mad24(get_global_id(0), n, n);
    }"""
    assert run_repaired(
        queue, source, "cl1.2", "ambiguous-overload", make_floats(0.25, 0, 0, 0), np.int32(7)
    ) == [
        0.25,
        1,
        3,
        7,
    ]


def test_a_constant_that_is_not_negative_gives_no_warning():
    result = assert_repaired(
        "kernel void k(global uint *x) { x[0] = min(x[1], 3); }", "cl1.2", "ambiguous-overload"
    )
    assert "min(x[1], 3u)" in result.source
    assert [diagnostic.severity for diagnostic in result.diagnostics] == ["note"]


def test_size_t_cast_is_valid_on_32_bit_devices():
    result = assert_repaired("kernel void k(global int *x) { x[0] = min(get_global_id(0), x[1]); }", "cl1.2")
    assert_strictly_valid(result.source, "cl1.2", "-target", "spir")


def test_an_unsigned_coordinate_stays_an_integer():
    source = """kernel void k(image1d_t a, sampler_t s, global float4 *o, uint i) {
        o[0] = read_imagef(a, s, i);
    }"""
    assert "(int)i" in assert_repaired(source, "cl1.2").source


def test_type_macro_is_constrained_and_size_macro_is_not():
    source = "kernel void k(global T *x, uint n) { x[0] = min(x[N], n); }"
    result = assert_repaired(source, "cl1.2", defines={"T": "int", "N": 4})
    assert [constraint.name for constraint in result.plan.macro_constraints] == ["T"]


@pytest.mark.parametrize("call", ["abs(1.5f)", "any(0x80000000u)", "select(1.0f, 2.0f, 1L << 40)"])
def test_call_is_rejected_if_a_cast_changes_its_meaning(call):
    error = get_first_error(f"kernel void k(global float *x) {{\n x[0] = {call}; }}", "cl1.2")
    assert (error.code, error.line) == ("not-portable", 2)


@parametrize_drivers("intel", "gpu")
def test_scalars_of_higher_rank_than_a_vector_are_cast(queue):
    source = """kernel void k(global int *x, int n) {
        uchar4 bytes = (uchar4)(250) + 10;
        short4 words = (short4)(3);
        words *= n;
        int4 index = (int4)(1) + get_global_size(0);
        char4 chosen = (char4)(-1, 0, 0, 0) ? (char4)(5) : 9;
        vstore4((int4)(bytes.x, words.y, index.z, chosen.x * chosen.y), 0, x);
    }"""
    assert run_repaired(queue, source, "cl1.2", "wide-scalar", make_ints(0, 0, 0, 0), np.int32(-7)) == [
        4,
        -21,
        2,
        45,
    ]


@parametrize_drivers("intel", "gpu")
def test_float_conditions_are_compared_with_zero(queue):
    source = """kernel void k(global float *x) {
        x[0] = x[0] ? 1 : 2;
        x[1] = x[1] ? 1 : 2;
        x[2] = x[2] ? 1 : 2;
        x[3] = x[3] - 0.5f ? 1 : x[3] ? 2 : 3;
        x[4] = x[4] ?: 2;
        x[5] = ((float2)(x[5], 0) ? (float2)(1) : (float2)(2)).x;
    }"""
    values = make_floats(0.25, -0.0, np.nan, 0.5, 0.75, 0.5)
    assert run_repaired(queue, source, "cl1.1", "float-condition", values) == [1, 2, 1, 2, 0.75, 1]


@parametrize_drivers("intel", "gpu")
def test_float_operands_of_logical_operators_for_cl11(queue):
    source = """kernel void k(global int *o, global float *x) {
        float2 v = vload2(0, x);
        vstore4((int4)(!x[0], !-x[1], x[0] && x[0] + 1, x[1] || 0), 0, o);
        vstore4((int4)(!v, v && x[0]), 1, o);
    }"""
    result = run_repaired(
        queue, source, "cl1.1", "float-condition", make_ints(*[9] * 8), make_floats(0.25, 0)
    )
    assert result == [0, 1, 1, 0, 0, -1, -1, 0]
    assert not clport.translate(source, "cl1.2").changed


@parametrize_drivers("intel", "gpu")
def test_a_chained_comparison_keeps_its_meaning(queue):
    source = """#define IN(v) 0 < v <= 1
    kernel void k(global int *x) { x[0] = IN(x[0]); x[1] = 9 > x[1] > 0 > 0; }"""
    assert run_repaired(queue, source, "cl1.2", "chained-comparison", make_ints(7, 9)) == [1, 0]
    assert not clport.translate(source, "full").changed


@parametrize_drivers("pocl", "rusticl")
def test_pointers_to_compound_literals(queue):
    source = """typedef struct { int a, b[2]; } Pair;
    #define LIST(...) ((const int[]){__VA_ARGS__})
    int second(const int *p) { return p[1]; }
    kernel void k(global int *x) {
        Pair *pair = &(Pair){x[0], {2, 3}}, copy = (Pair){4};
        global int **rows = (global int *[]){x, x + 1};
        x[0] = second(LIST(1, x[0])) + 10 * second((Pair){1, {2, 5}}.b) + 100 * pair->b[1];
        x[1] = *rows[1] + copy.a + second((private int[]){0, 20});
    }"""
    assert run_repaired(queue, source, "cl1.2", "lenient-spelling", make_ints(7, 9)) == [357, 33]


EXPRESSION_TEMPLATES = (
    "min({}, {})",
    "BIGGER({}, {})",
    "({} ? {} : 1)",
    "(!{} && {})",
    "pow({}, {})",
    "({} + {})",
)
EXPRESSIONS = strategies.recursive(
    strategies.sampled_from(["i", "u", "f", "c", "2", "0.5", "TWO", "get_global_id(0)"]),
    lambda inner: strategies.builds(str.format, strategies.sampled_from(EXPRESSION_TEMPLATES), inner, inner),
    max_leaves=6,
)


@settings(max_examples=15)
@given(strategies.lists(EXPRESSIONS, min_size=5, max_size=10))
def test_random_nesting_gives_a_valid_fixed_point(expressions):
    body = "".join(f"*x++ = {expression};\n" for expression in expressions)
    source = f"""#define BIGGER(a, b) max(a, b)
    #define TWO 2
    kernel void k(global float *x, int i, uint u, float f, char c) {{ {body} }}"""
    output = clport.translate(source, "cl1.1").source
    assert_strictly_valid(output, "cl1.1")
    assert not clport.translate(output, "cl1.1").changed


def test_full_target_edits_only_the_calls_that_clang_rejects():
    calls = [f"{name}(({a})1, ({b})2)" for name in ("max", "pow") for a in SCALARS for b in SCALARS]
    calls += [f"({a}4)(1) + ({b})2" for a in SCALARS[:8] for b in SCALARS[:9]]
    source = "kernel void k(void) {\n" + "".join(f"(void)({call});\n" for call in calls) + "}"
    log = run_clang("-fsyntax-only", "-ferror-limit=0", "-fno-caret-diagnostics", source=source).stderr
    rejected = {int(line.split(":")[1]) for line in log.splitlines() if ": error:" in line}
    result = clport.translate(source, "full")
    assert {site.line for lowering in result.lowerings for site in lowering.places} == rejected
    assert run_clang("-fsyntax-only", source=result.source).returncode == 0


def test_cast_constrains_a_field_type_macro_but_no_index_macro():
    text = """
    typedef struct { T level; } Cell;
    kernel void k(global Cell *cells, global uint *u) { u[0] = min(cells[AT].level, u[1]); }"""
    plan = clport.translate(text, target="cl1.2", defines={"T": "int", "AT": "3"}).plan
    assert [constraint.name for constraint in plan.macro_constraints] == ["T"]
