"""Tests the repairs of storage classes, qualifiers, attributes and array parameters."""

import pytest

import clport
from tests.support.clang import assert_strictly_valid, run_clang
from tests.support.drivers import parametrize_drivers
from tests.support.repairs import assert_repaired, get_first_error, make_ints, run_repaired

TWICE = "int twice(int v) { return 2 * v; }\nkernel void k(global int *x) { x[0] = twice(x[1]); }"


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize(
    ("specifier", "target", "code"),
    [
        ("inline", "cl1.2", "plain-inline"),
        ("inline", "cl1.1", "plain-inline"),
        ("static", "cl1.1", "storage-class"),
    ],
)
def test_inline_and_static_functions_are_repaired(queue, specifier, target, code):
    assert run_repaired(queue, f"{specifier} {TWICE}", target, code, make_ints(0, 4)) == [8, 4]


@parametrize_drivers("pocl")
@pytest.mark.parametrize("pointer", ["local int *t", "local int t[2]", "int *t"])
def test_a_long_inline_function_still_sees_the_kernels_local_array(queue, pointer):
    source = f"""
        inline int walk({pointer}, int v) {{ {"v += t[v & 1];" * 60} return v; }}
        kernel void k(global int *x) {{
            local int t[2];
            t[get_local_id(0)] = x[get_local_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            x[get_local_id(0)] = walk(t, walk(t, get_local_id(0)));
        }}"""
    assert run_repaired(queue, source, "cl1.2", "plain-inline", make_ints(2, 4), size=2) == [240, 481]


@pytest.mark.parametrize("target", ["cl1.1", "cl1.2", "cl3.0-minimal"])
@pytest.mark.parametrize(
    "prefix", ["inline", "inline int twice(int);\ninline", "#define HELPER __inline\nHELPER", "extern inline"]
)
def test_inline_function_has_a_definition_without_inlining(prefix, target):
    source = clport.translate(f"{prefix} {TWICE}", target).source
    code = run_clang("-O0", "-S", "-emit-llvm", "-o", "-", source=source).stdout
    assert any(line.startswith("define") and "@twice" in line for line in code.splitlines())
    assert_strictly_valid(source, target)


@pytest.mark.parametrize(
    ("prefix", "target"),
    [("inline", "full"), ("static inline", "cl1.2"), ("int twice(int);\ninline", "cl1.2")],
)
def test_valid_linkage_is_unchanged(prefix, target):
    source = f"{prefix} {TWICE}"
    assert clport.translate(source, target).output == source.encode()


def test_a_header_is_repaired_and_an_inactive_branch_is_not(tmp_path):
    (tmp_path / "twice.h").write_text("static inline int twice(int v) { return 2 * v; }\n")
    inactive = "#if 0\nstatic int unused(void);\n#endif\n"
    (tmp_path / "k.cl").write_text(f'#include "twice.h"\n{inactive}{TWICE.splitlines()[1]}')
    result = assert_repaired(tmp_path / "k.cl", "cl1.1", "storage-class")
    assert result.diagnostics[0].file.endswith("twice.h")
    assert inactive in result.source
    assert_strictly_valid(result.source, "cl1.1")


@parametrize_drivers("intel", "gpu")
def test_storage_classes_are_removed_for_cl11(queue):
    source = """
    extern constant int gain;
    constant int gain = 3;
    static constant int offset = 1;
    extern int scaled(register int v);
    int scaled(register int v) { auto int product = gain * v; return product + offset; }
    static kernel void k(global int *x) { x[0] = scaled(x[0]); }"""
    assert run_repaired(queue, source, "cl1.1", "storage-class", make_ints(5)) == [16]


def test_required_extern_is_rejected_for_cl11():
    source = "extern constant int a;\nkernel void k(global int *x) { x[0] = a; }\nconstant int a = 1;"
    assert get_first_error(source, "cl1.1").line == 1


@parametrize_drivers("intel", "gpu")
def test_array_parameters_become_pointers(queue):
    source = """
    typedef int pair[2];
    int corner(const int[][2]);
    int corner(const int m[][2]) { return m[1][1]; }
    int last(pair p, int *list[1]) { return p[1] + *list[0]; }
    int sum(const int a[2]) { return a[0] + a[1]; }
    int via(const int *p) { return sum(p); }
    kernel void k(global int o[]) {
        int t[2] = {1, 2}, m[2][2] = {{1, 2}, {3, 4}}, *list[] = {t};
        o[0] = via(t);
        o[1] = corner(m);
        o[2] = last(m[1], list);
    }"""
    assert run_repaired(queue, source, "nvidia-hopper", "array-parameter", make_ints(0, 0, 0)) == [3, 4, 5]
    output = clport.translate(source, "nvidia-hopper").source
    for expected_text in (
        "corner(const int(*)[2])",
        "(*m)[2]",
        "last(int *p, int **list)",
        "sum(const int *a)",
        "o[]",
    ):
        assert expected_text in output
    assert not clport.translate(source, "cl1.2").changed


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize(
    "prefix",
    [
        "__attribute__((reqd_work_group_size(8, 1, 1))) kernel",
        "#define K __kernel\n#define GROUP(n) __attribute__((reqd_work_group_size(n, 1, 1)))\nGROUP(8) K",
    ],
)
def test_kernel_qualifier_moves_before_attributes(queue, prefix):
    source = f"{prefix} void k(global int *x) {{ x[get_local_id(0)] = 1; }}"
    assert (
        run_repaired(queue, source, "vivante-gc7000", "attribute-order", make_ints(*[0] * 8), size=8)
        == [1] * 8
    )
    output = clport.translate(source, "vivante-gc7000").source.splitlines()[-1]
    assert output.startswith(("kernel __attribute__", "__kernel GROUP(8)"))
    assert not clport.translate(source, "cl1.2").changed


@parametrize_drivers("intel", "gpu")
def test_ignored_qualifiers_are_removed(queue):
    source = """
    struct box { private int value; global int *place; };
    local int next(constant int v) { return v + 1; }
    kernel void k(write_only global int *x, read_only global int *global y) {
        struct box b = {y[0], x};
        *b.place = next(b.value);
    }"""
    assert run_repaired(queue, source, "cl1.2", "idle-qualifier", make_ints(0), make_ints(4)) == [5]
