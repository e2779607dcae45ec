"""Selects unreachable code to eliminate when it may be the cause of an error."""

from collections.abc import Iterator, Sequence

from ..diagnostics import Diagnostic, Severity, TranslationError
from ..semantics.analysis import Analysis
from ..syntax import tree
from ..syntax.definitions import (
    TopLevelDefinition,
    collect_dependents,
    find_unreachable_definitions,
    split_definitions,
)
from ..syntax.unit import EliminatedCode, PreprocessedUnit

_UNRECOVERABLE_CODES = ("internal-error", "limit-exceeded")


def select_dead_code(
    unit: PreprocessedUnit, error: TranslationError, analysis: Analysis | None
) -> list[EliminatedCode]:
    """Return the unreachable code of `unit` that `error` points at, or else all that has not been eliminated
    yet.

    As little as possible is selected, since a file that is linked with this one may call the rest.
    """
    errors = [item for item in error.diagnostics if item.severity is Severity.ERROR]
    if errors[0].code in _UNRECOVERABLE_CODES:
        return []
    eliminated_starts = {code.first for code in unit.eliminated}
    branches = [
        item
        for item in (_find_dead_branches(analysis) if analysis else ())
        if item.first not in eliminated_starts
    ]
    unused = [
        item
        for item in find_unreachable_definitions(split_definitions(unit))
        if item.first not in eliminated_starts
    ]
    selected: dict[int, EliminatedCode] = {}
    for branch in branches:
        if cause := _find_error_within(unit, branch, errors):
            selected[branch.first] = branch._replace(reason=cause.message)
    for definition in unused:
        if cause := _find_error_within(unit, definition, errors):
            for item in collect_dependents([definition], unused):
                selected.setdefault(item.first, EliminatedCode(item.first, item.last, cause.message))
    if selected:
        return list(selected.values())
    # Unreachable code can be the cause of an error elsewhere, as when it calls a function in another way.
    return [*branches, *(EliminatedCode(item.first, item.last) for item in unused)]


def _find_error_within(
    unit: PreprocessedUnit, code: EliminatedCode | TopLevelDefinition, errors: Sequence[Diagnostic]
) -> Diagnostic | None:
    """Return the first of `errors` whose location, or one of whose notes, is on the lines of `code`."""
    start, end = (unit.locate(unit.tokens[index]) for index in (code.first, code.last))
    for error in errors:
        for location in (error.location, *(note.location for note in error.notes)):
            if location.file == start.file and start.line <= location.line <= end.line:
                return error
    return None


def _find_dead_branches(analysis: Analysis) -> Iterator[EliminatedCode]:
    """Yield the tokens of each statement that a constant condition never selects, except its `;` or
    braces.
    """
    for if_statement in analysis.get_nodes(tree.If):
        value = analysis.evaluate_scalar(if_statement.condition)
        dead_branch = None if value is None else if_statement.otherwise if value else if_statement.then
        if not dead_branch or any(isinstance(node, (tree.Labeled, tree.Case)) for node in dead_branch.walk()):
            continue
        blocks = (
            node
            for node in dead_branch.walk()
            if isinstance(node, tree.Block) and node.last == dead_branch.last
        )
        brace = next((block.first for block in blocks), dead_branch.first - 1)
        for first, last in ((dead_branch.first, brace - 1), (brace + 1, dead_branch.last - 1)):
            if first <= last:
                yield EliminatedCode(first, last)
