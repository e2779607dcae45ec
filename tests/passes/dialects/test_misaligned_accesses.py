"""Accesses through a cast to a wider pointer work at every address, and aligned ones are left alone."""

import re

import numpy as np
import pytest

import clport
from tests.passes.dialects.execution import build_lowered, build_original, run_on_copies
from tests.support.clang import run_clang
from tests.support.drivers import parametrize_drivers

ACCESS_FORMS = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define AT(type, p) (*(SPACE type *)(p))
typedef struct { int count; float4 v; short tail[3]; } Record;
typedef struct { SPACE float4 *p; } Holder;
float4 twice(SPACE const float4 *p, int i) { return p[i] + i[p]; }
SPACE uint *words(SPACE void *p) { return p; }
void point(SPACE float4 **out, SPACE uchar *p) { *out = (SPACE float4 *)p; }

void work(SPACE uchar *b, constant uchar *table) {
    SPACE float4 *v = (SPACE float4 *)b, *other;
    SPACE Record *r = (SPACE Record *)(b + 128);
    int n = 0;
    *v = convert_float4(*(constant short4 *)table);
    v[1] = twice(v, 0) + v->wzyx + (*v).x;
    AT(float4, b + 32) = (v[1] *= 2) - AT(float4, b);
    v[3] = 1.5f;
    v[n++ + 3] += 2;
    v->y = 7; v[1].zw -= 1; v[2][n] = 9; (*(v + 2)).lo.x++;
    AT(uint, b + 64) = 5; ++AT(uint, b + 64); words(b)[16]++; words(b)[17] = words(b)[16]--;
    words(b)[18] = words(b)[words(b)[16] + 11] << 2; words(b)[18] <<= 1 + 1;
    AT(ulong, b + 80) = 0x0102030405060708; AT(short, b + 88) = -2;
    AT(char2, b + 90) = 3; AT(char2, b + 90)++;
    AT(volatile int, b + 92) = AT(volatile short, b + 88);
    AT(double, b + 96) = 0.1; AT(double, b + 96) *= 3; AT(half, b + 104) = AT(float, b + 4);
    r->count = 3; r->v = v[1]; r->v.x += r->count; r->tail[0] = 1; r->tail[n] = 2; r->tail[2] = r->tail[1];
    r[1] = *r;
    Record copy = r[1];
    Holder holder = {v + 14};
    point(&other, b + 240);
    *holder.p = copy.v; *other = *holder.p + 1;
    vstore3(vload3(1, (SPACE float *)b), 1, (SPACE float *)(b + 256));
    vstore_half2_rtz(vload_half2(2, (SPACE half *)(b + 96)).xx + 0.1f, 1, (SPACE half *)(b + 280));
    union { SPACE uchar *bytes; SPACE float4 *vectors; } punned = {b + 288};
    *punned.vectors = fract(v[1] / 8, (SPACE float4 *)(b + 304));
    v[2].x = remquo(7.0f, 2.0f, (SPACE int *)(b + 108)) + modf(2.5, (SPACE double *)(b + 112));
}

kernel void k(global uchar *out, constant uchar *table, int shift) {
    DECLARATION;
    for (int i = 0; i < 320; i++)
        memory[shift + i] = 0;
    work(memory + shift, table + shift);
    for (int i = 0; i < 320; i++)
        out[i] = memory[shift + i];
}"""
MEMORY_DECLARATIONS = {
    "global": "global uchar *memory = out + 384",
    "local": "local uchar memory[384] __attribute__((aligned(16)))",
    "private": "uchar memory[384] __attribute__((aligned(16)))",
}


def make_access_source(space):
    return ACCESS_FORMS.replace("SPACE", space).replace("DECLARATION", MEMORY_DECLARATIONS[space])


def make_arguments(shift):
    table = np.zeros(32, "u1")
    table[shift : shift + 8] = np.array([3, -4, 5, 600], "i2").view("u1")
    return np.zeros(768, "u1"), table, np.int32(shift)


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("space", MEMORY_DECLARATIONS)
def test_misaligned_accesses_match_the_aligned_original(queue, space):
    if queue.device.extensions.count("cl_khr_fp16"):
        reference = build_original(queue, make_access_source(space))
    else:
        reference = build_lowered(queue, make_access_source(space))
    expected = run_on_copies(queue, reference, 1, *make_arguments(0))[0][:320]
    assert np.count_nonzero(expected) > 80
    program = build_lowered(queue, make_access_source(space))
    for shift in (0, 1, 2, 4, 8):
        np.testing.assert_array_equal(
            run_on_copies(queue, program, 1, *make_arguments(shift))[0][:320], expected
        )


@pytest.mark.parametrize("target", ["cl1.2", "amd-mi300", "pocl"])
def test_no_unguarded_access_expects_any_alignment(target):
    """CPUs tolerate misalignment, so read the alignment of each access outside the polyfills from
    Clang's IR.
    """

    def find_assumed_alignments(source):
        code = run_clang("-target", "spir64", "-O0", "-S", "-emit-llvm", "-o", "-", source=source).stdout
        user_functions = "".join(re.findall(r"^define [^\n]*@(?:work|twice)\(.*?^}", code, re.M | re.S))
        direct = re.findall(r"addrspace\([12]\)\*? %\w+, align (\d+)", user_functions)
        return {
            *direct,
            *re.findall(r"addrspace\(1\)\*? align (\d+)", user_functions),
            *re.findall(r"@_Z\d+(v[ls]|fract)", user_functions),
        }

    assert find_assumed_alignments(make_access_source("global")) >= {"2", "4", "8", "16", "vl", "vs", "fract"}
    assert find_assumed_alignments(clport.translate(make_access_source("global"), target).source) == {"1"}


@parametrize_drivers("intel", "pocl", "rusticl", "gpu")
def test_vector_loads_from_rows_with_an_odd_pitch(queue):
    text = """kernel void k(global float *o, global const float *in, int pitch) {
        int row = get_global_id(0);
        float4 v = *(global const float4 *)(in + row * pitch);
        o[row] = v.x + v.y + v.z + v.w;
    }"""
    program = build_lowered(queue, text, forbidden_pattern=r"\(global const float4 \*\)")
    sums, _ = run_on_copies(queue, program, 16, np.zeros(16, "f4"), np.arange(96, dtype="f4"), np.int32(5))
    assert sums.tolist() == [20 * row + 6 for row in range(16)]


@parametrize_drivers("intel")
def test_misaligned_access_through_generic_pointers(queue):
    text = """int4 at(const int *p) { return *(const int4 *)p; }
    kernel void k(global int *x) { int own[5] = {1, 2, 3, 4, 5}; vstore4(at(x + 1) + at(own + 1), 2, x); }"""
    for program in (
        build_lowered(queue, text),
        build_original(queue, clport.translate(text, "intel-xe").source, ["-cl-std=CL3.0"]),
    ):
        assert run_on_copies(queue, program, 1, np.arange(12, dtype="i4"))[0][8:].tolist() == [3, 5, 7, 9]


def translate_body(body, **settings):
    declarations = """typedef struct { float4 a; float b[4], c; } S;
    global float *skip(global float *p, int n) { return p + n; }"""
    signature = """kernel void k(global float *f, global uchar *b, local float *t, global float4 *o,
    global S *s, int n)"""
    return clport.translate(
        f"{declarations}\n{signature} {{ size_t i = get_global_id(0); {body} }}", "cl1.2", **settings
    )


@pytest.mark.parametrize(
    "body",
    [
        "o[i] = ((global float4 *)f)[i] + *(global float4 *)(f + 4 * i) + *(global float4 *)&f[n << 2];",
        "o[i] = *(global float4 *)(f + (i & ~3)) + *(global float4 *)(f + i / 4 * 4 + min(n * 8, 64));",
        "o[i] = *(global float *)(b + mad24(n, 4, 8)) + *(global float4 *)(b + n * sizeof(float4));",
        "for (int j = 0; j < n; j += 4) o[i] += *(global float4 *)(f + j);",
        "global float *p = f + 1; *p = 0; p = n ? f + 8 : skip(f, 4 * n); p += 4; *o = *(global float4 *)p;",
        "o[i] = *(global float4 *)s[n].b + *(global float4 *)(global uchar *)(o + n);",
        "b[0] = *(global uchar *)(f + n) + sizeof(*(global float4 *)(f + n)) + *(local int *)(t + n);",
        "float own[8] __attribute__((aligned(16))) = {0}; *o = *(float4 *)(own + 4);",
    ],
)
def test_provably_aligned_access_is_unchanged(body):
    assert not translate_body(body).changed


@pytest.mark.parametrize(
    "body",
    [
        "*o = *(global float4 *)(f + 2 * i);",
        "*o = *(global float4 *)(f + (4 * i >> 1));",
        "*o = *(global float4 *)(f + (4 * i | 1));",
        "*o = *(global float4 *)(f + (4 * n == 4));",
        "*o = *(global float4 *)(f + (4 * n <= 4));",
        "*o = *(global float4 *)(f + (bool)(4 * n));",
        "*o = *(global float4 *)((size_t)f + n);",
        "*o = *(local float4 *)t;",
        "*o = *(global float4 *)&s->b[1];",
        "*o = *(global float4 *)skip(f, n);",
        "for (int j = 0; j < n; j++) *o += *(global float4 *)(f + j);",
        "while (n--) { *o += *(global float4 *)f; f++; }",
        "int j = 4; int *p = &j; *p = 1; *o = *(global float4 *)(f + j);",
        "int j = 4; j *= 0.3f; *o = *(global float4 *)(f + j);",
        "global void *p = f + 1; global float4 *q = p; *o = *q;",
        "global float4 *all[] = {o, (global float4 *)(f + 1)}; *o = *all[n];",
        "union { global float *one; global float4 *four; } u = {f + n}; *o = *u.four;",
        "*o = *(global float4 *)(b + i * (2 * sizeof(size_t)));",
        "*o = *(global float4 *)(f + i * N);",
        "const int pitch = N; *o = *(global float4 *)(f + i * pitch);",
        "local float tile[4][N]; *o = *(local float4 *)tile[n];",
    ],
)
def test_possibly_misaligned_access_is_guarded(body):
    assert "clport_load_" in translate_body(body, defines={"N": "4"}).source


def test_a_variable_is_aligned_instead_of_tested():
    source = translate_body("local float tile[8][8], other[3]; *o = *(local float4 *)&tile[n][4];").source
    assert "tile[8][8] __attribute__((aligned(16))), other[3]; *o = *(local float4 *)&tile[n][4];" in source


def test_nvidias_aligned_accesses_stay_single_instructions():
    source = translate_body("*(global float4 *)(f + i) += *(global float4 *)(f + n);").source
    assembly = run_clang("-target", "nvptx64-nvidia-nvcl", "-O2", "-S", "-o", "-", source=source).stdout
    assert re.findall(r"(ld|st)\.global\.v4", assembly) == ["ld", "ld", "st"]


def test_accesses_are_unchanged_for_full_target():
    assert not clport.translate(make_access_source("global"), "full").changed
