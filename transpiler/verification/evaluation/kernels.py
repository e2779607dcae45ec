"""Checks one kernel's cases on the output itself and through its glue."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..execution.hosts.glues import Glue
from ..execution.programs import Build, Programs
from ..records import Case, RecordedKernel
from ..reference.probes import Probes
from ..results import KernelResult, Verdict
from . import verdicts
from .collector import EvidenceCollector
from .oracle import Oracle
from .rules import CaseResult, classify_result


class KernelChecker:
    def __init__(
        self, programs: Programs, probes: Probes, kernel: RecordedKernel, *, is_modified: bool = False
    ) -> None:
        """`is_modified` says that the output differs from the one that the cases were recorded with."""
        self._programs, self._kernel, self._is_modified = programs, kernel, is_modified
        self._oracle = Oracle(programs, probes, kernel.traits)
        self._collector = EvidenceCollector(self._oracle, is_modified=is_modified)

    def check_output(self, glues: Sequence[Glue] = ()) -> KernelResult:
        """Run all cases on the output, and the first one through each of `glues`. Return the kernel's
        result.
        """
        programs, kernel = self._programs, self._kernel
        if build_failure := self._check_build(programs.output):
            return build_failure
        result = verdicts.combine_case_results(
            kernel, ((case, self._check_output_case(case)) for case in kernel.cases)
        )
        if result.verdict is Verdict.VERIFIED and (
            self._is_modified or programs.original is not programs.output
        ):
            result = self._check_hazards(result)
        # Any other formats would cost the glue another build.
        glue_cases = [case for case in kernel.cases if not case.uses_generic_build][:1]
        for glue in glues if glue_cases else ():
            if result.verdict is not Verdict.FAILED:
                result = self._apply_glue_check(result, glue, glue_cases)
        return result

    def check_glue(self, glue: Glue, cases: Iterable[Case]) -> KernelResult:
        """Run `cases` through `glue`, and return the kernel's result."""
        result = self._check_glue_build(glue) or verdicts.combine_case_results(
            self._kernel, self._check_glue_cases(glue, cases)
        )
        return _attribute_to_glue(result, glue)

    def _apply_glue_check(self, result: KernelResult, glue: Glue, cases: Iterable[Case]) -> KernelResult:
        """Run `cases` through `glue`, and return the output's own `result` revised by their results."""
        if build_failure := self._check_glue_build(glue):
            if build_failure.verdict is Verdict.FAILED:
                return _attribute_to_glue(build_failure, glue)
            return result.add_skipped_glue([f"the {glue.host} glue was not run: {build_failure.reason}"])
        case_results = list(self._check_glue_cases(glue, cases))
        glue_result = verdicts.combine_case_results(self._kernel, case_results)
        if any(case_result.prevents_verification for _, case_result in case_results):
            is_worse = glue_result.verdict is Verdict.FAILED or result.verdict is Verdict.VERIFIED
            return _attribute_to_glue(glue_result, glue) if is_worse else result
        notes = [f"a launch also agrees through the {glue.host} glue"] if glue_result.launches else []
        return replace(result, notes=(*result.notes, *notes))

    def _check_glue_build(self, glue: Glue) -> KernelResult | None:
        """Return the kernel's result if `glue` does not compile or build the kernel, or None if it does."""
        if glue.error:
            name = self._kernel.traits.name
            return KernelResult(name, Verdict.FAILED, f"it does not compile:\n{glue.error}")
        return self._check_build(glue.builds[0][0]) and self._check_build(glue.builds[-1][0])

    def _check_build(self, build: Build) -> KernelResult | None:
        """Return the kernel's result if `build` fails to build, or None if it builds."""
        device = self._programs.devices.device
        outcome = build.run(device, self._kernel.traits.name, None)
        return verdicts.classify_build_failure(
            self._kernel.traits, outcome, device.name, self._programs.list_missing_features(device)
        )

    def _check_output_case(self, case: Case) -> CaseResult:
        """Check `case` on the output. A bad result of the unoptimized generic build is rechecked on
        optimized ones.
        """
        programs = self._programs
        if not case.uses_generic_build or programs.generic is programs.output:
            return self._check_case(case, programs.output)
        if not (result := self._check_case(case, programs.generic)).prevents_verification:
            return result
        # Drivers are least reliable without optimization, so the builds that users get decide.
        result = self._check_case(case, programs.output)
        return result if result.prevents_verification else self._check_case(case, programs.optimized_generic)

    def _check_glue_cases(self, glue: Glue, cases: Iterable[Case]) -> Iterator[tuple[Case, CaseResult]]:
        """Yield the result of each of `cases` through `glue`, with image handles and then with native
        images.
        """
        for case in cases:
            for builds in list(zip(*glue.builds, strict=True))[: 1 + case.launch.has_image_objects]:
                for build in builds:
                    if not (result := self._check_case(case, build)).prevents_verification:
                        break
                yield case, result

    def _check_case(self, case: Case, build: Build) -> CaseResult:
        with self._programs.runner.override_timeout(case.timeout):
            return classify_result(self._collector.collect_evidence(case, build))

    def _check_hazards(self, result: KernelResult) -> KernelResult:
        """Return `result` revised by the hazards that Oclgrind finds in the output on the first case."""
        programs, case = self._programs, self._kernel.cases[0]
        output_hazards = self._oracle.find_hazards(
            programs.generic if case.uses_generic_build else programs.output, case.launch
        )
        original_hazards = (
            self._oracle.find_hazards(programs.original, case.launch) if output_hazards else None
        )
        return verdicts.apply_hazards(result, self._kernel, output_hazards, original_hazards)


def _attribute_to_glue(result: KernelResult, glue: Glue) -> KernelResult:
    return replace(result, reason=f"through the {glue.host} glue: {result.reason}", host=glue.host)
