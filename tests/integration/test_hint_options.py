"""A build option that changes no result does not fail a build on a driver that rejects it."""

import os
import subprocess
import sys

import pyopencl as cl
import pytest

from tests.layer.layers import make_layer_environment
from tests.support.cases import Case
from tests.support.drivers import parametrize_drivers

HINTS = "-cl-std=CL3.0 -cl-no-subgroup-ifp -O3 -DSTEP=3 -cl-nv-maxrregcount=32 -cl-strict-aliasing"
CASE = """// target: pocl
// options: {options}
// args: seq:i4
// size: 4
kernel void k(global int *x) {{ x[get_global_id(0)] += STEP; }}
"""
HOST = """
import sys
import numpy as np, pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices())
queue, result = cl.CommandQueue(context), np.zeros(1, np.int32)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, result.nbytes)
for type_ in ("float", "half"):
    source = f"kernel void k(global int *x) {{ {type_} step = STEP; *x = step * 2; }}"
    cl.Program(context, source).build(sys.argv[1]).k(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, result, buffer)
    print(result[0])
"""


@parametrize_drivers("pocl", "intel", "gpu")
def test_runtime_drops_rejected_hints_and_no_other_option(queue):
    case = Case.parse(CASE.format(options=HINTS))
    assert case.run_kernel(queue, case.build_lowered(queue))[0][:4].tolist() == [3, 4, 5, 6]
    with pytest.raises(cl.Error):
        Case.parse(CASE.format(options=f"{HINTS} -cl-no-such-option")).build_lowered(queue)


@pytest.mark.exhaustive
@pytest.mark.ci
def test_layer_drops_rejected_hints_in_native_and_lowered_programs():
    environment = os.environ | make_layer_environment("pocl") | {"PYOPENCL_NO_CACHE": "1"}
    command = [sys.executable, "-c", HOST, HINTS]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert process.stdout.split() == ["6", "6"], process.stderr
