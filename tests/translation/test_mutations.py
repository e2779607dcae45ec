"""Any mutation of a source's tokens gives a translation or a diagnostic, never an internal error."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clport.checks import WarningCollector
from clport.diagnostics import TranslationError
from clport.model.options import Options
from clport.passes.pipeline import PASSES
from clport.syntax import keywords
from clport.syntax.lexer import tokenize
from clport.targets import resolve_target
from clport.translation import translate_source

SOURCES = (
    """
    typedef struct { int n; float4 v[2]; } S; enum { A, B = 2 };
    constant int table[] = {1, 2};
    static float f(const S *s, int i) { return i ? s->v[i].x : convert_float(s->n); }
    kernel void k(global float *x, local int *t, int n) {
        S s = {.n = 1}; int i = get_local_id(0), j, *p = &j;
        t[i] = table[B - 1] + sizeof(S); barrier(CLK_LOCAL_MEM_FENCE);
        for (j = 0; j < n && i; j++) { if (t[j]) continue; else *p += atomic_inc(t); }
        switch (n) { case A: goto end; default: do n--; while (n); }
        end: vstore2((float2)(f(&s, i), (float)j), 0, x);
    }""",
    """
    constant sampler_t near = CLK_FILTER_NEAREST;
    kernel void k(read_only image2d_t in, write_only image2d_t out, double gain) {
        int2 at = (int2)(get_global_id(0), get_image_width(in));
        write_imagef(out, at, read_imagef(in, near, at) * (float)(gain + 0.5));
    }""",
    """
    int calls; static void add(int *to, int v) { *to += v; }
    kernel void k(global int *x, global atomic_int *c) {
        add(x, work_group_reduce_add(calls)); x[1] = sub_group_broadcast(atomic_fetch_add(c, 1), 0);
    }""",
)
TYPES = ("float4", "image2d_t", "sampler_t", "event_t", "atomic_int", "size_t")
REPLACEMENT_TOKENS = sorted(
    {*keywords.TERMINALS, *keywords.SOFT_KEYWORDS, *TYPES, *"(){}[],;*&=?:.0", "1.5", '"s"'}
)
OPTIONS = Options(resolve_target(["cl3.0-minimal"]))


def collect_errors(source):
    try:
        translate_source(source, OPTIONS, passes=(WarningCollector().collection_pass, *PASSES))
    except TranslationError as error:
        return [diagnostic for diagnostic in error.diagnostics if diagnostic.severity == "error"]
    return []


def split_tokens(source):
    return [text for _, text in tokenize(source)]


@st.composite
def generate_mutants(draw):
    tokens = split_tokens(draw(st.sampled_from(SOURCES)))
    rng = draw(st.randoms(use_true_random=True))
    index = rng.randrange(len(tokens))
    tokens[index : index + rng.choice((0, 1, 1, 1, 2))] = [
        rng.choice(rng.choice((REPLACEMENT_TOKENS, tokens, tokens, [""])))
    ]
    return " ".join(tokens)


@pytest.mark.parametrize("source", SOURCES, ids=["plain", "images", "newer"])
def test_the_originals_translate(source):
    assert collect_errors(" ".join(split_tokens(source))) == []


@settings(max_examples=250, deadline=None, derandomize=True)
@given(generate_mutants())
def test_no_mutant_gives_an_internal_error(source):
    assert [str(error) for error in collect_errors(source) if error.code == "internal-error"] == []


@pytest.mark.parametrize(
    "statement", ["*x = convert_float({})", "*x = f({})", "*x = {}", "x[{}] = 1", 'printf("", {})']
)
def test_keyword_or_type_is_rejected_as_value(statement):
    for keyword in (*keywords.TERMINALS, *TYPES):
        source = f"float f(float v); kernel void k(global float *x) {{ {statement.format(keyword)}; }}"
        codes = {error.code for error in collect_errors(source)}
        assert codes, keyword
        assert "internal-error" not in codes, keyword


@pytest.mark.parametrize(
    "source",
    [
        "kernel void k(global int *x) { int a = 1, b = 2, t[2] = a, b }; }",
        "constant int t[2][2] = {{1, 2}, 3, 4}};",
        "enum E a, b };",
        "kernel void k(global int *x) *x = 1; }",
        "static int f(int v) return v; }",
    ],
)
def test_missing_brace_is_not_reported_as_missing_semicolon(source):
    (error,) = collect_errors(source)
    assert "'{'" in error.message
    assert "';'" not in error.hint


@pytest.mark.parametrize(
    ("source", "codes"),
    [
        ("typedef struct { global n; } S; kernel void k(read_only gain) { write_only i = gain; }", []),
        ("void f(inline *p) {} kernel void k(global int *x) { f(x); }", ["not-portable"]),
        ("kernel void k(global int *x) { typedef int T = 1; }", ["type-mismatch"]),
        ("void f(int *p) { *p = 1; } kernel void k(constant int *x) { f(x); }", ["not-assignable"]),
    ],
)
def test_edge_case_mutants_give_expected_codes(source, codes):
    assert [error.code for error in collect_errors(source)] == codes
