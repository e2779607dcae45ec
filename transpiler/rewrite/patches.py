"""Applies patches to one file's text, preserving all other characters and all line numbers."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .printer import join_code

_REST_OF_LINE = re.compile(r"[ \t]*(//[^\n]*[^\\\s][ \t]*)?\n")
_BLANK = " \t"


class Patch(NamedTuple):
    """Replaces the text from offset `start` up to `end` with `text`."""

    start: int
    end: int
    text: str
    is_trailing: bool = False
    """It attaches to the preceding text: it comes first at its offset, and a deletion removes the space
    before it.
    """


def apply_patches(
    text: str, patches: Iterable[Patch], format_line_directive: Callable[[int], str], start: int, end: int
) -> str:
    """Return `text` from offset `start` to `end` with `patches` applied.

    `format_line_directive` returns the `#line` for an offset, or an empty string.
    """
    output = _PatchedText()
    position = start
    for patch in [
        *sorted(patches, key=lambda patch: (patch.start, patch.end, not patch.is_trailing)),
        Patch(end, end, ""),
    ]:
        unchanged = text[position : patch.start]
        if output.needs_line_directive and (unchanged or patch.end > patch.start):
            rest = _REST_OF_LINE.match(unchanged)
            skipped = rest.end() if rest else 0
            output.add_text(unchanged[:skipped])
            output.add_line_directive(format_line_directive(position + skipped))
            unchanged = unchanged[skipped:]
        output.add_original(
            unchanged,
            strip_trailing_space=(patch.is_trailing and not patch.text) or patch.text[:1] in (",", ")"),
        )
        output.add_text(patch.text)
        output.needs_line_directive |= "\n" in patch.text or "\n" in text[patch.start : patch.end]
        output.follows_deletion = patch.end > patch.start and not patch.text
        position = max(patch.end, position)
    return join_code(output.parts)


class _PatchedText:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self.needs_line_directive = False
        self.follows_deletion = False

    def add_text(self, text: str) -> None:
        if text:
            self.parts.append(text)

    def add_original(self, text: str, *, strip_trailing_space: bool) -> None:
        """Add the author's `text`, without the spaces that an adjacent edit has made redundant."""
        if strip_trailing_space and not text.rstrip(_BLANK).endswith("\n"):
            text = text.rstrip(_BLANK)
        if self.follows_deletion and (not self.parts or self.parts[-1][-1] in " \t\n("):
            text = text.lstrip(_BLANK)
        self.add_text(text)

    def add_line_directive(self, directive: str) -> None:
        """Add the `#line` in `directive` on its own line, preserving the indentation of the code that
        follows.
        """
        self.needs_line_directive = False
        if directive:
            previous = self.parts.pop()
            trimmed = previous.rstrip(_BLANK)
            indent = previous[len(trimmed) :] if trimmed.endswith("\n") else ""
            self.add_text(f"{trimmed.removesuffix(chr(10))}\n{directive}{indent}")
