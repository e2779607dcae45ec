"""The hatch build hook."""

import sys
import zipfile

import pytest

from tests.support import hosts
from tests.support.command import INVALID_KERNEL, read_directory


def run_hatchling(source, *options, status=0):
    return hosts.run_command(
        sys.executable, "-m", "hatchling", "build", "-t", "wheel", *options, cwd=source, status=status
    )


def test_the_samples_wheel_runs_without_clport(copy_project, tmp_path, queue):
    source = copy_project("hatch")
    before = read_directory(source)
    run_hatchling(source)
    with zipfile.ZipFile(next((source / "dist").glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    script = (
        "import runpy, sys; sys.modules['clport'] = None; runpy.run_module('binning', run_name='__main__')"
    )
    environment = hosts.find_device(queue).get_environment() | {"PYTHONWARNINGS": "ignore"}
    assert (
        hosts.run_command(sys.executable, "-c", script, cwd=tmp_path / "site", environment=environment)
        == "[[2.5, 4.5]]\n"
    )

    (source / "src/binning/kernels/notes.txt").write_bytes(b"mine")
    run_hatchling(source, "--clean-only")
    assert read_directory(source) == before | {"src/binning/kernels/notes.txt": b"mine"}


def test_an_error_in_a_kernel_stops_the_build(copy_project):
    source = copy_project("hatch")
    (source / "kernels/shrink.cl").write_text(INVALID_KERNEL)
    log = run_hatchling(source, status=1)
    assert "shrink.cl:3:12: error" in log
    assert "Traceback" not in log
    assert not list(source.glob("dist/*"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("targets =", "target =", "did you mean targets?"),
        ('["cl3.0-minimal"]', "[]", "targets must name at least one target"),
        ('"src/binning/kernels"', '"../elsewhere"', "output must be a directory inside the project"),
    ],
)
def test_mistakes_in_the_settings_are_named(copy_project, old, new, message):
    settings = copy_project("hatch") / "pyproject.toml"
    settings.write_text(settings.read_text().replace(old, new))
    log = run_hatchling(settings.parent, status=1)
    assert message in log
    assert "Traceback" not in log
