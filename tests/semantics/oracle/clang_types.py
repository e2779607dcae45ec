"""Converts the types that Clang prints to the front end's, and reduces both to a comparable form."""

import re
from collections import ChainMap
from dataclasses import replace

from clport.semantics import types
from clport.semantics.types import Qualified, Space

_TOKEN = re.compile(
    r"(?:struct|union|enum) (?:\w+::|\(anonymous \w+\)::)*(?:\((?:unnamed|anonymous)[^)]*\)|\w+)"
    r"|__attribute__\(\((?:\w+\(\d+\)|\w+)\)\)|\[\d*\]|\.\.\.|\w+|\S"
)
_VECTOR_WIDTH = re.compile(r"ext_vector_type\((\d+)")
_SPACES = {f"__{space}": space for space in Space if space}
_QUALIFIERS = {*_SPACES, "const", "volatile", "restrict", "__read_only", "__write_only", "__read_write"}
_SCALARS = {
    **{name: types.SCALARS[name] for name in ("bool", "half", "float", "double")},
    **{name: types.SCALARS[name] for name in ("char", "short", "int", "long")},
    **{f"unsigned {name}": types.SCALARS[f"u{name}"] for name in ("char", "short", "int", "long")},
    "signed char": types.CHAR,
    "void": types.VOID,
}


class ClangTypes:
    """The typedefs and tags that are in scope at a point of Clang's tree."""

    def __init__(self, types_by_position):
        self.names = ChainMap()
        self._types_by_position = types_by_position
        """The front end's type for the struct, union or enum keyword at each token index."""

    def parse_type(self, text):
        """Return the qualified type that Clang prints as `text`."""
        tokens = _TOKEN.findall(re.sub(r"typeof\(([^()]*)\)", r"\1", text))
        count = next((index for index, token in enumerate(tokens) if token[0] in "*(["), len(tokens))
        words = [token for token in tokens[:count] if token not in _QUALIFIERS]
        # Clang prints the attribute of a vector after the whole declarator.
        width = next(filter(None, map(_VECTOR_WIDTH.search, (*words, tokens[-1]))), None)
        qualified = self._resolve_name(" ".join(word for word in words if not word.startswith("__attribute")))
        if width:
            qualified = qualified._replace(type=types.get_vector_type(qualified.type, int(width[1])))
        return self._apply_declarator(_apply_qualifiers(qualified, tokens[:count]), tokens[count:])

    def _resolve_name(self, name):
        if name in self.names:
            return self.names[name]
        if location := re.search(r" at <stdin>:(\d+):", name):
            return Qualified(self._types_by_position[int(location[1]) - 1])
        if image := re.fullmatch(r"image(\w+)_t", name):
            return Qualified(types.Image(image[1]))
        return Qualified(_SCALARS.get(name) or types.Opaque(name))

    def _apply_declarator(self, qualified, tokens):
        """Return `qualified` with the pointers, arrays and parameters of the abstract declarator `tokens`."""
        if not tokens or tokens[0].startswith("__attribute"):
            return qualified
        if tokens[0] == "*":
            count = next(
                (index for index, token in enumerate(tokens[1:], 1) if token not in _QUALIFIERS), len(tokens)
            )
            pointer = _apply_qualifiers(Qualified(qualified.make_pointer()), tokens[1:count])
            return self._apply_declarator(pointer, tokens[count:])
        if tokens[0][0] == "[":
            element = self._apply_declarator(qualified, tokens[1:])
            length = int(tokens[0][1:-1]) if tokens[0] != "[]" else None
            return element._replace(type=types.Array(element.type, length))
        groups, rest = _split_parentheses(tokens)
        if tokens[1] == "*":
            return self._apply_declarator(self._apply_declarator(qualified, rest), groups[0])
        texts = [" ".join(group) for group in groups if group not in ([], ["void"], ["..."])]
        return Qualified(types.Signature(qualified.type, tuple(self.parse_type(text).type for text in texts)))


def _split_parentheses(tokens):
    """Return the comma-separated groups in the parentheses that start `tokens`, and the tokens after them."""
    groups, depth = [[]], 0
    for index, token in enumerate(tokens[1:], 1):
        depth += (token == "(") - (token == ")")
        if depth < 0:
            return groups, tokens[index + 1 :]
        if token == "," and not depth:
            groups.append([])
        else:
            groups[-1].append(token)
    raise ValueError(f"unbalanced parentheses in {tokens}")


def _apply_qualifiers(qualified, words):
    type_, space, const, volatile = qualified
    if isinstance(type_, types.Image):
        access = next((word[2:] for word in words if word.startswith(("__read", "__write"))), type_.access)
        type_ = replace(type_, access=access)
    space = next((_SPACES[word] for word in words if word in _SPACES), space)
    return Qualified(type_, space, const or "const" in words, volatile or "volatile" in words)


def canonicalize_type(type_, default_space):
    """Return `type_` with `size_t` as `ulong`, and with `default_space` for each unqualified pointee."""
    match type_:
        case types.Scalar():
            return types.get_fixed_width_type(type_)
        case types.Pointer(target, space):
            return replace(
                type_, target=canonicalize_type(target, default_space), space=space or default_space
            )
        case types.Array(element):
            return replace(type_, element=canonicalize_type(element, default_space))
        case types.Signature(result, parameters):
            result, *parameters = (canonicalize_type(part, default_space) for part in (result, *parameters))
            return types.Signature(result, tuple(parameters))
    return type_
