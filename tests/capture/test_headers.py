"""A capture copies a header only if some target's compiler could read it."""

import pytest

from clport.capture.headers import HeaderCollector

from ..support.command import write_files


@pytest.mark.parametrize(
    ("source", "is_copied"),
    [
        ('// #include "a.h"', False),
        ('/*\n#include "a.h"\n*/', False),
        ('// continued \\\n#include "a.h"', False),
        ('constant char *text = "#include <a.h>";', False),
        ('#if 0\n#ifdef X\n#else\n#include "a.h"\n#endif\n#include "a.h"\n#endif', False),
        ('#if 1 // __has_include("a.h")\n#endif', False),
        ('#if 0\n#else\n#include "a.h"\n#endif', True),
        ('#if 0\n#elif __has_include("a.h")\n#endif', True),
        ('#if 0\n#endif\n#ifdef OTHER\n#include"a.h"\n#endif', True),
        ("/* note */ # /* note */ include \\\n <a.h> // note", True),
        ('constant char *text = "/*";\n#include "a.h"', True),
    ],
)
def test_only_directives_name_headers(tmp_path, source, is_copied):
    write_files(tmp_path, {"a.h": "// Private.\n"})
    collector = HeaderCollector({}, [str(tmp_path)], {})
    collector.scan_includes(source.encode())
    assert [name for tree in collector.build_trees() for name in tree.files] == ["a.h"] * is_copied
