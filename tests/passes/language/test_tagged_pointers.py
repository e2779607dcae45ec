"""Tests generic pointers whose address space is known only at run time."""

import random

import numpy as np
import pytest

from clport import translate
from tests.passes.language.helpers import build_program, get_translation_error, launch_kernel
from tests.support.cases import assert_agrees
from tests.support.clang import assert_strictly_valid
from tests.support.drivers import parametrize_drivers

DECLARATIONS = """
#define AT(pointer, index) (pointer)[(index) & 3]
#define EXCHANGE(a, b) do { uint *saved = a; a = b; b = saved; } while (0)
typedef uint *Cursor;
typedef struct { uint count; uchar bytes[4]; uint2 pair; } Item;
typedef struct { uint length; uint *data, *end; } View;
uint *pick(uint flag, uint *a, uint *b);
uint *pick(uint flag, uint *a, uint *b) { return flag & 1 ? a : b; }
void redirect(uint **pointer, Cursor target) { *pointer = target; }
uint sum(const uint *values, uint n) { uint total = 0; while (n--) total += *values++; return total; }
uint read_corner(uint (*rows)[2]) { return rows[1][1] + **(rows + 1); }
uint read_view(View view) { return view.data[view.length] + (view.end ? 1 : 2); }
bool is_set(const void *restrict pointer) { return pointer; }
"""
STATEMENTS = [
    "p = {pointer};",
    "if (s & 2) q = {pointer};",
    "EXCHANGE(p, q);",
    "redirect(&q, {pointer});",
    "table[s % 3] = {pointer};",
    "view.data = {pointer}; s += read_view(view);",
    "s += *{pointer} + 1[{pointer}];",
    "*{pointer} = s;",
    "AT({pointer}, s) ^= *{pointer} + 1;",
    "s += (*{pointer})++; s += --{pointer}[1];",
    "s += sum({pointer}, 3) + sum(l, 2);",
    "s += read_corner((uint (*)[2]){pointer});",
    "{{ uint *r = {pointer}; s += *r++; s += *++r; r -= 2; s += *(r += 1); s += *(2 + r - 1); }}",
    "for (const uint *r = {pointer}, *const end = r + 3; r < end; r++) s += *r * (end - r);",
    "{{ uint index = 0; s += *table[index++]++; s += index; --table[0]; }}",
    "s += ((uint *){pointer} == {pointer}) + 2 * (p != q) + 4 * (p == g);",
    "{{ uint *r = s & 4 ? (uint *){pointer} : 0; s += !r + 2 * (r && *r) + 4 * (r == NULL); }}",
    "{{ local uint *none = 0; uint *r = s & 4 ? none : p; s += !r + 2 * (r == 0) + 4 * (r != q); }}",
    "{{ uint*r = NULL; if (s & 4) r = q; if (r) s++; s += is_set(r); }}",
    "{{ uint *row[3] = {{{pointer}, q}}; s += (bool)row[2] + *row[s & 1] + sizeof row / sizeof row[0]; }}",
    "s += vload2(1, {pointer}).y; vstore3((uint3)(s, 1, 2), 0, {pointer});",
    "s += as_uchar(((char *){pointer})[1]) + sizeof *p + sizeof(((Item *)p)->bytes);",
    "{{ Item *item = (Item *)base, copy = *item; item->pair.yx += s; item[1] = copy; s += item->pair.x; }}",
    "{{ Item *item = (Item *)base; uchar *bytes = item->bytes; s += bytes[1] + *&item[1].count; }}",
    "{{ uint **slot = s & 8 ? &p : &q; s += *(*slot)++; *slot -= 1; }}",
    "s += (size_t)(p + 2) - (size_t)p;",
    "{{ float *real = (float *)base + 12; s += 4 * fract(s % 64 / 4.0f, real); s += *real; }}",
]
POINTERS = [
    "p",
    "q",
    "g",
    "l",
    "m",
    "(l + 1)",
    "table[s % 3]",
    "view.data",
    "pick(s, g, m)",
    "pick(s >> 1, p, l)",
]


def format_random_function(rng, name, statements):
    """Return the function `name`, which runs `statements` on pointers that `rng` chooses."""
    body = "\n".join(
        statement.format(pointer=rng.choice(POINTERS)) + " s = 3 * s + 1;" for statement in statements
    )
    return f"""uint {name}(global uint *g, local uint *l, uint s) {{
        uint m[16] __attribute__((aligned(16)));
        for (int i = 0; i < 16; i++) l[i] = 7 * i, m[i] = 100 - i;
        uint *table[] = {{g, l, m}}, *p = table[s % 3], *q = table[s / 3 % 3], *base = p;
        View view = {{1, q}};
        {body}
        return s + sum(l, 16) + 5 * sum(m, 16);
    }}"""


def format_random_case(seed):
    """Return a case that runs each of `STATEMENTS` once, in an order that `seed` determines."""
    rng = random.Random(seed)
    function = format_random_function(rng, "run", rng.sample(STATEMENTS, len(STATEMENTS)))
    return f"""// target: cl1.2
    // options: -cl-std=CL2.0
    // args: buf:uint32 zero:uint32
    // size: 36 / 4
    {DECLARATIONS}{function}
    kernel void k(global uint *data, global uint *out) {{
        local uint4 tile[16];
        size_t i = get_global_id(0);
        out[i] = run(data + 16 * i, (local uint *)(tile + 4 * get_local_id(0)), i);
    }}"""


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.ci), *range(1, 6)])
@parametrize_drivers("intel", "gpu")
def test_random_operations_agree_with_the_original(queue, seed):
    assert "clport_tagged_pointer" in assert_agrees(format_random_case(seed), queue)


@parametrize_drivers("intel", "rusticl", "gpu")
def test_queries_and_atomics_follow_the_tag(queue):
    """Intel's runtime cannot be the reference here, as it lets every pointer be cast to every space."""
    text = """
    kernel void k(global int *counters, global int *out) {
        local int shared;
        int own = 5, i = get_local_id(0), *p = 0;
        if (i == 0) shared = 10;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i % 4 == 1) p = counters;
        if (i % 4 == 2) p = &shared;
        if (i % 4 == 3) p = &own;
        if (p && !to_private(p)) atomic_fetch_add_explicit((atomic_int *)p, i, memory_order_relaxed);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        out += 4 * i;
        out[0] = to_global(p) ? *(global int *)p : -1;
        out[1] = to_local(p) ? *to_local(p) : -1;
        out[2] = to_private(p) ? *(private int *)p : -1;
        out[3] = p && get_fence(p) == CLK_LOCAL_MEM_FENCE;
    }"""
    counters, out = np.array([100], np.int32), np.zeros((8, 4), np.int32)
    launch_kernel(queue, build_program(queue, text).k, (8,), (8,), counters, out)
    assert out.tolist() == 2 * [[-1, -1, -1, 0], [106, -1, -1, 0], [-1, 18, -1, 1], [-1, -1, 5, 0]]


@parametrize_drivers("intel", "gpu")
def test_tagged_pointers_combine_with_other_lowerings(queue):
    """The pointees are emulated doubles, one is a program-scope variable, and the slot has a tag too."""
    text = """
    global double total = 0.5;
    kernel void k(global double *x, int flag) {
        local double shared;
        double *local shared_slot, *volatile own_slot;
        double *volatile *slot = flag ? (double *volatile *)&shared_slot : &own_slot;
        shared = 0.25;
        for (int i = 0; i < 2; i++) {
            *slot = i ? &total : (double *)&shared;
            **slot += x[i];
            (**slot)++;
            x[i] = *(*slot)++;
        }
    }"""
    x = np.array([1 + 2.0**-40, 2.0])
    launch_kernel(queue, build_program(queue, text).k, (1,), (1,), x, np.int32(1))
    assert x.tolist() == [2.25 + 2.0**-40, 3.5]


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", "int *p = g; again: *p = 1; p = l; if (n--) goto again;"),
        ("", "int *p = g; switch (n) { case 0: p = l; case 1: *p = 1; }"),
        ("", "int *p = g; n && (p = l); *p = 1;"),
        ("", "*(n ? g : (int *)l) = 1;"),
        ("", "generic int *p = g; if (n) p = l; __typeof__(p) q = p; *q = 1;"),
        ("", "*(int *[]){g, l}[n] = 1;"),
        ("", "struct { int *p, *q; } s = {.q = g}; s.p = l; if (n) s.q = s.p; *s.q = 1;"),
        ("int read(int row[2]) { return row[1]; }", "*g = read(n ? g : (int *)l);"),
        ("typedef int Row[2]; int read(Row row) { return row[1]; }", "*g = read(n ? g : (int *)l);"),
        (
            "int read(int (*)[2]); int read(int (*r)[2]) { return **r; }",
            "*g = read(n ? (void *)g : (void *)l);",
        ),
        ("#define space 1\n#define tagged 2\n", "*(n ? g : (int *)l) = space + tagged;"),
    ],
)
def test_declarations_of_tagged_pointers_are_valid(before, body):
    text = f"{before} kernel void k(global int *g, local int *l, int n) {{ {body} }}"
    output = translate(text, target="cl1.1").source
    assert "clport_tag_local(" in output
    assert_strictly_valid(output, "cl1.1")


def test_only_pointers_with_several_address_spaces_are_tagged():
    text = """int read(const int *p) { return *p; }
    kernel void k(global int *g, local int *l, int n) { int *p = g; if (n) p = l; *g = read(p) + read(l); }"""
    output = translate(text, target="cl1.2").source
    assert "int read_local(local const int *p) { return *p; }" in output
    assert "read_generic(p) + read_local(l)" in output
    assert "clport_untag_private" not in output
    assert translate(output, target="cl1.2").source == output


def test_constant_memory_is_not_generic():
    error = get_translation_error(
        "kernel void k(global int *g, constant int *c) { const int *p = g; if (*g) p = c; *g = *p; }"
    )
    assert error.code == "mixed-address-spaces"
    assert "excludes constant memory" in error.message


def test_store_of_a_function_scope_struct_is_rejected():
    error = get_translation_error("""kernel void k(global int *g, local int *l) {
        struct S { int value; } *unused;
        struct S *p = *g ? (void *)g : (void *)l;
        p[0] = p[1];
    }""")
    assert (error.code, error.location.line) == ("unsupported-construct", 4)
