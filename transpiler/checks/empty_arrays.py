"""Warns about zero-length arrays, which OpenCL C does not allow although some compilers accept them."""

from collections.abc import Iterator

from ..diagnostics import Diagnostic, Severity
from ..semantics.analysis import Analysis
from ..semantics.symbols import Variable
from ..semantics.types import Array, Space
from ..syntax import tree


def check_empty_arrays(analysis: Analysis) -> Iterator[Diagnostic]:
    for declarator in analysis.get_nodes(tree.Declarator):
        if _declares_empty_array(analysis, declarator):
            message = f"{f'{declarator.name!r}' if declarator.name else 'this'} is an array of no length"
            hint = "give it at least one element, or use a pointer; what lies past its end differs by device"
            yield analysis.create_diagnostic(declarator, Severity.WARNING, "empty-array", message, hint)


def _declares_empty_array(analysis: Analysis, declarator: tree.Declarator) -> bool:
    """Return whether `declarator` declares a zero-length array or a flexible array member."""
    suffixes = [
        derivation for derivation in declarator.derivations if isinstance(derivation, tree.ArraySuffix)
    ]
    if any(suffix.length and analysis.evaluate_scalar(suffix.length) == 0 for suffix in suffixes):
        return True
    variable = analysis.symbols.get(declarator)
    if isinstance(variable, Variable):
        # Another unit may define the length of an extern table. If none does, that is a link error.
        needs_length = variable.initializer or (
            variable.storage == "extern" and variable.space is Space.LOCAL
        )
        return bool(needs_length) and isinstance(variable.type, Array) and not variable.type.length
    is_unsized = bool(suffixes) and declarator.derivations[0] is suffixes[0] and not suffixes[0].length
    return is_unsized and any(
        isinstance(ancestor, tree.RecordSpecifier) for ancestor in analysis.iter_ancestors(declarator)
    )
