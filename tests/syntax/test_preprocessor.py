"""The preprocessor gives the tokens that `clang -E` gives."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clport.diagnostics import TranslationError
from clport.syntax.lexer import tokenize
from clport.syntax.preprocessor.directives import PreprocessorEnvironment, preprocess
from clport.syntax.source import decode_source_file, read_source_bytes
from tests.support import hashcat
from tests.support.clang import run_clang
from tests.support.corpora import list_valid_kernels


def preprocess_with_clport(file, defines=()):
    """Return the token texts of the preprocessed `file`, without `_Pragma` operators."""
    unit = preprocess(
        file,
        PreprocessorEnvironment({"__OPENCL_C_VERSION__": "120", "__OPENCL_VERSION__": "120"}, dict(defines)),
    )
    pragma_indices = {
        pragma.position + offset for pragma in unit.pragmas if not pragma.directive for offset in range(4)
    }
    return [token.text for index, token in enumerate(unit.tokens) if index not in pragma_indices]


def preprocess_with_clang(*arguments, source=None):
    """Return the token texts that `clang -E` gives, or None if it rejects the input."""
    base_options = [
        "-undef",
        "-cl-no-stdinc",
        "-cl-std=CL1.2",
        "-Xclang",
        "-cl-ext=-all",
        "-D__OPENCL_VERSION__=120",
    ]
    result = run_clang("-E", "-P", "-w", *base_options, *arguments, source=source)
    code = "\n".join(line for line in result.stdout.splitlines() if not line.lstrip().startswith("#pragma"))
    return None if result.returncode else [text for _, text in tokenize(code)]


CASES = {
    "rescanning": "#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)",
    "self reference": "#define a a + b\n#define b a + b\n#define id(x) x\na b id(a) id(id(b))",
    "name from a macro": "#define f(x) [x]\n#define g f\n#define id(x) x\ng(1) id(g)(2) id(id)(3) f\n(4) f",
    "pasting": (
        "#define j(a, b) a ## b\n#define xy 1\nj(x, y) j(, y) j(x, ) j(,) j(1, e) j(<, <=) j(j, )(a, b)"
    ),
    "chained pasting": (
        "#define j(a, b, c) [a ## b ## c]\nj(1,2,3) j(,2,3) j(1,,3) j(1,2,) j(,,3) j(,,) j(a b,c d,e f)"
    ),
    "stringizing": (
        '#define s(x) #x\n#define x(a) s(a)\n#define N  4\ns( a  +b ) s("a\\n" \'"\') x(N+ N) s() x(d/N.h)'
    ),
    "variadic": (
        "#define v(a, ...) f(a, __VA_ARGS__) #__VA_ARGS__\n#define n(r...) g(r)\n"
        "v(1) v(1, 2, (3, 4)) n() n(1, 2)"
    ),
    "GNU comma": "#define p(f, ...) printf(f, ## __VA_ARGS__)\np(a) p(a, b, c)",
    "optional": "#define o(a, ...) a __VA_OPT__(+ (__VA_ARGS__))\no(1) o(1, 2)",
    "splices": "#define LO\\\nNG 1 \\\n + 2\nLONG fl\\\noat // gone \\\n gone too\nx",
    "comments": '/* a\n */ #define A 1 /* b\n */ + 2\nA "/* kept */" // c\n/*/ */ y',
    "arithmetic": (
        "#if -1 > 0u && 7 / -2 == -3 && (1 ? 2 : 1 / 0) == 2 && 1 << 40 && 'a' == 97 && ~0 == -1 && 010 "
        "== 8\nyes\n#endif"
    ),
    "defined": (
        "#define A\n#define HAS defined(A)\n#if HAS && !defined B && true\nyes\n#elif 1 / 0\n#else\n"
        "no\n#endif"
    ),
    "skipped text": "#if 0\nit's @ #bad\n#if 1 +\n#else\n#endif\n#nonsense\n#elif 1\nyes\n#endif",
    "directive in arguments": "#define f(a, b) a b\nf(1,\n#ifdef X\n2\n#else\n3\n#endif\n)",
    "lines": '__LINE__\n#line 40 "x.cl"\n#define L __LINE__\nL __FILE__ __COUNTER__ __COUNTER__',
    "pragma operator": "#define U(n) _Pragma(#n) x\nU(unroll 4)",
    "saved macros": '#define A 1\n#pragma push_macro("A")\n#undef A\nA\n#pragma pop_macro("A")\nA',
    "numbers": "#define e 1\n#define f 2\n1e+e 1.f .5f 0x1p-f 1..e a.e",
}


@pytest.mark.parametrize("name", CASES)
def test_edge_cases_match_clang(name):
    assert preprocess_with_clport(decode_source_file("k.cl", CASES[name])) == preprocess_with_clang(
        source=CASES[name]
    )


MACRO_FRAGMENTS = st.sampled_from(
    ["A", "B", "F", "G", "x", "y", "1", "+", "F(x)", "G(A, y)", "G(, F)", "(B)", "x ## y", "F(F)"]
)
bodies = st.lists(MACRO_FRAGMENTS, max_size=4).map(" ".join)


@given(st.tuples(bodies, bodies, bodies, bodies, bodies))
def test_mutually_recursive_macros_match_clang(parts):
    source = (
        "#define A {}\n#define B {}\n#define F(x) {}\n#define G(x, y) {}\n; {} A B F(A) G(B, F)(1)\n".format(
            *parts
        )
    )
    try:
        tokens = preprocess_with_clport(decode_source_file("k.cl", source))
    except TranslationError:
        tokens = None
    assert tokens == preprocess_with_clang(source=source)


def test_includes_match_clang(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/once.h").write_text('#pragma once\nonce\n#include "guarded.h"')
    (tmp_path / "inner/guarded.h").write_text("#ifndef GUARD\n#define GUARD\nguarded\n#endif")
    (tmp_path / "again.h").write_text("again N")
    path = tmp_path / "k.cl"
    path.write_text(
        '#define S(x) #x\n#define AT(d) S(d/once.h)\n#include AT(inner)\n#include "inner/../inner/once.h"\n'
        '#include <inner/guarded.h>\n#include "again.h"\n#define N 2\n#include "again.h"\n'
        '#if __has_include("again.h") && !__has_include(<no.h>)\nfound\n#endif'
    )
    assert preprocess_with_clport(
        decode_source_file("k.cl", read_source_bytes(path), path)
    ) == preprocess_with_clang("-I", tmp_path, path)


@pytest.mark.parametrize("collection", ["darktable", "gputools"])
def test_corpus_kernels_match_clang(collection):
    for path in list_valid_kernels(collection):
        # Clang's own header is left out, so it must be told of the one standard macro that these ask about.
        assert preprocess_with_clport(
            decode_source_file("k.cl", read_source_bytes(path), path)
        ) == preprocess_with_clang("-DM_PI_F=M_PI_F", path), path


@pytest.mark.exhaustive
def test_hashcat_kernels_match_clang():
    for path in hashcat.list_kernels()[::600]:
        defines = hashcat.get_host_defines(path)
        expected = preprocess_with_clang(*(f"-D{name}={value}" for name, value in defines.items()), path)
        assert (
            preprocess_with_clport(decode_source_file("k.cl", read_source_bytes(path), path), defines)
            == expected
        ), path
