"""A capture is complete however the program's processes end, and wherever the disk is full."""

import os
import stat
import subprocess
import time

import pytest

from ..layer.layers import build_process_host
from ..support.command import run_clport
from ..support.programs import CLPORT_RUN
from ..support.vendors import make_icd_environment

pytestmark = [pytest.mark.exhaustive, pytest.mark.ci]


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name, value in make_icd_environment("rusticl").items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("CPPFLAGS", f"{os.environ.get('CPPFLAGS', '')} -O0")


def wait_for_settings(tmp_path):
    """Return the settings of the capture in `tmp_path`, once its spool has been deleted."""
    deadline = time.monotonic() + 120
    while any(tmp_path.glob(".clport-spool-*")):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return (tmp_path / "caught/clport.toml").read_text()


def test_daemon_is_captured_after_the_command_returns(tmp_path):
    os.mkfifo("start")
    script = f"(read line <start; exec {build_process_host()} build) >/dev/null 2>&1 &"
    assert "still run" in run_clport("run", "--capture", "caught", "sh", "-c", script).stderr
    (tmp_path / "start").write_text("\n")
    assert '[[launch."add_1.cl:add_1"]]' in wait_for_settings(tmp_path)


def test_capture_survives_sigkill_and_is_private(tmp_path):
    command = [*CLPORT_RUN, "--capture", "caught", build_process_host(), "build", "wait"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0) as process:
        assert process.stdout.readline() == b"waiting\n"
        os.killpg(process.pid, 9)
    assert '[[launch."add_1.cl:add_1"]]' in wait_for_settings(tmp_path)
    run_clport("translate", "caught", "-o", "out", "-t", "cl1.2", "--host=none", "-j1")
    paths = [tmp_path / "caught", *tmp_path.glob("caught/**/*"), tmp_path / "out/add_1.cl.record"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o700, 0o600}


def test_full_temporary_and_cache_directories_lose_nothing(tmp_path):
    (tmp_path / "full").mkdir()
    fill = 'mount -t tmpfs -o size=16k none full && { cat /dev/zero >full/filler; exec "$@"; }'
    namespace = ["unshare", "--map-root-user", "--mount", "sh", "-c", fill, "sh"]
    if subprocess.run([*namespace, "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs a mount namespace")
    variables = [f"{name}={tmp_path}/full" for name in ("TMPDIR", "CLPORT_CACHE_DIR", "XDG_DATA_HOME")]
    subprocess.run(
        [*namespace, "env", *variables, *CLPORT_RUN, "--capture", "caught", build_process_host(), "build"],
        check=True,
    )
    assert '[[launch."add_1.cl:add_1"]]' in wait_for_settings(tmp_path)
