"""Evaluates `#if` conditions with the device's own compiler, to replace the assumptions of
`compiler_macros.py`.

It builds a probe program with one empty kernel under each condition. The kernels that exist show which
conditions are true.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from ...support.cache import mark_uncacheable
from ..unit import PreprocessedUnit
from .compiler_macros import NUMERIC_MACROS

_PROBED_BIT_COUNT = 12


@dataclass(frozen=True)
class ProbeResults:
    """What probe builds have shown about the device's compiler so far."""

    build: Callable[[str], Collection[str]] | None = None
    """Builds a source and returns its kernels' names, or none if the build fails. None disables probing."""
    conditions: dict[str, bool] = field(default_factory=dict)
    """The value of each probed `CompilerQuery.condition`."""
    numeric_macros: dict[str, str] = field(default_factory=dict)
    """The values of the compiler's integer macros that the source uses."""

    def disable_probing(self) -> "ProbeResults":
        """Return a copy that has the same results and builds no further probes."""
        return replace(self, build=None)

    def probe_unit(self, unit: PreprocessedUnit) -> bool:
        """Probe the conditions and integer macros of `unit` that have no result yet.

        Return True if an assumption was wrong, so that the source must be preprocessed again.
        """
        if not self.build:
            return False
        header_guards = {f"defined({macro.name})" for macro in unit.default_macros if not macro.body}
        assumed = {
            condition: value
            for conditional in unit.conditionals
            for condition, value in conditional.compiler_queries
            if condition not in self.conditions and condition not in header_guards
        }
        macro_names = sorted(
            NUMERIC_MACROS & (unit.target_macros_used | {token.text for token in unit.tokens})
        )
        bit_conditions = {
            name: _build_bit_conditions(name) for name in macro_names if name not in self.numeric_macros
        }
        results = probe_conditions(
            self.build, [*assumed, *(bit for conditions in bit_conditions.values() for bit in conditions)]
        )
        if not results:
            return False
        self.conditions.update(results)
        macro_values = {
            name: str(sum(results[bit] << bit_index for bit_index, bit in enumerate(value_bits)))
            for name, (is_defined, *value_bits) in bit_conditions.items()
            if results[is_defined]
        }
        self.numeric_macros.update(macro_values)
        return bool(macro_values) or any(results[condition] != value for condition, value in assumed.items())


def probe_conditions(build: Callable[[str], Collection[str]], conditions: Sequence[str]) -> dict[str, bool]:
    """Pass one probe to `build`. Return the value of each of `conditions`, or an empty dict if it fails."""
    if not conditions:
        return {}
    kernels = (
        f"#if {condition}\nkernel void holds_{index}(void) {{}}\n#endif\n"
        for index, condition in enumerate(["1", *conditions])
    )
    kernel_names = build("".join(kernels))
    if not kernel_names:
        mark_uncacheable()
        return {}
    return {condition: f"holds_{index}" in kernel_names for index, condition in enumerate(conditions, 1)}


def _build_bit_conditions(name: str) -> list[str]:
    """Return the condition that the macro `name` is defined, followed by one condition for each of
    its bits.
    """
    return [f"defined({name})", *(f"{name} >> {bit_index} & 1" for bit_index in range(_PROBED_BIT_COUNT))]
