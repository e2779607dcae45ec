"""Overwrite checks for files that an option names, such as reports. They may be links, pipes or
user files.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ...support.files import is_stream, write_user_path
from ..errors import UsageError
from .layout import get_file_id

# How each kind of report begins, in every release.
_SIGNATURES = {
    "html": rb"(?s)<!DOCTYPE html>.{,1000}<title>clport: ",
    "junit": rb'<\?xml [^>]*>\s*<testsuites name="clport"',
    "sarif": rb'(?s)\{\s*"\$schema".{,300}"driver": \{\s*"name": "clport"',
    "depfile": rb"[^\n]*clport\.json:( \\)?\n",
}
_MAX_HEAD_BYTES = 16 << 20


def check_report_paths(report_paths: Mapping[str, Path], inputs: Iterable[Path], *, force: bool) -> None:
    """Raise UsageError if one of `report_paths`, keyed by kind, is one of `inputs`.

    Unless `force` is set, also raise it if the file exists and is not an earlier report of that kind.
    """
    input_ids = {get_file_id(path) for path in inputs} - {None} if report_paths else set()
    for kind, path in report_paths.items():
        if get_file_id(path) in input_ids:
            raise UsageError(f"{path} is an input, and would be written over; choose another name")
        if not force and (head := _read_head(path)).strip() and not re.match(_SIGNATURES[kind], head):
            raise _make_overwrite_error(path, f"is no earlier --{kind} file of clport's")


def save_user_file(path: Path, content: bytes, *, force: bool) -> None:
    """Write `content` to `path`. Unless `force` is set, raise UsageError if the file has any other
    content.
    """
    if not force and _read_head(path) not in (b"", content):
        raise _make_overwrite_error(path, "holds something else")
    write_user_path(path, content)


def _read_head(path: Path) -> bytes:
    """Return the first bytes of `path`, or none if it is missing or a stream."""
    if not path.exists() or is_stream(path):
        return b""
    with path.open("rb") as file:
        return file.read(_MAX_HEAD_BYTES)


def _make_overwrite_error(path: Path, reason: str) -> UsageError:
    return UsageError(f"{path} {reason}; choose another name, or replace it with --force")
