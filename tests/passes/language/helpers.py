"""Builds translated programs and launches their kernels on NumPy arrays."""

import numpy as np
import pyopencl as cl
import pytest

from clport import TranslationError, runtime, translate


def build_program(queue, text, target="cl1.1", options=(), **settings):
    """Translate the source `text` for `target`, and build it in the context of `queue`."""
    return runtime.Program(queue.context, text, target, **settings).build(list(options))


def launch_kernel(queue, kernel, global_size, local_size, *arguments, **options):
    """Launch `kernel` with a buffer for each array in `arguments`, and copy the results back into the
    arrays.
    """
    flags = cl.mem_flags.COPY_HOST_PTR
    kernel_arguments = [
        cl.Buffer(queue.context, flags, hostbuf=argument) if isinstance(argument, np.ndarray) else argument
        for argument in arguments
    ]
    kernel(queue, global_size, local_size, *kernel_arguments, **options)
    for array, buffer in zip(arguments, kernel_arguments, strict=True):
        if isinstance(array, np.ndarray):
            cl.enqueue_copy(queue, array, buffer)


def get_translation_error(text, target="cl1.2", **settings):
    """Return the first error from translating `text`, and fail the test if there is none."""
    with pytest.raises(TranslationError) as raised:
        translate(text, target=target, **settings)
    return next(diagnostic for diagnostic in raised.value.diagnostics if diagnostic.severity == "error")
