"""Checks PyOpenCL's arrays of doubles against NumPy, on a device without. It knows nothing of clport."""

import multiprocessing
import sys

import numpy as np
import pyopencl as cl
import pyopencl.array
from numpy.testing import assert_allclose, assert_array_equal
from pyopencl import characterize, clmath

NUMBERS = 1 + np.arange(500) / 3e9


def check_arithmetic():
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    assert characterize.has_double_support(queue.device)
    assert queue.device.double_fp_config & cl.device_fp_config.FMA
    assert "__opencl_c_fp64" in [feature.name for feature in queue.device.opencl_c_features]
    array = cl.array.to_device(queue, NUMBERS)
    assert (array.astype(np.float32) * np.float64(1)).dtype == np.float64
    assert_array_equal((array / (array + 2)).get(), NUMBERS / (NUMBERS + 2))
    return queue, array


if __name__ == "__main__":
    queue, array = check_arithmetic()
    assert_allclose(clmath.exp(array).get(), np.exp(NUMBERS), rtol=1e-15)
    assert_allclose(cl.array.dot(array, array).get(), NUMBERS @ NUMBERS, rtol=1e-14)
    waves = array * (2 + 1j)
    assert waves.dtype == np.complex128
    assert_allclose((waves * waves).get(), (NUMBERS * (2 + 1j)) ** 2, rtol=1e-15)
    if "spawn" in sys.argv:
        worker = multiprocessing.get_context("spawn").Process(target=check_arithmetic)
        worker.start()
        worker.join()
        assert worker.exitcode == 0
    print("exact")
