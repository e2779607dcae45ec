"""Tests emulated sub-groups: the selected size, the computed results, and rejected code."""

import re

import numpy as np
import pytest

from clport import translate
from tests.passes.language.helpers import build_program, get_translation_error, launch_kernel
from tests.support.cases import assert_agrees
from tests.support.clang import run_clang
from tests.support.drivers import parametrize_drivers

SIZE_8_ATTRIBUTE = "__attribute__((intel_reqd_sub_group_size(8)))"


def make_source(body, attribute="", preamble=""):
    return f"""#pragma OPENCL EXTENSION cl_khr_subgroups : enable
    {preamble} {attribute} kernel void k(global int *x, int n) {{
        int i = get_local_id(0), lane = get_sub_group_local_id(), v = x[i];
        {body}
    }}"""


def get_sizes_and_warnings(text, target="cl1.2"):
    result = translate(text, target=target)
    sizes = set(re.findall(r"clport_\w+_of_(\d+)", result.source))
    return *sizes, *(diagnostic.code for diagnostic in result.diagnostics if diagnostic.severity == "warning")


@pytest.mark.parametrize(
    ("body", "is_assumed"),
    [
        ("x[i] = sub_group_broadcast(v, 0) + sub_group_shuffle(v, get_sub_group_size() - 1);", False),
        ("for (int d = get_max_sub_group_size() / 2; d; d /= 2) v += sub_group_shuffle_down(v, d);", False),
        ("if (get_sub_group_size() > 3) x[i] = sub_group_broadcast(v, 3);", False),
        ("if (get_sub_group_id() % 2) x[i] = sub_group_reduce_add(v);", False),
        ("for (int d = 16; d; d /= 2) v += sub_group_shuffle_down(v, d);", True),
        ("x[i] = sub_group_shuffle(v, lane ^ 1);", True),
        ("x[i] = sub_group_clustered_reduce_add(v, 4);", True),
    ],
)
def test_default_size_is_32_and_fixed_lanes_give_a_warning(body, is_assumed):
    assert get_sizes_and_warnings(make_source(body)) == ("32", *["assumed-sub-group-size"] * is_assumed)


def test_code_that_never_queries_the_size_gives_a_warning():
    text = """kernel void k(global int *x) {
        int sum = sub_group_reduce_add(1);
        if (get_local_id(0) % 32 == 0) atomic_add(x, sum);
    }"""
    assert get_sizes_and_warnings(text) == ("32", "assumed-sub-group-size")


@pytest.mark.parametrize(
    "body",
    [
        "if (n) v = CALL;",
        "for (int round = 0; round < x[0]; round++) { if (v) continue; v++; } v = CALL;",
        "for (int round = 0; round < n; round++) { switch (v) { case 1: break; } v = CALL; }",
        "if (get_group_id(0) > n) return; v = CALL;",
        "while (work_group_any(v > 0)) v -= CALL;",
        "v = clipped(v); if (clipped(n) || !same(n)) v = 1; if (same(n)) v = CALL; if (v) return;",
    ],
)
def test_uniform_collective_needs_no_predicate(body):
    before = "int clipped(int v) { if (v < 0) return 0; return v; } int same(int n) { return n + 1; }"
    text = make_source(body.replace("CALL", "sub_group_reduce_add(v)"), SIZE_8_ATTRIBUTE, before)
    assert "sub_group_reduce_add_int_of_8(v" in translate(text, "cl1.2").source


DIVERGENT_BODIES = [
    "if (group == 0) v = CALL;",
    "if (group == 1) { int w = in[i + 1], table[2] = {in[i], 1}; v = CALL + w + table[0]; } else v -= CALL;",
    "if (group > 1) return v; v = CALL; v++;",
    "v = group && CALL > 0;",
    "v = group % 2 || CALL > 0;",
    "v = group ? CALL : sum(v + 1);",
    "for (int j = group; j < 5; j += 2) v += CALL;",
    "for (int j = 0; j < 4; j++) { v += CALL; if (j == group) break; }",
    "for (int j = 0; j < 4; j++) { if (j == group) continue; v += CALL; }",
    "for (int j = 0; j < 4; j++) { v += CALL; for (int m = 0; m < 3; m++) if (m + j == group) return v; }",
    "while (sub_group_any(v < 90)) v += 7 + lane;",
    "int j = 0; do { v ^= CALL; if (group == 2) continue; v++; } while (++j < group);",
    "if (group) do { v = CALL; } while (0);",
    "if (group) {\n#pragma unroll\nfor (int d = 2; d; d /= 2) v += sub_group_shuffle_xor(v, d); }",
    "if (group != 1) v = sum(v); v += sum(lane);",
    "if (group) add_to(&v); else { pair p = {v, 1}; v = swapped(p).a; }",
    "if (sub_group_all(v > -80)) v = sub_group_broadcast(CALL + lane, 3);",
    "if (group) { int a = CALL, b = sub_group_scan_inclusive_max(v); v = a - b; }",
    "if (group) { out[i] = v; sub_group_barrier(CLK_GLOBAL_MEM_FENCE); v = out[i ^ 1]; v = CALL; }",
    "if (v > 0) v = sub_group_non_uniform_scan_inclusive_min(v) + sub_group_ballot(1).x;",
    "if (v > 0) v = sub_group_broadcast_first(v) + 1000 * !sub_group_elect();",
    "if (v > 0) v = !sub_group_non_uniform_all_equal(v > 9) + 2 * !sub_group_non_uniform_all(v > 9);",
]
SEQUENCED_BODIES = [
    "if (group) { int a = v++, b = CALL, *p = &b, c = *p + sum(a); v = c; }",
    "if (group) { int start = v, next = advance(&v); v += next - 3 * start; }",
    "if (group) { struct { int q; } a = {in[i]}, b = {CALL}, copy = *&b; v = a.q + copy.q; }",
    "for (int j = 0, end = sub_group_reduce_max(v) % 4; j < end; j++) v += CALL;",
    "for (int j = 0; j < 5; j += 1 + (CALL & 1)) { int v = j; if (j == group) continue; i += v; } v = i;",
    "for (int j = 0; j < 3; v += group ? CALL : 1, j++) v++;",
    "if (group) v++, v = CALL, v += lane;",
    "v = group ? (v += 2, CALL) : (add_to(&v), v);",
    "group & 1 ? add_to(&v) : (void)v++;",
    "if (group) v = ({ int w = v + 1; for (int j = 0; j < 2; j++) w += sum(w); w; }) + 1;",
    "v = group & 1 ? ({ if (group == 3) return 7; v; }) : 2; v = CALL;",
    "int w = ({ int t = CALL; if (group) t = sum(t); t; }); v = w;",
    "v = group % 3 ?: CALL;",
    "if (group) { int w = v - advance(&v); v += w; }",
    "if (group) { int2 w = (int2)(increment(&v), CALL); v = w.x - w.y; }",
    "if (group) { int w = sizeof(advance(&v)); v = CALL + w; }",
    "if (group < sizeof(CALL)) v = CALL;",
    "if (group > 2) return v; v = scale((uchar)in[i]) + scale((short)in[i]) + scale(v);",
    "if (group) return v++, CALL;",
]
UNSTRUCTURED_BODIES = [
    "if (group == 1) goto end; v = CALL; end: v++;",
    "int n = 0; again: v >>= 1; n++; if (sub_group_any(v > group)) goto again; v = n;",
    "int n = 0; a: v += CALL; b: v ^= lane; if (++n < group) goto a; v = sum(v); if (n++ < 3) goto b;",
    "for (int j = 0; j < 3; j++) for (int m = 0; m < 2; m++) { v += CALL; if (j + m == group) goto end; } "
    "v = -v; end: v += CALL;",
    "for (int j = 0; j < 3; j++) { if (j == group) goto next; v += CALL; next: v++; }",
    "switch (group) { case 0: v = CALL; case 1: case 4: v += CALL; break; default: v = CALL; case 2: v++; }",
    "for (int j = 0; j < 3; j++) { switch (group + j) { case 1: continue; case 2: v += CALL; "
    "if (group) break; case 3: return v; } v += CALL; }",
    "switch (CALL & 3) { case 1: v++; break; case 2: switch (group) case 1: v = CALL; }",
]
SEQUENCED_FUNCTIONS = """
#define OVERLOAD(type, factor) \\
    int __attribute__((overloadable)) scale(type v) { return factor * sub_group_reduce_add((int)v); }
OVERLOAD(uchar, 2) OVERLOAD(short, 3) OVERLOAD(int, 5)
int increment(int *v) { return ++*v; }
int advance(int *v) { return *v += sub_group_reduce_max(*v); }
"""
HELPER_FUNCTIONS = """
typedef struct { int a, b; } pair;
int sum(int v) { if (get_sub_group_id() == 3) return 5; return sub_group_reduce_add(v); }
void add_to(int *v) { *v += sum(*v); }
pair swapped(pair p) { pair q = {sum(p.b), p.a}; return q; }
"""


@pytest.mark.parametrize(
    "bodies",
    [
        DIVERGENT_BODIES[:11],
        DIVERGENT_BODIES[11:],
        *(
            pytest.param(bodies, marks=[pytest.mark.exhaustive, pytest.mark.ci])
            for bodies in (SEQUENCED_BODIES, UNSTRUCTURED_BODIES)
        ),
    ],
    ids=["plain", "calls", "sequenced", "unstructured"],
)
@parametrize_drivers("intel", "pocl", "gpu")
def test_divergent_collectives_agree_with_the_original(queue, bodies):
    """The last sub-group has four work-items."""
    declarations = (
        "int i = get_global_id(0), v = in[i], lane = get_sub_group_local_id(), group = get_sub_group_id();"
    )
    functions = (
        f"int f{n}(global int *in, global int *out) {{\n{declarations}\n{body}\nreturn v;\n}}\n"
        for n, body in enumerate(bodies)
    )
    calls = (f"out[{n + 1} * 72 + get_global_id(0)] = f{n}(in, out);\n" for n in range(len(bodies)))
    text = f"""// target: cl1.1\n// options: -cl-std=CL2.0\n// args: buf:int32 zero:int32\n// size: 72 / 36
        {HELPER_FUNCTIONS}{SEQUENCED_FUNCTIONS * (bodies is SEQUENCED_BODIES)}{"".join(functions)}
        {SIZE_8_ATTRIBUTE} kernel void k(global int *in, global int *out) {{ {"".join(calls)} }}"""
    assert_agrees(text.replace("CALL", "sub_group_reduce_add(v)"), queue)


@pytest.mark.parametrize(
    "body",
    [
        "if (v) goto inside; if (n) { v++; inside: v = CALL; }",
        "if (v) goto inside; v = CALL; while (n--) { inside: v++; }",
        "switch (v) { case 0: while (n--) { case 1: v = CALL; } }",
        "again:; int sum = CALL; if (--v > 0) goto again; x[i] = sum;",
        "if (v) { int size = sub_group_reduce_add((int)sizeof(size)); }",
    ],
)
def test_control_flow_that_cannot_be_predicated_is_rejected(body):
    error = get_translation_error(
        make_source(body.replace("CALL", "sub_group_reduce_add(v)"), SIZE_8_ATTRIBUTE)
    )
    assert (error.code, len(error.notes)) == ("divergent-sub-groups", 1)


CASE_HEADER = "// target: cl1.2\n// options: -cl-std=CL2.0\n// args: buf:i4 zero:i4\n// size: 32 / 32\n"


@parametrize_drivers("intel", "gpu")
def test_kernel_called_under_a_condition_agrees_with_the_original(queue):
    text = f"""{CASE_HEADER}kernel void inner(global int *x);
        {SIZE_8_ATTRIBUTE} kernel void middle(global int *x) {{ if (get_sub_group_id() != 1) inner(x); }}
        {SIZE_8_ATTRIBUTE} kernel void inner(global int *x) {{
            x[get_local_id(0)] += sub_group_reduce_add(x[get_local_id(0)]);
        }}
        {SIZE_8_ATTRIBUTE} kernel void k(global int *x, global int *y) {{
            if (get_sub_group_id()) middle(x);
        }}"""
    assert_agrees(text, queue)
    assert [kernel.name for kernel in translate(text, "cl1.2").kernels] == ["inner", "middle", "k"]


def test_conditional_call_of_a_kernel_with_local_variables_is_rejected():
    callee = "kernel void inner(global int *x) { local int t; t = *x; *x = sub_group_reduce_add(t); }"
    assert (
        get_translation_error(make_source("if (v) inner(x);", preamble=callee)).code == "divergent-sub-groups"
    )


@parametrize_drivers("intel", "gpu")
def test_events_in_a_predicated_loop_agree_with_the_original(queue):
    text = f"""{CASE_HEADER}{SIZE_8_ATTRIBUTE} kernel void k(global int *x, global int *y) {{
        local int tile[32];
        for (int t = 0; t < 4; t++) {{
            event_t first = async_work_group_copy(tile, x + 32 * t, 16, 0),
                events[2] = {{first, async_work_group_copy(tile + 16, x + 200, 16, 0)}};
            wait_group_events(2, events);
            if (get_sub_group_id() == t) y[get_local_id(0)] = sub_group_reduce_add(tile[get_local_id(0)]);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (x[t] > 1000) break;
        }}
    }}"""
    assert_agrees(text, queue)


@pytest.mark.parametrize(
    "body",
    ["if (LIMIT > 2) v = CALL;", "int last = LIMIT; while (last--) v = CALL;", "if (limit(v)) v = CALL;"],
)
def test_option_that_decided_uniformity_must_stay_constant(body):
    body, helper = body.replace("CALL", "sub_group_reduce_add(v)"), "int limit(int v) { return LIMIT; }"
    text = make_source(body, SIZE_8_ATTRIBUTE, helper if "limit" in body else "")
    source = translate(text, "cl1.2", defines={"LIMIT": "3"}).standalone
    is_accepted = {
        value: not run_clang("-fsyntax-only", f"-DLIMIT={value}", source=source).returncode
        for value in ("5", "v", "get_local_id(0)")
    }
    assert is_accepted == {"5": True, "v": False, "get_local_id(0)": False}


@pytest.mark.parametrize(
    "guarded",
    [
        "#define SIMD(n) __attribute__((intel_reqd_sub_group_size(n)))\n#ifdef EXTENSION\nSIMD(8)\n#endif",
        "#ifdef EXTENSION\n#define INTEL\n#endif\n#ifdef INTEL\nOF_8\n#endif",
        "#if defined(EXTENSION)\n__attribute__((__intel_reqd_sub_group_size__(8)))\n#endif",
        "#ifdef cl_khr_subgroups\n#define HAVE 1\n#endif\n#if HAVE && defined(EXTENSION)\nOF_8\n#endif",
        "#if __OPENCL_C_VERSION__ >= 200 && defined(EXTENSION)\nOF_8\n#endif",
        "#ifdef cl_intel_subgroups_short\nOF_8\n#endif",
        "#ifndef EXTENSION\n#define intel_reqd_sub_group_size(n)\n#endif\nOF_8",
    ],
)
@pytest.mark.parametrize(("target", "without"), [("cl1.2", []), ("full", ["subgroups"])])
def test_size_attribute_applies_under_any_preprocessor_guard(guarded, target, without):
    guarded = guarded.replace("EXTENSION", "cl_intel_required_subgroup_size").replace(
        "OF_8", SIZE_8_ATTRIBUTE
    )
    result = translate(
        make_source("x[i] = sub_group_reduce_add(v);", preamble=f"{guarded}\n"), target, without=without
    )
    assert [kernel_plan.sub_group_size for kernel_plan in result.plan.kernels] == [8]
    assert "reduce_add_int_of_8(" in result.source


def test_conditionally_excluded_kernel_keeps_its_declared_size():
    text = make_source(
        "x[i] = sub_group_reduce_add(v);",
        f"\n#ifdef cl_intel_required_subgroup_size\n{SIZE_8_ATTRIBUTE}\n#endif\n",
    )
    assert get_sizes_and_warnings(f"#ifdef cl_khr_subgroups\n{text}\n#endif")[0] == "8"


def test_the_plan_has_the_size_of_each_kernel_that_uses_them():
    text = make_source("x[i] = sub_group_reduce_add(v);") + "kernel void plain(global int *x) { *x = 1; }"
    assert [kernel_plan.sub_group_size for kernel_plan in translate(text, "cl1.2").plan.kernels] == [32, 0]


def test_target_with_its_own_size_attribute_is_unchanged():
    guard = f"""#ifdef cl_intel_required_subgroup_size\n#define SIZE {SIZE_8_ATTRIBUTE}
        #else\n#define SIZE __attribute__((qcom_reqd_sub_group_size("half")))\n#endif\n"""
    text = make_source("x[i] = sub_group_reduce_add(v);", "SIZE", f"\n{guard}")
    assert translate(text, "adreno").source == text


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (make_source("for (int d = 32; d; d /= 2) v += sub_group_shuffle_xor(v, d);"), "sub-group-size"),
        (make_source("x[i] = sub_group_clustered_reduce_add(v, 256);"), "sub-group-size"),
        (make_source("x[i] = intel_sub_group_i8_i8_matrix_mad_k32(v, v, 1);"), "missing-feature"),
        (
            "int f(void) { return get_sub_group_id(); }"
            f"{SIZE_8_ATTRIBUTE} kernel void a(global int *x) {{ *x = f(); }}"
            f"{SIZE_8_ATTRIBUTE.replace('8', '16')} kernel void b(global int *x) {{ *x = f(); }}",
            "sub-group-size",
        ),
        (
            "int f(void) { return get_sub_group_id(); }"
            f"{SIZE_8_ATTRIBUTE.replace('8', '4')} kernel void a(global int *x) {{ *x = f(); }}"
            "kernel void b(global int *x) { *x = f(); }",
            "sub-group-size",
        ),
    ],
)
def test_unsupported_sizes_and_builtins_are_rejected(text, code):
    assert get_translation_error(text).code == code


def test_native_sub_groups_are_emulated_only_for_missing_extensions():
    reducing, shuffling = (
        make_source("x[i] = sub_group_reduce_add(v);"),
        make_source("x[i] = sub_group_shuffle(v, 0);"),
    )
    assert translate(reducing, target="adreno").source == reducing
    assert translate(shuffling, target="intel-xe").source == shuffling
    assert get_sizes_and_warnings(shuffling, "adreno") == ("32",)
    assert get_sizes_and_warnings(
        make_source("x[i] = sub_group_reduce_add(v);", SIZE_8_ATTRIBUTE), "adreno"
    ) == ("8",)


QUERY_BODY = """
    int i = get_local_id(0), v = x[i];
    out[i] = (int16)(
        get_sub_group_id(), get_sub_group_local_id(), get_sub_group_size(), get_num_sub_groups(),
        sub_group_reduce_add(v), sub_group_scan_exclusive_min(v),
        sub_group_shuffle(v, get_sub_group_size() - 1),
        sub_group_rotate(v, -1), as_int2(sub_group_ballot(v > 0).xy), as_int2(get_sub_group_ge_mask().xy),
        sub_group_ballot_find_msb(sub_group_ballot((v > 0) | sub_group_elect())), sub_group_any(v > 80),
        sub_group_non_uniform_reduce_logical_xor(v & 2), get_max_sub_group_size());
"""


@parametrize_drivers("intel", "pocl", "gpu")
def test_declared_sizes_match_numpy(queue):
    sizes = (1, 4, 64)
    text = "".join(
        f"{SIZE_8_ATTRIBUTE.replace('8', str(size))} "
        f"kernel void of_{size}(global int *x, global int16 *out) {{{QUERY_BODY}}}"
        for size in sizes
    )
    program, values = build_program(queue, text), np.random.default_rng(4).integers(-99, 99, 128, np.int32)
    for size in sizes:
        out = np.zeros((128, 16), np.int32)
        launch_kernel(queue, getattr(program, f"of_{size}"), (128,), (128,), values, out)
        for index, actual in enumerate(out):
            group, lane = divmod(index, size)
            v = values[group * size :][:size].tolist()
            ballot = sum((value > 0) << bit for bit, value in enumerate(v))
            masks = np.array([ballot, 2**size - 2**lane], np.uint64).view(np.int32)
            expected = [
                group,
                lane,
                size,
                128 // size,
                sum(v),
                min([2**31 - 1, *v[:lane]]),
                v[-1],
                v[lane - 1],
            ]
            expected += [
                *masks,
                (ballot | 1).bit_length() - 1,
                max(v) > 80,
                sum(value & 2 for value in v) // 2 % 2,
                size,
            ]
            assert actual.tolist() == expected, (size, index)


@parametrize_drivers("intel", "pocl", "gpu")
def test_intel_shuffles_match_numpy(queue):
    text = make_source(
        "x[i] = intel_sub_group_shuffle(v, 7 - lane) - intel_sub_group_shuffle_xor((int2)v, 1).y;",
        SIZE_8_ATTRIBUTE,
    )
    assert translate(text, target="intel-xe").source == text
    values = np.random.default_rng(4).integers(-99, 99, 32, np.int32)
    expected = values[np.arange(32) ^ 7] - values[np.arange(32) ^ 1]
    launch_kernel(queue, build_program(queue, text).k, (32,), (32,), values, np.int32(0))
    assert values.tolist() == expected.tolist()


@pytest.mark.parametrize(("type_name", "dtype"), [("int", "i4"), ("half", "f2")])
@parametrize_drivers("rusticl", "gpu")
@pytest.mark.filterwarnings("ignore:(?s).*assumed-sub-group-size")
def test_clusters_selected_by_a_switch_match_numpy(queue, type_name, dtype):
    clusters = (1, 4, 64, 128)
    cases = "".join(
        f"case {size}: x[i] = sub_group_clustered_reduce_max(x[i], {size}); "
        f"y[i] = sub_group_clustered_rotate(y[i], -3, {size}); break;"
        for size in clusters
    )
    text = f"""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global {type_name} *x, global {type_name} *y, int cluster) {{
            int i = get_global_id(0);
            switch (cluster) {{ {cases} }}
        }}"""
    kernel = build_program(queue, text, "cl1.2").k
    for size in clusters:
        rows = np.random.default_rng(size).integers(-999, 999, (256 // size, size)).astype(dtype)
        x, y = rows.copy(), rows.copy()
        launch_kernel(queue, kernel, (256,), (256,), x, y, np.int32(size))
        np.testing.assert_array_equal(x, rows.max(1, keepdims=True).repeat(size, 1))
        np.testing.assert_array_equal(y, np.roll(rows, 3, 1))


@parametrize_drivers("rusticl", "pocl", "gpu")
def test_barriers_with_constant_and_variable_flags_match_numpy(queue):
    """The SPIR-V translator under rusticl aborts the process on a barrier whose flags are not constant."""
    text = f"""void reverse(global int *x, local int *tile, cl_mem_fence_flags flags) {{
            int i = get_local_id(0);
            tile[i] = x[i];
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            x[i] = tile[i ^ 7];
            sub_group_barrier(flags, memory_scope_sub_group);
            x[i + 32] = x[i ^ 1];
        }}
        {SIZE_8_ATTRIBUTE} kernel void k(global int *x) {{
            local int tile[32];
            if (get_sub_group_id() % 2) reverse(x, tile, CLK_GLOBAL_MEM_FENCE);
        }}
        {SIZE_8_ATTRIBUTE.replace("8", "1")} kernel void single(global int *x, uint flags) {{
            sub_group_barrier(flags);
        }}"""
    x, selected = np.arange(64, dtype="i4"), np.r_[8:16, 24:32]
    expected = x.copy()
    expected[selected], expected[selected + 32] = selected ^ 7, selected ^ 6
    launch_kernel(queue, build_program(queue, text, "cl1.2").k, (32,), (32,), x)
    np.testing.assert_array_equal(x, expected)


QUALCOMM_ATTRIBUTE = """
#ifdef cl_intel_required_subgroup_size
#define INTEL
#elif defined(cl_qcom_reqd_sub_group_size)
#define SIZE __attribute__((qcom_reqd_sub_group_size("WAVE")))
#endif
#ifdef SIZE
SIZE
#endif
"""


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize(("wave", "size"), [("half", 64), ("full", 128)])
def test_qualcomm_attribute_gives_adreno_wave_sizes(queue, wave, size):
    body = "x[i] = sub_group_reduce_add(v) + sub_group_broadcast(v, 63) + lane;"
    text = make_source(body, QUALCOMM_ATTRIBUTE.replace("WAVE", wave))
    x = np.arange(256, dtype="i4")
    rows = x.reshape(-1, size).copy()
    launch_kernel(queue, build_program(queue, text, "cl1.2").k, (256,), (256,), x, np.int32(0))
    np.testing.assert_array_equal(x.reshape(rows.shape), rows.sum(1)[:, None] + rows[:, 63:64] + range(size))
    assert [kernel_plan.sub_group_size for kernel_plan in translate(text, "adreno").kernels] == [0]
