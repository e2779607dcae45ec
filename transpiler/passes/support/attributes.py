"""Finds and removes the attributes of functions."""

from collections.abc import Iterator

from ...rewrite.edits import Edits, TokenRange
from ...semantics.symbols import Function
from ...syntax import tree


def find_attributes(function: Function, name: str) -> Iterator[tuple[tree.Attribute, tree.AttributeItem]]:
    """Yield each attribute item called `name` that has arguments, with its `__attribute__`, from all
    declarations of `function`.
    """
    for prototype in function.prototypes:
        for part in (*prototype.node.specifiers.parts, *prototype.declarator.attributes):
            if isinstance(part, tree.Attribute):
                yield from ((part, item) for item in part.items if item.name == name and item.arguments)


def remove_attribute(edits: Edits, attribute: tree.Attribute, item: tree.AttributeItem) -> None:
    """Remove `item` from `attribute`, or the whole `attribute` if it has no other item."""
    if len(attribute.items) == 1:
        edits.remove(attribute)
    else:
        is_last = item is attribute.items[-1]
        edits.remove(TokenRange(item.first - is_last, item.last + (not is_last)))
