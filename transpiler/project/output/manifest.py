"""The manifest, OUT/clport.json: the report, the launch plans, and the list of generated files."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec

from ...model import plan_format
from ...model.plan import Plan
from ...support.serialization import DocumentError, Table, read_text
from ...version import VERSION
from ..settings.sources import MANIFEST_NAME

FORMAT = 1
MAX_MANIFEST_BYTES = 256 << 20

type ManifestEntry = dict[str, Any]
"""One file's entry, as JSON data, so that a run rewrites the entries of other runs with all their keys."""


class _EntrySchema(msgspec.Struct):
    """The keys of an entry, or of one of its variants, that clport depends on when it reads a manifest.

    The attribute names are stored keys. Other keys are allowed, because later releases may add some.
    `plan_format` has the schema of `plan`.
    """

    path: str
    status: Literal["lowered", "unchanged", "error"]
    source: str = ""
    target: str = ""
    options: str = ""
    outputs: dict[str, str] = msgspec.field(default_factory=dict)
    pending: dict[str, str] = msgspec.field(default_factory=dict)
    variants: tuple["_EntrySchema", ...] = ()


class _ManifestSchema(msgspec.Struct):
    files: tuple[_EntrySchema, ...]


class CorruptManifestError(DocumentError):
    """The manifest is unusable, and may be overwritten."""


class ForeignManifestError(DocumentError):
    """The manifest's path holds something that clport did not write."""


def build_document(entries: Iterable[Mapping[str, object]]) -> dict[str, object]:
    """Return the top-level JSON object of a report or manifest that lists `entries`."""
    return {"format": FORMAT, "clport": VERSION, "files": list(entries)}


def encode_manifest(entries: Mapping[str, ManifestEntry]) -> bytes:
    content = json.dumps(build_document(entries[name] for name in sorted(entries)), separators=(",", ":"))
    if len(content) >= MAX_MANIFEST_BYTES:
        raise DocumentError(
            f"{MANIFEST_NAME} would exceed {MAX_MANIFEST_BYTES >> 20} MiB; use several output directories"
        )
    return f"{content}\n".encode()


def read_manifest(output_directory: Path) -> list[ManifestEntry]:
    """Return the validated entries of the manifest in `output_directory`. No entry may name a file outside
    it.
    """
    table = _load_document(output_directory / MANIFEST_NAME)
    table.check_format(FORMAT)
    try:
        for entry in msgspec.convert(table.data, _ManifestSchema).files:
            _check_paths(entry)
    except (ValueError, RecursionError) as error:
        raise CorruptManifestError(f"{table.origin}: {error}") from None
    return table.get("files", list)


def get_variants(entry: ManifestEntry) -> list[ManifestEntry]:
    """Return the variants of `entry`, each with `path`, `status` and `plan`.

    An entry without variants, or with an error, is its own only variant.
    """
    return [entry] if entry["status"] == "error" else entry.get("variants") or [entry]


def decode_entry_plan(entry: ManifestEntry, output_directory: Path) -> Plan:
    try:
        return plan_format.decode_plan(entry.get("plan"))
    except ValueError as error:
        raise DocumentError(
            f"{output_directory / MANIFEST_NAME}: for {entry['path']}, {error}; translate again"
        ) from None


def _load_document(path: Path) -> Table:
    if not path.is_file():
        raise ForeignManifestError(f"{path} is not a regular file")
    text = read_text(path, MAX_MANIFEST_BYTES)
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise CorruptManifestError(f"{path} is not valid JSON: {error}") from None
    if data and not (isinstance(data, dict) and {"format", "files"} & data.keys()):
        raise ForeignManifestError(f"{path} is no report of clport's")
    return Table(data or {}, str(path))


def _check_paths(entry: _EntrySchema) -> None:
    """Raise ValueError if `entry` or one of its variants names a file outside the output directory."""
    for variant in entry.variants:
        _check_paths(variant)
    for name in (entry.path, *entry.outputs, *entry.pending):
        path = Path(name)
        if path.anchor or ".." in path.parts or not path.parts or "\0" in name:
            raise ValueError(f"{name!r} lies outside the directory")
