"""Finds code whose meaning differs between devices with 32-bit and 64-bit addresses."""

from ..syntax import tree
from . import types
from .analysis import Analysis
from .symbols import Constant, Variable
from .types import Array, Pointer, Record, Type

_TYPE_PRESERVING_NODES = (tree.Parenthesized, tree.Unary, tree.Comma)


def layout_depends_on_address_width(type_: Type) -> bool:
    """Return whether `type_` is or contains a pointer, `size_t` or `ptrdiff_t`."""
    if isinstance(type_, Array):
        return layout_depends_on_address_width(type_.element)
    if isinstance(type_, Record):
        return any(layout_depends_on_address_width(field.type) for field in type_.fields or ())
    return isinstance(type_, Pointer) or type_ in types.ADDRESS_SIZED


def value_depends_on_address_width(analysis: Analysis, constant: tree.Node) -> bool:
    """Return whether `constant` has another value with 32-bit addresses, as `sizeof(void *)` and `(size_t)-1`
    do.
    """
    for node in constant.walk():
        match analysis.symbols.get(node):
            case Variable(initializer=value) | Constant(enumerator=tree.Enumerator(value=value)):
                if value and value.last < node.first and value_depends_on_address_width(analysis, value):
                    return True
        if isinstance(node, tree.TypeTraitExpression) and layout_depends_on_address_width(
            analysis.types.get(node.operand, types.VOID)
        ):
            return True
        is_size_t = analysis.types.get(node) is types.SIZE_T
        if is_size_t and isinstance(node, tree.Expression) and (analysis.evaluate_scalar(node) or 0) >= 2**32:
            return True
    return False


def sign_depends_on_address_width(analysis: Analysis, node: tree.Node) -> bool:
    """Return whether `node` combines a `size_t` with a `long`.

    The result is unsigned with 64-bit addresses, and signed with 32-bit addresses.
    """
    pending = [node]
    while pending:
        if analysis.types.get(current := pending.pop()) is types.SIZE_T:
            operands = current.get_children()
            converts_operands = isinstance(current, (tree.Binary, tree.Conditional))
            if converts_operands and any(analysis.types.get(operand) is types.LONG for operand in operands):
                return True
            pending += operands if converts_operands or isinstance(current, _TYPE_PRESERVING_NODES) else ()
    return False
