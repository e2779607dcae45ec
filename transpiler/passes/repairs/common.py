"""Provides the reporting and expression utilities that the repair passes share."""

from collections.abc import Iterable, Iterator
from itertools import chain

from ...diagnostics import Severity
from ...rewrite.edits import Edits, LoweringCause
from ...semantics.analysis import Analysis
from ...semantics.types import Type
from ...syntax import tree
from ...targets.features import Quirk
from ...targets.target import Target

Violation = tuple[tree.Node, str, str]
"""The node that breaks a rule, the error message, and the hint."""

_HIGH_PRECEDENCE_NODES = (
    tree.Cast,
    tree.Name,
    tree.Number,
    tree.Parenthesized,
    tree.Call,
    tree.Index,
    tree.Member,
    tree.Postfix,
)


def make_repair_cause(code: str) -> LoweringCause:
    """Return the cause under which the repair `code` is listed in reports."""
    return LoweringCause(code, reason="the target's compiler may reject it")


def report_repair(
    edits: Edits,
    code: str,
    location: tree.Node | int,
    message: str,
    hint: str,
    severity: Severity = Severity.NOTE,
) -> None:
    """Report a diagnostic at `location`, a node or token index, and attribute the following edits to
    `code`.
    """
    edits.cause = make_repair_cause(code)
    edits.add_diagnostic(edits.analysis.create_diagnostic(location, severity, code, message, hint))


def reject_violations(edits: Edits, *violations: Iterable[Violation]) -> None:
    """Report a `not-portable` error for each of `violations`."""
    for node, message, hint in chain(*violations):
        edits.report_error(node, "not-portable", message, hint)


def has_strict_compiler(target: Target) -> bool:
    return Quirk.STRICT_COMPILER in target.quirks


def wrap_operand(edits: Edits, operand: tree.Expression, prefix: str, suffix: str = "") -> None:
    """Insert `prefix` and `suffix` around `operand`, and parenthesize it if precedence requires that."""
    binds_tightly = (
        isinstance(operand, _HIGH_PRECEDENCE_NODES)
        and edits.analysis.unit.find_invocation(operand.first) is None
    )
    edits.wrap(operand, *((prefix, suffix) if binds_tightly else (f"{prefix}(", f"){suffix}")))


def find_assignment_conversions(analysis: Analysis) -> Iterator[tuple[tree.Expression, Type]]:
    """Yield each initializer, assigned value, argument and returned value, with the type that it is converted
    to.
    """
    yield from (
        (variable.initializer, variable.type) for variable in analysis.variables if variable.initializer
    )
    for node in analysis.get_nodes(tree.Assignment):
        if node.operator == "=":
            yield node.value, analysis.types[node]
    for function in analysis.functions:
        for call in function.call_sites:
            yield from zip(call.arguments, function.type.parameters, strict=False)
    for statement in analysis.get_nodes(tree.Return):
        if statement.value and (enclosing_function := analysis.get_enclosing_function(statement)):
            yield statement.value, enclosing_function.type.result
