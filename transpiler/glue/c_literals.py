"""Escape arbitrary text and bytes as C literals and comments."""

import re
from collections.abc import Iterator
from functools import lru_cache

# C99 (5.2.4.1) guarantees 4095 characters for a literal and for a line; an escaped byte takes four.
_MAX_LITERAL_BYTES = 1000
_BYTES_PER_LINE = 32
_ESCAPES = {
    **{code: f"\\{code:03o}" for code in range(256) if not 32 <= code < 127},
    **str.maketrans({"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": r"\\"}),
}


def format_string(text: str | None) -> str:
    """Return a C string literal with the UTF-8 of `text`, or `NULL` for None."""
    return "NULL" if text is None else _format_bytes_literal(_encode_text(text))


@lru_cache(maxsize=8192)  # Most lines are those of helpers and headers, and come again in the next file.
def format_line_literals(text: str) -> tuple[str, ...]:
    """Return C string literals that spell `text` line by line, each short enough for any compiler."""
    return tuple(
        _format_bytes_literal(line[start : start + _MAX_LITERAL_BYTES])
        for line in _encode_text(text).splitlines(keepends=True)
        for start in range(0, len(line), _MAX_LITERAL_BYTES)
    )


def format_binary_literals(data: bytes) -> Iterator[tuple[str, int]]:
    """Yield C string literals that spell `data`, each with its length in bytes."""
    for start in range(0, len(data), 2 * _BYTES_PER_LINE):
        chunk = data[start : start + 2 * _BYTES_PER_LINE]
        yield _format_bytes_literal(chunk), len(chunk)


def format_byte_array(hex_digits: str) -> Iterator[str]:
    """Yield the lines of a C array initializer for the bytes that `hex_digits` spells."""
    data = bytes.fromhex(hex_digits)
    for start in range(0, len(data), _BYTES_PER_LINE):
        yield ",".join(map(str, data[start : start + _BYTES_PER_LINE]))


def escape_comment(text: str) -> str:
    """Return `text` on one line, with nothing that could end or nest a C comment or form a trigraph."""
    printable = "".join(c if c.isprintable() else " " for c in text)
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", printable)


def _encode_text(text: str) -> bytes:
    """Return the UTF-8 of `text`, with each NUL replaced by a space."""
    # A NUL would end the string early; compilers read it as white space.
    return text.replace("\0", " ").encode("utf-8", "surrogateescape")


def _format_bytes_literal(data: bytes) -> str:
    escaped = data.decode("latin-1").translate(_ESCAPES)
    without_trigraphs = re.sub(r"(?<=\?)\?", r"\\?", escaped) if "??" in escaped else escaped
    return f'"{without_trigraphs}"'
