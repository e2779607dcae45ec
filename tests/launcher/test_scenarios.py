"""One table of scenarios against the C library and against the Python launcher."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ..layer.layers import make_layer_environment
from ..support.vendors import make_icd_environment

PROGRAM = Path(__file__).with_name("scenarios.py")
INSTALLED = """
import json, runpy, sys
from clport import runtime
runtime.install(**json.loads(sys.argv[2]))
runpy.run_path(sys.argv[1], run_name="__main__")
"""
SLICES = {"without": ["3d-image-writes", "read-write-images"], "image_writes": "slices"}
BUFFER = {"without": ["3d-image-writes"], "image_writes": "buffer"}
DEVICES = [
    pytest.param("no-images", {"target": ["apple-m1"]}, id="no images"),
    pytest.param("no-images", {}, id="no images and no target", marks=pytest.mark.exhaustive),
    pytest.param("rusticl", BUFFER, id="rusticl"),
    # PoCL 3.1 crashes by itself in a launch with its own image over a buffer.
    pytest.param("intel", SLICES, id="slices", marks=pytest.mark.exhaustive),
    pytest.param("gpu", {"target": ["cl3.0-minimal"]}, id="gpu without images", marks=pytest.mark.gpu),
    pytest.param("gpu", SLICES, id="gpu with slices", marks=pytest.mark.gpu),
]


def collect_failures(variables, *arguments):
    """Run Python with `arguments`, and return the traceback of each failed scenario. The timeout ends a
    deadlock.
    """
    command, environment = [sys.executable, *arguments], os.environ | variables | {"PYOPENCL_NO_CACHE": "1"}
    process = subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=600, check=False
    )
    assert process.returncode == 0, process.stderr
    outcomes = json.loads(process.stdout)
    assert len(outcomes) == PROGRAM.read_text().count("@scenario")
    return {name: f"{outcome}{process.stderr}" for name, outcome in outcomes.items() if outcome != "passed"}


def test_scenarios_pass_on_a_complete_device():
    assert list(collect_failures(make_icd_environment("intel"), PROGRAM)) == [
        "check_three_float_channels"
    ]  # No standard format.


@pytest.mark.parametrize(("driver", "settings"), DEVICES)
def test_scenarios_pass_with_c_library(driver, settings):
    failed = collect_failures(make_layer_environment(driver, **settings), PROGRAM)
    assert not failed, "\n".join(failed.values())


@pytest.mark.parametrize(("driver", "settings"), DEVICES)
def test_scenarios_pass_with_python_launcher(driver, settings):
    failed = collect_failures(make_icd_environment(driver), "-c", INSTALLED, PROGRAM, json.dumps(settings))
    assert not failed, "\n".join(failed.values())
