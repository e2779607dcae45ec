"""The test oracle: runs the original for expected results, and compares other results with them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from ...targets.discovery import Device
from ..execution.findings import Finding, parse_findings
from ..execution.programs import Build, Programs
from ..execution.protocol import FailureKind, RunOutcome
from ..launches import Launch, Outputs, Tolerance
from ..records import Case
from ..reference import trace
from ..reference.drivers import DriverConformance
from ..reference.probes import Probes, SamplingAccuracy, get_driver_identity
from ..traits import KernelTraits
from . import sensitivity, tolerances
from .comparison import Comparison, compare_outputs
from .tolerances import ErrorBounds


class Oracle:
    """The original of one kernel, on whichever devices run it."""

    def __init__(self, programs: Programs, probes: Probes, traits: KernelTraits) -> None:
        self.programs, self.traits = programs, traits
        self.drivers = DriverConformance(programs, probes, traits)
        self.skipped_drivers: dict[Device, str] = {}
        """The first fault of each driver that was rejected as a reference."""

    def create_case(
        self,
        launch: Launch,
        declared_tolerance: Tolerance | None,
        devices: Iterable[Device],
        *,
        checks_determinism: bool = True,
    ) -> Case | str:
        """Run the original on the first of `devices` that is conformant for `launch`. Return the case, or why
        not.
        """
        reasons = []
        for device in devices:
            accuracy = self.drivers.check_reference(device, launch)
            if isinstance(accuracy, str):
                reasons.append(accuracy)
                continue
            if accuracy.fault:
                reasons.append(f"the driver of {device.label} is at fault: {accuracy.fault}")
                self.skipped_drivers.setdefault(device, reasons[-1])
                continue
            first = self.programs.original.run(device, self.traits.name, launch)
            if first.failure_kind:
                reasons.append(self._describe_original_failure(device, first, launch))
                if first.failure_kind in (FailureKind.TIMEOUT, FailureKind.OVERRUN):
                    break
                continue
            tolerance = (
                declared_tolerance
                or tolerances.compute_cross_device_bounds(
                    self.traits, launch, first.outputs, accuracy
                ).tolerance
            )
            case = Case(
                launch, first.outputs, tolerance, get_driver_identity(device), bool(declared_tolerance)
            )
            return (checks_determinism and self.detect_nondeterminism(case, device)) or case
        return reasons[0] if reasons else "no device here runs the original"

    def detect_nondeterminism(self, case: Case, device: Device) -> str:
        """Run the original of `case` again, and describe how its results differ; return "" if they do not."""
        rerun = self.programs.original.run(device, self.traits.name, case.launch)
        if rerun.failure_kind:
            return self._describe_original_failure(device, rerun, case.launch)
        if rerun.outputs == case.expected or not (
            mismatch := self.compare_on_device(device, case, rerun.outputs).mismatch
        ):
            return ""
        cause = f" (it uses {self.traits.scheduling_builtin})" if self.traits.scheduling_builtin else ""
        return (
            f"two runs of the original differ{cause}: {mismatch.argument}{mismatch.coordinate} is "
            f"{mismatch.expected}, then {mismatch.actual}"
        )

    def get_error_bounds(self, device: Device, case: Case) -> ErrorBounds:
        """Return the error bounds for comparing the output and the original of `case`, both run on
        `device`.
        """
        if case.has_declared_tolerance:
            return ErrorBounds(case.tolerance)
        probed = case.reference == get_driver_identity(device) and self.drivers.check_reference(
            device, case.launch
        )
        accuracy = probed if isinstance(probed, SamplingAccuracy) else SamplingAccuracy()
        if self.traits.approximate:
            return tolerances.compute_cross_device_bounds(self.traits, case.launch, case.expected, accuracy)
        return tolerances.compute_same_device_bounds(self.traits, case.launch, accuracy)

    def compare_on_device(self, device: Device, case: Case, actual: Outputs) -> Comparison:
        """Compare `actual` with `case` within the bounds for two runs on `device`."""
        return self.compare_with_case(case, actual, self.get_error_bounds(device, case), device)

    def compare_with_case(
        self, case: Case, actual: Outputs, bounds: ErrorBounds, trace_device: Device | None
    ) -> Comparison:
        """Compare `actual` with `case`. If values differ, `trace_device` measures which of them may vary."""
        compare_with = partial(
            compare_outputs, self.traits, case.launch, case.expected, actual, bounds.tolerance
        )
        comparison, has_timed_out = compare_with(), False

        def run_traced(launch: Launch, fill: int, perturbation: Sequence[float]) -> Outputs | None:
            nonlocal has_timed_out
            if has_timed_out or not trace_device:
                return None
            budget = trace.compute_iteration_budget(trace_device, launch, self.programs.runner.timeout)
            traced = trace.append_trace_buffer(self.traits, launch, budget, fill, perturbation)
            outcome = self.programs.traced.run(trace_device, self.traits.name, traced)
            has_timed_out = outcome.failure_kind is FailureKind.TIMEOUT
            return (
                None
                if outcome.failure_kind or trace.has_exceeded_budget(outcome.outputs)
                else outcome.outputs
            )

        if trace_device and comparison.mismatch:
            comparison = sensitivity.compare_with_sensitivity(
                self.traits, case.launch, bounds, run_traced, compare_with
            )
        return replace(comparison, reference=case.reference, has_timed_out=has_timed_out)

    def find_hazards(self, build: Build, launch: Launch) -> tuple[Finding, ...] | None:
        """Return Oclgrind's findings in `build` on `launch`, or None if Oclgrind cannot run it."""
        simulator = self.programs.devices.simulator
        if not simulator or self.traits.is_expensive:
            return None
        outcome = build.run(simulator, self.traits.name, launch, allow_partial=True)
        return parse_findings(outcome.log, includes_alignment=True) or (None if outcome.failure_kind else ())

    def describe_failure(self, outcome: RunOutcome, build: Build, launch: Launch) -> str:
        """Describe the failed `outcome` of `build` as a predicate, such as "does not build: ..."."""
        if outcome.failure_kind is FailureKind.BUILD:
            return f"does not build: {outcome.detail}"
        if outcome.failure_kind is FailureKind.UNSUPPORTED:
            return f"cannot run: the device {outcome.detail}"
        text = (
            f"does not run: {outcome.detail}"
            if outcome.failure_kind is FailureKind.LAUNCH
            else outcome.detail
        )
        hazards = outcome.failure_kind is not FailureKind.TIMEOUT and self.find_hazards(build, launch)
        return f"{text}; Oclgrind finds {hazards[0]}" if hazards else text

    def _describe_original_failure(self, device: Device, outcome: RunOutcome, launch: Launch) -> str:
        return (
            f"on {device.name} the original {self.describe_failure(outcome, self.programs.original, launch)}"
        )
