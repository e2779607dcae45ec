"""The C runtime builds from its separate sources, and its generated tables are current."""

import pytest

from clport.native.amalgamation import SOURCE_DIRECTORY
from clport.native.entry_points import read_entry_points
from scripts import native_tables
from tests.support import hosts


def test_generated_tables_are_current():
    """After a failure, run `python -m scripts.native_tables`."""
    committed = {path.name: path.read_text() for path in native_tables.OUTPUT_DIRECTORY.iterdir()}
    assert committed == native_tables.generate_tables()


@pytest.mark.parametrize("directory", ["include", "launch", "api", "drop_in", "layer", "os"])
def test_each_header_compiles_alone(directory):
    headers = sorted((SOURCE_DIRECTORY / directory).rglob("*.h"))
    assert headers
    # A header that has only macros is an empty translation unit, which -pedantic rejects.
    warnings = ("-Wall", "-Wextra", "-Werror")
    assert hosts.run_compiler("gcc", "-std=c11", *warnings, "-fsyntax-only", "-xc", *headers) == ""


@pytest.mark.exhaustive
@pytest.mark.ci
def test_cmake_builds_an_api_that_defines_exactly_the_wrapped_entry_points(tmp_path):
    cmake = hosts.find_program("cmake")
    hosts.run_command(cmake, "-S", SOURCE_DIRECTORY, "-B", tmp_path)
    hosts.run_command(cmake, "--build", tmp_path)
    symbols = hosts.run_command("nm", "--defined-only", "--extern-only", tmp_path / "libclport_api.a").split()
    names = {symbol.removeprefix("clport_") for symbol in symbols if symbol.startswith("clport_cl")}
    wrapped = {name for name, macro in read_entry_points().items() if "FORWARDED" not in macro}
    assert {name for name in names if name[2].isupper()} == wrapped
