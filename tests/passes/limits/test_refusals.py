"""Programs that cannot fit a limit are rejected with the line, the required amount and the limit."""

from pathlib import Path

import pytest

import clport
from tests.support.clang import run_clang

EMBEDDED_TARGET = Path(__file__).parents[2] / "targets" / "embedded.txt"
TILE_SOURCE = """
kernel __attribute__((reqd_work_group_size({size}))) void k(global int *x) {{
    local int tile[1024];
    tile[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[1023 - get_local_id(0)];
}}"""
LOCAL_ARRAY_SOURCE = """
kernel {attribute} void k(global long *x) {{
    local long cells[{count}], unused[100000];
    cells[get_local_id(0)] = {value};
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = cells[x[0]];
}}"""


def get_single_error(source, target, **options):
    with pytest.raises(clport.TranslationError) as caught:
        clport.translate(source, target, **options)
    (error,) = (diagnostic for diagnostic in caught.value.diagnostics if diagnostic.severity == "error")
    return error


@pytest.mark.parametrize(
    ("size", "target", "expected_text"),
    [
        ("1024, 1, 1", "apple-m1", "1,024 work-items, and apple-m1 allows 256"),
        ("32, 32, 1", ["nvidia-hopper", "intel-xe"], "1,024 work-items, and intel-xe allows 512"),
        ("1, 1, 128", "nvidia-hopper", "128 work-items along dimension 2, and nvidia-hopper allows 64"),
    ],
)
def test_oversized_cooperative_group_is_rejected(size, target, expected_text):
    error = get_single_error(TILE_SOURCE.format(size=size), target)
    assert (error.code, error.line, error.notes[-1].location.line) == ("group-too-large", 2, 5)
    assert expected_text in error.message


@pytest.mark.parametrize(("size", "codes"), [("256, 1, 1", []), ("32, 16, 1", ["large-group"])])
def test_a_generic_target_only_warns_of_a_large_group(size, codes):
    result = clport.translate(TILE_SOURCE.format(size=size), "cl1.2")
    assert ([diagnostic.code for diagnostic in result.diagnostics], result.changed) == (codes, False)


def test_excess_local_memory_is_rejected():
    error = get_single_error(
        LOCAL_ARRAY_SOURCE.format(attribute="", count="3 * 15 * 15 * 15", value=1), "amd-mi300"
    )
    assert (error.code, error.line) == ("local-too-large", 2)
    assert "81,000 bytes of local memory, and amd-mi300 allows 65,536" in error.message
    assert not clport.translate(
        LOCAL_ARRAY_SOURCE.format(attribute="", count=8192, value=1), "amd-mi300"
    ).changed


def test_the_local_memory_of_an_emulated_reduction_counts():
    attribute = "__attribute__((reqd_work_group_size(256, 1, 1)))"
    error = get_single_error(
        LOCAL_ARRAY_SOURCE.format(attribute=attribute, count=4096, value="work_group_reduce_add(1)"),
        "apple-m1",
    )
    assert "33,792 bytes of local memory, 1,024 of them for emulated" in error.message


@pytest.mark.parametrize(
    "line",
    [
        "long v = x[0]; x[0] = v;",
        "x[0] = convert_ulong2(x[0] * (float2)2).x;",
        "x[0] = (int)x[0] * 5000000000 >> 32;",
        "double v = x[0]; x[0] = (float)(v / 3.0);",
    ],
)
def test_long_and_emulated_double_need_int64(line):
    error = get_single_error(f"kernel void k(global float *x) {{\n{line}\n}}", EMBEDDED_TARGET)
    assert (error.code, error.line) == ("missing-feature", 2)
    assert "64-bit integers (int64): Small GPU lacks it" in error.message


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("x[get_global_id(0)] *= 0.1f + ((int)x[1] == -2147483648);", {}),
        ("double v = x[0]; x[0] = v / 3.0;", {"fp64": "float"}),
        ("x[0] = read_imagef(in, CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP, (float2)x[1]).x;", {}),
        ("x[0] = work_group_reduce_add(x[1]) + ctz((int)x[2]);", {}),
    ],
)
def test_other_lowerings_do_not_use_int64(line, options):
    source = f"kernel void k(global float *x, read_only image2d_t in) {{ {line} }}"
    assert "long" not in clport.translate(source, EMBEDDED_TARGET, **options).source.replace("along", "")


def test_big_endian_target_gets_big_endian_tables_and_rejects_polyfills(tmp_path):
    target = tmp_path / "big.toml"
    target.write_text('language = "1.2"\n[limits]\nbyte-order = "big"\nconstant-memory = 16')
    source = "#ifdef __ENDIAN_LITTLE__\n#error\n#endif\nconstant int t[5] = {1};\n"
    source += "kernel void k(global int *x) { *x = t[*x]; }"
    assert clport.translate(source, target).plan.tables.startswith("00000001")
    error = get_single_error("kernel void k(global double *x) {\n*x *= 3; }", target)
    assert "fp64 needs a little-endian device, and big is big-endian" in error.message


@pytest.mark.parametrize(
    ("preamble", "value", "needs_64_bits"),
    [
        ("", "sizeof(size_t) * 0.1", True),
        ("", "(size_t)-1 * 0.5", True),
        ("enum { SIZE = sizeof(struct { global int *p; }) }; constant double c = SIZE;", "c", True),
        ("", "_Generic(get_global_id(0), uint: 1, ulong: 2)", True),
        ("constant size_t table[9000] = {1, 2};", "table[(int)*x]", True),
        ("constant ulong table[9000] = {1, 2};", "table[(int)*x]", False),
        ("", "(get_global_id(0) + (long)*x) * 0.1", True),
        ("", "(double)(-(get_global_id(0) * (long)*x) + 1) / 3", True),
        ("", "convert_double(*x ? get_global_id(0) : -1L) / 3", True),
        ("", "(size_t)(get_global_id(0) + (long)*x) * 0.1", False),
        ("", "sizeof(float) * 0.1 + get_global_id(0) * sizeof(size_t) * 0.1", False),
    ],
)
def test_output_that_assumes_64_bit_addresses_fails_to_build_for_32(preamble, value, needs_64_bits):
    source = clport.translate(
        f"{preamble}\nkernel void k(global float *x) {{ *x = {value}; }}", "cl1.2"
    ).source
    wide, narrow = (
        run_clang("-fsyntax-only", "-target", triple, source=source) for triple in ("spir64", "spir")
    )
    assert wide.returncode == 0, wide.stderr
    assert (narrow.returncode != 0, "translate it again" in narrow.stderr) == (needs_64_bits, needs_64_bits)
