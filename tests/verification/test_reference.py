"""The reference is the author's text, so an output that changes the semantics fails."""

from dataclasses import replace

import pytest

import clport
from clport.model.options import Options
from clport.targets import discovery, resolve_target
from clport.targets.device_info import DeviceInfo
from clport.translation import translate_source
from clport.verification.results import Verdict
from clport.verification.tasks import create_empty_record, is_proxy_device

HEAD = """
#define I get_global_id(0)
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define BIG(x) (x)
#else
#define BIG(x) as_uint(as_uchar4(x).wzyx)
#endif
#if __has_attribute(always_inline) && __has_builtin(__builtin_expect)
#define MODERN 7
#else
#define MODERN 8
#endif
#ifndef M_PI
#define M_PI 3.1415927f
#endif
#ifdef cl_intel_required_subgroup_size
#define EIGHT __attribute__((intel_reqd_sub_group_size(8)))
#else
#define EIGHT
#endif
enum Flags { TOP = 0x80000000u };
double spill(double *sum) { double old = *sum; *sum = 0; return old / 4; }
"""
# Each kernel as its author wrote it, and the edit by which a lowering once got it wrong.
FAULTS = {
    "modulus": ("(global uint *o) { const uint m = 1e9 + 7; o[I] = ~o[I] % m; }", "1e9 + 7", "1e9f + 7"),
    "ceiling": ("(global int *o) { o[I] = ceil((int)I * 0.3); }", "0.3", "0.3f"),
    "last_digit": ("(global float *o) { o[I] *= 0.1; }", "0.1", "0.1f"),
    "range": (
        "(global float *o) { o[I] *= 6.6e-34 * 6.6e-34 / 7e-48; }",
        "e-34 * 6.6e-34 / 7e-48",
        "e-34f * 6.6e-34f",
    ),
    "byte_order": ("(global uint *o) { o[I] = BIG(o[I]) + 1; }", "BIG(o[I])", "o[I]"),
    "queries": ("(global int *o) { o[I] += MODERN; }", "MODERN", "8"),
    "spare": ("(global double *o) { o[I] *= M_PI; }", "M_PI", "3.1415927f"),
    "update": (
        "(global double *o) { double s = o[I]; s += spill(&s); o[I] = s; }",
        "s += spill(&s)",
        "double t = s; s = t + spill(&s)",
    ),
    "enumerator": ("(global double *o) { enum Flags f = TOP; o[I] += f; }", "+= f", "+= (int)f"),
    "counter": (
        "(global double *o) { o[I] += __COUNTER__ + 1; }",
        "__COUNTER__",
        "__COUNTER__ + __COUNTER__",
    ),
    "long_literal": (
        "(global double *o) { o[I] = 1.00000005960464477550f; }",
        "1.00000005960464477550f",
        "1.0f",
    ),
    "lanes_of_one": (
        "(global int *o) { o[I] = sub_group_reduce_add(o[I] | 1); }",
        "sub_group_reduce_add",
        "",
    ),
    "lanes_of_all": ("(global int *o) { o[I] = sub_group_reduce_add(o[I] | 1); }", "sub_group", "work_group"),
    "guarded": ("(global int *o) EIGHT { o[I] = sub_group_reduce_add(o[I] | 1); }", "EIGHT", ""),
    "small_group": (
        "(global int *o) EIGHT __attribute__((reqd_work_group_size(16, 1, 1)))"
        "{ o[I] = sub_group_reduce_add(o[I] | 1); }",
        "EIGHT",
        "",
    ),
}


def translate_kernels(*, is_mutated):
    bodies = {
        name: body.replace(old, new) if is_mutated else body for name, (body, old, new) in FAULTS.items()
    }
    return clport.translate(
        HEAD + "".join(f"kernel void {name}{body}\n" for name, body in bodies.items()), "cl1.2"
    )


@pytest.fixture(scope="module")
def results(verdicts, device):
    device("intel")
    correct, mutant = translate_kernels(is_mutated=False), translate_kernels(is_mutated=True)
    return verdicts(correct), verdicts(replace(correct, standalone=mutant.standalone, plan=mutant.plan))


@pytest.mark.parametrize("kernel", FAULTS)
def test_correct_output_is_verified_and_its_mutant_fails(results, kernel):
    correct, mutant = (by_kernel[kernel] for by_kernel in results)
    assert (correct.verdict, mutant.verdict) == (Verdict.VERIFIED, Verdict.FAILED), (
        correct.reason,
        mutant.reason,
    )
    assert mutant.mismatch


def test_each_deviation_from_the_original_is_listed(results):
    notes = results[0]["spare"].describe()
    assert "it fuses no product and sum" in notes
    assert "it asks for sub-groups of the lowered size" in notes


def test_float_and_double_literals_in_one_file_agree_exactly(verdicts):
    source = """kernel void halve(global float *x) { x[get_global_id(0)] *= 0.5; }
        kernel void third(global double *x) { x[get_global_id(0)] = x[get_global_id(0)] * (1.0 / 3.0); }"""
    assert [result.reason[:24] for result in verdicts(source).values()] == ["3 launches agree exactly"] * 2


def test_a_fault_in_a_table_of_sub_groups_is_caught(verdicts, device):
    device("intel")
    source = """kernel void k(global int *o) {
        local int part[8];
        int sum = sub_group_reduce_add(o[get_global_id(0)] | 1);
        if (get_sub_group_local_id() == 0) part[get_sub_group_id() % 8] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint lane = get_sub_group_local_id();
        sum = sub_group_reduce_add(lane < get_num_sub_groups() ? part[lane % 8] : 0);
        if (get_local_id(0) == 0) o[get_global_id(0)] = sum;
    }"""
    correct = clport.translate(source, "cl1.2")
    ones = clport.translate(f"__attribute__((intel_reqd_sub_group_size(1))) {source}", "cl1.2")
    mutant = replace(correct, standalone=ones.standalone, plan=ones.plan)
    assert [verdicts(output)["k"].verdict for output in (correct, mutant)] == [
        Verdict.VERIFIED,
        Verdict.FAILED,
    ]


def test_sub_group_size_inherited_through_a_shared_function_is_verified(verdicts, device):
    device("intel")
    source = """void sum(global int *o) { o += get_global_id(0); *o = sub_group_reduce_add(*o | 1); }
        __attribute__((intel_reqd_sub_group_size(8))) kernel void declares(global int *o) { sum(o); }
        kernel void follows(global int *o) { sum(o); }"""
    assert [result.verdict for result in verdicts(source).values()] == [Verdict.VERIFIED] * 2


def test_unavailable_sub_group_size_is_unverified(verdicts, device):
    device("intel")
    source = """__attribute__((qcom_reqd_sub_group_size("full")))
        kernel void k(global int *o) { o += get_global_id(0); *o = sub_group_reduce_add(*o | 1); }"""
    assert verdicts(source)["k"].verdict is Verdict.UNVERIFIED


def test_a_repaired_sampler_leaves_the_macros_to_the_compiler(verdicts):
    source = """
    constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
    #define READ(p) read_imagef(in, smooth, p)
    kernel void k(read_only image2d_t in, global float4 *out) {
    #ifdef __clang__
        out[get_global_id(0)] = READ((int2)(get_global_id(0), 1));
    #else
        out[get_global_id(0)] = 7;
    #endif
    }"""
    correct = clport.translate(source, "cl1.2")
    mutant = replace(
        correct, standalone=clport.translate(source.replace("#ifdef", "#ifndef"), "cl1.2").standalone
    )
    assert "a valid one" in verdicts(correct)["k"].describe()
    assert [verdicts(output)["k"].verdict for output in (correct, mutant)] == [
        Verdict.VERIFIED,
        Verdict.FAILED,
    ]


def test_the_authors_options_reach_both_programs(verdicts):
    source = """kernel void k(global int *o) {
    #ifdef __FAST_RELAXED_MATH__
        o[get_global_id(0)] = N;
    #endif
    }"""
    options = Options(resolve_target(["cl1.2"]), {"N": "-3"}, flags=("-cl-fast-relaxed-math",))
    assert verdicts(translate_source(source, options))["k"].verdict is Verdict.VERIFIED


H200 = DeviceInfo(
    name="NVIDIA H200",
    vendor="NVIDIA Corporation",
    platform="NVIDIA CUDA",
    kind="gpu",
    version="OpenCL 3.0 CUDA",
    c_version="OpenCL C 1.2",
    extensions="cl_khr_fp64 cl_khr_3d_image_writes cl_khr_int64_base_atomics cl_khr_int64_extended_atomics",
    c_features="__opencl_c_fp64 __opencl_c_images __opencl_c_int64 __opencl_c_3d_image_writes",
    images=True,
)


@pytest.mark.parametrize(("target", "is_proxy"), [("nvidia-hopper", False), ("cl1.2", True), ("full", True)])
def test_device_is_no_proxy_for_its_own_profile(target, is_proxy):
    record = create_empty_record(resolve_target([target]))
    assert is_proxy_device(discovery.Device(H200, "", 0), record) is is_proxy
