"""Linked units compute what the same units compute when Intel's runtime compiles and links them."""

import numpy as np
import pyopencl as cl
import pytest

from clport import targets
from clport.model.options import Options
from clport.translation.programs import TranslationUnit, translate_program

KERNEL = "kernel void k(global double *out) {{ *out = {}; }}"
PACKED = "#pragma pack(push, 1)\n{}\n#pragma pack(pop)\n"
PAIR = "struct pair { char tag; int value; };"
NODE = "typedef struct node node; struct list { node *head; int length; };"
CASES = {
    "typedef before its struct": [
        "typedef struct s s; struct s { int a, b; }; int f(void) { s v = {2, 3}; return v.a; }",
        "typedef struct s s; struct s { int b, a; }; int f(void);" + KERNEL.format("(s){10, 20}.a + f()"),
    ],
    "pointer to a later struct": [
        "struct h { struct t *p; }; struct t { char c; }; int f(void) { struct h v; return sizeof *v.p; }",
        "struct h { struct t *p; } ; struct t { long c; }; int f(void);"
        + KERNEL.format("sizeof *(struct h){0}.p * 10 + f()"),
    ],
    "packing": [
        PACKED.format(PAIR) + "typedef struct pair two[2]; int f(void) { return sizeof(two); }",
        PAIR + "typedef struct pair two[2]; int f(void);" + KERNEL.format("sizeof(two) * 100 + f()"),
    ],
    "packing that is left on": [
        "#pragma pack(2)\n" + PAIR + "int f(void) { return sizeof(struct pair); }",
        PAIR + "int f(void);" + KERNEL.format("sizeof(struct pair) * 100 + f()"),
    ],
    "enumerators": [
        "enum { N = 2 }; enum e { M = N + 1 }; typedef int row[M]; int f(void) { return sizeof(row); }",
        "enum { N = 5 }; enum e { M = N + 1 }; typedef int row[M]; int f(void);"
        + KERNEL.format("sizeof(row) * 100 + f()"),
    ],
    "struct defined with a static": [
        "static constant struct s { int a, b; } v = {1, 2}; typedef struct s t;"
        "int f(void) { t w = v; return w.b; }",
        "static constant struct s { int a, b; } v = {3, 4}; typedef struct s t; int f(void);"
        "kernel void k(global double *out) { t w = v; *out = w.b * 10 + f(); }",
    ],
    "incomplete struct": [
        NODE + "struct node { int value; }; int count(struct list *l) { return l->length; }",
        NODE + "int count(struct list *l);" + KERNEL.format("count(&(private struct list){0, 7})"),
        "struct node { char other; }; int unrelated(void) { return sizeof(struct node); }",
    ],
    "static overload of a built-in": [
        "static __attribute__((overloadable)) int rotate(int a, char b) { return a + b; }"
        "int f(void) { return rotate(1, (char)2); }",
        "int f(void);" + KERNEL.format("rotate(3, 4) * 1000 + f()"),
    ],
    "overload that a unit does not declare": [
        "__attribute__((overloadable)) int f(int x) { return 1; }"
        "__attribute__((overloadable)) int f(float x) { return 2; }"
        "static __attribute__((overloadable)) int f(char x) { return 3; }"
        "int g(void) { return f(0) + f((char)0); }",
        "__attribute__((overloadable)) int f(float); int g(void);"
        + KERNEL.format("f(0) * 100 + f((char)0) * 10 + g()"),
    ],
    "single-precision constants in one unit": [
        ("double f(void) { return 0.1 + M_PI + sizeof(1.0); }", "-cl-single-precision-constant"),
        "double f(void);" + KERNEL.format("f() + 0.1"),
    ],
}


def run_program(queue, program):
    out = np.zeros(1)
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
    cl.Kernel(program, "k")(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, out, buffer)
    return out[0]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CASES)
def test_linked_units_match_the_native_link(queue, name):
    units = [(unit, "") if isinstance(unit, str) else unit for unit in CASES[name]]
    objects = [cl.Program(queue.context, source).compile(options) for source, options in units]
    expected = run_program(queue, cl.link_program(queue.context, objects))
    for ordered in units, units[::-1]:
        result = translate_program(
            [TranslationUnit(source.encode(), options) for source, options in ordered],
            Options(targets.resolve_target("nvidia-hopper")),
        )
        program = cl.Program(queue.context, result.translation.standalone).build(result.driver_options)
        assert run_program(queue, program) == expected
