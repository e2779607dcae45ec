"""The warnings of `clport check`. A line that must get one ends in `// !`."""

import pytest

from clport import checks
from clport.model.options import Options
from clport.targets import resolve_target
from clport.translation import analyze_source
from tests.support.command import get_report_files, invoke_clport

UNSET_COMPONENTS = """
float4 lab(float v) { float4 c; c.xyz = v; return c; }
float4 either(float v) { float4 c; if (v > 0) return (float4)(v); return c; }
void fill(float4 *c) { *c = 0; }
kernel void k(global float4 *o, global float *f, write_only image2d_t image, int n) {
    float4 a, b, c, d, e, g, h;
    a.x = 1; a.yz = 2;
    o[0] = a; // !
    write_imagef(image, (int2)(0), fmax(2 * a, 0.0f)); // !
    vstore2(a.wx, 0, f); // !
    vstore3(a.xyz, 0, f);
    o[0] = (float4)(a.xyz, 1);
    o[0] = (float4)(1, a.yzw); // !
    a.w += 1;
    o[0] = a; // !
    a.hi.y = 0;
    o[0] = a;
    o[0] = lab(1); // !
    o[0] = either(1);
    b = lab(1);
    o[0] = b; // !
    if (n) b.w = 0;
    o[0] = b;
    fill(&c);
    o[0] = c;
    for (int i = 0; i < n; i++) { if (i) o[i] = d; d = 1; }
    e[n] = 1;
    o[0] = e;
    g = 0;
    if (n) g = h; else o[0] = g;
}
kernel void jumps(global float4 *o) { float4 a; goto set; store: *o = a; return; set: a = 0; goto store; }
"""
DIVERGENT_BARRIERS = """
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)
void wait(void) { WAIT; }
int index(void) { return get_local_id(0); }
int same(int v) { return v; }
void when(int go) {
    if (go) WAIT; // !
}
kernel void rows(global int *x, int n) { if (get_global_id(1) < n) WAIT; x[get_local_id(0)] = 0; }
kernel void tiles(global int *x, int n) { if (get_global_id(1) < n) WAIT; x[get_local_id(1)] = 0; } // !
kernel void shapeless(int n) { if (get_global_id(1) < n) WAIT; } // !
kernel void branches(global int *x, local int *t, int n) {
    int i = index(), flag = 0, late = 0;
    if (i < n) WAIT; // !
    if (i < n) t[i] = 0; else wait(); // !
    if (x[i]) WAIT; // !
    if (same(n) && get_group_id(0) && t[0]) WAIT;
    if (same(i)) x[0] = work_group_reduce_add(1); // !
    if (work_group_any(i)) WAIT;
    if (i) flag = 1;
    if (flag) WAIT; // !
    if (late) WAIT;
    late = i;
    when(late);
}
kernel void loops(local int *t, int n) {
    int i = get_local_id(0);
    for (int s = n; s; s /= 2) { if (i < s) t[i] += t[i + s]; WAIT; }
    for (int j = i; j < n; j += 8) WAIT; // !
    for (int j = 0; j < n; j++) { WAIT; if (t[i]) break; } // !
    for (int j = 0; j < n; j++) { WAIT; if (t[i]) continue; t[i] = 1; }
    for (int j = 0; j < n; j++) { if (t[i]) break; }
    WAIT;
    if (i) for (int j = 0; j < n; j++) t[j] = 0;
    if (n) { if (i) return; } else WAIT;
}
kernel void early(int n) {
    if (n < 0) return;
    WAIT;
    if (get_global_id(0) >= n) return;
    WAIT; // !
}
void ask(int *id) { *id = get_local_id(0); }
kernel void indirect(int n) {
    int i, reused = get_local_id(0);
    ask(&i);
    if (i < n) WAIT; // !
    reused = n;
    if (reused) WAIT;
    do { if (i) break; n++; } while (0);
    WAIT;
}
kernel void jumps(int n) {
    if (get_global_id(0) >= n) goto end;
    WAIT; // !
    end: WAIT;
}
"""
REQUIRED_GROUP_SIZE = """
kernel __attribute__((reqd_work_group_size(8, 1, 1))) void rows(int n) {
    if (get_global_id(1) >= n) return;
    barrier(CLK_LOCAL_MEM_FENCE);
}
"""
PORTABILITY_ISSUES = """
inline int twice(int v) { return 2 * v; } // plain-inline
const int primes[] = {2, 3}; // missing-constant
int ctz(int v) { return v; } // reserved-name
int first(const int a[2]) { return a[0]; }
int sum(const int a[2]) { return first(a) + a[1]; } // array-parameter
static int via(const int *p) { return sum(p); }
__attribute__((reqd_work_group_size(8, 1, 1))) kernel void k( // attribute-order
    write_only image3d_t v) {} // missing-pragma
"""


WIDE_OPERANDS = """
#define SEED 0x9E3779B9u
uint spread(uint value, uint factor) { return mul24(value, factor); } // !
int scale(int value, int factor) { return mul24(value, factor); }
kernel void k(global int *x, global uint *u, global int2 *v, int n, uchar c) {
    x[0] = mul24(x[0], 8388607) + mul24(-8388608, n) + mad24(n, n, 1 << 30);
    x[0] = mul24(x[0], 8388608); // !
    x[0] = mul24(-8388609, n); // !
    u[0] = mul24(u[0], 16777215u) + spread(u[0], SEED);
    u[0] = mad24(u[0] | 1u << 24, 3u, 1u); // !
    int sample = (3 << 23) + (x[1] & 4095), small = sample >> 8;
    x[0] = mad24(sample, 4, 1); // !
    x[0] = mul24(small, 4) + mul24(sample & 255, 2) + mul24((int)(short)sample, 2) + mul24(sample + n, 2);
    x[0] = mul24(-(c + 1) * 9000000 / 1, 2) + scale(n, 1 << 25) + scale(n, 2);
    x[0] = mul24(n ? sample : sample + c, 2); // !
    sample -= 3 << 23;
    x[0] = mul24(sample, 2);
    sample += 1 << 26;
    x[0] = mul24(sample, 2); // !
    for (int i = 1 << 25; i; i >>= 1) if (i < 99) x[i] = mul24(i, 2);
    if (sizeof(int) == 2) x[0] = mul24(n, 1 << 25);
    v[0] = mul24(v[0], (int2)(1, 1 << 25)); // !
    int2 pair = 1 << 25;
    pair.x = pair.y = 1;
    v[0] = mul24(pair, pair);
}
"""
LOOP_ENTRIES = """
void into_statement(global int *x) {
    if (x[1]) goto middle; // !
    for (; x[0] < 9; x[2]++) { x[0] *= 2; middle: x[0]++; if (x[3]) goto end; }
end:;
}
void into_backward_jump(global int *x) {
    if (x[1]) goto second; // !
first:
    x[0] *= 3;
second:
    if (--x[2]) goto first;
}
void single_entry(global int *x) { goto test; do { x[0]++; test: x[1]--; } while (x[1]); }
void structured(global int *x) {
    if (x[5]) goto again;
    x[4] = 0;
again:
    while (x[0]--) { if (x[1]) goto next; if (x[2]) goto again; if (x[3]) goto done; x[4]++; next:; }
done:;
}
"""
NON_FINITE_TESTS = """
kernel void k(global float *x, global float4 *v, global int *o) {
    o[0] = isnan(x[0]); // !
    o[0] = any(isinf(v[0])); // !
    o[0] = !isfinite(x[0]); // !
    o[0] = (x[1]) != x[1]; // !
    o[0] = isnotequal(x[1], x[1]); // !
    o[0] = x[1] == -INFINITY; // !
    o[0] = x[1] != x[2] || o[1] == o[1] || x[o[2]++] == x[o[2]++] || isequal(x[0], 1.0f) || signbit(x[0]);
}
"""


def get_warnings(source, flags=()):
    return checks.collect_warnings(analyze_source(source, Options(resolve_target(["full"]))), flags)


@pytest.mark.parametrize(
    ("source", "code"),
    [
        (UNSET_COMPONENTS, "unset-component"),
        (DIVERGENT_BARRIERS, "divergent-barrier"),
        (REQUIRED_GROUP_SIZE, ""),
        (WIDE_OPERANDS, "wide-mul24-operand"),
        (LOOP_ENTRIES, "goto-into-loop"),
        (NON_FINITE_TESTS, "finite-math-test"),
    ],
    ids=["components", "barriers", "required-size", "mul24", "goto", "finite-math"],
)
def test_exactly_the_marked_lines_get_warnings(source, code):
    marked = [(n, code) for n, line in enumerate(source.split("\n"), 1) if line.endswith("// !")]
    warnings = (
        warning
        for warning in get_warnings(source, ["-cl-finite-math-only"])
        if warning.code != "unset-variable"
    )
    assert sorted((warning.line, warning.code) for warning in warnings) == marked


def test_a_test_for_nan_is_fine_without_finite_math():
    assert not get_warnings(NON_FINITE_TESTS, ["-cl-unsafe-math-optimizations", "-cl-mad-enable"])


def test_a_warning_has_a_note_at_its_cause():
    unset = get_warnings(UNSET_COMPONENTS)[0]
    assert (unset.message, unset.notes[-1].location.line) == (
        "this float4 is stored while .w has no value",
        6,
    )
    last = max(get_warnings(DIVERGENT_BARRIERS), key=lambda warning: warning.line)
    assert last.notes[-1].location.line == last.line - 1


def test_portability_issues_are_warnings_if_tolerated_and_notes_if_repaired(tmp_path):
    (tmp_path / "k.cl").write_text(PORTABILITY_ISSUES)
    marked = [
        (n, line.split("// ")[1]) for n, line in enumerate(PORTABILITY_ISSUES.split("\n"), 1) if "//" in line
    ]

    def run_check(target):
        report = get_report_files(invoke_clport("check", tmp_path / "k.cl", "--json", "-j1", "-t", target))[
            "k.cl"
        ]
        return report["status"], [
            (diagnostic["line"], diagnostic["code"], diagnostic["severity"])
            for diagnostic in report["diagnostics"]
        ]

    assert run_check("full") == ("unchanged", [(*location, "warning") for location in marked])
    assert [diagnostic for diagnostic in run_check("cl1.2")[1] if diagnostic[0] == 2] == [
        (2, "plain-inline", "note")
    ]


def test_a_rejected_file_still_gets_its_warnings(tmp_path):
    (tmp_path / "k.cl").write_text("kernel void k(global float4 *o, bool b) {\nfloat4 v; *o = v; }")
    report = get_report_files(invoke_clport("check", tmp_path / "k.cl", "--json", "-j1", "-t", "cl1.2"))[
        "k.cl"
    ]
    assert [diagnostic["code"] for diagnostic in report["diagnostics"]] == ["not-portable", "unset-component"]
