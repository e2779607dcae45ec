"""Finds and renames the identifiers in text that a pass or a polyfill inserts."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from ..syntax.lexer import NUMBER_PATTERN
from .changes import COPY_MARK

# Comments, literals, directive names and marked identifiers match without a group.
_TOKEN = re.compile(
    rf"""//[^\n]*|/\*.*?\*/|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|{NUMBER_PATTERN}|[#{COPY_MARK}]\w*"""
    r"|(\w+)(?=\s*(\(|\Z)|)",
    re.DOTALL,
)


class Identifier(NamedTuple):
    name: str
    may_be_called: bool
    """Whether `(` follows it, or it ends a fragment, after which the author's `(` may follow."""


@lru_cache(maxsize=4096)
def scan_identifiers(text: str) -> frozenset[Identifier]:
    """Return the identifiers of `text`, except those that are marked as copied from the author."""
    return frozenset(
        Identifier(match[1], match[2] is not None) for match in _TOKEN.finditer(text) if match[1]
    )


def rename_identifiers(text: str, renames: Mapping[str, str]) -> str:
    """Return `text` with `renames` applied to the identifiers that `scan_identifiers` finds."""
    return _TOKEN.sub(lambda match: renames.get(match[1], match[0]), text) if renames else text
