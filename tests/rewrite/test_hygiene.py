"""The author's macros and declarations do not capture the identifiers that passes and polyfills use."""

import pytest

import clport

from ..support.cases import assert_agrees
from ..support.clang import assert_strictly_valid, run_clang

FMA_MACRO = "#define fma(sum, a, b) ((sum) + (a) * (b))\n"
SCALED_SUM = "y = y + 0.5 * x;"
"""A statement that is lowered to a call of `fma`."""
OVERLOADABLE = "__attribute__((overloadable))"
EMULATED = "double d[2] = {x, y}; d[i & 1] += 0.1; y = sqrt(fabs(d[0] * d[1]));"


def make_source(head, body, options=""):
    return f"""// target: cl1.2
// options: {options}
// args: buf:f4
// size: 16
{head}
kernel void k(global float *xs) {{
    int i = get_global_id(0); float x = xs[i], y = xs[i + 16];
    {body}
    xs[i] = y;
}}"""


CASES = {
    "unused macro": (FMA_MACRO, SCALED_SUM),
    "macro that is copied into the call": (FMA_MACRO, "y = fma(x, y, 2) + 0.5 * x;"),
    "macro whose name is pasted": (
        FMA_MACRO + "#define JOIN(a, b) a##b",
        f"y = JOIN(f, ma)(x, y, 2); {SCALED_SUM}",
    ),
    "macro that names itself": ("#define fma(a, b, c) fma(c, b, a)", f"y = fma(x, y, 2.f); {SCALED_SUM}"),
    "macro with a limited extent": (
        "",
        f"y = fma(x, y, 2.f);\n{FMA_MACRO} y = fma(x, y, 2); {SCALED_SUM}\n#undef fma\ny = fma(x, y, 3.f);",
    ),
    "macro in directives": (
        "#define fma 2\n#define LIMIT (fma + 1)",
        f"\n#ifndef fma\ny = 0;\n#elif LIMIT == 3\n#pragma unroll LIMIT\n"
        f"for (int j = 0; j < LIMIT; j++) {SCALED_SUM}\n#endif",
    ),
    "macro parameter": ("#define ADD(fma) y = y + 0.5 * fma", "ADD(x);"),
    "option": ("", f"\n#if fma == 3\ny *= fma; {SCALED_SUM}\n#endif", "-Dfma=3"),
    "macros for keywords": ("#define ulong float\n#define private\n", f"ulong z = x; {EMULATED} y += z;"),
    "options named like identifiers of polyfills": ("", f"{EMULATED} y += clz + a;", "-Dclz=2 -Da=4"),
    "options named like parts of numbers": ("", f"{EMULATED} y += ffffep46f + f;", "-Dffffep46f=2 -Df=4"),
    "variable": ("", "float fma = x; y = y + 0.5 * fma;"),
    "variable named like a type": ("", f"int ulong = 3; {EMULATED} y += ulong;"),
    "parameter": ("float add(float fma, float y) { return y + 0.5 * fma; }", "y = add(x, y);"),
    "typedef": ("", f"typedef char ulong; {EMULATED} y += sizeof(ulong);"),
    "enumerator": ("", f"enum {{ fma = 3 }}; {SCALED_SUM} y += fma;"),
    "overload": (
        f"{OVERLOADABLE} float fma(float a, float b, float c) {{ return a + b + c; }}",
        f"y = fma(x, y, x) + fma((float2)x, (float2)y, (float2)x).x; {SCALED_SUM}",
    ),
    "overload of a polyfill's built-in": (
        f"{OVERLOADABLE} ulong clz(ulong a) {{ return a + 1; }}",
        f"{EMULATED} y += clz((ulong)i);",
    ),
    "copied function named like a polyfill": (
        "float clport_divide_correctly_rounded(float a, float b) { return a + b; }",
        "y = clport_divide_correctly_rounded(x, y) + 0.5 * x; y = y / 3.0;",
    ),
    "macro named like a polyfill": ("#define clport_double_mul(a, b) a", EMULATED),
}


SLOW_MARKS = (pytest.mark.exhaustive, pytest.mark.ci)


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=SLOW_MARKS if EMULATED in case[1] else ()) for name, case in CASES.items()],
)
def test_lowered_kernel_matches_the_original(queue, name):
    assert_agrees(make_source(*CASES[name]), queue)


def test_macro_in_a_header_is_eliminated(tmp_path):
    (tmp_path / "macros.h").write_text(FMA_MACRO)
    source = make_source('#include "macros.h"', SCALED_SUM)
    output = clport.translate(source, "cl1.2", include_dirs=[tmp_path]).source
    assert "y = fma(0.5f, x, y);" in run_clang("-E", f"-I{tmp_path}", source=output).stdout


def test_names_that_capture_nothing_are_kept():
    head = "#define TWICE(a) (2 * (a))\n#define sin(a) a\nfloat get(float fma) { return fma; }"
    output = clport.translate(make_source(head, "y = TWICE(y) + 0.5 * x;"), "cl1.2").source
    assert head in output
    assert "fma(0.5f, x, TWICE(y))" in output


def test_option_that_would_activate_a_capturing_macro_fails_the_build():
    output = clport.translate(make_source(f"#ifdef OWN\n{FMA_MACRO}#endif", SCALED_SUM), "cl1.2").source
    assert_strictly_valid(output, "cl1.2")
    assert "without -D OWN" in run_clang("-fsyntax-only", "-DOWN", source=output).stderr


def test_capturing_macro_in_a_computed_include_is_refused(tmp_path):
    (tmp_path / "empty.h").write_text("")
    source = make_source('#define fma "empty.h"\n#include fma', SCALED_SUM)
    with pytest.raises(clport.TranslationError, match="uses the macro 'fma'"):
        clport.translate(source, "cl1.2", include_dirs=[tmp_path])
