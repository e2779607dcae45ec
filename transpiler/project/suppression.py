"""Suppression of warnings and notes by source comments and by the setting `ignore`."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from ..diagnostics import Diagnostic, Severity
from ..support.serialization import DocumentError, read_text

_COMMENT = re.compile(r"(?://|/\*).*?\bclport:\s*ignore\[([\w\s,-]+)\]")


def filter_suppressed(
    diagnostics: Iterable[Diagnostic], ignored_codes: Collection[str]
) -> tuple[Diagnostic, ...]:
    """Return the `diagnostics` that neither `ignored_codes` nor a comment suppresses. Errors are
    always kept.
    """
    by_file: dict[str, set[tuple[int, str]]] = {}

    def is_suppressed(diagnostic: Diagnostic) -> bool:
        for location in (diagnostic.location, *(note.location for note in diagnostic.notes)):
            if location.file not in by_file:
                by_file[location.file] = _read_suppressions(Path(location.file))
            if (location.line, diagnostic.code) in by_file[location.file]:
                return True
        return diagnostic.code in ignored_codes

    return tuple(
        diagnostic
        for diagnostic in diagnostics
        if diagnostic.severity is Severity.ERROR or not is_suppressed(diagnostic)
    )


def _read_suppressions(path: Path) -> set[tuple[int, str]]:
    """Return the (line, code) pairs that `// clport: ignore[code]` comments in `path` suppress.

    A comment applies to its own line or, if it is alone on that line, to the next.
    """
    try:
        lines = read_text(path).split("\n")
    except DocumentError:
        return set()
    suppressions = set()
    for line_number, line in enumerate(lines, start=1):
        if "clport:" in line and (match := _COMMENT.search(line)):
            stands_alone = not line[: match.start()].strip()
            suppressions |= {(line_number + stands_alone, code.strip()) for code in match[1].split(",")}
    return suppressions
