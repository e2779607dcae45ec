"""GCC's and Clang's names for the limits, `_Alignas` and `offsetof` mean what they mean to Clang."""

import clport
from clport.syntax.standard_macros import COMPILER_LIMITS
from tests.support.clang import assert_strictly_valid
from tests.support.drivers import parametrize_drivers
from tests.support.repairs import make_ints, run_repaired

SOURCE = """
#define HUGE __FLT_MAX__
kernel void k(global int *x) { x[0] = __INT_MAX__ - x[0] + (HUGE > 1e38f) + (1 + __DBL_EPSILON__ > 1); }
"""


def test_limit_macros_are_unchanged_for_full_target():
    assert not clport.translate(SOURCE, "full").changed


@parametrize_drivers("intel")
def test_limit_macros_are_replaced_with_standard_names(queue):
    assert run_repaired(queue, SOURCE, "cl1.2", "lenient-spelling", make_ints(7)) == [2**31 - 1 - 7 + 2]


def test_limit_macros_equal_their_standard_names_in_clang():
    checks = "".join(
        f"enum {{ is{name} = 1 / ({name} == {standard} && sizeof({name}) == sizeof({standard})) }};\n"
        for name, standard in COMPILER_LIMITS.items()
        if not name.startswith("__DBL")
    )
    assert_strictly_valid(checks, "cl1.2")


def test_redefined_standard_name_is_not_substituted():
    source = "#undef FLT_MAX\n#define FLT_MAX __FLT_MAX__\nkernel void k(global float *x) { *x = FLT_MAX; }"
    assert_strictly_valid(clport.translate(source, "cl1.2").source, "cl1.2")


def test_alignas_lays_a_struct_out_as_clang_does():
    source = """
    struct S { char a; _Alignas(16) char b; _Alignas(long8) char c; };
    _Static_assert(sizeof(struct S) == 128 && __builtin_offsetof(struct S, b) == 16, "");
    kernel void k(global double *x) { _Alignas(double2) double v[2] = {1, x[0]}; x[1] = v[0] + v[1]; }
    """
    assert_strictly_valid(clport.translate(source, "cl1.2").source, "cl1.2")


@parametrize_drivers("intel")
def test_offsetof_is_unchanged_by_double_emulation(queue):
    source = """
    struct S { char a; struct { int half; double c; } b[2]; };
    kernel void k(global int *x) {
        double d = x[0];
        x[0] = __builtin_offsetof(struct S, b[1].c) + d * __builtin_offsetof(struct S, b[0].half);
    }"""
    assert run_repaired(queue, source, "cl1.2", "reserved-name", make_ints(100)) == [32 + 100 * 8]
