"""Finds and lexes included files."""

import os.path
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ...support import cache
from ...support.file_snapshot import get_file_snapshot
from ..lexer import lex_file
from ..source import SourceFile, decode_source_file
from ..tokens import Directive, Segment

IF_DIRECTIVES = ("if", "ifdef", "ifndef")


class Header(NamedTuple):
    file: SourceFile
    segments: list[Segment]
    guard: str
    """The macro of an `#ifndef` around the whole file."""


def find_header(header_name: str, directories: Sequence[Path]) -> Path | None:
    """Return the first file called `header_name` in `directories`, and record each path tried as a cache
    dependency.
    """
    for directory in (
        *directories,
        *(_find_pyopencl_include_dirs() if header_name.startswith("pyopencl-") else ()),
    ):
        path = directory / header_name.replace("\\", "/")
        if _is_file(path):
            return path
    return None


def _is_file(path: Path) -> bool:
    """Return whether `path` is a file, in the active file snapshot or else on disk."""
    if path in (snapshot := get_file_snapshot()):
        return snapshot[path] is not None
    exists = os.path.isfile(path)  # noqa: PTH113 - unlike Path.is_file, it never raises
    cache.record_dependency(path, cache.ANY_CONTENT if exists else None)
    return exists


def _find_pyopencl_include_dirs() -> list[Path]:
    """Return PyOpenCL's header directory, which it adds to every build, or an empty list if it is not
    installed.
    """
    spec = find_spec("pyopencl")
    return [Path(spec.origin).with_name("cl")] if spec and spec.origin else []


def load_header(origin: Path | str, content: bytes, *, bypass_cache: bool) -> Header:
    """Return the lexed header for `content`. `origin` is its path, or its name if it is in memory.

    Headers are cached across sources. `bypass_cache` gives tokens that no other inclusion shares.
    """
    return _lex_header(origin, content) if bypass_cache else _lex_header_cached(origin, content)


def _lex_header(origin: Path | str, content: bytes) -> Header:
    file = decode_source_file(os.path.normpath(origin), content, origin if isinstance(origin, Path) else None)
    segments = lex_file(file)
    return Header(file, segments, _find_include_guard(segments))


_lex_header_cached = lru_cache(maxsize=48)(_lex_header)


def _find_include_guard(segments: list[Segment]) -> str:
    """Return the macro of an `#ifndef` that encloses all `segments`, or an empty string."""
    first = segments[0] if segments else None
    if not isinstance(first, Directive) or first.name != "ifndef" or not first.operands:
        return ""
    end = find_branch_end(segments, 1)
    last = segments[-1]
    is_closed = end == len(segments) - 1 and isinstance(last, Directive) and last.name == "endif"
    return first.operands[0].text if is_closed else ""


def find_branch_end(segments: list[Segment], start: int) -> int:
    """Return the index of the `#elif`, `#else` or `#endif` that ends the branch at `start`, or
    `len(segments)`.
    """
    depth = 0
    for index in range(start, len(segments)):
        segment = segments[index]
        if isinstance(segment, Directive):
            name = segment.name
            if not depth and name in ("elif", "elifdef", "elifndef", "else", "endif"):
                return index
            depth += (name in IF_DIRECTIVES) - (name == "endif")
    return len(segments)
