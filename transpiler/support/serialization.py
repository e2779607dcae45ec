"""Reading and validating TOML and JSON documents, with errors that name the file and the key."""

import re
import tomllib
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from .encoding import decode_text, normalize_newlines

_MAX_DOCUMENT_BYTES = 64 << 20
_TYPE_DESCRIPTIONS = {
    str: "a string",
    int: "an integer",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


class DocumentError(ValueError):
    """A document cannot be read. The message names the file and the cause."""


def read_bytes(path: Path, max_size: int = _MAX_DOCUMENT_BYTES) -> bytes:
    """Return the content of `path`. Raise DocumentError if it is unreadable or exceeds `max_size` bytes."""
    try:
        with path.open("rb") as file:
            content = file.read(max_size + 1)
    except OSError as error:
        raise DocumentError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > max_size:
        raise DocumentError(f"{path} is larger than {max_size >> 20} MiB, the most that clport reads")
    return content


def read_text(path: Path, max_size: int = _MAX_DOCUMENT_BYTES) -> str:
    """Return the text of `path` with LF line endings, in any Unicode encoding, without a trailing NUL or
    Ctrl-Z.
    """
    return normalize_newlines(decode_text(read_bytes(path, max_size))).rstrip("\0\x1a")


def parse_toml(text: str, origin: object) -> "Table":
    """Parse the TOML `text`. `origin` names the document in error messages."""
    try:
        return Table(tomllib.loads(text), str(origin))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DocumentError(
            f"{origin} is not valid TOML: {error}{_describe_non_ascii_character(text, str(error))}"
        ) from None


def _describe_non_ascii_character(text: str, error_message: str) -> str:
    """Return a message suffix that names the character of `text` at the position in `error_message`.

    It is empty for ASCII. A curly quote or a no-break space is otherwise invisible to the user.
    """
    position = re.search(r"line (\d+), column (\d+)", error_message)
    character = text.split("\n")[int(position[1]) - 1][int(position[2]) - 1 :][:1] if position else ""
    return "" if character.isascii() else f"; that is a {unicodedata.name(character, 'stray byte').lower()}"


def suggest_alternatives(name: str, valid_names: Iterable[str]) -> str:
    """Return a hint for the unknown `name`: the closest of `valid_names`, or else a list of them all."""
    from difflib import get_close_matches

    valid_names = sorted(valid_names)
    nearest = get_close_matches(name.lower(), valid_names, n=1)
    return f"did you mean {nearest[0]}?" if nearest else f"choose from {', '.join(valid_names)}"


@dataclass(frozen=True)
class Table:
    """One table of a document. Each accessor checks the type of what it returns."""

    data: Mapping[str, Any]
    origin: str

    def fail(self, message: str) -> NoReturn:
        """Raise a DocumentError with `message`, prefixed by the table's origin."""
        raise DocumentError(f"{self.origin}: {message}")

    def check_format(self, max_format: int) -> None:
        """Raise DocumentError unless the key `format`, which defaults to 1, is between 1 and `max_format`."""
        version = self.get("format", int, 1)
        if version > max_format:
            self.fail(
                f"it has format {version}, and this clport reads up to format {max_format}; upgrade clport"
            )
        if version < 1:
            self.fail(f"there is no format {version}; write format = {max_format}")

    def check_keys(self, valid_keys: Collection[str]) -> None:
        for key in self.data:
            if key not in valid_keys:
                self.fail(f"unknown key {key!r}; {suggest_alternatives(key, valid_keys)}")

    def get[T](self, key: str, value_type: type[T], default: T | None = None) -> T:
        """Return the value of `key`, which must have `value_type`. The key is required unless `default` is
        given.
        """
        value = self.data.get(key, default)
        if value is None:
            self.fail(f"the key {key!r} is missing")
        if type(value) is not value_type:
            self.fail(f"{key} must be {_TYPE_DESCRIPTIONS[value_type]}, not {value!r}")
        return value

    def get_choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        """Return the string value of `key`, which must be one of `choices`."""
        return self.check_choice(key, self.get(key, str, default), choices)

    def get_strings(self, key: str, choices: Collection[str] | None = None) -> tuple[str, ...]:
        """Return the value of `key` as a tuple of strings, each among `choices` if given. A bare string
        counts as one.
        """
        value = self.data.get(key, [])
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            self.fail(f"{key} must be a string or a list of strings, not {value!r}")
        return tuple(item if choices is None else self.check_choice(key, item, choices) for item in items)

    def get_table(self, key: str) -> "Table":
        """Return the subtable at `key`, which is empty if the key is absent."""
        return Table(self.get(key, dict, {}), f"{self.origin}, in {key}")

    def check_choice(self, key: str, value: str, choices: Collection[str]) -> str:
        """Return `value`, which was read from `key`. Raise DocumentError unless it is one of `choices`."""
        if value not in choices:
            self.fail(f"{key} cannot be {value!r}; {suggest_alternatives(value, choices)}")
        return value
