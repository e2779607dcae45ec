"""Evaluates the expression of an `#if` (C99 6.10.1), whose macros are already expanded."""

from collections.abc import Callable
from typing import NamedTuple

from .. import limits, literals
from ..operators import COMPARISONS, CONDITIONAL_LEVEL, INTEGER_OPERATIONS, PRECEDENCE, wrap_integer
from ..tokens import Token, TokenError, TokenKind


class _Value(NamedTuple):
    number: int
    unsigned: bool = False


def evaluate_condition(
    tokens: list[Token], directive: Token, evaluate_identifier: Callable[[str], int]
) -> int:
    """Return the value of the condition in `tokens`. `evaluate_identifier` gives the value of each remaining
    identifier.
    """
    parser = _ConditionParser(tokens, directive, evaluate_identifier)
    value = parser.parse_expression(is_evaluated=True)
    if parser.remaining:
        raise _make_condition_error(
            parser.remaining[-1], f"unexpected '{parser.remaining[-1].text}' in the condition"
        )
    return value.number


class _ConditionParser:
    """Evaluates while it parses. An operand for which `is_evaluated` is false may divide by zero."""

    def __init__(
        self, tokens: list[Token], directive: Token, evaluate_identifier: Callable[[str], int]
    ) -> None:
        self.remaining = tokens[::-1]
        self._last = directive
        self._evaluate_identifier = evaluate_identifier
        self._depth = 0

    def parse_expression(self, is_evaluated: bool, level: int = CONDITIONAL_LEVEL) -> _Value:
        """Parse operators of precedence `level` or higher, and return the expression's value."""
        left = self._parse_operand(is_evaluated)
        while self.remaining and PRECEDENCE.get(self.remaining[-1].text, -1) >= level:
            token = self._consume_token()
            if token.text == "?":
                then = self.parse_expression(is_evaluated and bool(left.number))
                self._expect_token(":")
                otherwise = self.parse_expression(is_evaluated and not left.number)
                left = _make_value(
                    (then if left.number else otherwise).number, then.unsigned or otherwise.unsigned
                )
            elif token.text in ("&&", "||"):
                short_circuits = bool(left.number) == (token.text == "||")
                right = self.parse_expression(is_evaluated and not short_circuits, PRECEDENCE[token.text] + 1)
                left = _Value(int(bool((left if short_circuits else right).number)))
            else:
                left = _apply_operator(
                    token, left, self.parse_expression(is_evaluated, PRECEDENCE[token.text] + 1), is_evaluated
                )
        return left

    def _parse_operand(self, is_evaluated: bool) -> _Value:
        """Consume an identifier, a literal, or a unary or parenthesized expression, and return its value."""
        token = self._consume_token()
        if token.kind is TokenKind.IDENTIFIER:
            number = self._evaluate_identifier(token.text)
            return _Value(number, number >= 2**63)
        if token.kind is TokenKind.CHARACTER:
            return _Value(literals.parse_character(token.text))
        if token.kind is TokenKind.NUMBER:
            literal = literals.parse_number(token.text)
            if not literal or not isinstance(literal.value, int):
                raise _make_condition_error(token, f"'{token.text}' is not an integer")
            return _Value(literal.value, "u" in token.text.lower() or literal.value >= 2**63)
        if token.text not in ("(", "+", "-", "~", "!"):
            raise _make_condition_error(token, f"unexpected '{token.text}' in the condition")
        self._depth += 1
        if self._depth > limits.MAX_BRACKET_DEPTH:
            raise TokenError(token, "limit-exceeded", "the condition nests too deeply", "simplify it")
        value = self._parse_prefixed(token.text, is_evaluated)
        self._depth -= 1
        return value

    def _parse_prefixed(self, opener: str, is_evaluated: bool) -> _Value:
        """Return the value of the operand that follows `opener`, which is `(` or a unary operator."""
        if opener == "(":
            value = self.parse_expression(is_evaluated)
            self._expect_token(")")
            return value
        number, unsigned = self._parse_operand(is_evaluated)
        if opener == "!":
            return _Value(int(not number))
        return _make_value({"+": number, "-": -number, "~": ~number}[opener], unsigned)

    def _consume_token(self) -> Token:
        if not self.remaining:
            raise _make_condition_error(self._last, "the condition ends too early")
        self._last = self.remaining.pop()
        return self._last

    def _expect_token(self, text: str) -> None:
        if self._consume_token().text != text:
            raise _make_condition_error(self._last, f"expected '{text}' in the condition")


def _apply_operator(token: Token, left: _Value, right: _Value, is_evaluated: bool) -> _Value:
    """Return the result of the binary operator `token` on `left` and `right`, in 64-bit arithmetic."""
    operation = INTEGER_OPERATIONS[token.text]
    if token.text in ("<<", ">>"):
        return _make_value(operation(left.number, min(abs(right.number), 64)), left.unsigned)
    unsigned = left.unsigned or right.unsigned
    if token.text in ("/", "%") and not right.number:
        if is_evaluated:
            raise _make_condition_error(token, "the condition divides by zero")
        return _Value(0, unsigned)
    result = operation(_make_value(left.number, unsigned).number, _make_value(right.number, unsigned).number)
    return _make_value(result, unsigned and token.text not in COMPARISONS)


def _make_value(number: int, unsigned: bool) -> _Value:
    """Return `number` wrapped around to a signed or `unsigned` 64-bit value."""
    return _Value(wrap_integer(number, 64, signed=not unsigned), unsigned)


def _make_condition_error(token: Token, message: str) -> TokenError:
    return TokenError(token, "bad-directive", message, "#if takes integers, macros and defined(NAME)")
