"""Describe a C struct once, and derive its declaration, initializer, wire encoding and decoder from that."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Any

from .c_literals import format_string

type FieldValue = bytes | str | int
"""The content of one field of the wire format."""


@dataclass(frozen=True)
class CType:
    """The type of a struct member. Without further arguments, it is a pointer that C code assigns."""

    declaration: str
    """The member's declaration, with `{}` for its name."""
    format_literal: Callable[[Any], str] | None = None
    """Returns a value as C source. If None, the caller of `format_initializers` supplies an expression."""
    decoder: str = ""
    """The statements that read the member `{0}` from `reader`. If empty, it is not in the wire format."""
    encode: Callable[[Any], Iterable[FieldValue]] = lambda value: (value,)
    """Returns the fields of a value in the wire format."""
    terminator: str = "NULL"
    """The member's initializer in the element that terminates an array."""


def make_integer_type(c_type: str, read_function: str = "clport_decode_number") -> CType:
    """Return the type of a member that is the C integer `c_type`, and that `read_function` decodes."""
    cast = "" if c_type == "size_t" else f"({c_type})"
    decoder = f"{{0}} = {cast}{read_function}(reader);"
    return CType(f"{c_type} {{}}", lambda value: f"{value:d}", decoder, terminator="0")


def make_enum_type(c_type: str, prefix: str, terminator: Enum) -> CType:
    """Return the type for the enum of `terminator`, whose C enumerators are its names after `prefix`.

    The C value of a member is its own in an `IntEnum`, and otherwise its index.
    """
    members = list(type(terminator))
    return CType(
        f"{c_type} {{}}",
        lambda member: prefix + member.name,
        make_integer_type(c_type).decoder,
        lambda member: (member if isinstance(member, IntEnum) else members.index(member),),
        prefix + terminator.name,
    )


SIZE = make_integer_type("size_t")
FLAG = make_integer_type("int")
ELEMENT_COUNT = make_integer_type("cl_uint", "clport_decode_count")
STRING = CType("const char *{}", format_string, "{0} = clport_decode_string(reader);")
OPTIONAL_STRING = CType(
    STRING.declaration,
    lambda text: format_string(text or None),
    f"{STRING.decoder}\nif (!*{{0}})\n    {{0}} = NULL;",
)
"""A string that is NULL in C where it is empty in Python."""
SIZE_TRIPLE = CType(
    "size_t {}[3]",
    lambda sizes: "{" + ", ".join(map(str, sizes)) + "}",
    "for (int axis = 0; axis < 3; axis++)\n    " + SIZE.decoder.format("{0}[axis]"),
    lambda sizes: sizes,
    "{0, 0, 0}",
)


@dataclass(frozen=True)
class CMember[Source]:
    """One member of a C struct."""

    name: str
    type: CType
    get_value: Callable[[Source], object] = lambda _: None
    """Returns the member's value for the Python object that the struct describes."""
    comment: str = ""


class CStruct[Source]:
    """A C struct whose values come from Python objects of the type `Source`."""

    def __init__(self, name: str, *members: CMember[Source]) -> None:
        """`name` prefixes the struct's generated files, and names the pointer that its decoder fills."""
        self.name = name
        self._members = members

    def format_declarations(self) -> Iterator[str]:
        """Yield the lines between the braces of the struct's definition."""
        for member in self._members:
            comment = f" /* {member.comment} */" if member.comment else ""
            yield f"    {member.type.declaration.format(member.name)};{comment}"

    def format_initializers(self, source: Source, /, **pointers: str) -> list[str]:
        """Return the initializer of each member for `source`. `pointers` has those of the pointer members."""
        return [
            member.type.format_literal(member.get_value(source))
            if member.type.format_literal
            else pointers[member.name]
            for member in self._members
        ]

    def format_terminator(self) -> list[str]:
        """Return the initializer of each member in the element that terminates an array."""
        return [member.type.terminator for member in self._members]

    def encode_fields(self, source: Source) -> Iterator[FieldValue]:
        """Yield the wire format's fields for `source`, in the order that `format_decoder` reads them."""
        for member in self._members:
            if member.type.decoder:
                yield from member.type.encode(member.get_value(source))

    def format_decoder(self) -> Iterator[str]:
        """Yield the lines of the C statements that fill the struct from `reader`."""
        for member in self._members:
            for line in member.type.decoder.format(f"{self.name}->{member.name}").splitlines():
                yield f"    {line}"
