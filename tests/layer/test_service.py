"""The service leaves the host's descriptors and children alone, and it and its cache recover from faults."""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from ..support import hosts
from ..support.command import write_files
from .conftest import SANITIZER_ENVIRONMENT
from .layers import PROGRAMS, build_process_host, make_layer_environment

COUNTING_PYTHON = f'#!/bin/sh\necho >>"$0.starts"\nexec {sys.executable} "$@"\n'


@pytest.fixture
def make_environment(tmp_path):
    """Return a factory of the layer's environment, with an empty cache and counted service starts."""
    write_files(tmp_path, {"python": COUNTING_PYTHON})
    (tmp_path / "python").chmod(0o755)
    variables = {"CLPORT_PYTHON": f"{tmp_path}/python", "CLPORT_LAYER_CACHE": f"{tmp_path}/cache/responses"}
    return lambda driver="rusticl", build="plain": make_layer_environment(driver, build) | variables


def count_starts(tmp_path):
    return (tmp_path / "python.starts").read_text().count("\n")


def start_host(environment, *steps):
    return subprocess.Popen(
        [build_process_host(), *steps],
        env=os.environ | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    )


def find_service(host):
    """Return the service that `host` started, which has its process ID as an argument."""
    arguments = ["clport.layer.service", str(host.pid)]
    (service,) = (
        item for item in psutil.process_iter(["cmdline"]) if (item.info["cmdline"] or [])[-2:] == arguments
    )
    return service


def test_one_service_outlasts_closed_descriptors_and_holds_none_of_the_host(make_environment, tmp_path):
    write_files(tmp_path, {"foreign/json.py": "raise SystemExit"})
    other_python = {"PYTHONPATH": f"{tmp_path}/foreign", "PYTHONHOME": f"{tmp_path}/foreign"}
    steps = ("build", "check-leftovers", "wait", "reuse-descriptors", "close-streams", "build")
    with start_host(make_environment() | other_python, *steps) as host:
        assert host.stdout.readline() == b"waiting\n"
        service = find_service(host)
        targets = {
            str(path.readlink()).partition(":")[0] for path in Path(f"/proc/{service.pid}/fd").iterdir()
        }
        assert targets == {os.devnull, "socket"}
        host.stdin.write(b"\n")
    assert (host.returncode, count_starts(tmp_path)) == (0, 1)
    service.wait(30)


@pytest.mark.exhaustive
@pytest.mark.ci
@pytest.mark.parametrize("first_step", ["close-streams", "become-subreaper"])
def test_starting_the_service_leaves_no_socket_child_or_signal(make_environment, first_step):
    hosts.run_command(
        build_process_host(), first_step, "build", "check-leftovers", environment=make_environment()
    )


@pytest.mark.exhaustive
@pytest.mark.ci
def test_translation_continues_after_the_service_dies_and_the_cache_is_deleted(make_environment, tmp_path):
    environment = make_environment() | {"CLPORT_CACHE_DIR": f"{tmp_path}/cache"}
    with start_host(environment, "build", *["wait", "build"] * 3) as host:
        for is_killed in (False, True, True):
            assert host.stdout.readline() == b"waiting\n"
            if is_killed:
                find_service(host).kill()
            else:
                shutil.rmtree(tmp_path / "cache")
            host.stdin.write(b"\n")
    assert (host.returncode, count_starts(tmp_path)) == (0, 3)


@pytest.mark.exhaustive
@pytest.mark.ci
def test_a_request_survives_two_failed_starts(make_environment, tmp_path):
    failing_starts = 'echo >>"$0.starts"\ncase $(wc -l <"$0.starts") in 2|3) exit 1;; esac\n'
    write_files(tmp_path, {"python": f'#!/bin/sh\n{failing_starts}exec {sys.executable} "$@"\n'})
    hosts.run_command(build_process_host(), "become-subreaper", "build", environment=make_environment())
    assert count_starts(tmp_path) == 4


@pytest.mark.exhaustive
@pytest.mark.ci
def test_cache_hits_on_intel_is_private_and_replaces_damaged_entries(make_environment, tmp_path):
    def run_host():
        hosts.run_command(build_process_host(), "build", environment=make_environment("intel"))
        return count_starts(tmp_path)

    assert [run_host(), run_host()] == [1, 1]
    paths = [tmp_path / "cache", *(tmp_path / "cache").rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o700, 0o600}
    entries = {path: path.read_bytes() for path in paths if path.is_file() and path.stat().st_size}
    for path, content in entries.items():
        path.write_bytes(content[:-4] + bytes([content[-4] ^ 1]) + content[-3:])
    assert run_host() == 2
    assert {path: path.read_bytes() for path in entries} == entries


@pytest.mark.exhaustive
def test_client_passes_the_sanitizers(make_environment, tmp_path):
    program = hosts.build_program(
        tmp_path / "host", "-std=c11", *hosts.SANITIZER_FLAGS, PROGRAMS / "process.c"
    )
    environment = make_environment("pocl", "address") | SANITIZER_ENVIRONMENT
    for _ in ("cold", "warm"):
        log = hosts.run_command(
            "setarch", "--addr-no-randomize", program, "build", "reuse-descriptors", environment=environment
        )
        assert "in clport_" not in log


def test_host_may_close_and_reopen_the_loader(make_environment, tmp_path):
    hosts.run_compiler("gcc", PROGRAMS / "reopened_loader.c", "-o", tmp_path / "host", "-ldl")
    hosts.run_command(tmp_path / "host", environment=make_environment("pocl"))
