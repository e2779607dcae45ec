"""Tokens, with their spelling locations and the macro expansions that produced them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from .source import SourceFile


class TokenKind(IntEnum):
    IDENTIFIER = auto()
    NUMBER = auto()
    CHARACTER = auto()
    STRING = auto()
    PUNCTUATOR = auto()


class MacroOrigin(Enum):
    """Where a macro was defined."""

    TARGET = auto()
    COMMAND_LINE = auto()
    SOURCE = auto()


@dataclass(slots=True, eq=False, repr=False)
class Token:
    """A preprocessing token. It is treated as immutable; freezing it would triple the cost of
    creating one.
    """

    kind: TokenKind
    text: str
    file: SourceFile
    start: int
    end: int
    has_leading_space: bool
    expansion: Expansion | None = None
    """The expansion whose macro body contains this token. The tokens of an argument keep their own."""
    operands: tuple[Token, ...] | None = None
    """The tokens that `##` or `#` made this one from. Such a token, like the value of `__LINE__`, has no
    spelling location.
    """
    is_painted: bool = False
    """It names a macro and was found inside that macro's expansion, so it never expands (C99 6.10.3.4)."""

    def walk_expansions(self) -> Iterator[Expansion]:
        """Yield every macro expansion that contributed to this token."""
        stack, seen = [self], set()
        while stack:
            token = stack.pop()
            if token not in seen:
                seen.add(token)
                stack += token.operands or ()
                if token.expansion:
                    yield token.expansion
                    stack.append(token.expansion.name)

    def __repr__(self) -> str:
        return f"<{self.text!r} in {self.file.name} at {self.start}>"


@dataclass(frozen=True, slots=True, eq=False)
class Macro:
    name: str
    parameters: tuple[str, ...] | None
    """None for an object-like macro."""
    variadic: bool
    body: tuple[Token, ...]
    origin: MacroOrigin
    is_simple: bool
    """The body has no `#`, `##` or `__VA_OPT__`."""

    def format_body(self) -> str:
        """Return the macro's replacement list as text."""
        return format_tokens(self.body).rstrip("\\")

    @property
    def signature(self) -> str:
        """The macro's name, followed by its parameter list if it has one."""
        parameter_list = ", ".join(self.parameters or ()).removesuffix("__VA_ARGS__") + "..." * self.variadic
        return self.name if self.parameters is None else f"{self.name}({parameter_list})"

    def format_definition(self) -> str:
        """Return the text that follows `#define`."""
        return f"{self.signature} {self.format_body()}".rstrip()


@dataclass(slots=True, eq=False)
class Expansion:
    """One expansion of `macro`, started by the token `name`."""

    macro: Macro
    name: Token


@dataclass(frozen=True, slots=True, eq=False)
class Directive:
    """A preprocessor line, starting with its `#` token."""

    tokens: list[Token]

    @property
    def name(self) -> str:
        return self.tokens[1].text if len(self.tokens) > 1 else ""

    @property
    def operands(self) -> list[Token]:
        return self.tokens[2:]


Segment = Directive | list[Token]
"""A file is a sequence of directives and of the runs of code between them."""


def format_tokens(tokens: Iterable[Token]) -> str:
    """Return the text of `tokens` on one line, with a space wherever the source had whitespace."""
    return "".join(" " * token.has_leading_space + token.text for token in tokens).strip()


def find_indices(text: str, texts: list[str]) -> list[int]:
    """Return every index of `text` in `texts`. This is fast if `text` is rare."""
    indices = [-1]
    with suppress(ValueError):
        while True:
            indices.append(texts.index(text, indices[-1] + 1))
    return indices[1:]


class TokenError(Exception):
    """Stops the front end at a token. The caller turns it into a diagnostic."""

    def __init__(self, token: Token, code: str, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.token, self.code, self.message, self.hint = token, code, message, hint
