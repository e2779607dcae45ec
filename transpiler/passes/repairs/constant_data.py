"""Moves read-only data with static storage duration to program scope and the `constant` address space."""

from collections import defaultdict
from typing import NamedTuple

from ...model.options import Options
from ...rewrite.edits import Edits
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin, Variable
from ...semantics.types import SAMPLER, Array, Pointer, Space
from ...syntax import tree
from ...targets.features import Feature, Quirk
from ...targets.target import Target
from ..support.declarations import split_declaration
from ..support.names import NameGenerator
from .common import has_strict_compiler, make_repair_cause, report_repair
from .hoisting import (
    are_references_in_scope,
    choose_hoisted_name,
    format_hoisted_declaration,
    is_outermost_in_kernel,
    remove_declarations,
)

_MIN_CONSTANT_MEMORY_BYTES = 64 * 1024
"""The size of constant memory that every device has."""


class _HoistedDeclaration(NamedTuple):
    """The text of a hoisted declaration, and the function definition that it is inserted before."""

    text: str
    definition: tree.FunctionDefinition


def hoist_constants(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Move `constant` and `static const` variables out of the blocks where the target rejects them.

    Before, with -t cl1.2:
        int f(int i) { constant int table[] = {3, 1, 4}; return table[i]; }
    After:
        constant int table[] = {3, 1, 4};
        int f(int i) { return table[i]; }
    """
    names = NameGenerator(analysis)
    moved: dict[Variable, _HoistedDeclaration] = {}
    for variable in analysis.variables:
        if variable.space is Space.PRIVATE or not (variable.function and variable.initializer):
            continue
        static = variable.declaration.specifiers.find_qualifier("static")
        if static and not has_strict_compiler(options.target):
            continue
        if variable.space is Space.CONSTANT and is_outermost_in_kernel(analysis, variable):
            if static:
                _remove_static(edits, variable, static)
        elif variable.space is Space.CONSTANT or (
            static and _can_be_constant(analysis, variable, options.target)
        ):
            _hoist_constant(edits, variable, choose_hoisted_name(analysis, variable, names), moved)
    # Of two lines inserted before one definition, the later insertion comes first.
    for line in reversed(moved.values()):
        edits.insert_line_before(line.definition, line.text)
    remove_declarations(edits, moved)


def qualify_constants(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Add `constant` to read-only variables at program scope. Address space inference updates pointers to
    them.

    Before, with -t cl1.2:
        const int table[] = {3, 1, 4};
    After:
        constant const int table[] = {3, 1, 4};
    """
    unqualified = [
        variable
        for variable in analysis.variables
        if not (variable.function or variable.declared_space or variable.is_parameter)
    ]
    variables_by_name = defaultdict(list)
    for variable in unqualified:
        variables_by_name[variable.name].append(variable)
    variables_by_declarator = {
        variable.declarator: variable
        for group in variables_by_name.values()
        if any(variable.initializer for variable in group)
        and all(_needs_constant(analysis, variable, options.target) for variable in group)
        for variable in group
    }
    for declaration in dict.fromkeys(variable.declaration for variable in variables_by_declarator.values()):
        assert isinstance(declaration, tree.Declaration)
        edits.cause = make_repair_cause("missing-constant")
        declarators = [item.declarator for item in declaration.declarators]
        pointer_levels = [_find_outermost_pointer(declarator) for declarator in declarators]
        if not all(declarator in variables_by_declarator for declarator in declarators) or any(
            pointer_levels
        ) != all(pointer_levels):
            split_declaration(edits, declaration)
            continue
        for declarator in declarators:
            message = f"'{declarator.name}' stands at program scope and is not in the constant address space"
            report_repair(edits, "missing-constant", declarator.name_index, message, "declare it constant")
        for pointer_level in filter(None, pointer_levels):
            edits.insert_after(
                pointer_level,
                " constant" + " " * (not analysis.unit.tokens[pointer_level.last + 1].has_leading_space),
            )
        if not any(pointer_levels):
            _insert_constant_qualifier(edits, declaration.specifiers)


def _insert_constant_qualifier(edits: Edits, specifiers: tree.Specifiers) -> None:
    """Insert `constant` at the start of `specifiers`, after a leading storage class."""
    storage = specifiers.find_qualifier("static", "extern")
    if storage and storage is specifiers.parts[0]:
        edits.insert_after(storage, " constant")
    else:
        edits.insert_before(specifiers, "constant ")


def _find_outermost_pointer(declarator: tree.Declarator) -> tree.PointerLevel | None:
    """Return the `*` in `declarator` that the qualifiers of the pointer variable itself follow."""
    return next((part for part in declarator.derivations if isinstance(part, tree.PointerLevel)), None)


def _remove_static(edits: Edits, variable: Variable, static: tree.Qualifier) -> None:
    message = f"before OpenCL C 2.0, '{variable.name}' cannot be static inside a function"
    report_repair(edits, "storage-class", static, message, "leave static out")
    edits.remove(static)


def _hoist_constant(
    edits: Edits, variable: Variable, name: str, moved: dict[Variable, _HoistedDeclaration]
) -> None:
    """Declare `variable` as `name` before its function and add it to `moved`, or else make it private."""
    analysis, function, value = edits.analysis, variable.function, variable.initializer
    assert function
    assert function.definition
    assert variable.declarator
    assert value
    position = function.definition.first
    storage = "static" if variable.storage else "constant"
    message = f"the {storage} variable '{variable.name}' is not allowed in this block"
    is_movable = are_references_in_scope(analysis, value, position, moved)
    text = format_hoisted_declaration(edits, variable, name, position, moved) if is_movable else None
    if text is None:
        _make_private(edits, variable, message)
        return
    report_repair(
        edits, "misplaced-constant", variable.declarator.name_index, message, "move it to program scope"
    )
    line = f"{text} = {edits.render_text(value, moved_to=position)};"
    moved[variable] = _HoistedDeclaration(line, function.definition)
    if name != variable.name:
        for use in variable.uses:
            edits.replace(use, name)


def _make_private(edits: Edits, variable: Variable, message: str) -> None:
    """Turn `variable` into a private `const`, or report the error `message` if that is impossible.

    This is the fallback for a variable that refers to types or constants local to its function.
    """
    analysis, declaration = edits.analysis, variable.declaration
    assert isinstance(declaration, tree.Declaration)
    siblings = [analysis.symbols[item.declarator] for item in declaration.declarators]
    is_simple = len(siblings) == 1 and not any(
        isinstance(type_, Pointer) for type_ in types.find_constituent_types(variable.type)
    )
    space, static = (declaration.specifiers.find_qualifier(keyword) for keyword in ("constant", "static"))
    if (
        not is_simple
        or _find_escaping_addresses(analysis, variable)
        or (variable.declared_space and not space)
    ):
        edits.report_error(
            declaration, "not-portable", message, "move it, and all that it names, to program scope"
        )
        return
    report_repair(edits, "misplaced-constant", declaration, message, "declare it just const")
    if space:
        edits.replace(space, "" if variable.const else "const")
    if static:
        edits.remove(static)


def _needs_constant(analysis: Analysis, variable: Variable, target: Target) -> bool:
    """Return whether `target` requires `constant` on the program-scope `variable`, and it can be added."""
    if variable.type is SAMPLER:
        return target.has(Feature.IMAGES) and (not variable.const or Quirk.BARE_SAMPLERS in target.quirks)
    return has_strict_compiler(target) and _can_be_constant(analysis, variable, target)


def _can_be_constant(analysis: Analysis, variable: Variable, target: Target) -> bool:
    """Return whether `variable` and all pointers to it can be in the `constant` address space.

    Any other variable stays global, for `target` to accept or for another pass to lower.
    """
    if not variable.const or variable.declared_space or variable.type.size > _MIN_CONSTANT_MEMORY_BYTES:
        return False
    addresses = _find_escaping_addresses(analysis, variable)
    if addresses and analysis.get_builtin_calls("address-space"):
        return False
    return all(_may_point_to_constant(analysis, address, target) for address in addresses)


def _may_point_to_constant(analysis: Analysis, address: tree.Expression, target: Target) -> bool:
    """Return whether the use of the pointer expression `address` accepts a pointer to constant memory."""
    user = analysis.get_parent(address)
    if isinstance(user, tree.Call) and isinstance(builtin := analysis.callees[user], Builtin):
        return builtin.name.startswith("vload")
    pointer = analysis.address_space_conversions.get(address)
    if pointer and pointer.space is Space.UNSPECIFIED:
        # A real generic pointer cannot point to constant memory.
        return target.lacks(Feature.GENERIC_ADDRESS_SPACE)
    return pointer is not None and pointer.space is Space.CONSTANT


def _find_escaping_addresses(analysis: Analysis, variable: Variable) -> list[tree.Expression]:
    """Return the pointers into `variable` that are stored or passed on, rather than dereferenced at once."""
    addresses = []
    for use in variable.uses:
        node: tree.Expression = use
        is_address = isinstance(variable.type, Array)
        for user in analysis.iter_ancestors(use):
            if not isinstance(user, tree.Expression) or not _is_derived_from(
                analysis, user, node, is_address
            ):
                if is_address and not isinstance(user, tree.TypeTraitExpression):
                    addresses.append(node)
                break
            is_lvalue = analysis.get_lvalue_type(user) is not None
            node, is_address = user, not is_lvalue or isinstance(analysis.types[user], Array)
    return addresses


def _is_derived_from(
    analysis: Analysis, user: tree.Expression, operand: tree.Expression, is_address: bool
) -> bool:
    """Return whether `user` denotes a part of the same object as `operand`, or an address in it."""
    match user:
        case tree.Parenthesized() | tree.Unary(operator="&"):
            return True
        case tree.Member(arrow=arrow):
            return arrow == is_address
        case tree.Index() | tree.Unary(operator="*"):
            return is_address
        case tree.Binary(operator="+" | "-"):
            return is_address and isinstance(analysis.types[user], Pointer)
        case tree.Conditional():
            return is_address and operand is not user.condition
    return False
