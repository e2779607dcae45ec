"""`--fp64 float` computes in float, and keeps memory, sizes and bits as they were."""

import numpy as np
import pyopencl as cl
import pytest

from ...support.clang import assert_strictly_valid
from ...support.drivers import get_queue, parametrize_drivers
from .execution import PRAGMAS, run_kernel, translate_for_target
from .floating_point import assert_bitwise_equal
from .random_programs import generate_program
from .test_lowering import CONSTRUCTS, build_constructs_source, make_inputs


def run_in_float_mode(queue, source, *arrays):
    lowered = translate_for_target(PRAGMAS + source, fp64="float").standalone
    return run_kernel(queue, cl.Program(queue.context, lowered).build().k, 1, *arrays)


@pytest.fixture(scope="module")
def programs():
    source = build_constructs_source("double")
    lowered = translate_for_target(source, fp64="float").standalone
    assert_strictly_valid(lowered, "cl1.2")
    original = cl.Program(get_queue("intel").context, source).build("-w")
    return original, cl.Program(get_queue("pocl").context, lowered).build()


@pytest.mark.parametrize("construct", CONSTRUCTS)
def test_construct_is_close_to_the_original(programs, construct):
    name = f"k{list(CONSTRUCTS).index(construct)}"
    # Floats hold these exactly, so that comparisons and bits agree.
    reals, integers = make_inputs("double")
    arrays = reals.astype(np.float32).astype(np.float64), integers
    expected = run_kernel(get_queue("intel"), cl.Kernel(programs[0], name), 1, *arrays)
    actual = run_kernel(get_queue("pocl"), cl.Kernel(programs[1], name), 1, *arrays)
    np.testing.assert_allclose(actual[0], expected[0], rtol=1e-5, atol=1e-5)
    np.testing.assert_array_equal(actual[1], expected[1])


def test_random_programs_translate_to_valid_code():
    assert_strictly_valid(translate_for_target(generate_program(range(8)), fp64="float").standalone, "cl1.2")


def test_float_mode_is_reported_as_approximate_and_emulates_no_arithmetic():
    source = """
        double cube(double x) { return x * x * x; }
        kernel void k(global double *p) {
            double sum = 0;
            for (int i = 1; i < 9; i++) sum += cube(p[i]);
            *p = sum;
        }
    """
    result = translate_for_target(source, fp64="float")
    assert ("fp64-float", False) in [(lowering.name, lowering.exact) for lowering in result.lowerings]
    assert "float cube(float x) { return x * x * x; }" in result.source
    assert "clport_double_add" not in result.source


@parametrize_drivers("rusticl", "gpu")
def test_float_mode_computes_in_float_and_copies_exactly(queue):
    before = np.array([0.1, 1e-300, 0.7, 0, 0, 0])
    source = "kernel void k(global double *p) { p[3] = p[0] * p[2]; p[4] = p[1]; p[5] = tgamma(p[0] * 40); }"
    (after,) = run_in_float_mode(queue, source, before)
    assert_bitwise_equal(after[3:5], [np.float32(0.1) * np.float32(0.7), 1e-300])
    assert after[5] == pytest.approx(6, rel=1e-5)


@parametrize_drivers("rusticl", "gpu")
def test_variables_whose_bits_are_read_stay_double(queue):
    source = """
        kernel void k(global double *p, global long *n) {
            double seen = p[0], measured = 1, eps = 1;
            n[0] = as_long(seen); n[1] = sizeof measured;
            while (eps > DBL_EPSILON) eps /= 2;
            n[2] = 1 + eps > 1;
        }
    """
    p, n = run_in_float_mode(queue, source, np.array([0.1]), np.zeros(3, np.int64))
    assert n.tolist() == [p.view(np.int64)[0], 8, 1]
