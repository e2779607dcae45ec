"""Edits inside macros are mapped to the source text, and keep the meaning that they had on the tokens."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.clang import run_clang
from tests.support.toy_passes import run_passes, strip_prelude, use_mul24, use_native_sin


def make_kernel(code, macros=""):
    return f"{macros}kernel void k(global float *f, global float4 *v, global int *i) {{ {code} }}\n"


def test_source_without_edits_is_unchanged():
    source = make_kernel("v[0] = sin(v[1]); /* sin(f[0]) */", "#define UNUSED sin(1.0f)\n")
    result = run_passes(source, use_native_sin)
    assert (result.changed, result.output) == (False, source.encode())


@pytest.mark.parametrize(
    ("macros", "code", "new_macros", "new_code"),
    [
        pytest.param(
            "", "f[0] = sin /* why */ (f[1]);", "", "f[0] = native_sin /* why */ (f[1]);", id="plain"
        ),
        pytest.param(
            *("#define S(x) sin(x)\n", "f[0] = S(f[1]) + S(f[2]);"),
            *("#define S(x) native_sin(x)\n", "f[0] = S(f[1]) + S(f[2]);"),
            id="all uses agree",
        ),
        pytest.param(
            *("#define G (1 + 1)\n#define S(x) sin(x) / G\n", "f[0] = S(f[1]); v[0] = S(v[1]);"),
            *(None, "f[0] = native_sin(f[1]) / G; v[0] = S(v[1]);"),
            id="one use differs",
        ),
        pytest.param(
            *("#define TWICE(x) x + x\n", "f[0] = TWICE(sin(f[1]));"),
            *(None, "f[0] = TWICE(native_sin(f[1]));"),
            id="argument",
        ),
        pytest.param(
            *("#define BOTH(g) f[0] = g(f[1]); v[0] = g(v[1])\n", "BOTH(sin);"),
            *(None, "f[0] = native_sin(f[1]); v[0] = sin(v[1]);"),
            id="copies of an argument differ",
        ),
        pytest.param(
            *("#define CALL(a, b) a##b(f[1])\n", "f[0] = CALL(s, in);"),
            *(None, "f[0] = native_sin(f[1]);"),
            id="pasted",
        ),
        pytest.param(
            *("#define SHOW(x) f[0] = x + sizeof(#x)\n", "SHOW(sin(1.f));"),
            *(None, 'f[0] = native_sin(1.f) + sizeof("sin(1.f)");'),
            id="stringized",
        ),
    ],
)
def test_replacement_is_mapped_through_macros(macros, code, new_macros, new_code):
    result = run_passes(make_kernel(code, macros), use_native_sin)
    assert strip_prelude(result) == make_kernel(new_code, macros if new_macros is None else new_macros)


@pytest.mark.parametrize(
    ("macros", "code", "new_macros", "new_code"),
    [
        ("", "i[0] = i[1] * i[2] * (i[3] * 2);", "", "i[0] = mul24(mul24(i[1], i[2]), (mul24(i[3], 2)));"),
        ("#define N 4\n", "i[0] = N * N;", None, "i[0] = mul24(N, N);"),
        ("#define N 4\n#define ID(x) (x)\n", "i[0] = ID(N * N);", None, "i[0] = ID(mul24(N, N));"),
        (
            "#define SQ(x) ((x) * (x))\n",
            "i[0] = SQ(i[1]);",
            "#define SQ(x) (mul24((x), (x)))\n",
            "i[0] = SQ(i[1]);",
        ),
        ("#define SUM i[1] + i[2]\n", "i[0] = SUM * 2;", None, "i[0] = i[1] + mul24(i[2], 2);"),
        ("#define MUL(a, b) a * b\n", "i[0] = MUL(2, 3);", None, "i[0] = mul24(2, 3);"),
    ],
)
def test_wrapping_is_mapped_through_macros(macros, code, new_macros, new_code):
    result = run_passes(make_kernel(code, macros), use_mul24)
    assert strip_prelude(result) == make_kernel(new_code, macros if new_macros is None else new_macros)


def preprocess_without_whitespace(source):
    result = run_clang("-E", "-P", "-cl-no-stdinc", source=source)
    assert result.returncode == 0, result.stderr
    return re.sub(r"\s+", "", result.stdout)


def test_self_referential_macro_is_not_expanded_twice():
    source = make_kernel(
        "f[0] = sin(f[1]) + cos(f[2]); v[0] = sin(v[1]);",
        "#define sin(x) sin(cos(x))\n#define cos(x) cos(x + 1)\n",
    )
    assert preprocess_without_whitespace(
        run_passes(source, use_native_sin).source
    ) == preprocess_without_whitespace(run_passes(preprocess_with_clang(source), use_native_sin).source)


def preprocess_with_clang(source):
    return run_clang("-E", "-P", "-cl-no-stdinc", source=source).stdout


def test_directives_among_a_macros_arguments_survive():
    code = "\nf[0] = S(\n#ifdef NEVER\n1.f\n#else\n2.f\n#endif\n); v[0] = S(v[1]);"
    result = run_passes(make_kernel(code, "#define S(x) sin(x)\n"), use_native_sin)
    assert "f[0]=native_sin(2.f);v[0]=sin(v[1]);" in preprocess_without_whitespace(result.source)


MACROS = """
#define A i[1]
#define B A * 3
#define C (B + A)
#define ID(x) x
#define TIMES(a, b) a * b
#define SQUARE(x) ((x) * (x))
#define APPLY(m, ...) m(__VA_ARGS__)
#define MIXED(x) (int)(x * 2 + 0.5f * x)
#define JOIN(a, b) a##b
"""
EXPRESSION_TEMPLATES = [
    "({})",
    "ID({})",
    "SQUARE({})",
    "APPLY(SQUARE, {})",
    "MIXED({})",
    "{} * {}",
    "{} + {}",
    "TIMES({}, {})",
]
expressions = st.recursive(
    st.sampled_from(["A", "B", "C", "2", "i[2]", "f[0]", "JOIN(1, 2)", "JOIN(B,)"]),
    lambda inner: st.builds(str.format, st.sampled_from(EXPRESSION_TEMPLATES), inner, inner),
    max_leaves=6,
)


@given(st.lists(expressions, min_size=1, max_size=3))
def test_editing_commutes_with_clangs_preprocessor(operands):
    source = make_kernel(" ".join(f"i[0] += {expression};" for expression in operands), MACROS)
    edited_first = preprocess_without_whitespace(run_passes(source, use_mul24).source)
    assert edited_first == preprocess_without_whitespace(
        run_passes(preprocess_with_clang(source), use_mul24).source
    )
