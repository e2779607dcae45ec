"""Compare random sequences of API calls on Intel's runtime with the same calls under the layer."""

import difflib
import re

import pytest

from ..support.vendors import make_icd_environment
from .layers import build_test_layer, make_layer_environment

pytestmark = pytest.mark.exhaustive
LANGUAGE_FEATURES = ["fp64", "work-group-functions"]
SETTINGS = {
    "no-images": {"without": ["images", *LANGUAGE_FEATURES]},
    "writes-to-buffers": {"without": ["3d-image-writes", *LANGUAGE_FEATURES], "image_writes": "buffer"},
    "writes-to-slices": {"without": ["3d-image-writes", *LANGUAGE_FEATURES], "image_writes": "slices"},
}


@pytest.fixture
def find_differences(run):
    """A function that runs the range `seeds` natively and in `environment`, and returns each seed's diff."""

    def run_seeds(seeds, environment, build):
        log = run("random_calls", environment, build, seeds.start, len(seeds))
        _, *traces = re.split(r"^seed \d+\n", log[: log.index("all hold")], flags=re.MULTILINE)
        return [trace.splitlines() for trace in traces]

    def find(seeds, environment, build):
        expected_traces = run_seeds(seeds, make_icd_environment("intel"), "plain")
        traces = zip(seeds, expected_traces, run_seeds(seeds, environment, build), strict=True)
        return {
            seed: "\n".join(difflib.unified_diff(expected, actual, "native", "layer", lineterm=""))
            for seed, expected, actual in traces
            if expected != actual
        }

    return find


@pytest.mark.parametrize(
    ("name", "seeds"),
    [
        pytest.param("writes-to-slices", range(100), marks=pytest.mark.ci),
        ("writes-to-buffers", range(100, 2000)),
        ("writes-to-slices", range(2000, 3500)),
        ("no-images", range(3500, 5000)),
    ],
    ids=str,
)
def test_sequences_give_the_native_statuses_and_bytes(find_differences, name, seeds):
    assert (
        find_differences(seeds, make_layer_environment("intel", "address", **SETTINGS[name]), "address") == {}
    )


def test_the_comparison_finds_lost_copies(find_differences, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("OPENCL_LAYERS", build_test_layer("mock_driver"))
        environment = make_layer_environment("intel", **SETTINGS["writes-to-buffers"])
    assert find_differences(range(20), environment | {"MOCK_LOSES_COPIES": "1"}, "plain")
