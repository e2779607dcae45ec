"""Builds warnings that have notes at other source locations."""

from collections.abc import Mapping
from dataclasses import replace

from ..diagnostics import Diagnostic, Note, Severity
from ..semantics.analysis import Analysis
from ..syntax import tree


def create_warning[N: tree.Node](
    analysis: Analysis, position: tree.Node, code: str, message: str, hint: str, *, notes: Mapping[N, str]
) -> Diagnostic:
    """Return a warning at `position`, with a note at each node in `notes`."""
    warning = analysis.create_diagnostic(position, Severity.WARNING, code, message, hint)
    extra_notes = (Note(analysis.get_location(node), text) for node, text in notes.items())
    return replace(warning, notes=(*warning.notes, *extra_notes))
