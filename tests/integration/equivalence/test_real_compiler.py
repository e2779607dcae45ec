"""With a device available, its own compiler decides which `#if` branch is lowered."""

import re
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

from tests.passes.language.helpers import build_program, launch_kernel
from tests.support import hosts
from tests.support.drivers import parametrize_drivers
from tests.support.vendors import make_icd_environment

# Each driver here answers some of these otherwise than clport assumes.
SOURCE = """
#if defined(__SPIR__) || defined(__NVPTX__)
#define TENTH 0.1
#elif defined(__x86_64__) || defined(__aarch64__)
#define TENTH 0.2
#else
#error "an unknown compiler"
#endif
#define VERSION (__clang_major__ * 100 + __clang_minor__)
kernel void k(global double *x) {
    if (get_global_id(0)) return;
    x[0] = TENTH;
#if VERSION >= 1700 || VERSION < 1400
    x[1] = 1.0 / 3;
#endif
#if __has_builtin(__builtin_alloca)
#if __has_attribute(malloc) && defined(__STDC_UTF_16__)
    x[2] = 2.0 / 3;
#endif
#endif
    x[3] = __clang_major__ * 0.1;
#ifdef __FAST_RELAXED_MATH__
    x[4] = 1;
#endif
#ifndef __OPTIMIZE__
    x[5] = 1;
#endif
}"""
GUARDED = """
#ifdef cl_intel_required_subgroup_size
__attribute__((intel_reqd_sub_group_size(8)))
#endif
kernel void k(global double *x) { x[get_global_id(0)] = sub_group_reduce_add((int)get_global_id(0)); }"""


def run_kernel(queue, program):
    x = np.zeros(8)
    launch_kernel(queue, program.k, (1,), None, x)
    return x.tolist()


@pytest.mark.parametrize("options", [(), ("-cl-fast-relaxed-math",)])
@parametrize_drivers("intel", "pocl", "gpu")
def test_runtime_lowers_the_branch_that_the_driver_takes(queue, options):
    lowered = build_program(queue, SOURCE, "cl1.2", options)
    assert "global double" not in lowered.source
    assert run_kernel(queue, lowered) == run_kernel(
        queue, cl.Program(queue.context, SOURCE).build(list(options))
    )


def test_lowers_a_kernel_guarded_by_a_vendor_macro(queue):
    text = "#ifdef __SPIR__\nkernel void k(global double *x) { x[0] = 0.1; }\n#endif"
    assert run_kernel(queue, build_program(queue, text, "cl1.2"))[0] == 0.1


@pytest.fixture(scope="module")
def first_values(tmp_path_factory):
    program = tmp_path_factory.mktemp("program") / "first_values"
    hosts.build_program(program, Path(__file__).with_name("programs") / "first_values.c")

    def run(driver, source, *, under=()):
        command = [sys.executable, "-m", "clport", "run", *under, "--"] if under else []
        log = hosts.run_command(
            *command, program, source, "-cl-std=CL3.0", environment=make_icd_environment(driver)
        )
        return dict(re.findall(r"^(lanes|values) (.*)", log, re.M))

    return run


@pytest.mark.parametrize("driver", ["intel", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_layer_lowers_the_branch_that_the_driver_takes(first_values, driver):
    expected = first_values(driver, SOURCE)["values"]
    for _cold_then_cached in range(2):
        assert first_values(driver, SOURCE, under=["--without", "fp64"])["values"] == expected


def test_layer_uses_and_reports_the_required_sub_group_size(first_values):
    output = first_values("intel", GUARDED, under=["--without", "subgroups"])
    assert output == {"lanes": "8", "values": " ".join(["28"] * 8)}
