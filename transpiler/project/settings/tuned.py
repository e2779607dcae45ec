"""Storage of the tuner's results in the settings file, preserving its comments and order."""

import contextlib
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from ...support.encoding import apply_text_edit
from ...support.files import write_user_path
from ...support.serialization import read_bytes
from ..errors import UsageError
from .loading import FORMAT, SETTINGS_FILE_NAME, Settings
from .sources import Source


def store_tuned_options(
    source: Source, images: Mapping[str, str], without: Sequence[str], variant: str | None = None
) -> Path:
    """Replace the `tuned` table of `source`, or of its `variant`, and return the path of the
    settings file.
    """
    path = source.settings.path or _choose_settings_path(source.path)
    keys = (
        *(() if path.name == SETTINGS_FILE_NAME else ("tool", "clport")),
        "tuned",
        Settings(path).get_relative_name(source.path),
        *(() if variant is None else ("variant", variant)),
    )
    tuned_options = {"images": dict(images), "without": list(without)}

    def insert_options(text: str) -> str:
        expected = _set_nested_key(tomllib.loads(text), keys, tuned_options)
        # Among dotted keys tomlkit misplaces a new table, so each attempt is read back.
        for new_table in (dict, tomlkit.inline_table):
            with contextlib.suppress(ValueError):
                attempt = tomlkit.dumps(_set_nested_key(tomlkit.parse(text), keys, tuned_options, new_table))
                if tomllib.loads(attempt) == expected:
                    return attempt
        raise UsageError(
            f"cannot add to {path} without changing the rest; move the settings to {SETTINGS_FILE_NAME}"
        )

    content = read_bytes(path) if path.exists() else f"format = {FORMAT}\n".encode()
    write_user_path(path, apply_text_edit(content, insert_options))
    return path


def _set_nested_key(document: Any, keys: Sequence[str], value: object, create_table: Any = dict) -> Any:
    """Set `value` at the path `keys` in `document`, and return it. `create_table` makes each
    missing table.
    """
    key, *nested_keys = keys
    if not nested_keys:
        document[key] = value
    elif key in document:
        _set_nested_key(document[key], nested_keys, value, create_table)
    else:
        document[key] = _set_nested_key(create_table(), nested_keys, value, create_table)
    return document


def _choose_settings_path(source: Path) -> Path:
    """Return the path for a new settings file: at or above `source`, so that it is found from any
    directory.
    """
    is_under_cwd = source.parent.resolve().is_relative_to(Path.cwd())
    return (Path() if is_under_cwd else source.parent) / SETTINGS_FILE_NAME
