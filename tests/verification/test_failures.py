"""Mutated outputs fail with evidence, and legitimate differences do not fail."""

from collections import Counter
from dataclasses import replace

import pytest

import clport
from clport.model.options import Options
from clport.targets import resolve_target
from clport.translation import translate_source
from clport.verification.execution.programs import Build
from clport.verification.results import Verdict
from clport.verification.verifier import Job, Verifier

BUFFERS = """
typedef struct { char tag; float mass; } Body;
kernel void constant_off(global float *x) { x[get_global_id(0)] *= 1.25f; }
kernel void field(global Body *b) { b[get_global_id(0)].mass = get_global_id(0) == 3 ? 2 : 1; }
kernel void overrun(global int *x) { x[get_global_id(0)] = -5; /* overrun */ }
kernel void stray_read(global int *x, global const int *y) { x[get_global_id(0)] = y[0] + 1; }
kernel void crash(global int *x) { x[get_global_id(0)] = -6; /* crash */ }
kernel void race(global int *x) { x[get_global_id(0) + 1] = -7; /* race */ }
kernel void after_all_that(global int *x) { x[get_global_id(0)] = -8; }
kernel void unset(global int2 *x) { int2 v; v.x = -9; x[get_global_id(0)] = v; }
kernel void ticket(global int *next, global int *x) { x[get_global_id(0)] = atomic_inc(next); }
"""
MUTATIONS = {
    "1.25f": "1.250125f",
    "? 2 :": "? 4 :",
    "/* overrun */": "x[-1] = 0;",
    "y[0] + 1": "y[0] + 1 + (y[-2] & 0)",
    "/* crash */": "x[(size_t)1 << 43] = 0;",
    "/* race */": "volatile global int *first = x; *first = *first;",
    "int2 v;": "int2 v = 12345;",
    "x[get_global_id(0)] = atomic_inc": "x[get_global_size(0) - 1 - get_global_id(0)] = atomic_inc",
}
RESAMPLE = """
constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
kernel void k(read_only image2d_t in, write_only image2d_t out) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, p, read_imagef(in, smooth, convert_float2(p) * 0.13f - 0.1f));
}
"""


def mutate_output(translation, mutations):
    text = translation.standalone
    for old_text, new_text in mutations.items():
        assert old_text in text
        text = text.replace(old_text, new_text)
    return replace(translation, source=text, standalone=text, changed=True)


@pytest.fixture(scope="module")
def results(verdicts):
    return verdicts(mutate_output(clport.translate(BUFFERS, "cl1.2"), MUTATIONS))


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("constant_off", "61 of 61 values differ"),
        ("field", "b[3].mass is 4.0, and the original gives 2.0; 1 of 61 values differ"),
        ("overrun", "wrote before the start of x"),
        ("stray_read", "a read outside its global memory at line 6"),
        ("crash", "Oclgrind finds a write outside its global memory at line 7"),
        ("race", "a data race in global memory at line 8"),
    ],
)
def test_mutated_output_fails(results, kernel, message):
    assert results[kernel].verdict is Verdict.FAILED
    assert message in results[kernel].reason


def test_the_run_goes_on_after_a_crash(results):
    assert results["after_all_that"].verdict is Verdict.VERIFIED


def test_what_the_original_leaves_uninitialized_is_not_compared(results):
    assert results["unset"].verdict is Verdict.VERIFIED
    assert "uninitialized" in results["unset"].describe()


def test_another_order_of_atomics_is_neither_failed_nor_verified(results):
    assert results["ticket"].verdict is Verdict.UNVERIFIED
    assert "atomic_inc" in results["ticket"].reason


def test_an_output_that_hangs_or_does_not_build_fails(verdicts):
    translation = clport.translate("kernel void k(volatile global int *x) { x[0] = -1; }", "cl1.2")
    hung = verdicts(
        mutate_output(translation, {"x[0] =": "while (1) x[0] ="}), launches={"k": {"timeout": 3}}
    )["k"]
    assert (hung.verdict, "did not end within 3 s" in hung.reason) == (Verdict.FAILED, True)
    broken = verdicts(mutate_output(translation, {"-1": "nonsense"}))["k"]
    assert (broken.verdict, "nonsense" in broken.reason) == (Verdict.FAILED, True)


def test_wrong_border_color_fails_in_a_format_without_alpha(verdicts):
    translation = clport.translate(RESAMPLE, "cl3.0-minimal")
    wrong = {"CLK_ADDRESS_CLAMP |": "CLK_ADDRESS_CLAMP_TO_EDGE |"}
    other = clport.translate(RESAMPLE.replace(*wrong.popitem()), "cl3.0-minimal")
    result = verdicts(replace(translation, standalone=other.standalone))["k"]
    assert result.verdict is Verdict.FAILED
    assert (result.mismatch.argument, result.mismatch.coordinate) == ("out", "(0, 0).r")


def test_faulty_reference_driver_is_skipped_and_named(device):
    """PoCL's border has the wrong alpha in formats without one. The lowered kernel is right there."""
    launch = {"args": {"in": {"format": "R/FLOAT"}, "out": {"format": "RGBA/FLOAT"}}}
    job = Job(clport.translate(RESAMPLE, "cl3.0-minimal"), {"k": launch})
    with Verifier(device("pocl")) as verifier:
        (result,) = verifier.verify([job])[0].kernels
    assert result.verdict is Verdict.VERIFIED
    assert "Portable" not in result.reference
    assert "is at fault: reading a 2d image of R/FLOAT" in result.describe()
    with Verifier("oclgrind", reference="pocl") as verifier:
        (result,) = verifier.verify([job])[0].kernels
    assert (result.verdict, "is at fault" in result.reason) == (Verdict.UNVERIFIED, True)


def test_an_undefined_sampler_is_compared_with_what_its_repair_means(verdicts):
    source = RESAMPLE.replace("convert_float2(p) * 0.13f - 0.1f", "p - 1")
    result = verdicts(source, launches={"k": {"args": {"in": {"format": "RGBA/FLOAT"}}}})["k"]
    assert result.verdict is Verdict.VERIFIED
    assert "the reference ran with a valid one" in result.describe()


def test_doubles_are_exact_or_labelled_approximate(verdicts):
    source = "kernel void k(global double *x) { size_t i = get_global_id(0); x[i] = x[i] * x[i] + x[i] / 3; }"
    exact = clport.translate(source, "cl1.2")
    assert verdicts(exact)["k"].tolerance == "exact"
    off_by_an_ulp = clport.translate(source.replace("/ 3", "/ 3.0000000000000004"), "cl1.2")
    assert verdicts(replace(exact, standalone=off_by_an_ulp.standalone))["k"].verdict is Verdict.FAILED
    approximate = verdicts(source, fp64="float")["k"]
    assert approximate.verdict is Verdict.VERIFIED
    assert approximate.reason.startswith("approximate: 3 launches agree within ")


def test_late_nondeterminism_of_the_original_is_unverified(verdicts, monkeypatch):
    """Its first two runs of each launch agree, as they may by chance."""
    run, counts = Build.run, Counter()

    def run_nondeterministically(source, device, kernel, launch, **options):
        outcome = run(source, device, kernel, launch, **options)
        if launch and len(launch.arguments) == 1:
            counts[device, launch] += 1
            if counts[device, launch] > 2:
                return replace(outcome, outputs={0: bytes([counts[device, launch]]) + outcome.outputs[0][1:]})
        return outcome

    monkeypatch.setattr(Build, "run", run_nondeterministically)
    result = verdicts("kernel void k(global uchar *x) { x[get_global_id(0)] = 200; }")["k"]
    assert (result.verdict, "two runs of the original differ" in result.reason) == (Verdict.UNVERIFIED, True)


def test_agreeing_launches_do_not_outvote_one_that_differs(verdicts):
    """The exchange could explain a difference, but nothing shows that it does."""
    source = """kernel void k(global int *x, global int *flag, int mode) {
        size_t i = get_global_id(0);
        if (i == 0) atomic_xchg(flag, 1);
        x[i] = mode == 7 && i == 5 ? 100 : 3;
    }"""
    launches = {"k": [{"args": {"mode": mode}} for mode in (1, 2, 7)]}
    result = verdicts(mutate_output(clport.translate(source, "cl1.2"), {"100": "101"}), launches=launches)[
        "k"
    ]
    assert result.verdict is Verdict.UNVERIFIED
    assert result.reason.startswith("x[5] is 101, and the original gives 100")


def test_a_named_reference_is_not_replaced_by_the_device(device):
    """The two drivers take different branches, so the device agrees only with itself."""
    source = "kernel void k(global int *x) {\n#ifdef HALF\nx[0] = 1000;\n#else\nx[0] = -1000;\n#endif\n}"
    translation = mutate_output(clport.translate(source, "cl1.2"), {"HALF": "cl_khr_fp16"})
    with Verifier(device("pocl"), reference=device("intel")) as verifier:
        (result,) = verifier.verify([Job(replace(translation, changed=False))])[0].kernels
    assert (result.verdict, "Intel" in result.reference) == (Verdict.FAILED, True)
    assert result.reason.startswith("x[0] is -1000, and the original gives 1000")


def test_a_misaligned_access_fails_only_if_the_original_has_none(verdicts):
    source = """
    kernel void aligned(global float4 *x) {
        local float4 tile[2];
        local float4 *element = (local float4 *)((local float *)tile + 4);
        if (get_global_id(0) == 0) { *element = x[0]; x[0] = *element + 1; }
    }
    kernel void misaligned(global uchar *x) { if (get_global_id(0) == 0) *(global ushort *)(x + 1) = 7; }"""
    results = verdicts(mutate_output(clport.translate(source, "full"), {"tile + 4": "tile + 1"}))
    assert [result.verdict for result in results.values()] == [Verdict.FAILED, Verdict.VERIFIED]
    assert "a misaligned store at line 5" in results["aligned"].reason


def test_a_driver_that_ignores_an_option_does_not_excuse_a_difference(verdicts, device):
    """Oclgrind computes the original's literals in double, as the mutant does."""
    device("intel")
    source = "kernel void k(global float *x) { x[get_global_id(0)] = (1e8 + 1) - 1e8 + 2; }"
    options = Options(resolve_target(["full"]), flags=("-cl-single-precision-constant",))
    mutant = mutate_output(translate_source(source, options), {"(1e8 + 1) - 1e8": "1"})
    assert verdicts(mutant)["k"].verdict is Verdict.FAILED
