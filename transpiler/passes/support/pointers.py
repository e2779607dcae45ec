"""Finds the pointers that have no named address space."""

from collections.abc import Iterator

from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.types import Array, Pointer, Record, Space, Type
from ...syntax import tree


def iter_pointer_types(type_: Type) -> Iterator[Pointer]:
    """Yield the pointer types nested in `type_`, outermost first. Array elements are searched, and struct
    fields are not.
    """
    while isinstance(type_, (Pointer, Array)):
        if isinstance(type_, Pointer):
            yield type_
        type_ = type_.target if isinstance(type_, Pointer) else type_.element


def is_generic_pointer(pointer: Pointer) -> bool:
    """Return whether `pointer` points to the generic address space under the rules of OpenCL C 2.0."""
    return pointer.space in (Space.UNSPECIFIED, Space.GENERIC)


def find_host_struct_types(analysis: Analysis) -> set[Type]:
    """Return the struct and union types that kernel parameters contain or point to.

    The host may initialize these, and the only pointers that it can store in them are global.
    """
    parameter_types = {parameter.type for kernel in analysis.kernels for parameter in kernel.parameters}
    return {
        component
        for type_ in parameter_types
        for component in types.find_constituent_types(type_)
        if isinstance(component, Record)
    }


def get_struct_type(analysis: Analysis, member: tree.Member) -> Type:
    """Return the struct or union type whose field `member` accesses, through `.` or `->`."""
    base_type = analysis.get_value_type(member.base)
    return base_type.target if isinstance(base_type, Pointer) else base_type


def has_implicit_generic_pointers(analysis: Analysis) -> bool:
    """Return whether a pointer may be generic although an OpenCL C 1.x compiler would silently treat it as
    private.

    Such a pointer is cast from a non-constant integer, or is a field of a struct that the host passes.
    """
    for cast in analysis.get_nodes(tree.Cast):
        is_to_generic = isinstance(target := analysis.types.get(cast), Pointer) and is_generic_pointer(target)
        is_from_integer = is_to_generic and types.is_integer(analysis.types[cast.operand])
        if is_from_integer and analysis.evaluate_scalar(cast.operand) is None:
            return True
    host_struct_types = find_host_struct_types(analysis)
    return any(
        any(map(is_generic_pointer, iter_pointer_types(analysis.types.get(member, types.VOID))))
        and get_struct_type(analysis, member) in host_struct_types
        for member in (analysis.get_nodes(tree.Member) if host_struct_types else ())
    )
