"""Tables and variables that move to a buffer keep their values and alignment, and use bounded memory."""

import tracemalloc

import pytest

import clport
from clport.passes.language import globals as globals_pass
from tests.support.cases import assert_agrees
from tests.support.drivers import parametrize_drivers

TABLES = r"""
// target: cl1.2
// options: -cl-single-precision-constant
// args: zero:f4
// size: 8
typedef float4 __attribute__((aligned(4))) Plane;
constant struct { char id; Plane plane; int2 mask; } faces[3000] = {1, 0.5, true, {2, (1e8 + 1) - 1e8, 3}};
constant char names[9000][8] = {"a\u00e9", {"b"}, [2 ... 3] = {'c', 'd'}, [3][1] = 'e'};
constant char line[70000] = "text";
constant union { uchar bytes[4]; uint word; } unions[20000] = {{.word = -1, .bytes[1] = 2}};
kernel void k(global float *out) {
    int i = get_global_id(0);
    vstore4((float4)(faces[i].plane.w, faces[i].mask.y, names[i / 2][i % 2], line[i]), i, out);
    out[32 + i] = unions[0].bytes[i % 4];
}
"""
WIDE_GLOBAL = """
// target: cl1.2
// options: -cl-std=CL2.0
// args: buf:f4
// size: 1
global char first __attribute__((aligned(16))) = 1;
global int count;
global float history[4];
kernel void k(global float4 *x) {
    global float4 *wide = (global float4 *)history;
    float4 previous = *wide;
    *wide = x[0];
    x[0] = previous + x[0] * 2 + (float)(first + count++);
}
"""


@parametrize_drivers("pocl", "gpu")
@pytest.mark.parametrize("text", [TABLES, WIDE_GLOBAL], ids=["tables", "wide_global"])
def test_moved_data_gives_the_original_results(queue, text):
    assert_agrees(text, queue)


@pytest.mark.exhaustive
@pytest.mark.ci
def test_verification_detects_a_misaligned_global(monkeypatch):
    monkeypatch.setattr(globals_pass, "compute_offset", lambda variable, min_offset: min_offset)
    result = clport.verify(clport.translate(WIDE_GLOBAL, "cl1.2")).kernels[0]
    assert result.verdict != "verified"
    assert "misaligned" in result.reason


@pytest.mark.parametrize(
    ("declaration", "element", "code"),
    [
        ("constant float t[100000000] = {1}", "t[i]", "constants-too-large"),
        ("constant float t[10000][10000] = {{1}, {2}}", "t[i][i]", "constants-too-large"),
        ("constant float t[] = {[0 ... 99999999] = 1}", "t[i]", "constants-too-large"),
        ("constant struct { int n; float a[100000000]; } t = {.a[7] = 1}", "t.a[i]", "constants-too-large"),
        ("constant float t[20000] __attribute__((aligned(256))) = {1}", "t[i]", "constants-too-large"),
        ("global float t[] = {[99999999] = 1}", "t[i]", "limit-exceeded"),
        ("global struct { float a[100000000]; } t = {1}", "t.a[i]", "limit-exceeded"),
        ("global float t[4] __attribute__((aligned(256)))", "t[i]", "unsupported-construct"),
        ("global float t[100000000] = {1}", "t[i]", None),
        ("constant float t[250000] = {[0 ... 249999] = 1}", "t[i]", None),
    ],
)
def test_large_variables_are_refused_or_held_sparsely(declaration, element, code):
    source = f"{declaration};\nkernel void k(global float *x, int i) {{ *x = {element}; }}"
    tracemalloc.start()
    try:
        if code:
            with pytest.raises(clport.TranslationError, match=code):
                clport.translate(source, "cl1.2")
        else:
            assert "clport_" in clport.translate(source, "cl1.2").source
        assert tracemalloc.get_traced_memory()[1] < 32 * 2**20
    finally:
        tracemalloc.stop()
