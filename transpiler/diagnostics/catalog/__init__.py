"""Loads the explanations of the diagnostic codes. The TOML files in this package have one table for each
code.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...support.serialization import Table, parse_toml, read_text
from .. import Severity


@dataclass(frozen=True)
class CatalogEntry:
    code: str
    area: str
    severity: Severity
    summary: str
    explanation: str
    example: str
    """A small source that triggers the diagnostic. It is empty if no single file can, as for a full disk."""
    target: str
    without: tuple[str, ...]
    defines: tuple[str, ...]
    variant: str
    """The build options that the example needs, other than `defines`."""

    @property
    def check_options(self) -> list[str]:
        """The options of `clport check` under which the example triggers the diagnostic."""
        return [
            *("-t", self.target),
            *(argument for feature in self.without for argument in ("--without", feature)),
            *(f"-D{definition}" for definition in self.defines),
            *([f"--variant={self.variant}"] if self.variant else []),
        ]


@cache
def load_entries() -> Mapping[str, CatalogEntry]:
    """Return the catalog's entries by diagnostic code, sorted by code."""
    entries: dict[str, CatalogEntry] = {}
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        document = parse_toml(read_text(path), path)
        for code in document.data:
            if code in entries:
                document.fail(f"{code} is in {entries[code].area}.toml too")
            entries[code] = _parse_entry(code, path.stem, document.get_table(code))
    return dict(sorted(entries.items()))


def _parse_entry(code: str, area: str, table: Table) -> CatalogEntry:
    table.check_keys(
        ("severity", "summary", "explanation", "example", "target", "without", "defines", "variant")
    )
    return CatalogEntry(
        code=code,
        area=area,
        severity=Severity(table.get_choice("severity", list(Severity))),
        summary=table.get("summary", str),
        explanation=table.get("explanation", str).strip(),
        example=table.get("example", str, "").strip("\n"),
        target=table.get("target", str, "cl1.2"),
        without=table.get_strings("without"),
        defines=table.get_strings("defines"),
        variant=table.get("variant", str, ""),
    )
