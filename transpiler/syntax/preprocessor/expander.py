"""Expands macros: collects their arguments, and rescans their replacements (C99 6.10.3.4)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from .. import limits
from ..tokens import Expansion, Macro, Token, TokenError, TokenKind
from .macros import MacroArguments, make_expansion_limit_error, substitute_arguments


class TokenReader(Protocol):
    """The tokens that follow a macro's name, from which its arguments may come."""

    def peek_token(self) -> Token | None: ...

    def consume_token(self) -> Token | None: ...


class _EmptyReader:
    def peek_token(self) -> Token | None:
        return None

    def consume_token(self) -> Token | None:
        return None


# The tokens to scan, in reverse order. A `Macro` entry marks the end of that macro's replacement.
_PendingTokens = list[Token | Macro]
DYNAMIC_MACROS = ("__LINE__", "__FILE__", "__COUNTER__")


class MacroExpander:
    def __init__(self, macros: dict[str, Macro], evaluate_dynamic_macro: Callable[[Token], str]) -> None:
        self._macros, self._evaluate_dynamic_macro = macros, evaluate_dynamic_macro
        self._active: set[Macro] = set()
        self._token_count = 0
        self._depth = 0
        self.expansions: list[Expansion] = []
        """The expansions performed so far. The caller reads and resets this list."""

    def expand(self, tokens: list[Token], reader: TokenReader | None = None) -> list[Token]:
        """Return `tokens` with all macros expanded. Arguments that extend past `tokens` are read from
        `reader`.
        """
        macros, active = self._macros, self._active
        if not any(token.text in macros for token in tokens):
            return tokens
        self._depth += 1
        if self._depth > limits.MAX_MACRO_DEPTH:
            raise make_expansion_limit_error(tokens[0])
        output: list[Token] = []
        pending: _PendingTokens = [*reversed(tokens)]
        while pending:
            token = pending.pop()
            if isinstance(token, Macro):
                active.discard(token)
            elif (macro := macros.get(token.text)) is None or token.is_painted or _follows_defined(output):
                output.append(token)
            elif macro in active:
                output.append(replace(token, is_painted=True))
            elif not self._push_replacement(token, macro, pending, reader or _EmptyReader()):
                output.append(token)
        self._depth -= 1
        return output

    def _push_replacement(
        self, name: Token, macro: Macro, pending: _PendingTokens, reader: TokenReader
    ) -> bool:
        """Push the replacement of `macro` onto `pending`. Return False if it is function-like and no `(`
        follows `name`.
        """
        arguments: MacroArguments = {}
        if macro.parameters is not None:
            if not self._is_call_next(pending, reader):
                return False
            arguments = _bind_arguments(name, macro, self._collect_arguments(name, macro, pending, reader))
        expansion = Expansion(macro, name)
        self.expansions.append(expansion)
        if macro.name in DYNAMIC_MACROS and not macro.body:
            kind = TokenKind.STRING if macro.name == "__FILE__" else TokenKind.NUMBER
            pending.append(
                replace(
                    name, kind=kind, text=self._evaluate_dynamic_macro(name), expansion=expansion, operands=()
                )
            )
            return True
        body = substitute_arguments(expansion, arguments, self.expand)
        self._count_tokens(len(body) + 1, name)
        self._active.add(macro)
        pending.append(macro)
        pending += body[::-1]
        return True

    def _is_call_next(self, pending: _PendingTokens, reader: TokenReader) -> bool:
        """Return whether the next token of `pending`, or else of `reader`, is `(`."""
        while pending and isinstance(ended := pending[-1], Macro):
            self._active.discard(ended)
            pending.pop()
        following = pending[-1] if pending else reader.peek_token()
        return isinstance(following, Token) and following.text == "("

    def _collect_arguments(
        self, name: Token, macro: Macro, pending: _PendingTokens, reader: TokenReader
    ) -> list[list[Token]]:
        """Consume the parenthesized arguments of `macro` from `pending` and `reader`, and return each one's
        tokens.
        """
        max_arguments = len(macro.parameters or ()) if macro.variadic else -1
        arguments: list[list[Token]] = [[]]
        depth = 0
        while token := pending.pop() if pending else reader.consume_token():
            if isinstance(token, Macro):
                self._active.discard(token)
                continue
            text = token.text
            depth += (text == "(") - (text == ")")
            if not depth:
                self._count_tokens(sum(map(len, arguments)) // 2, name)
                arguments[0] = arguments[0][1:]
                return arguments
            if text == "," and depth == 1 and len(arguments) != max_arguments:
                arguments.append([])
            elif self._macros.get(text) in self._active:
                arguments[-1].append(replace(token, is_painted=True))
            else:
                arguments[-1].append(token)
        raise TokenError(name, "bad-macro-use", f"unterminated argument list of '{name.text}'", "add the ')'")

    def _count_tokens(self, token_count: int, name: Token) -> None:
        """Add `token_count` to the total, and raise `TokenError` at `name` if that exceeds `MAX_TOKENS`."""
        self._token_count += token_count
        if self._token_count > limits.MAX_TOKENS:
            raise make_expansion_limit_error(name)


def _follows_defined(output: list[Token]) -> bool:
    """Return whether `output` ends in `defined` or `defined(`, whose operand must not be expanded."""
    last = -2 if len(output) > 1 and output[-1].text == "(" else -1
    return bool(output) and output[last].text == "defined"


def _bind_arguments(name: Token, macro: Macro, arguments: list[list[Token]]) -> MacroArguments:
    """Map the parameters of `macro` to `arguments`. Raise `TokenError` at `name` if their counts differ."""
    parameters = macro.parameters or ()
    if not parameters and arguments == [[]]:
        return {}
    if macro.variadic and len(arguments) == len(parameters) - 1:
        arguments.append([])
    if len(arguments) != len(parameters):
        message = f"'{name.text}' takes {len(parameters)} arguments, not {len(arguments)}"
        raise TokenError(name, "bad-macro-use", message, "put parentheses around an argument with commas")
    return dict(zip(parameters, arguments, strict=True))
