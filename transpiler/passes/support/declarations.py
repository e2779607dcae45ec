"""Splits declarations, and formats types for new declarations."""

from dataclasses import replace
from itertools import count, pairwise

from ...rewrite.edits import Edits, TokenRange
from ...semantics import types
from ...syntax import tree


def split_declaration(edits: Edits, declaration: tree.Declaration) -> None:
    """Turn `T a, *b;` into `T a; T *b;`, so that the next round can give each declarator its own
    specifiers.
    """
    specifiers = repeat_specifiers(edits, declaration)
    for previous, _ in pairwise(declaration.declarators):
        edits.replace(previous.last + 1, f"; {specifiers}")
    loop = edits.analysis.get_parent(declaration)
    if isinstance(loop, tree.For) and loop.start is declaration:
        edits.replace(TokenRange(loop.first, loop.first + 1), "{ ")
        edits.insert_after(declaration, " for (;")
        edits.insert_after(loop, " }")


def repeat_specifiers(edits: Edits, declaration: tree.Declaration) -> str:
    """Return the specifiers of `declaration` for a later declaration. An anonymous struct gets a tag."""
    specifier_texts = []
    for part in declaration.specifiers.parts:
        if isinstance(part, tree.EnumSpecifier):
            specifier_texts.append(f"enum {part.tag}" if part.tag else "int")
        elif not isinstance(part, tree.RecordSpecifier):
            specifier_texts.append(edits.render_text(part))
        else:
            tag = part.tag or f"clport_type_of_{declaration.declarators[0].declarator.name}"
            specifier_texts.append(f"{part.keyword} {tag}")
            if not part.tag:
                tokens = edits.analysis.unit.tokens
                edits.insert_before(
                    next(index for index in count(part.first) if tokens[index].text == "{"), f"{tag} "
                )
    return " ".join(specifier_texts)


def format_declaration(
    edits: Edits, origin: tree.Node, type_: types.Type, name: str = "", qualifiers: str = ""
) -> str:
    """Return the text that declares `name` as `type_`, or only the type if `name` is empty.

    `origin` is the node where the type was written. Its macros are constrained, and an error is reported
    there if the type contains an anonymous struct.
    """
    edits.add_dependency(origin)
    nameable_type = make_nameable_type(type_)
    if nameable_type is None:
        message = "a type must be written out, but its struct has no name"
        edits.report_error(origin, "unsupported-construct", message, "give the struct a tag")
    return types.format_declaration(nameable_type or type_, name, qualifiers)


def make_nameable_type(type_: types.Type) -> types.Type | None:
    """Return `type_` in a form that can be written wherever it is visible, or None if it contains an
    anonymous struct.
    """
    match type_:
        case types.Pointer(target=inner):
            target = make_nameable_type(inner)
            return replace(type_, target=target) if target else None
        case types.Array(element=inner):
            element = make_nameable_type(inner)
            return replace(type_, element=element) if element else None
        case types.Record(tag=""):
            return type_ if type_.typedef_name else None
        case types.Record():
            # Its typedef may come later in the text than its tag.
            return types.Opaque(f"{'union' if type_.is_union else 'struct'} {type_.tag}")
    return type_
