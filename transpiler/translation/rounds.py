"""Runs one round of passes, and selects the edits that can be applied together to one tree."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..diagnostics import Diagnostic, Severity
from ..model.options import Options
from ..passes.base import Pass
from ..passes.limits.architecture import reject_unsupported_polyfills
from ..passes.support.names import NameGenerator
from ..rewrite.edits import Edits, LoweringCause
from ..rewrite.hygiene import resolve_captures
from ..semantics.analysis import Analysis

_HYGIENE = Pass("hygiene", lambda analysis, options, edits: None)
"""The owner of the edits that `resolve_captures` returns. It is not in the pipeline."""


@dataclass
class Round:
    edits: dict[Pass, Edits] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def has_failed(self) -> bool:
        return _has_error(self.diagnostics)


def run_round(analysis: Analysis, options: Options, passes: Sequence[Pass]) -> Round:
    """Run `passes` in order and return their edits, stopping at a pass that must first see the pending edits
    applied.
    """
    result = Round()
    for lowering_pass in passes:
        if lowering_pass.is_last and (result.edits or result.has_failed):
            break
        edits = Edits(analysis, LoweringCause(lowering_pass.name))
        lowering_pass.run(analysis, options, edits)
        reject_unsupported_polyfills(edits, options.target)
        has_error = _has_error(edits.requests.diagnostics)
        if result.edits and (has_error or (edits and not _can_join_round(lowering_pass, edits, result))):
            break
        if (
            edits
            and not has_error
            and not result.has_failed
            and (hygiene_round := _plan_hygiene_round(edits))
        ):
            return result if result.edits else hygiene_round
        result.diagnostics += edits.requests.diagnostics
        if edits and not result.has_failed:
            result.edits[lowering_pass] = edits
    return result


def _plan_hygiene_round(edits: Edits) -> Round | None:
    """Return the round that must precede `edits` because the author's names would capture them, if any."""
    resolution = resolve_captures(edits, NameGenerator(edits.analysis).generate_name)
    return None if resolution is None else Round({_HYGIENE: resolution}, resolution.requests.diagnostics)


def _can_join_round(lowering_pass: Pass, edits: Edits, pending: Round) -> bool:
    """Return whether `lowering_pass` is independent, and its `edits` touch no token that the `pending` ones
    touch.
    """
    indices = {*edits.changes, *edits.get_copied_indices()}
    others = pending.edits.values()
    return lowering_pass.is_independent and all(
        indices.isdisjoint([*other.changes, *other.get_copied_indices()]) for other in others
    )


def _has_error(diagnostics: list[Diagnostic]) -> bool:
    return any(diagnostic.severity is Severity.ERROR for diagnostic in diagnostics)
