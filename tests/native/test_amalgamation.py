"""An amalgamation has each file that its root needs exactly once, and no other."""

import pytest

from clport.native import amalgamation
from tests.support import hosts
from tests.support.command import write_files

SOURCES = {
    "main.c": '#include "math/sum.h"\n#include "point.h"\n'
    'int main(void) { return sum((point){1, 2}) != 0\n#include "terms.inc"\n; }\n',
    "point.h": "typedef struct { int x, y; } point;\n",
    "terms.inc": "+ 3\n",
    "math/sum.h": '#include "../point.h"\nint sum(point p);\n',
    "math/sum.c": '#include "sum.h"\n#include "add.h"\n'
    'int sum(point p) { return add(p.x, p.y) - 3\n#include "../terms.inc"\n; }\n',
    "math/add.h": "int add(int a, int b);\n",
    "math/add.c": '#include "add.h"\nint add(int a, int b) { return a + b; }\n',
    "unused.c": "#error This file is not needed.\n",
}


@pytest.fixture
def text(tmp_path, monkeypatch):
    write_files(tmp_path / "sources", SOURCES)
    monkeypatch.setattr(amalgamation, "SOURCE_DIRECTORY", tmp_path / "sources")
    return amalgamation.amalgamate.__wrapped__("main.c")


def test_headers_are_inlined_once_and_tables_at_each_include(text):
    assert [text.count(part) for part in ("typedef struct", "+ 3", "#include")] == [1, 2, 0]


def test_the_sources_of_inlined_headers_are_appended(text, tmp_path):
    write_files(tmp_path, {"all.c": text})
    hosts.run_compiler("gcc", *hosts.WARNING_FLAGS, tmp_path / "all.c", "-o", tmp_path / "all")
    assert hosts.run_command(tmp_path / "all") == ""
