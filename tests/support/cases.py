"""Run a kernel `k` before and after lowering, as the comments at the top of its text describe.

    // target: cl1.2                  what to translate for
    // without: linear-filter         features to take off, separated by spaces
    // options: -DGAIN=2              build options of the original
    // args: in2:R/FLOAT buf:int32    see below
    // size: 13 7 / 13 1              the global size, and optionally the local size
    // tolerance: 2e-5                absolute and relative, for floats; without it the bytes must be equal

An argument is one of:

    in2:ORDER/TYPE, out3:...   an image of up to 13 x 7 x 5: in, out or rw, then 1, 2, 3, a (2D array)
                               or 1a (1D array). All start with random pixels.
    buf:DTYPE, zero:DTYPE      4096 random or zero elements
    one:DTYPE, seq:DTYPE       4096 ones, or 0, 1, 2...
    local:BYTES                local memory
    sampler:MODES              such as NORMALIZED/REPEAT/LINEAR
    TYPE:VALUE                 a scalar, such as int:3 or double:1e-7
"""

import re
from dataclasses import dataclass

import numpy as np
import pyopencl as cl
import pytest

from clport import launcher, runtime
from clport.verification.model import Filter, Format, ModelImage, Sampler, count_coordinates, encode_pixels

from .clang import assert_strictly_valid
from .drivers import get_queue

_IMAGE = re.compile(r"(?:in|out|rw)(1a|[123a])")
_SHAPES = {
    "1": ("1d", (13, 1, 1)),
    "1a": ("1d_array", (13, 1, 5)),
    "2": ("2d", (13, 7, 1)),
    "a": ("2d_array", (13, 7, 5)),
    "3": ("3d", (13, 7, 5)),
}
_SCALARS = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_SCALARS |= {"long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"}
_BUFFER_LENGTH = 4096
_FILLS = {"zero": np.zeros, "one": np.ones, "seq": np.arange}
_GPU_FILTER_ERROR = 6e-3
"""NVIDIA's filter weights have 8 bits."""


@dataclass(frozen=True)
class Case:
    text: str
    target: str
    without: tuple[str, ...]
    options: tuple[str, ...]
    args: tuple[str, ...]
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    tolerance: float

    @classmethod
    def parse(cls, text):
        header = dict(re.findall(r"^\s*// (target|without|options|args|size|tolerance): (.*)", text, re.M))
        sizes = [tuple(map(int, part.split())) for part in header["size"].split("/")]
        lists = (tuple(header.get(key, "").split()) for key in ("without", "options", "args"))
        tolerance = float(header.get("tolerance", 0))
        return cls(text, header["target"].strip(), *lists, sizes[0], (*sizes, None)[1], tolerance)

    def make_inputs(self):
        """Return the same argument values on every call: ModelImages, arrays, Samplers, LocalMemory or
        scalars.
        """
        random = np.random.default_rng(0)
        return [_make_input(random, *argument.split(":")) for argument in self.args]

    def run_kernel(self, queue, program):
        """Launch `k` of `program` on fresh inputs, and return the resulting images and buffers by argument
        index.
        """
        inputs = self.make_inputs()
        arguments = [_upload_argument(queue.context, value) for value in inputs]
        program.k(queue, self.global_size, self.local_size, *arguments).wait()
        return {
            index: _download_argument(queue, argument, value)
            for index, (argument, value) in enumerate(zip(arguments, inputs, strict=True))
            if isinstance(value, ModelImage | np.ndarray)
        }

    def build_original(self, queue):
        return cl.Program(queue.context, self.text).build(list(self.options))

    def build_lowered(self, queue, **settings):
        """Build with `clport.runtime.Program`, to which `settings` are passed. They override the header's
        target.
        """
        settings = {"target": self.target, "without": list(self.without)} | settings
        return runtime.Program(queue.context, self.text, **settings).build(list(self.options))


def assert_agrees(text, queue, **settings):
    """Fail unless the lowered kernel on `queue` gives what the original gives. Returns the lowered text.

    The original runs on Intel's runtime. A machine with a GPU has neither that nor Clang, so there the GPU
    runs both, and the test is skipped if its compiler rejects the original.
    """
    case, on_gpu = Case.parse(text), is_gpu(queue)
    program = case.build_lowered(queue, **settings)
    target = settings.get("target", case.target)
    if not on_gpu and target in ("cl1.1", "cl1.2", "cl3.0-minimal"):
        defines = [option for option in case.options if not option.startswith("-cl-std")]
        assert_strictly_valid(program.source, target, *defines)
    actual = case.run_kernel(queue, program)
    reference = queue if on_gpu else get_queue("intel")
    try:
        original = case.build_original(reference)
    except cl.RuntimeError:
        if on_gpu:
            pytest.skip("the GPU's compiler rejects the original")
        raise
    expected, before = case.run_kernel(reference, original), case.make_inputs()
    has_written = any(_get_bytes(value) != _get_bytes(before[index]) for index, value in expected.items())
    assert has_written, "the original wrote nothing"
    for index, value in expected.items():
        _assert_results_match(actual[index], value, case, on_gpu, f"argument {index} of\n{program.source}")
    return program.source


def is_gpu(queue):
    return bool(queue.device.type & cl.device_type.GPU)


def create_native_image(context, model):
    format = cl.ImageFormat(model.format.order_code, model.format.type_code)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    # PyOpenCL's create_image gives every 1D array a single layer.
    description = cl.ImageDescriptor()
    description.image_type = getattr(cl.mem_object_type, f"IMAGE{model.shape.upper()}")
    description.shape, description.pitches = model.size, (0, 0)
    return cl.Image(context, flags, format, hostbuf=model.data, desc=description)


def _get_region(model):
    width, _, depth = model.size
    return (width, depth) if model.shape == "1d_array" else model.size[: count_coordinates(model.shape)]


def _make_input(rng, kind, detail):
    if image := _IMAGE.fullmatch(kind):
        (shape, size), format = _SHAPES[image[1]], Format.parse(detail)
        count = int(np.prod(size))
        if format.storage.kind == "f":
            return ModelImage(shape, size, format, encode_pixels(format, rng.random((count, 4))))
        return ModelImage(shape, size, format, rng.bytes(count * format.pixel_size))
    if kind in _FILLS:
        return _FILLS[kind](_BUFFER_LENGTH, dtype=detail)
    if kind == "buf":
        if np.dtype(detail).kind == "f":
            return rng.uniform(-2, 2, _BUFFER_LENGTH).astype(detail)
        return rng.integers(-100 if np.dtype(detail).kind == "i" else 0, 100, _BUFFER_LENGTH).astype(detail)
    if kind == "local":
        return cl.LocalMemory(int(detail))
    if kind == "sampler":
        return Sampler.parse(detail)
    return np.dtype(_SCALARS[kind]).type(detail)


def _upload_argument(context, value):
    match value:
        case ModelImage():
            return create_native_image(context, value)
        case np.ndarray():
            return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=value)
        case Sampler():
            addressing = getattr(cl.addressing_mode, value.addressing.name)
            return cl.Sampler(
                context, value.normalized, addressing, getattr(cl.filter_mode, value.filter.name)
            )
    return value


def _download_argument(queue, argument, before):
    if isinstance(before, np.ndarray):
        after = np.empty_like(before)
        cl.enqueue_copy(queue, after, argument)
        return after
    pixels = np.empty(len(before.data), np.uint8)
    # PyOpenCL's own enqueue_copy refuses 1D images.
    launcher.enqueue_copy(queue, pixels, argument, origin=(0, 0, 0), region=_get_region(before))
    return ModelImage(before.shape, before.size, before.format, pixels.tobytes())


def _get_bytes(value):
    return value.data if isinstance(value, ModelImage) else value.tobytes()


def _assert_results_match(actual, expected, case, on_gpu, message):
    absolute = relative = case.tolerance
    if on_gpu and Filter.LINEAR.name in case.text:
        absolute = relative = max(case.tolerance, _GPU_FILTER_ERROR)
    if isinstance(expected, ModelImage):
        format = expected.format
        actual, expected = format.unpack_channels(actual.data), format.unpack_channels(expected.data)
        # NVIDIA's own stores may be one step from the specification's preferred rounding.
        if on_gpu and format.normalized:
            np.testing.assert_allclose(actual.astype(int), expected.astype(int), atol=1, err_msg=message)
            return
        if on_gpu and format.type == "HALF_FLOAT":
            relative = max(relative, 2.0**-10)
    if expected.dtype.kind == "f" and relative:
        np.testing.assert_allclose(actual, expected, rtol=relative, atol=absolute, err_msg=message)
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=message)
        assert actual.tobytes() == expected.tobytes(), f"zeros or NaNs differ in their bits: {message}"
