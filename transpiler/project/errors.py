"""The errors of a build: usage errors that stop the run, and diagnostics for one file."""

import os
from pathlib import Path

from ..diagnostics import Diagnostic, Location, Severity


class UsageError(ValueError):
    """The request is invalid as a whole, so no file can be processed."""


def make_file_error(code: str, path: Path | str, message: str, hint: str = "") -> Diagnostic:
    """Return an error diagnostic with `code` for the whole file `path`."""
    return Diagnostic(code, Severity.ERROR, Location(str(path)), message, hint)


def make_internal_error(path: Path | str, error: Exception) -> Diagnostic:
    """Return `error`, a bug in clport, as a diagnostic for `path`, or raise it if tracebacks are enabled."""
    if is_traceback_enabled():
        raise error
    message = f"clport failed on this file: {type(error).__name__}: {error}"
    return make_file_error(
        "internal-error", path, message, "please report it; CLPORT_TRACEBACK=1 prints the traceback"
    )


def is_traceback_enabled() -> bool:
    return bool(os.environ.get("CLPORT_TRACEBACK"))
