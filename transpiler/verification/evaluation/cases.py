"""Generates a kernel's test cases: launches, each with the outputs of the original."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from ...translation import Translation
from ..execution.findings import Hazard
from ..execution.programs import Programs
from ..inference.kernels import KernelInfo
from ..inputs import unverified, variations
from ..inputs.captured import SearchSet
from ..inputs.descriptions import LaunchDescription, format_snippet
from ..inputs.observer import Observer
from ..inputs.search import Candidate, Search
from ..inputs.specs import InputSpec
from ..launches import Launch
from ..model import Format
from ..records import Case, RecordedKernel
from ..reference.probes import Probes
from ..traits import KernelTraits
from .oracle import Oracle

_SWEEP_STEPS_PER_FILE = 48
_MAX_ELEMENT_BYTES = 1 << 26
"""The limit on one element of every argument together, which is the smallest possible launch."""


def assign_sweep_steps(translation: Translation, kernel_index: int) -> range:
    """Return the format sweep steps of the kernel at `kernel_index`. A file's kernels share their
    polyfills.
    """
    step_count = max(math.ceil(_SWEEP_STEPS_PER_FILE / len(translation.kernels)) * translation.changed, 2)
    return range(kernel_index * step_count, (kernel_index + 1) * step_count)


class CaseGenerator:
    def __init__(self, programs: Programs, probes: Probes, info: KernelInfo, file: str) -> None:
        self._programs, self._info, self._file = programs, info, file
        self._observer = Observer(programs, info)
        self._oracle = Oracle(programs, probes, info.traits)
        self._cases: list[Case] = []
        self._rejection_reasons: list[str] = []

    def generate_cases(self, descriptions: Sequence[LaunchDescription], sweep: range) -> RecordedKernel:
        """Return the kernel's recorded cases, from `descriptions`, inferred launches and the
        `sweep` steps.
        """
        if reason := _check_element_sizes(self._info.traits):
            return RecordedKernel(self._info.traits, unverified_reason=reason)
        search_set = SearchSet(self._observer, self._info)
        search_set.run_searches(descriptions)
        searches = search_set.completed
        for search in searches:
            for candidate in search.accepted:
                self._add_case(
                    candidate,
                    search.builder.description,
                    uses_generic_build=self._needs_generic_build(candidate.launch),
                )
        has_real_sizes = any(entry.is_captured and entry.accepted for entry in searches)
        reasons = (
            self._find_unverified_reason(entry, checks_large_launch=not has_real_sizes) for entry in searches
        )
        unverified_reason, launch = next(filter(None, reasons), ("", None))
        inferred = [entry for entry in searches if not entry.is_captured]
        for search in inferred[:1] if self._cases and not unverified_reason else ():
            for candidate in self._generate_sweep_candidates(search, sweep):
                self._add_case(
                    candidate, search.builder.description, uses_generic_build=True, checks_determinism=False
                )
        launch = launch or (searches[0].accepted or searches[0].candidates)[0].launch
        return RecordedKernel(
            msgspec.structs.replace(
                self._info.traits,
                is_expensive=self._observer.is_expensive,
                undefined_behavior=self._describe_undefined_behavior(),
            ),
            tuple(self._cases),
            tuple(site.label for site in self._info.coverage_points),
            unverified_reason,
            self._collect_notes(),
            format_snippet(self._file, self._info.traits, launch),
            (
                *dict.fromkeys(search_set.discard_reasons),
                *(() if unverified_reason else _describe_discarded_inputs(searches)),
            ),
        )

    def _find_unverified_reason(
        self, search: Search, *, checks_large_launch: bool
    ) -> tuple[str, Launch] | None:
        """Return why the kernel cannot be verified and a launch that shows it, or None."""
        reason = unverified.find_unverified_reason(
            search, self._observer, self._info, checks_large_launch=checks_large_launch
        )
        if reason or self._cases:
            return reason
        return (
            f"{self._rejection_reasons[0]}{self._describe_fallback_checks(search.accepted[0].launch)}",
            search.candidates[0].launch,
        )

    def _describe_undefined_behavior(self) -> str:
        """Return the kernel's undefined behavior. Without the trace, an image with mixed pixel types counts
        too.
        """
        for index, use in () if self._observer.runs_traced else self._info.usage.images.items():
            if len(set(use.suffixes)) > 1:
                name = self._info.kernel.parameters[index].name
                return f"{name} is used as an image of several pixel types; describe a launch for each"
        return self._info.traits.undefined_behavior

    def _add_case(
        self,
        candidate: Candidate,
        description: LaunchDescription,
        *,
        uses_generic_build: bool,
        checks_determinism: bool = True,
    ) -> None:
        """Run the original on `candidate`, and record the case or the reason why there is none."""
        references = self._programs.devices.references
        with self._programs.runner.override_timeout(description.timeout):
            case = self._oracle.create_case(
                candidate.launch, description.tolerance, references, checks_determinism=checks_determinism
            )
        if isinstance(case, str):
            self._rejection_reasons.append(case)
            return
        sites = enumerate(self._info.coverage_points)
        covered_sites = tuple(index for index, site in sites if site.mark in candidate.observation.marks)
        self._cases.append(
            replace(
                case,
                uses_generic_build=uses_generic_build,
                covered_sites=covered_sites,
                timeout=description.timeout,
            )
        )

    def _needs_generic_build(self, launch: Launch) -> bool:
        """Return whether `launch` mixes formats in a large file, where a specialized build would cost too
        much.
        """
        formats = {image.format for image in launch.images.values()}
        return len(formats) > 1 and not self._programs.is_small and not launch.is_large

    def _generate_sweep_candidates(self, search: Search, steps: range) -> Iterator[Candidate]:
        """Yield useful variants of the launches of `search` with the formats and samplers of `steps`."""
        first, seen = search.accepted[0], {candidate.launch for candidate in search.accepted}
        if not first.launch.images or first.launch.is_large or self._observer.is_slow:
            return
        for step in steps:
            parent = search.accepted[step // 2 % len(search.accepted)]
            spec = variations.apply_sweep_step(search.builder, parent.spec, step)
            launch = search.builder.build_launch(spec)
            if launch in seen or not self._oracle.drivers.supports_formats(launch):
                continue
            seen.add(launch)
            specs = (spec, replace(spec, distribution=first.spec.distribution))
            usable = next(
                (option for option in specs if not self._may_store_nan(search, option, parent)), None
            )
            if usable and (candidate := search.try_variant(usable, parent)).observation.is_useful:
                yield candidate

    def _may_store_nan(self, search: Search, spec: InputSpec, parent: Candidate) -> bool:
        """Return whether `spec` may store NaN in a normalized format. That should store 0, but few drivers
        do.
        """
        parameters = self._info.traits.parameters
        float_formats = {
            index: Format("RGBA", "FLOAT") if parameters[index].writable and format_.normalized else format_
            for index, format_ in spec.formats.items()
        }
        if float_formats == spec.formats:
            return False
        return (
            search.try_variant(replace(spec, formats=float_formats), parent).observation.non_finite_count > 0
        )

    def _describe_fallback_checks(self, launch: Launch) -> str:
        """Run the output alone on `launch`, as the original gives no results, and describe what that
        showed.
        """
        output, device = self._programs.output, self._programs.devices.device
        first, second = (output.run(device, self._info.traits.name, launch) for _ in range(2))
        if first.failure_kind or second.failure_kind:
            return ""
        determinism = "with equal results" if first.outputs == second.outputs else "with differing results"
        hazard_note = ", and Oclgrind found no race or bad access in it" * (
            self._oracle.find_hazards(output, launch) == ()
        )
        return f"; instead, the output was built and run twice {determinism}{hazard_note}"

    def _collect_notes(self) -> tuple[str, ...]:
        notes = [*self._info.deviations, *self._oracle.skipped_drivers.values()]
        if self._observer.unchecked_reason:
            notes.append(
                "the original's races and accesses were not checked: "
                f"Oclgrind {self._observer.unchecked_reason}"
            )
        return tuple(dict.fromkeys(notes))


def _check_element_sizes(traits: KernelTraits) -> str:
    """Return a message if the arguments' elements exceed `_MAX_ELEMENT_BYTES`, or else an empty string."""
    sizes = {parameter.name: parameter.layout.size for parameter in traits.parameters if parameter.layout}
    if sum(sizes.values()) <= _MAX_ELEMENT_BYTES:
        return ""
    names = " and ".join(name for name, size in sizes.items() if size * len(sizes) > _MAX_ELEMENT_BYTES)
    return f"one element of {names} takes over {_MAX_ELEMENT_BYTES >> 20} MiB, the most that clport verifies"


def _describe_discarded_inputs(searches: Sequence[Search]) -> tuple[str, ...]:
    """Return a warning for the first fault of each kind. Invalid coordinates and formats are the inputs'
    fault.
    """
    faults: dict[Hazard, str] = {}
    for candidate in (candidate for search in searches for candidate in search.candidates):
        for finding in candidate.observation.findings[:1]:
            if finding.hazard not in (Hazard.COORDINATE, Hazard.FORMAT):
                faults.setdefault(
                    finding.hazard, f"some inputs were discarded, because on them the original has {finding}"
                )
    return tuple(faults.values())
