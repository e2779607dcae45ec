"""Any input, in any encoding and however large or malformed, gives a result or an error with a location."""

import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clport
from clport.syntax import limits
from clport.syntax.lexer import tokenize
from tests.support import hashcat
from tests.support.corpora import list_valid_kernels
from tests.support.toy_passes import run_passes, use_native_sin

TEXT = "// Größe\n#define S(x) \\\n    sin(x)\nkernel void k(global float *f) {\n    f[0] = S(f[1]);\n}\n"
ENCODED_SOURCES = {
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "CR": TEXT.replace("\n", "\r").encode(),
    "BOM": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "UTF-16 without a mark": TEXT.encode("utf-16-be"),
    "UTF-16 with a NUL": TEXT.encode("utf-16") + b"\0",
    "NUL": TEXT.encode() + b"\0",
}


@pytest.mark.parametrize("encoding", ENCODED_SOURCES)
def test_encoding_and_line_ends_do_not_affect_output(tmp_path, encoding):
    path = tmp_path / "mes données" / "kernel.cl"
    path.parent.mkdir()
    path.write_bytes(ENCODED_SOURCES[encoding])
    assert run_passes(path, use_native_sin).output == run_passes(TEXT, use_native_sin).output
    assert clport.translate(path, "full").output == (
        TEXT.encode() if "UTF-16" in encoding else ENCODED_SOURCES[encoding]
    )


def wrap_in_kernel(code):
    return f"kernel void k(global int *x) {{\n{code}\n}}"


OVERSIZED_SOURCES = {
    "file size": lambda: " " * (limits.MAX_FILE_BYTES + 1),
    "parentheses": lambda: wrap_in_kernel("x[0] = " + "(" * 5_000 + "1" + ")" * 5_000 + ";"),
    "blocks": lambda: wrap_in_kernel("{" * 5_000 + "}" * 5_000),
    "prefixes": lambda: wrap_in_kernel("x[0] = " + "!" * 100_000 + "1;"),
    "pointers": lambda: wrap_in_kernel("int " + "*" * 2_000 + "p;"),
    "conditionals": lambda: "#if 1\n" * 5_000 + "#endif\n" * 5_000,
    "a condition": lambda: "#if " + "(" * 5_000 + "1" + ")" * 5_000 + "\n#endif",
    "doubling macros": lambda: "".join(f"#define M{n} M{n + 1} M{n + 1}\n" for n in range(60)) + "M0",
    "doubling arguments": lambda: "#define D(x) x x\n" + "D(" * 60 + "1" + ")" * 60,
    "doubling pastes": lambda: "#define P(x) x##x\n#define D(x) P(x)\n" + "D(" * 60 + "a" + ")" * 60,
    "nested arguments": lambda: "#define I(x) x\n" + "I(" * 5_000 + "1" + ")" * 5_000,
}


@pytest.mark.parametrize("name", OVERSIZED_SOURCES)
def test_input_over_a_limit_is_rejected(name):
    with pytest.raises(clport.TranslationError) as caught:
        clport.translate(OVERSIZED_SOURCES[name](), "cl1.2")
    assert caught.value.diagnostics[0].code == "limit-exceeded"


def test_recursive_inclusion_is_rejected(tmp_path):
    (tmp_path / "k.cl").write_text('#include "k.cl"\n')
    with pytest.raises(clport.TranslationError, match=r"k\.cl:1:2: error\[limit-exceeded\]"):
        clport.translate(tmp_path / "k.cl", "cl1.2")


def test_exponential_inclusion_is_rejected(tmp_path):
    for level in range(41):
        (tmp_path / f"{level}.h").write_text(f'#include "{level + 1}.h"\n' * 2 * (level < 40))
    with pytest.raises(clport.TranslationError, match=r"\.h:\d:2: error\[limit-exceeded\]"):
        clport.translate(tmp_path / "0.h", "cl1.2")


@pytest.mark.parametrize(
    "code",
    [
        " else ".join(f"if (x[0] == {n}) x[1] = {n};" for n in range(3_000)),
        "x[0] = " + " + ".join(["x[1]"] * 5_000) + ";",
        "x[0] = " + "(" * 900 + "1" + ")" * 900 + ";",
    ],
    ids=["else if", "sum", "parentheses"],
)
def test_long_chains_are_within_the_limits(code):
    assert not clport.translate(wrap_in_kernel(code), "cl1.1").changed


SAMPLES = [path.read_text() for path in sorted((Path(__file__).parents[2] / "samples").glob("*.cl"))]
INSERTED_TOKENS = (
    "( ) { } [ ] ; , * & . ? : = # ## \" ' /* \\ \0 0x 1e int void struct typedef sizeof double "
    "kernel #if #define"
)


@settings(max_examples=300)
@given(st.sampled_from(SAMPLES), st.integers(), st.sampled_from(["cl1.1", "cl3.0-minimal"]))
def test_mutated_source_gives_no_internal_error(text, seed, target):
    rng = random.Random(seed)
    lines = [[spelling for _, spelling in tokenize(line)] for line in text.splitlines()]
    lines = [line for line in lines if line]
    line, other = rng.choice(lines), rng.choice(lines)
    index = rng.randrange(len(line))
    line[index : index + rng.randrange(3)] = rng.choice(
        [[], [rng.choice(other)], [rng.choice(INSERTED_TOKENS.split())]]
    )
    try:
        diagnostics = clport.translate("\n".join(map(" ".join, lines)), target).diagnostics
    except clport.TranslationError as error:
        diagnostics = error.diagnostics
    assert all(diagnostic.code != "internal-error" for diagnostic in diagnostics), diagnostics


@pytest.mark.parametrize(
    "collection", ["darktable", "gputools", pytest.param("piglit", marks=pytest.mark.exhaustive)]
)
def test_full_target_leaves_corpus_kernels_unchanged(collection):
    for path in list_valid_kernels(collection):
        assert clport.translate(path, "full").output == path.read_bytes(), path


@pytest.mark.exhaustive
def test_full_target_leaves_hashcat_kernels_unchanged():
    for path in random.Random(1).sample(hashcat.list_kernels(), 50):
        assert (
            clport.translate(path, "full", defines=hashcat.get_host_defines(path)).output == path.read_bytes()
        ), path
