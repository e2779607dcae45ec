"""Compares the image polyfills with the NumPy model for every format, shape and sampler, inside and outside
the image.
"""

import itertools
import re
from functools import cache

import numpy as np
import pyopencl as cl
import pytest

from clport.passes.images.polyfills import get_access_polyfills, get_common_polyfills
from clport.passes.images.shapes import ImageShape
from clport.rewrite.polyfills import render_polyfills
from clport.verification.model import (
    DEFINED_SAMPLERS,
    FORMATS,
    Addressing,
    Filter,
    Format,
    ModelImage,
    Sampler,
    encode_pixels,
)
from tests.support.cases import create_native_image
from tests.support.clang import assert_strictly_valid, run_clang
from tests.support.drivers import parametrize_drivers

SIZES = {
    "1d": (13, 1, 1),
    "1d_array": (13, 1, 5),
    "2d": (13, 7, 1),
    "2d_array": (13, 7, 5),
    "3d": (13, 7, 5),
    "2d_depth": (13, 7, 1),
    "2d_array_depth": (13, 7, 5),
}
COLOUR_TYPES = {"f": "float", "i": "int", "ui": "uint"}
COMMON_POLYFILLS = get_common_polyfills(defines_names=True)
GUARD_BYTE = 0xA5
DRIVERS = ("intel", "pocl", "gpu")
COMMON_FORMATS = [
    Format.parse(text) for text in ("R/FLOAT", "BGRA/UNORM_INT8", "RG/HALF_FLOAT", "RA/SIGNED_INT16")
]
RARE_FORMATS = [
    pytest.param(format, marks=pytest.mark.exhaustive) for format in FORMATS if format not in COMMON_FORMATS
]


def generate_kernel_source(shape, suffix, native):
    """Return the source of kernels that each do one kind of access per coordinate, with their polyfills."""
    swizzle, name_suffix = "xyzw"[: shape.coordinate_width], f"{suffix}_{shape.name}" + "_native" * native
    colour = COLOUR_TYPES[suffix] + "4"
    parameters = f"read_only image{shape.name}_t image" if native else "global uchar *pixels, int8 layout"
    prologue = "size_t i = get_global_id(0);"
    if not native:
        prologue += " clport_image_t image = clport_image(pixels, layout, CLPORT_FORMAT);"
    text = ""
    for verb, scalar in (("sample", "float"), ("fetch", "int")):
        text += f"""kernel void {verb}({parameters}, uint bits,
                global {scalar}4 *coord, global {colour} *out) {{
            {prologue} clport_sampler_t sampler = clport_decode_sampler(bits);
            out[i] = clport_{verb}_image{name_suffix}(image, sampler, coord[i].{swizzle}); }}"""
    if not native:
        text += f"""kernel void load({parameters}, uint unused, global int4 *coord, global {colour} *out) {{
            {prologue}
            out[i] = clport_read_image{name_suffix}(image, coord[i].{swizzle}); }}
        kernel void store({parameters}, global int4 *coord, global {colour} *in) {{
            {prologue}
            clport_write_image{name_suffix}(image, coord[i].{swizzle}, in[i]{".x" * shape.is_depth}); }}"""
    return (
        render_polyfills(text, [*COMMON_POLYFILLS, get_access_polyfills(shape, suffix, native=native)]) + text
    )


@cache
def build_kernels(queue, shape, suffix, native, options):
    program = cl.Program(queue.context, generate_kernel_source(ImageShape(shape), suffix, native)).build(
        options
    )
    return {kernel.function_name: kernel for kernel in program.all_kernels()}


def encode_format(format):
    return format.order_code << 16 | format.type_code


def create_buffer(queue, array):
    return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ascontiguousarray(array))


class DeviceImage:
    """The device's copy of a model image. In a buffer, guard bytes pad each row and each slice."""

    def __init__(self, queue, model, *, known_format=False, native=False):
        self.queue, self.model = queue, model
        options = f"-DCLPORT_FORMAT={encode_format(model.format)}" if known_format else ""
        self.kernels = build_kernels(queue, model.shape, model.format.suffix, native, options)
        width, height, depth = model.size
        if native:
            self.arguments = [create_native_image(queue.context, model)]
        else:
            layout = np.int32(
                [width, height, depth, encode_format(model.format), width + 3, height + 2, 0, 0]
            )
            self.arguments = [create_buffer(queue, self.pad_pixels(model)), layout]

    @staticmethod
    def pad_pixels(model):
        pixels = np.frombuffer(model.data, np.uint8).reshape(*reversed(model.size), -1)
        return np.pad(pixels, ((0, 1), (0, 2), (0, 3), (0, 0)), constant_values=GUARD_BYTE)

    def read_pixels(self, sampler, coordinates):
        kernel = "load" if sampler is None else "sample" if coordinates.dtype.kind == "f" else "fetch"
        colours = np.empty(coordinates.shape, self.model.format.color_dtype)
        out, points = create_buffer(self.queue, colours), create_buffer(self.queue, coordinates)
        bits = np.uint32(sampler.bits if sampler else 0)
        self.kernels[kernel](self.queue, (len(coordinates),), None, *self.arguments, bits, points, out)
        cl.enqueue_copy(self.queue, colours, out)
        return colours

    def write_pixels(self, coordinates, colours):
        buffers = create_buffer(self.queue, coordinates), create_buffer(self.queue, colours)
        self.kernels["store"](self.queue, (len(coordinates),), None, *self.arguments, *buffers)
        pixels = self.pad_pixels(self.model)
        cl.enqueue_copy(self.queue, pixels, self.arguments[0])
        return pixels


def make_random_image(shape, format, size=None):
    size = size or SIZES[shape]
    rng, count = np.random.default_rng(1), int(np.prod(size))
    if format.storage.kind == "f":
        return ModelImage(shape, size, format, encode_pixels(format, rng.uniform(-2, 2, (count, 4))))
    return ModelImage(shape, size, format, rng.bytes(count * format.pixel_size))


def get_extents(model):
    """Return the size of `model` along each component of a coordinate."""
    width, height, depth = model.size
    return np.array([width, depth if model.shape == "1d_array" else height, depth, 1])


def make_float_coordinates(model, sampler):
    """Return pixel centres, pixel edges, random coordinates and their adjacent floats, over five periods of
    the image.
    """
    rng, size = np.random.default_rng(2), get_extents(model)
    points = np.concatenate([rng.integers(-4 * size, 6 * size, (192, 4)) / 2, rng.random((64, 4)) * size])
    points[::2] = rng.integers(-2, 2 * size + 3, (128, 4)) / 2
    if sampler.addressing is Addressing.NONE:
        points = np.clip(points, 0.51, size - 0.51)
    if sampler.normalized:
        axes = ImageShape(model.shape).axis_count
        points[:, :axes] /= size[:axes]
    points = points.astype(np.float32)
    neighbours = [np.nextafter(points, np.float32(side)) for side in (-1e9, 1e9)]
    # Devices may flush the subnormal neighbours of 0.
    return np.concatenate([points, *(np.where(points == 0, points, other) for other in neighbours)])


def list_pixel_coordinates(model, margin=0):
    ranges = [
        range(-margin, n + margin)
        for n in get_extents(model)[: ImageShape(model.shape).axis_count + ("array" in model.shape)]
    ]
    points = np.int32(list(itertools.product(*ranges)))
    return np.pad(points, ((0, 0), (0, 4 - points.shape[1])))


def assert_reads_agree(image, sampler, coordinates):
    model = image.model
    columns = 1 if "depth" in model.shape else 4
    actual = image.read_pixels(sampler, coordinates)[:, :columns]
    expected = model.read(sampler, coordinates)[:, :columns]
    description = f"{model.shape} {model.format} {sampler}"
    if (sampler or Sampler()).filter is Filter.LINEAR:
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5, err_msg=description)
    elif model.format.order.startswith("s"):
        # The specification defines sRGB through powr, which may be 16 ulp off.
        np.testing.assert_allclose(actual, expected, rtol=16 * 2.0**-23, err_msg=description)
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=description)


def assert_all_samplers_agree(image):
    model = image.model
    for sampler in DEFINED_SAMPLERS:
        if sampler.filter is Filter.NEAREST or model.format.suffix == "f":
            assert_reads_agree(image, sampler, make_float_coordinates(model, sampler))
        if sampler.is_exact:
            margin = 0 if sampler.addressing is Addressing.NONE else 2
            assert_reads_agree(image, sampler, list_pixel_coordinates(model, margin))


def make_test_colours(format, count):
    rng = np.random.default_rng(3)
    if format.suffix != "f":
        wide = rng.integers(-(2**31), 2**32, (count, 4)) >> rng.integers(0, 32, (count, 4))
        return wide.astype(format.color_dtype)
    colours = rng.uniform(-1.3, 1.3, (count, 4)).astype(np.float32)
    ties = [
        (n + 0.5) / max_value
        for max_value in (3, 31, 63, 127, 255, 1023, 32767, 65535)
        for n in (0, 1, 2, -2)
    ]
    special = [0, 1, -1, np.inf, -np.inf, 1e30, 65519.9, 65520, 1 + 2**-11, 3e-8, *ties]
    special += [np.nan] * format.normalized
    if format.order.startswith("s"):
        special = [0, 1, -1, np.inf, -np.inf, 1e30, 0.0031308, np.nan]
    colours[: len(special)] = np.float32(special[:count])[:, None]
    return colours


def assert_stores_agree(image):
    model = image.model
    coordinates = np.random.default_rng(4).permutation(list_pixel_coordinates(model, margin=1))
    colours = make_test_colours(model.format, len(coordinates))
    # Shift, so that the special colours are also written inside the image.
    for shift in (0, len(coordinates) // 2):
        model = model.write(coordinates, np.roll(colours, shift, axis=0))
        actual = image.write_pixels(coordinates, np.roll(colours, shift, axis=0))
        np.testing.assert_array_equal(
            actual, DeviceImage.pad_pixels(model), err_msg=f"{model.shape} {model.format}"
        )


def list_formats(shape):
    return [format for format in FORMATS if (format.order == "DEPTH") == ("depth" in shape)]


def assert_shape_agrees(queue, shape, formats):
    for format in formats:
        image = DeviceImage(queue, make_random_image(shape, format))
        assert_all_samplers_agree(image)
        assert_reads_agree(image, None, list_pixel_coordinates(image.model))
        assert_stores_agree(image)


@parametrize_drivers(*DRIVERS)
def test_every_format_and_sampler_matches_the_model(queue):
    assert_shape_agrees(queue, "2d", list_formats("2d"))


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("shape", [shape for shape in SIZES if shape != "2d"])
def test_every_shape_matches_the_model(queue, shape):
    assert_shape_agrees(queue, shape, list_formats(shape) if "depth" in shape else COMMON_FORMATS[:3])


@pytest.mark.exhaustive
@parametrize_drivers(*DRIVERS)
@pytest.mark.parametrize("shape", SIZES)
def test_every_shape_and_format_matches_the_model(queue, shape):
    assert_shape_agrees(queue, shape, list_formats(shape))


@parametrize_drivers(*DRIVERS)
@pytest.mark.parametrize("format", [*COMMON_FORMATS, *RARE_FORMATS], ids=str)
def test_format_known_at_build_time_matches_the_model(queue, format):
    shape = "2d_depth" if format.order == "DEPTH" else "2d"
    image = DeviceImage(queue, make_random_image(shape, format), known_format=True)
    assert_all_samplers_agree(image)
    assert_stores_agree(image)


@parametrize_drivers(*DRIVERS)
@pytest.mark.parametrize("format", ["R/FLOAT", "RGB/UNORM_SHORT_565"])
def test_3d_filter_of_known_format_matches_the_model_inside_and_at_edges(queue, format):
    for size in (SIZES["3d"], (2, 1, 2)):
        image = DeviceImage(queue, make_random_image("3d", Format.parse(format), size), known_format=True)
        for sampler in DEFINED_SAMPLERS:
            if sampler.addressing is not Addressing.NONE or min(size) > 1:
                assert_reads_agree(image, sampler, make_float_coordinates(image.model, sampler))


@parametrize_drivers(*DRIVERS)
@pytest.mark.parametrize("order", ["R", "RGBA"])
@pytest.mark.parametrize("type_", ["UNORM_INT8", "SNORM_INT8", "UNORM_INT16", "SNORM_INT16", "HALF_FLOAT"])
def test_every_value_of_a_small_channel_reads_exactly(queue, order, type_):
    format, data = Format(order, type_), np.arange(2**16, dtype="<u2").tobytes()
    model = ModelImage("2d", (256, 512 // format.pixel_size, 1), format, data)
    assert_reads_agree(DeviceImage(queue, model), None, list_pixel_coordinates(model))


@parametrize_drivers("intel", "gpu")
def test_single_pixel_image_matches_the_model(queue):
    image = DeviceImage(queue, make_random_image("3d", COMMON_FORMATS[0], size=(1, 1, 1)))
    for sampler in DEFINED_SAMPLERS:
        if sampler.addressing is not Addressing.NONE:
            assert_reads_agree(image, sampler, make_float_coordinates(image.model, sampler))


@parametrize_drivers(*DRIVERS)
@pytest.mark.parametrize(
    ("shape", "known_format"),
    [("2d", False), ("3d", True), pytest.param("3d", False, marks=pytest.mark.exhaustive)],
)
def test_extreme_coordinates_never_access_guard_bytes(queue, shape, known_format):
    size = SIZES[shape]
    model = ModelImage(shape, size, Format("R", "UNORM_INT8"), bytes(int(np.prod(size))))
    image = DeviceImage(queue, model, known_format=known_format)
    floats = [np.nan, np.inf, -np.inf, 3e38, -3e38, 2.0**31, -(2.0**31), 1e-45, 0.5]
    integers = [-(2**31), 2**31 - 1, -1, 2**16, 2**30, 13, 0]
    points = [
        np.array([(*point, 0) for point in itertools.product(values, repeat=3)], dtype)
        for values, dtype in ((floats, "f4"), (integers, "i4"))
    ]
    for modes, coordinates in itertools.product(itertools.product((False, True), Addressing, Filter), points):
        assert not image.read_pixels(Sampler(*modes), coordinates)[:, 0].any(), "a guard byte was read"
    assert not image.read_pixels(None, points[1])[:, 0].any()
    ones = np.ones(points[1].shape, np.float32)
    np.testing.assert_array_equal(
        image.write_pixels(points[1], ones), DeviceImage.pad_pixels(model.write(points[1], ones))
    )


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("addressing", [Addressing.REPEAT, Addressing.MIRRORED_REPEAT])
def test_repeating_without_normalized_coordinates_wraps_pixels(queue, addressing):
    row = np.arange(13, dtype=np.float32)
    image = DeviceImage(queue, ModelImage("1d", (13, 1, 1), COMMON_FORMATS[0], row.tobytes()))
    expected = np.pad(row, 40, "wrap" if addressing is Addressing.REPEAT else "symmetric")
    coordinates = np.repeat(np.arange(-40, 53, dtype=np.int32)[:, None], 4, axis=1)
    for normalized, points in (
        (False, coordinates),
        (True, coordinates),
        (False, coordinates.astype(np.float32) + 0.25),
    ):
        np.testing.assert_array_equal(
            image.read_pixels(Sampler(normalized, addressing), points)[:, 0], expected
        )


@parametrize_drivers(*DRIVERS)
@pytest.mark.parametrize("shape", ["1d", "2d_array", "3d"])
def test_emulated_sampler_on_a_native_image_matches_the_model(queue, shape):
    """PoCL's own border for CL_R has the wrong alpha."""
    for format in map(Format.parse, ["R/FLOAT", "RGBA/FLOAT"]):
        assert_all_samplers_agree(DeviceImage(queue, make_random_image(shape, format), native=True))


@parametrize_drivers("intel", "gpu")
def test_pixels_beyond_4_gib_are_addressed_correctly(queue):
    side, format = 1026, Format.parse("R/FLOAT")
    if queue.device.max_mem_alloc_size < 4 * side**3:
        side, format = 646, Format.parse("RG/FLOAT")  # still past 2^31 bytes
    size = side**3 * format.pixel_size
    pixels, kernels = cl.Buffer(queue.context, 0, size), build_kernels(queue, "3d", "f", False, "")
    layout = np.int32([side, side, side, encode_format(format), side, side, 0, 0])
    coordinates, colour = create_buffer(queue, np.int32([side - 1] * 4)), np.float32([7, 7, 0, 0])
    written, read = create_buffer(queue, colour), create_buffer(queue, colour * 0)
    kernels["store"](queue, (1,), None, pixels, layout, coordinates, written)
    kernels["load"](queue, (1,), None, pixels, layout, np.uint32(0), coordinates, read)
    last = np.zeros(1, np.float32)
    cl.enqueue_copy(queue, last, pixels, src_offset=size - 4)
    cl.enqueue_copy(queue, colour, read)
    assert last[0] == colour[0] == 7


@pytest.mark.parametrize("target", ["cl1.2", "cl3.0-minimal"])
def test_polyfills_need_no_optional_feature(target):
    for suffix in COLOUR_TYPES:
        assert_strictly_valid(
            generate_kernel_source(ImageShape("3d"), suffix, False), target, "-Wall", "-Werror"
        )


def test_a_read_with_known_format_and_sampler_is_one_load():
    text = """kernel void k(global uchar *pixels, int8 layout, int4 at, global float *out) {
        const uint sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        *out = clport_fetch_imagef_3d(clport_image(pixels, layout, 0), sampler, at).x; }"""
    source = render_polyfills(text, [*COMMON_POLYFILLS, get_access_polyfills(ImageShape("3d"), "f")]) + text
    known = f"-DCLPORT_FORMAT={encode_format(Format('R', 'FLOAT'))}"
    code = run_clang("-target", "spir64", "-O2", "-S", "-emit-llvm", "-o", "-", known, source=source).stdout
    assert len(re.findall(r"= load ", code)) == 1
    assert not re.search(r"^\s+(br|switch) ", code, re.MULTILINE)
