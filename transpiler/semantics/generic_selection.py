"""Resolves `_Generic` selections (C11 6.5.1.1)."""

from ..syntax import tree
from . import types
from .context import CheckerContext
from .types import UNKNOWN, Array, Pointer, Scalar, Space, Type


def resolve_selection(context: CheckerContext, node: tree.GenericSelection) -> bool:
    """Set `node.inner` to the matching association. Report an error and return False unless exactly one
    matches.
    """
    context.check_expression(node.subject)
    subject = context.analysis.get_value_type(node.subject.operand)
    matches, defaults = [], []
    for name, expression in node.associations:
        if name is None:
            defaults.append(expression)
            continue
        type_, _, const, volatile = context.resolve_type_name(name)
        context.analysis.types[name] = type_
        # Lvalue conversion drops the subject's qualifiers, so a qualified type never matches.
        if _get_type_key(type_) == _get_type_key(subject) and not (const or volatile):
            matches.append(expression)
    candidates = matches or defaults
    if subject is UNKNOWN:
        message, hint = "the type by which this _Generic chooses is not known", "cast its first operand"
    elif len(candidates) != 1:
        message = f"this _Generic has {'several choices' if candidates else 'no choice'} for '{subject}'"
        hint = "list each type once; long long counts as long, and signed char as char"
    else:
        node.select_expression(candidates[0])
        return True
    context.report_error(node, "type-mismatch", message, hint)
    return False


def _get_type_key(type_: Type) -> object:
    """Return a key that is equal for all spellings of `type_`, such as `size_t` and `ulong`."""
    match type_:
        case Pointer(target=target, space=space):
            return _get_type_key(target), space or Space.PRIVATE, type_.const, type_.volatile
        case Array(element=element, length=length):
            return _get_type_key(element), length
        case Scalar():
            return types.get_fixed_width_type(type_)
    return type_
