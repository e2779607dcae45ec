"""Tests the image model against values derived from the specification."""

import numpy as np
import pytest

from clport.verification.model import FORMATS, Format, ModelImage, Sampler, decode_pixels, encode_pixels

ROW = ModelImage("1d", (4, 1, 1), Format("R", "FLOAT"), np.float32([10, 20, 30, 40]).tobytes())


@pytest.mark.parametrize(
    ("sampler", "coordinates", "red"),
    [
        ("CLAMP_TO_EDGE/NEAREST", [-0.1, 0.99, 1, 1e30], [10, 10, 20, 40]),
        ("CLAMP/NEAREST", [-0.1, 3.99, 4], [0, 40, 0]),
        ("CLAMP/LINEAR", [0, 0.5, 1.25, 4], [5, 10, 17.5, 20]),
        ("NORMALIZED/REPEAT/NEAREST", [-0.1, 1.3, -1e-10], [40, 20, 10]),
        ("NORMALIZED/REPEAT/LINEAR", [0, 1.25], [25, 15]),
        ("NORMALIZED/MIRRORED_REPEAT/NEAREST", [-0.1, 1, 1.3, 2.3], [10, 40, 30, 20]),
        ("NORMALIZED/MIRRORED_REPEAT/LINEAR", [0, 1, 1.25], [10, 40, 35]),
    ],
)
def test_reads_apply_addressing_and_filtering(sampler, coordinates, red):
    assert ROW.read(Sampler.parse(sampler), np.float32(coordinates))[:, 0].tolist() == red


@pytest.mark.parametrize(
    ("format", "color", "stored"),
    [
        ("BGRA/UNORM_INT8", [1, 0.5, -3, np.nan], "0080ff00"),
        ("RG/SNORM_INT8", [-2, 1, 0, 0], "807f"),
        ("RGB/UNORM_SHORT_565", [1, 0, 1 / 31, 0], "01f8"),
        ("RGBA/UNORM_INT_101010_2", [1, 0, 0, 1 / 3], "0100c0ff"),
        ("sRGBA/UNORM_INT8", [0.5, 0.002, 2, 0.5], "bc07ff80"),
        ("RA/SIGNED_INT8", [300, 1, 2, -300], "7f80"),
        ("A/HALF_FLOAT", [0, 0, 0, 1e6], "007c"),
    ],
)
def test_encodes_colors_by_the_conversion_rules(format, color, stored):
    assert encode_pixels(Format.parse(format), [color]).hex() == stored


def test_a_layer_is_rounded_to_even_and_clamped():
    layers = ModelImage("1d_array", (1, 1, 4), ROW.format, ROW.data)
    coordinates = np.float32([[0, 0.5], [0, 1.5], [0, 9]])
    assert layers.read(Sampler.parse("CLAMP"), coordinates)[:, 0].tolist() == [10, 30, 40]


def test_the_border_is_opaque_only_without_alpha():
    assert [Format(order, "FLOAT").border[3] for order in ("R", "RG", "Rx", "RGBA")] == [1, 1, 0, 0]


@pytest.mark.parametrize("format", FORMATS, ids=str)
def test_what_was_read_is_stored_unchanged(format):
    colors = decode_pixels(format, np.random.default_rng(1).bytes(64 * format.pixel_size))
    np.testing.assert_array_equal(decode_pixels(format, encode_pixels(format, colors)), colors)
