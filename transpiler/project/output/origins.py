"""Identification of the source of an output, without disclosing the user's directories."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ...support.files import compute_digest, get_relative_path
from ..settings.sources import Source
from .manifest import ManifestEntry


def build_origin_keys(source: Source, source_digest: str | None, output_directory: Path) -> ManifestEntry:
    """Return the manifest keys that identify `source`. Its path is included only if it is within the
    project.
    """
    path = _get_source_path(output_directory, source.path)
    keys = {"source_path_digest": compute_digest(os.fsencode(path)), "source_digest": source_digest}
    return keys | ({"source": path} if _is_within_project(source, output_directory) else {})


def has_source_path(entry: ManifestEntry, source: Path, output_directory: Path) -> bool:
    """Return whether `entry` was generated from the path `source`."""
    path = _get_source_path(output_directory, source)
    return entry.get("source") == path or entry.get("source_path_digest") == compute_digest(os.fsencode(path))


def has_different_source(
    entry: ManifestEntry, source: Path, source_digest: str | None, output_directory: Path
) -> bool:
    """Return whether `entry` was generated from a file other than `source`. A moved or copied file is the
    same.
    """
    if has_source_path(entry, source, output_directory) or (
        source_digest and entry.get("source_digest") == source_digest
    ):
        return False
    if "source" not in entry:
        return True
    recorded_source = output_directory / entry["source"]
    return os.path.isfile(recorded_source) and not recorded_source.samefile(source)  # noqa: PTH113 - it never raises


def strip_directories(
    report: ManifestEntry, paths: Iterable[Path], replacements: Mapping[str, str]
) -> ManifestEntry:
    """Return `report` without those directories of `paths` that are outside the current directory.

    `replacements` maps whole paths to the names to use for them.
    """
    parents = {path.parent for path in paths}
    spellings = {str(spelling) for path in parents for spelling in (path, path.absolute(), path.resolve())}
    spellings |= {os.path.normpath(directory) for directory in spellings}
    outside = sorted(filter(_is_outside_cwd, spellings), key=len, reverse=True)
    pattern = re.compile("|".join(re.escape(directory + os.sep) for directory in outside))

    def strip_value(value: Any) -> Any:
        """Return the JSON `value` without its machine-specific paths and commands."""
        if isinstance(value, dict):
            # `command`, which reproduces a failure, is specific to the user's machine.
            table = {key: "" if key == "command" else strip_value(item) for key, item in value.items()}
            # Use `/`, so that the manifest is the same on every system.
            return table | {
                key: item_value.replace(os.sep, "/")
                for key, item_value in table.items()
                if key == "file" and item_value
            }
        if isinstance(value, list):
            return list(map(strip_value, value))
        if isinstance(value, str) and pattern.search(value):
            return replacements.get(value) or pattern.sub("", value)
        return value

    return dict(strip_value(report))


def _is_outside_cwd(directory: str) -> bool:
    path = Path(directory)
    return (path.is_absolute() or directory.startswith("..")) and path.name not in ("", "..")


def _get_source_path(output_directory: Path, source: Path) -> str:
    """Return the POSIX path of `source` relative to `output_directory`."""
    return get_relative_path(output_directory.resolve(), source.parent.resolve() / source.name).as_posix()


def _is_within_project(source: Source, output_directory: Path) -> bool:
    """Return whether the path from `output_directory` to `source` names only directories of the project."""
    directory, output_directory = source.path.parent.resolve(), output_directory.resolve()
    ancestors = [directory, *directory.parents]
    traversed = [ancestor for ancestor in ancestors if not output_directory.is_relative_to(ancestor)]
    named_by_user = ancestors[: source.name.count("/") + 1]
    return Path(os.path.expanduser("~")).resolve() not in traversed and all(  # noqa: PTH111 - it never raises
        ancestor in named_by_user or Path.cwd() in ancestor.parents for ancestor in traversed
    )
