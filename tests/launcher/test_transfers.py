"""Test copies, fills and maps of image handles against NumPy slices and against the driver's own."""

import numpy as np
import pyopencl as cl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clport import launcher
from clport.verification.model import FORMATS, encode_pixels

from ..support.drivers import get_queue, parametrize_drivers
from .handwritten import (
    KERNELS,
    R_FLOAT,
    READ_WRITE,
    create_image_from_array,
    launch_add,
    make_volume,
    read_image,
)

SHAPE = (13, 7, 5)
COPY = READ_WRITE | cl.mem_flags.COPY_HOST_PTR


def make_slices(origin, region):
    return tuple(slice(start, start + size) for start, size in zip(origin, region, strict=True))[::-1]


@st.composite
def draw_regions(draw, shape=SHAPE):
    """Draw a region, and two origins at which it fits in `shape`."""
    region = tuple(draw(st.just(size) | st.integers(1, size)) for size in shape)
    origins = [tuple(draw(st.integers(0, s - r)) for s, r in zip(shape, region, strict=True)) for _ in "ab"]
    return region, *origins


def create_image_in_state(queue, state, seed):
    """Return an image of `make_volume(seed)` in `state`: the storage that a kernel left, or the
    caller's own.
    """
    data = make_volume(seed=seed)
    if state == "pyopencl":
        return create_image_from_array(queue, data, cl.create_image)
    if state == "pitched":
        padded = np.pad(data, [(0, 0), (0, 2), (0, 3)])
        flags = READ_WRITE | cl.mem_flags.USE_HOST_PTR
        return launcher.create_image(queue.context, flags, R_FLOAT, SHAPE, padded.strides[1::-1], padded)
    source = create_image_from_array(queue, data)
    image = launcher.create_image(queue.context, READ_WRITE, R_FLOAT, SHAPE)
    launch_add(queue, "native_buffer" if state == "native" else state, source, image, 0)
    return source if state == "native" else image


states = st.sampled_from([*KERNELS, "native", "pitched", "pyopencl"])
parametrize_driver_names = pytest.mark.parametrize(
    "driver", ["intel", "pocl", pytest.param("gpu", marks=pytest.mark.gpu)]
)


@parametrize_driver_names
@given(states, draw_regions(), st.integers(0, 3), st.integers(0, 2))
def test_copies_host_regions_with_pitches(driver, state, placement, row_padding, slice_padding):
    queue = get_queue(driver)
    region, first_origin, second_origin = placement
    image, expected = create_image_in_state(queue, state, 0), make_volume()
    host = make_volume((region[0] + row_padding, region[1] + slice_padding, region[2]), seed=1)
    inner, pitches = make_slices((0, 0, 0), region), host.strides[1::-1]

    launcher.enqueue_copy(queue, image, host, origin=first_origin, region=region, pitches=pitches)
    expected[make_slices(first_origin, region)] = host[inner]
    np.testing.assert_array_equal(read_image(queue, image), expected)

    expected_host = host.copy()
    expected_host[inner] = expected[make_slices(second_origin, region)]
    launcher.enqueue_copy(queue, host, image, origin=second_origin, region=region, pitches=pitches)
    np.testing.assert_array_equal(host, expected_host)


@parametrize_driver_names
@pytest.mark.parametrize("state", [*KERNELS, "native", "pitched"])
@pytest.mark.parametrize("is_blocking", [True, False])
def test_a_slice_pitch_need_not_be_whole_rows(driver, state, is_blocking):
    queue = get_queue(driver)
    image, expected, host = create_image_in_state(queue, state, 0), make_volume(), make_volume((40,), seed=1)
    placement = {"region": (3, 3, 3), "pitches": (16, 52), "is_blocking": is_blocking}
    pixels = np.lib.stride_tricks.as_strided(host, (3, 3, 3), (52, 16, 4))
    launcher.enqueue_copy(queue, image, host, origin=(1, 2, 1), **placement).wait()
    expected[make_slices((1, 2, 1), (3, 3, 3))] = pixels
    np.testing.assert_array_equal(read_image(queue, image), expected)

    launcher.enqueue_copy(queue, host, image, origin=(2, 1, 2), **placement).wait()
    np.testing.assert_array_equal(pixels, expected[make_slices((2, 1, 2), (3, 3, 3))])
    np.testing.assert_array_equal(host[[3, 12, 25, 39]], make_volume((40,), seed=1)[[3, 12, 25, 39]])
    created = launcher.create_image(queue.context, COPY, R_FLOAT, (3, 3, 3), (16, 52), host)
    np.testing.assert_array_equal(read_image(queue, created), pixels)


@parametrize_driver_names
@given(states, draw_regions(), st.integers(0, 9))
def test_copies_regions_through_a_buffer(driver, state, placement, skipped):
    queue = get_queue(driver)
    region, first_origin, second_origin = placement
    image, expected = create_image_in_state(queue, state, 0), make_volume()
    buffer = cl.Buffer(queue.context, READ_WRITE, 4 * (skipped + int(np.prod(region))))
    launcher.enqueue_copy(queue, buffer, image, offset=4 * skipped, origin=first_origin, region=region)
    packed = np.empty(buffer.size // 4, np.float32)
    launcher.enqueue_copy(queue, packed, buffer)
    np.testing.assert_array_equal(packed[skipped:], expected[make_slices(first_origin, region)].ravel())

    launcher.enqueue_copy(queue, image, buffer, offset=4 * skipped, origin=second_origin, region=region)
    expected[make_slices(second_origin, region)] = make_volume()[make_slices(first_origin, region)]
    np.testing.assert_array_equal(read_image(queue, image), expected)


@parametrize_driver_names
@settings(max_examples=150)
@given(states, states, draw_regions())
def test_copies_regions_between_images(driver, source_state, dest_state, placement):
    queue = get_queue(driver)
    region, first_origin, second_origin = placement
    source, dest, expected = (
        create_image_in_state(queue, source_state, 1),
        create_image_in_state(queue, dest_state, 0),
        make_volume(),
    )
    launcher.enqueue_copy(
        queue, dest, source, src_origin=first_origin, dest_origin=second_origin, region=region
    )
    expected[make_slices(second_origin, region)] = make_volume(seed=1)[make_slices(first_origin, region)]
    np.testing.assert_array_equal(read_image(queue, dest), expected)


@parametrize_driver_names
@given(states, draw_regions())
def test_mapping_sees_fill_and_writes_back(driver, state, placement):
    queue = get_queue(driver)
    region, first_origin, second_origin = placement
    image, expected = create_image_in_state(queue, state, 0), make_volume()
    launcher.enqueue_fill_image(queue, image, np.float32([-3, 0, 0, 0]), first_origin, region)
    expected[make_slices(first_origin, region)] = -3

    flags = cl.map_flags.READ | cl.map_flags.WRITE
    _, _, row, slice_ = launcher.enqueue_map_image(
        queue, image, cl.map_flags.READ, second_origin, region, 1, "f4"
    )
    mapped, *_ = launcher.enqueue_map_image(
        queue, image, flags, second_origin, region, region[::-1], np.float32, strides=(slice_, row, 4)
    )
    with mapped.base:
        np.testing.assert_array_equal(mapped, expected[make_slices(second_origin, region)])
        mapped += 1
    expected[make_slices(second_origin, region)] += 1
    result = create_image_from_array(queue, make_volume())
    launch_add(queue, "native_buffer", image, result, 0)
    np.testing.assert_array_equal(read_image(queue, result), expected)


def test_large_fill_repeats_its_pattern(queue):
    shape = 1100, 1000, 3
    image, expected = create_image_from_array(queue, make_volume(shape)), make_volume(shape)
    launcher.enqueue_fill_image(queue, image, np.float32([7, 0, 0, 0]), (1, 1, 1), (1098, 998, 2))
    expected[1:, 1:-1, 1:-1] = 7
    np.testing.assert_array_equal(read_image(queue, image), expected)


def test_fill_colours_in_every_format(queue):
    random = np.random.default_rng(0)
    for model in FORMATS:
        image_format = cl.ImageFormat(model.order_code, model.type_code)
        assert launcher.get_pixel_size(image_format) == model.pixel_size
        image = launcher.create_image(queue.context, READ_WRITE, image_format, (3, 2))
        colours = random.uniform(-1.3, 1.3, (3, 4))
        if model.color_dtype.kind == "f":
            colours[0] = np.inf, 0.5, -np.inf, 1e9
        else:
            colours = (colours * [[100], [4e4], [1e9]]).astype(np.int64)
        for colour in colours.astype(model.color_dtype):
            launcher.enqueue_fill_image(queue, image, colour, (0, 0), (3, 2))
            stored = bytearray(image.size)
            launcher.enqueue_copy(queue, stored, image, origin=(0, 0), region=(3, 2))
            assert stored == encode_pixels(model, [colour] * 6), (model, colour)


@parametrize_drivers("intel", "rusticl", "gpu")
@pytest.mark.parametrize(
    ("shape", "is_array"), [((13,), False), ((13, 5), True), ((13, 7), False), (SHAPE, True), (SHAPE, False)]
)
def test_copies_regions_of_every_image_type(queue, shape, is_array):
    expected = make_volume(shape)
    image = launcher.create_image(queue.context, COPY, R_FLOAT, shape, hostbuf=expected, is_array=is_array)
    origin, region = (2,) * len(shape), (3,) * len(shape)
    flat = create_image_from_array(queue, make_volume((13, 7), seed=1))
    launcher.enqueue_copy(queue, image, make_volume(region, seed=2), origin=origin, region=region)
    launcher.enqueue_copy(queue, image, flat, src_origin=(5, 1), dest_origin=(0, 0), region=region[:2])
    expected[make_slices(origin, region)] = make_volume(region, seed=2)
    rows = 3 if len(shape) > 1 else 1
    expected.reshape(-1, 13)[:rows, :3] = make_volume((13, 7), seed=1)[1 : 1 + rows, 5:8]
    np.testing.assert_array_equal(read_image(queue, image), expected)


@pytest.mark.parametrize(
    ("shape", "is_array"), [((13,), False), ((13, 7), False), (SHAPE, True), (SHAPE, False)]
)
def test_attributes_match_native_image(queue, shape, is_array):
    arguments = queue.context, READ_WRITE, R_FLOAT, shape, None, None, is_array
    handle, native = launcher.create_image(*arguments), cl.create_image(*arguments)
    names = "type flags size context width height depth array_size element_size row_pitch slice_pitch format"
    for name in names.split():
        assert getattr(handle, name) == getattr(native, name), name
    assert handle.get_image_info(cl.image_info.WIDTH) == 13
    assert handle.get_info(cl.mem_info.TYPE) == native.type


def test_initial_pixels_with_pitches_are_copied_at_once(queue):
    host = make_volume((16, 9, 5))
    expected = host[:, :7, :13].copy()
    image = launcher.create_image(queue.context, COPY, R_FLOAT, SHAPE, host.strides[1::-1], host)
    host[:] = 0
    np.testing.assert_array_equal(read_image(queue, image), expected)


def test_an_image_from_a_buffer_shares_its_memory(queue):
    buffer = cl.Buffer(queue.context, COPY, hostbuf=make_volume((20,)))
    image = launcher.create_image(queue.context, READ_WRITE, R_FLOAT, (13,), buffer=buffer)
    launcher.enqueue_fill_image(queue, image, np.float32([1, 0, 0, 0]), (3,), (4,))
    expected, result = make_volume((20,)), np.empty(20, np.float32)
    expected[3:7] = 1
    cl.enqueue_copy(queue, result, buffer)
    np.testing.assert_array_equal(result, expected)


@parametrize_drivers("intel", "gpu")
def test_addresses_pixels_past_two_gibibytes(queue):
    shape = 1024, 1024, 520
    image = launcher.create_image(queue.context, READ_WRITE, R_FLOAT, shape)
    origin, region = (1000, 1000, 517), (4, 3, 2)
    launcher.enqueue_copy(queue, image, make_volume(region), origin=origin, region=region)
    launch_add(queue, "buffer_buffer", image, image, 1, size=region, global_offset=origin)
    result = np.empty_like(make_volume(region))
    launcher.enqueue_copy(queue, result, image, origin=origin, region=region)
    np.testing.assert_array_equal(result, make_volume(region) + 1)


def test_rejects_invalid_transfers(queue):
    image, full_region = create_image_from_array(queue, make_volume()), {"origin": (0, 0, 0), "region": SHAPE}
    with pytest.raises(cl.LogicError, match="not inside a 13 x 7 x 5"):
        launcher.enqueue_copy(queue, image, make_volume(), origin=(1, 0, 0), region=SHAPE)
    with pytest.raises(cl.LogicError, match="takes 1820 bytes from offset 0, of 364"):
        launcher.enqueue_copy(queue, make_volume()[0], image, **full_region)
    with pytest.raises(cl.LogicError, match="too small"):
        launcher.enqueue_copy(queue, image, make_volume(), pitches=(8,), **full_region)
    with pytest.raises(ValueError, match="not contiguous"):
        launcher.enqueue_copy(queue, image, make_volume((26, 7, 5))[..., ::2], **full_region)
    integers = cl.ImageFormat(cl.channel_order.R, cl.channel_type.SIGNED_INT32)
    other = launcher.create_image(queue.context, READ_WRITE, integers, SHAPE)
    with pytest.raises(cl.LogicError, match="IMAGE_FORMAT_MISMATCH"):
        launcher.enqueue_copy(queue, image, other, src_origin=(0,), dest_origin=(0,), region=SHAPE)
    np.testing.assert_array_equal(read_image(queue, image), make_volume())


@pytest.mark.parametrize(
    ("flags", "image_format", "shape", "status"),
    [
        (READ_WRITE, R_FLOAT, (0, 4), "INVALID_IMAGE_SIZE"),
        (READ_WRITE, R_FLOAT, (2**20, 2**20, 2**10), "INVALID_IMAGE_SIZE"),
        (READ_WRITE, cl.ImageFormat(cl.channel_order.R, 0x10D4), (4, 4), "INVALID_IMAGE_FORMAT_DESCRIPTOR"),
        (COPY, R_FLOAT, (4, 4), "INVALID_HOST_PTR"),
    ],
)
def test_rejects_invalid_images(queue, flags, image_format, shape, status):
    with pytest.raises(cl.LogicError, match=status):
        launcher.create_image(queue.context, flags, image_format, shape)


def test_rejects_misaligned_host_memory(queue):
    misaligned = np.zeros(17, np.float32).view(np.uint8)[1:]
    with pytest.raises(cl.LogicError, match="multiple of 4 bytes"):
        launcher.create_image(queue.context, cl.mem_flags.USE_HOST_PTR, R_FLOAT, (4, 4), hostbuf=misaligned)
