"""Finding sources, and the settings of each."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clport.project.settings import globs, sources
from clport.project.settings.file_options import FileOptions
from clport.project.settings.schemas import SettingsSchema
from clport.support.serialization import DocumentError, parse_toml

from ..support.command import write_files

SETTINGS = """\
format = 1
target = "cl1.2"
without = ["fp64"]
defines = { RADIUS = 2, TYPE = "float", FAST = true }
include-dirs = ["include"]
exclude = ["third-party"]

[files."filters/**/*.cl"]
target = ["cl1.1", "board.toml"]
defines = ["RADIUS=3"]
images = { "blur.source" = "buffer" }

[launch."src/plain.cl:k"]
global = [4]
"""


@pytest.fixture(autouse=True)
def enter_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def find_sources_by_name(*arguments, command_line=None, output_directory=None):
    return {
        source.name: source
        for source in sources.find_sources(
            list(map(Path, arguments)), command_line or FileOptions(), output_directory
        )
    }


@pytest.mark.parametrize(
    ("pattern", "matching", "non_matching"),
    [
        ("*.cl", ["a.cl", "x/y/a.cl"], ["a.h", "a.cls"]),
        ("x/*.cl", ["x/a.cl"], ["x/y/a.cl", "y/x/a.cl"]),
        ("x/**/a.cl", ["x/a.cl", "x/y/z/a.cl"], ["x/ba.cl"]),
        ("x/", ["x/a.cl", "y/x/a.cl"], ["xy/a.cl"]),
        ("./a[1].cl", ["a[1].cl"], ["a1.cl", "x/a[1].cl"]),
    ],
)
def test_glob_matches_the_expected_paths(pattern, matching, non_matching):
    assert [path for path in matching + non_matching if globs.matches_glob(pattern, path)] == matching


def test_option_layers_merge_by_precedence(tmp_path):
    write_files(
        tmp_path,
        {"p/clport.toml": SETTINGS, "p/board.toml": "", "p/src/plain.cl": "", "p/src/filters/a/b.cl": ""},
    )
    sources_by_name = find_sources_by_name(
        "p/src", command_line=FileOptions(macros={"TYPE": "int"}, include_dirs=(Path("first"),))
    )
    plain, filtered = sources_by_name["plain.cl"], sources_by_name["filters/a/b.cl"]
    assert plain.file_options.targets == ("cl1.2",)
    assert plain.file_options.macros == {"RADIUS": "2", "TYPE": "int", "FAST": "1"}
    assert plain.file_options.include_dirs == (Path("first"), Path("p/include"))
    assert filtered.file_options.targets == ("cl1.1", "p/board.toml")
    assert (filtered.file_options.macros["RADIUS"], filtered.file_options.without) == ("3", ("fp64",))
    assert filtered.file_options.images == {"blur.source": "buffer"}
    assert [launch.table for launch in plain.settings.find_launches(plain.path, plain.name)] == [
        {"global": [4]}
    ]
    assert filtered.settings.find_launches(filtered.path, filtered.name) == ()


def test_nearest_settings_win_and_unrelated_pyproject_is_ignored(tmp_path):
    write_files(
        tmp_path,
        {
            "pyproject.toml": '[tool.clport]\ntarget = "pocl"',
            "a/clport.toml": 'target = "cl1.1"'.encode("utf-8-sig"),
            "b/pyproject.toml": "not even TOML",
            "a/x.cl": "",
            "b/x.cl": "",
        },
    )
    assert {name: source.file_options.targets for name, source in find_sources_by_name(".").items()} == {
        "a/x.cl": ("cl1.1",),
        "b/x.cl": ("pocl",),
    }


def test_search_skips_hidden_excluded_and_generated_files(tmp_path):
    names = [
        "a.cl",
        "B.CL",
        "a.h",
        ".git/a.cl",
        "._a.cl",
        "old/a.cl",
        "old/clport.json",
        "new/a.cl",
        "third-party/x/a.cl",
    ]
    write_files(tmp_path, {"clport.toml": SETTINGS} | dict.fromkeys(names, ""))
    (tmp_path / "loop").symlink_to(".")
    assert list(find_sources_by_name(".", "./a.cl", output_directory=Path("new"))) == ["B.CL", "a.cl"]
    assert list(find_sources_by_name("third-party", "a.h")) == ["x/a.cl", "a.h"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2", "upgrade clport"),
        ('targets = "cl1.1"', "did you mean target?"),
        ("target = 1.2", "must be a string or a list of strings"),
        ('without = ["double"]', "without cannot be 'double'"),
        ('defines = ["1X=2"]', "not a macro's name"),
        ("defines = { A = [1] }", "must be a number or one line"),
        ('std = "C99"', "no OpenCL C 'C99'"),
        ('fp64 = "flaot"', "fp64 cannot be 'flaot'; did you mean float"),
        ('without = ["fp64", "image"]', "did you mean images"),
        ('host = ["c", "pyton"]', "host cannot be 'pyton'; did you mean python"),
        ("device = true", "device must be a string or an integer, not True"),
        ("defines = 1", "defines must be a string or a list of strings or a table, not 1"),
        ("files = 1", "files must be a table"),
        ('[tuned."a.cl"]\nstd = "1.2"', "in tuned, in a.cl: unknown key 'std'"),
        ("jobs = 0", "at least 1"),
        ('verify = "no"', "true or false"),
        ('[files."*.cl"]\ndevice = 0', "unknown key 'device'"),
        ('[files.blur.cl]\nfp64 = "float"', r'write \[files."blur.cl"\]'),
        ('images = { blur.source = "buffer" }', "KERNEL.PARAMETER"),
        ("[launch.blur]\nglobal = [1]", "PATH:KERNEL"),
        ('ignore = ["internal-error"]', "only warnings and notes"),
        ("target = cl1.1", "line 1"),
    ],
)
def test_invalid_settings_are_reported(text, message, tmp_path):
    write_files(tmp_path, {"clport.toml": text, "a.cl": ""})
    with pytest.raises(DocumentError, match=f"clport.toml.*{message}"):
        find_sources_by_name("a.cl")


def test_any_value_is_accepted_or_reported(tmp_path):
    values = st.sampled_from(
        ["1", "1.5", "true", '""', '"a\\u0000"', "[]", "[1]", '[["a"]]', "{}", "{ a = 1 }", "1979-05-27"]
    )
    keys = st.sampled_from(SettingsSchema.__struct_encode_fields__)

    @given(st.sampled_from(["", '[files."*"]']), keys, values)
    def check_value(heading, key, value):
        write_files(tmp_path, {"clport.toml": f"{heading}\n{key} = {value}", "a.cl": ""})
        try:
            assert list(find_sources_by_name("a.cl")) == ["a.cl"]
        except DocumentError as error:
            assert str(error).startswith("clport.toml")

    check_value()


@pytest.mark.parametrize(
    ("text", "name"), [("format =\xa01", "no-break space"), ("std = \u201cCL1.2", "left double")]
)
def test_syntax_error_names_a_non_ascii_character(text, name):
    with pytest.raises(ValueError, match=f"line 1.*that is a {name}"):
        parse_toml(text, "clport.toml")
