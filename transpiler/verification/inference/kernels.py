"""Extracts, for each kernel of a file, all that verification needs from its source."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from ...diagnostics import Location
from ...model.plan import Kernel, ParameterKind
from ...semantics import types
from ...semantics.symbols import Function
from ..reference.originals import Reference
from ..reference.printing import get_presumed_line
from ..reference.tracing import Region
from ..traits import ImageAccessSite, KernelTraits, ParameterTraits
from .arithmetic import analyze_arithmetic
from .fields import compute_layout
from .state import InferenceState
from .statements import KernelInterpreter
from .usage import Usage

_RELAXED_ULPS = 1024
"""About 1e-4 for a float, where the author's options let a compiler rearrange the arithmetic."""


class CoveragePoint(NamedTuple):
    """A rewrite site in a function's body, with the mark of its region."""

    mark: int
    label: str


@dataclass(frozen=True)
class KernelInfo:
    kernel: Kernel
    traits: KernelTraits
    usage: Usage
    coverage_points: tuple[CoveragePoint, ...]
    """The rewrite sites that this kernel can reach."""
    regions: Mapping[int, str]
    """The `file:line` at which each region that it can reach starts, by mark."""
    marks_by_line: Mapping[str, Collection[int]]
    """The marks of the regions that have code on each `file:line`."""
    deviations: tuple[str, ...]
    """Each way in which the reference differs from the author's text."""


class SourceInfo:
    def __init__(self, reference: Reference) -> None:
        self._reference, self._tracer, self._repairs = reference, reference.tracer, reference.samplers
        self._analysis = analysis = reference.analysis
        self._uncontracted_types = reference.uncontracted_types
        self._main_file_name = _get_base_name(reference.name)
        self._region_at: list[Region | None] = [None] * len(analysis.unit.tokens)
        for region in self._tracer.regions:
            first = region.start.first
            self._region_at[first : region.last + 1] = [region] * (region.last + 1 - first)
        self._tokens_by_line: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
        self._marks_by_line: defaultdict[str, set[int]] = defaultdict(set)
        for index, token in enumerate(analysis.unit.tokens):
            file, line = get_presumed_line(analysis.unit, token)
            self._tokens_by_line[_get_base_name(file), line].append(index)
            if enclosing_region := self._region_at[index]:
                self._marks_by_line[f"{file}:{line}"].add(enclosing_region.mark)
        self._site_starts = {call.first for call in self._tracer.sites}
        self._rewrite_sites = {
            index: location
            for location in reference.list_rewrite_sites()
            for index in self._find_rewritten_tokens(location)
        }

    def analyze_kernel(self, kernel: Kernel) -> KernelInfo:
        function = next(entry for entry in self._analysis.kernels if entry.name == kernel.name)
        called = self._analysis.find_reachable_functions([function])
        interpreter = KernelInterpreter(self._analysis, self._repairs.samplers)
        state = interpreter.state
        try:
            interpreter.interpret_kernel(function)
        # The partial usage is still a valid guess, but every rewrite site must count as reachable.
        except RecursionError:
            state.reached.update(
                node for entry in called if entry.definition for node in entry.definition.walk()
            )
        usage = state.hints.finalize_usage()
        usage.uses_work_groups |= any(
            parameter.kind is ParameterKind.LOCAL for parameter in kernel.parameters
        )
        usage.uses_work_groups &= usage.dimensions > 0
        regions = {
            entry.mark: state.get_location(entry.start)
            for entry in self._tracer.regions
            if entry.start in state.reached
        }
        redefined = self._repairs.undefined_reads & self._repairs.samplers.keys()
        repairs = [
            f"the sampler at {state.get_location(call)} is undefined; the reference ran with a valid one "
            "that means the same"
            for call in state.sites
            if call in redefined
        ]
        deviations = (*self._reference.deviations, *repairs[:1])
        traits = self._build_traits(kernel, function, called, state)
        return KernelInfo(
            kernel,
            traits,
            usage,
            self._find_coverage_points(regions),
            regions,
            self._marks_by_line,
            deviations,
        )

    def _build_traits(
        self, kernel: Kernel, function: Function, called: Collection[Function], state: InferenceState
    ) -> KernelTraits:
        reference, arithmetic = (
            self._reference,
            analyze_arithmetic(self._analysis, called, self._uncontracted_types),
        )
        undefined_functions = (
            entry.name for entry in self._analysis.functions if entry.call_sites and not entry.definition
        )
        return KernelTraits(
            kernel.name,
            tuple(
                _build_parameter_traits(kernel, function, index, state)
                for index in range(len(kernel.parameters))
            ),
            tuple(
                ImageAccessSite(
                    self._tracer.sites[call],
                    state.get_location(call),
                    *_sort_samplers(use.samplers, use.sampler_arguments),
                )
                for call, use in state.sites.items()
                if call in self._tracer.sites
            ),
            self._tracer.trace_size,
            ulps=_RELAXED_ULPS
            if reference.is_relaxed and arithmetic.precision != "half"
            else arithmetic.ulps,
            precision=arithmetic.precision,
            scheduling_builtin=arithmetic.scheduling_builtin,
            approximate=reference.is_approximate and arithmetic.uses_double,
            uses_half=arithmetic.uses_half,
            undefined_behavior=next(
                self._list_undefined_behavior(called, state), reference.unreliable_reason
            ),
            queries_formats=any(symbol.is_format for symbol in state.usage.hints),
            needs_double=reference.lacks_double and arithmetic.uses_double,
            sub_group_size=reference.sub_group_sizes.get(kernel.name, 0)
            * arithmetic.depends_only_on_sub_group_size,
            undefined_function=next(undefined_functions, ""),
        )

    def _list_undefined_behavior(self, called: Collection[Function], state: InferenceState) -> Iterator[str]:
        for call in state.sites:
            if call in self._repairs.undefined_reads and call not in self._repairs.samplers:
                yield f"the sampler at {state.get_location(call)} is undefined for that read; use a valid one"
        for call, builtin in self._analysis.get_builtin_calls("address-space"):
            if self._analysis.get_enclosing_function(call) in called:
                yield f"{builtin.name} has no reference: a CPU's driver takes a pointer to be in every space"

    def _find_coverage_points(self, marks: Collection[int]) -> tuple[CoveragePoint, ...]:
        points = []
        for index, location in sorted(self._rewrite_sites.items()):
            region = self._region_at[index]
            if region and region.mark in marks:
                file = _get_base_name(location.file)
                points.append(
                    CoveragePoint(
                        region.mark,
                        f"{'line ' if file == self._main_file_name else f'{file}:'}{location.line}",
                    )
                )
        return tuple(points)

    def _find_rewritten_tokens(self, location: Location) -> Iterable[int]:
        """Return one token per region changed at `location`, and for each later image call on its line.

        A lowering reports only its first change on a line.
        """
        unit, columns = self._analysis.unit, defaultdict(list)
        for index in self._tokens_by_line.get((_get_base_name(location.file), location.line), ()):
            columns[unit.locate(unit.tokens[index]).column].append(index)
        if not columns:
            return ()
        start = min(columns, key=lambda column: abs(column - location.column))
        first = [index for index in columns[start] if self._region_at[index]][:1]
        later = (index for column in columns if column >= start for index in columns[column])
        calls = [index for index in later if index in self._site_starts]
        return {self._region_at[index]: index for index in first + calls}.values()


def _build_parameter_traits(
    kernel: Kernel, function: Function, index: int, state: InferenceState
) -> ParameterTraits:
    parameter, type_ = kernel.parameters[index], function.parameters[index].type
    if parameter.kind in (ParameterKind.IMAGE, ParameterKind.SAMPLER):
        use = state.usage.images[index]
        return ParameterTraits(
            parameter.name, None, parameter.writable, *_sort_samplers(use.samplers, use.sampler_arguments)
        )
    if isinstance(type_, types.Pointer):
        type_ = type_.target if type_.target.size > 1 else state.cast_types.get(index, type_.target)
    return ParameterTraits(parameter.name, compute_layout(type_), parameter.writable)


def _sort_samplers(
    constants: Iterable[int], arguments: Iterable[int]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    return tuple(sorted(constants)), tuple(sorted(arguments))


@cache
def _get_base_name(file: str) -> str:
    """Return `file` without its directory. Lowerings and the reference name a header by different paths."""
    return PurePath(file).name
