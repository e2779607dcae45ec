"""Inline assembly is kept for its own vendor's devices, and rejected for all others."""

import pytest

import clport
from tests.passes.language.helpers import get_translation_error

STATEMENTS = [
    ("amd-mi300", '"v_mul_lo_u32 %0, %1, 3" : "=v"(r) : "v"(*x)'),
    ("amd-mi300", '"V_PERM_B32 %0, %1, %1, %1;" : "=r"(r) : "r"(*x)'),
    ("amd-mi300", '"" : "+v"(r)'),
    ("amd-mi300", '"s_waitcnt " "vmcnt(0)"'),
    ("nvidia-hopper", '"prmt.b32 %0, %1, 0, 0x123;" : "=r"(r) : "r"(*x)'),
    ("nvidia-hopper", '"ld.global.nc.u32 %0, [%1];" : "=r"(r) : "l"(x)'),
    ("nvidia-hopper", '"membar.gl;"'),
    ("intel-xe", '"add (M1, 16) %0(0,0)<1> %1(0,0)<1;1,0> 1:d" : "=rw"(r) : "rw"(*x)'),
]
TARGETS = ["amd-mi300", "nvidia-hopper", "intel-xe", "apple-m1", "pocl", "cl1.2"]


def make_kernel(operands):
    return f"kernel void k(global uint *x) {{\nuint r = 0;\n__asm__ volatile({operands});\n*x = r; }}"


@pytest.mark.parametrize(("vendor_target", "operands"), STATEMENTS)
def test_assembly_is_accepted_only_for_its_vendor(vendor_target, operands):
    for target in (vendor_target, "full"):
        assert [
            diagnostic.code for diagnostic in clport.translate(make_kernel(operands), target).diagnostics
        ] == ["inline-assembly"]
    for target in (other for other in TARGETS if other != vendor_target):
        error = get_translation_error(make_kernel(operands), target)
        assert (error.code, error.line) == ("foreign-assembly", 3)


def test_unknown_instructions_are_refused_where_no_assembly_is_known():
    assert get_translation_error(make_kernel('"bswap %0" : "+r"(r)'), "apple-m1").code == "foreign-assembly"
    assert not clport.translate(make_kernel('"bswap %0" : "+r"(r)'), "pocl").changed


def test_assembly_without_instructions_is_portable():
    assert not clport.translate(make_kernel('"" ::: "memory"'), "apple-m1").changed


def test_assembly_in_an_inactive_branch_is_ignored():
    text = make_kernel('"membar.gl;"').replace("__asm__", "#ifdef cl_nv_device_attribute_query\n__asm__")
    assert not clport.translate(text.replace("*x = r", "#endif\n*x = r"), "apple-m1").diagnostics


@pytest.mark.parametrize(
    ("vendor_target", "name"),
    [("amd-mi300", "__builtin_amdgcn_readfirstlane"), ("nvidia-hopper", "__nvvm_prmt")],
)
def test_intrinsics_are_accepted_only_for_their_vendor(vendor_target, name):
    text = f"kernel void k(global uint *x) {{\n*x = {name}(*x); }}"
    assert not clport.translate(text, vendor_target).changed
    assert {get_translation_error(text, other).line for other in TARGETS if other != vendor_target} == {2}
