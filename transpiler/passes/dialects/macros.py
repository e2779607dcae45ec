"""Expands the macros that standard OpenCL C does not allow, and removes their definitions.

These are variadic macros before OpenCL C 3.0, and macros whose meaning depends on the argument types.
"""

from collections.abc import Iterable

from ...diagnostics import Severity
from ...model.options import Options
from ...rewrite.edits import Edits
from ...rewrite.macro_elimination import find_reachable_texts, list_directives
from ...semantics.analysis import Analysis
from ...syntax.tokens import Directive, MacroOrigin, Token
from ...syntax.unit import PreprocessedUnit
from .common import set_nonstandard_cause

_DEFINED_TEST_DIRECTIVES = ("ifdef", "ifndef", "elifdef", "elifndef")
_EXPANDING_DIRECTIVES = ("if", "elif", "include", "line")
_TYPE_DEDUCTION_KEYWORDS = frozenset(("_Generic", "__auto_type"))


def expand_nonstandard_macros(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Expand variadic and type-generic macros at each use, except those that a directive expands.

    Before, with -t cl1.2:
        #define LARGER(...) max(__VA_ARGS__)
        int f(int x) { return LARGER(x, 7); }
    After:
        int f(int x) { return max(x, 7); }
    """

    def is_nonstandard(is_variadic: bool, body: Iterable[Token]) -> bool:
        return (is_variadic and options.target.version < 300) or any(
            macro.text in _TYPE_DEDUCTION_KEYWORDS for macro in body
        )

    unit = analysis.unit
    macros = [
        macro
        for macro in unit.macros
        if macro.origin is MacroOrigin.SOURCE and is_nonstandard(macro.variadic, macro.body)
    ]
    if not macros:
        return
    set_nonstandard_cause(edits)
    directives = list(list_directives(unit))
    expanded_names, tested_names = _find_referenced_macros(unit, directives)
    edits.expand_macros({macro for macro in macros if macro.name not in expanded_names})
    names = {macro.name for macro in macros}
    for directive in directives:
        if directive.name != "define" or not is_nonstandard(_is_variadic(directive), directive.operands):
            continue
        name = directive.operands[0]
        if name.text in names and name.text in expanded_names:
            message = f"'{name.text}' stays variadic, as a directive uses it, and some compilers reject that"
            hint = "give it a fixed number of parameters"
            edits.add_diagnostic(
                unit.make_diagnostic(name, Severity.WARNING, "variadic-macro", message, hint)
            )
        elif name.text in names:
            # A macro defined as itself still satisfies #ifdef, and a use in an inactive branch fails to
            # build.
            edits.replace_directive(
                directive, f"#define {name.text} {name.text}" * (name.text in tested_names)
            )


def _is_variadic(definition: Directive) -> bool:
    """Return whether the `#define` directive `definition` has `...` in its parameter list."""
    operands = definition.operands
    if len(operands) < 2 or operands[1].text != "(" or operands[1].has_leading_space:
        return False
    return next((token.text for token in operands if token.text in (")", "...")), "") == "..."


def _find_referenced_macros(unit: PreprocessedUnit, directives: list[Directive]) -> tuple[set[str], set[str]]:
    """Return the names that `directives` may expand, also indirectly, and those that they test for
    definition.
    """
    expanded_names: list[str] = []
    tested_names: set[str] = set()
    for directive in directives:
        token_texts = [token.text for token in directive.operands if token.text != "("]
        for previous, name in zip(["", *token_texts], token_texts, strict=False):
            if directive.name in _DEFINED_TEST_DIRECTIVES or previous == "defined":
                tested_names.add(name)
            elif directive.name in _EXPANDING_DIRECTIVES:
                expanded_names.append(name)
    return find_reachable_texts(unit, expanded_names), tested_names
