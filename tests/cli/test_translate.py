"""`clport translate` without verification: what it writes, keeps, refuses and prints."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from clport.model import plan_format

from ..support.clang import assert_strictly_valid, run_clang
from ..support.command import (
    INVALID_KERNEL,
    KERNEL_WITH_3D_WRITE,
    PORTABLE_KERNEL,
    get_diagnostic_codes,
    get_report_files,
    invoke_clport,
    read_directory,
    run_clport,
    write_files,
)
from ..support.drivers import report_missing_dependency

INCLUDES = '#include "{}"\nkernel void k(global int *x) {{ x[0] = VALUE; }}\n'


def run_translate(*arguments, out="out"):
    return invoke_clport("translate", "-o", out, "-t", "cl1.2", "--no-verify", "-j1", *arguments)


def test_translates_a_directory_and_reports_each_file(tmp_path):
    write_files(
        tmp_path,
        {
            "src/a/volume.cl": KERNEL_WITH_3D_WRITE,
            "src/plain.cl": PORTABLE_KERNEL.replace("\n", "\r\n"),
            "src/bad.cl": INVALID_KERNEL,
        },
    )
    result = run_translate("src", "--json", "--host", "c", "--host", "python")
    assert result.returncode == 1
    assert result.stderr.startswith("src/bad.cl:3:12: error[")
    files = get_report_files(result)
    assert {name: file["status"] for name, file in files.items()} == {
        "a/volume.cl": "lowered",
        "bad.cl": "error",
        "plain.cl": "unchanged",
    }
    assert [(k["name"], k["verdict"]) for k in files["plain.cl"]["kernels"]] == [("k", "unverified")]
    written = read_directory(tmp_path / "out")
    glue = {f"{stem}_cl.{suffix}" for stem in ("a/volume", "plain") for suffix in ("h", "py")}
    assert set(written) == {"a/volume.cl", "plain.cl", "clport.json", "clport_launch.h", *glue}
    assert written["plain.cl"] == Path("src/plain.cl").read_bytes()
    assert_strictly_valid(written["a/volume.cl"].decode(), "cl1.2")
    stored = json.loads(written["clport.json"])["files"][0]
    assert stored.items() >= files["a/volume.cl"].items()
    assert plan_format.decode_plan(stored["plan"]).kernels[0].parameters[0].name == "volume"


def test_prints_the_summary_diff_and_reasons(tmp_path):
    write_files(tmp_path, {"[red] é.cl": KERNEL_WITH_3D_WRITE, "plain.cl": PORTABLE_KERNEL})
    table = run_translate("[red] é.cl", "plain.cl", "-v")
    assert [line.split("  ")[0] for line in table.stdout.splitlines()[:3]] == [
        "file",
        "[red] é.cl",
        "plain.cl",
    ]
    assert "2 files: 1 lowered, 1 unchanged. 2 kernels: not run." in table.stdout
    assert "cl1.2 lacks" in table.stderr
    patch = run_translate("[red] é.cl", "plain.cl", "--diff").stdout
    subprocess.run(
        [shutil.which("patch") or report_missing_dependency("patch"), "[red] é.cl"],
        input=patch.encode(),
        check=True,
    )
    assert Path("[red] é.cl").read_bytes() == Path("out/[red] é.cl").read_bytes()
    quiet = run_translate("plain.cl", "-q")
    assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, "", "")


def test_output_is_self_contained(tmp_path):
    files = {"src/a/k.cl": INCLUDES.format("../near.h"), "src/near.h": "#include <lib/far.h>\n"}
    write_files(tmp_path, files | {"include/lib/far.h": "#define VALUE 7\n"})
    assert run_translate("src", "-Iinclude").returncode == 0
    alone = get_report_files(run_translate("src/a/k.cl", "-Iinclude", "--json", out="flat/out"))["k.cl"]
    shutil.rmtree("src")
    shutil.rmtree("include")
    assert [path.name for path in Path("flat").iterdir()] == ["out"], alone
    for path in (Path("out/a/k.cl"), Path("flat/out/k.cl")):
        assert "x[0] = 7" in run_clang("-E", "-I", path.parent, path).stdout


@pytest.mark.parametrize("runs", [[["a/a.cl", "b/b.cl"]], [["a/a.cl"], ["b/b.cl"]]], ids=["one run", "two"])
def test_inlines_a_header_whose_name_collides(runs, tmp_path):
    for number, name in enumerate("ab"):
        write_files(
            tmp_path,
            {f"{name}/{name}.cl": INCLUDES.format("v.h"), f"{name}/v.h": f"#define VALUE {number}\n"},
        )
    results = [run_translate(*sources, "--json") for sources in runs]
    assert get_diagnostic_codes(get_report_files(results[-1])["b.cl"]) == ["headers-inlined"]
    assert "x[0] = 0" in run_clang("-E", "out/a.cl").stdout
    assert "x[0] = 1" in run_clang("-E", "out/b.cl").stdout


@pytest.mark.parametrize("arguments", [["a/k.cl", "b/k.cl", "a_k.cl"], ["a_k.cl", "./a/..", "--host=cpp"]])
def test_output_collision_fails_only_the_colliding_files(arguments, tmp_path):
    write_files(tmp_path, dict.fromkeys(["a/k.cl", "b/k.cl", "a_k.cl"], PORTABLE_KERNEL))
    result = run_translate(*arguments)
    assert (result.returncode, result.stderr.count("error[output-collision]")) == (1, 2)
    assert len(list(Path("out").rglob("*.cl"))) == 1


def test_a_source_is_never_written_over(tmp_path):
    write_files(
        tmp_path, {"src/k.cl": KERNEL_WITH_3D_WRITE, "src/gen/k.cl": PORTABLE_KERNEL, "clport.toml": ""}
    )
    Path("linked").mkdir()
    os.link("src/k.cl", "linked/k.cl")
    before = read_directory(tmp_path / "src")
    assert run_translate("src", out="src").returncode == 2
    assert run_translate("src/k.cl", out="src/gen/..").returncode == 2
    assert run_translate("src", out="src/gen").returncode == 2
    assert run_translate("src").returncode == 0
    assert run_translate("out", out="src").returncode == 2
    assert "overwrites-source" in run_translate("src/k.cl", out="linked").stderr
    assert run_translate("--html", "src/k.cl", "src/gen/k.cl").returncode == 2
    assert run_translate("src", "--depfile", "clport.toml").returncode == 2
    assert (read_directory(tmp_path / "src"), Path("clport.toml").read_text()) == (before, "")


def test_output_directory_inside_the_sources_is_not_scanned(tmp_path):
    write_files(tmp_path, {"k.cl": PORTABLE_KERNEL})
    assert [
        list(get_report_files(run_translate(".", "--json", out=out))) for out in ("out", "out", "other")
    ] == [["k.cl"]] * 3


def test_deletes_only_stale_unedited_outputs(tmp_path):
    write_files(
        tmp_path, dict.fromkeys(["src/a/gone.cl", "src/edited.cl", "src/k.cl", "other.cl"], PORTABLE_KERNEL)
    )
    run_translate("src")
    run_translate("other.cl", "--host=none")
    write_files(tmp_path, {"out/notes.txt": "mine", "out/edited.cl": "// mine now"})
    for name in ("a/gone.cl", "edited.cl"):
        Path("src", name).unlink()
    run_translate("src", "--host=cpp")
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "clport.json",
        "clport_launch.h",
        "clport_launch.hpp",
        "edited.cl",
        "k.cl",
        "k_cl.hpp",
        "notes.txt",
        "other.cl",
    ]
    assert [file["path"] for file in json.loads(Path("out/clport.json").read_text())["files"]] == [
        "k.cl",
        "other.cl",
    ]


def test_a_source_that_breaks_keeps_its_last_outputs(tmp_path):
    write_files(tmp_path, {"k.cl": PORTABLE_KERNEL})
    run_translate("k.cl")
    write_files(tmp_path, {"k.cl": INVALID_KERNEL})
    assert run_translate("k.cl").returncode == 1
    assert Path("out/k.cl").read_text() == PORTABLE_KERNEL


def test_unwritable_output_fails_only_its_file(tmp_path):
    write_files(tmp_path, {"src/a.cl": PORTABLE_KERNEL, "src/b.cl": PORTABLE_KERNEL, "out/a.cl/occupied": ""})
    files = get_report_files(run_translate("src", "--json"))
    assert (get_diagnostic_codes(files["a.cl"]), files["b.cl"]["status"]) == (["cannot-write"], "unchanged")


def test_binary_empty_and_special_files_do_not_stop_the_run(tmp_path):
    write_files(
        tmp_path,
        {
            "src/binary.cl": bytes(range(256)),
            "src/empty.cl": "",
            os.fsdecode(b"src/\xff.cl"): KERNEL_WITH_3D_WRITE,
        },
    )
    Path("src/dangling.cl").symlink_to("nowhere")
    os.mkfifo("src/a_pipe.cl")
    result = run_clport(
        "translate", "src", "-o", "out", "-t", "cl1.2", "--no-verify", "--json", "--depfile", "out.d"
    )
    assert "internal-error" not in result.stderr
    assert [file["status"] for file in get_report_files(result).values()] == [
        "error",
        "error",
        "error",
        "unchanged",
        "lowered",
    ]


def test_cache_is_invalidated_by_every_input(tmp_path, monkeypatch):
    write_files(
        tmp_path, {"k.cl": INCLUDES.format("v.h"), "late/v.h": "#define VALUE 1\n", "early/other.h": ""}
    )
    options = ("k.cl", "-Iearly", "-Ilate", "--host=python")
    run_translate(*options)
    first = read_directory(tmp_path / "out")
    shutil.rmtree("out")
    with monkeypatch.context() as patch:
        patch.delattr("clport.translation.translate_source")
        assert run_translate(*options).returncode == 0
        assert read_directory(tmp_path / "out") == first
        for change in ("-DX", "--without=images", "--no-cache"):
            assert "translate_source" in run_translate(*options, change).stderr
    for number, header in enumerate(["late/v.h", "early/v.h", "v.h"], start=2):
        write_files(tmp_path, {header: f"#define VALUE {number}\n"})
        run_translate(*options)
        assert f"x[0] = {number}" in run_clang("-E", "out/k.cl").stdout


def test_corrupt_or_unwritable_cache_is_ignored(tmp_path, monkeypatch):
    write_files(tmp_path, {"k.cl": PORTABLE_KERNEL})
    monkeypatch.setenv("CLPORT_CACHE_DIR", str(tmp_path / "cache"))
    run_translate("k.cl")
    for entry in Path("cache/results").iterdir():
        entry.write_bytes(entry.read_bytes()[:40])
    assert run_translate("k.cl").returncode == 0
    monkeypatch.setenv("CLPORT_CACHE_DIR", str(tmp_path / "k.cl"))
    assert run_translate("k.cl").returncode == 0


def test_jobs_and_hash_seeds_do_not_change_the_output(tmp_path):
    write_files(
        tmp_path,
        {
            f"src/{index}.cl": [PORTABLE_KERNEL, KERNEL_WITH_3D_WRITE, INVALID_KERNEL][index % 3]
            for index in range(6)
        },
    )
    options = ("translate", "src", "-t", "cl1.1", "--no-verify", "--no-cache")
    one, three = (run_clport(*options, "-o", f"out{j}", f"-j{j}", env={"PYTHONHASHSEED": j}) for j in "13")
    assert (one.stdout, one.stderr) == (three.stdout, three.stderr)
    assert read_directory(tmp_path / "out1") == read_directory(tmp_path / "out3")


def test_make_reads_the_depfile(tmp_path):
    header = "odd $dir#/a:b.h"
    write_files(tmp_path, {"k.cl": INCLUDES.format(header), header: "#define VALUE 1\n", "clport.toml": ""})
    write_files(tmp_path, {"Makefile": "out/k.cl:\n\ttrue\ninclude k.d\n"})

    def is_up_to_date():
        make = shutil.which("make") or report_missing_dependency("make")
        return {0: True, 1: False}[subprocess.run([make, "-q", "out/k.cl"], check=False).returncode]

    for changed in (header, "clport.toml"):
        run_translate("k.cl", "--depfile", "k.d")
        assert is_up_to_date()
        for path in (*Path("out").iterdir(), Path("k.cl"), Path(header), Path("clport.toml")):
            os.utime(path, (1000, 2000 if path == Path(changed) else 1000))
        assert not is_up_to_date()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.cl"], "does not exist"),
        (["empty"], "no .cl file in empty"),
        (["k.cl", "-t", "apple"], "did you mean apple-m1?"),
        (["k.cl", "--without", "half"], "unknown feature 'half'"),
        (["k.cl", "-D", "=1"], "not a macro's name"),
        (["k.cl", "--std", "c++"], "choose from CL1.0"),
        (["k.cl", "--require-verified"], "both skipped and required"),
        (["k.cl", "-o", "k.cl"], "is a file"),
        (["k.cl", "-o", "k.cl/out"], "Not a directory"),
        (["k.cl", "-o", "newer"], "upgrade clport"),
        (["k.cl", "-o", ""], "the path is empty"),
        (["k.cl", "--html", "out/clport.json"], "not a name for this file"),
        (["k.cl", "--junit", "pyproject.toml"], "not a name for this file"),
        (["k.cl", "--depfile", "out/k_cl.py"], "not a name for this file"),
    ],
)
def test_usage_error_exits_with_2_and_writes_nothing(arguments, message, tmp_path):
    write_files(tmp_path, {"k.cl": PORTABLE_KERNEL, "empty/a.h": "", "newer/clport.json": '{"format": 2}'})
    before = read_directory(tmp_path)
    result = run_translate(*arguments)
    assert (result.returncode, result.stdout, read_directory(tmp_path)) == (2, "", before)
    assert message in result.stderr


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([], "lists no file"),
        ([{"path": "k.cl", "status": "odd"}], "Invalid enum value 'odd' - at `$.files[0].status`"),
    ],
)
def test_verify_rejects_a_manifest_without_a_valid_entry(files, message, tmp_path):
    write_files(tmp_path, {"out/clport.json": json.dumps({"format": 1, "files": files})})
    result = invoke_clport("verify", "out")
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_manifest_cannot_have_files_outside_deleted(tmp_path):
    write_files(tmp_path, {"k.cl": PORTABLE_KERNEL, "precious.h": PORTABLE_KERNEL})
    run_translate("k.cl")
    manifest = Path("out/clport.json")
    manifest.write_text(manifest.read_text().replace('"outputs":{"k.cl"', '"outputs":{"../precious.h"'))
    assert "lies outside" in invoke_clport("verify", "out").stderr
    assert run_translate("k.cl").returncode == 0
    assert Path("precious.h").exists()


@pytest.mark.parametrize(
    "arguments", [["--help"], ["translate", "k.cl", "-o", "out", "-t", "cl1.2", "--no-verify"]]
)
def test_a_run_with_nothing_to_do_imports_nothing_slow(arguments, tmp_path):
    write_files(tmp_path, {"k.cl": PORTABLE_KERNEL})
    run_clport(*arguments)
    imports = run_clport(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in modules
    assert not modules & {"clport.translation", "jinja2", "numpy", "pyopencl", "rich"}


@pytest.mark.parametrize(
    ("options", "kernel"), [("-Uk -Dk=a", "a"), ("-Dk=a -U k", "k"), ("-Dk=a -Dj=b -Uk -D k=j", "b")]
)
def test_last_definition_of_a_macro_wins(options, kernel, tmp_path):
    write_files(tmp_path, {"k.cl": PORTABLE_KERNEL})
    assert (
        get_report_files(run_translate("k.cl", "--json", *options.split()))["k.cl"]["kernels"][0]["name"]
        == kernel
    )
