"""Runs the scenarios through the Python runtime, the C glue and the layer."""

import re
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

import clport
from clport import runtime

from ...support import hosts
from ...support.drivers import parametrize_drivers
from .scenarios import CL2_OPTION, SCENARIOS, SOURCE, TARGET

COMMANDS = {
    "glue": ["./with_glue"],
    "layer": [sys.executable, "-m", "clport", "run", *(f"--target={name}" for name in TARGET), "./with_api"],
}
QUICK_SCENARIOS = (
    "less than one group",
    "declared too large",
    "large arguments in two parts",
    "not uniform in 1.2",
)


def parametrize_scenarios(quick_names):
    """Parametrize by scenario, and mark those not in `quick_names` as exhaustive.

    PoCL compiles again for each process and each work-group size.
    """
    cases = [
        pytest.param(scenario, id=name, marks=[pytest.mark.exhaustive] * (name not in quick_names))
        for name, scenario in SCENARIOS.items()
    ]
    return pytest.mark.parametrize("scenario", cases)


def launch_scenario(queue, program, scenario):
    rows, curve = scenario.make_initial_rows(), np.arange(768, dtype=np.uint32) ** 2
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=rows)
    arguments = (curve, np.uint8(3), curve, buffer) if scenario.kernel == "large" else (buffer,)
    kernel = getattr(program, scenario.kernel)
    event = kernel(
        queue, scenario.global_size, scenario.local_size, *arguments, global_offset=scenario.offset
    )
    cl.enqueue_copy(queue, rows, buffer, wait_for=[event])
    return rows


@cache
def build_lowered_program(queue, options):
    return runtime.Program(queue.context, SOURCE, TARGET).build(options)


@pytest.fixture(scope="module")
def program_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("limits")
    (directory / "kernels.cl").write_text(SOURCE)
    hosts.write_glue(directory, clport.translate(directory / "kernels.cl", TARGET), "c")
    for name, options in ("with_glue", hosts.SANITIZER_FLAGS), ("with_api", ()):
        source = Path(__file__).with_name("programs") / f"{name}.c"
        hosts.build_program(directory / name, "-DCL_TARGET_OPENCL_VERSION=120", *options, source)
    return directory


def test_expected_ids_match_a_device_with_non_uniform_groups(queue):
    original = cl.Program(queue.context, SOURCE.partition("kernel __attribute__")[0]).build(CL2_OPTION)
    for name in ("less than one group", "eight sizes with barriers"):
        np.testing.assert_array_equal(
            launch_scenario(queue, original, SCENARIOS[name]), SCENARIOS[name].compute_expected_rows()
        )


@parametrize_drivers("pocl", "rusticl", "gpu")
@parametrize_scenarios(SCENARIOS.keys() - {"eight sizes of group", "too large and not uniform"})
def test_scenario_through_the_python_runtime(queue, scenario):
    program = build_lowered_program(queue, scenario.options)
    if scenario.error_pattern:
        with pytest.raises(cl.Error, match=scenario.error_pattern):
            launch_scenario(queue, program, scenario)
    else:
        np.testing.assert_array_equal(
            launch_scenario(queue, program, scenario), scenario.compute_expected_rows()
        )


@parametrize_drivers("pocl", "gpu")
@parametrize_scenarios(QUICK_SCENARIOS)
@pytest.mark.parametrize("launcher", COMMANDS)
def test_scenario_through_a_c_program(queue, scenario, launcher, program_directory, tmp_path):
    axes = zip(scenario.global_size, scenario.local_size or (0,), scenario.offset or (0, 0, 0), strict=False)
    arguments = (
        tmp_path / "rows",
        scenario.options,
        scenario.kernel,
        *(value for axis in axes for value in axis),
    )
    environment = hosts.find_device(queue).get_environment() | {
        "ASAN_OPTIONS": "detect_leaks=0:protect_shadow_gap=0"
    }
    log = hosts.run_command(
        *COMMANDS[launcher],
        *arguments,
        environment=environment,
        cwd=program_directory,
        status=int(bool(scenario.error_pattern)),
    )
    if scenario.error_pattern:
        # Under the layer a program gets the driver's status, and no message.
        assert re.search(scenario.error_pattern if launcher == "glue" else "INVALID_WORK_", log), log
    else:
        rows = np.fromfile(tmp_path / "rows", np.int32).reshape(-1, 24)
        np.testing.assert_array_equal(rows, scenario.compute_expected_rows())
