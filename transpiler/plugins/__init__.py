"""Hooks into build systems: a CMake package and a hatch build hook. Both run the command."""

from pathlib import Path

__all__ = ["get_cmake_directory"]


def get_cmake_directory() -> Path:
    """Return the directory of the CMake package, which is the value for `clport_DIR`."""
    return Path(__file__).resolve().with_name("cmake")
