"""The math functions meet the specification's error limits, measured against mpmath, and its
special cases.
"""

import math
import runpy
from importlib.resources import files
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest

from ...support.drivers import parametrize_drivers
from .execution import DTYPES, ExpressionProgram, evaluate_expression
from .floating_point import assert_bitwise_equal, make_edge_values, make_random_values, measure_ulp_error

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
INF, NAN = math.inf, math.nan


def clamp_argument(function):
    """Wrap `function` to clamp its argument to 5000. mpmath is very slow on e^1e300, which overflows like
    e^5000.
    """
    return lambda x: function(max(-5000, min(5000, x)))


def compute_power(x, y):
    exponent = y * mp.log(abs(x))
    return clamp_argument(mp.exp)(exponent) * (1 if x > 0 else (-1) ** int(y % 2) if mp.isint(y) else mp.nan)


def compute_root(x, n):
    return mp.sign(x) * mp.exp(mp.log(abs(x)) / n) if n and (x > 0 or n % 2) else mp.nan


# The limit in ulp for double and for half, the true function, and NumPy's for the special cases.
UNARY_FUNCTIONS = {
    "exp": (3, 2, clamp_argument(mp.exp), np.exp),
    "exp2": (3, 2, clamp_argument(lambda x: 2**x), np.exp2),
    "exp10": (3, 2, clamp_argument(lambda x: 10**x), lambda x: 10**x),
    "expm1": (3, 2, clamp_argument(mp.expm1), np.expm1),
    "log": (3, 2, mp.log, np.log),
    "log2": (3, 2, lambda x: mp.log(x, 2), np.log2),
    "log10": (3, 2, mp.log10, np.log10),
    "log1p": (2, 2, mp.log1p, np.log1p),
    "cbrt": (2, 2, lambda x: compute_root(x, 3), np.cbrt),
    "rsqrt": (2, 1, lambda x: 1 / mp.sqrt(x), lambda x: 1 / np.sqrt(x)),
    "sin": (4, 2, mp.sin, np.sin),
    "cos": (4, 2, mp.cos, np.cos),
    "tan": (5, 2, mp.tan, np.tan),
    "sinpi": (4, 2, mp.sinpi, np.sin),
    "cospi": (4, 2, mp.cospi, np.cos),
    "tanpi": (6, 2, lambda x: mp.sinpi(x) / mp.cospi(x) if mp.cospi(x) else mp.sinpi(x) * mp.inf, np.tan),
    "asin": (4, 2, mp.asin, np.arcsin),
    "acos": (4, 2, mp.acos, np.arccos),
    "atan": (5, 2, mp.atan, np.arctan),
    "asinpi": (5, 2, lambda x: mp.asin(x) / mp.pi, lambda x: np.arcsin(x) / np.pi),
    "acospi": (5, 2, lambda x: mp.acos(x) / mp.pi, lambda x: np.arccos(x) / np.pi),
    "atanpi": (5, 2, lambda x: mp.atan(x) / mp.pi, lambda x: np.arctan(x) / np.pi),
    "sinh": (4, 2, clamp_argument(mp.sinh), np.sinh),
    "cosh": (4, 2, clamp_argument(mp.cosh), np.cosh),
    "tanh": (5, 2, clamp_argument(mp.tanh), np.tanh),
    "asinh": (4, 2, mp.asinh, np.arcsinh),
    "acosh": (4, 2, mp.acosh, np.arccosh),
    "atanh": (5, 2, mp.atanh, np.arctanh),
    "degrees": (2, 2, mp.degrees, np.degrees),
    "radians": (2, 2, mp.radians, np.radians),
}
BINARY_FUNCTIONS = {
    "pow": (16, 4, compute_power, np.power),
    "atan2": (6, 2, mp.atan2, np.arctan2),
    "atan2pi": (6, 2, lambda y, x: mp.atan2(y, x) / mp.pi, lambda y, x: np.arctan2(y, x) / np.pi),
    "hypot": (4, 2, mp.hypot, np.hypot),
}
CLOSEST_TO_A_MULTIPLE_OF_HALF_PI = 6381956970095103 * 2.0**797
parametrize_types = pytest.mark.parametrize("type_name", ["double", "half"])
parametrize_counts = pytest.mark.parametrize(
    "count", [60, pytest.param(10_000, marks=pytest.mark.exhaustive)]
)


def make_arguments(dtype, count, seed):
    """Return values from the whole range, where exponentials are finite, near 1, and near multiples
    of pi/2.
    """
    rng, info = np.random.default_rng(seed), np.finfo(dtype)
    parts = [
        make_random_values(rng, dtype, 2 * count),
        rng.uniform(-1.1, 1.1, count) * info.maxexp,
        rng.uniform(-2, 2, count),
        1 + rng.uniform(-1, 1, count) * 2.0 ** -rng.integers(0, info.nmant, count),
        rng.integers(1, 2 ** min(info.maxexp, 40), count // 2) * (np.pi / 2),
        [CLOSEST_TO_A_MULTIPLE_OF_HALF_PI],
    ]
    return rng.permutation(np.concatenate([np.asarray(part).astype(dtype) for part in parts]))


def measure_max_error(name, actual, function, special_function, *inputs):
    """Return the largest error in ulp with its arguments, and assert the results for zeros, infinities and
    NaN.
    """
    is_regular = np.all([np.isfinite(x) & (x != 0) for x in inputs], axis=0)
    special_inputs = [x[~is_regular] for x in inputs]
    prescribed = special_function(*(x.astype(np.float64) for x in special_inputs))
    assert_bitwise_equal(actual[~is_regular], prescribed, *special_inputs, label=name)
    max_error = (0.0, ())
    with mp.workprec(160):
        for actual_value, *values in zip(
            actual[is_regular], *(x[is_regular].tolist() for x in inputs), strict=True
        ):
            exact = mp.mpmathify(function(*map(mp.mpf, values)))
            if mp.isnan(exact) or exact.imag:
                assert np.isnan(actual_value), f"{name}{values} gave {actual_value}"
            else:
                max_error = max(max_error, (measure_ulp_error(actual_value, exact.real), tuple(values)))
    return max_error


def assert_within_limits(type_name, errors, table):
    column = 0 if type_name == "double" else 1
    print({name: round(error, 2) for name, (error, _) in errors.items()})
    assert not {name: worst for name, worst in errors.items() if worst[0] > table[name][column]}


@parametrize_drivers("rusticl", "gpu")
@parametrize_types
@parametrize_counts
def test_functions_of_one_argument(queue, type_name, count):
    program = ExpressionProgram(queue, [(type_name, f"{name}(x)") for name in UNARY_FUNCTIONS], x=type_name)
    x = np.concatenate([make_edge_values(DTYPES[type_name]), make_arguments(DTYPES[type_name], count, 1)])
    errors = {
        name: measure_max_error(name, program(f"{name}(x)", x), *row[2:], x)
        for name, row in UNARY_FUNCTIONS.items()
    }
    assert_within_limits(type_name, errors, UNARY_FUNCTIONS)


@parametrize_drivers("rusticl", "gpu")
@parametrize_types
@parametrize_counts
def test_functions_of_two_arguments(queue, type_name, count):
    dtype = DTYPES[type_name]
    program = ExpressionProgram(
        queue, [(type_name, f"{name}(x, y)") for name in BINARY_FUNCTIONS], x=type_name, y=type_name
    )
    special_values = np.array(
        [0, -0.0, 0.5, -0.5, 1, -1, 2, -2, 3, -3, np.finfo(dtype).max, INF, -INF, NAN], dtype
    )
    x, y = make_arguments(dtype, count, 2), make_arguments(dtype, count, 3)
    # Exponents for which the power is large or small, but finite, magnify errors most.
    large_exponents = (
        np.random.default_rng(4).uniform(-1, 1, len(x)) * np.finfo(dtype).maxexp / np.log2(abs(x))
    ).astype(dtype)
    x = np.concatenate([special_values.repeat(len(special_values)), x, abs(x), x])
    y = np.concatenate(
        [np.tile(special_values, len(special_values)), y, large_exponents, np.rint(large_exponents)]
    )
    errors = {
        name: measure_max_error(name, program(f"{name}(x, y)", x, y), *row[2:], x, y)
        for name, row in BINARY_FUNCTIONS.items()
    }
    assert_within_limits(type_name, errors, BINARY_FUNCTIONS)


def compute_gamma(x):
    """Return gamma(`x`) with `x` clamped to 2000, beyond which it overflows and mpmath is slow."""
    return mp.nan if x < 0 and mp.isint(x) else mp.gamma(min(x, 2000))


@parametrize_drivers("rusticl", "gpu")
@parametrize_counts
def test_error_and_gamma_functions(queue, count):
    table = {
        "erf": (16, None, clamp_argument(mp.erf), lambda x: np.clip(x, -1, 1)),
        "erfc": (16, None, clamp_argument(mp.erfc), lambda x: 1 - np.sign(x)),
        "tgamma": (16, None, compute_gamma, lambda x: np.where(x == 0, 1 / x, np.where(x > 0, x, NAN))),
    }
    program = ExpressionProgram(queue, [("double", f"{name}(x)") for name in table], x="double")
    rng = np.random.default_rng(8)
    spread = [rng.uniform(-bound, bound, count) for bound in (3, 28, 185)]
    x = np.concatenate(
        [
            make_edge_values(np.float64),
            make_arguments(np.float64, count, 9),
            *spread,
            np.nextafter([2, -16], 0),
        ]
    )
    errors = {
        name: measure_max_error(name, program(f"{name}(x)", x), *row[2:], x) for name, row in table.items()
    }
    assert_within_limits("double", errors, table)
    integers = np.arange(1.0, 19)
    assert program("tgamma(x)", integers).tolist() == [math.factorial(n) for n in range(18)]


@parametrize_drivers("rusticl", "gpu")
def test_lgamma_and_its_sign(queue):
    program = ExpressionProgram(queue, [("double", "lgamma(x)"), ("int", "(lgamma_r(x, &e), e)")], x="double")
    x = np.concatenate(
        [np.random.default_rng(10).uniform(-40, 40, 200), [5e-324, -1e-300, 1e300, 0.5 - 2**50]]
    )
    with mp.workprec(160):
        expected = [float(mp.loggamma(value).real) for value in x]
        signs = [int(mp.sign(mp.gamma(value))) for value in x]
    np.testing.assert_allclose(program("lgamma(x)", x), expected, rtol=2.0**-51, atol=2.0**-53)
    assert program("(lgamma_r(x, &e), e)", x).tolist() == signs
    x, expected = np.array(
        [(1, 0), (2, 0), (0, INF), (-3, INF), (-INF, INF), (1e308, INF), (NAN, NAN)]
    ).T.copy()
    assert_bitwise_equal(program("lgamma(x)", x), expected, x, label="lgamma")
    assert program("(lgamma_r(x, &e), e)", np.array([0, -0.0, -3])).tolist() == [0, 0, 0]


@parametrize_drivers("rusticl", "gpu")
@parametrize_counts
def test_powers_and_roots_with_integers(queue, count):
    table = {"pown": (16, 4, compute_power, np.power), "rootn": (16, 4, compute_root, np.power)}
    program = ExpressionProgram(queue, [("double", f"{name}(x, y)") for name in table], x="double", y="int")
    x, rng = make_arguments(np.float64, count, 5), np.random.default_rng(6)
    x = x[x != 0]
    n = rng.integers(-(2**31), 2**31, len(x), np.int32) >> rng.integers(0, 30, len(x), np.int32)
    n[n == 0] = 2
    errors = {
        name: measure_max_error(name, program(f"{name}(x, y)", x, n), *row[2:], x, n)
        for name, row in table.items()
    }
    assert_within_limits("double", errors, table)


SPECIAL_CASES = {
    "sinpi(x)": [(3, 0, 0.0), (-3, 0, -0.0), (1e300, 0, 0.0), (-0.5, 0, -1)],
    "cospi(x)": [(0.5, 0, 0.0), (-1.5, 0, 0.0), (1.5, 0, 0.0), (2.0**52 + 1, 0, -1)],
    "tanpi(x)": [(2, 0, 0.0), (-2, 0, -0.0), (3, 0, -0.0), (-3, 0, 0.0), (0.5, 0, INF), (-0.5, 0, -INF)],
    "acos(x)": [(1, 0, 0.0)],
    "acosh(x)": [(1, 0, 0.0)],
    "log(x)": [(1, 0, 0.0)],
    "powr(x, y)": [
        *[(-1, 2, NAN), (0, 0, NAN), (INF, 0, NAN), (1, INF, NAN), (1, NAN, NAN), (NAN, 0, NAN), (2, 0, 1)],
        *[(-0.0, -3, INF), (-0.0, 3, 0.0), (0, -INF, INF), (1, 7, 1), (9, 0.5, 3), (0.5, INF, 0.0)],
    ],
    "pown(x, (int)y)": [(NAN, 0, 1), (-0.0, -3, -INF), (-0.0, -2, INF), (-0.0, 3, -0.0), (-INF, 3, -INF)],
    "rootn(x, (int)y)": [(2, 0, NAN), (-4, 2, NAN), (-0.0, -3, -INF), (-0.0, 2, 0.0), (-INF, -3, -0.0)],
    # Not prescribed, but programs count on these.
    "pow(x, y)": [(10, 15, 1e15), (2, -1074, 5e-324), (-3, 3, -27), (2, 1023, 2.0**1023), (49, 0.5, 7)],
    "log10(x)": [(1000, 0, 3), (1e22, 0, 22)],
    "log2(x)": [(8, 0, 3), (5e-324, 0, -1074)],
    "cbrt(x)": [(27, 0, 3), (-1e9, 0, -1000)],
    "hypot(x, y)": [(3, 4, 5)],
    "length((double3)(x, y, 0))": [(3 * 2.0**900, 4 * 2.0**900, 5 * 2.0**900), (1.5e-323, 2e-323, 2.5e-323)],
    "distance((double2)(x, y), (double2)(1, 1))": [(4, 5, 5), (INF, 0, INF), (NAN, 0, NAN)],
    "normalize((double2)(x, y)).x": [
        (3e300, 0, 1),
        (-0.0, 0, -0.0),
        (-INF, 5, -1),
        (1, NAN, NAN),
        (3, 4, 0.6),
    ],
}


@parametrize_drivers("rusticl", "gpu")
def test_special_cases(queue):
    program = ExpressionProgram(queue, [("double", text) for text in SPECIAL_CASES], x="double", y="double")
    for text, rows in SPECIAL_CASES.items():
        x, y, expected = np.array(rows, np.float64).T
        assert_bitwise_equal(program(text, x, y), expected, x, y, label=text)


@parametrize_drivers("rusticl", "gpu")
def test_sincos_matches_sin_and_cos(queue):
    x = make_arguments(np.float64, 60, 7)
    x = x[np.isfinite(x)]
    assert evaluate_expression(queue, "int", "sincos(x, &d) == sin(x) && d == cos(x)", x).all()


def test_constants_file_matches_its_generator():
    script = runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "double_constants.py"))
    assert (
        files("clport.templates").joinpath("device/precision/constants.cl").read_text()
        == script["render_constants"]()
    )
