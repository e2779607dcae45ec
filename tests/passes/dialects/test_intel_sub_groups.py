"""Intel's block reads and writes and its shuffles agree with NumPy models written from the extensions."""

import numpy as np
import pyopencl as cl
import pytest

import clport
from tests.passes.dialects.execution import build_lowered, build_original, run_on_copies
from tests.passes.language.helpers import get_translation_error
from tests.support.drivers import parametrize_drivers

SUB_GROUP_SIZE, WORK_ITEM_COUNT = 8, 32
KERNEL_PREFIX = f"__attribute__((intel_reqd_sub_group_size({SUB_GROUP_SIZE}))) kernel void k"
TYPES_BY_SUFFIX = {
    "": ("uint", "u4"),
    "_uc": ("uchar", "u1"),
    "_us": ("ushort", "u2"),
    "_ul": ("ulong", "u8"),
}


def make_random_array(dtype, *shape):
    data = np.random.default_rng(2).bytes(int(np.prod(shape)) * np.dtype(dtype).itemsize)
    return np.frombuffer(data, dtype).reshape(shape).copy()


def format_store(width, value, pointer):
    return f"vstore{width}({value}, i, {pointer})" if width > 1 else f"({pointer})[i] = {value}"


def format_load(width, pointer):
    return f"vload{width}(i, {pointer})" if width > 1 else f"({pointer})[i]"


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("suffix", TYPES_BY_SUFFIX)
def test_buffer_block_reads_and_writes(queue, suffix):
    (element, dtype), widths = (
        TYPES_BY_SUFFIX[suffix],
        (1, 2, 4, 8, 16)[: 5 if suffix in ("_uc", "_us") else 4],
    )
    lines = []
    for row, width in enumerate(widths):
        name_suffix, start = f"{suffix}{width if width > 1 else ''}", f"{row * 16 * WORK_ITEM_COUNT}"
        block = f"{start} + i / {SUB_GROUP_SIZE} * {SUB_GROUP_SIZE * width}"
        lines.append(
            format_store(width, f"intel_sub_group_block_read{name_suffix}(in + {block})", f"read + {start}")
        )
        value = format_load(width, f"in + {start}")
        lines.append(f"intel_sub_group_block_write{name_suffix}(written + {block}, {value})")
    parameters = ", ".join(f"global {element} *{name}" for name in ("in", "read", "written"))
    text = f"{KERNEL_PREFIX}({parameters}) {{ size_t i = get_global_id(0); {'; '.join(lines)}; }}"
    data = make_random_array(dtype, len(widths), 16 * WORK_ITEM_COUNT)
    program = build_lowered(queue, text, forbidden_pattern=r"\bintel_")
    _, read, written = run_on_copies(queue, program, WORK_ITEM_COUNT, data, 0 * data, 0 * data, local_size=16)
    for row, width in enumerate(widths):
        used = data[row, : width * WORK_ITEM_COUNT]
        np.testing.assert_array_equal(
            read[row, : used.size], used.reshape(-1, width, SUB_GROUP_SIZE).swapaxes(1, 2).flat
        )
        np.testing.assert_array_equal(
            written[row, : used.size], used.reshape(-1, SUB_GROUP_SIZE, width).swapaxes(1, 2).flat
        )


SHUFFLES = """(global TYPE *x, global TYPE *y, global const uint *delta) {
    size_t i = get_global_id(0);
    if (CONDITION) {
        TYPE down = intel_sub_group_shuffle_down(x[i], y[i], delta[i]);
        y[i] = intel_sub_group_shuffle_up(x[i], y[i], delta[i]);
        x[i] = down;
    }
}"""


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize(
    ("type_", "dtype", "condition"), [("int", "i4", "1"), ("ulong", "u8", "i >= 8"), ("uint4", "V16", "1")]
)
def test_shuffles_between_two_sources(queue, type_, dtype, condition):
    text = KERNEL_PREFIX + SHUFFLES.replace("TYPE", type_).replace("CONDITION", condition)
    x, y = make_random_array(dtype, 2, WORK_ITEM_COUNT // SUB_GROUP_SIZE, SUB_GROUP_SIZE)
    delta, lane = make_random_array("u4", *x.shape) % (SUB_GROUP_SIZE + 1), np.arange(SUB_GROUP_SIZE)
    both = np.concatenate([x, y], axis=1)
    expected = [
        np.take_along_axis(both, index, axis=1) for index in (lane + delta, lane + SUB_GROUP_SIZE - delta)
    ]
    if condition != "1":
        expected[0][0], expected[1][0] = x[0], y[0]
    programs = [build_lowered(queue, text)]
    programs += [build_original(queue, text)] if "cl_intel_subgroups" in queue.device.extensions else []
    for program in programs:
        np.testing.assert_array_equal(
            run_on_copies(queue, program, WORK_ITEM_COUNT, x, y, delta, local_size=16)[:2], expected
        )


@parametrize_drivers("intel")
def test_collectives_on_small_integers(queue):
    text = f"""{KERNEL_PREFIX}(global short *x) {{
        size_t i = get_global_id(0);
        x[i] = intel_sub_group_scan_inclusive_add(x[i]) + intel_sub_group_broadcast((uchar2)(x[i]), 3).y;
    }}"""
    x = np.arange(WORK_ITEM_COUNT, dtype="i2").reshape(-1, SUB_GROUP_SIZE)
    np.testing.assert_array_equal(
        run_on_copies(queue, build_lowered(queue, text), WORK_ITEM_COUNT, x, local_size=16)[0],
        x.cumsum(1) + x[:, 3:4],
    )


IMAGES = f"""{KERNEL_PREFIX}(image2d_t in, write_only image2d_t out,
        global uint4 *words, global ushort2 *shorts) {{
    size_t i = get_global_id(0);
    words[i] = intel_sub_group_block_read4(in, (int2)(3, 1));
    shorts[i] = intel_sub_group_block_read_us2(in, (int2)(2, 0));
    intel_sub_group_block_write2(out, (int2)(12, 3), intel_sub_group_block_read2(in, (int2)(4, 0)));
    words[i + {SUB_GROUP_SIZE}] = intel_sub_group_block_read4(in, (int2)(-8, 2));
}}"""
FORMATS = [
    ("R", "UNSIGNED_INT32", 4),
    ("R", "FLOAT", 4),
    ("RGBA", "UNORM_INT8", 4),
    ("BGRA", "UNORM_INT8", 4),
    ("RG", "SIGNED_INT16", 4),
    ("R", "UNSIGNED_INT8", 1),
    ("R", "UNORM_INT16", 2),
    ("R", "HALF_FLOAT", 2),
]


@parametrize_drivers("intel")
@pytest.mark.parametrize("target", ["cl1.2", pytest.param("cl3.0-minimal", marks=pytest.mark.exhaustive)])
def test_image_block_access_uses_raw_bytes(queue, target):
    program = build_lowered(queue, IMAGES, target, forbidden_pattern=r"\bintel_")
    kernel, flags = program.k, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    for order, type_, size in FORMATS:
        # Without these bits no float or half is a NaN, whose bits a conversion may change.
        data = make_random_array("u1", 5, 40) & (0xBF if "FLOAT" in type_ else 0xFF)
        format_ = cl.ImageFormat(getattr(cl.channel_order, order), getattr(cl.channel_type, type_))
        shape, written = (40 // size, 5), np.zeros_like(data)
        images = [
            cl.create_image(queue.context, flags, format_, shape, hostbuf=item) for item in (data, written)
        ]
        words, shorts = np.zeros((2, SUB_GROUP_SIZE, 4), "u4"), np.zeros((SUB_GROUP_SIZE, 2), "u2")
        buffers = [cl.Buffer(queue.context, flags, hostbuf=item) for item in (words, shorts)]
        kernel(queue, (SUB_GROUP_SIZE,), (SUB_GROUP_SIZE,), *images, *buffers)
        cl.enqueue_copy(queue, words, buffers[0])
        cl.enqueue_copy(queue, shorts, buffers[1])
        cl.enqueue_copy(queue, written, images[1], origin=(0, 0), region=shape)
        np.testing.assert_array_equal(words[0].T, data[1:, 3:35].copy().view("u4"), err_msg=type_)
        np.testing.assert_array_equal(shorts.T, data[:2, 2:18].copy().view("u2"), err_msg=type_)
        np.testing.assert_array_equal(written, np.pad(data[:2, 4:32], ((3, 0), (12, 0))), err_msg=type_)
        if size == 4:
            edges = np.pad(data.view("u4"), ((0, 1), (2, 0)), "edge")
            np.testing.assert_array_equal(words[1].T, edges[2:, :SUB_GROUP_SIZE], err_msg=type_)


def test_block_write_of_partial_pixels_is_rejected():
    text = (
        f"{KERNEL_PREFIX}(write_only image2d_t out) {{\nintel_sub_group_block_write_uc(out, (int2)(0), 1); }}"
    )
    assert (get_translation_error(text).code, get_translation_error(text).line) == ("missing-feature", 2)


@pytest.mark.parametrize("target", ["full", "intel-xe"])
def test_native_block_functions_are_kept(target):
    assert clport.translate(IMAGES, target).source.count("intel_sub_group_block") == 5


def test_image_block_functions_are_lowered_for_a_target_without_images():
    assert "intel_sub_group_block" not in clport.translate(IMAGES, "intel-max").source


def test_a_block_without_a_declared_size_gets_a_warning():
    text = "kernel void k(global uint *x) { intel_sub_group_block_write(x, 1); }"
    assert [item.code for item in clport.translate(text, "cl1.2").diagnostics] == ["assumed-sub-group-size"]
