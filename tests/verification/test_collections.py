"""Real kernels whose sound outputs are easy to fail."""

import pytest

import clport
from tests.support.corpora import get_kernel_directory


@pytest.mark.exhaustive
def test_rounding_that_reaches_a_channel_of_zero_is_no_failure(queue):
    """One of these turns RGB into HSL and back, which leaves 3e-7 in a black channel under some builds."""
    translation = clport.translate(get_kernel_directory("darktable") / "blendop.cl", "cl3.0-minimal")
    report = clport.verify(translation, device="Intel")
    assert report.verified, [kernel.reason for kernel in report.kernels]
