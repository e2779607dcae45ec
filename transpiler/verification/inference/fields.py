"""Flattens a type into its scalar fields."""

from collections.abc import Iterator

from ...semantics import types
from ..layouts import Field, Layout, get_component_names

_MAX_FIELDS = 512


def compute_layout(type_: types.Type) -> Layout:
    """Return the layout of `type_`. A type without scalar fields, or with too many, is treated as bytes."""
    size = type_.size or 1
    fields = tuple(_flatten_fields(type_, "", 0))
    return Layout(size, fields if 0 < len(fields) <= _MAX_FIELDS else (Field("", "uchar", 0, size),))


def _flatten_fields(type_: types.Type, name: str, offset: int) -> Iterator[Field]:
    match type_:
        case types.Scalar() | types.Vector():
            element = types.get_fixed_width_type(type_.element)
            for index, component in enumerate(get_component_names(type_.width)):
                scalar = "uchar" if element is types.BOOL else element.name
                yield Field(name + component, scalar, offset + index * element.size)
        case types.Atomic(value=value):
            yield from _flatten_fields(value, name, offset)
        case types.Array(element=types.Scalar() as element, length=length) if length:
            yield from (
                Field(name, scalar_field.scalar, offset, length)
                for scalar_field in _flatten_fields(element, "", 0)
            )
        case types.Array(element=element, length=length):
            for index in range(min(length or 0, _MAX_FIELDS + 1)):
                yield from _flatten_fields(element, f"{name}[{index}]", offset + index * element.size)
        case types.Record(fields=members) if members:
            largest = max(members, key=lambda member: member.type.size)
            for member in [largest] if type_.is_union else members:
                inner = f"{name}.{member.name}" if member.name else name
                yield from _flatten_fields(member.type, inner, offset + member.offset)
        case types.Opaque(name="atomic_flag"):
            yield Field(name, "int", offset)
