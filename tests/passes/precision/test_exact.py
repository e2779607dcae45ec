"""Exactly specified operations give the right bits on a driver that lacks double and half."""

import math
from fractions import Fraction

import numpy as np
import pytest

from ...support.drivers import parametrize_drivers
from .execution import DTYPES, ExpressionProgram, evaluate_expression
from .floating_point import (
    assert_bitwise_equal,
    compute_exact_fma,
    make_edge_values,
    make_operands,
    make_random_values,
    round_fraction,
)

pytestmark = [
    parametrize_drivers("rusticl", "gpu"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]
parametrize_types = pytest.mark.parametrize("type_name", ["double", "half"])
ROUNDING_FUNCTIONS = {"rte": round, "rtz": math.trunc, "rtp": math.ceil, "rtn": math.floor}
INTEGERS = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"]


def parametrize_counts(default_count):
    return pytest.mark.parametrize(
        "count", [default_count, pytest.param(1_000_000, marks=pytest.mark.exhaustive)]
    )


def assert_match_numpy(queue, type_name, table, *arrays):
    """Assert that each `(type, expression)` key of `table` gives the same bits as its NumPy function on
    `arrays`.
    """
    program = ExpressionProgram(queue, table, **dict.fromkeys("xyz"[: len(arrays)], type_name))
    for (_, text), function in table.items():
        assert_bitwise_equal(program(text, *arrays), function(*arrays), *arrays, label=text)


def prefer_first_on_tie(function):
    """Wrap `function` to return its first argument for equal zeros, as OpenCL C does. NumPy leaves
    that open.
    """
    return lambda x, y: np.where(
        x == y, x, np.where(np.isnan(x), y, np.where(np.isnan(y), x, function(x, y)))
    )


def select_by_magnitude(compare, tie):
    return lambda x, y: np.where(compare(abs(x), abs(y)), x, np.where(compare(abs(y), abs(x)), y, tie(x, y)))


def round_away(x):
    return np.where(abs(x - np.trunc(x)) >= 0.5, np.trunc(x) + np.sign(x), np.trunc(x))


def compute_fract(x):
    fraction = np.minimum(x - np.floor(x), np.nextafter(x.dtype.type(1), x.dtype.type(0)))
    return np.where(np.isinf(x) | (x == 0), np.copysign(0, x), fraction)


@parametrize_types
@parametrize_counts(100_000)
def test_arithmetic_and_comparisons(queue, type_name, count):
    table = {
        (type_name, "x + y"): np.add,
        (type_name, "x - y"): np.subtract,
        (type_name, "x * y"): np.multiply,
        (type_name, "x / y"): np.divide,
        (type_name, "sqrt(x)"): lambda x, _: np.sqrt(x),
        (type_name, "-x"): lambda x, _: -x,
        ("int", "x < y"): np.less,
        ("int", "x <= y"): np.less_equal,
        ("int", "x > y"): np.greater,
        ("int", "x >= y"): np.greater_equal,
        ("int", "x == y"): np.equal,
        ("int", "x != y"): np.not_equal,
        ("int", "x && !y"): lambda x, y: (x != 0) & (y == 0),
    }
    assert_match_numpy(queue, type_name, table, *make_operands(DTYPES[type_name], 2, count))


@parametrize_types
def test_exact_roots_and_quotients_and_their_neighbours(queue, type_name):
    dtype = DTYPES[type_name]
    rng = np.random.default_rng(2)
    p, q = (rng.integers(1, 2 ** ((np.finfo(dtype).nmant + 1) // 2), 20_000).astype(dtype) for _ in "pq")
    near = np.concatenate(
        [[v, np.nextafter(v, dtype(0)), np.nextafter(v, dtype(np.inf))] for v in (p * p, p * q)]
    )
    table = {(type_name, "sqrt(x)"): lambda x, _: np.sqrt(x), (type_name, "x / y"): np.divide}
    assert_match_numpy(queue, type_name, table, near.ravel(), np.tile(p, 6))


@parametrize_types
@parametrize_counts(10_000)
def test_fma_rounds_once(queue, type_name, count):
    assert_match_numpy(
        queue,
        type_name,
        {(type_name, "fma(x, y, z)"): compute_exact_fma},
        *make_operands(DTYPES[type_name], 3, count),
    )


@parametrize_types
@parametrize_counts(20_000)
def test_rounding_and_classification(queue, type_name, count):
    tiny = np.finfo(DTYPES[type_name]).tiny
    output_variable = type_name[0]
    table = {
        **{
            (type_name, f"{name}(x)"): getattr(np, name)
            for name in ("ceil", "floor", "trunc", "rint", "fabs")
        },
        **{("int", f"{name}(x)"): getattr(np, name) for name in ("isnan", "isinf", "isfinite", "signbit")},
        ("int", "isnormal(x)"): lambda x: np.isfinite(x) & (abs(x) >= tiny),
        (type_name, "round(x)"): round_away,
        (type_name, "sign(x)"): lambda x: np.where(np.isnan(x), 0, np.copysign(np.sign(x), x)),
        (type_name, f"modf(x, &{output_variable})"): lambda x: np.modf(x)[0],
        (type_name, f"(modf(x, &{output_variable}), {output_variable})"): lambda x: np.modf(x)[1],
        (type_name, f"fract(x, &{output_variable})"): compute_fract,
        (type_name, f"(fract(x, &{output_variable}), {output_variable})"): np.floor,
        (type_name, "frexp(x, &e)"): lambda x: np.frexp(x)[0],
        ("int", "(frexp(x, &e), e)"): lambda x: np.where(np.isfinite(x), np.frexp(x)[1], 0),
        (type_name, "logb(x)"): lambda x: np.where(
            np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, np.log(abs(x))
        ),
        ("int", "isfinite(x) && x ? ilogb(x) : -1"): lambda x: np.where(
            np.isfinite(x), np.frexp(x)[1] - 1, -1
        ),
    }
    assert_match_numpy(queue, type_name, table, *make_operands(DTYPES[type_name], 1, count))


@parametrize_counts(20_000)
def test_functions_of_two_doubles(queue, count):
    fmax, fmin = prefer_first_on_tie(np.fmax), prefer_first_on_tie(np.fmin)
    table = {
        ("double", "fmax(x, y)"): fmax,
        ("double", "fmin(x, y)"): fmin,
        ("double", "max(x, y)"): lambda x, y: np.where(x < y, y, x),
        ("double", "min(x, y)"): lambda x, y: np.where(y < x, y, x),
        ("double", "maxmag(x, y)"): select_by_magnitude(np.greater, fmax),
        ("double", "minmag(x, y)"): select_by_magnitude(np.less, fmin),
        ("double", "copysign(x, y)"): np.copysign,
        ("double", "nextafter(x, y)"): np.nextafter,
        ("double", "fdim(x, y)"): lambda x, y: np.where(x <= y, 0, x - y),
        ("double", "step(x, y)"): lambda x, y: ~(y < x),
        ("double", "fmod(x, y)"): np.fmod,
        ("int", "islessgreater(x, y)"): lambda x, y: (x < y) | (x > y),
        ("int", "isordered(x, y)"): lambda x, y: (x == x) & (y == y),
        ("int", "isunordered(x, y)"): lambda x, y: (x != x) | (y != y),
    }
    assert_match_numpy(queue, "double", table, *make_operands(np.float64, 2, count))


def test_half_nextafter(queue):
    x, y = make_operands(np.float16, 2, 20_000)
    assert_bitwise_equal(
        evaluate_expression(queue, "half", "nextafter(x, y)", x, y),
        np.where(x == y, y, np.nextafter(x, y)),
        x,
        y,
    )


@parametrize_types
def test_remainders(queue, type_name):
    def compute_expected(x, y):
        if math.isinf(x) or math.isnan(x) or math.isnan(y) or y == 0:
            return math.nan, 0
        quotient = round(Fraction(x) / Fraction(y)) if math.isfinite(y) else 0
        return math.remainder(x, y), abs(quotient) % 8 * (1 if quotient > 0 else -1)

    x, y = (column[::3] for column in make_operands(DTYPES[type_name], 2, 9000))
    remainders, quotients = zip(*map(compute_expected, x.tolist(), y.tolist()), strict=True)
    texts = [
        (type_name, "remainder(x, y)"),
        (type_name, "remquo(x, y, &e)"),
        ("int", "(remquo(x, y, &e), e % 8)"),
    ]
    program = ExpressionProgram(queue, texts, x=type_name, y=type_name)
    for (_, text), values in zip(texts, (remainders, remainders, quotients), strict=True):
        assert_bitwise_equal(program(text, x, y), values, x, y, label=text)


@parametrize_types
def test_ldexp(queue, type_name):
    (x,) = make_operands(DTYPES[type_name], 1, 20_000)
    max_exponent = 2 * np.finfo(x.dtype).maxexp + 60
    n = np.random.default_rng(3).integers(-max_exponent, max_exponent, len(x), np.int32)
    n[::50], n[1::50] = 2**31 - 1, -(2**31)
    assert_bitwise_equal(evaluate_expression(queue, type_name, "ldexp(x, y)", x, n), np.ldexp(x, n), x, n)


@parametrize_types
@parametrize_counts(1500)
def test_conversions_to_integers(queue, type_name, count):
    (x,) = make_operands(DTYPES[type_name], 1, count)
    calls = {
        (name, mode): f"convert_{name}_sat_{mode}(x)" for name in INTEGERS for mode in ROUNDING_FUNCTIONS
    }
    program = ExpressionProgram(queue, [(name, call) for (name, _), call in calls.items()], x=type_name)
    finite = np.nan_to_num(x.astype(np.float64), posinf=1e30, neginf=-1e30).clip(-1e30, 1e30).tolist()
    integers = {
        mode: np.array(list(map(function, finite)), object) for mode, function in ROUNDING_FUNCTIONS.items()
    }
    for (name, mode), call in calls.items():
        limits = np.iinfo(DTYPES[name])
        assert_bitwise_equal(program(call, x), integers[mode].clip(limits.min, limits.max), x, label=call)


@parametrize_types
@pytest.mark.parametrize("source", ["int", "uint", "long", "ulong"])
@parametrize_counts(1500)
def test_conversions_from_integers(queue, type_name, source, count):
    rng, limits = np.random.default_rng(4), np.iinfo(DTYPES[source])
    n = rng.integers(limits.min, limits.max, count, DTYPES[source], endpoint=True)
    n = n >> rng.integers(0, limits.bits, count).astype(n.dtype)
    n = np.concatenate([np.array([0, limits.min, limits.max, 65504, 65519, 65520], n.dtype), n])
    program = ExpressionProgram(
        queue, [(type_name, f"convert_{type_name}_{mode}(x)") for mode in ROUNDING_FUNCTIONS], x=source
    )
    for mode in ROUNDING_FUNCTIONS:
        expected = [round_fraction(value, DTYPES[type_name], mode) if value else 0 for value in n.tolist()]
        assert_bitwise_equal(program(f"convert_{type_name}_{mode}(x)", n), expected, n, label=mode)


@pytest.mark.parametrize(("source", "result"), [("double", "float"), ("double", "half"), ("float", "half")])
@parametrize_counts(20_000)
def test_narrowing_in_every_direction(queue, source, result, count):
    wide, narrow = DTYPES[source], DTYPES[result]
    rng, max_exponent = np.random.default_rng(5), np.finfo(narrow).maxexp + np.finfo(narrow).nmant + 2
    x = make_random_values(
        rng, wide, count, rng.integers(-max_exponent, max_exponent, count).clip(np.finfo(wide).minexp)
    )
    x = np.concatenate([make_edge_values(wide), make_edge_values(narrow).astype(wide), x])
    if source == "float":  # A device may flush subnormal floats.
        x = x[~(abs(x) < np.finfo(wide).tiny) | (x == 0)]
    nearest = x.astype(narrow)
    down = np.where(nearest > x, np.nextafter(nearest, narrow(-np.inf)), nearest)
    up = np.where(nearest < x, np.nextafter(nearest, narrow(np.inf)), nearest)
    expected = {"rte": nearest, "rtn": down, "rtp": up, "rtz": np.where(x < 0, up, down)}
    program = ExpressionProgram(
        queue, [(result, f"convert_{result}_{mode}(x)") for mode in ROUNDING_FUNCTIONS], x=source
    )
    for mode in ROUNDING_FUNCTIONS:
        assert_bitwise_equal(program(f"convert_{result}_{mode}(x)", x), expected[mode], x, label=mode)


@pytest.mark.parametrize(("source", "result"), [("float", "double"), ("half", "double"), ("half", "float")])
@parametrize_counts(100_000)
def test_widening(queue, source, result, count):
    (x,) = make_operands(DTYPES[source], 1, count)
    assert_bitwise_equal(evaluate_expression(queue, result, "x", x), x, x)
