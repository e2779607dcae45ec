"""Appending of sources, variants and launches to the text of a capture's clport.toml."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from ..project.errors import UsageError
from .sources import CapturedSource

LaunchTables = Mapping[str, Iterable[Mapping[str, Any]]]


def extend_settings(text: str, sources: Iterable[CapturedSource], launches: LaunchTables, path: Path) -> str:
    """Return the settings `text` with `sources` and `launches` added. New tables go at the end.

    `path` names the file in error messages.
    """
    document: Any = tomlkit.parse(text)
    tables: list[str] = []
    for source in sources:
        file_table = document.get("files", {}).get(source.name)
        if file_table is None:
            tables += _format_source_tables(source)
            continue
        stored_variants = file_table.get("variants", [])
        stored_variants = [stored_variants] if isinstance(stored_variants, str) else stored_variants
        if new_variants := [variant for variant in source.variants if variant not in stored_variants]:
            file_table["variants"] = _build_multiline_array([*stored_variants, *new_variants])
    tables += (
        _format_launch_table(key, table) for key, launch_tables in launches.items() for table in launch_tables
    )
    result = "\n".join((tomlkit.dumps(document).removesuffix("\n") + "\n", *tables))
    try:
        tomllib.loads(result)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"cannot add to {path}: {error}; write its launches as [[launch]] tables") from None
    return result


def _format_source_tables(source: CapturedSource) -> Iterator[str]:
    name = _format_toml_value(source.name)
    yield f"[files.{name}]\nvariants = {_build_multiline_array(source.variants).as_string()}\n"
    if source.linked_files:
        yield f"[programs.{name}]\nlink = {_format_toml_value(list(source.linked_files))}\n"


def _format_launch_table(key: str, table: Mapping[str, Any]) -> str:
    lines = [f"{name} = {_format_toml_value(value)}" for name, value in table.items() if name != "args"]
    lines += (
        f"args.{tomlkit.key(name).as_string()} = {_format_toml_value(argument)}"
        for name, argument in table["args"].items()
    )
    return "\n".join((f"[[launch.{_format_toml_value(key)}]]", *lines, ""))


def _build_multiline_array(values: list[str]) -> Any:
    array = tomlkit.array()
    array.extend(values)
    return array.multiline(len(values) > 1)


def _format_toml_value(value: Any) -> str:
    """Return `value` in TOML syntax, with a dict as an inline table."""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_format_toml_value(item)}' for key, item in value.items())} }}"
    return str(tomlkit.item(value).as_string())
