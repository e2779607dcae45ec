"""Edits the reference, either in the author's text or in a copy printed from its preprocessed tokens.

This shares no code with the rewriter that it helps to verify. Drivers still report the author's lines.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...syntax.literals import quote
from ...syntax.tokens import Token
from ...syntax.unit import PreprocessedUnit

_KEPT_PRAGMAS = ("OPENCL", "STDC", "pack")
"""Any other pragma is a hint, and may be invalid before inserted code."""


class Change(NamedTuple):
    """New text for whatever stands between two tokens."""

    left: int
    right: int
    text: str
    span: tuple[int, int]
    """The replaced range of offsets in the main file."""


def replace_between_tokens(unit: PreprocessedUnit, left: int, right: int, text: str) -> Change | None:
    """Return a change that puts `text` between the tokens at `left` and `right`.

    Return None unless both are spelled outside macros, or both in the body of one macro.
    """
    first, last = unit.tokens[left], unit.tokens[right]
    is_spelled = (
        first.expansion is last.expansion and first.file is last.file is unit.main and first.end <= last.start
    )
    # A directive in between must stay.
    if not is_spelled or "#" in unit.main.text[first.end : last.start].replace("##", ""):
        return None
    return Change(left, right, text, (first.end, last.start))


def insert_before_token(unit: PreprocessedUnit, index: int, text: str) -> Change | None:
    """Return a change that inserts `text` before the token at `index`, or None outside the main file."""
    token = unit.tokens[index]
    return Change(index - 1, index, text, (token.start, token.start)) if token.file is unit.main else None


def apply_changes(unit: PreprocessedUnit, changes: Iterable[Change]) -> str:
    """Return the main file with `changes`. Its macros and conditionals are left to the compiler."""
    text = unit.main.text
    for (start, end), new in sorted({change.span: change.text for change in changes}.items(), reverse=True):
        same_lines = "\\\n" * text.count("\n", start, end)
        text = f"{text[:start]} {new} {same_lines}{text[end:]}"
    return text


def get_presumed_line(unit: PreprocessedUnit, token: Token) -> tuple[str, int]:
    """Return the file and line at which the author sees `token`: that of its outermost macro expansion."""
    while token.expansion:
        token = token.expansion.name
    return unit.get_presumed_line(token.file, token.file.get_line_number(token.start))


class TokenPrinter:
    def __init__(self, unit: PreprocessedUnit) -> None:
        self._unit = unit
        self._before: defaultdict[int, str] = defaultdict(str)
        self._after: defaultdict[int, str] = defaultdict(str)
        self._dropped = unit.get_eliminated_indices()

    def wrap_tokens(self, first: int, last: int, opening: str, closing: str = "") -> None:
        """Put `opening` before the token `first` and `closing` after `last`. Wrap outer code before inner
        code.
        """
        self._before[first] += opening
        self._after[last] = closing + self._after[last]

    def replace_tokens(self, first: int, last: int, text: str = "") -> None:
        self._before[first] += text
        self._dropped.update(range(first, last + 1))

    def render_text(self) -> str:
        return "".join(self._generate_fragments())

    def _generate_fragments(self) -> Iterator[str]:
        unit = self._unit
        pragmas = defaultdict(list)
        for pragma in unit.pragmas:
            if not pragma.directive:
                self.replace_tokens(pragma.position, pragma.position + 3)
            if pragma.words and pragma.words[0] in _KEPT_PRAGMAS:
                pragmas[pragma.position].append(f"\n#pragma {' '.join(pragma.words)}")
        current = None
        for index, token in enumerate(unit.tokens):
            location = get_presumed_line(unit, token)
            if index in pragmas or location != current:
                yield "".join(pragmas.get(index, ()))
                yield f"\n#line {location[1]} {quote(location[0])}\n"
                current = location
            text = "" if index in self._dropped else token.text
            yield f"{self._before.get(index, '')}{text}{self._after.get(index, '')} "
        yield "\n"
