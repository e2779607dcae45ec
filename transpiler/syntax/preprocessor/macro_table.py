"""Holds the currently defined macros, and evaluates the queries that conditions make about them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from ..lexer import flatten_segments, lex_file
from ..source import SourceFile
from ..standard_macros import COMPILER_LIMITS, DOUBLE_MACROS, HALF_MACROS, PREDEFINED, STANDARD_MACROS
from ..tokens import Directive, Macro, MacroOrigin, Token, TokenError, TokenKind, format_tokens
from ..unit import PreprocessedUnit
from . import compiler_macros
from .conditions import evaluate_condition
from .expander import DYNAMIC_MACROS
from .macros import parse_macro_definition

_QUERIES = {"__has_include", *compiler_macros.QUERIES}


class MacroTable:
    def __init__(
        self,
        unit: PreprocessedUnit,
        target_macros: Mapping[str, str],
        defines: Mapping[str, str],
        undefines: Iterable[str],
    ) -> None:
        self._unit = unit
        self._standard = STANDARD_MACROS | {
            name: STANDARD_MACROS[standard_name] for name, standard_name in COMPILER_LIMITS.items()
        }
        self._set_by_source: set[str] = set()
        self._pushed_macros: dict[str, list[Macro | None]] = {}
        predefined = {**dict.fromkeys(DYNAMIC_MACROS, ""), **PREDEFINED, **target_macros}
        external_macros = [
            _parse_external_macro(signature, body, MacroOrigin.TARGET)
            for signature, body in predefined.items()
        ]
        external_macros += [
            _parse_external_macro(signature, body, MacroOrigin.COMMAND_LINE)
            for signature, body in defines.items()
        ]
        unit.macros += external_macros
        self.macros = {macro.name: macro for macro in external_macros}
        self._undefined = frozenset(undefines)
        for name in self._undefined:
            self._remove_macro(name)

    def define_macro(self, directive: Directive, *, is_default: bool) -> None:
        macro = parse_macro_definition(directive.operands, MacroOrigin.SOURCE)
        self.macros[macro.name] = macro
        self._unit.macros.append(macro)
        self._unit.redefinitions.append(len(self._unit.tokens))
        if is_default:
            self._unit.default_macros.add(macro)
        if is_default and macro.body:
            self._set_by_source.discard(macro.name)
        else:
            self._set_by_source.add(macro.name)

    def undefine_macro(self, directive: Directive) -> None:
        name = get_macro_name(directive).text
        self._remove_macro(name)
        self._set_by_source.add(name)
        self._unit.redefinitions.append(len(self._unit.tokens))

    def push_or_pop_macro(self, name: str, *, save: bool) -> None:
        """Execute `#pragma push_macro(name)` if `save` is true, and otherwise `#pragma pop_macro(name)`."""
        stack = self._pushed_macros.setdefault(name, [])
        if save:
            stack.append(self.macros.get(name))
        elif stack:
            self._unit.redefinitions.append(len(self._unit.tokens))
            self.macros.pop(name, None)
            if macro := stack.pop():
                self.macros[name] = macro

    def is_external(self, name: str) -> bool:
        """Return whether the target or a `-D` option, and not the source, currently controls the macro
        `name`.
        """
        return name not in self._set_by_source and name not in DYNAMIC_MACROS

    def is_defined(self, name: str, tested_macros: set[str]) -> bool:
        """Return whether the macro `name` is defined, and add it to `tested_macros` if it is external."""
        self._record_tested_name(name, tested_macros)
        return name in self.macros or name in self._standard or _is_builtin_macro(name)

    def resolve_queries(
        self, tokens: list[Token], tested_macros: set[str], can_include: Callable[[list[Token]], bool]
    ) -> list[Token]:
        """Return `tokens` with each `defined(X)`, `__has_include(...)` and similar query replaced by
        0 or 1.
        """
        remaining, resolved = tokens[::-1], []
        while remaining:
            token = remaining.pop()
            if token.text == "defined" or (token.text in _QUERIES and token.text not in self.macros):
                start = len(tokens) - len(remaining) - 1
                operand = _pop_query_operand(token, remaining)
                query_tokens = tokens[start : len(tokens) - len(remaining)]
                result = self._evaluate_query(query_tokens, operand, tested_macros, can_include)
                token = replace(
                    token, kind=TokenKind.NUMBER, text=str(int(result)), operands=tuple(query_tokens)
                )
            resolved.append(token)
        return resolved

    def is_condition_true(
        self, condition: list[Token], directive: Directive, tested_macros: set[str]
    ) -> bool:
        """Return whether the expanded `condition` is nonzero, and add its external identifiers to
        `tested_macros`.
        """

        def evaluate_identifier(identifier: str) -> int:
            if identifier not in ("true", "false"):
                self._record_tested_name(identifier, tested_macros)
            return self._get_identifier_value(identifier)

        return evaluate_condition(condition, directive.tokens[1], evaluate_identifier) != 0

    def is_compiler_controlled(self, name: str) -> bool:
        """Return whether the device's compiler, and neither the source nor an option, decides the macro
        `name`.
        """
        macro = self.macros.get(name)
        is_known = name in self._standard or name in _QUERIES or name in PREDEFINED or name in self._undefined
        is_from_target = (not macro or macro.origin is MacroOrigin.TARGET) and self.is_external(name)
        return compiler_macros.is_compiler_macro(name) and is_from_target and not is_known

    def format_compiler_query(self, condition: list[Token]) -> str:
        """Return the expanded `condition` with the compiler's macros restored, or an empty string if it has
        none.
        """
        texts: list[str] = []
        depends_on_compiler, previous = False, None
        for token in condition:
            origin = token
            while origin.expansion and self.is_compiler_controlled(origin.expansion.macro.name):
                origin = origin.expansion.name
            query_tokens = token.operands or ()
            if query_tokens and (
                query_tokens[0].text in compiler_macros.QUERIES or self._tests_compiler_macro(query_tokens)
            ):
                texts.append(format_tokens(query_tokens))
            elif self.is_compiler_controlled(origin.text):
                texts += [origin.text] if origin is token or origin is not previous else []
            else:
                texts.append(
                    str(self._get_identifier_value(token.text))
                    if token.kind is TokenKind.IDENTIFIER
                    else token.text
                )
                continue
            depends_on_compiler, previous = True, origin
        return " ".join(texts) if depends_on_compiler else ""

    def _tests_compiler_macro(self, query_tokens: tuple[Token, ...]) -> bool:
        return query_tokens[0].text == "defined" and any(
            self.is_compiler_controlled(token.text) for token in query_tokens[1:]
        )

    def _evaluate_query(
        self,
        query_tokens: list[Token],
        operand: list[Token],
        tested_macros: set[str],
        can_include: Callable[[list[Token]], bool],
    ) -> bool:
        """Return the result of the `defined` or `__has_*` query in `query_tokens` for its `operand`."""
        query = query_tokens[0]
        if query.text == "defined":
            if len(operand) != 1 or operand[0].kind is not TokenKind.IDENTIFIER:
                raise TokenError(query, "bad-directive", "defined takes the name of a macro")
            return self.is_defined(operand[0].text, tested_macros)
        if query.text in compiler_macros.QUERIES:
            tested_macros.add(format_tokens(query_tokens))
            return format_tokens(operand) in compiler_macros.QUERIES[query.text]
        header_exists = can_include(operand)
        if not any(part.expansion for part in query_tokens):
            self._unit.query_results.append((query_tokens, header_exists))
        return header_exists

    def _get_identifier_value(self, identifier: str) -> int:
        """Return the value of an `identifier` that remains in a condition after macro expansion."""
        value = (
            self._standard[identifier].value if identifier in self._standard else int(identifier == "true")
        )
        return value if isinstance(value, int) else 0

    def _record_tested_name(self, name: str, tested_macros: set[str]) -> None:
        """Add `name` to `tested_macros` if it is external, or record it as an optional standard constant."""
        is_standard = name in self._standard and name not in self.macros
        if is_standard and (name in DOUBLE_MACROS or name in HALF_MACROS):
            self._unit.optional_constants.add(name)
        if self.is_external(name) and not is_standard and not _is_builtin_macro(name):
            tested_macros.add(name)

    def _remove_macro(self, name: str) -> None:
        self.macros.pop(name, None)
        self._standard.pop(name, None)


def _is_builtin_macro(name: str) -> bool:
    """Return whether Clang defines `name` as a macro that this preprocessor leaves unexpanded."""
    return name in _QUERIES or bool(compiler_macros.REINTERPRET_BUILTIN.fullmatch(name))


def get_macro_name(directive: Directive) -> Token:
    """Return the identifier that `directive` takes as its operand. Raise `TokenError` if it has none."""
    operands = directive.operands
    if not operands or operands[0].kind is not TokenKind.IDENTIFIER:
        error_token = operands[0] if operands else directive.tokens[1]
        raise TokenError(error_token, "bad-directive", f"#{directive.name} takes the name of a macro")
    return operands[0]


@lru_cache(maxsize=1024)
def _parse_external_macro(signature: str, body: str, origin: MacroOrigin) -> Macro:
    """Return the macro that the target or a `-D` option defines with `signature` and `body`."""
    # As for a compiler, a value ends at its first line break.
    file = SourceFile("<command line>", f"{signature} {body}".split("\n")[0].split("\r")[0])
    tokens = flatten_segments(lex_file(file))
    if not tokens or tokens[0].kind is not TokenKind.IDENTIFIER or not signature.strip():
        error_token = Token(TokenKind.IDENTIFIER, signature, file, 0, len(signature), False)
        raise TokenError(
            error_token, "bad-directive", f"'{signature}' is not a macro's name", "write -D NAME=value"
        )
    return parse_macro_definition(tokens, origin)


def _pop_query_operand(query: Token, remaining: list[Token]) -> list[Token]:
    """Pop the operand of `query` from the reversed list `remaining`, and return it without its
    parentheses.
    """
    if remaining and remaining[-1].text != "(":
        return [remaining.pop()]
    operand: list[Token] = []
    while remaining and remaining[-1].text != ")":
        operand.append(remaining.pop())
    if not remaining:
        raise TokenError(query, "bad-directive", f"{query.text} needs an operand in parentheses")
    remaining.pop()
    return operand[1:]
