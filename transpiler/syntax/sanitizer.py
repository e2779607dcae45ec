"""Repairs invisible characters and backslashes in header names, which some compilers reject.

    #include "inc\\nums.h"        #include "inc/nums.h"
    int<U+00A0>x;<Ctrl-Z>        int x;

Comments, literals and line numbers are preserved.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..diagnostics import Severity
from ..support.encoding import RAW_BYTE_PATTERN

_INVISIBLE = "\x1a\xad\u200b-\u200f\u2060\ufeff"
# U+DCA0 is the no-break space of the Windows code pages. Next to another raw byte, it is part of a multibyte
# character.
_INVALID_CHARACTER = rf"[{_INVISIBLE}]|[^\S \t\n\v\f]|(?<!{RAW_BYTE_PATTERN})\udca0++(?!{RAW_BYTE_PATTERN})"
_LEXEMES = re.compile(
    rf"""(?P<comment> //(?:\\[ \t]*\n|[^\n])*+ )
       | /\*.*?(?:\*/|\Z)
       | (?<=include)(?P<gap> (?:[ \t]|{_INVALID_CHARACTER})*+ )(?P<header> "[^"\n]*+" | <[^>\n]*+> )
       | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'?
       | (?P<odd> {_INVALID_CHARACTER} )""",
    re.VERBOSE | re.DOTALL,
)
_MAY_NEED_REPAIR = re.compile(r'\x1a|[\x1c-\x1f]|include[ \t]*["<][^\n]{0,4096}\\')
_ACCIDENTAL_CONTINUATION = re.compile(r"[^\x00-\x7f]\\[ \t]*\n(?![ \t]*(?://|\n|\Z))")


class OffsetDiagnostic(NamedTuple):
    """A diagnostic whose position is still an offset into the text."""

    offset: int
    code: str
    severity: Severity
    message: str
    hint: str


def sanitize_text(text: str) -> tuple[str, list[OffsetDiagnostic]]:
    """Return `text` with its repairs applied, and the diagnostics, whose offsets refer to `text`."""
    if text.isascii() and not _MAY_NEED_REPAIR.search(text):
        return text, []
    diagnostics: list[OffsetDiagnostic] = []

    def repair_match(match: re.Match[str]) -> str:
        """Return the replacement text for `match`, and append its diagnostics to `diagnostics`."""
        if match["comment"]:
            diagnostics.extend(_find_accidental_continuations(match))
        elif match["odd"]:
            diagnostics.append(_make_invisible_character_note(match.start(), match[0][0]))
            return _normalize_whitespace(match[0])
        elif match["header"] and _is_include_directive(text, match.start()):
            if invalid := match["gap"].strip(" \t"):
                diagnostics.append(_make_invisible_character_note(match.start(), invalid[0]))
            if "\\" in match["header"]:
                message, hint = "only Windows takes a backslash in a header's name", "write /"
                diagnostics.append(
                    OffsetDiagnostic(match.start("header"), "include-backslash", Severity.NOTE, message, hint)
                )
            return _normalize_whitespace(match["gap"]) + re.sub(r"\\+", "/", match["header"])
        return match[0]

    return _LEXEMES.sub(repair_match, text), diagnostics


def _is_include_directive(text: str, end: int) -> bool:
    """Return whether the word `include` that ends at offset `end` of `text` follows a `#`."""
    return re.search(r"#\W*include\Z", text[max(end - 80, 0) : end]) is not None


def _normalize_whitespace(text: str) -> str:
    """Return `text` without its zero-width characters, and with a space for every other character
    but a tab.
    """
    return re.sub(r"[^\t]", " ", re.sub(f"[{_INVISIBLE}]", "", text))


def _make_invisible_character_note(offset: int, character: str) -> OffsetDiagnostic:
    name = "Ctrl-Z" if character == "\x1a" else f"U+{ord(character.replace(chr(0xDCA0), chr(0xA0))):04X}"
    message = f"compilers reject this invisible character, {name}"
    return OffsetDiagnostic(
        offset, "invisible-character", Severity.NOTE, message, "remove it, or write a plain space"
    )


def _find_accidental_continuations(comment: re.Match[str]) -> Iterator[OffsetDiagnostic]:
    """Yield a warning for each line of `comment` whose last character acts as a line continuation.

    In Shift-JIS, Big5 and GBK, the second byte of a character may equal a backslash.
    """
    if re.search(RAW_BYTE_PATTERN, comment[0]):
        for match in _ACCIDENTAL_CONTINUATION.finditer(comment[0]):
            message = "this comment ends in the byte of a backslash, so compilers skip the next line too"
            hint = "save the file as UTF-8, or end the comment with a full stop"
            yield OffsetDiagnostic(
                comment.start() + match.start() + 1, "swallowed-line", Severity.WARNING, message, hint
            )
