"""Collect the variants of one source for its glue, storing the lines that they share once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from ..model.options import FAST_RELAXED_MATH, SINGLE_PRECISION_CONSTANTS, Options
from ..model.plan import Kernel, Plan
from ..model.variants import Condition, Variant, Weight, index_options_by_name
from ..targets.target import format_version

_MIN_RUN_LENGTH = 60
"""The minimum number of characters in a reused run of lines, since a reference to a run takes space too."""
_MAX_RUN_CANDIDATES = 16
_RESULT_CHANGING_FLAGS = (SINGLE_PRECISION_CONSTANTS, FAST_RELAXED_MATH)
"""A variant that was lowered under one of these flags is invalid for a build without it."""

OptionValues = Mapping[str, str | None]


class TranslatedOutput(Protocol):
    """The attributes of a translation that glue requires."""

    @property
    def name(self) -> str: ...
    @property
    def standalone(self) -> str: ...
    @property
    def plan(self) -> Plan: ...


class OutputWithOptions(TranslatedOutput, Protocol):
    @property
    def options(self) -> Options: ...


@dataclass(frozen=True)
class Bundle:
    """The variants of one source, each of which refers to runs of the shared `lines`."""

    name: str
    lines: tuple[str, ...]
    variants: tuple[Variant, ...]
    has_variants: bool = False
    """If false, there is a single variant, which is valid under any options that its plan allows."""

    @classmethod
    def from_output(cls, output: TranslatedOutput) -> "Bundle":
        """Return a bundle whose only variant is `output`."""
        lines = _split_lines(output.standalone)
        return cls(output.name, tuple(lines), (Variant("", output.plan, ((0, len(lines)),)),))

    @classmethod
    def from_variants(cls, outputs: Mapping[str, OutputWithOptions], common: Options) -> "Bundle":
        """Return the bundle of `outputs`, which are keyed by their option strings.

        Only the `common` options become defaults of a build. The others become the conditions that select a
        variant.
        """
        defaults = get_option_values(common)
        variant_values = [get_option_values(output.options) for output in outputs.values()]
        constrained_names = [
            {_get_macro_name(constraint.name) for constraint in output.plan.macro_constraints}
            for output in outputs.values()
        ]
        pool, variants = LinePool(), []
        for (options, output), values, constrained in zip(
            outputs.items(), variant_values, constrained_names, strict=True
        ):
            overridden = {name for name in constrained if values.get(name) != defaults.get(name)}
            required = overridden | {flag for flag in _RESULT_CHANGING_FLAGS if flag in values}
            weights = {
                name: Weight.MINOR
                for other_values in variant_values
                for name in _find_differing_names(other_values, defaults)
            }
            weights |= dict.fromkeys(
                weights.keys() & set(_RESULT_CHANGING_FLAGS).union(*constrained_names), Weight.DECISIVE
            )
            weights |= dict.fromkeys(required, Weight.REQUIRED)
            conditions = tuple(
                Condition(name, values.get(name), values.get(name) == defaults.get(name), weights[name])
                for name in sorted(weights)
            )
            defines = tuple(
                item for item in common.defines.items() if _get_macro_name(item[0]) not in overridden
            )
            plan = replace(output.plan, defines=defines)
            variants.append(
                Variant(options, plan, pool.add_text(_split_lines(output.standalone)), conditions)
            )
        return cls(next(iter(outputs.values())).name, tuple(pool.lines), tuple(variants), has_variants=True)

    def group_kernels_by_name(self) -> dict[str, list[Kernel]]:
        """Return, for each kernel name, the kernel's plan in each variant that has it."""
        kernels_by_name: dict[str, list[Kernel]] = {}
        for kernel in (kernel for variant in self.variants for kernel in variant.plan.kernels):
            kernels_by_name.setdefault(kernel.name, []).append(kernel)
        return kernels_by_name


def get_option_values(options: Options) -> OptionValues:
    """Return the macros, flags and language version of `options` by name, independent of order and
    spelling.
    """
    standard = [f"-cl-std=CL{format_version(options.std)}"] if options.std else []
    return index_options_by_name(options.defines, list(options.undefines), [*options.flags, *standard])


class LinePool:
    """A list of lines in which each added text is stored as a few runs, reusing those of earlier texts."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._indices_by_line: dict[str, list[int]] = {}

    def add_text(self, text: Sequence[str]) -> tuple[tuple[int, int], ...]:
        """Add the lines of `text`, and return the first index and the length of each run that spells it."""
        runs: list[tuple[int, int]] = []
        pooled_count, position = len(self.lines), 0
        while position < len(text):
            first, count = self._find_longest_run(text, position, pooled_count)
            if sum(map(len, text[position : position + count])) < _MIN_RUN_LENGTH:
                first, count = len(self.lines), 1
                self.lines.append(text[position])
            position += count
            if runs and sum(runs[-1]) == first:
                first, count = runs[-1][0], runs.pop()[1] + count
            runs.append((first, count))
        for index in range(pooled_count, len(self.lines)):
            self._indices_by_line.setdefault(self.lines[index], []).append(index)
        return tuple(runs)

    def _find_longest_run(self, text: Sequence[str], position: int, pooled_count: int) -> tuple[int, int]:
        """Return the start and length of the longest match for `text` at `position` in the first
        `pooled_count` lines.
        """

        def count_matching_lines(first: int) -> int:
            max_length = min(len(text) - position, pooled_count - first)
            return next(
                (n for n in range(max_length) if self.lines[first + n] != text[position + n]), max_length
            )

        runs = (
            (first, count_matching_lines(first))
            for first in self._indices_by_line.get(text[position], ())[:_MAX_RUN_CANDIDATES]
        )
        return max(runs, key=lambda run: run[1], default=(0, 0))


def _split_lines(text: str) -> list[str]:
    """Split `text` after each line feed, and at no other line break."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _find_differing_names(first: OptionValues, second: OptionValues) -> set[str]:
    return {name for name in {*first, *second} if first.get(name) != second.get(name)}


def _get_macro_name(head: str) -> str:
    return head.partition("(")[0]
