"""Recognizes C++ at a syntax error, so that the error names the language instead of a missing token."""

import re

from ..tokens import Token, TokenError

_NAME = r"[A-Za-z_]\w*"
_ERROR_MARK = "\0"
_CONSTRUCTS = {
    "a template": r"^template <",
    "a namespace": rf"^(inline |using )?namespace ({_NAME}|\{{)",
    "a class": rf"^class {_NAME}|^struct {_NAME} :|^(public|protected|private) :",
    "a using declaration": rf"^using {_NAME}",
    "a named cast": r"\b(static|reinterpret|const|dynamic|addrspace)_cast <",
    "an overloaded operator": r"\w( [&*])? operator ([^\w\s(]+|\( \)|\[ \]) \(",
    "a qualified name": rf"^(?!.*\b(__)?asm).*\w (: :|::) {_NAME}",
    "constexpr": rf"\bconstexpr {_NAME}",
    "a linkage specification": r'^extern "C(\+\+)?"',
    "a reference": rf"\w( \*)* {_ERROR_MARK} &&? {_NAME} [,)=(;]",
    "a default argument": rf"^({_NAME} )+\([^()]*\w {_NAME} {_ERROR_MARK} =",
    "a lambda": r"[=(,] \[( [&=])? \] [({]",
}
"""The pattern of each construct, over the space-separated tokens of the statement with the syntax error.
`_ERROR_MARK` precedes the token that was rejected.
"""
_LOOKAHEAD = 4
"""How many tokens after the error a construct may extend to."""


def check_cpp_construct(tokens: list[Token], index: int) -> TokenError | None:
    """Return an error if the statement whose parse failed at `tokens[index]` has a construct of C++."""
    start = next((i + 1 for i in reversed(range(index)) if tokens[i].text in (";", "{", "}")), 0)
    texts = [token.text for token in tokens[start : index + 1 + _LOOKAHEAD]]
    texts.insert(index - start, _ERROR_MARK)
    marked_text = " ".join(texts)
    statement = marked_text.replace(f"{_ERROR_MARK} ", "")
    for construct, pattern in _CONSTRUCTS.items():
        if re.search(pattern, marked_text if _ERROR_MARK in pattern else statement):
            message = f"this is C++ ({construct}), and clport reads only OpenCL C"
            hint = "rewrite it in OpenCL C, or build it with a compiler of C++ for OpenCL"
            return TokenError(tokens[index], "cpp-source", message, hint)
    return None
