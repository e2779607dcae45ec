"""Translate a small kernel `k`, check the output with Clang, and run it."""

import warnings

import numpy as np
import pyopencl as cl
import pytest

import clport
from clport import runtime

from .cases import is_gpu
from .clang import assert_strictly_valid

_GENERIC = ("cl1.1", "cl1.2", "cl3.0-minimal")


def assert_repaired(source, target, *codes, **options):
    """Return the translation, asserting that it changed, reported `codes`, and is a fixed point."""
    result = clport.translate(source, target, **options)
    assert result.changed
    assert set(codes) <= {diagnostic.code for diagnostic in result.diagnostics}
    assert not clport.translate(result.standalone, target, **options).changed
    return result


def run_repaired(queue, source, target, codes, *arguments, size=1, kernel="k"):
    """Repair `source`, launch one work-group, and return the final contents of the first argument."""
    result = assert_repaired(source, target, *codes.split())
    if not is_gpu(queue):
        assert_strictly_valid(result.source, target if target in _GENERIC else "cl1.2")
    flags = cl.mem_flags.COPY_HOST_PTR
    device_arguments = [
        cl.Buffer(queue.context, flags, hostbuf=argument) if np.ndim(argument) else argument
        for argument in arguments
    ]
    with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
        program = runtime.Program(queue.context, source, target=target).build()
    getattr(program, kernel)(queue, (size,), (size,), *device_arguments)
    output = np.empty_like(arguments[0])
    cl.enqueue_copy(queue, output, device_arguments[0])
    return output.tolist()


def get_first_error(source, target):
    """Return the first error from translating `source`, which must fail."""
    with pytest.raises(clport.TranslationError) as caught:
        clport.translate(source, target)
    return next(diagnostic for diagnostic in caught.value.diagnostics if diagnostic.severity == "error")


def make_ints(*values):
    return np.array(values, np.int32)


def make_floats(*values):
    return np.array(values, np.float32)
