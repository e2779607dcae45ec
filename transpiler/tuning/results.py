"""The choices that tuning made, and the timings behind them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..model.options import ImageChoice


@dataclass(frozen=True)
class KernelTuning:
    """What tuning chose for one kernel, or why it changed nothing."""

    kernel: str
    outcome: str
    seconds: tuple[float, float] | None = None
    """The time of one launch with the default translation and with the chosen one."""

    def __str__(self) -> str:
        if not self.seconds:
            return f"{self.kernel}: {self.outcome}"
        default, chosen = self.seconds
        times = f"{default * 1e3:.3g} ms -> {chosen * 1e3:.3g} ms ({chosen / default:.2f})"
        return f"{self.kernel}: {self.outcome}, {times}"


@dataclass(frozen=True)
class TuningResult:
    """The choices for one file."""

    name: str
    images: Mapping[str, ImageChoice] = field(default_factory=dict)
    """The value for `Options.images`."""
    without: tuple[str, ...] = ()
    """The features that are slower than their lowering."""
    findings: tuple[KernelTuning, ...] = ()
    device: str = ""

    def describe(self) -> str:
        """Return the lines that `clport tune` prints for this file."""
        if not self.findings:
            return f"{self.name}: there is nothing to choose"
        return "\n".join([f"{self.name} on {self.device}", *(f"  {finding}" for finding in self.findings)])
