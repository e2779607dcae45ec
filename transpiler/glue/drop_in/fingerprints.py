"""Fingerprint the source that a host passes, ignoring how it was stored.

`native/drop_in/fingerprints.c` computes the same value.
"""

import re
from functools import lru_cache

_SPLICE = re.compile(rb"\\\r?\n")
_BLOCK_COMMENT = re.compile(rb"/\*.*?(?:\*/|\Z)", re.DOTALL)
_TOKEN = re.compile(
    rb"""(?P<gap>(?:[\s\0\x1a]|\xef\xbb\xbf|//[^\n]*|%b)+)
       | "(?:\\[^\n]|[^"\n])*"? | '(?:\\[^\n]|[^'\n])*'? | \w+ | ."""
    % _BLOCK_COMMENT.pattern,
    re.DOTALL | re.VERBOSE,
)
_DIRECTORY = re.compile(rb'^"(?:/|[A-Za-z]:)(?:.*[/\\])?')
_SEPARATORS = b"(){}[];,"


def canonicalize_source(text: bytes, *, keeps_directories: bool = False) -> bytes:
    r"""Return `text` without comments or insignificant white space.

    Absolute paths in directives lose their directories, unless `keeps_directories`.

    >>> canonicalize_source(b"#define N  4\r\n\r\nvoid f() // nothing\r\n{\r\n    return;\r\n}\r\n")
    b'#define N 4\nvoid f(){return;}'
    """
    result, gap, in_directive = bytearray(), b"\n", False
    for match in _TOKEN.finditer(_SPLICE.sub(b"", text)):
        token = match[0]
        if match["gap"]:
            gap = b"\n" if not result or _has_line_end(token) else b" "
            continue
        if gap == b"\n" and (in_directive or token == b"#"):
            in_directive = token == b"#"
            result += b"\n" * bool(result)
        elif gap and result and (in_directive or not (result[-1] in _SEPARATORS or token[0] in _SEPARATORS)):
            result += b" "
        if (
            in_directive
            and not keeps_directories
            and token[0] == ord('"')
            and result.startswith((b"#include", b"#line"), result.rfind(b"\n") + 1)
        ):
            token = _DIRECTORY.sub(b'"', token)
        result += token
        gap = b""
    return bytes(result)


@lru_cache(maxsize=256)
def compute_fingerprint(text: bytes) -> int:
    """Return the 64-bit FNV-1a hash of the canonical form of `text`."""
    value = 0xCBF29CE484222325
    for byte in canonicalize_source(text):
        value = (value ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    return value


def _has_line_end(gap: bytes) -> bool:
    """Return whether `gap` has a line feed outside comments. One inside a block comment does not end a
    directive.
    """
    return b"\n" in re.sub(rb"(?s)//[^\n]*|" + _BLOCK_COMMENT.pattern, b"", gap)
