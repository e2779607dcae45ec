"""Implementation-defined results cause no failure, and hide none."""

from dataclasses import replace

import pytest

import clport
from clport.verification.results import Verdict

SOURCE = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define I get_global_id(0)
kernel void assigned(global const double *in, global uint *out) { out[I] = in[I] * 100 - 30; }
kernel void cast(global const half *in, global uchar *out) { out[I] = (uchar)(in[I] * 500.0h) + 3; }
kernel void vector(global const double2 *in, global ushort2 *out) {
    out[I] = convert_ushort2_rtn(in[I] * 90 - 9);
}
kernel void vote(global const int *in, global int2 *out) {
    out[I] = (int2)(work_group_all(in[I] | 1 << I % 8), work_group_any(in[I]));
}
kernel void lanes(global const int *in, global int *out, uint lane) {
    out[I] = sub_group_reduce_add(in[I]) - sub_group_broadcast(in[I], lane);
}
kernel void width(global int *out) { out[I] = get_max_sub_group_size(); }
"""


@pytest.fixture(scope="module")
def results(verdicts, device):
    device("intel")
    return verdicts(SOURCE)


@pytest.mark.parametrize("kernel", ["assigned", "cast", "vector", "vote", "lanes", "width"])
def test_correct_output_is_verified(results, kernel):
    assert results[kernel].verdict is Verdict.VERIFIED, results[kernel].reason


def test_skipped_values_are_reported(results):
    assert "conversions out of range" in results["assigned"].describe()


def test_a_wrong_conversion_within_the_range_fails(verdicts, device):
    device("intel")
    source = "kernel void k(global double *in, global uint *out) { out[get_global_id(0)] = *in * 9 + X; }"
    right, wrong = (clport.translate(source.replace("X", x), "cl1.2") for x in ("0.0", "1.0"))
    result = verdicts(replace(right, source=wrong.source, standalone=wrong.standalone))["k"]
    assert result.verdict is Verdict.FAILED


def test_uninitialized_local_memory_is_detected_through_a_quantizing_store(verdicts):
    source = """kernel void k(write_only image2d_t out) {
        local float unset[4];
        int2 p = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(out, p, (float4)(0.5f, 0.25f, 0.75f, p.x ? 1.0f : 1.0f + unset[p.y & 3] * 1e-12f));
    }"""
    translation = clport.translate(source, "cl3.0-minimal")
    text = translation.standalone.replace("unset[p.y & 3]", "NAN")
    assert verdicts(replace(translation, source=text, standalone=text))["k"].verdict is Verdict.VERIFIED


def test_the_rounding_of_reads_that_should_cancel_is_no_failure(verdicts, device):
    """Without normalized coordinates, all nine reads blend the same pixels, each with its own rounding."""
    device("intel")
    source = """kernel void k(read_only image2d_t in, write_only image2d_t out, sampler_t s) {
        int2 p = (int2)(get_global_id(0), get_global_id(1));
        float2 size = convert_float2(get_image_dim(in));
        float4 sum = 0;
        for (int y = -1; y <= 1; y++)
            for (int x = -1; x <= 1; x++) {
                float2 at = (convert_float2(p + (int2)(x, y)) + 0.5f) / size;
                sum += (x || y ? -1.0f : 8.0f) * read_imagef(in, s, at);
            }
        write_imagef(out, p, sum);
    }"""
    result = verdicts(source, "cl3.0-minimal")["k"]
    assert result.verdict is Verdict.VERIFIED, result.reason


def verify_substitute(verdicts, type_, original, output):
    """Return the result of verifying the kernel body `output` against the body `original`."""
    head = f"#define I get_global_id(0)\nkernel void k(global const float *in, global {type_} *out)"
    right, other = (clport.translate(f"{head} {{ {body}; }}", "full") for body in (original, output))
    return verdicts(replace(right, source=other.source, standalone=other.standalone, changed=True))["k"]


@pytest.mark.parametrize(
    ("type_", "store", "value"),
    [
        ("short", "out[I] = (short)(V)", "in[I] * 90000"),
        ("uchar", "out[I] = V", "in[I] * 900 - 99"),
        ("uchar", "out[I] = 0; out[I] += V", "in[I] * 900 - 99"),
        ("uchar", "out[I] = ((uchar2)(V, 0)).x", "in[I] * 900 - 99"),
        ("uchar", "out[I] = convert_uchar4((float4)(V)).y", "in[I] * 900 - 99"),
        ("uchar", "out[I] = V", "in[I] * 900.0 - 99"),
    ],
)
def test_native_numbers_out_of_range_may_become_any_integer(verdicts, type_, store, value):
    """Even two builds for one CPU differ so: one saturates where the other wraps."""
    original = store.replace("V", value)
    saturating = verify_substitute(
        verdicts, type_, original, store.replace("V", f"convert_{type_}_sat({value})")
    )
    assert saturating.verdict is Verdict.VERIFIED, saturating.reason
    assert (
        verify_substitute(verdicts, type_, original, store.replace("V", f"{value} + 1")).verdict
        is Verdict.FAILED
    )


def test_range_boundary_is_still_compared(verdicts):
    body = "out[I] = convert_uchar_rte(in[I] > 0.5f ? X : 7.0f)"
    result = verify_substitute(verdicts, "uchar", body.replace("X", "255.0f"), body.replace("X", "254.0f"))
    assert result.verdict is Verdict.FAILED


MEAN = """kernel void k(global short *out, global const uchar *in, global const float *weights) {
    int i = get_global_id(0);
    float weight = fabs(weights[i]) + 0.1f, sum = (in[i] + 100) * weight;
    sum /= weight;
    out[i] = sum;
}"""


@pytest.mark.parametrize(
    ("store", "verdict"), [("sum * (1 - FLT_EPSILON)", Verdict.VERIFIED), ("sum + 3", Verdict.FAILED)]
)
def test_quotient_may_truncate_to_either_adjacent_integer(verdicts, store, verdict):
    right = clport.translate(MEAN, "cl1.2")
    other = replace(right, changed=True, standalone=MEAN.replace("= sum;", f"= {store};"))
    assert verdicts(other)["k"].verdict is verdict
