"""Kernels that must never be called verified, each with a reason that names the line."""

from dataclasses import replace

import pytest

import clport
from clport.verification import records
from clport.verification.results import Verdict
from clport.verification.verifier import Job

FAULTY = """#define ID get_global_id(0)
kernel void idle(global int *x) { if (get_global_id(0) > 100000) x[0] = 1; }
kernel void copies_in_place(global int *x) { x[ID] = x[ID]; }
kernel void endless(global int *x) { for (;;) x[get_global_id(0)]++; }
kernel void endless_unless_zero(global int *x, int n) { while (n) x[ID]++; x[ID] = 7; }
kernel void wild(global int *x) { x[get_global_id(0) * 100000000] = 1; }
kernel void before_start(global int *x, global int *y) { y[ID] = x[(int)ID - 1]; }
kernel void adds_up(global int *x, global int *sum, int n) { if (ID < n) *sum += x[ID]; }
kernel void last_wins(global int *x) { x[0] = get_global_id(0); }
kernel void histogram(global const int *x, global int *bins) { bins[x[get_global_id(0)]]++; }
kernel void races_on_demand(global int *x, int mode) { x[1 + ID] = 1; if (mode == 9) x[0]++; }
kernel void no_barrier(global int *x, local int *t) { t[get_local_id(0)] = 1 + ID; x[ID] = t[0]; }
kernel void lock_step(global int *x, local volatile int *t) { int l = get_local_id(0); t[l] = x[l];
  barrier(CLK_LOCAL_MEM_FENCE); for (int s = 16; s; s /= 2) if (l < s) t[l] += t[l + s];
  if (!l) x[0] = t[0]; }
kernel void divergent(global int *x) { if (get_local_id(0) & 1) barrier(CLK_LOCAL_MEM_FENCE); x[ID] = 1; }
kernel void outside(write_only image2d_t out) { write_imagef(out, (int2)(get_global_id(0), -1), 1); }
kernel void not_a_number(global float *x) { x[ID] = sqrt(-1 - fabs(x[ID])); }
kernel void never_stores(global int *x) { int v = x[0]; }
kernel void cancels(global int *x) { x[ID] += 3; x[ID] -= 3; }
"""
BY_POSITION = """
kernel void k(read_only image2d_t in, global int *out, int width) {
    local int seen[5000];
    int i = get_global_id(1) * width + get_global_id(0);
    seen[i] = 255 * read_imagef(in, (int2)(get_global_id(0), get_global_id(1))).x;
    out[i] = seen[i];
}
"""


@pytest.fixture(scope="module")
def faulty(verdicts):
    return verdicts(FAULTY)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("idle", "left every value as it was"),
        ("copies_in_place", "left every value as it was"),
        ("endless", "iterations at line 4"),
        ("endless_unless_zero", "iterations at line 5"),
        ("wild", "outside its global memory at line 6"),
        ("before_start", "outside its global memory at line 7"),
        ("adds_up", "data race in global memory at line 8"),
        ("last_wins", "data race between two writes at line 9"),
        ("histogram", "at line 10"),
        ("races_on_demand", "data race in global memory at line 11"),
        ("no_barrier", "data race in local memory at line 12"),
        ("lock_step", "data race in local memory at line 14"),
        ("divergent", "only some work-items reach at line 16"),
        ("outside", "outside its image at line 17"),
        ("not_a_number", "NaN"),
        ("never_stores", "never stores"),
        ("cancels", "the stores cancel"),
    ],
)
def test_a_faulty_kernel_is_unverified(faulty, kernel, message):
    assert faulty[kernel].verdict is Verdict.UNVERIFIED
    assert message in faulty[kernel].reason


def test_fault_location_uses_the_file_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "k.cl"
    path.write_text("kernel void k(global int *x, int on) { x[0] = -1; if (on) x[-9] = 1; }")
    (result,) = clport.verify(clport.translate(path, "cl1.2"), device="oclgrind").kernels
    assert result.verdict is Verdict.UNVERIFIED
    assert "at line 1 of k.cl" in result.reason


def test_race_in_a_described_launch_is_unverified(verdicts):
    source = FAULTY[FAULTY.index("kernel void lock_step") : FAULTY.index("kernel void divergent")]
    result = verdicts(source, launches={"lock_step": {"global": [32], "local": [32]}})["lock_step"]
    assert (result.verdict, "race in local memory at line 2" in result.reason) == (Verdict.UNVERIFIED, True)


@pytest.mark.parametrize(
    "launch",
    [None, {"global": [2048, 2048], "args": {"in": {"shape": [2048, 2048], "format": "R/UNORM_INT8"}}}],
)
def test_local_array_overflow_on_a_large_image_is_unverified(verdicts, launch):
    result = verdicts(BY_POSITION, launches=launch and {"k": launch})["k"]
    assert result.verdict is Verdict.UNVERIFIED
    assert "at line 5" in result.reason


def test_local_array_is_verified_on_an_image_described_as_small(verdicts):
    assert verdicts(BY_POSITION, launches={"k": {"global": [20, 10]}})["k"].verdict is Verdict.VERIFIED


def test_uncovered_rewrite_site_is_named_and_a_description_covers_it(verdicts):
    source = """kernel void k(write_only image2d_t out, uint key) {
        int2 p = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(out, p, 0.25f);
        if (key * 2654435761u % 1000003 == 77777u * 2654435761u % 1000003)
            write_imagef(out, p, 0.5f);
        if (sizeof(int) == 8)
            write_imagef(out, p, 0.75f);
    }"""
    result = verdicts(source, "cl3.0-minimal")["k"]
    assert result.verdict is Verdict.UNVERIFIED
    assert "1 of 2 rewrite sites were executed; not executed: line 5" in result.reason
    assert "args.key = " in result.snippet
    described = verdicts(source, "cl3.0-minimal", {"k": {"args": {"key": 77777}}})["k"]
    assert described.verdict is Verdict.VERIFIED


def test_invalid_code_says_what_was_checked_instead(verdicts):
    result = verdicts("kernel void k(global int *x, uint n) { x[0] = min(x[1], n); }")["k"]
    assert result.verdict is Verdict.UNVERIFIED
    assert "does not build the original" in result.reason
    assert "instead, the output was built and run twice with equal results" in result.reason


@pytest.mark.parametrize(
    "value",
    ["vload4(4 * AT, scratch).x", "*(scratch + AT)", "peek(scratch + AT)", "atomic_or(&scratch[AT], 0)"],
)
def test_local_array_overflow_is_detected_for_each_access_form(verdicts, value):
    source = f"""#define AT (get_global_id(0) + get_global_id(1) * width)
    int peek(local int *p) {{ return p[1]; }}
    kernel void k(global int *out, int width) {{ local int scratch[5000]; out[AT] = 1 | {value}; }}"""
    result = verdicts(source)["k"]
    assert (result.verdict, "2048 x 2048 work-items" in result.reason) == (Verdict.UNVERIFIED, True), (
        result.reason
    )


def test_a_function_of_another_file_is_named(verdicts):
    source = "int elsewhere(int); kernel void k(global int *x) { x[0] = elsewhere(x[1]); }"
    result = verdicts(source)["k"]
    assert (result.verdict, "calls elsewhere and does not define it" in result.reason) == (
        Verdict.UNVERIFIED,
        True,
    )


def test_discarded_inputs_give_a_warning(verdicts):
    source = """kernel void k(global int *out, float share) {
        int table[4] = {1, 2, 3, 4};
        out[get_global_id(0)] = table[(int)(share * 4)];
        if (share * share == 7) out[0] = 0;
    }"""
    result = verdicts(source)["k"]
    assert result.verdict is Verdict.VERIFIED
    assert "discarded" in result.warnings[0]


def test_out_of_bounds_read_is_detected_without_oclgrind(verifier, tmp_path, monkeypatch):
    select_devices = verifier.select_devices
    monkeypatch.setattr(
        verifier, "select_devices", lambda plan: replace(select_devices(plan), simulator=None)
    )
    source = """#define I get_global_id(0)
        kernel void table(global float *x, constant float *t) { x[I] += t[I * I]; }
        kernel void before(global float *x, global const float *t) { x[I] += t[I - 1]; }"""
    (file,) = verifier.verify([Job(clport.translate(source, "cl1.2"))])
    assert [kernel.verdict for kernel in file.kernels] == [Verdict.VERIFIED, Verdict.UNVERIFIED]
    assert "a read outside its buffers" in file.kernels[1].reason
    (tmp_path / "record").write_bytes(file.record)
    cases = records.load_record(tmp_path / "record").kernels["table"].cases
    assert all(
        len(case.launch.get_contents(1)) > 4 * (case.launch.work_item_count - 1) ** 2 for case in cases
    )
