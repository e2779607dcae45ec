"""The compiler gets the author's bytes, and an output file builds without further changes."""

import numpy as np
import pyopencl as cl
import pytest

import clport
from clport import runtime
from tests.support.clang import run_clang
from tests.support.command import get_diagnostic_codes, get_report_files, invoke_clport, write_files

CYRILLIC = "Привет"
LITERALS = {
    "UTF-8 beside a Latin-1 comment": (b"// Gr\xf6\xdfe", CYRILLIC.encode()),
    "CP1251": (b"// " + CYRILLIC.encode("cp1251"), CYRILLIC.encode("cp1251")),
    "bytes that CP1252 lacks": (b"/* \x81 */", b"\x81\x8d\xa0\xc2\xa0"),
}


def make_copy_kernel(comment, literal):
    """Return a kernel that writes the size and bytes of the string `literal`, after the line `comment`."""
    return (
        comment + b'\nconstant char text[] = "' + literal + b'";\n'
        b"kernel void k(global uchar *out) {\n"
        b"    double size = sizeof(text);\n    out[0] = size;\n"
        b"    for (int i = 0; i < sizeof(text); i++) out[i + 1] = text[i];\n}\n"
    )


def read_literal_bytes(queue, kernel):
    out = np.zeros(32, np.uint8)
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
    kernel(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, out, buffer)
    return out[1 : out[0]].tobytes()


@pytest.mark.filterwarnings("ignore::pyopencl.CompilerWarning")
@pytest.mark.parametrize("name", LITERALS)
def test_a_literal_keeps_its_bytes(queue, tmp_path, name):
    comment, literal = LITERALS[name]
    write_files(tmp_path, {"k.cl": make_copy_kernel(comment, literal)})
    result = clport.translate(tmp_path / "k.cl", "cl1.2", fp64="float")
    assert result.changed
    assert comment in result.output
    glue = {}
    exec(compile(result.glue("python").encode(), "k_cl.py", "exec"), glue)
    lowered = runtime.Program(
        queue.context, make_copy_kernel(comment, literal), "cl1.2", fp64="float"
    ).build()
    kernels = [cl.Program(queue.context, text).build().k for text in (result.output, result.source)]
    assert [read_literal_bytes(queue, kernel) for kernel in (*kernels, lowered.k, glue["k"])] == [literal] * 4
    assert '\\"' + "".join(f"\\{byte:03o}" for byte in literal) + '\\"' in result.glue("c")


def test_the_size_of_a_literal_counts_bytes():
    source = b'_Static_assert(sizeof("\xcf\xf0" "\xd0\x9f") == 5 && \'\xe9\' == -23, "");'
    assert not clport.translate(source.decode(errors="surrogateescape"), "full").diagnostics


KERNEL = '#include "inc/nums.h"\nkernel void k(global int *x) {\n    x[0] = SEVEN; // a\xa0b\n}\n'
HEADER = "#define SEVEN 7\n"
DAMAGED_SOURCES = {
    "UTF-16": (KERNEL.encode("utf-16"), HEADER, "file-encoding"),
    "a header in UTF-16": (KERNEL, HEADER.encode("utf-16"), "file-encoding"),
    "Ctrl-Z": (KERNEL + "\x1a", HEADER, "invisible-character"),
    "Ctrl-Z in a header": (KERNEL, HEADER + "\x1a\r\n", "invisible-character"),
    "no-break spaces": (KERNEL.replace(" ", "\xa0"), HEADER.replace(" ", "\xa0"), "invisible-character"),
    "the same in CP1252": (KERNEL.replace(" ", "\xa0").encode("cp1252"), HEADER, "invisible-character"),
    "zero-width spaces": (KERNEL.replace("SEVEN", "\u200bSEV\xadEN\u3000"), HEADER, "invisible-character"),
    "joined files": ("\n\ufeff" + KERNEL, HEADER, "invisible-character"),
    "a backslash": (KERNEL.replace("inc/", "inc\\"), HEADER, "include-backslash"),
    "two backslashes": (KERNEL.replace("inc/", "inc\\\\"), HEADER, "include-backslash"),
    "one in a macro": ("#define H <inc\\nums.h>\n" + KERNEL.replace('"inc/nums.h"', "H"), HEADER, None),
}


@pytest.mark.parametrize("name", DAMAGED_SOURCES)
def test_output_of_repaired_source_builds(tmp_path, name):
    source, header, code = DAMAGED_SOURCES[name]
    write_files(tmp_path, {"src/k.cl": source, "src/inc/nums.h": header})
    options = (tmp_path / "src", "-t", "full", "--json", "-j1")
    for command in (["check"], ["translate", "-o", tmp_path / "out", "--no-verify"]):
        file = get_report_files(invoke_clport(*command, *options))["k.cl"]
        assert (file["status"], set(get_diagnostic_codes(file))) == ("lowered", {code} - {None})
    built = run_clang("-Werror", "-S", "-emit-llvm", "-o-", "-I", tmp_path / "out", tmp_path / "out/k.cl")
    assert "store i32 7" in built.stdout, built.stderr
    assert b"a\xa0b" in (tmp_path / "out/k.cl").read_bytes().replace(b"\xc2", b"")


@pytest.mark.parametrize(("encoding", "character"), [("shift-jis", "表"), ("big5", "功"), ("gbk", "乗")])
def test_warns_of_accidental_line_continuation(tmp_path, encoding, character):
    comment = f"// {character}"
    text = f"kernel void k(global int *x) {{\n  {comment}\n  x[0] = 1; {comment}\n\n  {comment}.\n}}\n"
    write_files(tmp_path, {"legacy.cl": text.encode(encoding), "modern.cl": text})
    (warning,) = clport.translate(tmp_path / "legacy.cl", "full").diagnostics
    assert (warning.code, warning.line) == ("swallowed-line", 2)
    assert not clport.translate(tmp_path / "modern.cl", "full").diagnostics


def test_error_names_stray_byte():
    with pytest.raises(clport.TranslationError, match="stray byte 0x81, which is not UTF-8"):
        clport.translate("int \udc81@x;", "full")


def test_error_is_not_cached_after_header_is_fixed(tmp_path):
    write_files(tmp_path, {"k.cl": KERNEL.encode("utf-16-le"), "inc/nums.h": ""})
    options = ("translate", tmp_path / "k.cl", "-o", tmp_path / "out", "-t", "full", "--no-verify", "-j1")
    assert invoke_clport(*options).returncode == 1
    write_files(tmp_path, {"inc/nums.h": HEADER})
    assert invoke_clport(*options).returncode == 0
