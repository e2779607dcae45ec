"""Decides which expressions must or may be replaced with their constant values."""

from ...rewrite.macro_dependencies import get_integer_type, is_option_macro
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Constant, Variable
from ...semantics.types import Space
from ...syntax import tree


def get_constant_operands(analysis: Analysis, node: tree.Node) -> list[tree.Node]:
    """Return the children of `node` that C requires to be constant expressions."""
    match node:
        case tree.InitDeclarator(declarator=declarator, initializer=initializer):
            variable = analysis.symbols.get(declarator)
            has_static_storage = isinstance(variable, Variable) and variable.space is not Space.PRIVATE
            return [initializer] if has_static_storage and initializer else []
        case tree.Case():
            return [child for child in node.get_children() if child is not node.body]
        case tree.ArraySuffix() | tree.Enumerator() | tree.Designator():
            return node.get_children()
        case tree.AttributeItem() | tree.StaticAssert():
            return node.get_children()
    return []


def is_foldable(analysis: Analysis, node: tree.Expression) -> bool:
    """Return whether `node` is a scalar constant that can be replaced with its value without losing a name.

    Variables, enumerators and integer `-D` options keep their names; the device's compiler folds expressions
    that contain them.
    """
    if analysis.evaluate_scalar(node) is None:
        return False
    unit = analysis.unit
    for descendant in node.walk():
        symbol = analysis.symbols.get(descendant)
        if isinstance(symbol, Variable) or (isinstance(symbol, Constant) and symbol.enumerator):
            return False
        if isinstance(descendant, tree.Number) and types.is_integer(analysis.types[descendant]):
            macros = (expansion.macro for expansion in unit.tokens[descendant.first].walk_expansions())
            if any(is_option_macro(unit, macro) and get_integer_type(macro) for macro in macros):
                return False
    return True


def is_plain_literal(analysis: Analysis, node: tree.Expression) -> bool:
    """Return whether `node` is a single literal, possibly signed or cast, that comes from no macro
    expansion.
    """
    inner = node
    while isinstance(inner, tree.Cast) or (isinstance(inner, tree.Unary) and inner.operator in ("+", "-")):
        inner = inner.operand
    if (
        not isinstance(inner, tree.Number)
        or types.get_element_type(analysis.types.get(node, types.VOID)) is None
    ):
        return False
    return not any(
        token.expansion or token.operands for token in analysis.unit.tokens[node.first : node.last + 1]
    )
