"""Wraps expressions in calls without leaving redundant parentheses."""

from ...rewrite.edits import Edits
from ...syntax import tree
from .polyfills import Wrapper


def wrap_expression(edits: Edits, node: tree.Expression, wrapper: Wrapper) -> None:
    """Insert `wrapper` around `node`, so that `node` becomes a single argument."""
    if not wrapper.prefix:
        return
    if isinstance(node, tree.Comma):
        edits.wrap(node, "(", ")")
    remove_parentheses(edits, node)
    edits.wrap(node, *wrapper)


def wrap_in_call(edits: Edits, node: tree.Expression, callee: str) -> None:
    """Make `node` the argument of `callee`, which is a function name or a cast."""
    wrap_expression(edits, node, Wrapper().nest_in_call(callee))


def remove_parentheses(edits: Edits, argument: tree.Expression) -> None:
    """Remove the outer parentheses of `argument`, unless they are in a macro, whose other uses may
    need them.
    """
    if not isinstance(argument, tree.Parenthesized) or isinstance(argument.inner, tree.Comma):
        return
    if not any(edits.analysis.unit.find_invocation(index) for index in (argument.first, argument.last)):
        edits.remove(argument.first)
        edits.remove(argument.last)
