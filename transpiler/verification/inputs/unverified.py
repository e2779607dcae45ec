"""Explains why the launches that a search found cannot verify a kernel."""

from ..execution.findings import Finding, Hazard
from ..inference.kernels import KernelInfo
from ..launches import Launch
from .descriptions import LaunchDescription
from .observer import Observer
from .search import Search

_ADVICE = {
    Hazard.RACE: "add a barrier or an atomic operation, or describe a launch in which it cannot happen",
    Hazard.OVERWRITE: "describe a launch in which each work-item writes its own element",
    Hazard.FORMAT: "describe the formats that it is meant for",
    Hazard.DIVERGENCE: "describe a launch in which all work-items of a group reach it",
}


def find_unverified_reason(
    search: Search, observer: Observer, info: KernelInfo, *, checks_large_launch: bool
) -> tuple[str, Launch] | None:
    """Return why `search` leaves the kernel unverified and a launch that shows it, or None."""
    first = search.candidates[0].launch
    subject = "the original" if observer.runs_original else "the output"
    if finding := search.find_unexplained_fault() or _find_race_in_small_launch(search, observer, info):
        faulty_launches = (
            candidate.launch for candidate in search.candidates if finding in candidate.observation.findings
        )
        return _describe_fault(subject, finding), next(faulty_launches, first)
    if checks_large_launch and (overflow := search.find_local_array_overflow()):
        launch, finding = overflow
        size = " x ".join(map(str, launch.global_size))
        advice = "index it by the position in the work-group, or describe the largest launch that it gets"
        return f"on {size} work-items {subject} has {finding}; {advice}", first
    return None if search.accepted else (_explain_no_useful_launch(search, info, subject), first)


def _find_race_in_small_launch(search: Search, observer: Observer, info: KernelInfo) -> Finding | None:
    """Return a race in a small launch if the described one is too large for race detection."""
    if not search.candidates[0].launch.is_large or search.is_captured:
        return None
    small = LaunchDescription(local_size=search.builder.description.local_size)
    finding = Search.run(observer, info, small, explore=False).find_unexplained_fault()
    return finding if finding and finding.hazard is Hazard.RACE else None


def _explain_no_useful_launch(search: Search, info: KernelInfo, subject: str) -> str:
    observations = [candidate.observation for candidate in search.candidates]
    if not any(entry.writable for entry in info.traits.parameters):
        return "it has no argument that it could write to, so there is nothing to compare"
    if not info.usage.has_stores:
        return f"{subject} never stores to a buffer or an image, so there is nothing to compare"
    if any(entry.is_clean and entry.non_finite_count for entry in observations):
        return f"{subject} wrote little but NaN or infinity; describe inputs for which it computes numbers"
    if any(entry.is_clean for entry in observations):
        return (
            f"{subject} left every value as it was in {len(observations)} launches, because no store ran or "
            "the stores cancel; describe one in which it changes something"
        )
    return observations[0].unsupported_reason or _describe_fault(subject, observations[0].findings[0])


def _describe_fault(subject: str, finding: Finding) -> str:
    advice = _ADVICE.get(finding.hazard, "if its inputs were the cause, describe valid ones")
    return f"{subject} has {finding}; {advice}"
