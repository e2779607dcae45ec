"""Adds casts for the pointer conversions that only some compilers make implicitly."""

from dataclasses import replace

from ...analysis.usage import Usage, classify_usage
from ...diagnostics import Severity
from ...model.options import Options
from ...rewrite.edits import Edits
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.types import Array, Pointer, Scalar, Space, Type
from ...syntax import tree
from ...targets.features import Feature
from ..support.declarations import make_nameable_type
from ..support.type_constraints import constrain_type_macros
from .common import find_assignment_conversions, has_strict_compiler, report_repair, wrap_operand

_SPACES = {space.value for space in Space}


def cast_pointers(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Cast each pointer that is assigned, passed or returned as an incompatible pointer type.

    Before, with -t cl1.2:
        ulong f(ulong8 v) { private ulong *p = &v; return *p; }
    After:
        ulong f(ulong8 v) { private ulong *p = (private ulong *)(&v); return *p; }
    """
    if has_strict_compiler(options.target) and options.target.lacks(Feature.GENERIC_ADDRESS_SPACE):
        _qualify_compound_literals(analysis, edits)
    for node, target_type in (
        find_assignment_conversions(analysis) if has_strict_compiler(options.target) else ()
    ):
        source_type = analysis.get_value_type(node) if type(target_type) is Pointer else None
        if not (type(target_type) is Pointer and type(source_type) is Pointer) or _is_compatible_pointee(
            source_type.target, target_type.target
        ):
            continue
        # This repair must not change the address space.
        space = source_type.space if node in analysis.address_space_conversions else target_type.space
        if cast := make_nameable_type(replace(target_type, space=space)):
            message = f"a '{source_type}' is no '{target_type}', and newer compilers do not convert it"
            report_repair(
                edits, "incompatible-pointer", node, message, "check it, or cast it", Severity.WARNING
            )
            constrain_type_macros(edits, node)
            wrap_operand(edits, node, f"({cast})")


def _qualify_compound_literals(analysis: Analysis, edits: Edits) -> None:
    """Add `private` to each compound literal whose address is used.

    Without generic pointers, Clang puts `(int[]){1, 2}` in an address space that no pointer can refer to.
    """
    for node in analysis.get_nodes(tree.CompoundLiteral):
        if not analysis.get_enclosing_function(node) or classify_usage(analysis, node) is not Usage.ADDRESS:
            continue
        specifiers, declarator = node.type_name.specifiers, node.type_name.declarator
        derivations = declarator.derivations if declarator else ()
        pointer_level = next(
            (derivation for derivation in derivations if isinstance(derivation, tree.PointerLevel)), None
        )
        parts = pointer_level.qualifiers if pointer_level else specifiers.parts
        if not any(isinstance(part, tree.Qualifier) and part.word in _SPACES for part in parts):
            message = "only some compilers let a pointer point to a literal that names no address space"
            report_repair(edits, "lenient-spelling", node, message, "make its type private")
            edits.insert_after(pointer_level or specifiers, " private")


def _is_compatible_pointee(source_type: Type, target_type: Type) -> bool:
    """Return whether compilers convert between pointers to these types. A sign mismatch is only a warning."""
    if isinstance(source_type, Array) and isinstance(target_type, Array):
        has_same_length = source_type.length == target_type.length or None in (
            source_type.length,
            target_type.length,
        )
        return has_same_length and _is_compatible_pointee(source_type.element, target_type.element)
    if isinstance(source_type, Pointer) and isinstance(target_type, Pointer):
        return _is_compatible_pointee(source_type.target, target_type.target)
    if isinstance(source_type, Scalar) and isinstance(target_type, Scalar):
        return (source_type.size, source_type.is_float) == (target_type.size, target_type.is_float)
    return source_type == target_type or not {source_type, target_type}.isdisjoint(
        (types.VOID, types.UNKNOWN)
    )
