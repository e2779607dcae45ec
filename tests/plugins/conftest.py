"""Sample projects, copied to where they may be built and changed."""

import os
import shutil
import sys
from pathlib import Path

import pytest

PROJECTS = Path(__file__).parents[2] / "samples/projects"


@pytest.fixture
def copy_project(tmp_path, monkeypatch):
    """Return a function that copies a sample project. clport is on PATH, and no driver is visible."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (tmp_path / "no drivers").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "no drivers"))
    return lambda name, directory="my project": Path(shutil.copytree(PROJECTS / name, tmp_path / directory))
