"""The constant evaluator gives the bytes that a driver or NumPy computes, and the passes use its values."""

import random

import numpy as np
import pyopencl as cl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clport
from clport.model.options import Options
from clport.semantics.constants import encode_value
from clport.semantics.evaluator import evaluate_initializer
from clport.targets import resolve_target
from clport.translation import analyze_source
from tests.support.clang import assert_strictly_valid
from tests.support.drivers import parametrize_drivers

PRAGMAS = "".join(f"#pragma OPENCL EXTENSION cl_khr_fp{bits} : enable\n" for bits in (16, 64))
SLOT_SIZE = 128
INTEGER_LITERALS = ["0", "1", "-1", "7", "100", "-128", "40000", "0x80000000", "0x7fffffffffffffff"]
FLOAT_LITERALS = ["0.0", "-0.0", "0.1", "3", "-2.5f", "1e-3f", "16777217", "0x1000001000000001"]


def encode_variables(source, byte_order="little"):
    """Return the evaluated bytes of each initialized variable in `source`, or None if it is not constant."""
    analysis = analyze_source(PRAGMAS + source, Options(resolve_target("full")))
    values = {
        variable.name: evaluate_initializer(analysis, variable.initializer, variable.type)
        for variable in analysis.variables
        if variable.initializer
    }
    return {name: value and encode_value(value, byte_order) for name, value in values.items()}


def run_kernel(queue, source, size):
    """Run the kernel `k` of `source` on a buffer of `size` zero bytes, and return the buffer's contents."""
    data = np.zeros(size, np.uint8)
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
    cl.Program(queue.context, source).build("-w").k(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, data, buffer)
    return data.tobytes()


def assert_driver_agrees(queue, cases):
    """Assert that each (type, expression) pair in `cases` evaluates to the bytes that a kernel stores."""
    statements = "".join(
        f"const {type_} v{index} = {expression}; *(global {type_} *)(out + {index * SLOT_SIZE}) = v{index};\n"
        for index, (type_, expression) in enumerate(cases)
    )
    source = f"kernel void k(global uchar *out) {{\n{statements}}}"
    stored = run_kernel(queue, source, len(cases) * SLOT_SIZE)
    for index, (case, actual) in enumerate(zip(cases, encode_variables(source).values(), strict=True)):
        assert actual is not None, case
        assert actual == stored[index * SLOT_SIZE :][: len(actual)], case


def generate_expression(rng, element, width, depth):
    """Return a random expression of `width` components of `element`, with no undefined behavior or NaN."""
    is_float, suffix = element in ("float", "double"), width if width > 1 else ""
    if not depth:
        literals = FLOAT_LITERALS if is_float else INTEGER_LITERALS
        return f"(({element}{suffix})({', '.join(rng.choices(literals, k=rng.choice([1, width])))}))"
    left, right, third = (generate_expression(rng, element, width, depth - 1) for _ in range(3))
    # Signed overflow is undefined, and scalar operands below int are promoted to int.
    wraps = element == "ulong" or (element == "ushort" and width > 1)
    operators = (
        ["+", "-", "*"] * (is_float or wraps) + ["&", "|", "^", ">>"] * (not is_float) + ["<<"] * wraps
    )
    comparison = rng.choice(["<", ">=", "==", "!=", *(() if is_float else ("&&", "||"))])
    forms = [
        f"{left} {rng.choice(operators)} {right}",
        f"{left} / ({element})7",
        f"{'-' if is_float else '~'}{left}",
        f"({left} {comparison} {right}) ? {third} : {left}",
        f"!{left} ? {right} : {third}",
        *([f"{left}.s{''.join(str(rng.randrange(width)) for _ in range(width))}"] if width > 1 else []),
    ]
    return f"(({element}{suffix})({rng.choice(forms)}))"


@parametrize_drivers("pocl")
def test_random_expressions_equal_the_drivers_results(queue):
    rng = random.Random(0)
    cases = [
        (f"{element}{width if width > 1 else ''}", generate_expression(rng, element, width, 2))
        for element in ("char", "ushort", "int", "ulong", "float", "double")
        for width in (1, 2, 4, 8)
        for _ in range(8)
    ]
    assert_driver_agrees(queue, cases)


@parametrize_drivers("pocl")
def test_vector_rules_equal_the_drivers_results(queue):
    cases = [
        ("float4", "-(float4)(2.0f)"),
        ("double4", "-(double4)(2.0)"),
        ("float4", "v0 * 0.1f + 16777216"),
        ("float4", "{v0.xy, 3, 4}"),
        ("float4", "(float4){1, 2, 3, 4}.wzyx"),
        ("float8", "(float8)(1, (float3)(2, 3, 4), v0)"),
        ("float2", "(float2)(1, -1) / 0.0f"),
        ("long4", "v1 < (double4)(-3, -2, -1, NAN)"),
        ("int4", "(float4)(0.0f, -0.0f, 1, NAN) && v0"),
        ("uchar4", "(uchar4)(200) + (uchar4)(55, 56, 57, 255)"),
        ("uchar2", "(uchar2)(3) << (uchar2)(9, 7)"),
        ("int2", "(int2)(-7, 7) % 4"),
        ("int2", "(uint2)(1, 0x80000000) ? 10 : 20"),
        ("int2", "(int2)(bool)5"),
        ("int2", "(int2)((bool)5)"),
        ("int2", "(bool)5"),
        ("int2", "v15 + (bool)5"),
        ("short", "{70000}"),
        ("uint", "(float2)(2.9f, 1).x"),
    ]
    assert_driver_agrees(queue, cases)


@pytest.mark.parametrize(("element", "bits"), [("half", 16), ("float", 32), ("double", 64)])
@given(seed=st.integers(0), operator=st.sampled_from("+-*/"))
def test_each_float_operation_rounds_as_numpy_does(element, bits, seed, operator):
    bit_patterns = np.frombuffer(random.Random(seed).randbytes(64 * bits // 8), f"f{bits // 8}")
    numbers = bit_patterns[np.isfinite(bit_patterns)][:6].tolist()
    texts = [f"({element}2)({numbers[i].hex()}, {numbers[i + 1].hex()})" for i in (0, 2, 4)]
    actual = encode_variables(f"constant {element}2 v = {texts[0]} {operator} {texts[1]} - {texts[2]};")["v"]
    first, second, third = np.array(numbers, f"f{bits // 8}").reshape(3, 2)
    function = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}[operator]
    with np.errstate(all="ignore"):
        expected = function(first, second) - third
    assert actual == np.where(np.isnan(expected), np.abs(expected), expected).tobytes()


@pytest.mark.parametrize("byte_order", ["little", "big"])
def test_an_aggregate_is_encoded_with_zero_padding(byte_order):
    source = """
        typedef struct { char name[3]; float3 position; short counts[4]; } Entry;
        constant float3 unit = {1, 2, 3};
        constant Entry entries[3] = {{"ab", -unit, {[1 ... 2] = 70000}}, [2].counts[3] = -1};"""
    order = ">" if byte_order == "big" else "<"
    formats = ["S3", (f"{order}f4", 3), (f"{order}i2", 4)]
    layout = {"names": ["name", "position", "counts"], "formats": formats, "offsets": [0, 16, 32]}
    expected = np.zeros(3, {**layout, "itemsize": 48})
    expected["name"][0], expected["position"][0] = b"ab", (-1, -2, -3)
    expected["counts"][0, 1:3], expected["counts"][2, 3] = 70000 - 65536, -1
    assert encode_variables(source, byte_order)["entries"] == bytes(expected.data.cast("B"))


@pytest.mark.parametrize(
    "declaration",
    [
        "int2 v = (int2)(1) / (int2)(1, 0)",
        "int2 v = (int2)(1, n)",
        "int2 v = (int2)(-1) ? 1 : n",
        "int2 v = ((int3)(1)).hi",
        "int v = (int)INFINITY",
        "int2 mutable = 1, v = mutable",
        "const volatile int2 shared = 1, v = shared",
        "const int2 v = v + 1",
        "int *v[] = {0}",
    ],
)
def test_an_unknown_or_undefined_value_is_not_constant(declaration):
    assert encode_variables(f"void f(int n) {{ {declaration}; }}")["v"] is None


@pytest.mark.parametrize(("element", "dtype"), [("float", "f4"), ("double", "f8"), ("short", "i2")])
def test_a_moved_table_holds_computed_vectors(element, dtype):
    source = f"""{PRAGMAS}
        constant {element}4 base = ({element}4)(1, 2, 3, STEP);
        constant {element}4 table[9000] = {{-({element}4)(2), base * ({element})3}};
        kernel void k(global {element}4 *x, int n) {{ *x = table[n]; }}"""
    plan = clport.translate(source, "nvidia-hopper", defines={"STEP": 4}).plan
    assert bytes.fromhex(plan.tables).startswith(np.array([-2] * 4 + [3, 6, 9, 12, 0], dtype).tobytes())
    assert [(constraint.name, constraint.value) for constraint in plan.macro_constraints] == [("STEP", "4")]


@parametrize_drivers("pocl")
@pytest.mark.parametrize(("element", "dtype", "suffix"), [("double", "f8", ""), ("half", "f2", "h")])
def test_an_emulated_vector_constant_may_use_another(queue, element, dtype, suffix):
    source = f"""{PRAGMAS}
        constant {element}2 t = ({element}2)(0.1{suffix}, STEP);
        constant {element}2 u = t * 2.0{suffix}, w = t > 1.0{suffix} ? -t : t / 3, swapped = t.yx;
        kernel void k(global {element}2 *x) {{ x[0] = u; x[1] = w; x[2] = swapped; }}"""
    result = clport.translate(source, "cl1.2", defines={"STEP": 5})
    assert_strictly_valid(result.standalone, "cl1.2")
    first, second = np.array([0.1, 5], dtype)
    expected = np.array([first * 2, second * 2, first / 3, -second, second, first], dtype)
    assert run_kernel(queue, result.standalone, expected.nbytes) == expected.tobytes()
    assert ("STEP", "5") in [
        (constraint.name, constraint.value) for constraint in result.plan.macro_constraints
    ]
