"""Makes the front end read files as they were when the host built a program, whatever is on disk now."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

type FileSnapshot = Mapping[Path, bytes | None]
"""The content of each file that a build read, and None for each path that it searched without success."""

_active_snapshot = ContextVar[FileSnapshot]("active_snapshot")


@contextmanager
def use_file_snapshot(files: FileSnapshot) -> Iterator[None]:
    """Serve the paths in `files` from it inside the block. Other paths are still looked up on disk."""
    token = _active_snapshot.set({**get_file_snapshot(), **files})
    try:
        yield
    finally:
        _active_snapshot.reset(token)


def get_file_snapshot() -> FileSnapshot:
    """Return the files of all enclosing `use_file_snapshot` blocks. The innermost takes precedence."""
    return _active_snapshot.get({})
