"""Launches are inferred from how a kernel uses its parameters, whatever they are called."""

from dataclasses import replace

import numpy as np
import pytest

import clport
from clport.verification.results import Verdict
from tests.verification import launches

IDS = "int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);"


def infer_launch(source):
    return launches.build_first_launch(clport.translate(source, "full"))[1]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("o[x + y * a + z * a * b] = c;", {"a": 7, "b": 5}),
        ("o[(z * c + y) * b + x] = a;", {"b": 7, "c": 5}),
        ("o[mad24(z, a, mad24(y, b, x))] = c;", {"a": 35, "b": 7}),
        ("o[x * b * c + y * c + z] = a;", {"b": 5, "c": 3}),
        ("if (z >= a || y >= b || x >= c) return; o[0] = 1;", {"a": 3, "b": 5, "c": 7}),
        ("if (x < a && x >= b) o[x] = 1;", {"a": 7, "b": 0}),
        ("if (x < b || x >= a - b) return; o[x] = 1;", {"a": 7, "b": 0}),
        ("o[clamp(y + c, 0, a - 1)] = 1;", {"a": 5, "c": 0}),
        ("int2 size = (int2)(b, a), p = {x, y}; if (all(p < size)) o[0] = 1;", {"a": 5, "b": 7}),
        ("for (int i = 0; i < a; i++) o[x] += i;", {"a": 3}),
    ],
)
def test_infers_sizes_strides_counts_and_offsets(body, expected):
    launch = infer_launch(f"kernel void k(global int *o, int a, int b, int c) {{ {IDS} {body} }}")
    values = {
        name: np.frombuffer(argument.data, "i4")[0]
        for name, argument in zip("abc", launch.arguments[1:], strict=True)
    }
    assert launch.global_size == (7, 5, 3)
    assert {name: values[name] for name in expected} == expected


def test_infers_sizes_in_a_struct_passed_to_a_function():
    launch = infer_launch("""
        typedef struct { char tag; int2 size; float gain; } Grid;
        int at(constant Grid *g, int x, int y) { return y * g->size.x + x; }
        kernel void k(global float *o, constant Grid *g) {
            if (get_global_id(1) < g->size.y) o[at(g, get_global_id(0), get_global_id(1))] = g->gain;
        }""")
    assert np.frombuffer(launch.arguments[1].data, "i4")[2:4].tolist() == [13, 7]


def test_a_required_group_size_is_kept():
    launch = infer_launch("""kernel __attribute__((reqd_work_group_size(4, 3, 1)))
        void k(global int *o) { o[get_global_id(0)] = 1; }""")
    assert (launch.global_size, launch.local_size) == ((64, 9), (4, 3))


DEMANDING = """
constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
#define AT (int2)(get_global_id(0), get_global_id(1))
typedef struct { int mode; float levels[3]; } Settings;

kernel void switches(write_only image2d_t out, int mode, uint flags, Settings s) {
    switch (mode) {
    case 17: write_imagef(out, AT, 0.1f); break;
    case 4000: if (flags & 64) write_imagef(out, AT, 0.2f); break;
    default: if (s.mode == -3 && s.levels[1] > 50) write_imagef(out, AT, 0.3f);
    }
}
float4 fetch(read_only image2d_t in, int twice) {
    if (twice) return read_imagef(in, exact, 2 * AT);
    return read_imagef(in, exact, AT + 1000000);
}
kernel void halves(read_only image2d_t in, write_only image2d_t out) { write_imagef(out, AT, fetch(in, 1)); }
kernel void looks_up(read_only image2d_t in, global const float *table, write_only image2d_t out) {
    write_imagef(out, AT, table[convert_ushort_sat(read_imagef(in, AT).x * 65535)]);
}
kernel void scatters(global const int *to, global int *o) { o[to[get_global_id(0)]] = get_global_id(0); }
kernel void tiles(global float *data, int width) {
    local float tile[16][16];
    int x = get_local_id(0), y = get_local_id(1), i = get_global_id(1) * width + get_global_id(0);
    tile[y][x] = data[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[i] = tile[x][y];
}
kernel void leaves_alpha_unset(read_only image2d_t in, write_only image2d_t out) {
    float4 v;
    v.xyz = read_imagef(in, AT).zyx;
    write_imagef(out, AT, v);
}
kernel void is_heavy(read_only image2d_t in, write_only image2d_t out) {
    float4 sum = 0;
    #pragma unroll 2
    for (int i = 0; i < 2000; i++) sum += read_imagef(in, (int2)(i & 1, 0));
    write_imagef(out, AT, sum);
}
kernel void clamps(read_only image2d_t in, write_only image2d_t out, int n) {
    write_imageui(out, clamp(AT, 0, 1000), min(read_imageui(in, AT), 99u));
}
kernel void rows(global float *data, int width, local float *row) {
    int i = get_global_id(1) * width + get_global_id(0);
    row[get_local_id(0)] = data[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[i] = row[get_local_size(0) - 1 - get_local_id(0)];
}
kernel void skips_nan(global const float *in, write_only image2d_t out) {
    float v = in[get_global_id(1) * get_global_size(0) + get_global_id(0)];
    if (isnan(v))
        write_imagef(out, AT, 0);
}
float corner(constant float *matrix) { return matrix[10]; }
kernel void in_an_expression(write_only image2d_t out, constant float *matrix, int mode) {
    write_imagef(out, AT, ({ if (mode == 77) { write_imagef(out, AT, 1); return; } corner(matrix); }));
}
kernel void task(global int *x) { x[0] += x[1] | 1; }
"""


@pytest.fixture(scope="module")
def demanding(verdicts):
    return verdicts(DEMANDING, "cl3.0-minimal")


@pytest.mark.parametrize(
    ("kernel", "site_count"),
    [
        ("switches", 3),
        ("halves", 2),
        ("looks_up", 1),
        ("scatters", 0),
        ("leaves_alpha_unset", 2),
        ("is_heavy", 2),
        ("task", 0),
        ("in_an_expression", 2),
        ("skips_nan", 1),
        ("clamps", 1),
        ("rows", 0),
        ("tiles", 0),
    ],
)
def test_search_covers_every_rewrite_site(demanding, kernel, site_count):
    result = demanding[kernel]
    assert (result.verdict, result.places.total) == (Verdict.VERIFIED, site_count), result.reason


TILE = """kernel void k(global float *out, global const float *in) {
    local float tile[16][16];
    int x = get_local_id(0), y = get_local_id(1);
    int at = (get_group_id(1) * 16 + y) * get_global_size(0) + get_group_id(0) * 16 + x;
    tile[y][x] = in[at];
    BARRIER;
    out[at] = tile[15 - y][15 - x];
}"""


def test_a_tile_suggests_the_size_of_the_group(verdicts):
    """In any smaller group, all that it writes is unset."""
    result = verdicts(TILE.replace("BARRIER", "barrier(CLK_LOCAL_MEM_FENCE)"), "full")["k"]
    assert result.verdict is Verdict.VERIFIED, result.reason


@pytest.mark.parametrize("store", ["out[at] =", "out[at] = in[at]; if (x > 7) out[at] +="])
def test_a_smaller_group_does_not_excuse_a_race_in_a_tile(verdicts, store):
    result = verdicts(TILE.replace("BARRIER", "").replace("out[at] =", store), "full")["k"]
    assert result.verdict is Verdict.UNVERIFIED, result.reason
    assert "the original has a data race in local memory" in result.reason


def test_expensive_kernel_gets_a_large_enough_table(verdicts):
    """It is explored on a real driver, which reads past the end of a buffer without a word."""
    source = """kernel void k(global int *out, global const int *table) {
        int sum = 0;
        for (int j = 0; j < 700; j++) { int i = j / 2; sum += table[i]; }
        out[get_global_id(0)] = sum;
    }"""
    translation = clport.translate(source, "full")
    shorter = replace(translation, standalone=source.replace("table[i]", "table[min(i, 330)]"), changed=True)
    assert verdicts(translation)["k"].verdict is Verdict.VERIFIED
    assert verdicts(shorter)["k"].verdict is Verdict.FAILED


PITCHED = """
#define XY int x = get_global_id(0), y = get_global_id(1); if (x >= width) return;
kernel void bytes(global char *p, int width, int pitch) { XY ((global double *)(p + y * pitch))[x] += 1; }
kernel void divided(global float4 *p, int width, int pitch) { XY p[y * (pitch / sizeof *p) + x] = 1; }
kernel void channels(global uchar *p, int width, int step) {
    XY vstore3((uchar3)x, 0, p + mad24(y, step, 3 * x));
}
kernel void races(global int *p, int width, int pitch) { XY p[y * pitch + x / 2] += 1; }
"""


def test_a_stride_may_count_bytes_or_channels(verdicts):
    results = verdicts(PITCHED, "full")
    assert "data race" in results.pop("races").reason
    assert [(result.verdict, result.warnings) for result in results.values()] == [(Verdict.VERIFIED, ())] * 3


@pytest.mark.parametrize(("float_count", "max_bytes"), [(1 << 10, 2 << 20), (4 << 20, 16 << 20)])
def test_buffers_of_large_elements_are_limited(float_count, max_bytes):
    source = f"""typedef struct {{ float a[{float_count}]; }} S;
        kernel void k(global S *s) {{ s[get_global_id(0)].a[0] = 1; }}"""
    assert 4 * float_count <= infer_launch(source).memory_bytes <= max_bytes


def test_element_size_limit_decides_the_verdict(verdicts):
    source = "typedef struct { float a[N]; } S; kernel void k(global S *s) { s->a[get_global_id(0)] = 2; }"
    assert verdicts(source.replace("N", "4 << 20"))["k"].verdict is Verdict.VERIFIED
    assert "one element of s takes over 64 MiB" in verdicts(source.replace("N", "20 << 20"))["k"].reason
    two = source.replace("N", "10 << 20").replace("*s", "*s, global S *t, int n")
    assert "one element of s and t takes over 64 MiB" in verdicts(two)["k"].reason
