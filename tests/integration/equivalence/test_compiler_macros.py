"""A source is read as the real compiler reads it, and a build that differs where it matters stops."""

import re

import pytest

from clport import translate
from clport.syntax.preprocessor import compiler_macros
from tests.support.cases import assert_agrees
from tests.support.clang import assert_strictly_valid, run_clang

CONDITIONS = [
    "__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__",
    "__SIZEOF_POINTER__ == 8 && __SIZEOF_LONG__ > __SIZEOF_INT__",
    "defined(__clang__) && __clang_major__ >= 10",
    "defined __GNUC__ || defined(__AMDGCN__)",
    "defined(__has_attribute) && __has_attribute(overloadable)",
    "__has_attribute(no_such_thing)",
    "HAS(__builtin_expect)",
    "__INT_MAX__ > 32767 && defined(__FLT_MAX__)",
    "defined(M_PI) && defined(DBL_MAX) && DBL_DIG == 15",
    "defined(HALF_MAX)",
    "__FINITE_MATH_ONLY__",
]


def make_conditional_kernel(condition, then="x[0] * 3", otherwise="x[0] * 5"):
    return f"""#define HAS(name) __has_builtin(name)
        kernel void k(global double *x) {{
        #if {condition}
            x[0] = {then};
        #else
            x[0] = {otherwise};
        #endif
        }}"""


def is_accepted_by_clang(source, *options):
    return run_clang("-fsyntax-only", *options, source=source).returncode == 0


def test_each_branch_is_the_one_that_the_compiler_takes(queue):
    lines = (
        f"#if {condition}\nx[{n}] *= 3;\n#else\nx[{n}] *= 5;\n#endif\n"
        for n, condition in enumerate(CONDITIONS)
    )
    head = "// target: cl1.2\n// args: buf:f8\n// size: 1\n#define HAS(name) __has_builtin(name)\n"
    text = f"{head}kernel void k(global double *x) {{\n{''.join(lines)}}}"
    # The strict check's Clang is called as a C compiler is, and so defines __GNUC__.
    assert_agrees(text.replace("defined __GNUC__ || ", ""), queue)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_the_reference_is_the_authors_text(condition):
    result = translate(make_conditional_kernel(condition), "cl1.2")
    assert (result.reference, result.deviations) == (make_conditional_kernel(condition), ())


@pytest.mark.parametrize(
    ("condition", "options"),
    [
        ("defined(__AMDGCN__)", ["-D__AMDGCN__"]),
        ("defined(__FAST_RELAXED_MATH__)", ["-cl-fast-relaxed-math"]),
        ("__SIZEOF_POINTER__ == 8", ["-target", "spir"]),
        ("__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__", ["-target", "powerpc64"]),
        ("__clang_major__ > 9", ["-U__clang_major__", "-D__clang_major__=7"]),
    ],
)
def test_another_compiler_stops_the_build(condition, options):
    output = translate(make_conditional_kernel(condition), "cl1.2").source
    assert is_accepted_by_clang(output)
    assert "clport lowered this file for" in run_clang("-fsyntax-only", *options, source=output).stderr


def test_a_compiler_that_takes_the_same_branch_builds():
    output = translate(make_conditional_kernel("__clang_major__ > 9"), "cl1.2").source
    assert is_accepted_by_clang(output, "-U__clang_major__", "-D__clang_major__=20")


def test_a_macro_that_decided_no_lowering_is_left_to_the_compiler():
    text = """#ifdef __AMDGCN__
        #define WAVE 64
        #else
        #define WAVE 32
        #endif
        inline int wave(void) { return WAVE; }"""
    result = translate(text, "cl1.2")
    assert result.changed
    assert "return 64" in run_clang("-E", "-cl-no-stdinc", "-D__AMDGCN__", source=result.source).stdout


def test_a_constant_that_the_device_lacks_keeps_its_branch():
    output = translate(make_conditional_kernel("defined(DBL_MAX)", "DBL_MAX", "no_such_name"), "cl1.2").source
    assert_strictly_valid(output, "cl1.2")


def test_the_reference_takes_the_authors_fallback_and_keeps_the_compilers_double():
    text = "#ifdef cl_khr_fp64\n#define T double\n#else\n#define T float\n#endif\n"
    result = translate(text + "kernel void k(global T *x) { x[0] = as_long(ceil(x[1] * 0.3)); }", "cl1.2")
    assert "#undef" not in result.reference
    assert "global float *x" in run_clang("-E", "-cl-no-stdinc", source=result.reference).stdout
    assert is_accepted_by_clang(result.reference)
    assert result.deviations == ("it takes the author's branch for a device without cl_khr_fp64",)


def test_assumed_compiler_macros_match_clang():
    conditions = [
        f"{query}({name})" for query, names in compiler_macros.QUERIES.items() for name in sorted(names)
    ]
    macros = compiler_macros.build_compiler_macros(64, ["-cl-fast-relaxed-math"], is_big_endian=False)
    del macros["__clang_patchlevel__"], macros["__VERSION__"]
    types = {name: macros.pop(name) for name in list(macros) if name.endswith("_TYPE__")}
    conditions += [f"defined({name}) && {name} == {value}" for name, value in macros.items()]
    source = "".join(f"#if !({condition})\n#error {condition}\n#endif\n" for condition in conditions)
    source += "".join(f"typedef {name} t{name}; typedef {value} t{name};\n" for name, value in types.items())
    log = run_clang("-fsyntax-only", "-w", "-cl-fast-relaxed-math", source=source).stderr
    assert not re.findall("error: (.*)", log)
