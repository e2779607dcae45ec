"""The diagnostics of `clport check` in SARIF 2.1.0, which code review tools read."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from ...diagnostics import Diagnostic, Location, catalog
from ...version import VERSION
from ..build.check import CheckResult


def build_sarif_log(files: Sequence[CheckResult]) -> dict[str, object]:
    findings = [finding for file in files for finding in file.collect_diagnostics()]
    used_codes = {diagnostic.code for diagnostic, _ in findings}
    rules = [_encode_rule(entry) for code, entry in catalog.load_entries().items() if code in used_codes]
    run = {
        "tool": {"driver": {"name": "clport", "version": VERSION, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_encode_result(diagnostic, targets) for diagnostic, targets in findings],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _encode_rule(entry: catalog.CatalogEntry) -> dict[str, object]:
    return {
        "id": entry.code,
        "shortDescription": {"text": entry.summary},
        "fullDescription": {"text": entry.explanation},
        "defaultConfiguration": {"level": str(entry.severity)},
    }


def _encode_result(diagnostic: Diagnostic, targets: list[str]) -> dict[str, object]:
    related = [
        _encode_location(note.location) | {"id": index, "message": {"text": note.message}}
        for index, note in enumerate(diagnostic.notes)
    ]
    return {
        "ruleId": diagnostic.code,
        "level": str(diagnostic.severity),
        "message": {"text": "\n".join(filter(None, (diagnostic.message, diagnostic.hint)))},
        "locations": [_encode_location(diagnostic.location)],
        "relatedLocations": related,
        "properties": {"targets": targets},
    }


def _encode_location(location: Location) -> dict[str, object]:
    path = Path(location.file).absolute()
    is_under_cwd = path.is_relative_to(Path.cwd())
    uri = (
        quote(path.relative_to(Path.cwd()).as_posix(), errors="surrogateescape")
        if is_under_cwd
        else path.as_uri()
    )
    region = {
        "startLine": location.line,
        "startColumn": location.column,
        "endColumn": location.column + location.length,
    }
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
