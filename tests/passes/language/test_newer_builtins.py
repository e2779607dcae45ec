"""Compares newer built-ins with Python's integer arithmetic, and tests the `-cl-std` option in the plan."""

import numpy as np
import pytest

from clport import translate
from tests.passes.language.helpers import build_program, get_translation_error, launch_kernel
from tests.support.clang import assert_strictly_valid
from tests.support.drivers import parametrize_drivers

TYPES = {"char": "i1", "ushort": "u2", "int": "i4", "ulong": "u8"}
BIT_FIELDS = [(0, 0), (1, 3), (5, 3), (0, None), (None, 0)]
"""Offsets and counts. None stands for the width of the type."""


def generate_calls(bits):
    """Yield each call on an operand `x` of `bits` bits, with a function that computes its expected result."""
    fields = [
        (bits if offset is None else offset, bits if count is None else count) for offset, count in BIT_FIELDS
    ]
    yield "popcount(x)", lambda x: x.bit_count()
    yield "ctz(x)", lambda x: (x & -x).bit_length() - 1 if x else bits
    yield "bit_reverse(x)", lambda x: int(f"{x:0{bits}b}"[::-1], 2)
    for offset, count in fields:
        mask, sign = 2**count - 1, 2**count // 2
        yield f"bitfield_extract_unsigned(x, {offset}, {count})", lambda x, o=offset, m=mask: x >> o & m
        yield (
            f"bitfield_extract_signed(x, {offset}, {count})",
            lambda x, o=offset, m=mask, s=sign: (x >> o & m ^ s) - s,
        )
        yield (
            f"bitfield_insert(x, x, {offset}, {count})",
            lambda x, o=offset, m=mask: x & ~(m << o) | (x & m) << o,
        )


@parametrize_drivers("intel", "gpu")
def test_bit_functions_match_python(queue):
    kinds = [(name, width) for name in TYPES for width in ("", "4")]
    text = "".join(
        f"kernel void on_{name}{width}(global {name}{width} *in, global {name}{width} *out) {{\n"
        f"{name}{width} x = in[get_global_id(0)]; out += get_global_id(0);\n"
        + "".join(
            f"*out = as_{name}{width}({call}); out += get_global_size(0);\n"
            for call, _ in generate_calls(8 * np.dtype(TYPES[name]).itemsize)
        )
        + "}\n"
        for name, width in kinds
    )
    program = build_program(queue, text)
    for name, width in kinds:
        size = np.dtype(TYPES[name]).itemsize
        values = np.frombuffer(np.random.default_rng(5).bytes(64 * size), f"u{size}").copy()
        values[:4] = 0, 1, 2 ** (8 * size - 1), 2 ** (8 * size) - 1
        out = np.zeros((len(list(generate_calls(8 * size))), 64), values.dtype)
        launch_kernel(
            queue, getattr(program, f"on_{name}{width}"), (64 // int(width or 1),), None, values, out
        )
        for actual, (call, model) in zip(out, generate_calls(8 * size), strict=True):
            expected = [model(x) % 2 ** (8 * size) for x in values.tolist()]
            assert actual.tolist() == expected, f"{call} on {name}{width}"


@parametrize_drivers("intel", "gpu")
def test_integer_dot_products_match_numpy(queue):
    text = """kernel void k(global uint2 *in, global int4 *out) {
        uint a = in[get_global_id(0)].x, b = in[get_global_id(0)].y;
        out[get_global_id(0)] = (int4)(dot(as_uchar4(a), as_uchar4(b)), dot(as_char4(a), as_uchar4(b)),
            dot_4x8packed_us_int(a, b), dot_acc_sat(as_char4(a), as_char4(b), INT_MAX - 9));
    }"""
    values, out = (
        np.random.default_rng(6).integers(0, 256, (32, 2, 4), np.uint8),
        np.zeros((32, 4), np.int32),
    )
    launch_kernel(queue, build_program(queue, text).k, (32,), None, values, out)
    (ua, ub), (sa, sb) = (array.astype(np.int64).swapaxes(0, 1) for array in (values, values.view(np.int8)))
    sums = [(a * b).sum(1) for a, b in ((ua, ub), (sa, ub), (ua, sb), (sa, sb))]
    np.testing.assert_array_equal(out.T, [*sums[:3], np.minimum(sums[3] + 2**31 - 10, 2**31 - 1)])


def test_builtin_is_replaced_only_if_the_version_lacks_it():
    text = "kernel void k(global int *x) { *x = popcount(*x) + ctz(*x) + get_global_linear_id(); }"
    sources = {
        target: translate(text, target=target).source for target in ("cl1.1", "cl1.2", "cl3.0-minimal")
    }
    assert [source.count(" popcount(*x)") for source in sources.values()] == [0, 1, 1]
    assert sources["cl3.0-minimal"] == text
    for target, source in sources.items():
        assert_strictly_valid(source, target)


def test_printf_is_rejected_on_opencl_1_1():
    text = 'kernel void k() { printf("%d", 1); }'
    assert "printf needs OpenCL C 1.2" in get_translation_error(text, "cl1.1").message
    assert translate(text, target="cl1.2").source == text


@pytest.mark.parametrize(
    ("target", "statement", "options"),
    [
        ("amd-mi300", "*x = 1;", ()),
        ("amd-mi300", "*x = get_global_linear_id();", ()),
        ("amd-mi300", "*x = get_enqueued_local_size(0);", ("-cl-std=CL2.0",)),
        ("amd-mi300", "*x = work_group_reduce_add(1);", ("-cl-std=CL2.0",)),
        ("amd-mi300", "int *p = x; *p = 1;", ("-cl-std=CL2.0",)),
        ("amd-mi300", "*(int *)(size_t)x = 1;", ("-cl-std=CL2.0",)),
        ("nvidia-hopper", "int *p = x; *p = 1;", ("-cl-std=CL2.0",)),
        ("nvidia-hopper", "*x = work_group_reduce_add(1);", ()),
        ("pocl", "int *p = x; *p = work_group_reduce_add(1);", ()),
        ("pocl", "atomic_store((global atomic_int *)x, 1);", ("-cl-std=CL3.0",)),
        ("cl3.0-minimal", "*x = get_global_linear_id();", ("-cl-std=CL3.0",)),
    ],
)
def test_the_plan_names_the_standard_that_the_output_needs(target, statement, options):
    result = translate(f"kernel void k(global int *x) {{ {statement} }}", target=target)
    assert result.plan.build_options == options
