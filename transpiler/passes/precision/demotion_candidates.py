"""Finds the `double` variables, parameters and results that can become `float` without a layout change."""

from collections import defaultdict

from ...analysis.usage import is_address_of
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin, Function, Symbol, Variable
from ...semantics.types import DOUBLE, Space, Type
from ...syntax import tree


def is_double(type_: Type | None) -> bool:
    """Return whether `type_` is `double` or a vector of it."""
    return type_ is not None and types.get_element_type(type_) is DOUBLE


def find_demotable_symbols(analysis: Analysis) -> tuple[set[Symbol], list[tree.TypeSpecifier]]:
    """Return the symbols that can be demoted to `float`, and the type specifiers that declare them.

    A function in the result stands for its return value.
    """
    # Symbols are demoted together if one specifier declares them, or if they are the same parameter in
    # several prototypes.
    groups: dict[tree.Specifiers, list[Symbol | None]] = defaultdict(list)
    for declaration in analysis.get_nodes(tree.Declaration):
        groups[declaration.specifiers] += [
            analysis.symbols.get(item.declarator) for item in declaration.declarators
        ]
    for function in analysis.functions:
        if function.definition:
            groups[function.definition.specifiers].append(function)
        for same_parameters in zip(
            *(prototype.parameters for prototype in function.prototypes), strict=False
        ):
            for parameter in same_parameters:
                groups[parameter.declaration.specifiers] += same_parameters
    candidates = {
        symbol for group in groups.values() for symbol in group if symbol and _is_demotable(analysis, symbol)
    }
    while rejected := [
        symbol
        for specifiers, group in groups.items()
        if not (candidates.issuperset(group) and len(_get_type_specifiers(specifiers)) == 1)
        for symbol in candidates.intersection(group)
    ]:
        candidates.difference_update(rejected)
    demoted_specifiers = [
        specifiers for specifiers, group in groups.items() if not candidates.isdisjoint(group)
    ]
    return candidates, [
        specifier for specifiers in demoted_specifiers for specifier in _get_type_specifiers(specifiers)
    ]


def _get_type_specifiers(specifiers: tree.Specifiers) -> list[tree.TypeSpecifier]:
    return [part for part in specifiers.parts if isinstance(part, tree.TypeSpecifier)]


def _is_demotable(analysis: Analysis, symbol: Symbol) -> bool:
    """Return whether `symbol` is a private `double` whose address, size and bits are never observed."""
    if isinstance(symbol, Function):
        return (
            is_double(symbol.type.result)
            and _is_internal(symbol)
            and not _has_escaping_use(analysis, symbol.call_sites)
        )
    if not (isinstance(symbol, Variable) and is_double(symbol.type) and symbol.space is Space.PRIVATE):
        return False
    if symbol.is_parameter and not (symbol.function and _is_internal(symbol.function)):
        return False
    return not _has_escaping_use(analysis, symbol.uses)


def _is_internal(function: Function) -> bool:
    """Return whether `function` is defined in this program and is neither a kernel nor overloadable."""
    return function.definition is not None and not (function.is_kernel or function.is_overloadable)


def _has_escaping_use(analysis: Analysis, uses: list[tree.Name] | list[tree.Call]) -> bool:
    return any(_is_escaping_use(analysis, use) for use in uses)


def _is_escaping_use(analysis: Analysis, use: tree.Expression) -> bool:
    """Return whether `use` observes the address, size or bits of its value, as compare-and-swap does."""
    ancestors = list(analysis.iter_ancestors(use))
    if any(isinstance(node, (tree.TypeTraitExpression, tree.TypeOf, tree.Assembly)) for node in ancestors):
        return True
    user = next(
        node for node in ancestors if not isinstance(node, (tree.Parenthesized, tree.Member, tree.Index))
    )
    if isinstance(user, tree.Call):
        callee = analysis.callees.get(user)
        return isinstance(callee, Builtin) and callee.group == "reinterpret"
    return is_address_of(user)
