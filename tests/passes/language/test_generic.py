"""Tests address-space inference: code that stays unchanged, address space queries, and code that is
rejected.
"""

import numpy as np
import pytest

from clport import translate
from tests.passes.language.helpers import build_program, get_translation_error, launch_kernel
from tests.support.clang import assert_strictly_valid
from tests.support.drivers import parametrize_drivers

KERNEL_SIGNATURE = "kernel void k(global int *g, local int *l, int n)"


@pytest.mark.parametrize(
    "text",
    [
        f"void set(int *p) {{ *p = 1; }} {KERNEL_SIGNATURE} {{ int x, *p = &x; set(p); *g = x; }}",
        f"{KERNEL_SIGNATURE} {{ int x[8], *p = (int *)((size_t)x + 4); *p = n; g = (void *)0; *l = x[1]; }}",
        "typedef struct { float *on_host; int n; } S; kernel void k(global S *s) { s->n = 1; }",
    ],
)
def test_private_pointers_are_unchanged(text):
    assert translate(text, target="cl1.2").source == text


def test_a_function_with_one_kind_of_caller_keeps_its_name():
    source = translate(
        f"void set(int *p) {{ *p = 1; }} {KERNEL_SIGNATURE} {{ set(g); }}", target="cl1.2"
    ).source
    assert source.endswith(f"void set(global int *p) {{ *p = 1; }} {KERNEL_SIGNATURE} {{ set(g); }}")


def test_a_header_is_cloned_in_place(tmp_path):
    (tmp_path / "set.h").write_text("void set(int *p) { *p = 1; }\n")
    (tmp_path / "k.cl").write_text(f'#include "set.h"\n{KERNEL_SIGNATURE} {{ set(g); set(l); }}\n')
    source = translate(tmp_path / "k.cl", target="cl1.2").source
    assert "set_global(g); set_local(l);" in source
    assert_strictly_valid(source, "cl1.2")


@parametrize_drivers("intel", "pocl", "gpu")
def test_address_space_queries_follow_the_specification(queue):
    """Intel's runtime cannot be the reference here, as it lets every pointer be cast to every space."""
    text = """
    int classify(int *p) {
        if (to_global(p)) return 100 + *(global int *)p;
        local int *shared = to_local(p);
        return shared ? 200 + *shared : 300 + *to_private(p);
    }
    int same(const int *a, const int *b) { return (a == b) + 2 * (a != b) + 4 * !(a == b); }
    int stepped(int *p) { int is_local = to_local(p++) != 0; return 10 * is_local + *p; }
    int is_local(int *p) { return get_fence(p) == CLK_LOCAL_MEM_FENCE; }
    kernel void k(global int *x) {
        local int tile[2];
        int private_data = 7;
        tile[0] = 3, tile[1] = 4;
        x[2] = classify(x), x[3] = classify(tile), x[4] = classify(&private_data);
        x[5] = same(x, tile), x[6] = same(x, x), x[7] = same(*x ? 0 : x, *x ? 0 : tile);
        x[8] = stepped(x), x[9] = stepped(tile), x[10] = is_local(x), x[11] = is_local(tile);
    }"""
    x = np.array([1, 2, *[-1] * 10], np.int32)
    launch_kernel(queue, build_program(queue, text).k, (1,), (1,), x)
    assert x[2:].tolist() == [101, 203, 307, 6, 1, 1, 2, 14, 0, 1]


@parametrize_drivers("intel", "gpu")
def test_vendor_specific_pointer_uses_are_lowered(queue):
    text = """
    constant int table[2] = {10, 20};
    typedef int Row[2];
    int second(const int values[]) { return values[1]; }
    int first(const Row row) { return row[0]; }
    int corner(const int rows[2][2]) { return rows[1][1]; }
    __attribute__((overloadable)) int pick(const int *p) { return *p; }
    __attribute__((overloadable)) int pick(global int *p) { return -*p; }
    kernel void k(global int *x) {
        int *p = x;
        __typeof__(p) q = p + 1;
        x[4] = second(table) + second(x) + first(table) + first(x) + corner((global Row *)x);
        x[5] = 10 * pick(q) + pick(x);
    }"""
    x = np.array([1, 2, 3, 4, 0, 0], np.int32)
    launch_kernel(queue, build_program(queue, text).k, (1,), (1,), x)
    assert x[4:].tolist() == [37, 19]


@parametrize_drivers("intel", "gpu")
def test_a_variable_may_be_reused_for_another_space(queue):
    text = """
    kernel void k(global int *x) {
        local int tile[2];
        int private_data[2] = {100, 200}, sum = 0;
        int *p;
        for (p = tile; p < tile + 2; p++) *p = 10;
        p = x;
        sum += *p++;
        sum += *p;
        if (sum > 0) { p = private_data; sum += p[1]; } else { p = tile; sum -= *p; }
        for (int round = 0; round < 2; round++) { p = tile; sum += p[round]; p = x; p[2] += 1; }
        x[3] = sum;
    }"""
    x = np.array([1, 2, 0, 0], np.int32)
    launch_kernel(queue, build_program(queue, text).k, (1,), (1,), x)
    assert x[2:].tolist() == [2, 223]


@pytest.mark.parametrize("space", ["global", "local"])
@pytest.mark.parametrize("comparison", ["p == q", "q != p", "q >= p", "q - p"])
def test_comparison_alone_makes_a_pointer_generic(space, comparison):
    text = f"{KERNEL_SIGNATURE} {{ int *p = 0; {space} int *q = 0; *g = {comparison}; }}"
    assert_strictly_valid(translate(text, target="cl1.2").source, "cl1.2")


def test_pointers_that_only_the_host_can_have_stored_are_global():
    text = "typedef struct N { struct N *next; int v; } N; kernel void k(global N *n) { n->v = n->next->v; }"
    assert "{ global struct N *next;" in translate(text, target="cl1.2").source


@pytest.mark.parametrize(
    ("before", "body", "reason"),
    [
        ("", "size_t a = (size_t)g; if (n)\na = (size_t)l; *(int *)a = 1;", "named address space"),
        ("", "int *p = g; if (n)\np = l; p = (int *)((size_t)p + 4); *p = 1;", "cast from an integer"),
        ("", "int *p = g; if (n)\np = l; *p = sizeof p;", "'sizeof' depends"),
        (
            "struct S { int *p; };",
            "struct S s = {g}; if (n)\ns.p = l; *s.p = sizeof(struct S);",
            "'sizeof' depends",
        ),
        (
            "int size(int *p) { return sizeof p; }",
            "int *p = g; if (n)\np = l; *g = size(p);",
            "'sizeof' depends",
        ),
        ("union U { int *p; long bits; };", "union U u = {g}; if (n)\nu.p = l; *u.p = 1;", "in a union"),
        ("", "int *p = g; if (n)\np = l; *p = *(char *)&p;", "reinterpreted"),
        ("", "int *p = g; if (n)\np = l; void *bytes = &p; *p = *(char *)bytes;", "reinterpreted"),
        (
            "struct S { int *p; }; kernel void other(global struct S *s) {}",
            "struct S s = {g}; if (n)\ns.p = l; *s.p = 1;",
            "the host",
        ),
        ("void set(int *p);", "int *p = g; if (n)\np = l; set(p);", "another file"),
        ("", "int *p = g; if (n)\np = l; *p = sizeof(__typeof__(p));", "'typeof' depends"),
        ("", "int *p = {g}; if (n)\np = l; *p = 1;", "in braces"),
        ("", "int *p = g; if (n)\np = l; *(p ?: p) = 1;", "no middle operand"),
        ("", "int *p = g; if (n)\np = l; prefetch(p, 1);", "passed to 'prefetch'"),
        (
            "typedef int Packed __attribute__((aligned(1)));",
            "Packed *p = g; if (n)\np = l; *p = 1;",
            "alignment",
        ),
    ],
)
def test_pointer_that_cannot_be_tagged_is_rejected_with_both_origins(before, body, reason):
    error = get_translation_error(f"{before} {KERNEL_SIGNATURE} {{ {body} }}")
    assert error.code == "mixed-address-spaces"
    assert reason in error.message
    origins = {
        (note.location.line, note.location.line_text[note.location.column - 1])
        for note in error.notes
        if note.message.endswith("comes from here")
    }
    assert origins == {(1, "g"), (2, "l")}


@pytest.mark.parametrize(
    "body", ["*(int *)(size_t)n = 1;", "int *p = g; void *v = &p; **(int **)v = 1;"], ids=["number", "void"]
)
def test_pointer_of_unknown_origin_is_rejected(body):
    assert get_translation_error(f"{KERNEL_SIGNATURE} {{ {body} }}").code == "unknown-address-space"


def test_reinterpreted_struct_keeps_its_address_spaces():
    text = f"""struct Base {{ int *p; }}; struct Derived {{ int *p; int more; }};
    {KERNEL_SIGNATURE} {{ struct Derived d = {{l, 1}}; *((struct Base *)&d)->p = 1; }}"""
    assert translate(text, target="cl1.2").source.count("{ local int *p;") == 2


def test_address_space_is_traced_through_an_integer():
    source = translate(
        f"{KERNEL_SIGNATURE} {{ size_t a = (size_t)l; a += 4; *(int *)a = 1; }}", target="cl1.2"
    ).source
    assert "*(local int *)a" in source


def test_clones_do_not_multiply_along_a_chain_of_calls():
    chain = "".join(f"int f{i + 1}(int *p) {{ return f{i}(p) + f{i}(p + 1); }}\n" for i in range(60))
    text = f"int f0(int *p) {{ return *p; }}\n{chain}{KERNEL_SIGNATURE} {{ *g = f60(g) + f60(l); }}"
    assert translate(text, target="cl1.2").source.count("return") == 2 * 61
