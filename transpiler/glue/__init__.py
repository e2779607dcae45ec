"""Generate host code that launches a translation's kernels with their original arguments."""

from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from .c_identifiers import get_identifier_prefix

if TYPE_CHECKING:
    from ..translation import Translation
    from .bundle import Bundle

__all__ = [
    "DROP_IN",
    "HOSTS",
    "get_glue_file_name",
    "get_identifier_prefix",
    "render_bundle",
    "render_glue",
    "render_shared_files",
]

HOSTS = ("c", "cpp", "python")
"""The kinds of glue that have a typed function for each kernel."""
DROP_IN = "drop-in"
"""The kind of glue that stores only a table for each source. Its code is generated for a whole output
directory.
"""
_SUFFIXES = {"c": ".h", "cpp": ".hpp", "python": ".py", DROP_IN: ".json"}


def render_glue(translation: "Translation", host: str, *, stands_alone: bool = True) -> str:
    """Return the glue of `translation` for `host`, one of `HOSTS`.

    Unless `stands_alone`, it requires the files of `render_shared_files`.
    """
    from .bundle import Bundle

    return render_bundle(Bundle.from_output(translation), host, stands_alone=stands_alone)


def render_bundle(bundle: "Bundle", host: str, *, stands_alone: bool = True) -> str:
    """Return the glue for all variants of a source, like `render_glue`."""
    _require_typed_host(host)
    if host == "python":
        from . import python

        return python.render_python(bundle)
    from . import c

    return (c.render_c if host == "c" else c.render_cpp)(bundle, stands_alone=stands_alone)


def render_shared_files(host: str) -> dict[str, str]:
    """Return the files that all glue for `host` in an output directory shares, by their paths in that
    directory.
    """
    _require_typed_host(host)
    if host == "python":
        return {}
    from . import c

    return c.render_library_files(host)


def get_glue_file_name(name: str, host: str) -> str:
    """Return the path of the glue for the output `name`, such as a/blur_cl.h for a/blur.cl."""
    path = PurePosixPath(name)
    return str(path.with_name(f"{path.stem}_cl{_SUFFIXES[host]}"))


def _require_typed_host(host: str) -> None:
    """Raise ValueError unless `host` is one of `HOSTS`."""
    if host == DROP_IN:
        raise ValueError(
            "drop-in glue serves a whole program; write it with `clport translate --host drop-in`"
        )
    if host not in HOSTS:
        raise ValueError(f"there is no glue for {host!r}; the hosts are {', '.join(HOSTS)}")
