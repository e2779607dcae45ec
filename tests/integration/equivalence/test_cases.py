"""Kernels whose meaning is easy to lose, lowered and run against their originals."""

from pathlib import Path

import pytest

from tests.support.cases import assert_agrees
from tests.support.drivers import parametrize_drivers

CASES = sorted(Path(__file__).with_name("cases").glob("*.cl"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
@parametrize_drivers("intel", "pocl", "gpu")
def test_agrees_with_the_original(queue, path):
    assert_agrees(path.read_text(), queue)
