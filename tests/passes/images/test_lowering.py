"""Tests the image passes: code that must not change, then parameters, functions, macros, headers and inactive
branches.
"""

import re
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

import clport
from clport import launcher, runtime, targets
from clport.model.options import Options
from clport.model.plan import ImageStorage, ImplicitArgumentRole
from clport.translation import translate_source
from clport.verification.model import ModelImage
from tests.support.cases import Case, assert_agrees
from tests.support.clang import assert_strictly_valid
from tests.support.corpora import list_valid_kernels
from tests.support.drivers import parametrize_drivers

CASES = {path.stem: path.read_text() for path in sorted(Path(__file__).with_name("cases").glob("*.cl"))}
WRITE_CASES = [name for name in CASES if name.startswith("writes-")]
EDGE_SAMPLER = "CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST"
LAUNCH_HEADER = "// target: cl3.0-minimal\n// args: in2:RG/HALF_FLOAT out2:RG/FLOAT\n// size: 13 7\n"
COPY_SOURCE = f"""constant sampler_t edge = {EDGE_SAMPLER};
float4 get(read_only image2d_t image, int2 p) {{ return read_imagef(image, edge, p); }}  // a helper
kernel void k(read_only image2d_t in, write_only image2d_t out) {{
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, p, get(in, p + 1) * get_image_width(in));
}}
"""


def translate(text, target, without=(), **options):
    return translate_source(text, Options(targets.resolve_target([target], without), **options))


def translate_case(name, **options):
    case = Case.parse(CASES[name])
    defines = dict(option[2:].split("=") for option in case.options if option.startswith("-D"))
    return translate(case.text, case.target, case.without, defines=defines, **options)


def get_image_storages(translation):
    return [parameter.image.storage for parameter in translation.kernels[-1].parameters if parameter.image]


def strip_polyfills(translation):
    return translation.source.rpartition("#line 1 ")[2].partition("\n")[2]


@pytest.mark.parametrize("target", ["full", "cl1.1", "cl1.2"])
def test_supported_images_are_unchanged(target):
    assert translate(COPY_SOURCE, target, ["normalized-samplers", "linear-filter"]).source == COPY_SOURCE


@pytest.mark.parametrize("name", CASES)
def test_nothing_changes_for_the_full_target(name):
    defines = {"READ": "read_imageui", "MODE": "CLK_ADDRESS_CLAMP", "GAIN": "1"}
    assert translate(CASES[name], "full", defines=defines).source == CASES[name]


def test_output_without_images_matches_the_reference_file():
    expected = Path(__file__).with_name("copy_without_images.cl").read_text()
    assert strip_polyfills(translate(COPY_SOURCE, "cl3.0-minimal")) == expected


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("name", CASES)
def test_case_agrees_with_its_original(queue, name):
    assert_agrees(CASES[name], queue)


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("name", WRITE_CASES)
def test_writes_to_slices_agree_with_the_original(queue, name):
    assert_agrees(CASES[name], queue, image_writes="slices")


@parametrize_drivers("intel", "gpu")
def test_kernel_passes_tiled_image_to_another_kernel(queue):
    assert_agrees(CASES["writes-partial"], queue, image_writes="slices", target="cl1.1")


@parametrize_drivers("pocl")
@pytest.mark.parametrize("name", ["everything", "sampler-border"])
def test_lowered_images_are_correct_on_a_driver_with_faulty_images(queue, name):
    assert_agrees(CASES[name], queue)


@pytest.mark.exhaustive
@parametrize_drivers("intel", "pocl", "gpu")
@pytest.mark.parametrize("name", CASES)
def test_case_agrees_on_a_target_without_images(queue, name):
    supported_formats = cl.get_supported_image_formats(
        queue.context, cl.mem_flags.READ_WRITE, cl.mem_object_type.IMAGE2D
    )
    formats = [
        value.format for value in Case.parse(CASES[name]).make_inputs() if isinstance(value, ModelImage)
    ]
    for format in formats:
        if cl.ImageFormat(format.order_code, format.type_code) not in supported_formats:
            pytest.skip(f"the case passes a plain image of {format}, which the driver lacks")
    assert_agrees(CASES[name], queue, target="cl3.0-minimal")


@pytest.mark.parametrize("image_writes", ["buffer", "slices"])
@pytest.mark.parametrize("name", CASES)
def test_translating_an_output_changes_nothing(name, image_writes):
    first = translate_case(name, image_writes=image_writes)
    assert first.changed
    assert translate_source(first.source, first.options).source == first.source


@pytest.mark.parametrize(
    ("target", "image_writes", "storage"),
    [
        ("cl1.2", "auto", ImageStorage.BUFFER),
        ("cl1.2", "slices", ImageStorage.ARRAY),
        ("cl1.1", "slices", ImageStorage.TILES),
        ("cl3.0-minimal", "slices", ImageStorage.BUFFER),
    ],
)
def test_storage_of_a_written_3d_image_depends_on_the_target(target, image_writes, storage):
    assert (
        get_image_storages(translate(CASES["writes-partial"], target, image_writes=image_writes))[1]
        is storage
    )


def test_only_unsupported_images_move_to_buffers():
    buffer, native = ImageStorage.BUFFER, ImageStorage.NATIVE
    assert get_image_storages(translate_case("read-write")) == [buffer, native, native]
    assert get_image_storages(translate_case("old-version")) == [buffer, buffer, buffer, native, buffer]


def test_a_sampler_that_native_reads_need_stays_native():
    text = strip_polyfills(translate_case("sampler-border"))
    assert "constant sampler_t plain" in text
    assert "read_imagef(grey, plain, p)" in text
    assert "clport_sampler_t scaled" in re.sub(r"\s+", " ", text)


def test_size_queries_become_arguments():
    translation = translate_case("size-queries")
    assert not re.search(r"\bget_image_(width|height|depth|dim)\b", translation.source)
    assert [
        (argument.role, argument.parameter_index) for argument in translation.kernels[0].implicit_arguments
    ] == [(ImplicitArgumentRole.LAYOUT, i) for i in range(3)]


@parametrize_drivers("intel", "gpu")
def test_literal_sampler_argument_becomes_a_named_sampler(queue):
    """NVIDIA's driver builds the original, and reads the wrong pixels."""
    literal = Case.parse(LAUNCH_HEADER + COPY_SOURCE.replace("image, edge, p", f"image, {EDGE_SAMPLER}, p"))
    named, program = (
        Case.parse(LAUNCH_HEADER + COPY_SOURCE),
        literal.build_lowered(queue, target="nvidia-hopper"),
    )
    assert "read_imagef(image, clport_clamp_to_edge_nearest, p)" in program.source
    assert literal.run_kernel(queue, program) == named.run_kernel(queue, named.build_original(queue))
    assert not translate(literal.text, "cl1.2").changed


@parametrize_drivers("intel", "gpu")
def test_requested_image_storages_are_applied(queue):
    case = Case.parse(CASES["everything"])
    choices = {"k.photo": "buffer", "k.fog": "slices", "k.out": "slices", "k.gone": "buffer"}
    translation = translate(case.text, "full", images=choices)
    assert get_image_storages(translation) == [
        ImageStorage.BUFFER,
        ImageStorage.NATIVE,
        ImageStorage.NATIVE,
        ImageStorage.ARRAY,
    ]
    program = launcher.LoweredProgram(queue.context, translation.standalone, translation.plan).build()
    program.k = program.get_kernel("k")
    actual, expected = (
        case.run_kernel(queue, built_program)[3].data
        for built_program in (program, case.build_original(queue))
    )
    np.testing.assert_allclose(np.frombuffer(actual, "f4"), np.frombuffer(expected, "f4"), atol=1e-6)


def test_requested_storage_that_the_target_lacks_is_ignored():
    assert (
        get_image_storages(translate(COPY_SOURCE, "cl3.0-minimal", images={"k.in": "native"}))
        == [ImageStorage.BUFFER] * 2
    )


def test_image_function_in_a_header_is_lowered(queue, tmp_path):
    sampler, helper, kernel = COPY_SOURCE.split("\n", 2)
    (tmp_path / "get.h").write_text(f"#pragma once\n{sampler}\n{helper}\n")
    header = f"{LAUNCH_HEADER}// options: -I{tmp_path}\n"
    assert_agrees(f'{header}#include "get.h"\n{kernel}', queue)


def test_inactive_branch_is_kept_and_its_macro_is_constrained():
    branch = "#ifdef TWICE\n    write_imagef(out, p, 2 * read_imagef(in, edge, p));\n#endif\n}\n"
    translation = translate(COPY_SOURCE.removesuffix("}\n") + branch, "cl3.0-minimal")
    assert branch in translation.source
    assert "TWICE" in [constraint.name for constraint in translation.plan.macro_constraints]


def test_sampler_macro_is_constrained_only_while_the_sampler_is_native():
    text = COPY_SOURCE.replace("CLK_ADDRESS_CLAMP_TO_EDGE", "MODE") + "kernel void other(sampler_t any) {}"
    defines = {"MODE": "CLK_ADDRESS_CLAMP"}
    assert [
        constraint.name
        for constraint in translate(text, "cl1.2", ["linear-filter"], defines=defines).plan.macro_constraints
    ] == ["MODE"]
    assert not translate(text, "cl3.0-minimal", defines=defines).plan.macro_constraints


def test_output_without_images_defines_every_clk_constant_it_uses():
    tested = "#if CLK_R == CLK_RGBA\n#error the names are not defined\n#endif\n"
    source = translate(
        tested + CASES["queries"] + COPY_SOURCE.replace(" k(", " copy("), "cl3.0-minimal"
    ).source
    names = set(re.findall(r"\bCLK_\w+", source))
    assert "CLK_FILTER_NEAREST" in names
    assert_strictly_valid("".join(f"#undef {name}\n" for name in names) + source, "cl3.0-minimal")


@parametrize_drivers("intel", "gpu")
def test_a_launch_without_format_macros_reads_the_format_at_run_time(queue):
    text = LAUNCH_HEADER + COPY_SOURCE
    case, translation = Case.parse(text), translate(text, "cl3.0-minimal")
    pixels = [
        cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=image.data)
        for image in case.make_inputs()
    ]
    formats = [image.format.order_code << 16 | image.format.type_code for image in case.make_inputs()]
    layouts = [np.int32([13, 7, 1, format, 13, 7, 0, 0]) for format in formats]
    cl.Program(queue.context, translation.source).build().k(queue, (13, 7), None, *pixels, *layouts)
    actual = np.empty(pixels[1].size, np.uint8)
    cl.enqueue_copy(queue, actual, pixels[1])
    assert actual.tobytes() == case.run_kernel(queue, case.build_original(queue))[1].data


@parametrize_drivers("intel", "gpu")
def test_pixel_index_beyond_32_bits_is_correct(queue):
    """The test touches only two pages of the image."""
    size = (2048, 2048, 1025)
    if queue.device.max_mem_alloc_size < np.prod(size):
        pytest.skip("the device cannot allocate over 4 GiB")
    text = """kernel void put(write_only image3d_t image, int z) {
        write_imageui(image, (int4)(5, 0, z, 0), 1 + z / 8); }
    kernel void get(image3d_t image, global uint *out) {
        out[get_global_id(0)] = read_imageui(image, (int4)(5, 0, 1024 * (int)get_global_id(0), 0)).x; }"""
    program = runtime.Program(queue.context, text, target="cl3.0-minimal").build()
    format = cl.ImageFormat(cl.channel_order.R, cl.channel_type.UNSIGNED_INT8)
    image = runtime.create_image(queue.context, cl.mem_flags.READ_WRITE, format, size)
    out, values = cl.Buffer(queue.context, 0, 8), np.empty(2, np.uint32)
    for z in (0, 1024):
        program.put(queue, (1,), None, image, np.int32(z))
    program.get(queue, (2,), None, image, out)
    cl.enqueue_copy(queue, values, out)
    assert values.tolist() == [1, 129]


def test_half_reads_and_writes_work_on_buffer_images(queue):
    text = """// target: full
    // without: images
    // args: in2:RGBA/HALF_FLOAT out2:RGBA/HALF_FLOAT
    // size: 13 7
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void k(image2d_t in, write_only image2d_t out) {
        int2 p = (int2)(get_global_id(0), get_global_id(1));
        write_imageh(out, p, read_imageh(in, p).wzyx * 2.0h);
    }"""
    case = Case.parse(text)
    before = case.make_inputs()[0]
    after = case.run_kernel(queue, case.build_lowered(queue))[1]
    assert after.data == (before.format.unpack_channels(before.data)[:, ::-1] * np.float16(2)).tobytes()


def test_depth_images_are_lowered_for_opencl_1_2():
    text = """kernel void k(image2d_array_depth_t in, write_only image2d_depth_t out, sampler_t s) {
        write_imagef(out, (int2)(0), read_imagef(in, s, (float4)(0)) * get_image_dim(in).y); }"""
    assert_strictly_valid(translate(text, "cl1.2").source, "cl1.2")
    assert not translate(text, "full").changed


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("image2d_msaa_t in) {\n *out = read_imagef(in, (int2)(0), 1); }", "multisampled-image"),
        ("image2d_t in, sampler_t s) {\n *out = read_imagef(in, s, (float2)(0), 1.0f); }", "mipmapped-image"),
        ("image2d_t in) {\n *out = get_image_num_mip_levels(in); }", "mipmapped-image"),
        ("image2d_t in) {\n *out = qcom_box_filter_imagef(in, (float2)(0)); }", "image-not-followed"),
    ],
)
def test_unsupported_image_use_is_rejected_with_code_and_hint(body, code):
    text = f"kernel void k(global float4 *out, {body}"
    with pytest.raises(clport.TranslationError) as raised:
        translate(text, "cl3.0-minimal")
    assert code in [diagnostic.code for diagnostic in raised.value.diagnostics]
    assert all(diagnostic.hint for diagnostic in raised.value.diagnostics)
    assert not translate(text, "full").changed


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("collection", "target", "without"),
    [
        ("darktable", "cl3.0-minimal", []),
        ("gputools", "cl3.0-minimal", []),
        ("gputools", "cl1.2", ["normalized-samplers"]),
    ],
)
def test_corpus_outputs_are_valid(collection, target, without):
    for path in list_valid_kernels(collection):
        assert_strictly_valid(translate(path, target, without).standalone, target)
