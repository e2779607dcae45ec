"""Tunes one file: time the candidates, combine the winners, time that again, and verify it."""

import math
from collections.abc import Container
from dataclasses import replace

from ..model.plan import Kernel
from ..targets.discovery import Device
from ..targets.features import Feature
from ..verification.results import Verdict
from ..verification.verifier import Job, Verifier
from .candidates import Candidate, build_candidate, get_image_parameters, list_candidates
from .results import KernelTuning, TuningResult
from .selection import is_faster, is_slower, select_fastest
from .timing import Times, time_workloads
from .workloads import Workload, build_workload


def tune(job: Job, *, device: str | None = None, reference: str | None = None) -> TuningResult:
    """Return the fastest verified image storage for `job.translation`. Entries of its `Options.images` are
    kept.
    """
    default, candidates = job.translation, list_candidates(job.translation)
    if len(candidates) == 1:
        return TuningResult(default.name)
    kernel_names = [kernel.name for kernel in default.kernels if get_image_parameters(kernel)]
    with Verifier(device, reference) as verifier:
        tuning_device, searches = verifier.search_launches(job, kernel_names)
        tuner = _Tuner(job, verifier, tuning_device, candidates[0])
        if tuning_device.is_simulator:
            tuner.keep_default(kernel_names, "a simulator's times mean nothing")
            return tuner.build_result()
        tuner.keep_default(kernel_names, "no valid launch was found; describe one in the settings")
        workloads = filter(
            None, (build_workload(search, on_cpu=tuning_device.info.kind == "cpu") for search in searches)
        )
        tuner.select_verified(candidates, tuner.time_candidates(candidates, list(workloads)))
        return tuner.build_result()


class _Tuner:
    """The state of tuning one file: the workloads, the timings so far and the choice."""

    def __init__(self, job: Job, verifier: Verifier, device: Device, default: Candidate) -> None:
        self._job, self._verifier, self._device, self._default = job, verifier, device, default
        self._chosen = default
        self._workloads: list[Workload] = []
        self._timed: dict[tuple[Kernel, bool], list[float]] = {}
        self._findings: dict[str, KernelTuning] = {}

    def keep_default(self, kernel_names: list[str], reason: str) -> None:
        """Record that `kernel_names` keep their default lowering, for `reason`."""
        self._findings |= {name: KernelTuning(name, f"left as it is: {reason}") for name in kernel_names}

    def time_candidates(self, candidates: list[Candidate], workloads: list[Workload]) -> Times:
        """Time `candidates` on `workloads`, and return the timings of the kernels whose default could run."""
        self.keep_default(
            [workload.kernel_name for workload in workloads], "it did not run at full size; describe a launch"
        )
        times = {
            name: row
            for name, row in time_workloads(self._device, candidates, workloads).items()
            if math.isfinite(row[0])
        }
        self._workloads = [workload for workload in workloads if workload.kernel_name in times]
        self.keep_default(list(times), "nothing else is faster")
        return times

    def select_verified(self, candidates: list[Candidate], first_times: Times) -> None:
        """Combine the fastest `candidates`, excluding rejected ones until each changed kernel is verified and
        no slower.
        """
        while fastest := select_fastest(candidates, first_times):
            images = {
                key: choice
                for name, best in fastest.items()
                for key, choice in best.get_image_choices(name).items()
            }
            filters_in_software = any(best.filters_in_software for best in fastest.values())
            combined = build_candidate(
                self._default.translation, images, filters_in_software=filters_in_software
            )
            # The choices of others reach a kernel through a shared helper, or through the filter.
            pairs = zip(self._default.translation.kernels, combined.translation.kernels, strict=True)
            changed = [
                new for old, new in pairs if old != new or (filters_in_software and get_image_parameters(new))
            ]
            times = self._repeat_timing(combined, changed)
            rejections = _find_slow_kernels(fastest, changed, times) or self._find_unverified(
                combined, changed
            )
            if not rejections:
                self._chosen = combined
                self._findings |= {k.name: _describe_choice(k, combined, times[k.name]) for k in changed}
                return
            rejected_name, reason = next(iter(rejections.items()))
            for name in [name for name in fastest if name in rejections] or list(fastest):
                self.keep_default(
                    [name], rejections.get(name, f"it would change {rejected_name}, where {reason}")
                )
                for index, choice in enumerate(candidates[1:], 1):
                    if choice.get_kernel_key(name) == fastest[name].get_kernel_key(name):
                        first_times[name][index] = math.inf

    def build_result(self) -> TuningResult:
        without = (Feature.LINEAR_FILTER.value,) if self._chosen.filters_in_software else ()
        name, findings = self._default.translation.name, tuple(self._findings.values())
        return TuningResult(name, dict(self._chosen.images), without, findings, self._device.label)

    def _repeat_timing(self, combined: Candidate, kernels: list[Kernel]) -> Times:
        """Return the times of `kernels` under the default and under `combined`.

        Each lowering of a kernel is timed again only once. Otherwise noise would eventually reject every
        choice.
        """
        keys = {kernel.name: combined.get_kernel_key(kernel.name) for kernel in kernels}
        untimed = [
            workload
            for workload in self._workloads
            if workload.kernel_name in keys and keys[workload.kernel_name] not in self._timed
        ]
        for name, seconds in time_workloads(self._device, [self._default, combined], untimed).items():
            self._timed[keys[name]] = seconds
        return {name: self._timed[key] for name, key in keys.items() if key in self._timed}

    def _find_unverified(self, combined: Candidate, changed: list[Kernel]) -> dict[str, str]:
        """Verify `combined`, and return the reason for each kernel in `changed` that is not verified."""
        names = {kernel.name for kernel in changed}
        (result,) = self._verifier.verify([replace(self._job, translation=combined.translation)])
        return {
            kernel.name: f"the faster translation is {kernel.verdict}: {kernel.reason}"
            for kernel in result.kernels
            if kernel.name in names and kernel.verdict is not Verdict.VERIFIED
        }


def _find_slow_kernels(fastest: Container[str], changed: list[Kernel], times: Times) -> dict[str, str]:
    """Return the reason for each kernel in `changed` that `times` shows to be slower, or not faster as
    expected.
    """
    rejections = {}
    for name in (kernel.name for kernel in changed):
        if name not in times:
            rejections[name] = "it cannot be timed"
        elif not is_faster(*times[name]) if name in fastest else is_slower(*times[name]):
            rejections[name] = "a second timing showed no gain"
    return rejections


def _describe_choice(kernel: Kernel, chosen: Candidate, seconds: list[float]) -> KernelTuning:
    """Return the storage that `chosen` gives to each image of `kernel`, with the timings `seconds`."""
    descriptions = [
        f"{parameter.name} as {parameter.image.storage}" for parameter in kernel.parameters if parameter.image
    ]
    outcome = ", ".join(descriptions + ["software filter"] * chosen.filters_in_software)
    return KernelTuning(kernel.name, outcome, (seconds[0], seconds[1]))
