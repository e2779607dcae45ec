"""Parses Oclgrind's reports of invalid accesses, data races and divergent barriers."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

_LOCATION = re.compile(r"At line (\d+) \(column \d+\) of (.*):$", re.MULTILINE)
_ADDRESS = re.compile(r"of size (\d+) at \w+ memory address (0x[0-9a-f]+)")


class Hazard(Enum):
    ACCESS = auto()
    ALIGNMENT = auto()
    """A load or store goes through a pointer that is not aligned to its type."""
    RACE = auto()
    OVERWRITE = auto()
    """Two work-items store to one address in global memory, as they do when a stride is too small."""
    DIVERGENCE = auto()
    LOOP = auto()
    COORDINATE = auto()
    """An image is written outside its bounds, or read there without an addressing mode."""
    FORMAT = auto()
    """An image is read or written with a built-in for another kind of pixel."""
    CRASH = auto()


@dataclass(frozen=True)
class Finding:
    hazard: Hazard
    description: str
    location: str = ""
    """`file:line`"""
    space: str = ""
    required_size: int = 0
    """For an invalid access, the bytes that its buffer would need; for a coordinate, 1 if it is too high."""
    suffix: str = ""
    """For a wrong format, that of the built-in: f, i or ui."""

    def __str__(self) -> str:
        file, _, line = self.location.rpartition(":")
        file = "its text" if file == "input.cl" else file  # Oclgrind's name, before any `#line`.
        return f"{self.description} at line {line} of {file}" if line else self.description


_REPORT_KINDS = (
    (r"Invalid (read|write) of size \d+ at (?P<space>\w+)", Hazard.ACCESS, r"a \1 outside its \2 memory"),
    (r"Invalid (read|write) (from|to) \S+ buffer", Hazard.ACCESS, r"a forbidden \1"),
    (r"Index \((-?\d+)\) exceeds static array size \((\d+)\)", Hazard.ACCESS, r"index \1 in an array of \2"),
    (r"Invalid memory (load|store) - .* is not aligned", Hazard.ALIGNMENT, r"a misaligned \1"),
    (r"Unaligned address", Hazard.ACCESS, "a misaligned access"),
    (r"Write-write data race at (?P<space>global)", Hazard.OVERWRITE, "a data race between two writes"),
    (r"\S+ data race at (?P<space>\w+)", Hazard.RACE, r"a data race in \1 memory"),
    (r"Work-group divergence", Hazard.DIVERGENCE, "a barrier or copy that only some work-items reach"),
    (r"Work-item finished without waiting", Hazard.DIVERGENCE, "a copy that nobody waits for"),
)
_PATTERNS = [(re.compile(pattern), hazard, what) for pattern, hazard, what in _REPORT_KINDS]


@lru_cache(1)
def parse_findings(log: str, *, includes_alignment: bool = False) -> tuple[Finding, ...]:
    """Return each distinct finding in `log`. Invalid accesses come first, as they cause spurious races.

    Misaligned accesses count only with `includes_alignment`: they do not make a launch useless on a CPU.
    """
    findings: dict[tuple[Hazard, str], Finding] = {}
    for report in re.split(r"\n\n(?=\S)", log.lstrip()):
        for pattern, hazard, template in _PATTERNS:
            if (includes_alignment or hazard is not Hazard.ALIGNMENT) and (match := pattern.match(report)):
                location, required_size = _LOCATION.search(report), _parse_access_end(report)
                key = hazard, f"{location[2]}:{location[1]}" if location else ""
                if key not in findings:  # A log may have thousands of reports on one line.
                    space = match.groupdict().get("space", "")
                    findings[key] = Finding(hazard, match.expand(template), key[1], space, required_size)
                elif required_size > findings[key].required_size:
                    findings[key] = replace(findings[key], required_size=required_size)
                break
    return tuple(sorted(findings.values(), key=lambda finding: finding.hazard.value))


def _parse_access_end(report: str) -> int:
    """Return the offset at which the access in `report` ends. The upper 16 address bits are the buffer's
    index.
    """
    match = _ADDRESS.search(report)
    return int(match[2], 16) % 2**48 + int(match[1]) if match else 0


def parse_fatal_error(log: str) -> str:
    """Return why Oclgrind could not interpret a kernel according to `log`, or an empty string."""
    match = re.search(r"OCLGRIND FATAL ERROR.*\n(.*)", log)
    return match[1].strip() if match else ""
