"""Compares sub-group collectives under random control flow with the original on Intel's runtime."""

import pytest

from tests.integration.equivalence.sub_group_generator import SubGroupGenerator
from tests.support.cases import assert_agrees
from tests.support.drivers import parametrize_drivers

FUNCTION_COUNT = 6


def generate_program(seed):
    generator = SubGroupGenerator(seed)
    functions = [generator.generate_function(f"f{n}", ["f0"][:n]) for n in range(FUNCTION_COUNT)]
    calls = (f"out[{n} * 64 + i] = f{n}(in[i], get_sub_group_id(), n);\n" for n in range(FUNCTION_COUNT))
    return f"""// target: cl1.2\n// options: -cl-std=CL2.0\n// args: buf:u4 zero:u4 int:2\n// size: 64 / 32
        {generator.prepend_helpers("".join(functions))}__attribute__((intel_reqd_sub_group_size(8)))
        kernel void k(global uint *in, global uint *out, int n) {{
            int i = get_global_id(0); {"".join(calls)}
        }}"""


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.exhaustive) for n in range(1, 20))])
@parametrize_drivers("intel", "gpu")
def test_random_program_agrees_with_the_original(queue, seed):
    assert_agrees(generate_program(seed), queue)
