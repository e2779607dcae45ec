"""Compares programs whose constant tables and arguments exceed the limits with their originals."""

import numpy as np
import pyopencl as cl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clport
from clport import runtime
from clport.model.options import Options
from clport.passes.limits.constants import POLYFILL_TABLE_SIZE
from clport.support.templating import render_template
from clport.targets import resolve_target
from clport.translation.frontend import analyze_source

from ...support.cases import assert_agrees
from ...support.clang import assert_strictly_valid
from ...support.drivers import parametrize_drivers

CONSTANT_PARAMETERS = ", ".join(f"constant int *p{index}" for index in range(10))
CASES = {
    "a table of 128 KiB": (
        ["constant uint table"],
        [],
        """
        // target: nvidia-hopper
        // args: buf:u4
        // size: 64
        constant uint table[32768] = {3, 1, 4, 1, 5, 9, 2, 6, [32767] = 7};
        kernel void k(global uint *x) {
            x[get_global_id(0)] = table[32767 - (x[get_global_id(0)] & 1)] + table[get_global_id(0) & 7];
        }""",
    ),
    "pointers follow it, and the rest stays": (
        ["constant int big", "constant int *at", "constant int *from"],
        ["constant int small", "constant int *other"],
        """
        // target: cl1.2
        // args: buf:i4
        // size: 64
        #define TABLE(name, length) static constant int name[length]
        TABLE(big, 20000) = {1, 2, 3, [3 ... 5] = 6, 7, 8};
        constant int friend[] = {10, 20, 30, 40, 50, 60, 70, 80};
        constant int small[] = {100, 200, 300, 400, 500};
        typedef struct { int step; constant int *from; } Cursor;
        int second(constant int *other) { return other[1]; }
        constant int *next(constant int *at);
        constant int *next(constant int *at) { return at + 1; }
        int sum(int odd) {
            Cursor cursor = {2, odd ? &big[1] : friend};
            cursor.from = next(cursor.from);
            return cursor.from[cursor.step] + vload2(0, big).y + *(constant uchar *)friend;
        }
        kernel void k(global int *x) {
            x[get_global_id(0)] += sum(get_global_id(0) & 1) + second(small) + sizeof big + sizeof(friend);
        }""",
    ),
    "every kind of initializer": (
        ["constant Entry"],
        [],
        """
        // target: cl1.2
        // args: zero:f4
        // size: 4
        #pragma OPENCL EXTENSION cl_khr_fp64 : enable
        enum { LAST = 799 };
        typedef struct {
            char name[6]; float3 at; double weight; union { short s; uchar b[2]; } u; long n;
        } Entry;
        kernel void k(global float *x) {
            constant Entry entries[1100] = {
                {"a\\tb" "c", (float3)(1, (float2)(2, 3)), 1 / 3.0, {-2}, -1},
                'x', 0, 0, 0, 0, 0, (float3)(0.1f), M_PI, 7, 1L << 40,
                [2].u.b = {1, 2}, [2].at = {4, 5, 6},
                [3] = {.n = LAST, .weight = -0.0, .at = (float3)7},
            };
            constant Entry *entry = entries + get_global_id(0);
            x += 16 * get_global_id(0);
            vstore3(entry->at, 0, x);
            x[3] = entry->weight, x[4] = entry->u.s, x[5] = entry->n;
            for (int i = 0; i < 6; i++)
                x[6 + i] = entry->name[i];
        }""",
    ),
    "surplus arguments": (
        ["constant int *p9", "constant int *p8", "constant int *q"],
        ["constant int *p7", "constant int *r"],
        f"""
        // target: cl1.2
        // args: {"buf:i4 " * 11}
        // size: 64
        int first(constant int *q) {{ return *q; }}
        int second(constant int *r) {{ return r[1]; }}
        kernel void k(global int *x, {CONSTANT_PARAMETERS}) {{
            x[get_global_id(0)] = first(p9) + second(p0) + p8[get_global_id(0)] * p7[1];
        }}""",
    ),
}


@parametrize_drivers("pocl", "gpu")
@pytest.mark.parametrize("name", CASES)
def test_case_agrees_with_its_original(queue, name):
    removed_texts, kept_texts, text = CASES[name]
    output = assert_agrees(text, queue)
    assert [fragment for fragment in removed_texts if fragment in output] == []
    assert [fragment for fragment in kept_texts if fragment not in output] == []
    assert not clport.translate(output, "nvidia-hopper").changed


@parametrize_drivers("gpu")
def test_a_large_table_runs_where_the_original_does_not_build(queue):
    values = np.random.default_rng(0).integers(0, 2**32, 40000, dtype=np.uint32)
    source = f"constant uint t[] = {{{', '.join(map(hex, values))}}};\n"
    source += "kernel void k(global uint *x) { x[get_global_id(0)] = t[get_global_id(0)]; }"
    result, buffer = np.empty_like(values), cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, values.nbytes)
    runtime.Program(queue.context, source).build().k(queue, values.shape, None, buffer)
    cl.enqueue_copy(queue, result, buffer)
    np.testing.assert_array_equal(result, values)


@given(
    st.sampled_from(["char", "ushort", "int", "ulong"]),
    st.dictionaries(st.integers(0, 69999), st.integers(-(2**31), 2**31), min_size=1),
)
def test_table_bytes_match_numpy(element, values):
    items = ", ".join(f"[{index // 7}][{index % 7}] = {value}" for index, value in values.items())
    source = (
        f"constant {element} t[10000][7] = {{{items}}}; kernel void k(global int *x) {{ *x = t[*x][1]; }}"
    )
    expected = np.zeros(70000, np.int64)
    expected[list(values)] = list(values.values())
    dtype = {"char": "i1", "ushort": "u2", "int": "i4", "ulong": "u8"}[element]
    assert bytes.fromhex(clport.translate(source, "cl1.2").plan.tables) == expected.astype(dtype).tobytes()


@pytest.mark.parametrize(
    "source",
    [
        "constant int t[16384] = {1}; kernel void k(global int *x) { *x = t[*x]; }",
        "constant int t[20000] = {1}; kernel void k(global int *x) { *x = sizeof t; }",
        "constant int t[20000] = {1}; int f(int i) { return t[i]; } kernel void k(global int *x) { *x = 1; }",
    ],
)
def test_tables_that_fit_or_are_unused_are_unchanged(source):
    assert not clport.translate(source, "cl1.2").changed


def test_tables_of_emulated_double_count_towards_the_limit():
    source = "constant int t[16384] = {1}; kernel void k(global double *x) { *x = sin(*x) + t[(int)*x]; }"
    assert clport.translate(source, "cl1.2").plan.tables
    assert not clport.translate(source, "nvidia-hopper").plan.tables
    polyfill_analysis = analyze_source(
        render_template("device/precision/constants.cl"), Options(resolve_target("full"))
    )
    assert 0 < sum(variable.type.size for variable in polyfill_analysis.variables) <= POLYFILL_TABLE_SIZE


def test_conditional_table_from_a_header_is_moved(tmp_path):
    (tmp_path / "values.inc").write_text("#if BIG\n0x0403,\n#else\n0x0201,\n#endif\n// the end\n7\n")
    source = (
        'constant short t[40000] = {\n#include "values.inc"\n};\nkernel void k(global int *x) { *x = t[*x]; }'
    )
    result = clport.translate(source, "cl1.2", defines={"BIG": 1}, include_dirs=[tmp_path])
    assert result.plan.tables.startswith("030407000000")
    assert [(constraint.name, constraint.value) for constraint in result.plan.macro_constraints] == [
        ("BIG", "1")
    ]
    assert_strictly_valid(result.standalone, "cl1.2", "-DBIG=1")


@pytest.mark.parametrize(
    "source",
    [
        'constant char t[70000] = "a"; kernel void k(global int *x) { *x = (*x ? t : "b")[1]; }',
        "constant char t[70000] = {1}; int f(constant char *p); kernel void k(global int *x) { *x = f(t); }",
    ],
)
def test_immovable_table_is_rejected_with_size_and_limit(source):
    with pytest.raises(clport.TranslationError, match=r"70,000 bytes of constants, and cl1\.2 allows 65,536"):
        clport.translate(source, "cl1.2")
