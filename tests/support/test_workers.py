"""The worker pool survives the death of a worker, and no worker outlives its parent."""

import subprocess
import sys

import pytest

from clport.support.worker_pool import map_in_workers
from clport.support.workers import Worker

SCRIPT = """
import os, signal
from clport.support.worker_pool import map_in_workers

def square(number):
    if number in (3, 4):
        os.kill(os.getpid(), signal.SIGKILL)
    return number * number

print(list(map_in_workers(square, range(8), 3, lambda number: -number)))
"""


def test_worker_death_loses_only_its_own_item():
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True, timeout=60)
    assert printed.strip() == "[0, 1, 4, -3, -4, 25, 36, 49]"


def test_spawned_workers_return_results_and_raise_exceptions(monkeypatch):
    monkeypatch.setattr(Worker, "fork", Worker.spawn)
    assert list(map_in_workers(int, "123", 2, str)) == [1, 2, 3]
    with pytest.raises(ValueError, match="invalid literal"):
        list(map_in_workers(int, "1x3", 2, str))


ORPHANS = """
import os, time
from clport.support.worker_pool import map_in_workers

def wait(_):
    os.write(1, b"started\\n")
    time.sleep(100)

list(map_in_workers(wait, range(3), 3, print))
"""


def test_workers_end_with_a_parent_that_is_killed():
    with subprocess.Popen([sys.executable, "-c", ORPHANS], stdout=subprocess.PIPE) as parent:
        assert [parent.stdout.readline() for _ in range(3)] == [b"started\n"] * 3
        parent.kill()
        # The pipe ends when the last worker has.
        assert parent.communicate(timeout=30)[0] == b""
