"""Files that options name: reports, depfiles and saved profiles."""

import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from clport.targets import discovery

from ..support.command import PORTABLE_KERNEL, invoke_clport, write_files
from ..support.drivers import report_missing_dependency

TRANSLATE = ("translate", "k.cl", "-o", "out", "-t", "cl1.2", "--no-verify", "-j1")
WRITERS = [
    *((*TRANSLATE, option) for option in ("--html", "--junit", "--depfile")),
    ("check", "k.cl", "-t", "cl1.2", "-j1", "--sarif"),
    ("devices", "--device=oclgrind", "--save"),
]
parametrize_writers = pytest.mark.parametrize("command", WRITERS, ids=[command[-1] for command in WRITERS])


@pytest.fixture(autouse=True)
def prepare_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"k.cl": PORTABLE_KERNEL})
    # Probing the drivers again for every saved profile would take seconds.
    enumerate_devices = discovery.enumerate_devices
    monkeypatch.setattr(discovery, "enumerate_devices", lambda refresh=False: enumerate_devices())


@parametrize_writers
def test_symbolic_link_and_permissions_are_preserved(command):
    Path("real").touch(0o600)
    Path("link").symlink_to("real")
    assert [invoke_clport(*command, "link").returncode for _ in range(2)] == [0, 0]
    assert Path("link").is_symlink()
    assert Path("real").stat().st_size > 0
    assert stat.S_IMODE(Path("real").stat().st_mode) == 0o600


@parametrize_writers
def test_content_is_written_to_a_pipe(command):
    invoke_clport(*command, "file")
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert invoke_clport(*command, "pipe").returncode == 0
        assert pipe.read() == Path("file").read_bytes()
    assert Path("pipe").is_fifo()


@parametrize_writers
def test_overwriting_a_user_file_requires_force(command):
    write_files(Path(), {"notes": "how I use clport\n"})
    refused = invoke_clport(*command, "notes")
    assert (refused.returncode, Path("notes").read_text()) == (2, "how I use clport\n")
    assert "notes" in refused.stderr
    assert "--force" in refused.stderr
    assert invoke_clport(*command, "notes", "--force").returncode == 0
    assert "how I use" not in Path("notes").read_text()


@pytest.mark.parametrize("character", ";|=%")
def test_depfile_tracks_a_source_with_special_characters(character):
    source, make = f"a{character}b.cl", shutil.which("make") or report_missing_dependency("make")
    write_files(Path(), {source: PORTABLE_KERNEL, "Makefile": "out/clport.json:\n\ttrue\ninclude k.d\n"})
    invoke_clport("translate", source, *TRANSLATE[2:], "--depfile", "k.d")
    for time, status in ((1000, 0), (2**32, 1)):
        os.utime(source, (time, time))
        assert subprocess.run([make, "-q", "out/clport.json"], check=False).returncode == status
