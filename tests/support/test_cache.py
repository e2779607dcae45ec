"""A cache entry is valid while its dependencies are unchanged, and the cache deletes only its own files."""

import os
import shutil
import stat
from unittest.mock import Mock

import pytest

import clport
from clport.model.options import Options
from clport.support.cache import Cache, track_dependencies
from clport.support.templating import get_environment
from clport.targets import resolve_target
from clport.translation import translate_source
from clport.verification.model import FORMATS
from clport.verification.reference import probes
from tests.support.command import read_directory, write_files


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLPORT_CACHE_DIR", ".")
    return Cache("results")


@pytest.mark.parametrize(
    ("changed", "is_valid"),
    [("late/a.h", False), ("early/a.h", False), ("maybe.h", False), ("there.h", True), ("other.h", True)],
)
def test_only_recorded_dependencies_invalidate_an_entry(cache, tmp_path, changed, is_valid):
    write_files(tmp_path, {"late/a.h": "", "there.h": ""})
    source = '#include <a.h>\n#if __has_include("maybe.h") || __has_include("there.h")\n#endif\n'
    with track_dependencies() as digests:
        clport.translate(source, "full", include_dirs=["early", "late"])
    cache.put("key", b"value", digests)
    assert cache.get("key") == b"value"
    write_files(tmp_path, {changed: "// new\n"})
    assert cache.get("key") == (b"value" if is_valid else None)


def test_pruning_deletes_expired_entries_but_no_user_file(cache, tmp_path):
    user_files = {"run1.csv": b"1,2", "pruned": b"mine", "ab" * 32: b"by its digest"}
    write_files(tmp_path / "results", user_files)
    cache.put("old", b"value")
    for path in (tmp_path / "results").iterdir():
        os.utime(path, (1000, 1000))
    cache.put("new", b"value")
    assert (cache.get("old"), cache.get("new")) == (None, b"value")
    assert read_directory(tmp_path / "results").items() >= user_files.items()


def test_entries_are_private(cache, tmp_path):
    cache.put("key", b"value")
    paths = (tmp_path / "results", *(tmp_path / "results").iterdir())
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o700, 0o600}


@pytest.mark.parametrize(("kernel_names", "expected"), [(["holds_0", "holds_1"], b"value"), ([], None)])
def test_result_of_a_failed_probe_is_not_stored(cache, kernel_names, expected):
    options = Options(resolve_target("full"), compiler=lambda _probe, _flags: kernel_names)
    with track_dependencies() as digests:
        translate_source("#ifdef __clang__\nkernel void k(void) {}\n#endif\n", options)
    cache.put("key", b"value", digests)
    assert cache.get("key") == expected


def test_templates_render_after_the_cache_becomes_unwritable(tmp_path, monkeypatch):
    monkeypatch.setenv("CLPORT_CACHE_DIR", str(tmp_path))
    environment = get_environment.__wrapped__()
    shutil.rmtree(tmp_path / "templates", ignore_errors=True)
    (tmp_path / "templates").touch()
    assert environment.get_template("device/verification/probe.cl.j2")


def test_sampling_probe_that_crashed_runs_again_after_the_cache_is_saved(cache, monkeypatch):
    monkeypatch.setattr(probes, "get_driver_identity", str)
    runner = Mock(**{"run.return_value.failure_kind": "crash"})
    for _ in range(2):
        device_probes = probes.Probes(runner)
        assert device_probes.measure_accuracy(
            "device", [probes.ImageOperation("2d", next(iter(FORMATS)), None)]
        ).fault
        device_probes.save_cache()
    assert runner.run.call_count == 2
