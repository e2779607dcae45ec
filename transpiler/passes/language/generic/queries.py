"""Evaluates, at translation time, the operations that test the address space of a generic pointer."""

from collections.abc import Mapping

from ....rewrite.edits import Edits, TokenRange
from ....semantics.symbols import Builtin
from ....semantics.types import Pointer, Space
from ....syntax import tree
from ...support.declarations import format_declaration
from .variables import Binding, SpaceVariables, substitute_spaces


def fold_space_test(
    edits: Edits,
    test: tree.Call | tree.Cast | tree.Binary,
    operand_variables: Mapping[tree.Expression, SpaceVariables],
    binding: Binding,
) -> None:
    """Rewrite the query, cast or comparison `test` for the address spaces that its operands have under
    `binding`.
    """

    def resolve_spaces(operand: tree.Expression) -> list[Space]:
        return [variable.resolve_space(binding) for variable in operand_variables.get(operand, ())] or [
            Space.UNSPECIFIED
        ]

    if isinstance(test, tree.Call):
        _fold_query(edits, test, resolve_spaces(test.arguments[0]))
    elif isinstance(test, tree.Cast):
        _fold_narrowing_cast(edits, test, resolve_spaces(test.operand)[0])
    elif resolve_spaces(test.left)[0] is not resolve_spaces(test.right)[0]:
        _fold_comparison(edits, test)


def _fold_query(edits: Edits, call: tree.Call, spaces: list[Space]) -> None:
    """Replace `call` of `to_global`, `to_local`, `to_private` or `get_fence` with its result for a pointer to
    `spaces`.
    """
    result_type = edits.analysis.types[call]
    if isinstance(result_type, Pointer) and result_type.space is spaces[0]:
        edits.remove(call.callee)
        return
    if isinstance(result_type, Pointer):
        null_type = substitute_spaces(result_type, [result_type.space, *spaces[1:]])
        value = f"({format_declaration(edits, call, null_type)})0"
        if variable := edits.analysis.get_variable(call.arguments[0]):
            edits.add_dependency(variable.declaration)
    else:
        value = "CLK_LOCAL_MEM_FENCE" if spaces[0] is Space.LOCAL else "CLK_GLOBAL_MEM_FENCE"
    if edits.analysis.has_side_effects(call.arguments[0]):
        edits.replace(call.callee, "((void)")
        edits.insert_after(TokenRange(call.callee.last + 1, call.last), f", {value})")
    else:
        edits.replace(call, f"({value})")


def _fold_narrowing_cast(edits: Edits, cast: tree.Cast, space: Space) -> None:
    """Make `cast` give a null pointer if its operand points to `space` and its type names another address
    space.

    Such a cast is undefined, so a correct program never uses its result in this instance of the function.
    """
    analysis = edits.analysis
    target_type, function = analysis.types[cast], analysis.get_enclosing_function(cast)
    if not isinstance(target_type, Pointer) or target_type.space is space:
        return
    edits.wrap(cast.operand, "(size_t)((void)", ", 0)")
    callees = [analysis.callees[call] for call in function.calls] if function else []
    if not any(isinstance(callee, Builtin) and callee.group == "address-space" for callee in callees):
        message = (
            f"this casts a {space} pointer to {target_type.space}, which is undefined; it now gives null"
        )
        edits.report_warning(
            cast, "wrong-address-space", message, f"test it with to_{target_type.space}() instead"
        )


def _fold_comparison(edits: Edits, node: tree.Binary) -> None:
    """Rewrite the comparison `node` of pointers to different address spaces, which are equal only if both are
    null.
    """
    edits.wrap(node.left, "(!(", ")")
    edits.replace(node.left.last + 1, "&")
    edits.wrap(node.right, "!(", "))")
    if node.operator == "!=":
        edits.insert_before(node, "!")
