"""Fixtures that all tests share: a queue on a driver, a private cache, and seeded property tests."""

import os

import pytest
from hypothesis import settings

from .support.drivers import get_queue

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["CLPORT_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture
def queue(request):
    """A queue on Intel's CPU runtime, or on each driver named with `parametrize_drivers`."""
    return get_queue(getattr(request, "param", "intel"))
