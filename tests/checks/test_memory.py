"""Warnings about uninitialized or unsynchronized memory. Each line that must get one ends in `// !`."""

from collections import Counter

import pytest

from clport import checks
from clport.model.options import Options
from clport.targets import resolve_target
from clport.translation import analyze_source
from tests.support.command import get_report_files, invoke_clport
from tests.support.corpora import list_valid_kernels

UNSET_VARIABLES = """
#define ADD(to, v) to += (v)
typedef struct { int a, b; float4 v; } Pair;
typedef union { int i; float f; } Bits;
typedef struct { int *p; } Holder;
void bump(int *p) { *p += 1; }
void relay(int *p) { bump(p); }
void set(int *p) { *p = 1; }
void start_or_bump(int *p, int first) { if (first) *p = 0; else *p += 1; }
void set_held(Holder h) { *h.p = 1; }
int total(local const int *t, int n) { int s = 0; for (int i = 0; i < n; i++) s += t[i]; return s; }
void elsewhere(int *p);
int helper(int n) {
    int s;
    while (n--) s++; // !
    return s;
}
kernel void counters(global float *x, int n) {
    float sum, best, late, both, chain, looped, once, fixed, cases;
    for (int i; i < 4; i++) x[i] = 0; // !
    for (int i = 0; i < n; i++) ADD(sum, x[i]); // !
    for (int i = 0; i < n; i++) if (x[i] > best) best = x[i]; // !
    for (int i = 0; i < n; i++) { if (i) x[i] = late; late = x[i]; }
    if (n) both = 1; else both = 2;
    if (n < 0) chain = 1; else if (n >= 0) chain = 2;
    switch (n) { case 0: cases = 1; break; case 1: cases = 2; }
    for (int i = 0; i < n; i++) looped = x[i];
    if (sizeof(int) == 4) fixed = 1;
    x[0] = both + chain + cases + looped + fixed + sizeof once;
    (void)once;
    if (n > 3) once = 1;
    if (n > 3) x[0] = once;
    x[1] = once; // !
}
kernel void flags(global int *x, int n) {
    bool found, missing, either;
    for (int i = 0; i < n; i++) if (x[i]) found = true;
    for (int i = 0; i < n; i++) { if (!x[i]) missing = 1; if (x[i]) either = true; else either = false; }
    if (found) x[0] = 1; // !
    x[1] = !missing ? 1 : 2; // !
    if (either) x[2] = 1;
}
kernel void parts(global int *x, int n) {
    int bins[8], filled[8], ends[2];
    Pair p, q;
    Bits bits;
    float4 v;
    bins[x[0]]++; // !
    for (int i = 0; i < 8; i++) filled[i] = 0;
    ends[0] = p.a = q.v.x = bits.f = v.xy.x = filled[n];
    x[0] = ends[0] + ends[n] + p.a + q.v.x + bits.i + v.x;
    x[1] = ends[1]; // !
    x[2] = p.b; // !
    x[3] = q.v.y; // !
    x[4] = v.w; // !
}
kernel void pointers(global int *x, global float *f) {
    int a, b, c, d, e, g, h, *alias = &e, *wild;
    float whole;
    relay(&a); // !
    set(&b);
    start_or_bump(&c, 1);
    *alias = b + c;
    f[0] = modf(f[0], &whole) + e;
    f[1] = whole;
    int row[4], *cursor = row + 1;
    x[0] = *cursor; // !
    *wild = 1; // !
}
kernel void escapes(global int *x) { int a; Holder h = {&a}; set_held(h); x[0] = a; }
kernel void external(global int *x) { int a; elsewhere(&a); x[0] = a; }
kernel void shared(global int *x, local int *given, local int *unread, int n) {
    local int count, cleared, sums[64], copied[64], stored[64];
    int i = get_local_id(0);
    if (i == 0) cleared = 0;
    event_t copy = async_work_group_copy(copied, x, 64, 0);
    vstore2((int2)(0), i, stored);
    wait_group_events(1, &copy);
    barrier(CLK_LOCAL_MEM_FENCE);
    x[0] = atomic_inc(&cleared) + copied[i] + stored[i];
    atomic_inc(&count); // !
    sums[i] += x[i]; // !
    x[1] = total(given, n); // !
}
"""
LOCAL_RACES = """
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)
#define ID get_local_id(0)
#define KERNEL(name) kernel void name(global int *x, local int *t, int n)
void put(local int *to, int at, int v) { to[at] = v; }
void wait(void) { WAIT; }
void where(int *at) { *at = ID; }
int fetch(local int *from, int at) {
    return from[at]; // !
}
KERNEL(reversed) { t[ID] = x[ID]; x[ID] = t[n - 1 - ID]; } // !
KERNEL(fenced) { t[ID] = x[ID]; mem_fence(CLK_LOCAL_MEM_FENCE); x[ID] = t[ID ^ 1]; } // !
KERNEL(other_fence) { t[ID] = x[ID]; barrier(CLK_GLOBAL_MEM_FENCE); x[ID] = t[ID ^ 1]; } // !
KERNEL(in_helpers) { int i; where(&i); put(t, i, x[i]); x[i] = fetch(t + 1, i); }
KERNEL(broadcast) { local int v; if (ID == 0) v = x[0]; x[ID] = v; } // !
KERNEL(counted) { local int c; if (ID == 0) c = 0; x[atomic_inc(&c)] = 1; } // !
KERNEL(summed) { if (!ID) *t = 0; WAIT; *t += x[ID]; } // !
KERNEL(shared_temporary) { local int v; v = x[ID]; x[ID] = v * v; } // !
KERNEL(vectors) { vstore4((int4)(ID), ID, t); x[ID] = vload2(ID, t).x; } // !
KERNEL(sized) { local int s[64]; s[ID] = x[ID]; x[ID] = s[63 - ID]; } // !
KERNEL(tree) {
    t[ID] = x[ID]; WAIT;
    for (int s = get_local_size(0) / 2; s; s >>= 1) if (ID < s) t[ID] += t[ID + s]; // !
}
KERNEL(in_step) {
    local volatile int s[128];
    s[ID] = x[ID]; WAIT;
    if (ID < 32) { s[ID] += s[ID + 32]; s[ID] += s[ID + 16]; } // !
}
KERNEL(second_barrier) {
    for (int j = 0; j < n; j++) { t[ID] = x[j + ID]; WAIT; for (int k = 0; k < 4; k++) x[ID] += t[k]; } // !
}
KERNEL(tiles) {
    local int tile[16][16];
    for (int j = 0; j < n / 16; j++) {
        tile[get_local_id(1)][ID] = x[j];
        WAIT;
        for (int k = 0; k < 16; k++) x[ID] += tile[get_local_id(1)][k]; // !
    }
}
KERNEL(steps) { for (int j = 0; j < n; j += 64) { t[ID] = x[j]; WAIT; x[ID] += t[ID ^ 1]; } } // !
KERNEL(histogram) { t[ID] = 0; atomic_inc(&t[x[ID] & 255]); } // !
KERNEL(gathered) { int from = x[ID]; t[ID] = from; x[ID] = t[min(from, n)]; } // !
KERNEL(transposed) {
    local float tile[16][17];
    int2 at = (int2)(ID, get_local_id(1));
    tile[at.y][at.x] = x[ID];
    x[ID] = tile[at.x][at.y]; // !
}
KERNEL(first_row) { if (get_local_id(1) == 0) t[ID] = x[ID]; x[ID] = t[ID]; } // !
kernel __attribute__((reqd_work_group_size(48, 1, 1))) void required(global int *x, local int *t) {
    t[ID] = x[ID];
    x[ID] = t[47 - ID]; // !
}

KERNEL(waits_in_helper) { put(t, ID, x[ID]); wait(); x[ID] = t[ID ^ 1]; }
KERNEL(own_element) { t[ID] = x[ID]; t[ID] *= 2; x[ID] = t[get_local_id(0)]; }
KERNEL(own_row) {
    local int *row = t + 8 * ID;
    for (int j = 0; j < 8; j++) row[j] = x[j];
    x[ID] = row[3] + row[x[0] & 7];
}
KERNEL(own_slot) { int slot = x[ID]; t[slot] = 1; x[ID] = t[slot]; }
KERNEL(own_bins) { t[4 * ID] = 0; t[4 * ID + (x[ID] & 3)]++; }
KERNEL(both_barriers) { for (int j = 0; j < n; j += 64) { t[ID] = x[j]; WAIT; x[ID] += t[ID ^ 1]; WAIT; } }
KERNEL(one_tile) { for (int j = 0; j < 1; j++) { t[ID] = x[j]; WAIT; x[ID] += t[ID ^ 1]; } }
KERNEL(blocks) { intel_sub_group_block_write((local uint *)t, 1); }
KERNEL(own_field) { local int2 p[64]; p[ID].x = 1; WAIT; p[ID].y = p[ID ^ 1].x; }
KERNEL(all_the_same) { for (int j = 0; j < 4; j++) t[j] = x[j]; x[ID + 4] = t[ID & 3]; }
KERNEL(atomics) { if (!ID) *t = 0; WAIT; t[1 + atomic_inc(t)] = 1; }
KERNEL(halving) {
    t[ID] = x[ID];
    for (int s = get_local_size(0) / 2; s; s >>= 1) { WAIT; if (ID < s) t[ID] += t[ID + s]; }
    if (ID == 0) *x = *t;
}
KERNEL(interleaved) {
    t[ID] = x[ID];
    for (int s = 1; s < n; s *= 2) { WAIT; if (ID % (2 * s) == 0) t[ID] += t[ID + s]; }
}
KERNEL(bitonic) {
    t[ID] = x[ID];
    for (int k = 2; k <= n; k *= 2) for (int j = k / 2; j; j /= 2) {
        WAIT;
        int other = ID ^ j, v;
        if (other > ID && t[ID] > t[other]) { v = t[ID]; t[ID] = t[other]; t[other] = v; }
    }
}
KERNEL(double_buffered) {
    int from = 0;
    t[ID] = x[ID];
    for (int s = 1; s < n; s *= 2, from = n - from) {
        WAIT;
        t[n - from + ID] = t[from + ID] + (ID >= s ? t[from + ID - s] : 0);
    }
}
KERNEL(one_wide) { int y = get_local_id(1); t[y] = x[ID]; t[y] += 1; }
KERNEL(endless) { t[ID] = 0; for (;;) { again: if (x[0]) goto again; } }
"""
MESSAGE_PASSING = """
#define FENCE mem_fence(CLK_GLOBAL_MEM_FENCE)
#define KERNEL(name) kernel void name(global int *data, global int *count, global int *out, int n)
#define GROUP get_group_id(0)
void draw(global int *count, int *ticket) {
    *ticket = atomic_inc(count); // !
}
int sum(global int *v, int n) { int s = 0; for (int j = 0; j < n; j++) s += v[j]; return s; }
KERNEL(last_group) {
    data[GROUP] = 1; FENCE;
    if (atomic_inc(count) != n - 1) return; // !
    *out = sum(data, n);
}
KERNEL(by_pointer) { int t; data[GROUP] = 1; FENCE; draw(count, &t); if (t == n) *out = data[0]; }
KERNEL(by_local_flag) {
    local int last;
    vstore2((int2)(1), GROUP, data);
    if (!get_local_id(0)) last = atomic_add(count, 1) == n; // !
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (last) *out = sum(data + 1, n);
}
KERNEL(locked) { while (atomic_cmpxchg(count, 0, 1)); *data += 1; FENCE; atomic_xchg(count, 0); } // !
KERNEL(polled) {
    volatile global int *ready = count;
    if (GROUP) while (!ready[GROUP - 1]); // !
    data[GROUP + 1] = data[GROUP] + 1; write_mem_fence(CLK_GLOBAL_MEM_FENCE);
    ready[GROUP] = 1;
}
KERNEL(spinning) {
    data[get_global_id(0)] = 1; barrier(CLK_GLOBAL_MEM_FENCE);
    if (!get_local_id(0)) atomic_inc(count);
    while (*(volatile global int *)count < n); // !
    *out = data[n];
}
KERNEL(by_barrier) { data[GROUP] = 1; barrier(CLK_GLOBAL_MEM_FENCE); if (!GROUP) *out = sum(data, n); } // !
KERNEL(relaxed) {
    data[GROUP] = 1;
    if (atomic_fetch_add_explicit((global atomic_int *)count, 1, memory_order_relaxed)) *out = *data; // !
}

KERNEL(ordered) { data[GROUP] = 1; if (atomic_fetch_add((global atomic_int *)count, 1)) *out = *data; }
KERNEL(one_group) { data[get_global_id(0)] = 1; barrier(CLK_GLOBAL_MEM_FENCE); *out = data[0]; }
KERNEL(own_part) { data += GROUP * n; data[get_local_id(0)] = 1; FENCE; out[GROUP] = data[0]; }
KERNEL(only_counts) { data[GROUP] = 1; FENCE; atomic_inc(count); *out = data[GROUP]; }
KERNEL(compacts) { int i = get_global_id(0); data[i] *= 2; out[atomic_inc(count)] = data[i]; }
KERNEL(takes_work) { for (int i; (i = atomic_inc(count)) < n;) data[i] += 1; }
KERNEL(adds_floats) { int old; do old = *data; while (atomic_cmpxchg(data, old, old + n) != old); }
KERNEL(atomic_data) { atomic_xchg(data, 1); FENCE; if (atomic_inc(count) == n) *out = atomic_or(data, 0); }
KERNEL(within_group) {
    local int c;
    c = 0; data[get_global_id(0)] = 1; barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    if (atomic_inc(&c) == 0) out[GROUP] = data[GROUP * n];
}
"""
EMPTY_ARRAYS = """
#define HALO 0
typedef struct { int n; float items[]; } Flexible; // !
typedef struct { int n; float items[0]; } Zero; // !
typedef int Rows[4][2 * HALO]; // !
constant int none[] = {}; // !
constant int some[] = {1};
extern constant int linked[];
static int first(private int a[]) { return a[0]; }
kernel void k(global int *x) {
    local int edge[HALO]; // !
    int plain[HALO + 1];
}
"""


@pytest.mark.parametrize(
    ("source", "code"),
    [
        (UNSET_VARIABLES, "unset-variable"),
        (LOCAL_RACES, "missing-barrier"),
        (MESSAGE_PASSING, "data-between-groups"),
        (EMPTY_ARRAYS, "empty-array"),
    ],
    ids=["unset-variables", "local-races", "message-passing", "empty-arrays"],
)
def test_exactly_the_marked_lines_get_warnings(source, code):
    marked = [(n, code) for n, line in enumerate(source.split("\n"), 1) if line.endswith("// !")]
    warnings = checks.collect_warnings(analyze_source(source, Options(resolve_target(["full"]))))
    assert sorted((warning.line, warning.code) for warning in warnings) == marked


@pytest.mark.parametrize(
    "atomic_code",
    [
        "int t; ticket(count, &t);",
        "int t; relay(count, &t);",
        "int all[2]; ticket(count, all + 1); int t = all[1];",
        "int t; Holder h = {&t}; held(count, h);",
        "local int t; if (!get_local_id(0)) ticket(count, &t); barrier(CLK_LOCAL_MEM_FENCE);",
        "ticket(count, out + 1); int t = out[1];",
        "int t = ({ atomic_fetch_add(count, 1); });",
    ],
)
def test_memory_order_is_rejected_for_every_path_from_the_atomic_to_the_condition(atomic_code, tmp_path):
    (tmp_path / "k.cl").write_text(f"""
        typedef struct {{ int *p; }} Holder;
        static void ticket(global atomic_int *count, int *t) {{ *t = atomic_fetch_add(count, 1); }}
        static void relay(global atomic_int *count, int *t) {{ ticket(count, t); }}
        static void held(global atomic_int *count, Holder h) {{ *h.p = atomic_fetch_add(count, 1); }}
        kernel void k(global int *data, global atomic_int *count, global int *out) {{
            data[get_group_id(0)] = 1;
            {atomic_code}
            if (t == get_num_groups(0) - 1) *out = data[0];
        }}""")
    report = get_report_files(invoke_clport("check", tmp_path / "k.cl", "--json", "-j1", "-t", "cl1.2"))[
        "k.cl"
    ]
    assert [
        diagnostic["code"] for diagnostic in report["diagnostics"] if diagnostic["severity"] == "error"
    ] == ["memory-order"]


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("name", "counts"), [("darktable", {"unset-component": 8, "plain-inline": 8}), ("gputools", {})]
)
def test_real_kernels_get_only_the_reviewed_warnings(name, counts):
    analyses = (analyze_source(path, Options(resolve_target(["full"]))) for path in list_valid_kernels(name))
    warnings = {
        (warning.code, warning.file, warning.line)
        for analysis in analyses
        for warning in checks.collect_warnings(analysis)
    }
    assert Counter(code for code, _, _ in warnings) == counts
