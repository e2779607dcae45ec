"""Rewrites declarations into equivalent forms that every compiler accepts."""

from ...model.options import Options
from ...rewrite.edits import Edits
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Typedef, Variable
from ...semantics.types import Pointer, Space
from ...syntax import tree
from ..support.declarations import make_nameable_type
from .common import report_repair

_ACCESS_QUALIFIERS = ("read_only", "write_only", "read_write")
_SPACES = ("global", "local", "constant", "private")


def move_kernel_qualifier_first(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Move the qualifier `kernel` before the attributes in each kernel declaration.

    Before, with -t vivante-gc7000:
        __attribute__((reqd_work_group_size(64, 1, 1))) kernel void k(global int *x) {}
    After:
        kernel __attribute__((reqd_work_group_size(64, 1, 1))) void k(global int *x) {}
    """
    for prototype in (
        prototype
        for function in analysis.functions
        if function.is_kernel
        for prototype in function.prototypes
    ):
        specifiers = prototype.node.specifiers
        kernel = specifiers.find_qualifier("kernel")
        attribute = next((part for part in specifiers.parts if isinstance(part, tree.Attribute)), None)
        if kernel and attribute and attribute.first < kernel.first:
            message = "this attribute stands before the word kernel, where not every compiler takes it"
            report_repair(edits, "attribute-order", attribute, message, "put it after that word")
            edits.insert_before(specifiers, f"{analysis.get_text(kernel)} ")
            edits.remove(kernel)


def convert_array_parameters(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Declare each array parameter without an address space as a pointer.

    Before, with -t nvidia-hopper:
        int f(int a[2]) { return a[0]; }
    After:
        int f(int *a) { return a[0]; }
    """
    for parameter in analysis.variables:
        if not is_unqualified_array(analysis, parameter):
            continue
        message = "some compilers make an array parameter private, and then take no plain pointer for it"
        report_repair(edits, "array-parameter", parameter.declaration, message, "declare it as a pointer")
        declarator = parameter.declarator
        if not (declarator and declarator.derivations):
            edits.add_dependency(parameter.declaration)
            edits.replace(
                parameter.declaration,
                types.format_declaration(
                    make_nameable_type(parameter.type) or parameter.type, parameter.name
                ),
            )
            continue
        suffix, *outer = declarator.derivations
        opening, closing = ("(*", ")") if outer and isinstance(outer[0], tree.ArraySuffix) else ("*", "")
        if declarator.name:
            edits.wrap(declarator.name_index, opening, closing)
        edits.replace(suffix, "" if declarator.name else opening + closing)


def is_unqualified_array(analysis: Analysis, variable: Variable) -> bool:
    """Return whether `variable` is a parameter that is declared as an array without an address space."""
    pointer, declarator = variable.type, variable.declarator
    if not (variable.is_parameter and isinstance(pointer, Pointer) and pointer.space is Space.UNSPECIFIED):
        return False
    if declarator and declarator.derivations:
        return isinstance(declarator.derivations[0], tree.ArraySuffix)
    is_array = isinstance(analysis.types[variable.declaration.specifiers], types.Array)
    return is_array and make_nameable_type(pointer) is not None


def remove_ignored_qualifiers(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Remove the qualifiers that have no effect, which some compilers ignore and Clang rejects.

    Before, with -t cl1.2:
        kernel void k(read_only global int *x, constant int n) {}
    After:
        kernel void k(global int *x, int n) {}
    """
    for qualifier in analysis.get_nodes(tree.Qualifier):
        keyword = qualifier.word
        owner = (
            analysis.get_parent(qualifier) if keyword in _ACCESS_QUALIFIERS or keyword in _SPACES else None
        )
        if (
            keyword in _ACCESS_QUALIFIERS
            and owner
            and not isinstance(analysis.types.get(owner), types.Image | None)
        ):
            message = f"'{keyword}' applies only to images"
        elif keyword in _SPACES and owner and _is_ignored_address_space(analysis, keyword, owner):
            message = f"a parameter, field or result has no address space, so '{keyword}' has no effect"
        else:
            continue
        report_repair(edits, "idle-qualifier", qualifier, message, "leave it out")
        parts = owner.parts if isinstance(owner, tree.Specifiers) else ()
        if parts[-1:] == (qualifier,) and all(
            isinstance(part, (tree.Qualifier, tree.Attribute)) for part in parts
        ):
            edits.replace(qualifier, "int")  # Without a type, nothing else may show that it is a declaration.
        else:
            edits.remove(qualifier)


def _is_ignored_address_space(analysis: Analysis, keyword: str, owner: tree.Node) -> bool:
    """Return whether the address space `keyword` has no effect in `owner`. A parameter may be `private`."""
    parent = analysis.get_parent(owner)
    if isinstance(parent, tree.Declarator):
        is_parameter = isinstance(analysis.get_parent(parent), tree.Parameter)
        return is_parameter and parent.derivations[0] is owner and keyword != "private"
    is_allowed = keyword == "private" and isinstance(parent, tree.Parameter)
    return isinstance(owner, tree.Specifiers) and not is_allowed and _qualifies_value(analysis, owner)


def _qualifies_value(analysis: Analysis, specifiers: tree.Specifiers) -> bool:
    """Return whether `specifiers` give the complete type of a parameter, a field or a return value."""
    match owner := analysis.get_parent(specifiers):
        case tree.Parameter():
            parameter = analysis.symbols.get(owner)
            is_derived = owner.declarator and owner.declarator.derivations
            return isinstance(parameter, Variable) and bool(parameter.declared_space) and not is_derived
        case tree.FunctionDefinition():
            return len(owner.declarator.derivations) == 1
        case tree.Declaration(declarators=items) if items:
            derivation_sets = [{type(part) for part in item.declarator.derivations} for item in items]
            if isinstance(analysis.get_parent(owner), tree.RecordSpecifier):
                return all(derivation_set <= {tree.ArraySuffix} for derivation_set in derivation_sets)
            is_typedef = isinstance(analysis.symbols.get(items[0].declarator), Typedef)
            return not is_typedef and all(
                derivation_set == {tree.ParameterList} for derivation_set in derivation_sets
            )
    return False
