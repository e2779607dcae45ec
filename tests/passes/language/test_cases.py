"""Compares whole lowered kernels with their originals on Intel's runtime."""

import json
import zlib
from dataclasses import replace
from pathlib import Path

import pytest

from clport import translate
from tests.support.cases import Case, assert_agrees
from tests.support.clang import assert_strictly_valid
from tests.support.drivers import parametrize_drivers

CASES = sorted(Path(__file__).with_name("cases").glob("*.cl"))
RECORDED_DIGESTS = json.loads((CASES[0].parent / "results.json").read_text())
parametrize_cases = pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)


def compute_digest(buffers):
    return f"{zlib.crc32(b''.join(buffer.tobytes() for buffer in buffers.values())):08x}"


def parse_defines(case):
    return dict(option[2:].split("=") for option in case.options if option.startswith("-D"))


@parametrize_cases
@parametrize_drivers("intel", "pocl")
def test_agrees_with_the_original(queue, path):
    assert_agrees(path.read_text(), queue)


@parametrize_cases
@pytest.mark.parametrize("target", ["cl1.1", "nvidia-hopper"])
@parametrize_drivers("gpu")
def test_gpu_result_matches_the_recorded_digest(queue, path, target):
    """NVIDIA's compiler lacks some of these features and gets others wrong, so it cannot be the reference."""
    case = Case.parse(path.read_text())
    if target == "cl1.1":
        case = replace(case, options=(*case.options[1:], "-cl-std=CL1.1"))
    assert (
        compute_digest(case.run_kernel(queue, case.build_lowered(queue, target=target)))
        == RECORDED_DIGESTS[path.stem]
    )


@parametrize_cases
def test_recorded_digest_matches_the_original(queue, path):
    case = Case.parse(path.read_text())
    assert compute_digest(case.run_kernel(queue, case.build_original(queue))) == RECORDED_DIGESTS[path.stem]


@parametrize_cases
@pytest.mark.parametrize("target", ["cl1.2", "cl3.0-minimal"])
def test_output_is_valid_and_translation_is_idempotent(path, target):
    text = path.read_text()
    defines = parse_defines(Case.parse(text))
    output = translate(text, target=target, defines=defines).source
    assert_strictly_valid(output, target)
    assert translate(output, target=target, defines=defines).source == output


@parametrize_cases
def test_full_target_changes_nothing(path):
    text = path.read_text()
    assert translate(text, target="full", defines=parse_defines(Case.parse(text))).source == text
