"""Extracts kernels from C++ raw string literals, preserving their line numbers.

// Copyright                      |
R"(                               |
kernel void k() {}                |   kernel void k() {}
)"                                |
"""

import re

_LEXEMES = re.compile(
    r"""//[^\n]*+ | /\*.*?(?:\*/|\Z)
      | (?<!\w)(?:u8)?R"(?P<delimiter>[^\s()\\"]{0,16})\((?P<raw>.*?)(?:\)(?P=delimiter)"|(?P<open>\Z))
      | (?P<code> "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? | \w++ | \S )""",
    re.VERBOSE | re.DOTALL,
)
_KERNEL = re.compile(r"\b(?:__)?kernel\s+(?:void|__attribute__)")
_LINE_END = re.compile(r"(?<!\\)\n")


def extract_raw_string_source(text: str) -> tuple[str, int] | None:
    """Return the OpenCL C in the raw strings of `text` and the offset of the first, or None if `text` is not
    such C++.
    """
    if 'R"' not in text:
        return None
    code: list[str] = []
    literals: list[list[re.Match[str]]] = [[]]  # C++ concatenates adjacent string literals.
    for match in _LEXEMES.finditer(text):
        if match["code"]:
            code.append(match["code"])
            literals += [[]] if literals[-1] else []
        elif match["raw"] is not None and match["open"] is None:
            literals[-1].append(match)
    # In a file that also has C++ code, some strings may not be OpenCL C.
    strings = [string for literal in literals if not code or _looks_like_code(literal) for string in literal]
    has_kernel = not code or any(_KERNEL.search(string["raw"]) for string in strings)
    if not strings or not has_kernel or _KERNEL.search(" ".join(code)):
        return None
    return _concatenate_strings(text, strings, {literal[0] for literal in literals if literal}), strings[
        0
    ].start()


def _looks_like_code(literal: list[re.Match[str]]) -> bool:
    """Return whether the adjacent raw strings in `literal` contain a directive or the end of a statement."""
    text = "".join(string["raw"] for string in literal)
    return re.search(r"^\s*#\s*(?:define|pragma|include)\b|;\s*(?:\}|$)", text, re.MULTILINE) is not None


def _concatenate_strings(text: str, strings: list[re.Match[str]], literal_starts: set[re.Match[str]]) -> str:
    """Return the contents of `strings`, padded so that each line keeps the number that it has in `text`.

    The newlines between adjacent strings are not part of the program, so they are deferred to its next line
    end. `literal_starts` holds the first string of each group of adjacent ones.
    """
    parts: list[str] = []
    pending_newlines = end = 0
    for string in strings:
        pending_newlines += text.count("\n", end, string.start("raw"))
        content, end = string["raw"], string.end("raw")
        if string in literal_starts:
            content, pending_newlines = "\n" * max(pending_newlines, bool(parts)) + content, 0
        elif re.search(r"(?<!\\)\n\Z", parts[-1][-2:]):
            content, pending_newlines = "\n" * pending_newlines + content, 0
        elif _LINE_END.search(content):
            content, pending_newlines = _LINE_END.sub("\n" * (pending_newlines + 1), content, count=1), 0
        parts.append(content)
    return "".join(parts)
