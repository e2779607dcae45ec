"""Builds the error message for a token that the parser rejected."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import takewhile

from ...support.encoding import RAW_BYTE_PATTERN, encode_text
from ..keywords import TERMINALS
from ..tokens import Token, TokenError, TokenKind
from .cpp_detection import check_cpp_construct

_CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_QUALIFIERS = [word for word, terminal in TERMINALS.items() if terminal in ("QUALIFIER", "BASIC_TYPE")]


def suggest_similar_name(name: str, candidates: Iterable[str]) -> str:
    """Return a "did you mean" hint with the closest of `candidates` to `name`, or an empty string."""
    matches = get_close_matches(name[:100], sorted(set(candidates) - {name}), n=1, cutoff=0.75)
    return f"did you mean {matches[0]}?" if matches else ""


def diagnose_syntax_error(
    tokens: list[Token],
    index: int,
    accepted: Collection[str],
    open_brackets: list[int],
    type_names: list[str],
) -> TokenError:
    """Return the most specific error for a parse that failed at `tokens[index]`.

    `accepted` holds the brackets and separators that the grammar allows at `index`.
    """
    if index == len(tokens):
        if open_brackets:
            opener = tokens[open_brackets[-1]]
            hint = f"add its '{_CLOSING_BRACKETS[opener.text]}'"
            return TokenError(opener, "syntax-error", f"this '{opener.text}' is never closed", hint)
        return TokenError(
            tokens[-1], "syntax-error", "the file ends inside a declaration", "is a ';' missing?"
        )
    token = tokens[index]
    previous = tokens[index - 1] if index else token
    if cpp_error := check_cpp_construct(tokens, index):
        return cpp_error
    if specific_error := _check_unsupported_construct(previous, token) or _check_invalid_token(token):
        return specific_error
    if unopened := _check_missing_open_brace(tokens, index, accepted):
        return unopened
    if unknown := _find_unknown_type(tokens, index):
        hint = (
            suggest_similar_name(unknown.text, [*type_names, *_QUALIFIERS])
            or "declare it, or define it with -D"
        )
        return TokenError(unknown, "undeclared-name", f"'{unknown.text}' is not a type", hint)
    for closer in (";", ")", "]", "}"):
        if closer in accepted and not (closer in ";}" and previous.text in ";{}"):
            message = f"expected '{closer}' before '{token.text}'"
            return TokenError(
                previous if closer == ";" else token, "syntax-error", message, f"add the '{closer}'"
            )
    hint = "check the brackets and operators before it"
    return TokenError(token, "syntax-error", f"unexpected '{token.text}'", hint)


def _check_unsupported_construct(previous: Token, token: Token) -> TokenError | None:
    """Return an error if `previous` or `token` starts a block, a pipe or a 128-bit integer."""
    if token.text == "^":
        hint = "call a function instead, and launch kernels from the host"
        return TokenError(
            token, "unsupported-construct", "blocks and device-side enqueue are not supported", hint
        )
    for candidate in (previous, token):
        if candidate.text == "pipe":
            return TokenError(candidate, "unsupported-construct", "pipes are not supported", "use a buffer")
        if candidate.text in ("__int128", "__int128_t", "__uint128_t"):
            hint = "compute in two halves; mul_hi gives the upper half of a product"
            return TokenError(
                candidate, "unsupported-construct", "OpenCL C has no integers of 128 bits", hint
            )
    return None


def _check_invalid_token(token: Token) -> TokenError | None:
    """Return an error if `token` is an unterminated literal or a stray character."""
    if token.kind is TokenKind.PUNCTUATOR and token.text[0] in "'\"":
        return TokenError(token, "syntax-error", "unterminated literal", f"close it with {token.text[0]}")
    if token.kind is TokenKind.PUNCTUATOR and (
        token.text in "@`\\#" or not (token.text.isascii() and token.text.isprintable())
    ):
        if re.match(RAW_BYTE_PATTERN, token.text):
            message = f"stray byte 0x{encode_text(token.text)[0]:02X}, which is not UTF-8"
            return TokenError(token, "syntax-error", message, "remove it, or save the file as UTF-8")
        message = f"stray character U+{ord(token.text[0]):04X}"
        return TokenError(token, "syntax-error", message, "remove it, and check that this is a text file")
    return None


def _check_missing_open_brace(
    tokens: list[Token], index: int, accepted: Collection[str]
) -> TokenError | None:
    """Return an error for a missing `{`, which is likelier than a missing `;` if `tokens` close more braces
    than they open.
    """
    braces = {"{": 1, "}": -1}
    if sum(braces.get(token.text, 0) for token in tokens) >= 0:
        return None
    depth = 0
    for token in takewhile(lambda token: token.text != ";", tokens[index:]):
        depth += braces.get(token.text, 0)
        if depth < 0:
            hint = "add the '{' where its list or block starts"
            return TokenError(token, "syntax-error", "this '}' has no '{'", hint)
    if "{" in accepted:
        return TokenError(
            tokens[index], "syntax-error", f"expected '{{' before '{tokens[index].text}'", "add it"
        )
    return None


def _find_unknown_type(tokens: list[Token], index: int) -> Token | None:
    """Return the identifier at or before `index` that was meant as a type, as in `flaot x` or `const flaot
    *p`.
    """

    def is_name(position: int) -> bool:
        is_in_range = 0 <= position < len(tokens)
        return (
            is_in_range
            and tokens[position].kind is TokenKind.IDENTIFIER
            and tokens[position].text not in TERMINALS
        )

    def get_text(position: int) -> str:
        return tokens[position].text if 0 <= position < len(tokens) else ";"

    def starts_declaration(position: int) -> bool:
        return get_text(position - 1) in ";{}(," or TERMINALS.get(get_text(position - 1)) == "QUALIFIER"

    continues_declarator = tokens[index].kind is TokenKind.IDENTIFIER or get_text(index) == "*"
    if is_name(index - 1) and continues_declarator and starts_declaration(index - 1):
        return tokens[index - 1]
    precedes_declarator = (
        is_name(index + 1) or get_text(index + 1) == "*" or get_text(index + 1) in _QUALIFIERS
    )
    return tokens[index] if is_name(index) and precedes_declarator and starts_declaration(index) else None
