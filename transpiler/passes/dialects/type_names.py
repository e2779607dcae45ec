"""Replaces `long long` and Clang's names for `half` with standard type names."""

import re

from ...model.options import Options
from ...rewrite.edits import Edits
from ...semantics.analysis import Analysis
from ...semantics.builtins import get_predeclared_symbols
from ...syntax import tree
from ...syntax.keywords import HALF_ALIASES
from ...syntax.tokens import TokenKind
from .common import set_nonstandard_cause

LONG_LONG = "long-long"
_SECOND_L_PATTERN = re.compile(r"(?<=l)l", re.IGNORECASE)
_LONG_LONG_CONVERSION_PATTERN = re.compile(r"%%|(%[-+ #0-9.]*(?:v\d+)?l)l(?=[diouxX])")


def replace_type_names(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Replace `long long` with `long`, and aliases such as `__fp16` with `half`.

    Before, with -t cl1.2:
        unsigned long long f(void) { return 1ULL << 40; }
    After:
        unsigned long f(void) { return 1UL << 40; }
    """
    _replace_long_long(analysis, edits)
    set_nonstandard_cause(edits, "half-names")
    for specifier in analysis.find_nodes_starting_with(tree.TypeSpecifier, HALF_ALIASES):
        if analysis.symbols[specifier] is get_predeclared_symbols()[specifier.word]:
            edits.replace(specifier, "half")


def _replace_long_long(analysis: Analysis, edits: Edits) -> None:
    """Remove the second `long` from types, and the second `l` from literal suffixes and `printf` formats."""
    replacements: dict[int, str] = {}
    for specifier in analysis.find_nodes_starting_with(tree.TypeSpecifier, ["long"]):
        if isinstance(specifiers := analysis.get_parent(specifier), tree.Specifiers):
            longs = [
                part for part in specifiers.parts if type(part) is tree.TypeSpecifier and part.word == "long"
            ]
            replacements |= {extra.first: "" for extra in longs[1:]}
    for number in analysis.find_nodes_starting_with(
        tree.Number, filter(_SECOND_L_PATTERN.search, analysis.unit.distinct_texts)
    ):
        replacements[number.first] = _SECOND_L_PATTERN.sub("", number.text)
    for call, _ in analysis.get_builtin_calls("printf"):
        for index in range(call.arguments[0].first, call.arguments[0].last + 1) if call.arguments else ():
            token = analysis.unit.tokens[index]
            text = _LONG_LONG_CONVERSION_PATTERN.sub(lambda match: match[1] or match[0], token.text)
            replacements |= {index: text} if token.kind is TokenKind.STRING and text != token.text else {}
    if not replacements:
        return
    set_nonstandard_cause(edits, LONG_LONG)
    for index, text in replacements.items():
        edits.replace(index, text)
    message = "long long is taken as 64 bits; OpenCL C reserves it, and some compilers give it 128"
    edits.report_warning(
        min(replacements),
        "long-long",
        message,
        "write long, L or UL after a number, and %lu or %ld in a format",
    )
