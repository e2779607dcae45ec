"""Warns about code that the repair passes would change for a stricter target."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from ..diagnostics import Diagnostic, Severity
from ..model.options import Options
from ..passes import repairs
from ..passes.repairs.signatures import is_unqualified_array
from ..rewrite.edits import Edits, LoweringCause
from ..semantics.analysis import Analysis
from ..semantics.types import Pointer, Space
from ..syntax.tokens import Directive
from ..targets import resolve_target
from ..targets.features import Quirk

_REPAIRS = (
    *(repairs.NAMES, repairs.OUTER_CONSTANTS),
    *(repairs.ATTRIBUTE_ORDER, repairs.LINKAGE, repairs.PRAGMAS),
)
PORTABILITY_CODES = {
    *("reserved-name", "missing-constant", "attribute-order"),
    *("plain-inline", "missing-pragma", "array-parameter"),
}


def check_portability(analysis: Analysis) -> Iterator[Diagnostic]:
    """Dry-run the repair passes for a strict target, and yield their diagnostics as warnings."""
    options = _build_strict_options(_find_guarded_extensions(analysis))
    for repair in _REPAIRS:
        edits = Edits(analysis, LoweringCause(repair.name))
        repair.run(analysis, options, edits)
        diagnostics = edits.requests.diagnostics
        yield from (
            replace(diagnostic, severity=Severity.WARNING)
            for diagnostic in diagnostics
            if diagnostic.code in PORTABILITY_CODES
        )
    yield from _check_array_parameters(analysis)


def _find_guarded_extensions(analysis: Analysis) -> frozenset[str]:
    """Return the extensions whose pragma is in a preprocessor branch that this target skips and another may
    take.
    """
    skipped = (segment for conditional in analysis.unit.conditionals for segment in conditional.skipped)
    pragmas = (s for s in skipped if isinstance(s, Directive) and s.name == "pragma")
    return frozenset(token.text for pragma in pragmas for token in pragma.operands[2:3])


@cache
def _build_strict_options(excluded_extensions: frozenset[str]) -> Options:
    """Return options for a strict compiler that has every feature except `excluded_extensions`."""
    quirks = frozenset({Quirk.STRICT_COMPILER, Quirk.ATTRIBUTE_ORDER, Quirk.EXTENSION_PRAGMAS})
    full = resolve_target(["full"])
    return Options(replace(full, quirks=quirks, extensions=full.extensions - excluded_extensions))


def _check_array_parameters(analysis: Analysis) -> Iterator[Diagnostic]:
    """Yield a warning for each unqualified array parameter that receives a pointer that may be generic."""
    for function in analysis.functions:
        for index, parameter in enumerate(function.parameters):
            if not is_unqualified_array(analysis, parameter):
                continue
            for argument in (call.arguments[index] for call in function.call_sites):
                argument_type, variable = analysis.get_value_type(argument), analysis.get_variable(argument)
                is_unqualified = (
                    isinstance(argument_type, Pointer) and argument_type.space is Space.UNSPECIFIED
                )
                if is_unqualified and not (variable and is_unqualified_array(analysis, variable)):
                    line = analysis.get_location(argument).line
                    message = f"some compilers make this array private, and reject the pointer of line {line}"
                    hint = "declare it as a pointer"
                    yield analysis.create_diagnostic(
                        parameter.declaration, Severity.WARNING, "array-parameter", message, hint
                    )
                    break
