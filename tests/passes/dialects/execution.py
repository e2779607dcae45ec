"""Lowers a source, validates the output with strict Clang, and launches its kernel `k` on NumPy arrays."""

import ctypes
import re
import warnings

import numpy as np
import pyopencl as cl

import clport
from tests.passes.language.helpers import build_program, launch_kernel
from tests.support.cases import is_gpu
from tests.support.clang import assert_strictly_valid

_COMMENT = re.compile(r"//[^\n]*")


def build_lowered(queue, text, target="cl1.2", options=(), forbidden_pattern=None):
    """Return the program built from the lowered `text`.

    Assert that the output is standard OpenCL C, is a fixed point, and does not match `forbidden_pattern`.
    """
    with warnings.catch_warnings(action="ignore"):
        program = build_program(queue, text, target, options)
    if not is_gpu(queue):
        assert_strictly_valid(
            program.source, target, *(option for option in options if option.startswith("-D"))
        )
    assert not clport.translate(program.source, target, defines=_parse_defines(options)).changed
    assert not (forbidden_pattern and re.search(forbidden_pattern, _COMMENT.sub("", program.source))), (
        program.source
    )
    return program


def build_original(queue, text, options=()):
    with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
        return cl.Program(queue.context, text).build(list(options))


def run_on_copies(queue, program, global_size, *arguments, local_size=None):
    """Launch the kernel `k` of `program` on copies of the arrays in `arguments`, and return those copies."""
    copies = [argument.copy() if isinstance(argument, np.ndarray) else argument for argument in arguments]
    with warnings.catch_warnings(action="ignore", category=cl.RepeatedKernelRetrieval):
        launch_kernel(queue, program.k, (global_size,), local_size and (local_size,), *copies)
    return [argument for argument in copies if isinstance(argument, np.ndarray)]


def capture_output(capfd, queue, text, size, *arrays):
    """Return the text that the lowered `text` prints in one launch on each of `arrays`."""
    program = build_lowered(queue, text)
    capfd.readouterr()
    for array in arrays:
        run_on_copies(queue, program, size, array)
    queue.finish()
    ctypes.CDLL(None).fflush(None)
    return capfd.readouterr().out


def _parse_defines(options):
    return dict(
        option[2:].split("=") if "=" in option else (option[2:], "1")
        for option in options
        if option.startswith("-D")
    )
