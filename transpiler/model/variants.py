"""The variants of a source as its glue stores them, and the distance by which build options select one."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

from .plan import Plan


class Weight(IntEnum):
    """The distance that one unmet condition adds to a variant."""

    MINOR = 1
    DECISIVE = 1 << 10
    """A lowering of another variant depended on the option."""
    REQUIRED = 1 << 24
    """A lowering of this variant depended on the option, so a mismatch excludes the variant."""


@dataclass(frozen=True)
class Condition:
    """One build option in which the variants of a source differ."""

    name: str
    """A macro, a flag such as `-cl-mad-enable`, or `-cl-std`."""
    value: str | None
    """The text after the name, unquoted: "=4", "(x)=x", or "" for a flag. None if the option is not set."""
    holds_by_default: bool
    """Whether the condition is met if the host's options do not mention `name`."""
    weight: Weight


@dataclass(frozen=True)
class Variant:
    options: str
    plan: Plan
    line_ranges: tuple[tuple[int, int], ...]
    """The variant's text, as (first line, line count) ranges of the line pool that all variants share."""
    conditions: tuple[Condition, ...] = ()

    def compute_distance(self, host_options: Mapping[str, str | None]) -> int:
        """Return the total weight of the conditions that `host_options`, from `index_options_by_name`, do not
        meet.
        """
        return sum(
            condition.weight
            for condition in self.conditions
            if not (
                host_options[condition.name] == condition.value
                if condition.name in host_options
                else condition.holds_by_default
            )
        )


def index_options_by_name(
    defines: Mapping[str, str], undefines: list[str], flags: list[str]
) -> dict[str, str | None]:
    """Return a map from each option's name to its `Condition.value`, independent of order and quoting."""
    options: dict[str, str | None] = dict.fromkeys(undefines)
    for head, value in defines.items():
        name, parenthesis, parameters = head.partition("(")
        options[name] = strip_quoting(f"{parenthesis}{parameters}={value}")
    for flag in flags:
        name, equals, value = flag.partition("=")
        options[name] = strip_quoting(equals + value)
    return options


def strip_quoting(text: str) -> str:
    """Return `text` without white space, quotes and backslashes, which drivers treat in different ways."""
    return "".join(text.replace('"', "").replace("\\", "").split())
