"""Times candidates in a worker process, so that a kernel that crashes or hangs does not end the tuning."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import closing

from ..model.plan import Plan
from ..support.workers import Receive, Send, Worker
from ..targets.discovery import Device
from .candidates import Candidate
from .workloads import Workload

Times = dict[str, list[float]]
"""By kernel, the seconds of one launch under each candidate. Infinity where it does not run."""


def time_workloads(device: Device, candidates: Sequence[Candidate], workloads: Sequence[Workload]) -> Times:
    """Return the seconds per launch of each of `workloads` under each of `candidates` on `device`.

    A workload that crashes or times out is omitted from the result, and a new worker process runs the rest.
    """
    programs = [(candidate.translation.standalone, candidate.translation.plan) for candidate in candidates]
    times: Times = {}
    pending = list(workloads)
    environment = os.environ | device.get_environment()
    log = None if os.environ.get("CLPORT_TRACEBACK") else subprocess.DEVNULL
    while pending:
        with closing(
            Worker.spawn(_serve_benchmarks, device, programs, environment=environment, log=log)
        ) as worker:
            while pending:
                workload = pending.pop(0)
                worker.send(workload)
                if (seconds := worker.receive()) is None:  # The workload crashed or timed out.
                    break
                times[workload.kernel_name] = seconds
    return times


def _serve_benchmarks(receive: Receive, send: Send, device: Device, sources: list[tuple[str, Plan]]) -> None:
    from .benchmark_worker import serve_workloads  # Only the worker process may load a driver.

    serve_workloads(receive, send, device, sources)
