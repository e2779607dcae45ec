"""Prints a range of expanded tokens with their changes, restoring the names of unchanged macros."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from ..syntax.lexer import would_merge_tokens
from ..syntax.tokens import Expansion, Macro, Token, TokenKind, format_tokens
from ..syntax.unit import MacroInvocation, PreprocessedUnit
from .changes import TextFragment, TokenChanges


def join_code(texts: Iterable[str]) -> str:
    """Concatenate `texts`, with a space wherever two tokens would merge."""
    parts: list[str] = []
    for text in texts:
        if text:
            parts += (" ", text) if parts and would_merge_tokens(parts[-1], text) else (text,)
    return "".join(parts)


def walk_bounded_expansions(token: Token, end: int) -> Iterator[Expansion]:
    """Yield the object-like expansions that `token` starts (`end` is 0) or ends (-1), innermost first."""
    while (
        (expansion := token.expansion)
        and expansion.macro.parameters is None
        and expansion.macro.body
        and token.operands is None
    ):
        if expansion.macro.body[end].start != token.start:
            return
        yield expansion
        token = expansion.name


@dataclass
class TokenPrinter:
    unit: PreprocessedUnit
    changes: TokenChanges
    keeps_macros: bool = True
    copy_mark: str = ""
    """The prefix for each identifier of an unexpanded macro invocation, and for each `clport_` name."""
    inlined_expansions: set[Expansion] = field(default_factory=set)
    """The expansions that are printed expanded even if they are unchanged."""
    inlined_macros: set[Macro] = field(default_factory=set)
    """The macros whose current values were written into the text."""
    painted_macros: dict[str, Macro] = field(default_factory=dict)
    """Macros that were printed by name and must not expand again."""

    def print_range(self, first: int, last: int) -> str:
        """Return the tokens from `first` to `last` with their changes, omitting insertions that belong to a
        wider range.
        """

        def select_contained(fragments: list[TextFragment]) -> list[str]:
            return [
                fragment.text for fragment in fragments if first <= fragment.first and fragment.last <= last
            ]

        parts: list[str] = []
        index = first
        while index <= last:
            text, end = self._print_next(index, last)
            opening, closing = self.changes.get(index), self.changes.get(end)
            text = join_code([*select_contained(opening.get_leading_fragments() if opening else []), text])
            text = join_code([text, *select_contained(closing.get_trailing_fragments() if closing else [])])
            needs_space = (
                self.unit.tokens[index].has_leading_space and parts and text[:1] not in ("", ",", ")")
            )
            parts.append(f" {text}" if needs_space else text)
            index = end + 1
        return join_code(parts).strip()

    def _print_next(self, index: int, last: int) -> tuple[str, int]:
        """Return the text of the token or unchanged macro at `index`, and the index of its last token."""
        token, change = self.unit.tokens[index], self.changes.get(index)
        invocation = self.unit.find_invocation(index)
        if (
            invocation
            and self.keeps_macros
            and not invocation.uses_counter
            and (
                unexpanded := self._print_invocation(invocation, index, last)
                or self._print_macro_name(index, last)
            )
        ):
            return unexpanded
        self.inlined_macros.update(expansion.macro for expansion in token.walk_expansions())
        if change and change.replacement:
            return change.replacement.text, index
        if token.is_painted and invocation:
            self.painted_macros |= {
                expansion.macro.name: expansion.macro
                for expansion in invocation.expansions
                if expansion.macro.name == token.text
            }
        # A polyfill that is added later may have this name, and be renamed in all unmarked text.
        return self.copy_mark * (self.keeps_macros and token.text.startswith("clport_")) + token.text, index

    def _print_invocation(self, invocation: MacroInvocation, index: int, last: int) -> tuple[str, int] | None:
        """Return the source text of `invocation` and its last index, or None unless it starts at `index` and
        is unchanged.
        """
        if (
            index != invocation.start
            or invocation.stop - 1 > last
            or not self._is_unchanged(index, invocation.stop - 1)
        ):
            return None
        if self.inlined_expansions:
            return None
        marked = (
            replace(token, text=self.copy_mark + token.text) if token.kind is TokenKind.IDENTIFIER else token
            for token in invocation.consumed
        )
        return format_tokens(marked), invocation.stop - 1

    def _print_macro_name(self, index: int, last: int) -> tuple[str, int] | None:
        """Return the name and last index of the widest unchanged object-like macro that starts at `index`, or
        None.
        """
        tokens = self.unit.tokens
        opened = [
            expansion
            for expansion in walk_bounded_expansions(tokens[index], 0)
            if expansion not in self.inlined_expansions
        ]
        widest: tuple[Expansion, int] | None = None
        for end in range(index, last + 1):
            if not opened or not self._is_unchanged(max(index, end - 1), end):
                break
            if opened[-1] not in tokens[end].walk_expansions():
                break
            closed = set(walk_bounded_expansions(tokens[end], -1))
            if ended := [depth for depth, expansion in enumerate(opened) if expansion in closed]:
                widest, opened = (opened[ended[-1]], end), opened[ended[-1] + 1 :]
        if widest is None:
            return None
        expansion, end = widest
        self.inlined_macros.update(outer.macro for outer in expansion.name.walk_expansions())
        return self.copy_mark + expansion.macro.name, end

    def _is_unchanged(self, first: int, last: int) -> bool:
        """Return whether the only changes from `first` to `last` are insertions around the whole range."""
        for index in range(first, last + 1):
            change = self.changes.get(index)
            if change and (
                change.replacement or (change.before and index > first) or (change.after and index < last)
            ):
                return False
        return True
