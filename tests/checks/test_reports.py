"""`clport check` reports the marked line of kernels that fail on their target, even if it builds them."""

from pathlib import Path

import pytest

from tests.support.command import get_report_files, invoke_clport

EMBEDDED = Path(__file__).parents[1] / "targets" / "embedded.txt"
FAULTY_KERNELS = {
    ("foreign-assembly", "error", "apple-m1"): """kernel void k(global uint *x) {
        __asm__("v_mul_lo_u32 %0, %1, 3" : "=v"(x[0]) : "v"(x[1])); // !
    }""",
    ("data-between-groups", "warning", "nvidia-hopper"): """
    kernel void k(global const int *in, global int *parts, global int *done, global int *sum) {
        if (get_local_id(0) != 0) return;
        int g = get_group_id(0), n = get_num_groups(0), s = 0;
        parts[g] = in[g];
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        if (atomic_inc(done) != n - 1) return; // !
        for (int j = 0; j < n; j++) s += parts[j];
        *sum = s;
    }""",
    ("group-too-large", "error", "apple-m1"): """
    kernel __attribute__((reqd_work_group_size(1024, 1, 1))) void k(global int *x) { // !
        local int tile[1024];
        tile[get_local_id(0)] = x[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        x[get_global_id(0)] = tile[1023 - get_local_id(0)];
    }""",
    ("hidden-kernel", "warning", "amd-mi300"): """#ifdef SAMPLED // !
    kernel void k(read_only image2d_t in, global float4 *o) { o[0] = read_imagef(in, (int2)(0)); }
    #endif""",
    ("local-too-large", "error", "amd-mi300"): """kernel void k(global long *x) { // !
        local long cells[3 * 15 * 15 * 15];
        for (int i = get_local_id(0); i < 10125; i += get_local_size(0)) cells[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        x[get_global_id(0)] = cells[x[get_global_id(0)] & 8191];
    }""",
    ("missing-feature", "error", EMBEDDED): """kernel void k(global float *x) {
        double v = x[get_global_id(0)]; // !
        x[get_global_id(0)] = (float)(v / 3.0);
    }""",
    ("own-fallback", "warning", "apple-m1"): """#ifdef cl_khr_fp64
    typedef double real;
    #else
    typedef float real;
    #endif
    kernel void k(global real *x) { x[get_global_id(0)] *= 2; } // !""",
    ("memory-order", "error", "cl1.2"): """
    static void ticket(global atomic_int *count, int *t) { *t = atomic_fetch_add(count, 1); } // !
    kernel void k(global int *data, global atomic_int *count, global int *out) {
        int t, s = 0, n = get_num_groups(0);
        data[get_group_id(0)] = get_group_id(0);
        ticket(count, &t);
        if (t == n - 1) { for (int i = 0; i < n; i++) s += data[i]; *out = s; }
    }""",
    ("unset-variable", "warning", "pocl"): """kernel void k(global float *x) {
        float sum = 0.0f;
        for (int n; n < 4; n++) sum += x[get_global_id(0)]; // !
        x[get_global_id(0)] = sum;
    }""",
}


@pytest.mark.parametrize(
    ("code", "severity", "target"), FAULTY_KERNELS, ids=[key[0] for key in FAULTY_KERNELS]
)
def test_check_reports_the_marked_line_and_does_not_pass_the_file(code, severity, target, tmp_path):
    text = FAULTY_KERNELS[code, severity, target]
    (tmp_path / "k.cl").write_text(text)
    command = ("check", tmp_path / "k.cl", "-j1", "-t", target)
    diagnostics = get_report_files(invoke_clport(*command, "--json"))["k.cl"]["diagnostics"]
    line = text.partition("// !")[0].count("\n") + 1
    assert (code, severity, line) in [
        (diagnostic["code"], diagnostic["severity"], diagnostic["line"]) for diagnostic in diagnostics
    ]
    table = invoke_clport(*command)
    assert (table.returncode, "runs as it is" in table.stdout) == (severity == "error", False)
