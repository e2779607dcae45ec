"""Samplers that the specification leaves undefined get a warning and a defined meaning."""

import re

import numpy as np
import pyopencl as cl
import pytest

import clport
from clport import runtime
from clport.verification.model import Format, ModelImage, encode_pixels
from tests.support.cases import create_native_image
from tests.support.clang import assert_strictly_valid
from tests.support.drivers import parametrize_drivers

TRUE, FALSE = "CLK_NORMALIZED_COORDS_TRUE", "CLK_NORMALIZED_COORDS_FALSE"
UNDEFINED_READS = {
    "normalized": (
        f"{TRUE} | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST",
        "read_imagef(row, s, (int2)(x, 0))",
        "normalized-integer-coordinates",
        [10, 20, 30, 40],
    ),
    "integer pixels": (
        f"{FALSE} | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR",
        "read_imageui(row, s, (float2)(x + 1.0f, 0.5f))",
        "linear-filter-on-integers",
        [20, 30, 40, 40],
    ),
    "integer coordinates": (
        f"{FALSE} | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR",
        "read_imagef(row, s, (int2)(x + 1, 0))",
        "linear-filter-on-integers",
        [20, 30, 40, 0],
    ),
    "repeat": (
        f"{FALSE} | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST",
        "read_imagef(row, s, (int2)(x - 6, 3))",
        "repeat-without-normalized",
        [30, 40, 10, 20],
    ),
    "mirror": (
        f"{FALSE} | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR",
        "read_imagef(row, s, (float2)(x + 3.0f, 0.5f))",
        "repeat-without-normalized",
        [35, 40, 35, 25],
    ),
    "no filter": (
        f"{FALSE} | CLK_ADDRESS_CLAMP",
        "read_imagef(row, s, (float2)(x + 0.9f, 0.5f))",
        "sampler-without-filter",
        [10, 20, 30, 40],
    ),
}


def make_source(modes, read):
    return f"""constant sampler_t sampler = {modes};
    float read_row(image2d_t row, sampler_t s, int x) {{ return {read}.x; }}
    kernel void k(image2d_t row, global float *out) {{
        out[get_global_id(0)] = read_row(row, sampler, get_global_id(0)); }}"""


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("target", ["cl1.1", pytest.param("cl3.0-minimal", marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("case_name", UNDEFINED_READS)
def test_undefined_read_gives_the_documented_result(queue, target, case_name):
    modes, read, _, expected = UNDEFINED_READS[case_name]
    format = Format("R", "UNSIGNED_INT8" if "imageui" in read else "FLOAT")
    row = ModelImage("2d", (4, 1, 1), format, encode_pixels(format, np.repeat([10, 20, 30, 40], 4)))
    out, values = cl.Buffer(queue.context, 0, 16), np.empty(4, np.float32)
    program = runtime.Program(queue.context, make_source(modes, read), target=target).build()
    program.k(queue, (4,), None, create_native_image(queue.context, row), out)
    cl.enqueue_copy(queue, values, out)
    assert values.tolist() == expected


@pytest.mark.parametrize("target", ["full", "cl1.2", "nvidia-kepler", "cl3.0-minimal"])
@pytest.mark.parametrize("case_name", UNDEFINED_READS)
def test_undefined_read_warns_once_and_is_repaired_except_for_full(target, case_name):
    modes, read, code, _ = UNDEFINED_READS[case_name]
    result = clport.translate(make_source(modes, read), target=target)
    warnings = [
        (diagnostic.code, diagnostic.line)
        for diagnostic in result.diagnostics
        if diagnostic.severity == "warning"
    ]
    assert warnings == [(code, 1 if case_name == "no filter" else 2)]
    assert result.changed == (target != "full")
    second_result = clport.translate(result.source, target=target)
    assert second_result.source == result.source


def test_repair_for_kepler_adds_no_size_query_or_filterless_sampler():
    source = clport.translate(
        make_source(*UNDEFINED_READS["integer pixels"][:2]), target="nvidia-kepler"
    ).source
    assert_strictly_valid(source, "cl1.1")
    assert not re.search(r"\bget_image_(width|height|dim)\b", source)
    (native,) = re.findall(r"\bsampler_t \w+ =[^;]*", source)
    assert "CLK_FILTER_NEAREST" in native


def test_defined_reads_give_no_warning():
    text = make_source(f"{TRUE} | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR", "read_imagef(row, s, (float2)(x))")
    result = clport.translate(text, target="cl1.2")
    assert not result.diagnostics
    assert not result.changed
