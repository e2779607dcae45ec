"""Finds the kernels that cannot be lowered, so that the rest of their program can be built without them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from ..diagnostics import Diagnostic, Severity, TranslationError
from ..syntax.definitions import TopLevelDefinition, find_unreachable_definitions, split_definitions
from ..syntax.unit import EliminatedCode, PreprocessedUnit
from .frontend import analyze_unit

type ErrorsByKernel = dict[str, tuple[Diagnostic, ...]]


def lower_supported_kernels[T](
    unit: PreprocessedUnit, lower: Callable[[PreprocessedUnit], T]
) -> tuple[T, ErrorsByKernel]:
    """Return the result of `lower` on the kernels of `unit` that it accepts, and the errors of the others.

    The error of `lower` propagates if the source is invalid, or if it accepts no kernel.
    """
    try:
        return lower(replace(unit, eliminated=[])), {}
    except TranslationError as error:
        definitions = split_definitions(unit)
        kernels = list(
            dict.fromkeys(
                definition.names[-1]
                for definition in definitions
                if definition.is_kernel and definition.names
            )
        )
        if len(kernels) < 2 or _is_invalid(unit):
            raise
        rejected = _bisect_failures(
            kernels, error, lambda kept_kernels: lower(_restrict_to_kernels(unit, definitions, kept_kernels))
        )
        if len(rejected) in (0, len(kernels)):
            raise
    return lower(_restrict_to_kernels(unit, definitions, set(kernels) - set(rejected))), rejected


def _is_invalid(unit: PreprocessedUnit) -> bool:
    """Return whether `unit` has an error that any compiler would report."""
    try:
        analyze_unit(replace(unit, eliminated=[]))
    except TranslationError as error:
        return any(diagnostic.code != "unsupported-construct" for diagnostic in error.diagnostics)
    return False


def _bisect_failures(
    kernels: Sequence[str], error: TranslationError, lower: Callable[[Sequence[str]], object]
) -> ErrorsByKernel:
    """Bisect `kernels`, on which `lower` failed with `error`, and return the errors of each kernel that fails
    alone.

    An error's location cannot identify the kernel: a shared function may fail for only one of its callers.
    """
    if len(kernels) == 1:
        return {
            kernels[0]: tuple(
                diagnostic for diagnostic in error.diagnostics if diagnostic.severity is Severity.ERROR
            )
        }
    rejected: ErrorsByKernel = {}
    for half in kernels[: len(kernels) // 2], kernels[len(kernels) // 2 :]:
        try:
            lower(half)
        except TranslationError as half_error:
            rejected |= _bisect_failures(half, half_error, lower)
    return rejected


def _restrict_to_kernels(
    unit: PreprocessedUnit, definitions: Sequence[TopLevelDefinition], kernels: Collection[str]
) -> PreprocessedUnit:
    """Return `unit` with every definition eliminated that `kernels` do not reach."""
    rooted = [
        definition
        if set(definition.names[-1:]) <= set(kernels)
        else replace(definition, token_texts=definition.token_texts - {"kernel", "__kernel"})
        for definition in definitions
    ]
    return replace(
        unit,
        eliminated=[
            EliminatedCode(definition.first, definition.last)
            for definition in find_unreachable_definitions(rooted)
        ],
    )
