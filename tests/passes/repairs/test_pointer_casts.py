"""An implicit conversion between incompatible pointer types gets a cast, and no other conversion does."""

import pytest

import clport
from tests.support.clang import assert_strictly_valid
from tests.support.drivers import parametrize_drivers
from tests.support.repairs import assert_repaired, make_ints, run_repaired

SOURCE = """
#define LANES(v) &v
int first(const int *row) { return row[0]; }
global int *second(global int2 *pairs) { return pairs + 1; }
kernel void k(global int *x) {
    int4 v = vload4(0, x);
    int table[2][2] = {{v.w, 0}, {0, 0}}, *lanes = LANES(v);
    global int2 *pairs;
    pairs = x;
    x[0] = lanes[1] + 10 * first(table) + 100 * *second(pairs);
}"""


@pytest.mark.parametrize("target", ["cl1.1", "cl3.0-minimal"])
def test_output_has_no_incompatible_pointer_conversion(target):
    output = assert_repaired(SOURCE, target, "incompatible-pointer").source
    assert_strictly_valid(output, target, "-Werror=incompatible-pointer-types")


@parametrize_drivers("intel", "pocl", "gpu")
def test_cast_pointers_read_the_same_bytes(queue):
    assert run_repaired(queue, SOURCE, "cl1.2", "incompatible-pointer", make_ints(1, 2, 3, 4))[0] == 342


def test_compatible_conversions_are_unchanged():
    source = """kernel void k(global int *x, global void *any) {
        global uint *sign = x;
        global const float *typed = any;
        int rows[2][3], (*row)[3] = rows, *none = 0;
        any = typed;
    }"""
    assert not clport.translate(source, "cl1.2").changed
    assert not clport.translate(SOURCE, "full").changed


def test_cast_does_not_hide_an_address_space_mismatch():
    with pytest.raises(clport.TranslationError, match="another address space"):
        clport.translate("kernel void k(global int2 *x) { local int *p = x; *p = 1; }", "cl1.2")


@parametrize_drivers("intel")
def test_driver_that_rejects_the_original_still_provides_the_reference(queue):
    source = (
        "kernel void k(global int2 *x) { global int *p = x; p[get_global_id(0)] = 7 + (0 < x[99].x < 1); }"
    )
    (kernel,) = clport.verify(clport.translate(source, "cl1.2"), device="intel").kernels
    assert (kernel.verdict, "Intel" in kernel.reference) == ("verified", True), kernel.reason
