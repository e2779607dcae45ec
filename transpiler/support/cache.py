"""An on-disk cache whose entries stay valid while the files that they depend on are unchanged.

    cache = Cache("runtime")
    if (value := cache.get(key)) is None:
        with track_dependencies() as digests:
            value = compute()
        cache.put(key, value, digests)

The front end calls `record_dependency` for each file that it reads, and each path at which it finds no file.
"""

import contextlib
import json
import os
import platform
import shutil
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from pathlib import Path

from ..version import VERSION
from .files import (
    compute_digest,
    compute_file_digest,
    get_cache_directory,
    make_private_directory,
    write_atomically,
)

FileDigests = Mapping[str, str | None]
"""Maps each path to the digest of its content, `ANY_CONTENT` if only its existence matters, or None if
absent.
"""

ANY_CONTENT = "any"
UNREADABLE = "unreadable"
"""A digest that matches no file, so that an entry which depends on it is never used."""

_SECONDS_PER_DAY = 24 * 60 * 60
_MAX_AGE_SECONDS = 14 * _SECONDS_PER_DAY
# The user chooses the directory, and may keep other files in it.
_SUFFIX = ".clport-cache"

_active_trackers: ContextVar[tuple[dict[str, str | None], ...]] = ContextVar("active_trackers", default=())


@contextlib.contextmanager
def track_dependencies() -> Iterator[FileDigests]:
    """Yield a mapping that collects the dependencies recorded inside the block, even if the block raises."""
    digests: dict[str, str | None] = {}
    token = _active_trackers.set((*_active_trackers.get(), digests))
    try:
        yield digests
    finally:
        _active_trackers.reset(token)


def record_dependency(path: Path, digest: str | None) -> None:
    """Record in every active `track_dependencies` block that the result depends on `path` having `digest`.

    The first content digest wins, so a file that changes during the run invalidates the entry.
    """
    for digests in _active_trackers.get():
        if digests.get(str(path), ANY_CONTENT) == ANY_CONTENT:
            digests[str(path)] = digest


def mark_uncacheable() -> None:
    """Record in every active `track_dependencies` block that the result rests on a transient failure."""
    record_dependency(Path(os.devnull), UNREADABLE)


def is_cacheable(digests: FileDigests) -> bool:
    """Return whether a result that depends on `digests` can ever be reused."""
    return UNREADABLE not in digests.values()


def compute_file_digests(paths: Iterable[Path]) -> FileDigests:
    return {str(path): compute_file_digest(path) for path in paths}


class Cache:
    """A cache directory that processes may share. A corrupt or unwritable entry is a cache miss.

    Entries hold the user's sources, so only the user can read them.

    A key is any object that `ascii()` describes completely. The version of clport is part of every key.
    """

    def __init__(
        self,
        purpose: str,
        *,
        enabled: bool = True,
        get_digest: Callable[[str], str | None] = compute_file_digest,
    ) -> None:
        """Open the cache named `purpose`. A short run may pass a memoized `get_digest` to hash each header
        once.
        """
        self._directory = get_cache_directory(purpose) if enabled else None
        self._get_digest = get_digest

    def get(self, key: object) -> bytes | None:
        """Return the value stored under `key`, or None if there is none or one of its dependencies
        changed.
        """
        if self._directory is None:
            return None
        try:
            header, _, value = zlib.decompress(
                (self._directory / _get_entry_name(key)).read_bytes()
            ).partition(b"\n")
        except (OSError, zlib.error):
            return None
        return (
            value
            if all(self._is_unchanged(*dependency) for dependency in json.loads(header).items())
            else None
        )

    def put(self, key: object, value: bytes, digests: FileDigests | None = None) -> None:
        """Store `value` under `key`, valid while the files in `digests` are unchanged. Write errors are
        ignored.
        """
        if self._directory is not None and is_cacheable(digests or {}):
            # Level 0 only adds a checksum: large values are already compressed.
            entry = zlib.compress(json.dumps(digests or {}).encode() + b"\n" + value, level=0)
            with contextlib.suppress(OSError):
                write_atomically(self._directory / _get_entry_name(key), entry, is_private=True)
            prune_directory(self._directory)

    def _is_unchanged(self, path: str, expected_digest: str | None) -> bool:
        if expected_digest in (None, ANY_CONTENT):
            return os.path.isfile(path) == (expected_digest == ANY_CONTENT)  # noqa: PTH113 - unlike Path.is_file, it never raises
        return self._get_digest(path) == expected_digest


def make_installation_directory(purpose: str) -> Path:
    """Return a cache directory that is specific to this installation of clport. Create it if possible.

    The directories of other installations are deleted once they have been unused for `_MAX_AGE_SECONDS`.
    """
    directory = get_cache_directory(purpose) / _get_entry_name(platform.machine())
    with contextlib.suppress(OSError):
        make_private_directory(directory)
        os.utime(directory)
    prune_directory(directory.parent)
    return directory


def prune_directory(directory: Path) -> None:
    """Delete the expired entries of `directory`, at most once a day. Errors are ignored."""
    marker = directory / f"pruned{_SUFFIX}"
    with contextlib.suppress(OSError):
        if not marker.exists() or marker.stat().st_mtime < time.time() - _SECONDS_PER_DAY:
            marker.touch(0o600)
            for path in directory.glob(f"*{_SUFFIX}"):
                if path.stat().st_mtime < time.time() - _MAX_AGE_SECONDS:
                    (shutil.rmtree if path.is_dir() else os.unlink)(path)


def _get_entry_name(key: object) -> str:
    return compute_digest(ascii((get_installation_id(), key)).encode()) + _SUFFIX


@cache
def get_installation_id() -> tuple[str, str, int]:
    """Return the version, the package path and the newest modification time of this installation.

    The time is included because a checkout changes without a new version number.
    """
    roots = [import_module(name).__path__[0] for name in ("clport", "clport.grammar", "clport.templates")]
    return VERSION, roots[0], max(map(_find_newest_mtime, roots))


def _find_newest_mtime(directory: str) -> int:
    with os.scandir(directory) as entries:
        source_entries = [entry for entry in entries if entry.name != "__pycache__"]
    mtimes = (
        _find_newest_mtime(entry.path) if entry.is_dir() else entry.stat().st_mtime_ns
        for entry in source_entries
    )
    return max(mtimes, default=0)
