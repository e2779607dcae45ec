"""Each of piglit's API and image tests that passes on PoCL passes under the layer without images."""

import pytest

from ..support import piglit
from ..support.corpora import get_kernel_directory
from ..support.vendors import make_icd_environment
from .layers import make_layer_environment


def compare_with_native(runs):
    """Return how many of `runs` pass under the layer, and the logs of the others that pass natively."""
    outcomes = {run: piglit.run_binary(*run, make_layer_environment("no-images")) for run in runs}
    failed = [run for run in runs if not outcomes[run].passed]
    logs = {
        str(run): outcomes[run].log
        for run in failed
        if piglit.run_binary(*run, make_icd_environment("pocl")).passed
    }
    return len(runs) - len(failed), logs


def test_api_tests_pass():
    programs = sorted((get_kernel_directory("piglit") / "bin").glob("cl-api-*"))
    passing, failed = compare_with_native([(program.name, ()) for program in programs])
    assert failed == {}
    assert passing >= 30


def test_image_and_sampler_tests_pass():
    tests = [
        test
        for test in piglit.list_program_tests()
        if "image" in test.path.name or "sampler" in test.path.name
    ]
    passing, failed = compare_with_native([("cl-program-tester", (test.path,)) for test in tests])
    assert failed == {}
    assert passing >= 4


@pytest.mark.exhaustive
def test_custom_programs_pass():
    programs = sorted((get_kernel_directory("piglit") / "bin").glob("cl-custom-*"))
    passing, failed = compare_with_native([(program.name, ()) for program in programs])
    assert failed == {}
    assert passing >= 4  # The fifth fails on PoCL itself, in clCreateSubBuffer.
