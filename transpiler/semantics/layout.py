"""Computes the size, alignment and field offsets of structs and unions, as Clang does."""

from collections.abc import Iterable
from math import gcd
from typing import NamedTuple

from .types import Field, Qualified, Record, round_up


class LayoutAttributes(NamedTuple):
    """The `aligned` and `packed` attributes of a record or a field."""

    requested_alignment: int = 0
    """The largest value of `aligned`, or 0 if there is none."""
    is_packed: bool = False


class FieldDeclaration(NamedTuple):
    """A field that has no offset yet."""

    name: str
    qualified: Qualified
    type_alignment: int
    """The alignment of its type, which a typedef may have raised or lowered."""
    attributes: LayoutAttributes


def lay_out_record(
    record: Record,
    declarations: Iterable[FieldDeclaration],
    attributes: LayoutAttributes,
    max_field_alignment: int | None,
) -> None:
    """Complete `record` with the fields in `declarations`.

    `max_field_alignment` is the limit of `#pragma pack`. Unlike `packed`, it also caps a field's `aligned`.
    """
    fields: list[Field] = []
    unpacked_indices: list[int] = []
    end, record_alignment = 0, attributes.requested_alignment or 1
    for name, qualified, type_alignment, field_attributes in declarations:
        is_packed = attributes.is_packed or field_attributes.is_packed
        declared_alignment = max(field_attributes.requested_alignment, 1 if is_packed else type_alignment)
        alignment = min(declared_alignment, max_field_alignment or declared_alignment)
        offset = 0 if record.is_union else round_up(end, alignment)
        if not is_packed:
            unpacked_indices.append(len(fields))
        fields.append(Field(name, qualified.type, offset, qualified.const, declared_alignment))
        end, record_alignment = max(end, offset + qualified.type.size), max(record_alignment, alignment)
    # `__alignof__` of a field is limited by its position, unless the field is packed.
    for index in unpacked_indices:
        field = fields[index]
        fields[index] = field._replace(alignment=gcd(field.alignment, field.offset, record_alignment))
    record.complete_definition(fields, round_up(end, record_alignment), record_alignment)
