"""Code that a strict compiler rejects and no pass repairs gets an error with its line."""

from pathlib import Path

import pytest

import clport
from tests.support import corpora
from tests.support.clang import assert_strictly_valid
from tests.support.repairs import get_first_error

KERNEL_PREFIX = "kernel void k(global int *x, global float *f, int n) {"
INVALID_PROGRAMS = Path(__file__).with_name("refused.txt").read_text().splitlines()[1:]
VALID_PROGRAMS = [
    "struct s { bool b; global int *p; }; kernel void k(global struct s *b) {}",
    "int g(private int *a); int g(int a[]) { return *a; }",
    "K{ local int t[2]; global int *p = 0; x[0] = (t && x) + (p == (void *)0); bool b = x; }",
    "constant int a = 1; constant int b[] = {a + 1, sizeof(int)}; constant int *constant p = &b[1];",
    "K{ float4 v = {(float2)(1), 2, 3}; int4 w = v > 0 ? 1 : 2; w++; v.xy = v.zz; }",
    "K{ switch (n) { case 0: switch (n) { case 0: break; default: ; } default: ; } }",
    "void g(void) {} void h(void) { g(); g(); return g(); } K{ h(); g(); }",
    "K{ x[0] = __builtin_popcount(n) + as_int4((float3)(1)).x; }",
]
FILE_COUNTS = {"darktable": 36, "gputools": 26, "piglit": 543}
REJECTED_PIGLIT_FILES = {"cl1.1": ["printf.cl"], "cl1.2": [], "cl3.0-minimal": []}
"""The files that need a feature that the target lacks. Every other file of every corpus must translate."""


@pytest.mark.parametrize("line", INVALID_PROGRAMS)
def test_invalid_code_is_rejected(line):
    source = "\n" + line.replace("K{", KERNEL_PREFIX)
    with pytest.raises(AssertionError, match="error"):
        assert_strictly_valid(source, "cl1.2")
    error = get_first_error(source, "cl1.2")
    assert error.line == 2
    assert error.code != "internal-error"
    assert error.hint


@pytest.mark.parametrize("line", VALID_PROGRAMS)
def test_similar_valid_code_is_unchanged(line):
    source = line.replace("K{", KERNEL_PREFIX)
    assert_strictly_valid(source, "cl1.2")
    assert not any(clport.translate(source, target).changed for target in ("cl1.2", "full"))


def test_recursion_is_rejected_although_clang_accepts_it():
    source = """int odd(int *n);
    int even(int *n) { local int t[1]; return (*n)-- ? odd(n) : work_group_reduce_add(1); }
    int odd(int *n) { return (*n)-- ? even(n) : 0; }
    kernel void k(global int *x) { x[0] = even(x); }"""
    error = get_first_error(source, "cl1.2")
    assert (error.line, error.message) == (3, "'even' is recursive, which OpenCL C forbids")


def test_lowerable_feature_adds_no_second_error():
    with pytest.raises(clport.TranslationError) as caught:
        clport.translate("kernel void k(global int *x, bool b) { x[0] = ctz(x[1]); }", "cl1.2")
    assert sum(diagnostic.severity == "error" for diagnostic in caught.value.diagnostics) == 1


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", ["cl1.1", "cl1.2", "cl3.0-minimal"])
@pytest.mark.parametrize("name", ["darktable", "gputools", "piglit"])
def test_corpus_translates_to_valid_code_except_for_the_listed_files(name, target):
    paths, error_codes = corpora.list_valid_kernels(name), {}
    assert len(paths) == FILE_COUNTS[name]
    for path in paths:
        try:
            output = clport.translate(path, target, include_dirs=[path.parent]).standalone
        except clport.TranslationError as error:
            error_codes[path.name] = {item.code for item in error.diagnostics if item.severity == "error"}
            continue
        assert_strictly_valid(output, target)
        assert not clport.translate(output, target).changed, path
    rejected_files = REJECTED_PIGLIT_FILES[target] if name == "piglit" else []
    assert error_codes == {file_name: {"missing-feature"} for file_name in rejected_files}
