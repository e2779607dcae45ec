"""Selects the fastest candidate for each kernel from a table of timings."""

import math
from collections.abc import Mapping, Sequence

from .candidates import Candidate
from .timing import Times

NOISE_THRESHOLD = 0.05
"""The relative difference below which two timings count as equal."""


def is_faster(default: float, other: float) -> bool:
    """Return whether the time `other` is below `default` by more than the noise threshold."""
    return other < default * (1 - NOISE_THRESHOLD)


def is_slower(default: float, other: float) -> bool:
    """Return whether the time `other` is above `default` by more than the noise threshold."""
    return other > default * (1 + NOISE_THRESHOLD)


def select_fastest(candidates: Sequence[Candidate], times: Times) -> dict[str, Candidate]:
    """Return the fastest of `candidates` for each kernel in `times` that one of them makes faster.

    Software filtering applies to the whole file, so it is selected only if the kernels gain together.
    """
    hardware = _select_indices(
        [i for i, candidate in enumerate(candidates) if not candidate.filters_in_software], times
    )
    software = _select_indices(range(len(candidates)), times)
    uses_software = any(candidates[index].filters_in_software for index in software.values())
    time_ratio = math.prod(
        times[name][software.get(name, 0)] / times[name][hardware.get(name, 0)] for name in times
    )
    selected = software if uses_software and is_faster(1, time_ratio) else hardware
    return {name: candidates[index] for name, index in selected.items()}


def _select_indices(indices: Sequence[int], times: Times) -> Mapping[str, int]:
    """Return, by kernel name, the first of `indices` within noise of the fastest, if it beats the default.

    Candidates are ordered from the simplest, so the first one is preferred.
    """
    selected = {}
    for name, seconds in times.items():
        fastest = min(seconds[index] for index in indices)
        index = next(index for index in indices if not is_slower(fastest, seconds[index]))
        if is_faster(seconds[0], seconds[index]):
            selected[name] = index
    return selected
