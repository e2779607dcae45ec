r"""Split a string of build options into tokens, as drivers do.

White space separates tokens. Double quotes group and are removed, and `\"` is a literal double quote.
Outside quotes, a backslash escapes a space, as in `-DT=unsigned\ int`, unless `-`, a quote or more white
space follows, so a directory may end with one. Apostrophes and other backslashes are ordinary characters,
as in `-DSEPARATOR=','` and in Windows paths.
Python glue embeds this module, and the C launch library implements the same rule.
"""

import re

_ESCAPE_PATTERN = r'\\(?:"| (?=[^-" \t-\r]))'
_QUOTED_PATTERN = r'"(?:\\"|[^"])*"?'
OPTION_TOKEN_PATTERN = rf"(?:{_ESCAPE_PATTERN}|{_QUOTED_PATTERN}|[^ \t-\r])+"
"""Matches one token with its quotes. An unterminated quote extends to the end of the string."""


def split_options(text: str) -> list[str]:
    """Return the tokens of `text` as they are spelled, including their quotes."""
    return re.findall(OPTION_TOKEN_PATTERN, text)


def tokenize_options(text: str) -> list[str]:
    """Return the tokens of `text` with their quoting removed."""
    return [unquote_option(token) for token in split_options(text)]


def unquote_option(token: str) -> str:
    """Remove the grouping quotes of `token`, and unescape its literal quotes and spaces."""

    def unquote_part(match: re.Match[str]) -> str:
        part = match[0]
        return part[1] if part.startswith("\\") else re.sub(r'\\(")|"', r"\1", part)

    return re.sub(f"{_ESCAPE_PATTERN}|{_QUOTED_PATTERN}", unquote_part, token)


def quote_option(token: str) -> str:
    """Return the spelling that `tokenize_options` reads as the single token `token`."""
    # A trailing backslash inside the quotes would escape the closing one.
    body = token.rstrip("\\")
    return '"' + body.replace('"', '\\"') + '"' + token[len(body) :]
