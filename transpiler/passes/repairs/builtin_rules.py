"""Finds calls of built-ins that the target lacks, or that have invalid arguments."""

import re
from collections.abc import Iterator

from ...semantics import builtins
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin
from ...semantics.types import Pointer, Space
from ...syntax import tree
from ...targets.target import Target
from .common import Violation, has_strict_compiler

_CLANG_PREFIXES = ("__builtin_", "__sync_", "__atomic_", "__c11_atomic_", "__opencl_atomic_")
_INTRINSIC_PREFIXES_BY_VENDOR = {
    "cl_amd_": ("__builtin_amdgcn_", "__builtin_r600_", "__ockl_", "__ocml_"),
    "cl_nv_": ("__nvvm_", "__nv_", "__builtin_ptx_"),
    "cl_intel_": ("__builtin_IB_",),
}
_SATURATING_FLOAT_CONVERSION = re.compile(r"convert_(half|float|double)\d*_sat\w*")
_ENQUEUE_TYPES = ("queue_t", "clk_event_t", "ndrange_t", "reserve_id_t")


def check_builtin_uses(analysis: Analysis, target: Target) -> Iterator[Violation]:
    """Yield a violation for each use of a built-in function or type that `target` does not accept."""
    calls = analysis.get_builtin_calls()
    first_calls = {(builtin.name, builtin.group): call for call, builtin in reversed(calls)}
    for (name, group), call in first_calls.items():
        if group == "vendor" and not _may_have_vendor_function(target, name):
            message = f"'{name}' is no function of OpenCL C, and {target.name} is not known to have it"
            yield call, message, "give this use a fallback under #ifdef"
        elif _SATURATING_FLOAT_CONVERSION.fullmatch(name):
            yield call, "only conversions to integers can saturate", "leave _sat out"
    for call, builtin in calls:
        if builtin.group == "reinterpret":
            argument_type, result_type = analysis.types[call.arguments[0]], builtin.type.result
            if argument_type.size not in (0, result_type.size):
                yield (
                    call,
                    f"a {argument_type} has not the size of a {result_type}",
                    "cast the argument first",
                )
        elif builtin.group in ("atomic", "vector-memory", "async-copy", "math"):
            yield from _check_pointer_arguments(analysis, call, builtin)
    for specifier in (
        analysis.find_nodes_starting_with(tree.TypeSpecifier, _ENQUEUE_TYPES)
        if has_strict_compiler(target)
        else ()
    ):
        if analysis.symbols.get(specifier) is builtins.get_predeclared_symbols()[specifier.word]:
            yield specifier, "pipes and device-side enqueue are not supported", "launch kernels from the host"


def _may_have_vendor_function(target: Target, name: str) -> bool:
    """Return whether `target` may have the vendor function `name`, judging by the extensions that
    it lists.
    """
    intrinsic_vendor = next(
        (
            extension_prefix
            for extension_prefix, prefixes in _INTRINSIC_PREFIXES_BY_VENDOR.items()
            if name.startswith(prefixes)
        ),
        None,
    )
    vendor_prefixes = intrinsic_vendor or (
        f"cl_{name.partition('_')[0]}_" if name[0] != "_" else ("cl_nv_", "cl_amd_")
    )
    is_listed = any(extension.startswith(vendor_prefixes) for extension in target.extensions)
    return (
        is_listed
        or (name.startswith(_CLANG_PREFIXES) and not intrinsic_vendor)
        or not has_strict_compiler(target)
    )


def _check_pointer_arguments(analysis: Analysis, call: tree.Call, builtin: Builtin) -> Iterator[Violation]:
    """Yield a violation if a pointer argument of `call` is in an address space that `builtin` does not
    accept.
    """
    name = builtin.name
    argument_types = map(analysis.get_value_type, call.arguments)
    spaces = [type_.space for type_ in argument_types if isinstance(type_, Pointer)]
    if not spaces or name.startswith("vload") or name == "wait_group_events":
        return
    if builtin.group == "atomic":
        if spaces[0] not in (Space.GLOBAL, Space.LOCAL):
            yield call, f"'{name}' needs a pointer that says global or local", "name the address space"
    elif name.startswith("async_"):
        if set(spaces) != {Space.GLOBAL, Space.LOCAL}:
            yield call, f"'{name}' copies only between global and local memory", "copy in a loop"
    elif name == "prefetch":
        if spaces[0] is not Space.GLOBAL:
            yield call, "'prefetch' needs a global pointer", "leave the call out"
    elif spaces[0] is Space.CONSTANT:
        yield call, f"'{name}' cannot write to constant memory", "use global memory"
