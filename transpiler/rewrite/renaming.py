"""Renames declared symbols at their declarations and uses."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from ..semantics import builtins, types
from ..semantics.analysis import Analysis
from ..semantics.symbols import Builtin, Function, Symbol, Typedef
from ..syntax import tree
from .edits import Edits


def rename_symbols(edits: Edits, symbols: Iterable[Symbol], new_names: Mapping[str, str]) -> None:
    """Give each of `symbols` the name that `new_names` maps its name to, and record renamed kernels in the
    plan.
    """
    analysis, renamed = edits.analysis, set(symbols)
    for index, symbol in find_symbol_references(analysis):
        if symbol in renamed:
            edits.replace(index, new_names[symbol.name])
    for symbol in renamed:
        if isinstance(symbol, Function) and symbol.is_kernel:
            edits.update_kernel(symbol, partial(replace, output_name=new_names[symbol.name]))


def find_symbol_references(analysis: Analysis) -> Iterator[tuple[int, Symbol | Builtin]]:
    """Yield the token index of each declaration and use of a symbol, with that symbol."""
    targets: dict[tree.Node, Symbol | Builtin] = {**analysis.symbols}
    # A name may stand for a set of overloads, of which each call selects one.
    targets.update((tree.strip_parentheses(call.callee), callee) for call, callee in analysis.callees.items())
    for node, target in targets.items():
        if isinstance(node, tree.Declarator):
            yield node.name_index, target
        elif isinstance(node, (tree.Enumerator, tree.Name, tree.TypeSpecifier)):
            yield node.first, target


def is_redundant_typedef(symbol: Symbol) -> bool:
    """Return whether `symbol` redefines a standard typedef as the same type, which needs no renaming."""
    standard = builtins.get_predeclared_symbols().get(symbol.name)
    if not (isinstance(symbol, Typedef) and isinstance(standard, Typedef)):
        return False
    standard_type = standard.qualified.type
    return symbol.qualified.type is (
        types.get_fixed_width_type(standard_type)
        if isinstance(standard_type, types.Scalar)
        else standard_type
    )
