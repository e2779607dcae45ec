"""A lowered image or sampler has the size of a native handle."""

import pytest

from tests.support.cases import assert_agrees
from tests.support.drivers import parametrize_drivers

SOURCE = """
// target: cl3.0-minimal
// args: in2:R/FLOAT out3:R/FLOAT sampler:NORMALIZED/REPEAT/LINEAR zero:int32
// size: 1
typedef image2d_t picture_t;
#define SIZE_OF(operand) sizeof(operand)
int get_size(read_only image2d_t image) { return sizeof image; }
kernel void k(read_only image2d_t in, write_only image3d_t volume, sampler_t sampler, global int *out) {
    *out++ = sizeof(image2d_t);
    *out++ = sizeof(write_only image3d_t);
    *out++ = sizeof(image1d_array_t);
    *out++ = sizeof(picture_t);
    *out++ = sizeof(sampler_t);
    *out++ = SIZE_OF(volume) + SIZE_OF(*out);
    *out++ = sizeof(sampler);
    *out++ = __alignof__(image2d_t);
    *out++ = get_size(in);
}"""


@parametrize_drivers("pocl", "gpu")
@pytest.mark.parametrize("target", ["cl3.0-minimal", "cl1.1"])
def test_sizes_match_the_original(queue, target):
    assert_agrees(SOURCE, queue, target=target)
