"""Random programs give the same bits before and after lowering."""

import numpy as np
import pyopencl as cl
import pytest

from ...support.clang import assert_strictly_valid
from ...support.drivers import get_queue
from .execution import DTYPES, run_kernel, translate_for_target
from .floating_point import assert_bitwise_equal
from .random_programs import ELEMENT_TYPES, ELEMENTS_PER_WORK_ITEM, generate_program

WORK_ITEM_COUNT = 64
BATCH_SIZE = 10


def assert_same_results(source, lowered, seeds, queue):
    rng = np.random.default_rng(0)
    inputs = [
        rng.uniform(0 if name == "uchar" else -9, 9, WORK_ITEM_COUNT * ELEMENTS_PER_WORK_ITEM).astype(
            DTYPES[name]
        )
        for name in ELEMENT_TYPES
    ]
    original = cl.Program(get_queue("intel").context, source).build("-w")
    output = cl.Program(queue.context, lowered).build()
    for seed in seeds:
        expected = run_kernel(get_queue("intel"), cl.Kernel(original, f"k{seed}"), WORK_ITEM_COUNT, *inputs)
        actual = run_kernel(queue, cl.Kernel(output, f"k{seed}"), WORK_ITEM_COUNT, *inputs)
        for actual_array, expected_array in zip(actual, expected, strict=True):
            assert_bitwise_equal(actual_array, expected_array, label=generate_program([seed]))


@pytest.mark.parametrize("batch", [0, *(pytest.param(n, marks=pytest.mark.exhaustive) for n in range(1, 30))])
def test_results_match_with_both_types_emulated(batch):
    seeds = range(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE)
    source = generate_program(seeds)
    lowered = translate_for_target(source).standalone
    assert_strictly_valid(lowered, "cl1.2")
    assert_same_results(source, lowered, seeds, get_queue("intel" if batch % 3 == 2 else "pocl"))


@pytest.mark.parametrize("feature", ["fp16", "fp64"])
@pytest.mark.parametrize("batch", [0, *(pytest.param(n, marks=pytest.mark.exhaustive) for n in range(1, 10))])
def test_results_match_with_one_type_emulated(queue, feature, batch):
    seeds = range(1000 + batch * 4, 1004 + batch * 4)
    source = generate_program(seeds)
    assert_same_results(source, translate_for_target(source, "full", [feature]).standalone, seeds, queue)
