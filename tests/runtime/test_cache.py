"""Test that a cached translation is used exactly as long as translating again would give the same result."""

import subprocess
import sys
from dataclasses import replace

import pytest

from clport import targets, translation
from clport.model.options import Options
from clport.runtime.lowering import lower_source

SOURCE = (
    '#include "size.h"\nkernel void k(write_only image3d_t out) { write_imagef(out, (int4)(SIZE), 0); }\n'
)


@pytest.fixture
def translations(tmp_path, monkeypatch):
    """Lists the translations that really ran."""
    monkeypatch.setenv("CLPORT_CACHE_DIR", str(tmp_path / "cache"))
    calls, translate = [], translation.translate_source
    monkeypatch.setattr(translation, "translate_source", lambda *args: calls.append(args) or translate(*args))
    return calls


@pytest.fixture
def options(tmp_path):
    directories = tmp_path / "first", tmp_path / "second"
    for directory in directories:
        directory.mkdir()
    (directories[1] / "size.h").write_text("#define SIZE 11\n")
    return Options(targets.resolve_target("cl1.2"), include_dirs=directories)


def test_the_same_input_is_translated_once(translations, options):
    assert lower_source(SOURCE, options) == lower_source(SOURCE, options)
    assert len(translations) == 1


def test_text_options_and_target_are_in_the_key(translations, options):
    changes = [
        {},
        {"defines": {"A": "1"}},
        {"image_writes": "slices"},
        {"target": targets.resolve_target("full")},
    ]
    changes.append({"target": targets.resolve_target("cl1.2", ["images"])})
    for change in changes:
        lower_source(SOURCE, replace(options, **change))
    lower_source(SOURCE + "\n", options)
    assert len(translations) == 6


@pytest.mark.parametrize("directory", [0, 1], ids=["hidden by a new one", "edited"])
def test_changed_header_invalidates_entry(translations, options, directory):
    lower_source(SOURCE, options)
    (options.include_dirs[directory] / "size.h").write_text("#define SIZE 22\n")
    assert "SIZE 22" in lower_source(SOURCE, options).source


def test_changed_file_invalidates_entry(translations, options, tmp_path):
    for name in "k", "j":
        (tmp_path / "a.cl").write_text(f"kernel void {name}() {{}}")
        assert lower_source(tmp_path / "a.cl", options).plan.kernels[0].name == name


@pytest.mark.parametrize("damage", [(b"SIZE 11", b"SIZE 12"), (b"{", b"")])
def test_a_damaged_entry_is_replaced(translations, options, tmp_path, damage):
    expected = lower_source(SOURCE, options)
    entry = max(tmp_path.glob("cache/runtime/*"), key=lambda path: path.stat().st_size)
    entry.write_bytes(entry.read_bytes().replace(*damage))
    assert [lower_source(SOURCE, options), lower_source(SOURCE, options)] == [expected, expected]
    assert len(translations) == 2


def test_unwritable_cache_is_ignored(translations, options, tmp_path):
    (tmp_path / "cache").write_text("a file in the way")
    assert lower_source(SOURCE, options).plan.kernels[0].name == "k"


def test_processes_share_entries(translations, options, tmp_path):
    script = (
        "import sys, pathlib; from clport import targets; from clport.model import options;"
        "from clport.runtime.lowering import lower_source;"
        "directories = tuple(map(pathlib.Path, sys.argv[2:]));"
        "given = options.Options(targets.resolve_target('cl1.2'), include_dirs=directories);"
        "print(lower_source(sys.argv[1], given).source, end='')"
    )
    command = [sys.executable, "-c", script, SOURCE, *options.include_dirs]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert {process.communicate()[0] for process in processes} == {lower_source(SOURCE, options).source}
    assert not translations
