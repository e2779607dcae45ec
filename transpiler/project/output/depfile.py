"""A dependency file in the syntax of Make, which Ninja and CMake read too."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..errors import UsageError


def render_depfile(outputs: Iterable[Path], inputs: Iterable[Path]) -> bytes:
    """Return a Make rule by which `outputs` depend on `inputs`.

    Make and Ninja share no escape for `;` and `|`, or for `=` up to the end of the first prerequisite, so the
    wildcard `?` replaces these characters.
    """
    targets = " ".join(re.sub("[;|=]", "?", _escape_path(path)).replace("%", "\\%") for path in outputs)
    names = [re.sub("[;|]", "?", _escape_path(path.absolute())) for path in dict.fromkeys(inputs)]
    names.sort(key=lambda name: "=" in name)
    names[:1] = [name.replace("=", "?") for name in names[:1]]
    prerequisites = "".join(f" \\\n  {name}" for name in names)
    return os.fsencode(f"{targets}:{prerequisites}\n")


def _escape_path(path: Path) -> str:
    """Escape `path` as GCC does, and also its colons, which Make would read as the end of the targets."""
    text = path.as_posix()
    if "\n" in text:
        raise UsageError(f"a depfile cannot name {text!r}, which holds a line break; rename it")
    drive, rest = text[: len(path.drive)], text[len(path.drive) :]
    return drive + re.sub(r"(\\*)([ \t#:])", r"\1\1\\\2", rest).replace("$", "$$")
