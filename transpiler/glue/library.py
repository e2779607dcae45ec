"""The C launch library and its C++ classes as the single files that typed glue includes or embeds."""

from ..native.amalgamation import SOURCE_DIRECTORY, amalgamate

LIBRARY_VERSION = 3
"""Raised with each release that changes the library, as glue and library must agree on its structs."""


def amalgamate_c_library() -> str:
    """Return the launch library as one header for C99 and C++17, which may be included repeatedly."""
    return (
        "/* The launch library of clport. Translate again rather than edit. */\n"
        "#ifndef CLPORT_LIBRARY_VERSION\n"
        f"{amalgamate('include/clport_launch.h')}"
        "#endif /* CLPORT_LIBRARY_VERSION */\n"
    )


def read_cpp_library(*, embeds_c_library: bool) -> str:
    """Return the header of the C++ classes, with the C library in place of its `#include` if requested."""
    text = (SOURCE_DIRECTORY / "include/clport_launch.hpp").read_text(encoding="utf-8")
    return text.replace('#include "clport_launch.h"\n', amalgamate_c_library()) if embeds_c_library else text


def get_feature_enumerator(feature: str) -> str:
    """Return the name of the C enumerator for the bit of `feature`, such as `CLPORT_NEEDS_IMAGES`."""
    return f"CLPORT_NEEDS_{feature.upper().replace('-', '_')}"
