"""The types of OpenCL C, their sizes, and the conversions between them. Types compare by value."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from typing import NamedTuple


class Space(StrEnum):
    PRIVATE = "private"
    GLOBAL = "global"
    LOCAL = "local"
    CONSTANT = "constant"
    GENERIC = "generic"
    UNSPECIFIED = ""
    """For a pointee this means private in OpenCL C 1.x, and generic where the generic address space
    exists.
    """


class Type:
    __slots__ = ()

    @property
    def size(self) -> int:
        """The size in bytes, or 0 if it is unknown."""
        return 0

    @property
    def alignment(self) -> int:
        return self.size or 1


@dataclass(frozen=True, slots=True, eq=False)
class Scalar(Type):
    """A scalar type. There is one instance for each name and bit width."""

    name: str
    bits: int
    is_float: bool = False
    is_signed: bool = True

    @property
    def size(self) -> int:
        return max(self.bits // 8, 1)

    @property
    def element(self) -> Scalar:
        return self

    @property
    def width(self) -> int:
        return 1

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True, eq=False)
class Vector(Type):
    """A vector type. Use `get_vector_type`, so that there is one instance for each element type and width."""

    element: Scalar
    width: int

    @property
    def size(self) -> int:
        return self.element.size * (4 if self.width == 3 else self.width)

    def __str__(self) -> str:
        return f"{self.element}{self.width}"


@dataclass(frozen=True, slots=True)
class Pointer(Type):
    """A pointer type. `space`, `const` and `volatile` qualify the pointee."""

    target: Type
    space: Space = Space.UNSPECIFIED
    const: bool = False
    volatile: bool = False
    bits: int = field(default=64, compare=False, kw_only=True)

    @property
    def size(self) -> int:
        return self.bits // 8

    def __str__(self) -> str:
        return format_declaration(self, "")


@dataclass(frozen=True, slots=True)
class Array(Type):
    element: Type
    length: int | None
    element_alignment: int = field(default=0, compare=False, kw_only=True)
    """The alignment that a typedef gives the element type, or 0."""

    @property
    def size(self) -> int:
        return round_up(self.element.size * (self.length or 0), self.alignment)

    @property
    def alignment(self) -> int:
        return self.element_alignment or self.element.alignment

    def __str__(self) -> str:
        return format_declaration(self, "")


class Field(NamedTuple):
    name: str
    """Empty for an anonymous struct or union."""
    type: Type
    offset: int
    const: bool = False
    alignment: int = 1
    """The result of `__alignof__` on the field."""


@dataclass(slots=True, eq=False)
class Record(Type):
    """A struct or union type. It is incomplete until its definition is checked."""

    is_union: bool
    tag: str
    typedef_name: str = ""
    """The name of the first program-scope typedef of the record."""
    fields: tuple[Field, ...] | None = field(default=None, repr=False)
    size_and_alignment: tuple[int, int] = (0, 1)
    fields_by_name: dict[str, Field] = field(default_factory=dict, repr=False)
    """The fields by name, including those of anonymous members."""

    def complete_definition(self, fields: Iterable[Field], size: int, alignment: int) -> None:
        self.fields, self.size_and_alignment = tuple(fields), (size, alignment)
        for member in reversed(self.fields):
            if member.name:
                self.fields_by_name[member.name] = member
            elif isinstance(member.type, Record):
                inner_fields = member.type.fields_by_name.values()
                self.fields_by_name |= {
                    inner_field.name: inner_field._replace(offset=member.offset + inner_field.offset)
                    for inner_field in inner_fields
                }

    @property
    def size(self) -> int:
        return self.size_and_alignment[0]

    @property
    def alignment(self) -> int:
        return self.size_and_alignment[1]

    def find_field(self, name: str) -> Field | None:
        return self.fields_by_name.get(name)

    def __str__(self) -> str:
        return self.typedef_name or f"{'union' if self.is_union else 'struct'} {self.tag or '(unnamed)'}"


@dataclass(frozen=True, slots=True)
class Image(Type):
    shape: str
    """1d, 1d_buffer, 2d_array, 3d and so on."""
    access: str = "read_only"

    def __str__(self) -> str:
        return f"{self.access} image{self.shape}_t"


@dataclass(frozen=True, slots=True)
class Atomic(Type):
    value: Scalar

    @property
    def size(self) -> int:
        return self.value.size

    def __str__(self) -> str:
        return f"atomic_{self.value}"


@dataclass(frozen=True, slots=True)
class Opaque(Type):
    name: str

    @property
    def size(self) -> int:
        return 4 if self.name == "atomic_flag" else 0

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Signature(Type):
    result: Type
    parameters: tuple[Type, ...]
    variadic: bool = False

    def __str__(self) -> str:
        return f"{self.result} ({', '.join(map(str, self.parameters))})"


class Qualified(NamedTuple):
    """An object's type, with the qualifiers of the object itself."""

    type: Type
    space: Space = Space.UNSPECIFIED
    const: bool = False
    volatile: bool = False

    def make_pointer(self) -> Pointer:
        """Return the type of a pointer to this object."""
        return Pointer(*self)


Arithmetic = Scalar | Vector
ARITHMETIC_TYPES = (Scalar, Vector)

VOID = Opaque("void")
SAMPLER = Opaque("sampler_t")
UNKNOWN = Opaque("unknown")
"""The type of a vendor built-in's result, or of an erroneous expression. It converts to every type."""

BOOL = Scalar("bool", 1, is_signed=False)
CHAR, SHORT, INT, LONG = (Scalar(*pair) for pair in (("char", 8), ("short", 16), ("int", 32), ("long", 64)))
UCHAR, USHORT, UINT, ULONG = (Scalar(f"u{s}", s.bits, is_signed=False) for s in (CHAR, SHORT, INT, LONG))
HALF, FLOAT, DOUBLE = (Scalar(*pair, is_float=True) for pair in (("half", 16), ("float", 32), ("double", 64)))
SIZE_T = Scalar("size_t", 64, is_signed=False)
PTRDIFF_T = Scalar("ptrdiff_t", 64)
SIZE_T_32 = Scalar("size_t", 32, is_signed=False)
PTRDIFF_T_32 = Scalar("ptrdiff_t", 32)
ADDRESS_SIZED = (SIZE_T, PTRDIFF_T, SIZE_T_32, PTRDIFF_T_32)

# In rising order of conversion rank.
_SCALARS_BY_RANK = (
    *(BOOL, CHAR, UCHAR, SHORT, USHORT, INT, PTRDIFF_T_32, UINT, SIZE_T_32),
    *(PTRDIFF_T, LONG, SIZE_T, ULONG, HALF, FLOAT, DOUBLE),
)
SCALARS = {scalar.name: scalar for scalar in _SCALARS_BY_RANK if scalar not in (SIZE_T_32, PTRDIFF_T_32)}
_RANK = {scalar: rank for rank, scalar in enumerate(_SCALARS_BY_RANK)}


def get_fixed_width_type(scalar: Scalar) -> Scalar:
    """Return the fixed-width integer type of `size_t` or `ptrdiff_t`, and any other `scalar` unchanged."""
    return get_integer_type(scalar.bits, signed=scalar.is_signed) if scalar in ADDRESS_SIZED else scalar


def with_32_bit_addresses(type_: Type) -> Type:
    """Return `type_` as it is on a device with 32-bit addresses."""
    if isinstance(type_, Pointer):
        return replace(type_, bits=32)
    return SIZE_T_32 if type_ is SIZE_T else PTRDIFF_T_32 if type_ is PTRDIFF_T else type_


@cache
def get_vector_type(element: Scalar, width: int) -> Arithmetic:
    """Return the vector of `width` components of `element`, or `element` itself if `width` is 1."""
    if width == 1:
        return element
    return (
        Vector(element, width)
        if get_fixed_width_type(element) is element
        else get_vector_type(get_fixed_width_type(element), width)
    )


def get_integer_type(bits: int, *, signed: bool) -> Scalar:
    return {8: (UCHAR, CHAR), 16: (USHORT, SHORT), 32: (UINT, INT), 64: (ULONG, LONG)}[max(bits, 8)][signed]


def is_integer(type_: Type) -> bool:
    return isinstance(type_, Scalar) and not type_.is_float


def get_element_type(type_: Type) -> Scalar | None:
    """Return the component type of a vector, a scalar itself, and None for any other `type_`."""
    return type_.element if isinstance(type_, ARITHMETIC_TYPES) else None


def promote_integer(scalar: Scalar) -> Scalar:
    """Return the type of `scalar` after the integer promotions (C99 6.3.1.1)."""
    return INT if _RANK[scalar] < _RANK[INT] else scalar


def get_common_type(left: Arithmetic, right: Arithmetic, *, promotes: bool = True) -> Arithmetic | None:
    """Apply the usual arithmetic conversions to `left` and `right`, with the integer promotions if
    `promotes`.

    Return None for two different vector types.
    """
    if isinstance(left, Vector):
        return left if left is right or isinstance(right, Scalar) else None
    if isinstance(right, Vector):
        return right
    common = left if _RANK[left] >= _RANK[right] else right
    return promote_integer(common) if promotes else common


def get_comparison_type(operand: Type) -> Arithmetic:
    """Return the result type of comparing two values of type `operand`."""
    if isinstance(operand, Vector):
        return get_vector_type(get_integer_type(operand.element.bits, signed=True), operand.width)
    return INT


def round_up(offset: int, alignment: int) -> int:
    """Return the least multiple of `alignment` that is not less than `offset`."""
    return -(-offset // alignment) * alignment


def get_subobject_offset(aggregate: Array | Vector | Record, index: int) -> int:
    """Return the byte offset of the element, component or field `index` in `aggregate`."""
    if isinstance(aggregate, Record):
        assert aggregate.fields
        return aggregate.fields[index].offset
    return index * aggregate.element.size


def get_subobject_type(aggregate: Type, index: int) -> Type | None:
    """Return the type of the element, component or field `index` of `aggregate`, or None if it has none."""
    match aggregate:
        case Array(element=element, length=length) if length is None or index < length:
            return element
        case Vector(element=scalar, width=width) if index < width:
            return scalar
        case Record(fields=fields) if fields and index < len(fields):
            return fields[index].type
    return None


def find_constituent_types(type_: Type) -> list[Type]:
    """Return `type_` and every type that it is built from, through vectors, pointers, arrays and fields."""
    visited: dict[Type, None] = {}
    stack = [type_]
    while stack:
        current = stack.pop()
        if current in visited:
            continue
        visited[current] = None
        match current:
            case Vector(element=inner) | Array(element=inner) | Pointer(target=inner) | Atomic(value=inner):
                stack.append(inner)
            case Record():
                stack += (member.type for member in current.fields or ())
    return list(visited)


def format_declaration(type_: Type, name: str, qualifiers: str = "") -> str:
    """Return the C declaration of `name` with `type_`, such as `global const float (*name)[3]`."""
    if isinstance(type_, Array):
        return format_declaration(
            type_.element, f"{name}[{'' if type_.length is None else type_.length}]", qualifiers
        )
    if isinstance(type_, Pointer):
        declarator = f"*{qualifiers} {name}".rstrip() if qualifiers else f"*{name}"
        words = (type_.space, "const" * type_.const, "volatile" * type_.volatile)
        inner = f"({declarator})" if isinstance(type_.target, Array) else declarator
        return format_declaration(type_.target, inner, " ".join(filter(None, words)))
    return " ".join(filter(None, (qualifiers, str(type_), name)))
