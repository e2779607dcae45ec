"""Tests which extensions and macros are advertised for emulated features."""

from clport.targets import resolve_target
from clport.targets.emulation import build_advertised_target, get_compiler_macros

INT64_EXTENSIONS = {"cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"}


def list_advertised_names(target, without=()):
    """Return the advertised extensions of `target`, and its macros under OpenCL C 3.0."""
    advertised = build_advertised_target(resolve_target(target, without))
    return advertised.extensions, get_compiler_macros(advertised, 300).keys()


def test_64_bit_atomics_are_advertised_only_with_64_bit_integers():
    assert all(INT64_EXTENSIONS.issubset(names) for names in list_advertised_names("rusticl"))
    assert all(INT64_EXTENSIONS.isdisjoint(names) for names in list_advertised_names("rusticl", ["int64"]))


def test_emulated_sub_groups_are_advertised_under_the_names_that_hosts_test():
    extensions, macros = list_advertised_names("rusticl")
    assert {"__opencl_c_subgroups", "cl_khr_subgroups", "cl_khr_subgroup_shuffle"} <= macros
    assert "cl_khr_subgroups" in extensions
