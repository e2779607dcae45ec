"""Splits a unit into its top-level definitions by matching brackets, so that it need not be parsable."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from .keywords import PREDECLARED_TYPES, TERMINALS
from .tokens import Token, TokenKind
from .unit import PreprocessedUnit

_DECLARATOR_FOLLOWERS = frozenset("(;,=[{") | {"__attribute__"}


@dataclass(frozen=True, eq=False)
class TopLevelDefinition:
    """A function, prototype, variable or type. The token indices `first` and `last` are inclusive."""

    first: int
    last: int
    names: tuple[str, ...]
    """A superset of the names that it declares."""
    token_texts: frozenset[str]

    @property
    def is_kernel(self) -> bool:
        return not self.token_texts.isdisjoint(("kernel", "__kernel"))


def split_definitions(unit: PreprocessedUnit) -> list[TopLevelDefinition]:
    """Return the top-level definitions of `unit`, in source order."""
    tokens, omitted = unit.tokens, unit.get_eliminated_indices()
    return [
        TopLevelDefinition(
            first,
            last,
            tuple(_find_declared_names(tokens[first : last + 1])),
            frozenset(tokens[index].text for index in range(first, last + 1) if index not in omitted),
        )
        for first, last in _find_definition_ranges(tokens)
    ]


def find_unreachable_definitions(definitions: Sequence[TopLevelDefinition]) -> list[TopLevelDefinition]:
    """Return those of `definitions` that no kernel references, directly or transitively.

    In a file without kernels, the roots are the definitions that are not `static`.
    """
    roots = [definition for definition in definitions if definition.is_kernel] or [
        definition for definition in definitions if "static" not in definition.token_texts
    ]
    definitions_by_name: dict[str, list[TopLevelDefinition]] = defaultdict(list)
    for definition in definitions:
        for name in definition.names:
            definitions_by_name[name].append(definition)
    reached = [*roots, *(definition for definition in definitions if not definition.names)]
    for definition in reached:
        for text in definition.token_texts:
            reached += definitions_by_name.pop(text, ())
    reachable = set(reached)
    return [definition for definition in definitions if definition not in reachable]


def collect_dependents(
    roots: Iterable[TopLevelDefinition], candidates: Sequence[TopLevelDefinition]
) -> list[TopLevelDefinition]:
    """Return `roots` and those of `candidates` that reference them, directly or transitively."""
    dependents = list(roots)
    for definition in dependents:
        dependents += [
            user
            for user in candidates
            if not user.token_texts.isdisjoint(definition.names) and user not in dependents
        ]
    return dependents


def _find_definition_ranges(tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    """Yield the first and last token index of each top-level definition in `tokens`."""
    first, depth, has_body, is_data = 0, 0, False, False
    for index, token in enumerate(tokens):
        text = token.text
        if not depth:
            # Only in `struct s f(void) {` does a parameter list come between the keyword and the brace.
            is_data = text in ("=", "struct", "union", "enum") or (
                is_data and not _opens_parameter_list(tokens, index)
            )
            has_body = text == "{" and not is_data
        depth += (text in ("(", "[", "{")) - (text in (")", "]", "}"))
        if not depth and (text == ";" or has_body):
            yield first, index
            first, is_data = index + 1, False


def _opens_parameter_list(tokens: Sequence[Token], index: int) -> bool:
    return tokens[index].text == "(" and _is_user_identifier(tokens[index - 1])


def _is_user_identifier(token: Token) -> bool:
    return (
        token.kind is TokenKind.IDENTIFIER
        and token.text not in TERMINALS
        and token.text not in PREDECLARED_TYPES
    )


def _find_declared_names(tokens: Sequence[Token]) -> Iterator[str]:
    """Yield the names that the definition in `tokens` may declare, including its enumerators."""
    depth, in_enum = 0, False
    for index, token in enumerate(tokens[:-1]):
        depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
        in_enum = _opens_enum(tokens, index) or (in_enum and token.text != "}")
        following = tokens[index + 1].text
        is_parenthesized = depth == 1 and following == ")" and tokens[index - 1].text in ("*", "(")
        is_outermost = not depth and following in _DECLARATOR_FOLLOWERS
        if _is_user_identifier(token) and (
            is_outermost or in_enum or (is_parenthesized and _get_token_text(tokens, index + 2) in ("(", "["))
        ):
            yield token.text


def _opens_enum(tokens: Sequence[Token], index: int) -> bool:
    return tokens[index].text == "enum" and not {"{", "__attribute__"}.isdisjoint(
        _get_token_text(tokens, index + ahead) for ahead in (1, 2)
    )


def _get_token_text(tokens: Sequence[Token], index: int) -> str:
    """Return the text of `tokens[index]`, or an empty string past the end."""
    return tokens[index].text if index < len(tokens) else ""
