"""Classifies each occurrence of an lvalue as a read, a write, an update or an escape of its address."""

from enum import Enum, auto

from ..semantics.analysis import Analysis
from ..semantics.symbols import Variable
from ..semantics.types import VOID, Array, Pointer
from ..syntax import tree
from .memoization import cached_analysis


class Usage(Enum):
    READ = auto()
    WRITE = auto()
    UPDATE = auto()
    """Read and then written, as by `+=` and `++`."""
    ADDRESS = auto()
    """The address escapes through `&`, array decay or inline assembly, so that any access may follow."""
    NONE = auto()
    """The operand of `sizeof` or a similar operator, or of a cast to void."""


def get_consuming_node(analysis: Analysis, expression: tree.Node) -> tree.Node:
    """Return the node of which `expression` is an operand, skipping parentheses."""
    return next(
        node for node in analysis.iter_ancestors(expression) if not isinstance(node, tree.Parenthesized)
    )


def is_address_of(node: tree.Node | None) -> bool:
    """Return whether `node` is a unary `&` expression."""
    return isinstance(node, tree.Unary) and node.operator == "&"


def is_used_as_value(analysis: Analysis, expression: tree.Node) -> bool:
    """Return whether `expression` is not the direct operand of `&`, or of `sizeof` or a similar operator."""
    consumer = get_consuming_node(analysis, expression)
    return not (isinstance(consumer, tree.TypeTraitExpression) or is_address_of(consumer))


def is_unevaluated(analysis: Analysis, node: tree.Node) -> bool:
    """Return whether `node` is inside the operand of `sizeof`, `typeof` or a similar operator."""
    ancestors = analysis.iter_ancestors(node)
    return any(isinstance(ancestor, (tree.TypeTraitExpression, tree.TypeOf)) for ancestor in ancestors)


def get_outermost_lvalue(analysis: Analysis, node: tree.Expression) -> tree.Expression:
    """Return the largest lvalue that has `node` as its base without dereferencing a pointer: `a.b[i]` for
    `a`.
    """
    while True:
        parent = analysis.get_parent(node)
        is_base = isinstance(parent, (tree.Member, tree.Index)) and parent.base is node
        if not (
            isinstance(parent, tree.Parenthesized)
            or (is_base and not isinstance(analysis.types[node], Pointer))
        ):
            return node
        assert isinstance(parent, tree.Expression)
        node = parent


def classify_usage(analysis: Analysis, node: tree.Expression) -> Usage:
    """Return how the outermost lvalue based on `node` is used."""
    outermost = get_outermost_lvalue(analysis, node)
    match analysis.get_parent(outermost):
        case tree.Assignment(target=target, operator=operator) if target is outermost:
            return Usage.WRITE if operator == "=" else Usage.UPDATE
        case tree.Postfix() | tree.Unary(operator="++" | "--"):
            return Usage.UPDATE
        case tree.Unary(operator="&") | tree.Assembly():
            return Usage.ADDRESS
        case tree.TypeTraitExpression() | tree.TypeOf():
            return Usage.NONE
        case tree.Cast() as cast if analysis.types[cast] is VOID:
            return Usage.NONE
    return Usage.ADDRESS if isinstance(analysis.types[outermost], Array) else Usage.READ


def find_store(analysis: Analysis, node: tree.Expression) -> tree.Expression | None:
    """Return the assignment or increment that modifies the outermost lvalue based on `node`, if any."""
    store = analysis.get_parent(get_outermost_lvalue(analysis, node))
    is_stored = classify_usage(analysis, node) in (Usage.WRITE, Usage.UPDATE)
    return store if is_stored and isinstance(store, tree.Expression) else None


@cached_analysis
def is_address_taken(analysis: Analysis, variable: Variable) -> bool:
    """Return whether `variable`, or a part of it, can be accessed other than through its name."""
    return any(classify_usage(analysis, use) is Usage.ADDRESS for use in variable.uses)


@cached_analysis
def find_variable_stores(analysis: Analysis, variable: Variable) -> list[tree.Expression]:
    """Return the assignments and increments that modify `variable`, or a part of it, by name."""
    return [store for use in variable.uses if (store := find_store(analysis, use))]


def get_initial_values(variable: Variable) -> list[tree.Expression]:
    """Return the initializer of `variable` or, for a parameter, the arguments that its callers pass."""
    if variable.function and variable in variable.function.parameters:
        index = variable.function.parameters.index(variable)
        return [call.arguments[index] for call in variable.function.call_sites if call.arguments[index:]]
    return [variable.initializer] if variable.initializer else []
