"""Joins translation units into one text, as a linker joins their objects.

Each unit is written with its macros expanded, so none reaches the next. A type that two units define alike is
written once, and any other name that is a unit's own gets a number if it is taken:

    static int twice(int x) { return x + x; }        static int twice(int x) { return x + x; }
    static int twice(int x) { return 2 * x; }        static int twice_2(int x) { return 2 * x; }
"""

from collections import defaultdict
from collections.abc import Container, Hashable, Sequence
from itertools import count

from ..passes.precision.literals import find_unsuffixed_literals, format_narrowed_literal
from ..rewrite.printer import join_code
from ..rewrite.renaming import find_symbol_references
from ..semantics.analysis import Analysis
from ..semantics.symbols import Function
from ..semantics.types import FLOAT
from ..syntax import literals, tree
from ..syntax.tokens import Directive, TokenKind, format_tokens
from ..syntax.unit import PreprocessedUnit
from .linkage import Linkage, LinkedUnit, find_leaking_overloads

_MAX_BLANK_LINES = 8
"""The most blank lines that are written instead of a `#line`."""
_PRAGMA_RESETS = {
    "FP_CONTRACT": "#pragma OPENCL FP_CONTRACT DEFAULT\n",
    "contract": "#pragma OPENCL FP_CONTRACT DEFAULT\n",
    "reassociate": "#pragma clang fp reassociate(off)\n",
    "pack": "#pragma pack()\n",
}
"""The line that ends the effect of a pragma with each keyword."""


def link_units(analyses: Sequence[Analysis], single_precision_units: Container[Analysis] = ()) -> str:
    """Return one source that contains all `analyses`, with their macros expanded and internal names made
    unique.

    The `double` literals of `single_precision_units` become `float` literals.
    """
    units = [
        LinkedUnit(
            analysis, _list_token_texts(analysis, is_single_precision=analysis in single_precision_units)
        )
        for analysis in analyses
    ]
    return "".join(map(_Linker(units).render_unit, units))


def _list_token_texts(analysis: Analysis, *, is_single_precision: bool) -> list[str]:
    """Return the text to write for each token of `analysis`, which is empty for eliminated code."""
    eliminated = analysis.unit.get_eliminated_indices()
    texts = ["" if index in eliminated else text for index, text in enumerate(analysis.unit.token_texts)]
    if is_single_precision:
        for literal in find_unsuffixed_literals(analysis):
            texts[literal.first] = format_narrowed_literal(analysis, literal, FLOAT)
    return texts


class _Linker:
    """Gives each entity of the units its own identifier, and writes each shared type once."""

    def __init__(self, units: Sequence[LinkedUnit]) -> None:
        self._linkage = Linkage(units)
        self._token_texts = {text for unit in units for text in unit.analysis.unit.distinct_texts}
        # A unit's declaration must not hide a built-in from a later unit.
        called_builtins = {
            builtin.name for unit in units[1:] for _, builtin in unit.analysis.get_builtin_calls()
        }
        self._reserved_names = called_builtins.union(*(unit.external_names for unit in units))
        self._overloads = find_leaking_overloads([unit.analysis for unit in units])
        self._reserved_names.update(function.name for function in self._overloads)
        names = {identity: function.name for function, identity in self._overloads.items()}
        self._overload_identifiers = {
            identity: self._reserve_identifier(name) for identity, name in names.items()
        }
        self._identifiers: dict[tuple[LinkedUnit, str], str] = {}
        self._duplicates: set[tree.Statement] = set()
        """The type declarations that an earlier unit has too."""
        identifiers_by_entity: dict[tuple[str, Hashable], str] = {}
        for unit in units:
            for name, item in unit.declarations.items():
                entity = name, self._linkage.identify_declaration(unit, item)
                if entity in identifiers_by_entity:
                    self._duplicates.add(item)
                else:
                    identifiers_by_entity[entity] = self._reserve_identifier(name)
                self._identifiers[unit, name] = identifiers_by_entity[entity]

    def render_unit(self, unit: LinkedUnit) -> str:
        """Return the text of `unit`, without the types and name collisions that earlier units have."""
        texts = list(unit.texts)
        for item, references in unit.references.items():
            for index, name in references.items():
                if owner := self._linkage.find_owner(unit, name):
                    texts[index] = self._identifiers[owner, name]
            if item in self._duplicates:
                texts[item.first : item.last + 1] = [""] * (item.last + 1 - item.first)
        for index, symbol in find_symbol_references(unit.analysis) if self._overloads else ():
            if isinstance(symbol, Function) and symbol in self._overloads:
                texts[index] = self._overload_identifiers[self._overloads[symbol]]
        resets = {
            reset
            for pragma in unit.analysis.unit.pragmas
            for keyword, reset in _PRAGMA_RESETS.items()
            if keyword in pragma.words
        }
        return _format_unit(unit.analysis.unit, texts) + "".join(sorted(resets))

    def _reserve_identifier(self, name: str) -> str:
        """Reserve `name` and return its identifier, with a numeric suffix if it was already reserved."""
        identifier = name.removeprefix("struct ")
        if name in self._reserved_names:
            candidates = (f"{identifier}_{number}" for number in count(2))
            identifier = next(candidate for candidate in candidates if candidate not in self._token_texts)
            self._token_texts.add(identifier)
        self._reserved_names.add(name)
        return identifier


def _format_unit(unit: PreprocessedUnit, texts: Sequence[str]) -> str:
    """Return `texts`, one for each token of `unit`, on the author's lines and with the pragmas
    between them.
    """
    pragmas: dict[int, str] = defaultdict(str)
    for pragma in unit.pragmas:
        if pragma.directive and pragma.words != ("once",):
            pragmas[pragma.position] += f"\n#pragma {_format_pragma_operands(pragma.directive)}\n"
    parts: list[str] = []
    file, line = "", 0
    for index, (token, text) in enumerate(zip(unit.tokens, texts, strict=True)):
        if index in pragmas:
            parts.append(pragmas[index])
            file = ""
        if not text:
            continue
        source_token = token
        while source_token.expansion:
            source_token = source_token.expansion.name
        presumed = unit.get_presumed_line(
            source_token.file, source_token.file.get_line_number(source_token.start)
        )
        if (
            presumed[0] != file
            or presumed[1] > line + _MAX_BLANK_LINES
            or (presumed[1] < line and not unit.find_invocation(index))
        ):
            file, line = presumed
            parts.append(f"\n#line {line} {literals.quote(file)}\n")
        elif presumed[1] > line:
            parts.append("\n" * (presumed[1] - line))
            line = presumed[1]
        parts.append(f" {text}" if token.has_leading_space else text)
    return join_code([*parts, pragmas[len(texts)], "\n"])


def _format_pragma_operands(pragma: Directive) -> str:
    """Return the operands of `pragma`, or an empty string for `unroll N` with a macro, whose definition is
    gone.
    """
    operands = pragma.operands
    has_macro_count = (
        operands
        and operands[0].text == "unroll"
        and any(token.kind is TokenKind.IDENTIFIER for token in operands[1:])
    )
    return "" if has_macro_count else format_tokens(operands)
