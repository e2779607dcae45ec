"""The variants of a workload. Data is generated and compared on the device, as it is large."""

from functools import cache
from pathlib import Path

import numpy as np
import pyopencl as cl
from pyopencl import cltypes

from clport import runtime
from clport.verification.model import encode_pixels

from .workloads import Pixels

HERE = Path(__file__).parent


class Variant:
    """A kernel and its arguments. This base class runs the original with native images."""

    create_image = staticmethod(cl.create_image)
    enqueue_copy = staticmethod(cl.enqueue_copy)

    def __init__(self, queue, workload):
        self.queue, self.workload = queue, workload
        self.kernel = getattr(self.build_program(), workload.kernel)
        self.arguments = [self.upload_argument(value) for value in self.get_values()]
        if isinstance(self.kernel, cl.Kernel):  # PyOpenCL is slow where it has to guess.
            self.kernel.set_scalar_arg_dtypes(
                [argument.dtype if np.isscalar(argument) else None for argument in self.arguments]
            )

    def get_values(self):
        return self.workload.arguments

    def build_program(self):
        return build_native_program(self.queue.context, self.workload.source)

    def upload_argument(self, value):
        context = self.queue.context
        if isinstance(value, np.ndarray):
            return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=value)
        if not isinstance(value, Pixels):
            return value
        data = _make_random_pixels(self.queue, value)
        if not (value.is_image and self.create_image):
            return data
        format = cl.ImageFormat(value.format.order_code, value.format.type_code)
        image = self.create_image(context, cl.mem_flags.READ_WRITE, format, value.size)
        self.enqueue_copy(self.queue, image, data, offset=0, origin=(0, 0, 0), region=value.size).wait()
        return image

    def enqueue(self):
        first, second, *rest = self.arguments
        for _ in range(self.workload.steps):
            self.kernel(self.queue, self.workload.global_size, None, first, second, *rest)
            first, second = second, first

    def compute_results(self):
        """Run once, and return each output in a buffer."""
        self.enqueue()
        return [
            self._copy_to_buffer(self.arguments[i], self.workload.arguments[i]) for i in self.workload.outputs
        ]

    def _copy_to_buffer(self, memory, pixels):
        if isinstance(memory, cl.Buffer):
            return memory
        data = cl.Buffer(self.queue.context, 0, pixels.bytes)
        self.enqueue_copy(self.queue, data, memory, offset=0, origin=(0, 0, 0), region=pixels.size).wait()
        return data


class Handwritten(Variant):
    create_image = None

    def get_values(self):
        return (
            *self.workload.arguments,
            cltypes.make_int4(*(*self.workload.arguments[0].size, 1, 1)[:4])[()],
        )

    def build_program(self):
        return build_native_program(self.queue.context, HERE / "by_hand.cl")


class Lowered(Variant):
    """For a device without images."""

    create_image = staticmethod(runtime.create_image)
    enqueue_copy = staticmethod(runtime.enqueue_copy)
    without, image_writes = "images", "auto"

    def build_program(self):
        return _build_lowered_program(
            self.queue.context, self.workload.source, self.without, self.image_writes
        )

    def get_memory_ratio(self):
        """Return the device memory that the images occupy, divided by the bytes of their pixels."""
        pairs = zip(self.arguments, self.workload.arguments, strict=True)
        images = [(handle, value) for handle, value in pairs if isinstance(value, Pixels) and value.is_image]
        allocated_bytes = sum(
            backing.memory.size for handle, _ in images for backing in handle.clport_pixels._backings.values()
        )
        return allocated_bytes / sum(value.bytes for _, value in images)


class WritesToBuffer(Lowered):
    """For a device without 3D writes. A chain copies each result back into an image."""

    without, image_writes = "3d-image-writes", "buffer"


class WritesToSlices(WritesToBuffer):
    image_writes = "slices"


def count_differences(queue, actual, expected, pixels, tolerance):
    """Return how many channels differ by more than `tolerance`, or by more than one step if they are
    integers.
    """
    program, is_float = (
        build_native_program(queue.context, HERE / "compare.cl"),
        pixels.format.storage.kind == "f",
    )
    kernel, tolerance = (program.compare_float, tolerance) if is_float else (program.compare_uchar, 1)
    count = np.zeros(1, np.uint32)
    counter = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=count)
    kernel(
        queue,
        (pixels.bytes // pixels.format.storage.itemsize,),
        None,
        actual,
        expected,
        np.float32(tolerance),
        counter,
    )
    cl.enqueue_copy(queue, count, counter)
    return int(count[0])


def _make_random_pixels(queue, pixels):
    """Return a buffer filled with a repeated random pattern of odd length."""
    pattern = encode_pixels(pixels.format, np.random.default_rng(0).random((2**14 + 1, 4)))[: pixels.bytes]
    data, filled = cl.Buffer(queue.context, 0, pixels.bytes), len(pattern)
    cl.enqueue_copy(queue, data, pattern)
    while filled < pixels.bytes:
        cl.enqueue_copy(queue, data, data, dst_offset=filled, byte_count=min(filled, pixels.bytes - filled))
        filled *= 2
    return data


@cache
def build_native_program(context, source):
    return cl.Program(context, source.read_text()).build(["-I", str(source.parent)])


@cache
def _build_lowered_program(context, source, without, image_writes):
    program = runtime.Program(context, source.read_text(), without=[without], image_writes=image_writes)
    return program.build(["-I", str(source.parent)])
