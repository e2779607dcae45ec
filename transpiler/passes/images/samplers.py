"""Decides which samplers become integers, and which reads are emulated by polyfills."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...analysis.alias_sets import AliasSet, ImageOperation, find_handle_assignments
from ...model.plan import ImageStorage
from ...rewrite.edits import LoweringCause
from ...semantics.analysis import Analysis
from ...semantics.symbols import Variable
from ...semantics.types import SAMPLER
from ...syntax import tree
from ...targets.features import Quirk
from ...targets.target import Target
from .modes import SamplerModes, find_missing_feature, find_undefined_read
from .storage import ImageLowering

UNDEFINED_SAMPLER_CAUSE = LoweringCause(
    "undefined-samplers", exact=False, reason="the specification leaves such a read undefined"
)


@dataclass
class SamplingPlan:
    """The samplers and reads to emulate, each with its cause."""

    emulated_samplers: dict[Variable, LoweringCause] = field(default_factory=dict)
    """The sampler variables that become integers."""
    emulated_reads: dict[tree.Call, LoweringCause] = field(default_factory=dict)
    """The reads that polyfills perform."""
    sampler_values: dict[tree.Expression, LoweringCause | None] = field(default_factory=dict)
    """Each expression that supplies a sampler to a read or a variable, with a cause if it must be an
    integer.
    """


class SamplerModeAnalysis:
    """Finds the modes that each sampler may have at run time. In a result, None means unknown modes."""

    def __init__(self, analysis: Analysis, alias_sets: Mapping[Variable, AliasSet]) -> None:
        self._analysis, self._alias_sets = analysis, alias_sets
        self._modes_by_alias_set: dict[AliasSet, list[SamplerModes | None]] = {}

    def get_alias_set(self, sampler: tree.Expression) -> AliasSet | None:
        """Return the alias set of the variable that `sampler` names, or None if it has none."""
        variable = self._analysis.get_variable(sampler)
        return self._alias_sets.get(variable) if variable else None

    def find_modes(self, sampler: tree.Expression) -> list[SamplerModes | None]:
        """Return the modes that the expression `sampler` may have."""
        alias_set = self.get_alias_set(sampler)
        return (
            self.find_alias_set_modes(alias_set) if alias_set else [evaluate_sampler(self._analysis, sampler)]
        )

    def find_alias_set_modes(self, alias_set: AliasSet) -> list[SamplerModes | None]:
        """Return the modes of all values that reach `alias_set`, including None if the host supplies one."""
        if alias_set not in self._modes_by_alias_set:
            source_modes = dict.fromkeys(
                evaluate_sampler(self._analysis, source) for source in alias_set.other_sources
            )
            self._modes_by_alias_set[alias_set] = (
                [*source_modes, None] if alias_set.kernel_parameters or not source_modes else [*source_modes]
            )
        return self._modes_by_alias_set[alias_set]


def evaluate_sampler(analysis: Analysis, sampler: tree.Expression) -> SamplerModes | None:
    """Return the modes of the expression `sampler`, or None if it is not a constant."""
    value = analysis.evaluate_scalar(sampler)
    return SamplerModes(value) if isinstance(value, int) else None


def find_sampled_reads(analysis: Analysis) -> list[ImageOperation]:
    """Return the image reads that take a sampler."""
    return [
        ImageOperation(*read)
        for read in analysis.get_builtin_calls("image-read")
        if len(read[0].arguments) == 3
    ]


def should_repair_samplers(target: Target) -> bool:
    """Return whether undefined sampler reads are rewritten to a defined meaning for `target`."""
    return Quirk.STRICT_COMPILER in target.quirks


def plan_sampling(
    analysis: Analysis,
    alias_sets: Mapping[Variable, AliasSet],
    lowerings: Mapping[Variable, ImageLowering],
    target: Target,
) -> SamplingPlan:
    """Return the samplers and reads to emulate on `target`, given the image `lowerings`.

    An alias set of samplers is lowered as a whole. A constant sampler is lowered if `target` lacks its modes,
    or if no native read uses it.
    """
    mode_analysis, reads = SamplerModeAnalysis(analysis, alias_sets), find_sampled_reads(analysis)
    read_causes = {
        read.call: _find_emulation_cause(analysis, read, mode_analysis, lowerings, target) for read in reads
    }
    alias_set_causes: dict[AliasSet | None, LoweringCause | None] = {}
    for alias_set in dict.fromkeys(
        alias_set for variable, alias_set in alias_sets.items() if variable.type is SAMPLER
    ):
        causes = [
            _find_missing_feature_cause(mode_analysis.find_alias_set_modes(alias_set), target),
            *(read_causes.get(call) for call, _ in alias_set.operations),
        ]
        alias_set_causes[alias_set] = next(filter(None, causes), None)

    sampling = SamplingPlan(
        {
            variable: cause
            for variable, alias_set in alias_sets.items()
            if (cause := alias_set_causes.get(alias_set))
        }
    )
    for call, read_cause in read_causes.items():
        cause = read_cause or alias_set_causes.get(mode_analysis.get_alias_set(call.arguments[1]))
        sampling.sampler_values[tree.strip_parentheses(call.arguments[1])] = cause
        if cause:
            sampling.emulated_reads[call] = cause
    for value, receiver in find_handle_assignments(analysis):
        if receiver.type is SAMPLER:
            sampling.sampler_values[tree.strip_parentheses(value)] = sampling.emulated_samplers.get(receiver)
    # Iterate in reverse, as one constant may initialize a later one.
    for variable in reversed(analysis.variables):
        if variable.type is SAMPLER and variable.initializer and variable not in alias_sets:
            use_causes = [sampling.sampler_values.get(use) for use in variable.uses]
            cause = _find_missing_feature_cause(mode_analysis.find_modes(variable.initializer), target)
            if cause := cause or (use_causes[0] if use_causes and all(use_causes) else None):
                sampling.emulated_samplers[variable] = sampling.sampler_values[
                    tree.strip_parentheses(variable.initializer)
                ] = cause
    return sampling


def _find_emulation_cause(
    analysis: Analysis,
    read: ImageOperation,
    mode_analysis: SamplerModeAnalysis,
    lowerings: Mapping[Variable, ImageLowering],
    target: Target,
) -> LoweringCause | None:
    """Return why `read` must be emulated, or None if the device can perform it."""
    image, possible_modes = (
        analysis.get_variable(read.call.arguments[0]),
        mode_analysis.find_modes(read.call.arguments[1]),
    )
    if should_repair_samplers(target) and any(
        modes and find_undefined_read(modes, read.builtin) for modes in possible_modes
    ):
        return UNDEFINED_SAMPLER_CAUSE
    if image and image in lowerings and lowerings[image].storage is ImageStorage.BUFFER:
        return lowerings[image].cause
    return _find_missing_feature_cause(possible_modes, target)


def _find_missing_feature_cause(
    possible_modes: list[SamplerModes | None], target: Target
) -> LoweringCause | None:
    """Return a cause if `target` lacks a feature that one of `possible_modes` requires, else None."""
    feature = next(filter(None, (find_missing_feature(modes, target) for modes in possible_modes)), None)
    return LoweringCause(feature) if feature else None
