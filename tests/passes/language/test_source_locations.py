"""Each feature is lowered in macros and headers, and left unchanged in inactive branches."""

import pytest

from clport import translate
from tests.support.clang import assert_strictly_valid

USES = {
    "generic-address-space": "int *p = x; *p = 1;",
    "program-scope-variables": "static int calls = 3; *x = calls++;",
    "work-group-functions": "*x = work_group_scan_inclusive_max(*x);",
    "subgroups": "x[get_sub_group_id()] = sub_group_reduce_add(1);",
    "c11-atomics": "atomic_store_explicit((global atomic_int *)x, 1, memory_order_release);",
    "float-atomics": "atomic_fetch_add((global atomic_float *)x, 1.0f);",
    "newer-built-ins": "*x = ctz(*x) + get_local_linear_id();",
}
HELPER = "void helper(global int *x) { USE }\n"
KERNEL = "kernel void k(global int *x) { helper(x); }\n"
parametrize_features = pytest.mark.parametrize("feature", USES)


def assert_lowered(source, feature):
    result = translate(source, target="cl1.1")
    assert feature in [lowering.name for lowering in result.lowerings]
    assert_strictly_valid(result.source, "cl1.1")


@parametrize_features
def test_feature_is_lowered_in_a_macro_that_is_used_twice(feature):
    assert_lowered(f"#define USE {{ {USES[feature]} }}\n{HELPER.replace('USE', 'USE USE')}{KERNEL}", feature)


@parametrize_features
def test_feature_is_lowered_in_a_header(feature, tmp_path):
    (tmp_path / "helper.h").write_text(HELPER.replace("USE", USES[feature]))
    (tmp_path / "k.cl").write_text(f'#include "helper.h"\n{KERNEL}')
    assert_lowered(tmp_path / "k.cl", feature)


@parametrize_features
def test_feature_in_an_inactive_branch_is_unchanged(feature):
    text = HELPER.replace("USE", f"\n#if __OPENCL_C_VERSION__ >= 200\n{USES[feature]}\n#endif\n") + KERNEL
    assert translate(text, target="cl1.2").source == text
