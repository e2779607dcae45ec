"""Decoding of a document's table by a msgspec schema, with errors that a user can act on.

It is separate from `serialization` so that commands which read no document do not import msgspec.
"""

from collections.abc import Iterator

import msgspec
from msgspec import inspect

from .serialization import Table

type OneOrMore[T] = T | list[T] | None
"""A list in which a single item may be written without brackets. None means that the key is absent."""

_TYPE_DESCRIPTIONS: dict[type[inspect.Type], str] = {
    inspect.StrType: "a string",
    inspect.LiteralType: "a string",
    inspect.EnumType: "a string",
    inspect.IntType: "an integer",
    inspect.FloatType: "a number",
    inspect.BoolType: "true or false",
    inspect.ListType: "a list of strings",
    inspect.DictType: "a table",
}
# msgspec cannot compare a string that contains a non-UTF-8 byte with a key or an enum value.
_CONVERSION_ERRORS = (msgspec.ValidationError, UnicodeError)


class TableSchema(msgspec.Struct, rename="kebab", forbid_unknown_fields=True, omit_defaults=True):
    """The base of the schemas of TOML tables.

    An attribute's name, with hyphens for underscores, is a key in users' files and must never change.
    """


def decode_table[T: TableSchema](table: Table, schema: type[T]) -> T:
    """Return `table` as an instance of `schema`.

    Raise DocumentError with the file, the key and a suggestion if a key or a value is invalid.
    """
    try:
        return msgspec.convert(table.data, schema)
    except _CONVERSION_ERRORS as error:
        fields = msgspec.structs.fields(schema)
        table.check_keys([field.encode_name for field in fields])
        for field in fields:
            if field.encode_name in table.data:
                _check_value(table, field.encode_name, field.type)
            elif field.required:
                table.fail(f"the key {field.encode_name!r} is missing")
        table.fail(str(error))


def to_tuple[T](value: OneOrMore[T]) -> tuple[T, ...]:
    """Return the items of `value`, which is a list, a single item or None."""
    return () if value is None else tuple(value) if isinstance(value, list) else (value,)


def _check_value(table: Table, key: str, value_type: object) -> None:
    """Raise DocumentError if the value of `key` in `table` does not have `value_type`."""
    value = table.data[key]
    try:
        msgspec.convert(value, value_type)
    except _CONVERSION_ERRORS:
        alternatives = list(_list_alternatives(inspect.type_info(value_type)))
        for choices in filter(None, map(_list_choices, alternatives)):
            for item in to_tuple(value):
                if isinstance(item, str):
                    table.check_choice(key, item, choices)
        descriptions = dict.fromkeys(_TYPE_DESCRIPTIONS[type(member)] for member in alternatives)
        table.fail(f"{key} must be {' or '.join(descriptions)}, not {value!r}")


def _list_alternatives(type_info: inspect.Type) -> Iterator[inspect.Type]:
    """Yield the members of the union `type_info` except None, or the type itself if it is not a union."""
    if isinstance(type_info, inspect.UnionType):
        for member in type_info.types:
            yield from _list_alternatives(member)
    elif not isinstance(type_info, inspect.NoneType):
        yield type_info


def _list_choices(type_info: inspect.Type) -> list[str]:
    """Return the values of the enum or literal `type_info`, or none for any other type."""
    if isinstance(type_info, inspect.EnumType):
        return [member.value for member in type_info.cls]
    return list(map(str, type_info.values)) if isinstance(type_info, inspect.LiteralType) else []
