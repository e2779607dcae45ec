"""Kernels are partitioned, system load causes no timeout, and no worker outlives its run."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest

import clport
from clport.verification.execution.workers import DriverWorkers, Timeout
from clport.verification.scheduling import partition_kernels
from clport.verification.verifier import Job, Verifier

HANGING_SCRIPT = """
import clport, sys
from clport.verification.verifier import Job, Verifier
source = "kernel void k(volatile global int *x) { again: x[0] = 1; goto again; }"
job = Job(clport.translate(source, "cl1.2"), {"k": {"timeout": 600}})
with Verifier(jobs=int(sys.argv[1])) as verifier:
    verifier.verify([job, job])
"""


def find_driver_workers(parent):
    children = psutil.Process(parent).children(recursive=True)
    return [child for child in children if DriverWorkers.__module__ in " ".join(get_command_line(child))]


def get_command_line(process):
    """Return the command line of `process`, which is empty once it has exited."""
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return result


@pytest.mark.parametrize(
    ("signal_number", "jobs"), [(signal.SIGINT, "2"), (signal.SIGKILL, "1"), (signal.SIGKILL, "2")]
)
def test_workers_end_with_their_parent(signal_number, jobs):
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{HANGING_SCRIPT}"
    with subprocess.Popen([sys.executable, "-c", script, jobs], stderr=subprocess.DEVNULL) as parent:
        try:
            assert wait_until(
                lambda: any(worker.cpu_times().user > 1 for worker in find_driver_workers(parent.pid))
            )
            workers = psutil.Process(parent.pid).children(recursive=True)
            os.kill(parent.pid, signal_number)
            parent.wait(60)
        finally:
            parent.kill()
    assert wait_until(lambda: not any(map(get_command_line, workers)))


@pytest.mark.parametrize(
    ("elapsed", "cpu_seconds", "has_expired"),
    [(19, 300, False), (200, 19, False), (21, 21, True), (601, 0, True)],
)
def test_timeout_expires_after_its_cpu_time_or_when_blocked(monkeypatch, elapsed, cpu_seconds, has_expired):
    now = {"clock": 50, "processor": 7}
    monkeypatch.setattr(time, "monotonic", lambda: now["clock"])
    limit = Timeout(20, lambda: now["processor"])
    assert not limit.has_expired()
    now.update(clock=50 + elapsed, processor=7 + cpu_seconds)
    assert limit.has_expired() is has_expired


@pytest.mark.parametrize(("cpu_seconds", "has_expired"), [(0, True), (0.5, False)])
def test_stalled_worker_expires_before_the_build_timeout(monkeypatch, cpu_seconds, has_expired):
    now = {"clock": 0, "processor": 0}
    monkeypatch.setattr(time, "monotonic", lambda: now["clock"])
    limit = Timeout(900, lambda: now["processor"])
    for clock, processor in ((0, 0), (121, 30)):
        now.update(clock=clock, processor=processor)
        assert not limit.has_expired()
    now.update(clock=242, processor=30 + cpu_seconds)
    assert limit.has_expired() is has_expired


@pytest.mark.parametrize(
    ("kernels", "total", "jobs", "count"),
    [(70, 300, 1, 1), (70, 300, 16, 4), (70, 70, 16, 16), (3, 3, 16, 1), (0, 0, 2, 0)],
)
def test_a_large_file_is_split(kernels, total, jobs, count):
    parts = list(partition_kernels(kernels, total, jobs))
    assert (len(parts), sorted(index for part in parts for index in part)) == (count, list(range(kernels)))


@pytest.mark.exhaustive
@pytest.mark.ci
def test_processes_give_the_same_verdicts_and_record():
    source = "".join(
        f"kernel void k{n}(global int *x) {{ x[get_global_id(0) * {n % 5}] += {n}; }}\n" for n in range(9)
    )
    job, results = Job(clport.translate(source, "cl1.2")), []
    for jobs in (1, 2):
        with Verifier("oclgrind", jobs=jobs) as verifier:
            results += verifier.verify([job])
    assert results[0] == results[1]
    assert {kernel.verdict for kernel in results[0].kernels} == {"verified", "unverified"}


@pytest.mark.exhaustive
@pytest.mark.ci
def test_load_changes_neither_verdict_nor_record():
    images = ", ".join(f"read_only image2d_t in{n}" for n in range(15))
    total = " + ".join(f"read_imagef(in{n}, smooth, convert_float2(p) * 0.{n + 1}f)" for n in range(15))
    source = f"""kernel void k({images}, write_only image2d_t out, sampler_t smooth) {{
        int2 p = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(out, p, {total});
    }}"""

    def result():
        with Verifier() as verifier:
            return verifier.verify([Job(clport.translate(source, "cl3.0-minimal"))])[0]

    calm = result()
    spin = [sys.executable, "-c", f"import os\nwhile os.getppid() == {os.getpid()}: pass"]
    with ExitStack() as stack:
        for _ in range(8):
            # A session of its own, like a worker, or Linux would give all eight one share.
            stack.callback(stack.enter_context(subprocess.Popen(spin, start_new_session=True)).kill)
        assert result() == calm
    assert calm.kernels[0].verdict == "verified"
