"""Parses macro definitions, and substitutes arguments into their bodies (C99 6.10.3)."""

from collections.abc import Callable, Sequence

from .. import limits
from ..lexer import tokenize
from ..tokens import Expansion, Macro, MacroOrigin, Token, TokenError, TokenKind

MacroArguments = dict[str, list[Token]]


def parse_macro_definition(tokens: Sequence[Token], origin: MacroOrigin) -> Macro:
    """Return the macro that `tokens` define. They start at the macro's name."""
    name = tokens[0]
    parameters: tuple[str, ...] | None = None
    variadic, body = False, tuple(tokens[1:])
    if body and body[0].text == "(" and not body[0].has_leading_space:
        closing_index = next((index for index, token in enumerate(body) if token.text == ")"), None)
        if closing_index is None:
            raise _make_definition_error(body[0], "the parameter list has no ')'")
        parameters, variadic = _parse_parameters(body[1:closing_index])
        body = body[closing_index + 1 :]
    for edge in body[:1] + body[-1:]:
        if edge.text == "##":
            raise _make_definition_error(edge, "'##' needs a token on each side")
    is_simple = not any(token.text in ("#", "##", "__VA_OPT__") for token in body)
    return Macro(name.text, parameters, variadic, body, origin, is_simple)


def _parse_parameters(tokens: Sequence[Token]) -> tuple[tuple[str, ...], bool]:
    """Return the parameter names in `tokens`, and whether the macro is variadic."""
    variadic = bool(tokens) and tokens[-1].text == "..."
    has_va_args = variadic and (len(tokens) == 1 or tokens[-2].text == ",")
    named_tokens = tokens[:-1] if variadic else tokens
    for index, token in enumerate(named_tokens):
        if token.text != "," if index % 2 else token.kind is not TokenKind.IDENTIFIER:
            raise _make_definition_error(token, f"'{token.text}' does not belong in a parameter list")
    if named_tokens and named_tokens[-1].text == "," and not has_va_args:
        raise _make_definition_error(named_tokens[-1], "a parameter's name must follow the comma")
    return (*(token.text for token in named_tokens[::2]), *(["__VA_ARGS__"] if has_va_args else [])), variadic


def _make_definition_error(token: Token, message: str) -> TokenError:
    return TokenError(token, "bad-directive", message, "write #define NAME(a, b) body")


def substitute_arguments(
    expansion: Expansion, arguments: MacroArguments, expand: Callable[[list[Token]], list[Token]]
) -> list[Token]:
    """Return the macro body of `expansion` with `arguments` substituted. `expand` fully expands one
    argument.
    """
    if not expansion.macro.is_simple:
        return _Substitution(expansion, arguments, expand).substitute_body(expansion.macro.body)
    result: list[Token] = []
    expanded: MacroArguments = {}
    for token in expansion.macro.body:
        text = token.text
        if text in arguments:
            if text not in expanded:
                expanded[text] = expand(arguments[text])
            result += _copy_leading_space(token, expanded[text])
            _check_token_limit(result, expansion)
        else:
            result.append(
                Token(
                    token.kind, text, token.file, token.start, token.end, token.has_leading_space, expansion
                )
            )
    return _copy_leading_space(expansion.name, result)


class _Substitution:
    """Substitutes arguments into a macro body that has `#`, `##` or `__VA_OPT__`."""

    def __init__(
        self, expansion: Expansion, arguments: MacroArguments, expand: Callable[[list[Token]], list[Token]]
    ):
        self._expansion, self._arguments, self._expand = expansion, arguments, expand
        self._variadic_parameter = (
            (expansion.macro.parameters or ("",))[-1] if expansion.macro.variadic else None
        )

    def substitute_body(self, body: Sequence[Token]) -> list[Token]:
        """Return `body` with the arguments substituted for the parameters, and with `#` and `##` applied."""
        result: list[Token] = []
        index, left_is_empty = 0, True
        while index < len(body):
            is_pasting = body[index].text == "##" and index + 1 < len(body)
            operand, next_index = self._substitute_operand(body, index + is_pasting, is_unexpanded=is_pasting)
            if (
                is_pasting
                and body[index - 1].text == ","
                and body[index + 1].text == self._variadic_parameter
            ):
                # The GNU form `, ## __VA_ARGS__` pastes nothing, and loses its comma with its arguments.
                result[-1:] = [result[-1], *operand] if operand else []
            elif is_pasting and operand and not left_is_empty:
                result[-1:] = [self._paste_tokens(result[-1], body[index], operand[0]), *operand[1:]]
            else:
                result += operand
            left_is_empty = not operand and (left_is_empty or not is_pasting)
            index = next_index
            _check_token_limit(result, self._expansion)
        return _copy_leading_space(self._expansion.name, result)

    def _substitute_operand(
        self, body: Sequence[Token], index: int, *, is_unexpanded: bool
    ) -> tuple[list[Token], int]:
        """Return the tokens that replace the operand at `body[index]`, and the index that follows that
        operand.
        """
        token = body[index]
        following = body[index + 1].text if index + 1 < len(body) else ""
        if token.text == "#" and following in self._arguments:
            return [self._stringize_argument(token, self._arguments[following])], index + 2
        if token.text == "__VA_OPT__" and following == "(" and self._variadic_parameter:
            closing_index = _find_closing_parenthesis(body, index + 1)
            return self.substitute_body(body[index + 2 : closing_index]) if self._arguments[
                self._variadic_parameter
            ] else [], closing_index + 1
        if token.text in self._arguments:
            argument = self._arguments[token.text]
            return _copy_leading_space(
                token, argument if is_unexpanded or following == "##" else self._expand(argument)
            ), index + 1
        return [self._make_token(token, token.kind, token.text, None)], index + 1

    def _paste_tokens(self, left: Token, operator: Token, right: Token) -> Token:
        text = left.text + right.text
        lexed = tokenize(text)
        if len(lexed) != 1 or lexed[0][1] != text:
            message = f"pasting '{left.text}' and '{right.text}' gives no single token"
            error_token = self._make_token(operator, operator.kind, "##", None)
            raise TokenError(error_token, "bad-macro-use", message, "remove the ##, or change the argument")
        pasted = self._make_token(operator, lexed[0][0], text, (left, right))
        pasted.has_leading_space = left.has_leading_space
        return pasted

    def _stringize_argument(self, operator: Token, argument: list[Token]) -> Token:
        texts: list[str] = []
        for token in argument:
            text = token.text
            if token.kind in (TokenKind.STRING, TokenKind.CHARACTER):
                text = text.replace("\\", "\\\\").replace('"', '\\"')
            texts.append(f" {text}" if token.has_leading_space and texts else text)
        return self._make_token(operator, TokenKind.STRING, f'"{"".join(texts)}"', tuple(argument))

    def _make_token(
        self, location_token: Token, kind: TokenKind, text: str, operands: tuple[Token, ...] | None
    ) -> Token:
        """Return a token of this expansion with the location and spacing of `location_token`."""
        if len(text) > limits.MAX_TOKEN_LENGTH:
            raise make_expansion_limit_error(self._expansion.name)
        return Token(
            kind,
            text,
            location_token.file,
            location_token.start,
            location_token.end,
            location_token.has_leading_space,
            self._expansion,
            operands,
        )


def _find_closing_parenthesis(body: Sequence[Token], opening: int) -> int:
    depth = 0
    for index in range(opening, len(body)):
        depth += (body[index].text == "(") - (body[index].text == ")")
        if not depth:
            return index
    raise _make_definition_error(body[opening], "this '(' is never closed")


def _copy_leading_space(original: Token, tokens: list[Token]) -> list[Token]:
    """Return `tokens`, starting with the whitespace of the `original` token that they replace, which `#` can
    observe.
    """
    if not tokens or tokens[0].has_leading_space == original.has_leading_space:
        return tokens
    first = tokens[0]
    return [
        Token(
            first.kind,
            first.text,
            first.file,
            first.start,
            first.end,
            original.has_leading_space,
            first.expansion,
            first.operands,
            first.is_painted,
        ),
        *tokens[1:],
    ]


def _check_token_limit(tokens: list[Token], expansion: Expansion) -> None:
    if len(tokens) > limits.MAX_TOKENS:
        raise make_expansion_limit_error(expansion.name)


def make_expansion_limit_error(name: Token) -> TokenError:
    message = (
        f"macros expand past the limit of {limits.MAX_TOKENS:,} tokens or {limits.MAX_MACRO_DEPTH:,} levels"
    )
    return TokenError(name, "limit-exceeded", message, "look for a macro whose expansion grows exponentially")
