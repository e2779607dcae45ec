"""Feeds preprocessed tokens to the LALR parser, distinguishing type names from other identifiers by scope."""

from collections.abc import Hashable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from ...diagnostics import Severity, TranslationError
from .. import limits, tree
from ..keywords import PREDECLARED_TYPES, SOFT_KEYWORDS, TERMINALS, VECTOR_TYPES, WIDE_EXTENSION, WIDE_VECTOR
from ..tokens import TokenError, TokenKind, find_indices
from ..unit import PreprocessedUnit
from .automaton import END, Automaton, UnexpectedTerminalError
from .body_cache import BODY_CACHE, copy_body
from .builder import FunctionHead, OpenDeclaration, Terminal, declares_vector_type
from .syntax_errors import diagnose_syntax_error

_IDENTIFIER = TokenKind.IDENTIFIER
_TERMINALS_BY_KIND = {
    TokenKind.NUMBER: "NUMBER",
    TokenKind.CHARACTER: "CHARACTER",
    TokenKind.STRING: "STRING",
}
# The tree of a body with one of these keywords depends on more than its tokens and on which of them are
# types.
_UNCACHEABLE_KEYWORDS = frozenset(("_Generic", *SOFT_KEYWORDS))
_DELIMITERS = frozenset("()[]{},;")
# Maps a name to None if it is not a type, and otherwise to whether the type is a vector.
_Scope = dict[str, bool | None]
_PREDECLARED: _Scope = {name: name in VECTOR_TYPES for name in PREDECLARED_TYPES}


class ParseResult(NamedTuple):
    """The syntax tree, and for each cacheable function body its nodes in preorder."""

    root: tree.TranslationUnit
    bodies: dict[tree.Node, list[tree.Node]]


def parse(unit: PreprocessedUnit) -> ParseResult:
    """Return the syntax tree of `unit`. Raise `TranslationError` at the first syntax error."""
    try:
        return _ParserDriver(unit).parse()
    except TokenError as error:
        diagnostic = unit.make_diagnostic(error.token, Severity.ERROR, error.code, error.message, error.hint)
        raise TranslationError([diagnostic]) from None


class _ParserDriver:
    def __init__(self, unit: PreprocessedUnit) -> None:
        self._tokens, self._texts, self._eliminated = (
            unit.tokens,
            unit.token_texts,
            unit.get_eliminated_indices(),
        )
        self._automaton = Automaton()
        self._terminals = TERMINALS | self._automaton.literals
        self._bodies: dict[tree.Node, list[tree.Node]] = {}
        # The cache key of each body that is not cached yet, by the index of its first token.
        self._new_bodies: dict[int, Hashable] = {}
        self._names = _PREDECLARED | (
            {WIDE_VECTOR: True} if unit.has_extension_pragma(WIDE_EXTENSION) else {}
        )
        # For each open scope: the bracket depth at which it ends, and the bindings that it shadows.
        self._scopes: list[tuple[int, _Scope]] = [(-1, {})]
        self._open_brackets: list[int] = []
        self._record_braces: set[int] = set()

    def parse(self) -> ParseResult:
        """Return the syntax tree of the tokens, and add the newly parsed function bodies to `BODY_CACHE`."""
        automaton = self._automaton
        try:
            automaton.parse(self._generate_terminals())
        except UnexpectedTerminalError as error:
            terminals = self._terminals.items()
            accepted = {text for text, name in terminals if text in _DELIMITERS and automaton.accepts(name)}
            types = [name for name, binding in self._names.items() if binding is not None]
            raise diagnose_syntax_error(
                self._tokens, error.index, accepted, self._open_brackets, types
            ) from None
        root: tree.TranslationUnit = automaton.values[0]
        uncached_bodies = {}
        for item in root.items:
            if type(item) is tree.FunctionDefinition and item.body.first in self._new_bodies:
                uncached_bodies[self._new_bodies[item.body.first]] = self._bodies[item.body] = [
                    *item.body.walk()
                ]
        BODY_CACHE.add(uncached_bodies)
        return ParseResult(root, self._bodies)

    def _generate_terminals(self) -> Iterator[Terminal]:
        """Yield the grammar terminal of each token that must be parsed, and then `END`."""
        automaton, names, terminals, ignored = (
            self._automaton,
            self._names,
            self._terminals,
            self._find_ignored_indices(),
        )
        indexed_texts = enumerate(self._texts)
        for index, text in indexed_texts:
            if ignored and index in ignored:
                continue
            if text in terminals:
                yield Terminal(terminals[text], text, index, index)
                if text in _DELIMITERS and (skip_count := self._track_delimiter(text, index)):
                    next(islice(indexed_texts, skip_count, skip_count), None)
            elif (kind := self._tokens[index].kind) is not _IDENTIFIER:
                yield Terminal(_TERMINALS_BY_KIND.get(kind, "INVALID"), text, index, index)
            elif names.get(text) is not None and automaton.may_accept("TYPE_NAME"):
                yield Terminal("TYPE_NAME", text, index, index, bool(names[text]))
            else:
                yield Terminal(
                    self._classify_soft_keyword(index) if text in SOFT_KEYWORDS else "NAME",
                    text,
                    index,
                    index,
                )
        yield Terminal(END, "", len(self._texts), len(self._texts))

    def _find_ignored_indices(self) -> set[int]:
        """Return the indices of the tokens that are not parsed: `_Pragma(...)`, `__extension__` and
        eliminated code.
        """
        pragmas = {index + offset for index in find_indices("_Pragma", self._texts) for offset in range(4)}
        return {*pragmas, *find_indices("__extension__", self._texts), *self._eliminated}

    def _reuse_cached_body(self, first: int) -> int:
        """Copy the function body that opens at token `first` from the cache. Return the number of tokens to
        skip.
        """
        last = _find_closing_brace(self._texts, first)
        texts = self._texts[first : last + 1]
        distinct_texts = dict.fromkeys(texts)
        is_complete = not self._eliminated or self._eliminated.isdisjoint(range(first, last + 1))
        if not (texts and is_complete and _UNCACHEABLE_KEYWORDS.isdisjoint(distinct_texts)):
            return 0
        key = "\n".join(texts), *map(self._names.get, distinct_texts)
        if not (cached_body := BODY_CACHE.find(key)):
            self._new_bodies[first] = key
            return 0
        nodes = copy_body(first, cached_body)
        self._bodies[nodes[0]] = nodes
        self._automaton.replace_top("block", nodes[0])
        self._open_brackets.pop()
        self._close_scopes(last)
        return last - first

    def _classify_soft_keyword(self, index: int) -> str:
        """Return the terminal of the soft keyword at `index`, or `NAME` where it is an ordinary
        identifier.
        """
        text = self._tokens[index].text
        following = self._tokens[min(index + 1, len(self._tokens) - 1)]
        terminal = SOFT_KEYWORDS[text]
        is_keyword_position = following.kind is TokenKind.IDENTIFIER or following.text == (
            "*" if text == "generic" else "("
        )
        return (
            terminal
            if is_keyword_position and text not in self._names and self._automaton.accepts(terminal)
            else "NAME"
        )

    def _track_delimiter(self, text: str, index: int) -> int:
        """Update the open brackets and scopes for the delimiter `text` at `index`. Return the number of
        tokens to skip.

        The value that the parser reduced for this token is just below it on the stack.
        """
        values = self._automaton.values
        reduced = values[-2] if len(values) > 1 else None
        if type(reduced) is OpenDeclaration:
            self._declare_last_declarator(reduced)
        if text in "([{":
            self._open_brackets.append(index)
            if len(self._open_brackets) > limits.MAX_BRACKET_DEPTH:
                message = f"brackets nest more than {limits.MAX_BRACKET_DEPTH:,} deep"
                raise TokenError(
                    self._tokens[index], "limit-exceeded", message, "assign inner expressions to variables"
                )
            if text == "{" or self._tokens[index - 1].text == "for":
                self._scopes.append((len(self._open_brackets) - 1, {}))
            if text == "{" and _opens_record(values):
                self._record_braces.add(index)
            if type(reduced) is FunctionHead:
                self._declare_parameters(reduced.declarator)
                return self._reuse_cached_body(index)
        elif text in ")]}":
            self._open_brackets.pop()
        if text in ";}":
            self._close_scopes(index)
        if text == "}":
            self._declare_enumerators(values)
        return 0

    def _close_scopes(self, index: int) -> None:
        """Close the scopes that end at token `index`: a block's at its `}`, and a `for`'s at the end of its
        body.
        """
        continues = index + 1 < len(self._tokens) and self._tokens[index + 1].text == "else"
        closes_block = self._tokens[index].text == "}"
        while self._scopes[-1][0] >= len(self._open_brackets) and (closes_block or not continues):
            closes_block = False
            for name, binding in self._scopes.pop()[1].items():
                self._names[name] = binding

    def _declare_last_declarator(self, declaration: OpenDeclaration) -> None:
        """Bind the last name in `declaration`, if it is a typedef or shadows a type or a soft keyword."""
        specifiers, declarator = declaration.specifiers, declaration.declarators[-1].declarator
        is_type = specifiers.find_qualifier("typedef") is not None
        if (
            is_type
            or (declarator.name in self._names and not self._is_in_record())
            or declarator.name in SOFT_KEYWORDS
        ):
            self._bind_name(
                declarator.name, declares_vector_type(specifiers, declarator) if is_type else None
            )

    def _is_in_record(self) -> bool:
        """Return whether the innermost bracket opens a struct or union, whose fields shadow nothing."""
        return bool(self._open_brackets) and self._open_brackets[-1] in self._record_braces

    def _declare_parameters(self, function: tree.Declarator) -> None:
        parameter_list = function.derivations[0] if function.derivations else None
        for parameter in parameter_list.parameters if isinstance(parameter_list, tree.ParameterList) else ():
            if parameter.declarator:
                self._bind_name(parameter.declarator.name, None)

    def _declare_enumerators(self, values: list[Any]) -> None:
        for value in values[-3:-1]:
            if type(value) is list and type(value[0]) is tree.Enumerator:
                for enumerator in value:
                    self._bind_name(enumerator.name, None)

    def _bind_name(self, name: str, binding: bool | None) -> None:
        """Give `name` the `binding` in the innermost scope, and save the binding that it shadows."""
        self._scopes[-1][1].setdefault(name, self._names.get(name))
        self._names[name] = binding


def _find_closing_brace(texts: list[str], opening: int) -> int:
    """Return the index of the `}` that matches `texts[opening]`, or -1 if there is none."""
    depth, position = 1, opening
    while depth:
        try:
            closing = texts.index("}", position + 1)
        except ValueError:
            return -1
        depth += texts[position + 1 : closing].count("{") - 1
        position = closing
    return position


def _opens_record(values: list[Any]) -> bool:
    """Return whether only a tag and attributes separate `struct` or `union` from the `{` on top of
    `values`.
    """
    for depth in range(2, len(values) + 1):
        value = values[-depth]
        if type(value) is Terminal and value.type != "NAME":
            return value.type == "RECORD"
        if type(value) in (FunctionHead, OpenDeclaration):
            break
    return False
