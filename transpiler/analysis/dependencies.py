"""Traces data dependencies backward and forward through variables, ignoring the order of statements."""

from collections.abc import Callable, Iterator, Sequence

from ..semantics.analysis import Analysis
from ..semantics.symbols import Builtin, Function, Variable
from ..semantics.types import Pointer, Space
from ..syntax import tree
from .memoization import cached_analysis
from .memory import (
    PointsToSet,
    find_lvalue_objects,
    find_memory_accesses,
    find_pointee_objects,
    may_overlap,
    resolve_parameter_objects,
)
from .usage import find_variable_stores, get_initial_values, is_address_taken


def iter_backward_slice(
    analysis: Analysis,
    expression: tree.Expression,
    should_follow: Callable[[Variable], bool] = lambda _: True,
) -> Iterator[tree.Node]:
    """Yield the nodes of `expression` and of all that it is computed from, through function results and the
    variables for which `should_follow` holds.
    """
    pending: list[tree.Node] = [expression]
    seen: set[Variable | Function] = set()
    while pending:
        for node in pending.pop().walk():
            yield node
            symbol = analysis.symbols.get(node)
            if isinstance(symbol, Variable) and symbol not in seen and should_follow(symbol):
                seen.add(symbol)
                pending += [*get_initial_values(symbol), *find_variable_stores(analysis, symbol)]
            elif isinstance(symbol, Function) and symbol not in seen:
                seen.add(symbol)
                pending += (
                    statement
                    for statement in analysis.get_nodes(tree.Return)
                    if analysis.get_enclosing_function(statement) is symbol
                )


def find_source_builtins(analysis: Analysis, expression: tree.Expression) -> set[str]:
    """Return the names of the built-ins from whose results `expression` is computed."""
    calls = (node for node in iter_backward_slice(analysis, expression) if isinstance(node, tree.Call))
    return {callee.name for call in calls if isinstance(callee := analysis.callees.get(call), Builtin)}


def iter_forward_slice(
    analysis: Analysis, expression: tree.Expression
) -> Iterator[tuple[tree.Node, tree.Node]]:
    """Yield `(parent, child)` for each `child` that is `expression` or is computed from it.

    Values are traced through calls and through memory.
    """
    pending: list[tree.Node] = [expression]
    seen: set[tree.Node] = set()
    while pending:
        node = pending.pop()
        parent = analysis.get_parent(node)
        if node in seen or parent is None:
            continue
        seen.add(node)
        yield parent, node
        pending += _find_receiving_expressions(analysis, parent, node)
        if consumer := get_consuming_expression(analysis, node):
            pending.append(consumer)


def get_consuming_expression(analysis: Analysis, node: tree.Node) -> tree.Expression | None:
    """Return the enclosing expression that takes the value of `node`, if any."""
    parent = analysis.get_parent(node)
    if isinstance(parent, tree.ExpressionStatement):
        block = analysis.get_parent(parent)
        parent = (
            analysis.get_parent(block)
            if isinstance(block, tree.Block) and block.items[-1] is parent
            else None
        )
    return (
        parent
        if isinstance(parent, tree.Expression) and not isinstance(parent, tree.TypeTraitExpression)
        else None
    )


def get_receiving_parameter(analysis: Analysis, argument: tree.Node) -> Variable | None:
    """Return the parameter that receives `argument`, or None if it is not an argument of a user function."""
    call = analysis.get_parent(argument)
    if isinstance(call, tree.Call) and isinstance(callee := analysis.callees.get(call), Function):
        return next(
            (p for a, p in zip(call.arguments, callee.parameters, strict=False) if a is argument), None
        )
    return None


def iter_enclosing_conditions(analysis: Analysis, node: tree.Node) -> Iterator[tree.Expression]:
    """Yield the conditions of the statements and short-circuit operators that enclose `node`, innermost
    first.
    """
    for parent in analysis.iter_ancestors(node):
        match parent:
            case tree.While() | tree.DoWhile():
                yield parent.condition
            case tree.For() if parent.condition and node is not parent.start:
                yield parent.condition
            case tree.If() | tree.Conditional() if node is not parent.condition:
                yield parent.condition
            case tree.Switch() if node is parent.body:
                yield parent.subject
            case tree.Binary(operator="&&" | "||") if node is parent.right:
                yield parent.left
        node = parent


def _find_receiving_expressions(
    analysis: Analysis, parent: tree.Node, child: tree.Node
) -> Sequence[tree.Expression]:
    """Return the expressions that may read the value of `child` after `parent` stores, passes or
    returns it.
    """
    variable: object = get_receiving_parameter(analysis, child)
    match parent:
        case tree.InitDeclarator():
            variable = analysis.symbols.get(parent.declarator)
        case tree.Assignment() if child is parent.value and analysis.get_variable(parent.target):
            variable = analysis.get_variable(parent.target)
        case tree.Assignment() if child is parent.value:
            return _find_loads(
                analysis, resolve_parameter_objects(analysis, find_lvalue_objects(analysis, parent.target))
            )
        case tree.Call() if analysis.callees[parent].name.startswith(("vstore", "atom")):
            pointers = (a for a in parent.arguments if isinstance(analysis.get_value_type(a), Pointer))
            written = (
                resolve_parameter_objects(analysis, find_pointee_objects(analysis, p))
                for p in pointers
                if p is not child
            )
            return [reader for objects in written for reader in _find_loads(analysis, objects)]
        case tree.Return() if function := analysis.get_enclosing_function(parent):
            return function.call_sites
    return variable.uses if isinstance(variable, Variable) else []


@cached_analysis
def _find_loads(analysis: Analysis, objects: PointsToSet) -> list[tree.Expression]:
    """Return the expressions that may load from `objects`."""
    return [
        access.step
        for function in analysis.functions
        for access in find_memory_accesses(analysis, function)
        if access.reads and may_overlap(objects, resolve_parameter_objects(analysis, access.objects))
        if objects or access.space is not Space.PRIVATE or _may_be_aliased(analysis, access.objects)
    ]


def _may_be_aliased(analysis: Analysis, objects: PointsToSet) -> bool:
    """Return whether one of `objects` can be accessed through a pointer."""
    return objects is None or any(
        is_address_taken(analysis, variable) or (variable.is_parameter and isinstance(variable.type, Pointer))
        for variable in objects
    )
