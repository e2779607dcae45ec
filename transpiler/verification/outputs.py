"""Locates an output file and its glue in the output directory."""

from dataclasses import dataclass
from pathlib import Path

from ..model.plan import Plan


@dataclass(frozen=True)
class OutputFile:
    output_directory: Path
    name: str
    source_name: str
    """The name that the glue is named after. It equals `name` except for variants after the first."""
    plans: tuple[Plan, ...]
    """The plans of all variants that share the glue."""
    variant_index: int = 0
    variant_options: str = ""
    """The build options by which the glue selects this variant."""

    @classmethod
    def from_plan(cls, output_directory: Path, name: str, plan: Plan) -> "OutputFile":
        """Return the output of a source that has no variants."""
        return cls(output_directory, name, name, (plan,))

    @property
    def plan(self) -> Plan:
        return self.plans[self.variant_index]

    @property
    def path(self) -> Path:
        return self.output_directory / self.name
