"""The directory in released/, which release 0263b33 captured, opens with all its content."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

from clport.capture import directory
from clport.capture.settings_writer import extend_settings
from clport.capture.sources import CapturedSource
from clport.project.settings.loading import SettingsFinder

from ..support.command import invoke_clport

RELEASED = Path(__file__).with_name("released")
VARIANTS = ["-DT=float -I headers/1", "-DT=int -I headers/1"]


@pytest.fixture
def capture_directory(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "captured")


def test_settings_are_encoded_as_they_were_stored(capture_directory):
    directory.check_capture_directory(capture_directory)
    settings = SettingsFinder().find_settings(capture_directory)
    sources = list(directory._load_existing_sources(settings))
    assert sources == [CapturedSource("scale.cl", ((RELEASED / "scale.cl").read_bytes(),), VARIANTS)]
    launches = {f"{launch.pattern}:{launch.kernel}": launch.table for launch in settings.launches}
    text = extend_settings(directory._INITIAL_SETTINGS, sources, launches, settings.path)
    assert tomllib.loads(text) == tomllib.loads((RELEASED / "clport.toml").read_text())


def test_captured_launches_are_verified(capture_directory, tmp_path):
    options = ("-t", "cl1.2", "--device=oclgrind", "--host=none", "--json", "-j1")
    result = invoke_clport("translate", capture_directory, "-o", tmp_path / "out", *options)
    (file,) = json.loads(result.stdout)["files"]
    assert file["diagnostics"] == []
    assert [(kernel["variant"], kernel["name"], kernel["verdict"]) for kernel in file["kernels"]] == [
        (variant, name, "verified") for variant in ("-DT=float", "-DT=int") for name in ("scale", "look")
    ]
