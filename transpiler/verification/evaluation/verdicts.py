"""Combines the results of a kernel's cases into its verdict. Like the rules, this needs no driver."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..execution.findings import Finding, Hazard
from ..execution.protocol import FailureKind, RunOutcome
from ..records import Case, RecordedKernel
from ..results import KernelResult, SiteCoverage, Verdict
from ..traits import KernelTraits
from .comparison import UNDEFINED_VALUE_CAUSES
from .rules import CaseResult

_BUILD_GUARD_PREFIX = '"clport '
"""How an output's `#error` starts, where the compiler is not the one that it was lowered for."""


def classify_build_failure(
    traits: KernelTraits, outcome: RunOutcome, device: str, missing_features: Sequence[str]
) -> KernelResult | None:
    """Return the result of a kernel whose build `outcome` is a failure, or None if it succeeded."""
    if not outcome.failure_kind:
        return None
    if outcome.failure_kind is FailureKind.UNSUPPORTED:
        reason = f"{device} {outcome.detail}; split the file"
    elif outcome.failure_kind is FailureKind.HARNESS_STARTUP:
        reason = outcome.detail
    elif missing_features:
        reason = f"the output needs {', '.join(missing_features)}, which {device} lacks; use another --device"
    elif traits.undefined_function:
        reason = (
            f"its file calls {traits.undefined_function} and does not define it; "
            "add the definition, to verify it"
        )
    elif _BUILD_GUARD_PREFIX in outcome.detail:
        reason = f"{device} cannot be a proxy for the target: {outcome.detail}"
    else:
        return KernelResult(
            traits.name, Verdict.FAILED, f"on {device} the output does not build: {outcome.detail}"
        )
    return KernelResult(traits.name, Verdict.UNVERIFIED, reason)


def combine_case_results(kernel: RecordedKernel, results: Iterable[tuple[Case, CaseResult]]) -> KernelResult:
    """Return the result of `kernel` from its cases' `results`, which are consumed up to the first failure."""
    agreed: list[tuple[Case, CaseResult]] = []
    inconclusive: list[CaseResult] = []
    failure = None
    for case, result in results:
        if result.verdict is Verdict.FAILED:
            failure = replace(result, reason=f"{result.reason}{_describe_launch(case)}")
            break
        if result.verdict is Verdict.VERIFIED:
            agreed.append((case, result))
        else:
            inconclusive.append(result)
    covered_sites = {index for case, _ in agreed for index in case.covered_sites}
    coverage = SiteCoverage(
        len(kernel.rewrite_sites),
        tuple(label for index, label in enumerate(kernel.rewrite_sites) if index not in covered_sites),
    )
    verdict, reason, representative = _decide_verdict(
        kernel, coverage, [item for _, item in agreed], inconclusive, failure
    )
    comparison = representative.comparison if representative else None
    comparisons = (comparison, *(item.comparison for _, item in agreed))
    references = dict.fromkeys(item.reference for item in comparisons if item)
    return KernelResult(
        kernel.traits.name,
        verdict,
        reason,
        reference="; ".join(item.rpartition(", driver ")[0] for item in references),
        launches=len(agreed),
        places=coverage,
        tolerance=str(comparison.tolerance) if comparison else "",
        warnings=kernel.warnings,
        notes=(
            *kernel.notes,
            *_collect_notes(
                [item for _, item in agreed], [item for item in inconclusive if item is not representative]
            ),
        ),
        mismatch=comparison.mismatch if comparison else None,
        slice=comparison.slice if comparison else None,
        snippet=kernel.snippet if verdict is Verdict.UNVERIFIED else "",
    )


def _decide_verdict(
    kernel: RecordedKernel,
    coverage: SiteCoverage,
    agreed: list[CaseResult],
    inconclusive: list[CaseResult],
    failure: CaseResult | None,
) -> tuple[Verdict, str, CaseResult | None]:
    """Return the kernel's verdict, its reason, and the case result that shows it best."""
    first = agreed[0] if agreed else None
    if failure:
        return Verdict.FAILED, failure.reason, failure
    if kernel.unverified_reason:
        return Verdict.UNVERIFIED, kernel.unverified_reason, first
    # An excused launch is tolerated, unless most launches are excused or its mismatch is large.
    decisive_results = (
        result
        for result in inconclusive
        if result.prevents_verification
        or (result.comparison and (result.comparison.has_large_mismatch or kernel.traits.approximate))
    )
    decisive = next(decisive_results, None)
    if decisive or (inconclusive and (coverage.missed or len(inconclusive) > len(agreed))):
        return Verdict.UNVERIFIED, (decisive or inconclusive[0]).reason, decisive or inconclusive[0]
    if coverage.missed or not first:
        return Verdict.UNVERIFIED, f"{coverage}; describe a launch that executes all of them", first
    error = max(result.comparison.max_error for result in agreed if result.comparison)
    closeness = f"within {error:.2g}" if error else "exactly"
    parts = [f"{len(agreed)} {'launches agree' if len(agreed) > 1 else 'launch agrees'} {closeness}"]
    if kernel.traits.approximate:
        parts = [f"approximate: {parts[0]}"]
    parts += [str(coverage)] * bool(coverage.total)
    return Verdict.VERIFIED, "; ".join(parts), max(agreed, key=_get_max_error)


def _get_max_error(result: CaseResult) -> float:
    return result.comparison.max_error if result.comparison else 0


def _collect_notes(agreed: list[CaseResult], inconclusive: list[CaseResult]) -> list[str]:
    comparisons = [item.comparison for item in agreed if item.comparison]
    notes = [item.reason for item in agreed if item.reason][:1]
    if excused := sum(item.excused_count for item in comparisons):
        total = sum(item.written_count for item in comparisons)
        notes.append(f"{excused} of {total} values differ only within their sensitivity to rounding errors")
    if undefined := sorted(set().union(*(item.undefined_arguments for item in comparisons))):
        notes.append(
            f"values of {', '.join(undefined)} that come from {UNDEFINED_VALUE_CAUSES} were not compared"
        )
    if inconclusive:
        notes.append(f"{len(inconclusive)} of the launches were inconclusive: {inconclusive[0].reason}")
    return notes


def _describe_launch(case: Case) -> str:
    formats = dict.fromkeys(str(image.format) for image in case.launch.images.values())
    size = " x ".join(map(str, case.launch.global_size))
    return f" (global size {size}{''.join(f', {format_}' for format_ in formats)})"


def apply_hazards(
    result: KernelResult,
    kernel: RecordedKernel,
    output_hazards: Sequence[Finding] | None,
    original_hazards: Sequence[Finding] | None,
) -> KernelResult:
    """Return `result` revised by Oclgrind's findings, which are None for a program that it could not run.

    Equal results on a CPU do not rule out a race or an invalid read.
    """
    if output_hazards is None:
        return replace(result, notes=(*result.notes, "the output was not checked for races and bad accesses"))
    if any(finding.hazard is Hazard.ALIGNMENT for finding in original_hazards or ()):
        # The inputs were not chosen to avoid the original's own misaligned accesses.
        output_hazards = [finding for finding in output_hazards if finding.hazard is not Hazard.ALIGNMENT]
    if not output_hazards:
        return result
    reason = f"the output has {output_hazards[0]}"
    if original_hazards == ():
        return replace(result, verdict=Verdict.FAILED, reason=f"{reason}, and the original does not")
    return replace(result, verdict=Verdict.UNVERIFIED, reason=reason, snippet=kernel.snippet)
