"""The tuner's choices go into the settings, and nothing else there changes."""

import tomllib
from pathlib import Path

import pytest

from clport.project.settings import sources, tuned
from clport.project.settings.file_options import FileOptions
from clport.support.encoding import encode_text

from ..support.command import write_files


def find_test_sources(**options):
    return sources.find_sources([Path("src")], FileOptions(), **options)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", "[tool.other]\nx = 1 # why\n"),
        ("clport.toml", 'target = "cl1.2" # why\n[files."*.cl"]\nfp64 = "float"\n'),
        ("pyproject.toml", '[tool.clport] # why\n[tool.other]\nx = 1\n[tool.clport.files."*"]\n'),
        ("pyproject.toml", '[tool]\nclport = { target = "cl1.2" } # why\nother.x = 1\n'),
        ("pyproject.toml", '[tool]\nclport.target = "cl1.2" # why\nother.x = 1\n'),
    ],
)
def test_tuned_options_are_replaced_and_other_settings_kept(name, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {name: text, "src/a.cl": "", 'src/b "2".cl': ""})
    for source in find_test_sources():
        tuned.store_tuned_options(source, {"k.old": "slices"}, ["linear-filter"])
    tuned.store_tuned_options(find_test_sources()[0], {"k.new": "buffer"}, [])
    assert [(source.file_options.images, source.file_options.without) for source in find_test_sources()] == [
        ({"k.new": "buffer"}, ()),
        ({"k.old": "slices"}, ("linear-filter",)),
    ]
    assert [source.file_options.images for source in find_test_sources(use_tuned=False)] == [{}, {}]
    after = Path(name).read_text()
    assert "# why" in after
    assert tomllib.loads(after).get("tool", {}).get("other") == tomllib.loads(text).get("tool", {}).get(
        "other"
    )


@pytest.mark.parametrize("encoding", ["shift-jis", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_encoding_line_endings_link_and_permissions_are_preserved(
    encoding, line_ending, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    text = f'# 設定{line_ending}[tool.clport]{line_ending}target = "cl1.2" # 対象{line_ending}'
    write_files(tmp_path, {"shared.toml": text.encode(encoding), "src/a.cl": ""})
    Path("shared.toml").chmod(0o600)
    Path("pyproject.toml").symlink_to("shared.toml")
    tuned.store_tuned_options(find_test_sources()[0], {"k.a": "buffer"}, [])
    after = Path("shared.toml").read_bytes()
    assert after.startswith(text.encode(encoding))
    assert after.decode(encoding).count("\n") == after.decode(encoding).count(line_ending)
    assert (find_test_sources()[0].file_options.images, Path("shared.toml").stat().st_mode & 0o777) == (
        {"k.a": "buffer"},
        0o600,
    )


def test_non_utf8_bytes_are_kept_in_macros_and_rejected_in_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"clport.toml": b"defines = { A = '\"\xe9\"' }\n", "src/a.cl": ""})
    assert encode_text(find_test_sources()[0].file_options.macros["A"]) == b'"\xe9"'
    write_files(tmp_path, {"clport.toml": b'[files."donn\xe9es/*.cl"]\n'})
    with pytest.raises(ValueError, match=r"clport.toml, in files: donn.351es/\*.cl is not UTF-8"):
        find_test_sources()
