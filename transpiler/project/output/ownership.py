"""Ownership of the files in the output directory: a run may replace or delete only unmodified generated
files.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from ...support.files import compute_file_digest
from ..errors import UsageError
from ..file_state import FileState, OutputArtifact
from ..settings.sources import MANIFEST_NAME
from . import manifest, origins
from .manifest import ManifestEntry

_MAX_LISTED_CONFLICTS = 10


class Ownership:
    """A snapshot of the manifest and the files of the output directory, valid while it is locked."""

    def __init__(self, output_directory: Path, *, force: bool = False) -> None:
        self._output_directory, self._force = output_directory, force
        self.get_disk_digest = cache(lambda name: compute_file_digest(output_directory / name))
        self.entries = {entry["path"]: self._recover_pending(entry) for entry in self._read_entries()}
        self._written = {pair for entry in self.entries.values() for pair in entry["outputs"].items()}

    def find_retained_entries(
        self, names: Collection[str], source_roots: Sequence[Path]
    ) -> dict[str, ManifestEntry]:
        """Return the entries that stay unchanged when the files `names` are translated from
        `source_roots`.
        """
        directories = [root for root in source_roots if root.is_dir()]
        return {
            name: entry
            for name, entry in self.entries.items()
            if name not in names
            and not any(
                origins.has_source_path(entry, root / name, self._output_directory) for root in directories
            )
        }

    def is_generated(self, name: str) -> bool:
        """Return whether clport wrote the file `name` and nobody changed it. A symbolic link is always the
        user's.
        """
        return (name, self.get_disk_digest(name)) in self._written and not (
            self._output_directory / name
        ).is_symlink()

    def claim_outputs(self, file: FileState, outputs: Sequence[OutputArtifact]) -> dict[str, str]:
        """Return the digests of the `outputs` of `file` that the manifest will list as generated.

        A user's file that equals a plain copy is used as it is, and stays the user's. But if the manifest was
        lost and a file that only clport generates still exists, the copies beside it are claimed too.
        """
        identical = [output for output in outputs if self.get_disk_digest(output.name) == output.digest]
        is_manifest_lost = file.name not in self.entries and any(
            not output.is_copy and not self.is_generated(output.name) for output in identical
        )
        user_owned = (
            []
            if is_manifest_lost
            else [output for output in identical if output.is_copy and not self.is_generated(output.name)]
        )
        return {output.name: output.digest for output in outputs if output not in user_owned}

    def check_overwrites(
        self, file_outputs: Sequence[tuple[FileState, Sequence[OutputArtifact]]], retained: Collection[str]
    ) -> None:
        """Raise UsageError if writing `file_outputs` would destroy a user's file or another source's
        output.
        """
        if self._force:
            return
        by_stem: dict[PurePosixPath, list[ManifestEntry]] = {}
        for name, entry in self.entries.items():
            by_stem.setdefault(_strip_suffix(name), []).append(entry)
        conflicts: dict[str, str] = {}
        for file, outputs in file_outputs:
            same_stem_entries = [
                candidate
                for candidate in by_stem.get(_strip_suffix(file.name), ())
                if candidate["path"] in (file.name, *retained)
            ]
            conflicts.update(self._find_conflicts(file, outputs, same_stem_entries))
        if conflicts:
            raise _make_overwrite_error(
                [f"{self._output_directory / name} {reason}" for name, reason in conflicts.items()]
            )

    def _find_conflicts(
        self, file: FileState, outputs: Sequence[OutputArtifact], same_stem_entries: list[ManifestEntry]
    ) -> Iterator[tuple[str, str]]:
        """Yield the name of each of `outputs` that must not be overwritten, with the reason."""
        for output in outputs:
            name, path = output.name, self._output_directory / output.name
            if self.get_disk_digest(name) == output.digest or not os.path.lexists(path):
                continue
            if not self.is_generated(name):
                is_known = any(name in entry["outputs"] for entry in self.entries.values())
                yield name, "was edited after clport wrote it" if is_known else "was not written by clport"
            for entry in same_stem_entries if self.is_generated(name) else ():
                if name in entry["outputs"] and file.has_different_source(entry, self._output_directory):
                    source = (
                        os.path.normpath(self._output_directory / entry["source"])
                        if "source" in entry
                        else ""
                    )
                    yield name, f"is the output of {source or 'another source'}, not of {file.source.path}"

    def _read_entries(self) -> list[ManifestEntry]:
        """Return the manifest's entries, or none if it is missing or corrupt, or foreign under `--force`."""
        try:
            return (
                manifest.read_manifest(self._output_directory)
                if os.path.lexists(self._output_directory / MANIFEST_NAME)
                else []
            )
        except manifest.CorruptManifestError:
            return []
        except manifest.ForeignManifestError as error:
            if self._force:
                return []
            raise _make_overwrite_error([str(error)]) from None

    def _recover_pending(self, entry: ManifestEntry) -> ManifestEntry:
        """Return `entry` with the pending files that a killed run had already renamed added to its
        outputs.
        """
        pending = entry.pop("pending", {})
        committed = {name: digest for name, digest in pending.items() if self.get_disk_digest(name) == digest}
        return entry | {"outputs": entry.get("outputs", {}) | committed}


def _strip_suffix(name: str) -> PurePosixPath:
    """Return `name` without its suffix. Sources that differ only in suffix have glue of the same name."""
    return PurePosixPath(name).with_suffix("")


def _make_overwrite_error(conflicts: list[str]) -> UsageError:
    lines = conflicts[:_MAX_LISTED_CONFLICTS] + [f"and {len(conflicts) - _MAX_LISTED_CONFLICTS} more"] * (
        len(conflicts) > _MAX_LISTED_CONFLICTS
    )
    if len(lines) == 1:
        return UsageError(f"{lines[0]}; choose another -o, or replace it with --force")
    listed = "".join(f"\n  {line}" for line in lines)
    return UsageError(f"files would be lost; choose another -o, or replace them with --force{listed}")
