"""Reads source files, and converts offsets into lines and columns."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..diagnostics import Diagnostic, Location, Severity, TranslationError
from ..support import cache
from ..support.encoding import decode_text, detect_encoding, encode_text, normalize_newlines
from ..support.file_snapshot import get_file_snapshot
from ..support.files import compute_digest
from . import limits
from .raw_strings import extract_raw_string_source
from .sanitizer import OffsetDiagnostic, sanitize_text


@dataclass(frozen=True, eq=False)
class SourceFile:
    name: str
    """The file name that diagnostics show."""
    text: str
    """The decoded text. Bytes that are not UTF-8 are kept as surrogates: see `support/encoding.py`."""
    path: Path | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    """Warnings about the file's encoding, and a note for each kind of repair that was applied to `text`."""

    @property
    def repairs(self) -> list[Diagnostic]:
        """The notes that describe the repairs applied to `text`."""
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity is Severity.NOTE]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def get_line_number(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def get_line_text(self, line: int) -> str:
        if not 1 <= line <= len(self._line_starts):
            return ""
        start = self._line_starts[line - 1]
        end = self.text.find("\n", start)
        return self.text[start : end if end >= 0 else None]

    def locate(self, start: int, end: int) -> Location:
        """Return the location of the text from offset `start` to `end`."""
        line = self.get_line_number(start)
        column = start - self._line_starts[line - 1] + 1
        return Location(self.name, line, column, max(end - start, 1), self.get_line_text(line))


def read_source_bytes(path: Path) -> bytes:
    """Return the content of `path` and record it as a cache dependency. Raise `TranslationError` if it is
    unreadable.
    """
    if (content := get_file_snapshot().get(path)) is not None:
        return content
    content_digest = cache.UNREADABLE
    try:
        if path.exists() and not path.is_file():
            raise _make_file_error(
                str(path), "unreadable-file", "this is not a regular file", "name a text file"
            )
        with path.open("rb") as file:
            content = file.read(limits.MAX_FILE_BYTES + 1)
        content_digest = compute_digest(content)
        return content
    except (OSError, ValueError) as error:
        message = f"cannot read the file: {getattr(error, 'strerror', None) or error}"
        raise _make_file_error(
            str(path), "unreadable-file", message, "check its path and permissions"
        ) from None
    finally:
        cache.record_dependency(path, content_digest)


def decode_source_file(
    name: str, content: bytes | str, path: Path | None = None, *, may_be_cpp: bool = False
) -> SourceFile:
    """Return a source file for `content`, with its encoding, line ends and invisible characters normalized.

    With `may_be_cpp`, kernels are extracted from C++ raw strings.
    """
    if len(content) > limits.MAX_FILE_BYTES:
        message = f"the file is larger than {limits.MAX_FILE_BYTES // 2**20} MiB"
        raise _make_file_error(name, "limit-exceeded", message, "split it, or pass large tables in a buffer")
    content = encode_source(content) if isinstance(content, str) else content
    decoded = SourceFile(name, normalize_newlines(decode_text(content)).rstrip("\0"))
    extracted = extract_raw_string_source(decoded.text) if may_be_cpp else None
    cpp_file, decoded = decoded, SourceFile(name, extracted[0]) if extracted else decoded
    text, diagnostics = sanitize_text(decoded.text)
    if not (encoding := detect_encoding(content)).startswith("utf-8"):
        message = f"compilers do not read {encoding[:6].upper()}"
        diagnostics.append(
            OffsetDiagnostic(0, "file-encoding", Severity.NOTE, message, "save the file as UTF-8")
        )
    # Pasted text has a no-break space on each line, so each kind of note is reported once.
    distinct = {
        (diagnostic.code, diagnostic.severity is Severity.NOTE or diagnostic.offset): diagnostic
        for diagnostic in reversed(diagnostics)
    }
    located = (
        Diagnostic(
            diagnostic.code,
            diagnostic.severity,
            decoded.locate(diagnostic.offset, diagnostic.offset),
            diagnostic.message,
            diagnostic.hint,
        )
        for diagnostic in sorted(distinct.values())
    )
    raw_string_notes = []
    if extracted:
        message, location = (
            "the code is in a C++ raw string, and the output contains only that code",
            cpp_file.locate(extracted[1], extracted[1]),
        )
        raw_string_notes.append(Diagnostic("raw-string", Severity.NOTE, location, message))
    return SourceFile(name, text.rstrip("\0"), path, (*raw_string_notes, *located))


def encode_source(text: str) -> bytes:
    """Return the bytes that a compiler reads for `text`. A surrogate that encodes no raw byte becomes
    U+FFFD.
    """
    return encode_text(re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", text))


def _make_file_error(name: str, code: str, message: str, hint: str) -> TranslationError:
    return TranslationError([Diagnostic(code, Severity.ERROR, Location(name), message, hint)])
