"""The fast and the general paths of emulated doubles give the same bits, however a device rounds floats."""

import numpy as np
import pyopencl as cl
import pytest

from ...support.clang import run_clang
from ...support.drivers import parametrize_drivers
from .execution import PRAGMAS, run_kernel, translate_for_target
from .floating_point import assert_bitwise_equal, make_operands

ARITHMETIC = f"""{PRAGMAS}
kernel void k(global double *out, global const double *xs, global const double *ys) {{
    size_t i = get_global_id(0), n = get_global_size(0);
    double x = xs[i], y = ys[i];
    out[i] = x + y, out[n + i] = x - y, out[2 * n + i] = x * y;
    out[3 * n + i] = x / y, out[4 * n + i] = sqrt(x);
}}"""
SOURCE_MUTATIONS = {
    "no fast paths": ("CLPORT_FAST_PATHS 1", "CLPORT_FAST_PATHS 0"),
    "estimates 4 ulp high": ("(uint)(0x1.ffffep", "(uint)((1 + 0x1p-21f) * 0x1.ffffep"),
    "estimates 4 ulp low": ("(uint)(0x1.ffffep", "(uint)((1 - 0x1p-21f) * 0x1.ffffep"),
}


def make_exponent_pairs():
    """Return operand pairs of every exponent with those where a fast path begins, ends or wraps around."""
    rng, first_fields = np.random.default_rng(0), np.arange(2048)
    second_fields = [(first_fields + gap) % 2048 for gap in (0, 1, -1, 31, -31, 32, -32, 1023, 1024, 1025)]
    second_fields += [np.full(2048, field) for field in (0, 1, 766, 767, 1278, 1279, 2047)]
    fields = np.tile(first_fields, len(second_fields)), np.concatenate(second_fields)
    other_bits = rng.integers(0, 2**64, (2, len(fields[0])), np.uint64) & ~np.uint64(2047 << 52)
    return (other_bits | np.uint64(fields) << 52).view(np.float64)


@parametrize_drivers("rusticl", "gpu")
@pytest.mark.parametrize("mutation", SOURCE_MUTATIONS)
@pytest.mark.parametrize("count", [100_000, pytest.param(5_000_000, marks=pytest.mark.exhaustive)])
def test_results_stay_exact(queue, mutation, count):
    text = translate_for_target(ARITHMETIC).standalone
    assert SOURCE_MUTATIONS[mutation][0] in text
    kernel = cl.Program(queue.context, text.replace(*SOURCE_MUTATIONS[mutation])).build().k
    x, y = map(np.concatenate, zip(make_operands(np.float64, 2, count), make_exponent_pairs(), strict=True))
    results = run_kernel(queue, kernel, len(x), np.zeros((5, len(x))), x, y)[0]
    with np.errstate(all="ignore"):
        expected = {"+": x + y, "-": x - y, "*": x * y, "/": x / y, "sqrt": np.sqrt(x)}
    for actual, (name, expected_values) in zip(results, expected.items(), strict=True):
        assert_bitwise_equal(actual, expected_values, x, y, label=name)


@pytest.mark.parametrize(
    ("type_", "call_count", "level", "has_fast_paths"),
    [
        ("double", 2, "-O0", True),
        ("double", 9, "-O0", False),
        ("double16", 2, "-O0", False),
        ("double", 9, "-O2", True),
    ],
)
def test_fast_paths_are_disabled_only_for_large_kernels_without_optimizer(
    type_, call_count, level, has_fast_paths
):
    source = f"""{PRAGMAS}
    {type_} inner({type_} x) {{ return x * x + x; }}
    {type_} outer({type_} x) {{ {"x = inner(x);" * call_count} return x; }}
    kernel void k(global {type_} *p) {{ {"*p = outer(*p);" * call_count} }}"""
    macros = run_clang(
        "-target", "spir64", level, "-E", "-dM", source=translate_for_target(source).standalone
    ).stdout
    assert f"#define CLPORT_FAST_PATHS {has_fast_paths:d}\n" in macros
