"""Each construct of the language means the same after double, or half, has been lowered."""

import numpy as np
import pyopencl as cl
import pytest

from ...support.cases import Case, assert_agrees
from ...support.clang import assert_strictly_valid
from ...support.drivers import get_queue, parametrize_drivers
from .execution import DTYPES, PRAGMAS, run_kernel, translate_for_target
from .floating_point import assert_bitwise_equal

# Bodies of kernels with the buffers `T *p` and `int *n`. T is double or half, and L(1.5) a literal of it.
CONSTRUCTS = {
    "copies": "p[0] = p[1]; T a = p[2], b[2] = {p[3], a}; p[4] = b[0]; p[5] = b[1] = p[6];",
    "mixed operands": "p[0] = p[1] * n[0] + 0.3f; p[2] = 1 - p[3] / 3u; n[1] = p[4] * 10; p[5] = 'a';",
    "unary": "p[0] = -p[1]; p[2] = +p[3]; p[4] = - -L(2.5); p[5] = -L(0.0); n[0] = !p[6]; n[1] = !p[5];",
    "conditions": """
        T zero = -L(0.0);
        if (zero) n[0] = 1;
        while (zero) break;
        for (T t = 3; t; t -= 1) n[1]++;
        do n[2]++; while (zero);
        n[3] = !zero ? 1 : 2; n[4] = zero || zero; n[5] = p[0] && n[6];
        bool b = zero, c = L(0.25); n[7] = b; n[8] = c; n[9] = (bool)p[1]; p[2] = c;""",
    "conditional values": """
        p[0] = n[0] > 0 ? p[1] : 2; p[2] = n[0] > 0 ? 0.1f : p[3]; n[1] = sizeof(n[0] ? p[0] : p[1]);
        n[3] = sizeof L(1.0) + sizeof -L(1.0) + sizeof p[0];
        T4 v = vload4(1, p); vstore4(v > 0 ? v : -v * 2, 2, p); vstore4(n[0] > 0 ? v : L(1.5), 3, p);
        vstore4(v < 0 ? v.x : -v.y, 5, p);
        vstore4(v < 0 ? L(2.0) : L(3.0), 4, p); n[2] = AS_I(n[0] > 0 ? p[20] : p[21]);""",
    "compound assignment": """
        p[0] += p[1]; p[2] -= 1; p[3] *= 0.1f; p[4] /= p[5] + 7; p[6] = p[7] += p[8] *= 2;
        n[0] += p[9]; n[1] *= L(1.5); float f = 3.3f; f -= p[10]; p[11] = f; uchar c = 9;
        c /= L(2.5); n[2] = c;""",
    "targets evaluated once": """
        int i = 0; global T *q = p + 8; local T shared[4]; T own[3] = {1, 2};
        p[i++] += 3; *q++ *= 2; *q++ -= p[i++]; p[next(n)] /= 3; own[i--] += 1; n[i++ + 1] *= L(0.5);
        shared[1] = 0; shared[--i] += L(0.1); p[20] = own[2] + shared[1]; n[5] = i; n[6] = q - p;""",
    "increments": """
        int i = 0; p[0]++; --p[1]; p[2] = p[3]++; p[4] = --p[5]; p[6] = p[10 + i++]--; ++p[12 + i++];
        T big = 1e9f; p[7] = big++; for (T t = 0; t < 3; t++, i++) n[0]++; n[1] = i;""",
    "vectors": """
        T4 a = vload4(0, p), b = (T4)(1, p[4], (T2)(0.5f)), c = {1, 2, p[5], n[0]}, d = 2, e = (T4)p[6];
        vstore4(a * b - c / d + e, 2, p); vstore4(2 - a * L(0.1), 3, p); vstore4(-a, 4, p); a *= 3;
        vstore4(a, 5, p);
        T3 t = a.xyz + b.wzy; vstore3(t * t, 8, p);
        T16 wide = vload16(2, p); vstore8(wide.even * wide.odd, 4, p); vstore16(wide + 1, 3, p);""",
    "vector comparisons": """
        T4 a = vload4(0, p), b = (T4)(a.x, -L(0.0), 1, NAN);
        vstore4(convert_int4(a < b), 0, n); vstore4(convert_int4(a != b), 1, n);
        vstore4(convert_int4(!b), 2, n);
        vstore4(convert_int4(a && b), 3, n); vstore4(convert_int4(isnan(b)), 4, n); n[20] = any(a == b);
        vstore4(convert_int4(b || 0), 6, n); n[21] = all(a >= -9); n[22] = sizeof(a > b);""",
    "swizzled targets": """
        global T4 *v = (global T4 *)p; int i = 0;
        v[0].xz = v[1].yw; v[0].y -= v[1].x; v[2].wx *= v[3].lo; v[3].hi.y++; v[4].odd += 1;
        v[5 + i++].zy += (T2)(1, 2); v[5 + i++].lo.y /= 3; p[40] = (v[5 + i++]).w--; n[0] = i;""",
    "select and bits": """
        T4 a = vload4(0, p), b = vload4(1, p);
        vstore4(select(a, b, a < b), 2, p); p[12] = select(p[0], L(2.0), (I)n[0]);
        p[13] = bitselect(p[1], p[2], -L(0.0));
        p[14] = AS_T((I)(AS_I(p[3]) ^ 1)); vstore4(shuffle2(a, b, (U4)(7, 0, 5, 2)), 4, p);
        n[1] = as_int2((T_PER_LONG)p[0]).x;""",
    "structs and arrays": """
        Particle a = {'x', 1, {L(0.1), 2}, (T2)(3, 4)}, b = {.mass = n[0], .at[1] = -1};
        Particle c[2] = {a, {1, 2, 3, 4}};
        a.mass += b.mass; b.at[0] -= c[1].at[1]; (&a)->speed.y *= 3; c[0] = (Particle){0, 0.5f};
        union { T real; I bits; } pun = {1}; T grid[2][2] = {1, 2, 3}, one = {7};
        p[0] = a.mass; p[1] = b.at[0] + b.at[1]; p[2] = a.speed.y; p[3] = c[0].mass; p[4] = grid[1][0] + one;
        n[1] = sizeof a; n[2] = (char *)&a.speed - (char *)&a; n[3] = pun.bits >> 8;
        n[4] = sizeof(T3) + vec_step(T3);""",
    "constants": """
        for (int i = 0; i < 8; i++) p[i] = table[i];
        vstore4(corners[1], 2, p); p[12] = proton.mass; p[13] = narrowed; n[0] = STEPS + whole;
        T sized[(int)L(2.5) * 2]; n[1] = sizeof sized; constant T own = L(1.0) / 7; p[14] = own;
        switch (n[2] * 0 + 3) { case (int)L(3.9): n[3] = 1; }""",
    "calls": """
        p[0] = scaled(p[1], 3); p[2] = scaled(n[0], p[3]); n[1] = scaled(0.7f, 9); p[4] = from_int(n[2]);
        n[3] = to_int(p[5] * 9); T x = 1; twice(&x); p[6] = x;""",
    "overloads": "n[0] = which(p[0]); n[1] = which((ushort)1); n[2] = which(1UL); n[3] = which(1);",
    "macros": """
        p[0] = SQUARE(p[1]) + SQUARE(n[0] % 5); n[1] = SQUARE(n[2]); p[2] = SQUARE(p[3] + THIRD);
        BUMP(p[4]); BUMP(n[3]);
        p[5] = THIRD; n[4] = THIRD * 30;""",
    "scalars beside vectors in calls": """
        T4 a = vload4(0, p);
        vstore4(fmax(a, L(0.5)), 1, p); vstore4(clamp(a, -L(1.0), L(1.0)), 2, p);
        vstore4(fmin(a, L(0.1)), 3, p);
        vstore4(step(L(0.0), a), 4, p); vstore4(mix(a, a.wzyx, L(0.25)), 5, p); p[24] = dot(a.xy, a.zw);
        vstore4(cross(rint(a * 4), (T4)(1, 2, 3, 4)), 7, p); p[25] = smoothstep(L(0.0), L(4.0), L(1.0));""",
    "second results": """
        T2 whole; int2 exponents; T2 a = vload2(0, p) * 5;
        vstore2(modf(a, &whole), 1, p); vstore2(whole, 2, p); p[6] = fract(a.x, p + 7);
        vstore2(frexp(a, &exponents), 4, p); vstore2(exponents, 0, n); p[10] = frexp(a.y, n + 2);""",
    "local memory": """
        local T tile[8]; event_t done = async_work_group_copy(tile, (const global T *)p, 8, 0);
        wait_group_events(1, &done); tile[1] *= tile[2]; barrier(CLK_LOCAL_MEM_FENCE);
        p[9] = tile[1]; prefetch(p, 4);""",
    "half storage": """
        global half *h = (global half *)(p + 32);
        vstore_half((STORED)p[0] / 3, 0, h); vstore_half4_rtp(CONVERT_STORED4(vload4(1, p)) / 7, 1, h);
        p[9] = vload_half(5, h) * L(2.0); vstorea_half2_rtn((STORED2)(1e-30f, -1e-30f), 4, h);""",
}
DECLARATIONS = """
#pragma OPENCL FP_CONTRACT OFF
#define SQUARE(x) ((x) * (x))
#define THIRD (L(1.0) / 3)
#define BUMP(x) x += 2
typedef struct { char tag; T mass, at[2]; T2 speed; } Particle;
enum { STEPS = (int)(L(0.75) * 8) };
constant T table[8] = {1, -L(0.1), THIRD, 0.1f, 2 > L(1.5) ? INFINITY : 0,
                       (T)7 / 2 - 1 / 2, -(L(0.0)), PI * 2};
constant T4 corners[2] = {(T4)(1), (T4)((T2)(L(0.1), 2), -3, THIRD)};
constant Particle proton = {1, L(1.5) * L(1.1)};
constant float narrowed = THIRD;
constant int whole = L(7.9);
T scaled(T, T factor);
T scaled(T x, T factor) { return x * factor; }
T from_int(int i) { return i; }
int to_int(T x) { return x; }
__attribute__((overloadable)) int which(T x) { return 1; }
__attribute__((overloadable)) int which(int x) { return 2; }
__attribute__((overloadable)) int which(ulong x) { return 3; }
void twice(T *x) { *x *= 2; }
int next(global int *n) { n[0] = n[0] & 1; return 30 + n[0]++; }
"""
MACROS_BY_TYPE = {
    "double": {
        "L(x)": "x",
        "I": "long",
        "U4": "ulong4",
        "PI": "M_PI",
        "T_PER_LONG": "double",
        "STORED": "double",
    },
    "half": {
        "L(x)": "x##h",
        "I": "short",
        "U4": "ushort4",
        "PI": "M_PI_H",
        "T_PER_LONG": "half4",
        "STORED": "float",
    },
}


def build_constructs_source(type_name):
    macros = MACROS_BY_TYPE[type_name] | {f"T{width}": f"{type_name}{width}" for width in ("", 2, 3, 4, 16)}
    macros |= {"AS_T": f"as_{type_name}", "AS_I": f"as_{macros['I']}"}
    macros |= {"STORED2": f"{macros['STORED']}2", "CONVERT_STORED4": f"convert_{macros['STORED']}4"}
    defines = "".join(f"#define {name} {text}\n" for name, text in macros.items())
    kernels = "".join(
        f"kernel void k{index}(global T *p, global int *n) {{ {body}\n}}\n"
        for index, body in enumerate(CONSTRUCTS.values())
    )
    return PRAGMAS + defines + DECLARATIONS + kernels


def make_inputs(type_name):
    rng = np.random.default_rng(0)
    return rng.uniform(-2, 2, 64).astype(DTYPES[type_name]), rng.integers(1, 50, 64, np.int32)


@pytest.fixture(scope="module", params=["double", "half"])
def programs(request):
    source = build_constructs_source(request.param)
    lowered = translate_for_target(source).standalone
    original = cl.Program(get_queue("intel").context, source).build("-w")
    return request.param, lowered, original, cl.Program(get_queue("pocl").context, lowered).build()


@pytest.mark.parametrize("construct", CONSTRUCTS)
def test_construct_matches_the_original(programs, construct):
    type_name, _, original, output = programs
    name = f"k{list(CONSTRUCTS).index(construct)}"
    expected = run_kernel(get_queue("intel"), cl.Kernel(original, name), 1, *make_inputs(type_name))
    actual = run_kernel(get_queue("pocl"), cl.Kernel(output, name), 1, *make_inputs(type_name))
    assert any(
        (after != before).any() for after, before in zip(expected, make_inputs(type_name), strict=True)
    )
    for actual_array, expected_array in zip(actual, expected, strict=True):
        assert_bitwise_equal(actual_array, expected_array, np.arange(64), label=construct)


def test_output_needs_neither_type_and_is_a_fixed_point(programs):
    _, lowered, *_ = programs
    assert_strictly_valid(lowered, "cl1.2")
    assert not translate_for_target(lowered).changed


@pytest.mark.parametrize("type_name", ["double", "half"])
@pytest.mark.parametrize("target", ["cl1.1", "cl3.0-minimal"])
def test_output_is_valid_for_other_versions(type_name, target):
    assert_strictly_valid(translate_for_target(build_constructs_source(type_name), target).standalone, target)


COMPENSATED_SUM = """
// target: cl1.2
// args: buf:float64 buf:float64 double:1e-7
// size: 192 / 48
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
typedef struct { double sum, lost; } Kahan;
kernel void k(global const double *in, global double *out, double scale) {
    Kahan total = {1e9, 0};
    for (int j = 0; j < 16; j++) {
        double term = in[get_global_id(0) + j] * scale - total.lost, next = total.sum + term;
        total.lost = (next - total.sum) - term;
        total.sum = next;
    }
    out[get_global_id(0)] = sqrt(fabs(total.lost)) / 3 + (float)total.sum;
}
"""
HALF_VECTORS = """
// target: cl1.2
// args: buf:float16 buf:float16 half:3
// size: 192 / 48
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF
kernel void k(global const half4 *in, global half4 *out, half gain) {
    size_t i = get_global_id(0);
    half4 v = in[i] * gain;
    v += fmax(in[i + 1], sqrt(fabs(v)));
    out[i].xz = v.yw;
    out[i].y -= v.x;
}
"""
HALF_IMAGES = """
// target: cl1.2
// args: in2:RGBA/HALF_FLOAT out2:RGBA/HALF_FLOAT in2:RGBA/UNORM_INT8
// size: 13 7
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
kernel void k(read_only image2d_t in, write_only image2d_t out, read_only image2d_t other) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imageh(out, at, read_imageh(in, nearest, at + 1) * 0.3h + read_imageh(in, at).wzyx);
}
"""


@parametrize_drivers("rusticl", "gpu")
def test_compensated_sum_matches_the_original(queue):
    assert_agrees(COMPENSATED_SUM, queue)


@parametrize_drivers("rusticl")
def test_half_vectors_and_a_half_argument(queue):
    assert_agrees(HALF_VECTORS, queue)


@parametrize_drivers("rusticl", "gpu")
def test_half_kernel_that_the_driver_rejects_matches_numpy(queue):
    """NumPy is the reference, because a machine with a GPU lacks Intel's runtime, which gives the
    same bits.
    """
    case = Case.parse(HALF_VECTORS)
    with pytest.raises(cl.RuntimeError):
        case.build_original(queue)
    before, expected, gain = (value.reshape(-1, 4) if value.ndim else value for value in case.make_inputs())
    v = before[:192] * gain
    v += np.fmax(before[1:193], np.sqrt(abs(v)))
    expected[:192, 0], expected[:192, 2] = v[:, 1], v[:, 3]
    expected[:192, 1] -= v[:, 0]
    assert_bitwise_equal(case.run_kernel(queue, case.build_lowered(queue))[1], expected.ravel())


@pytest.mark.parametrize("target", ["cl1.2", "cl3.0-minimal"])
def test_half_image_reads_and_writes(queue, target):
    assert_agrees(HALF_IMAGES, queue, target=target)


COLLECTIVES = """
// target: full
// without: fp64
// options: -cl-std=CL2.0
// args: buf:float64 buf:int32
// size: 32 / 16
kernel __attribute__((intel_reqd_sub_group_size(8))) void k(global double *d, global int *n) {
    size_t i = get_global_id(0);
    d[i] = work_group_reduce_max(d[i]) + sub_group_scan_inclusive_min(d[i]);
    n[i] = work_group_reduce_add(n[i]);
}
"""


def test_collectives_of_doubles_are_lowered_where_those_of_integers_stay(queue):
    assert "n[i] = work_group_reduce_add(n[i]);" in assert_agrees(COLLECTIVES, queue)


@pytest.mark.parametrize("type_name", ["double", "half"])
@pytest.mark.parametrize(
    "width", [3, *(pytest.param(n, marks=pytest.mark.exhaustive) for n in (2, 4, 8, 16))]
)
def test_vectors_pass_through_functions_when_work_items_are_vectorized(queue, type_name, width):
    vector = f"{type_name}{width}"
    source = f"""{PRAGMAS}
        {vector} f({vector} a, {vector} b) {{ return a * b + a / b; }}
        kernel void k(global {type_name} *p) {{
            {vector} v = vload{width}(get_global_id(0), p);
            vstore{width}(f(v, f(v, v + 1)), get_global_id(0), p);
        }}
    """
    v = np.random.default_rng(0).uniform(1, 9, 64 * width).astype(DTYPES[type_name])
    inner = v * (v + 1) + v / (v + 1)
    program = cl.Program(queue.context, translate_for_target(source).standalone).build()
    assert_bitwise_equal(run_kernel(queue, program.k, 64, v)[0], v * inner + v / inner)
