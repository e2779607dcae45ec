"""Defines the results of verification: each kernel's verdict and its evidence."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

import msgspec

REPORT_FORMAT = 1


class VerificationError(ValueError):
    """Verification cannot start: there is no such device, or a launch description is wrong."""


class Verdict(StrEnum):
    VERIFIED = "verified"
    FAILED = "failed"
    UNVERIFIED = "unverified"


class Mismatch(msgspec.Struct, frozen=True):
    """How the output's values in one argument differ from the original's."""

    argument: str
    coordinate: str
    """The first element that differs, such as `(3, 0, 1).g` or `[17].mass`."""
    expected: str
    actual: str
    differing_count: int = msgspec.field(name="differing")
    total: int

    def __str__(self) -> str:
        return (
            f"{self.argument}{self.coordinate} is {self.actual}, and the original gives {self.expected}; "
            f"{self.differing_count} of {self.total} values differ"
        )


@dataclass(frozen=True)
class Slice:
    """A small 2D window of one argument's expected and actual values, for the HTML report."""

    title: str
    expected: tuple[tuple[float, ...], ...]
    actual: tuple[tuple[float, ...], ...]


class SiteCoverage(msgspec.Struct, frozen=True):
    """How many rewrite sites a kernel can reach, and which of them never ran."""

    total: int = 0
    missed: tuple[str, ...] = ()
    """Those that never ran, each as `line 41` or `common.h:7`."""

    def __str__(self) -> str:
        count = f"{self.total - len(self.missed)} of {self.total} rewrite sites were executed"
        lines = list(dict.fromkeys(self.missed))
        shown = ", ".join(lines[:6]) + (f" and {len(lines) - 6} more" if len(lines) > 6 else "")
        return f"{count}; not executed: {shown}" if lines else count


class KernelEntry(msgspec.Struct):
    """The schema of a `KernelResult` in clport.json and in the JSON report. Its keys never change."""

    name: str
    verdict: Verdict
    reason: str
    device: str
    reference: str
    stand_in: bool
    launches: int
    places: SiteCoverage
    tolerance: str
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    mismatch: Mismatch | None
    snippet: str
    command: str


@dataclass(frozen=True)
class KernelResult:
    name: str
    verdict: Verdict
    reason: str
    device: str = ""
    reference: str = ""
    stand_in: bool = False
    """Whether the device is a proxy for the target: their features or quirks differ."""
    launches: int = 0
    """How many launches agreed."""
    places: SiteCoverage = field(default_factory=SiteCoverage)
    tolerance: str = ""
    warnings: tuple[str, ...] = ()
    """Shown even for a verified kernel, such as the faults of the original on discarded inputs."""
    notes: tuple[str, ...] = ()
    mismatch: Mismatch | None = None
    slice: Slice | None = None
    snippet: str = ""
    """For an unverified kernel, a launch description to fill in."""
    command: str = ""
    """For a failed kernel in an output directory, the command that repeats the failure."""
    host: str = ""
    """The glue that the verdict is about, if it is about one."""
    skipped_glue: tuple[str, ...] = ()
    """The notes that say why a glue was not run, such as a missing compiler."""

    def add_skipped_glue(self, notes: Sequence[str]) -> Self:
        """Return this result with `notes`, each of which says why a glue was not run."""
        return replace(self, notes=(*self.notes, *notes), skipped_glue=(*self.skipped_glue, *notes))

    def to_json(self) -> dict[str, Any]:
        """Return this kernel's entry in clport.json and in the JSON report."""
        entry = msgspec.convert(self, KernelEntry, from_attributes=True)
        document: dict[str, Any] = json.loads(json.dumps(msgspec.to_builtins(entry)))  # Tuples become lists.
        return document

    def describe(self) -> str:
        """Return the verdict with its reason, warnings, notes and advice, as the command prints it."""
        lines = [*(f"warning: {text}" for text in self.warnings), *(f"note: {text}" for text in self.notes)]
        if self.command:
            lines.append(f"to repeat: {self.command}")
        if self.snippet:
            lines += ["to choose the inputs, fill this in and add it to clport.toml:"]
            lines += [f"  {line}" for line in self.snippet.splitlines()]
        return "\n  ".join([f"{self.name}: {self.verdict}: {self.reason}", *lines])


@dataclass(frozen=True)
class FileResult:
    name: str
    kernels: tuple[KernelResult, ...]
    record: bytes = b""
    """The inputs and the reference's results, for `clport verify` to repeat elsewhere."""

    def __repr__(self) -> str:
        return f"FileResult(name={self.name!r}, kernels={self.kernels!r})"


@dataclass(frozen=True)
class Report:
    files: tuple[FileResult, ...]

    @property
    def kernels(self) -> tuple[KernelResult, ...]:
        return tuple(kernel for file in self.files for kernel in file.kernels)

    @property
    def ok(self) -> bool:
        """No kernel failed."""
        return all(kernel.verdict is not Verdict.FAILED for kernel in self.kernels)

    @property
    def verified(self) -> bool:
        """There are kernels, and every one is verified."""
        return {kernel.verdict for kernel in self.kernels} == {Verdict.VERIFIED}

    def to_json(self) -> dict[str, Any]:
        files = [
            {"path": file.name, "kernels": [kernel.to_json() for kernel in file.kernels]}
            for file in self.files
        ]
        return {"format": REPORT_FORMAT, "files": files}

    def __str__(self) -> str:
        return "\n".join(
            f"{file.name}: {kernel.describe()}" for file in self.files for kernel in file.kernels
        )
