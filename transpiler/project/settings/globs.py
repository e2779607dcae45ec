"""Glob patterns for the paths in settings."""

import re
from functools import cache

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def matches_glob(pattern: str, path: str) -> bool:
    """Return whether `pattern` matches `path` or one of its parents. Without a slash, it matches at any
    depth.
    """
    return _compile_glob(pattern).fullmatch(path) is not None


def is_literal(pattern: str) -> bool:
    return "*" not in pattern and "?" not in pattern


@cache
def _compile_glob(pattern: str) -> re.Pattern[str]:
    pattern = pattern.replace("\\", "/").rstrip("/")
    anywhere = "" if "/" in pattern else _WILDCARDS["**/"]
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", pattern.removeprefix("./"))
    body = "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts)
    return re.compile(f"{anywhere}{body}(?:/.*)?", re.DOTALL)
