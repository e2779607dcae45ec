"""Keeps the author's macros and declarations from capturing the identifiers that a pass inserts.

Inserted text is compiled in the author's scope, and polyfills are compiled under the `-D` options. If a name
of the author's would change the meaning of either, the pass's edits are discarded, the name is vacated, and
the pass runs again:

    float fma = x[i];               float fma_ = x[i];              float fma_ = x[i];
    y += 0.5 * fma;                 y += 0.5 * fma_;                y = fma(0.5f, fma_, y);

A declaration is renamed, and a macro is eliminated. Both preserve the program's meaning, so a name that the
pass merely copied from the author may be vacated too.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..semantics import builtins
from ..semantics.analysis import Analysis
from ..semantics.swizzles import parse_swizzle
from ..semantics.symbols import Function, Symbol, Variable
from ..syntax import tree
from ..syntax.keywords import TERMINALS
from ..syntax.tokens import Directive, Macro, MacroOrigin
from ..syntax.unit import PreprocessedUnit
from .edits import Edits
from .identifiers import Identifier, scan_identifiers
from .include_inliner import POLYFILL_FILE_NAME
from .macro_elimination import eliminate_macros
from .polyfills import find_required_polyfills
from .renaming import is_redundant_typedef, rename_symbols

_ATTRIBUTE = re.compile(r"__attribute__\s*\(\(((?:[^()]|\([^()]*\))*)\)\)")
_LAUNCH_MACRO_PREFIXES = ("CLPORT_", "CLK_")
"""The launch code and the polyfills define such macros deliberately."""


class _Insertion(NamedTuple):
    identifier: Identifier
    token_index: int
    """The token that the identifier is inserted at, or `_PRELUDE`."""


_PRELUDE = -1


def resolve_captures(edits: Edits, generate_name: Callable[[str], str]) -> Edits | None:
    """Return the edits that vacate the author's names which would capture text of `edits`, or None if there
    are none.

    `generate_name` returns an unused identifier that starts with its argument.
    """
    analysis = edits.analysis
    insertions = _collect_insertions(edits)
    macro_names = _find_capturing_macros(analysis.unit, insertions)
    symbols = _find_capturing_symbols(analysis, insertions)
    if not macro_names and not symbols:
        return None
    resolution = Edits(analysis, edits.cause)
    if macro_names:
        eliminate_macros(resolution, macro_names)
    else:
        names = sorted({symbol.name for symbol in symbols})
        rename_symbols(resolution, symbols, {name: generate_name(f"{name}_") for name in names})
    # These edits lower nothing, so neither reports nor verification count them as rewrite sites.
    resolution.requests.rewrite_sites.clear()
    return resolution


def find_capturing_conditions(edits: Edits) -> set[str]:
    """Return the external macros that could activate a `#define` of an identifier that `edits` inserts."""
    conditions_by_name: dict[str, set[str]] = {}
    for conditional in edits.analysis.unit.conditionals:
        for segment in conditional.skipped:
            if isinstance(segment, Directive) and segment.name == "define" and segment.operands:
                conditions_by_name.setdefault(segment.operands[0].text, set()).update(
                    conditional.tested_macros - {segment.operands[0].text}
                )
    insertions = _list_code_insertions(edits) if conditions_by_name else ()
    return {name for identifier, _ in insertions for name in conditions_by_name.get(identifier.name, ())}


def choose_polyfill_renames(unit: PreprocessedUnit, texts: Sequence[str]) -> dict[str, str]:
    """Return a new name for each variable and field in the polyfills `texts` that a `-D` option may define.

    Renaming these instead of eliminating the macro leaves the option free to change at build time.
    """
    names = {
        macro.name
        for macro in unit.macros
        if macro.origin is MacroOrigin.COMMAND_LINE or macro in unit.default_macros
    }
    return {
        name: f"clport_{name}_"
        for text in (texts if names else ())
        for name, _ in scan_identifiers(text)
        if name in names and not name.startswith(_LAUNCH_MACRO_PREFIXES) and not _is_fixed_name(name, text)
    }


@lru_cache(maxsize=4096)
def _find_fixed_identifiers(polyfill: str) -> frozenset[Identifier]:
    """Return the identifiers of the text `polyfill` that cannot be renamed."""
    return frozenset(item for item in scan_identifiers(polyfill) if _is_fixed_name(item.name, polyfill))


def _is_fixed_name(name: str, polyfill: str) -> bool:
    """Return whether the language fixes the spelling of `name` in the text `polyfill`."""
    return (
        name in TERMINALS
        or name in builtins.get_predeclared_symbols()
        or builtins.get_min_version(name) is not None
        or parse_swizzle(name, 16) is not None
        or any(re.search(rf"\b{name}\b", attribute) for attribute in _ATTRIBUTE.findall(polyfill))
    )


def _list_code_insertions(edits: Edits) -> Iterator[_Insertion]:
    """Yield the identifiers that `edits` inserts into the existing text."""
    for fragment in edits.walk_fragments():
        yield from (_Insertion(identifier, fragment.first) for identifier in scan_identifiers(fragment.text))


def _collect_insertions(edits: Edits) -> dict[str, set[_Insertion]]:
    """Return the identifiers that `edits` inserts and the fixed ones of its polyfills, by name."""
    code = " ".join(fragment.text for fragment in edits.walk_fragments())
    polyfill_insertions = (
        _Insertion(identifier, _PRELUDE)
        for definition in find_required_polyfills(code, edits.requests.polyfill_templates)
        for identifier in _find_fixed_identifiers(definition.text)
    )
    insertions: dict[str, set[_Insertion]] = {}
    for insertion in (*_list_code_insertions(edits), *polyfill_insertions):
        insertions.setdefault(insertion.identifier.name, set()).add(insertion)
    return insertions


def _is_in_polyfills(unit: PreprocessedUnit, token_index: int) -> bool:
    return token_index == _PRELUDE or unit.locate(unit.tokens[token_index]).file == POLYFILL_FILE_NAME


def _find_capturing_macros(unit: PreprocessedUnit, insertions: dict[str, set[_Insertion]]) -> set[str]:
    """Return the names of the author's macros that would expand one of `insertions`."""
    return {
        macro.name
        for macro in unit.macros
        if macro.name in insertions
        and _is_author_macro(unit, macro)
        and any(
            (identifier.may_be_called or macro.parameters is None)
            # The polyfills precede the source's own definitions.
            and (macro.origin is MacroOrigin.COMMAND_LINE or not _is_in_polyfills(unit, token_index))
            for identifier, token_index in insertions[macro.name]
        )
    }


def _is_author_macro(unit: PreprocessedUnit, macro: Macro) -> bool:
    """Return whether the author defined `macro`, other than as a synonym like `#define global __global`."""
    if macro.origin is MacroOrigin.TARGET or macro.name.startswith(_LAUNCH_MACRO_PREFIXES):
        return False
    if macro.body and unit.get_spelling_location(macro.body[0]).file == POLYFILL_FILE_NAME:
        return False
    synonyms = (macro.name, f"__{macro.name}") if macro.name in TERMINALS else (macro.name,)
    return macro.parameters is not None or macro.format_body() not in synonyms


def _find_capturing_symbols(analysis: Analysis, insertions: dict[str, set[_Insertion]]) -> list[Symbol]:
    """Return the author's symbols that would hide or overload a built-in function or type in `insertions`."""
    standard_names = {
        name
        for name, occurrences in insertions.items()
        if name in analysis.unit.distinct_texts
        and (
            name in builtins.get_predeclared_symbols()
            or (
                builtins.get_min_version(name) is not None
                and any(identifier.may_be_called for identifier, _ in occurrences)
            )
        )
    }
    if not standard_names:
        return []
    declarations: list[tree.Declarator | tree.Enumerator]
    declarations = [*analysis.get_nodes(tree.Declarator), *analysis.get_nodes(tree.Enumerator)]
    return [
        symbol
        for node in declarations
        if node.name in standard_names
        and (symbol := analysis.symbols.get(node))
        and not _is_redeclaration(symbol)
        and _is_visible_at(analysis, node, symbol, (index for _, index in insertions[node.name]))
    ]


def _is_redeclaration(symbol: Symbol) -> bool:
    """Return whether `symbol` only declares again the built-in function or type of its name."""
    return symbol.definition is None if isinstance(symbol, Function) else is_redundant_typedef(symbol)


def _is_visible_at(analysis: Analysis, node: tree.Node, symbol: Symbol, token_indices: Iterable[int]) -> bool:
    """Return whether `symbol`, declared by `node`, may affect an identifier at one of `token_indices`."""
    if isinstance(symbol, Function):
        # Hosts look up a kernel by name, and Clang accepts it after the polyfills' calls of the built-in.
        return not symbol.is_kernel or any(index != _PRELUDE for index in token_indices)
    function = analysis.get_enclosing_function(node)
    if function is None:
        return not (isinstance(symbol, Variable) and symbol.is_parameter)
    assert function.definition
    return any(function.definition.first <= index <= function.definition.last for index in token_indices)
