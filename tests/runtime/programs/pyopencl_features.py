"""Checks PyOpenCL's own kernels and objects against NumPy. It knows nothing of clport."""

import numpy as np
import pyopencl as cl
import pyopencl.array
from numpy.testing import assert_allclose, assert_array_equal
from pyopencl import clmath, clrandom
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import InclusiveScanKernel

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
numbers = np.arange(3000, dtype=np.float32) % 17
array = cl.array.to_device(queue, numbers)

assert_array_equal((2 * array[5:] + 1).get(), 2 * numbers[5:] + 1)
assert_allclose(clmath.sin(array).get(), np.sin(numbers), atol=1e-6)
assert_allclose((array.astype(np.complex64) * 1j).get(), numbers * 1j)
assert 0.4 < clrandom.rand(queue, 3000, np.float32).get().mean() < 0.6
dot = ReductionKernel(context, np.float32, "0", "a + b", "x[i] * x[i]", "float *x")
assert dot(array).get() == numbers @ numbers
assert_array_equal(
    InclusiveScanKernel(context, np.float32, "a + b", "0")(array.copy()).get(), numbers.cumsum()
)

precise = cl.array.to_device(queue, numbers.astype(np.float64))
ElementwiseKernel(context, "double *x, double y", "x[i] = x[i] / 3 + y")(precise, 1e-12)
assert_array_equal(precise.get(), numbers.astype(np.float64) / 3 + 1e-12)

SOURCE = """
kernel void sample(read_only image2d_t image, sampler_t sampler, global float *out) {
    out[get_global_id(0)] = read_imagef(image, sampler, (int2)(get_global_id(0), 1)).x;
}
"""
image = cl.image_from_array(context, numbers.reshape(100, 30))
sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
sampling = cl.Program(context, SOURCE).build()
kernel = cl.Kernel(sampling, "sample")
kernel.set_args(image, sampler, array.data)
cl.enqueue_nd_range_kernel(queue, kernel, (32,), None)
assert_array_equal(array.get()[:32], [*numbers[30:60], 0, 0])
assert (type(image), type(sampler)) == (cl.Image, cl.Sampler)
assert isinstance(kernel, cl.Kernel)

descriptor = cl.ImageDescriptor()
descriptor.image_type, descriptor.shape, descriptor.pitches = cl.mem_object_type.IMAGE2D, (10, 4), (120, 0)
corner = cl.Image(context, cl.mem_flags.COPY_HOST_PTR, image.format, hostbuf=numbers, desc=descriptor)
kernel(queue, (10,), None, corner, sampler, array.data)
assert_array_equal(array.get()[:10], numbers[30:40])

FILL = "kernel void fill(global float *out) { out[get_global_id(0)] = VALUE; }"
built = cl.Program(context, FILL).build("-DVALUE=3")
header = cl.Program(context, "double half_of(double);")
caller = cl.Program(context, f'#include "half.h"\n{FILL}').compile(
    "-DVALUE=half_of(8)", headers=[("half.h", header)]
)
library = cl.Program(context, "double half_of(double x) { return x / 2; }").compile()
linked = cl.link_program(context, [caller, cl.link_program(context, [library], "-create-library")])
for value, program in enumerate([cl.Program(context, context.devices, built.binaries).build(), linked], 3):
    assert isinstance(program, cl.Program)
    assert isinstance(cl.Kernel(program, "fill"), cl.Kernel)
    program.fill(queue, (1,), None, array.data)
    assert array.get()[0] == value

print("lowered" if sampling.source != SOURCE else "as written")
