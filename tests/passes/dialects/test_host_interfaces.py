"""One kernel of each dialect and limit gives NumPy's values through the runtime, the C glue and the layer."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import clport
from tests.layer.layers import make_layer_environment
from tests.passes.dialects.execution import run_on_copies
from tests.passes.language.helpers import build_program
from tests.support import hosts
from tests.support.clang import assert_strictly_valid
from tests.support.drivers import parametrize_drivers
from tests.support.vendors import make_icd_environment

WORDS = np.random.default_rng(0).integers(0, 2**32, 768, dtype="u4")
TABLE = np.array([3, 1, 4, 1, 5, 9, 2, 6, *[0] * 32759, 7], "u4")
IDS = np.arange(64)


class Case(NamedTuple):
    text: str
    arguments: tuple
    """The kernel arguments. Each array becomes a buffer, and the first buffer receives the result."""
    compute_expected: Callable
    """Returns the expected prefix of the result buffer. The rest of it must be unchanged."""
    forbidden_pattern: str = "(?!)"
    global_size: int = 64
    local_size: int = 0
    target: str = "cl1.2"
    options: str = ""

    def assert_result(self, buffers):
        before = next(argument for argument in self.arguments if isinstance(argument, np.ndarray))
        expected_prefix = self.compute_expected(*self.arguments)
        np.testing.assert_array_equal(
            buffers[0], np.concatenate([expected_prefix.astype(before.dtype), before[len(expected_prefix) :]])
        )


CASES = {
    "amd_bits": Case(
        """kernel void k(global uint *x) {
            uint v = x[get_global_id(0)];
            x[get_global_id(0)] = amd_bfe(v, 8u, 8u) ^ amd_bitalign(v, v, 8u);
        }""",
        (WORDS,),
        lambda x: ((x >> 8 & 255) ^ (x >> 8 | x << 24))[:64],
    ),
    "block_read": Case(
        """__attribute__((intel_reqd_sub_group_size(16)))
        kernel void k(global uint *o, global const uint *in) {
            size_t i = get_global_id(0);
            o[i] = intel_sub_group_block_read(in + (i & ~(size_t)15)) + 1;
        }""",
        (np.zeros(80, "u4"), WORDS),
        lambda _, values: values[:64] + 1,
        local_size=32,
    ),
    "large_argument": Case(
        """typedef struct { uint y[768]; } Curve;
        kernel void k(Curve curve, global uint *o) {
            o[get_global_id(0)] = curve.y[get_global_id(0) * 11];
        }""",
        (WORDS.tobytes(), np.zeros(80, "u4")),
        lambda *_: WORDS[IDS * 11],
        forbidden_pattern=r"\(Curve curve",
    ),
    "large_table": Case(
        """constant uint table[32768] = {3, 1, 4, 1, 5, 9, 2, 6, [32767] = 7};
        kernel void k(global uint *x) {
            x[get_global_id(0)] = table[x[get_global_id(0)] & 32767] + table[get_global_id(0) & 7];
        }""",
        (np.arange(32760, 32840, dtype="u4"),),
        lambda x: TABLE[x[:64] & 32767] + TABLE[IDS & 7],
        forbidden_pattern="constant uint table",
        target="nvidia-hopper",
    ),
    "long_long": Case(
        """kernel void k(global ulong *x) {
            unsigned long long s = x[get_global_id(0)];
            x[get_global_id(0)] = s * 0x2545F4914F6CDD1DULL >> 7;
        }""",
        (WORDS.view("u8"),),
        lambda x: x[:64] * np.uint64(0x2545F4914F6CDD1D) >> np.uint64(7),
        forbidden_pattern="long long|ULL",
    ),
    "misaligned_cast": Case(
        """kernel void k(global float *o, global const float *in, int pitch) {
            int row = get_global_id(0);
            float4 v = *(global const float4 *)(in + row * pitch);
            o[row] = v.x + v.y + v.z + v.w;
        }""",
        (np.zeros(80, "f4"), np.arange(320, dtype="f4"), np.int32(5)),
        lambda *_: 20 * IDS + 6,
        forbidden_pattern=r"\*\(global const float4 \*\)",
    ),
    "non_uniform_groups": Case(
        """kernel void k(global int *x) {
            size_t i = get_group_id(0) * get_enqueued_local_size(0) + get_local_id(0);
            x[i] = 2 * x[i] + get_local_size(0) + get_global_size(0);
        }""",
        (np.arange(768, dtype="i4"),),
        lambda x: 2 * x[:757] + np.where(x[:757] < 752, 8, 5) + 757,
        global_size=757,
        local_size=8,
        options="-cl-std=CL2.0",
    ),
    "variadic_macro": Case(
        """#define LARGER(...) max(__VA_ARGS__)
        kernel void k(global int *x) { x[get_global_id(0)] = LARGER(x[get_global_id(0)], 7) / 2; }""",
        (WORDS.view("i4"),),
        lambda x: np.maximum(x[:64], 7) // 2,
        forbidden_pattern=r"define \w+\([^)]*\.\.\.",
    ),
    "vector_subscript": Case(
        """kernel void k(global float *o, global const float4 *in) {
            size_t i = get_global_id(0);
            float4 v = in[i];
            o[i] = v[0] + v[i & 3];
        }""",
        (np.zeros(80, "f4"), WORDS.astype("f4")),
        lambda _, values: values[4 * IDS] + values[4 * IDS + (IDS & 3)],
        forbidden_pattern=r"\bv\[",
    ),
}
DEFAULT_C_CASES = ("amd_bits", "large_table")
"""The others run in C with `-m exhaustive`, as each process starts a driver."""


def translate_case(name):
    case = CASES[name]
    return clport.translate(case.text, case.target, name=f"{name}.cl", options=case.options)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dialects")
    for name, case in CASES.items():
        (directory / f"{name}.cl").write_text(case.text)
        hosts.write_glue(directory, translate_case(name), "c")
    for name in ("with_glue", "with_api"):
        source = Path(__file__).with_name("programs") / f"{name}.c"
        hosts.build_program(directory / name, "-DCL_TARGET_OPENCL_VERSION=120", source)
    return directory


@pytest.mark.parametrize("name", CASES)
def test_output_is_standard_opencl_c(name):
    source = translate_case(name).source
    assert_strictly_valid(source, "cl1.2")
    assert not re.search(CASES[name].forbidden_pattern, re.sub("//.*", "", source))


@parametrize_drivers("pocl", "gpu")
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_case_runs_through_the_python_runtime(queue, case):
    program = build_program(queue, case.text, case.target, case.options.split())
    case.assert_result(
        run_on_copies(queue, program, case.global_size, *case.arguments, local_size=case.local_size or None)
    )


@pytest.mark.parametrize("host_program", ["with_glue", "with_api"])
@pytest.mark.parametrize(
    ("driver", "name"),
    [
        *(
            pytest.param("pocl", name, marks=[pytest.mark.exhaustive] * (name not in DEFAULT_C_CASES))
            for name in CASES
        ),
        *(pytest.param("gpu", name, marks=pytest.mark.gpu) for name in CASES),
    ],
)
def test_case_runs_in_a_c_host(driver, name, host_program, programs, tmp_path):
    case, files = CASES[name], {}
    for index, value in enumerate(case.arguments):
        path = tmp_path / f"{index}.{'buffer' if isinstance(value, np.ndarray) else 'value'}"
        path.write_bytes(value if isinstance(value, bytes) else value.tobytes())
        files[path] = value
    environment = (
        make_layer_environment(driver, target=[case.target])
        if host_program == "with_api"
        else make_icd_environment(driver)
    )
    command_arguments = (name, case.options, case.global_size, case.local_size, *files)
    hosts.run_command(programs / host_program, *command_arguments, environment=environment, cwd=programs)
    case.assert_result(
        [
            np.fromfile(path, argument.dtype)
            for path, argument in files.items()
            if isinstance(argument, np.ndarray)
        ]
    )
