"""A declaration without a type specifier is an int, as in C89, and the output states that type."""

import clport
from tests.support.clang import assert_strictly_valid
from tests.support.drivers import parametrize_drivers
from tests.support.repairs import make_ints, run_repaired

SOURCE = """
static halve(const n) { const rounded = n / 2.0f; return rounded; }
kernel void k(global *x) { x[0] = 2 * halve(x[0]); }
"""


def test_implicit_int_is_made_explicit():
    assert_strictly_valid(clport.translate(SOURCE, "cl1.2").source, "cl1.2", "-Werror=implicit-int")


def test_implicit_int_is_unchanged_for_full_target():
    assert not clport.translate(SOURCE, "full").changed


@parametrize_drivers("intel", "gpu")
def test_implicit_int_has_integer_arithmetic(queue):
    assert run_repaired(queue, SOURCE, "cl1.2", "lenient-spelling", make_ints(7)) == [6]
