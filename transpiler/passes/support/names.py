"""Generates unique identifiers for the declarations that passes insert."""

from functools import cached_property
from itertools import chain, count

from ...semantics.analysis import Analysis


class NameGenerator:
    """Generates identifiers that collide with no identifier or macro of the program, nor with each other."""

    def __init__(self, analysis: Analysis) -> None:
        self._unit = analysis.unit

    def generate_name(self, base_name: str) -> str:
        """Reserve and return `base_name`, with a numeric suffix if it is already in use."""
        candidates = chain([base_name], (f"{base_name}_{number}" for number in count(2)))
        name = next(name for name in candidates if name not in self._used_names)
        self._used_names.add(name)
        return name

    @cached_property
    def _used_names(self) -> set[str]:
        return {*self._unit.distinct_texts, *(macro.name for macro in self._unit.macros)}
