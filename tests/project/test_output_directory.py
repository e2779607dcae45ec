"""clport replaces and deletes only the files that it generated and that are unmodified."""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from clport.project.output import directory, manifest

from ..support.command import (
    INVALID_KERNEL,
    KERNEL_WITH_3D_WRITE,
    PORTABLE_KERNEL,
    get_diagnostic_codes,
    get_report_files,
    invoke_clport,
    read_directory,
    write_files,
)

RELEASED = Path(__file__).with_name("released") / "612c6b2"
SOURCE_WITH_INCLUDE = '#include "config.h"\nkernel void k(global int *x) { x[0] = VALUE; }\n'
FAST_OPTIONS = ("-t", "cl1.2", "--no-verify", "-j1")


@pytest.fixture(autouse=True)
def enter_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_translate(*arguments, output_directory="out"):
    return invoke_clport("translate", "-o", output_directory, *FAST_OPTIONS, *arguments)


def assert_refuses_to_overwrite(expected_message, *arguments, output_directory="out"):
    before = read_directory(Path())
    result = run_translate(*arguments, output_directory=output_directory)
    assert (result.returncode, read_directory(Path())) == (2, before)
    assert expected_message in result.stderr
    assert "--force" in result.stderr


@pytest.mark.parametrize("name", ["k.cl", "k.ocl"])
@pytest.mark.parametrize("text", [KERNEL_WITH_3D_WRITE, PORTABLE_KERNEL])
def test_swapped_source_and_output_directories_are_rejected(name, text):
    write_files(Path("kernels"), {name: text})
    run_translate("kernels")
    assert_refuses_to_overwrite(f"kernels/{name}", f"out/{name}", output_directory="kernels")
    assert_refuses_to_overwrite(f"kernels/{name}", "out", output_directory="kernels")


@pytest.mark.parametrize("name", ["k.cl", "k_cl.h", "config.h"])
@pytest.mark.parametrize("was_generated", [False, True], ids=["the user's own", "edited"])
def test_user_file_at_an_output_path_requires_force(name, was_generated):
    write_files(Path("src"), {"k.cl": SOURCE_WITH_INCLUDE, "config.h": "#define VALUE 1\n"})
    if was_generated:
        run_translate("src")
    write_files(Path("out"), {name: "// mine\n"})
    assert_refuses_to_overwrite(f"out/{name} was {'edited' if was_generated else 'not written'}", "src")
    assert run_translate("src", "--force").returncode == 0
    assert b"mine" not in Path("out", name).read_bytes()


def test_user_file_equal_to_a_header_copy_is_not_claimed():
    write_files(
        Path(),
        {
            "src/k.cl": SOURCE_WITH_INCLUDE,
            "src/config.h": "#define VALUE 1\n",
            "out/config.h": "#define VALUE 1\n",
        },
    )
    assert [run_translate("src").returncode for _ in range(2)] == [0, 0]
    write_files(Path(), {"src/config.h": "#define VALUE 2\n"})
    assert_refuses_to_overwrite("out/config.h", "src")
    write_files(Path(), {"src/k.cl": PORTABLE_KERNEL})
    assert run_translate("src").returncode == 0
    assert Path("out/config.h").read_text() == "#define VALUE 1\n"


def test_symbolic_link_at_an_output_path_requires_force():
    write_files(Path(), {"k.cl": PORTABLE_KERNEL})
    run_translate("k.cl")
    Path("out/k.cl").rename("kept.cl")
    Path("out/k.cl").symlink_to("../kept.cl")
    write_files(Path(), {"k.cl": KERNEL_WITH_3D_WRITE})
    assert_refuses_to_overwrite("out/k.cl", "k.cl")


@pytest.mark.parametrize("second", ["b/blur.cl", "a/blur.ocl"])
def test_output_of_another_source_is_not_overwritten(second):
    write_files(Path(), {"a/blur.cl": PORTABLE_KERNEL, second: INVALID_KERNEL})
    run_translate("a/blur.cl")
    assert run_translate(second).returncode == 1
    write_files(Path(), {second: KERNEL_WITH_3D_WRITE})
    assert_refuses_to_overwrite("is the output of a/blur.cl", second)
    Path("a/blur.cl").unlink()
    assert run_translate(second).returncode == 0


@pytest.mark.parametrize("manifest_text", [None, "", '{"format": 1, "files": [{"pa'])
def test_missing_or_corrupt_manifest_is_regenerated(manifest_text):
    write_files(Path("src"), {"k.cl": SOURCE_WITH_INCLUDE, "config.h": "#define VALUE 1\n"})
    run_translate("src")
    first = read_directory(Path("out"))
    Path("out/clport.json").unlink()
    write_files(Path("out"), {} if manifest_text is None else {"clport.json": manifest_text})
    assert (run_translate("src").returncode, read_directory(Path("out"))) == (0, first)


def test_foreign_or_oversized_manifest_is_rejected():
    write_files(Path(), {"k.cl": PORTABLE_KERNEL, "out/clport.json": '{"target": "cl1.2"}'})
    assert_refuses_to_overwrite("out/clport.json", "k.cl")
    os.truncate("out/clport.json", manifest.MAX_MANIFEST_BYTES + 1)
    for result in (run_translate("k.cl"), invoke_clport("verify", "out")):
        assert (result.returncode, "larger than 256 MiB" in result.stderr) == (2, True)


def test_output_directory_of_the_first_release_is_rebuilt():
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    write_files(Path("src"), {"v.h": "#define VALUE 2\n", "k.cl": '#include "v.h"\n' + KERNEL_WITH_3D_WRITE})
    assert run_translate("src", "--html", "head.html", "--junit", "junit.xml").returncode == 0
    assert set(read_directory(Path("out"))) >= {"clport.json", "k.cl", "k_cl.h", "v.h"}
    assert Path("out/v.h").read_text() == "#define VALUE 2\n"
    assert not Path("out/k.cl.record").exists()


def build_command(*arguments):
    return [sys.executable, "-m", "clport", "translate", "-o", "out", *FAST_OPTIONS, *arguments]


def test_full_disk_leaves_outputs_unchanged():
    write_files(Path(), {"k.cl": PORTABLE_KERNEL})
    run_translate("k.cl", "--host=python")
    before = read_directory(Path("out"))
    write_files(Path(), {"k.cl": KERNEL_WITH_3D_WRITE})
    run_translate("k.cl", "--host=python", output_directory="warm")
    max_file_size = len(Path("warm/k.cl").read_bytes()) + 1
    result = subprocess.run(
        build_command("k.cl", "--host=python", "--json"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size)),
        capture_output=True,
        check=False,
    )
    assert (result.returncode, get_diagnostic_codes(get_report_files(result)["k.cl"])) == (
        1,
        ["cannot-write"],
    )
    assert read_directory(Path("out")) | {"clport.json": b""} == before | {"clport.json": b""}


def test_concurrent_runs_share_an_output_directory():
    for name in "abcd":
        write_files(
            Path(name), {f"{name}.cl": SOURCE_WITH_INCLUDE, "config.h": f"#define VALUE {name > 'b':d}\n"}
        )
    Path("out").mkdir()
    runs = [subprocess.Popen(build_command(f"{name}/{name}.cl", "-q")) for name in "abcd"]
    assert [run.wait() for run in runs] == [0] * 4
    assert [entry["path"] for entry in manifest.read_manifest(Path("out"))] == [
        "a.cl",
        "b.cl",
        "c.cl",
        "d.cl",
    ]
    for name in "abcd":
        text = Path(f"out/{name}.cl").read_text()
        header = Path("out/config.h").read_text() if "#include" in text else text
        assert f"#define VALUE {name > 'b':d}" in header


def test_up_to_date_run_modifies_no_file():
    write_files(Path(), {"k.cl": PORTABLE_KERNEL})
    arguments = ("translate", "k.cl", "-o", "out", "-t", "cl1.2", "-j1", "--device=oclgrind")
    invoke_clport(*arguments)
    for path in Path("out").iterdir():
        os.utime(path, (1000, 1000))
    invoke_clport(*arguments)
    assert {path.stat().st_mtime for path in Path("out").iterdir()} == {1000}


def test_clean_keeps_modified_files():
    write_files(Path(), {"k.cl": PORTABLE_KERNEL})
    run_translate("k.cl")
    write_files(Path("out"), {"k.cl": "// mine"})
    directory.clean_output_directory(Path("out"))
    assert read_directory(Path("out")) == {"k.cl": b"// mine"}


@pytest.mark.parametrize("is_absolute", [True, False])
def test_outputs_contain_no_local_directory_names(tmp_path, monkeypatch, is_absolute):
    home = Path("home/alice")
    sources = {
        "src/k.cl": '#include <far.h>\n#include "../up.h"\n' + KERNEL_WITH_3D_WRITE,
        "src/bad.cl": "#include <bad.h>\n",
        "up.h": "",
        "forced.h": "",
        "include/far.h": "#warning look\nfloat twice(double x) { return 2 * x; }\n",
        "include/bad.h": "int x = missing;\n",
        "src/clport.toml": 'images = { "k.otu" = "buffer" }',
    }
    write_files(home, sources)
    Path("work").mkdir()
    monkeypatch.chdir("work")
    home = tmp_path / home if is_absolute else ".." / home
    options = (f"-I{home}/include", f"--include={home}/forced.h", "--host=c", "--host=cpp", "--host=python")
    for _ in range(2):
        assert run_translate(home / "src", *options, output_directory=tmp_path / "out").returncode == 1
    written = read_directory(tmp_path / "out")
    assert [
        name for name, content in written.items() if b"alice" in content or bytes(tmp_path) in content
    ] == []
    (warning,) = (
        diagnostic
        for diagnostic in json.loads(written["clport.json"])["files"][1]["diagnostics"]
        if "look" in str(diagnostic)
    )
    assert warning["file"] == "far.h"

    (home / "src/k.cl").unlink()
    run_translate(home / "src", *options, output_directory=tmp_path / "out")
    assert not (tmp_path / "out/k.cl").exists()
