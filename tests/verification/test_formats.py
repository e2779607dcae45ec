"""Kernels that choose their read or write by an image's format get the formats that reach each choice."""

from dataclasses import replace

import pytest

import clport
from clport.verification.results import Verdict

AT = "int2 p = (int2)(get_global_id(0), get_global_id(1));"
SOURCE = f"""
float4 load(read_only image2d_t image, int2 p) {{
    int type = get_image_channel_data_type(image);
    if (type == CLK_FLOAT) return read_imagef(image, p);
    if (type == CLK_UNORM_INT8) return read_imagef(image, p) * 255.0f;
    if (type == CLK_UNSIGNED_INT8 || type == CLK_UNSIGNED_INT16)
        return convert_float4(read_imageui(image, p));
    return convert_float4(read_imagei(image, p));
}}
kernel void sum(read_only image2d_t a, read_only image2d_t b, write_only image2d_t out) {{
    {AT}
    write_imagef(out, p, load(a, p) + load(b, p) / 3.0f);
}}
kernel void store(global const float *in, write_only image2d_t out) {{
    {AT}
    switch (get_image_channel_data_type(out)) {{
    case CLK_SIGNED_INT16: write_imagei(out, p, (int4)(convert_int_sat(in[p.x]) - 5)); break;
    case CLK_UNSIGNED_INT8: write_imageui(out, p, (uint4)(convert_uint_sat(in[p.x]) + 5)); break;
    default: write_imagef(out, p, (float4)(in[p.x]));
    }}
}}
kernel void by_order(read_only image2d_t in, write_only image2d_t out) {{
    {AT}
    if (get_image_channel_order(in) == CLK_R)
        write_imagef(out, p, read_imagef(in, p).xxxx);
    else if (get_image_channel_order(in) == CLK_BGRA)
        write_imagef(out, p, read_imagef(in, p).zyxw);
    else
        write_imagef(out, p, read_imagef(in, p));
}}
kernel void by_flag(read_only image2d_t in, write_only image2d_t out, int kind) {{
    {AT}
    write_imagef(out, p, kind == 7 ? convert_float4(read_imageui(in, p)) : read_imagef(in, p));
}}
"""


@pytest.fixture(scope="module")
def results(verdicts):
    return verdicts(SOURCE, "cl3.0-minimal")


@pytest.mark.parametrize("kernel", ["sum", "store", "by_order", "by_flag"])
def test_every_format_branch_is_covered_and_agrees(results, kernel):
    assert results[kernel].verdict is Verdict.VERIFIED, results[kernel].reason
    assert results[kernel].places.total > 1


def test_error_in_any_format_branch_fails(verdicts):
    translation = clport.translate(SOURCE, "cl3.0-minimal")
    text = translation.standalone
    for old_text, new_text in {
        "* 255.0f;": "* 254.0f;",
        "- 5)": "- 6)",
        ".zyxw": ".yzxw",
        "== 7": "== 8",
    }.items():
        start, _, end = text.rpartition(old_text)
        text = start + new_text + end
    results = verdicts(replace(translation, source=text, standalone=text))
    assert {name: result.verdict for name, result in results.items()} == dict.fromkeys(
        results, Verdict.FAILED
    )


def test_a_kernel_that_suits_no_format_is_unverified(verdicts):
    source = f"""kernel void k(read_only image2d_t in, write_only image2d_t out) {{ {AT}
        write_imagef(out, p, read_imagef(in, p) + convert_float4(read_imagei(in, p))); }}"""
    result = verdicts(source, "cl3.0-minimal")["k"]
    assert result.verdict is Verdict.UNVERIFIED
    assert "an image whose format does not suit the call at line 2" in result.reason


@pytest.mark.parametrize("target", ["cl1.2", "cl3.0-minimal"])
def test_a_1d_array_has_all_its_layers(verdicts, target):
    source = f"""kernel void k(read_only image1d_array_t in, write_only image1d_array_t out) {{ {AT}
        write_imagef(out, p, read_imagef(in, p) + get_image_array_size(in)); }}"""
    result = verdicts(source, target)["k"]
    assert result.verdict is Verdict.VERIFIED, result.reason
