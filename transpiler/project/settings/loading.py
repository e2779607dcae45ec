"""Discovery and parsing of settings: clport.toml, or [tool.clport] in pyproject.toml."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ...support.encoding import RAW_BYTE_PATTERN, escape_raw_bytes
from ...support.files import get_relative_path
from ...support.schema import decode_table, to_tuple
from ...support.serialization import Table, parse_toml, read_text
from . import globs
from .file_options import FileOptions, parse_file_options, parse_tuned_options
from .schemas import FileOptionsSchema, ProgramSchema, SettingsSchema, TunedOptionsSchema, TunedSourceSchema
from .variants import OptionSet, canonicalize_options, parse_option_sets

FORMAT = 1
SETTINGS_FILE_NAME = "clport.toml"


@dataclass(frozen=True)
class RunOptions:
    """The options that apply to a whole run."""

    device: str | None = None
    reference: str | None = None
    verify: bool = True
    require_verified: bool = False
    jobs: int = field(default_factory=lambda: _count_usable_cores())
    cache: bool = True


@dataclass(frozen=True)
class LaunchSetting:
    """A `[launch."PATH:KERNEL"]` entry. The verification package validates the content of `table`."""

    pattern: str
    kernel: str
    table: object

    @property
    def is_captured(self) -> bool:
        return isinstance(self.table, list) and any(
            isinstance(table, dict) and "captured" in table for table in self.table
        )

    def select_tables(self, variant: OptionSet | None) -> list[object]:
        """Return the tables that name `variant` or no variant, without their `variant` key."""
        selected: list[object] = []
        for table in self.table if isinstance(self.table, list) else [self.table]:
            if not isinstance(table, dict) or "variant" not in table:
                selected.append(table)
            elif canonicalize_options(table["variant"]) == canonicalize_options(
                variant.text if variant else ""
            ):
                selected.append({key: value for key, value in table.items() if key != "variant"})
        return selected


@dataclass(frozen=True)
class ProgramFiles:
    """The files that a host concatenates or links into one program."""

    files: tuple[Path, ...]
    is_linked: bool


@dataclass(frozen=True)
class Settings:
    path: Path | None = None
    run_options: RunOptions = field(default_factory=RunOptions)
    common_options: FileOptions = field(default_factory=FileOptions)
    options_by_glob: Mapping[str, FileOptions] = field(default_factory=dict)
    tuned: Mapping[str, FileOptions] = field(default_factory=dict)
    """The options that `clport tune` chose, by path. They have their own table so that it can
    replace them.
    """
    tuned_variants: Mapping[str, Mapping[str, FileOptions]] = field(default_factory=dict)
    """The tuned options of sources with variants, by path and then by label."""
    programs: Mapping[str, ProgramFiles] = field(default_factory=dict)
    """Keyed by a path relative to `directory`, at which no file has to exist."""
    launches: tuple[LaunchSetting, ...] = ()
    exclude: tuple[str, ...] = ()

    @property
    def directory(self) -> Path:
        return self.path.parent if self.path else Path()

    def get_relative_name(self, path: Path) -> str:
        """Return `path` relative to the directory of the settings file, in POSIX form."""
        return get_relative_path(self.directory.resolve(), path.parent.resolve() / path.name).as_posix()

    def is_excluded(self, path: Path) -> bool:
        return any(globs.matches_glob(pattern, self.get_relative_name(path)) for pattern in self.exclude)

    def find_programs_containing(self, path: Path) -> dict[str, ProgramFiles]:
        """Return the entries of `programs` that include the file `path`."""
        return self._programs_by_part.get(path.resolve(), {}) if self.programs else {}

    @cached_property
    def _programs_by_part(self) -> dict[Path, dict[str, ProgramFiles]]:
        programs_by_part: dict[Path, dict[str, ProgramFiles]] = {}
        for name, program_files in self.programs.items():
            for part in program_files.files:
                programs_by_part.setdefault(part.resolve(), {})[name] = program_files
        return programs_by_part

    def get_file_options(self, path: Path, name: str, *, use_tuned: bool = True) -> FileOptions:
        """Return the merged options for the source `path`, whose output is `name`.

        A later `files` table overrides an earlier one, and the user's options override tuned ones.
        """
        result = self.common_options
        if use_tuned and self.tuned:
            result = result.merge_over(self.tuned.get(self.get_relative_name(path), FileOptions()))
        for pattern, layer in self.options_by_glob.items():
            if self._matches_source(pattern, path, name):
                result = layer.merge_over(result)
        return result

    def find_launches(self, path: Path, name: str) -> tuple[LaunchSetting, ...]:
        """Return the launch entries for the source `path`, whose output is `name`.

        Kernel names repeat across files, so a pattern without a wildcard matches only one file.
        """
        exact = (name, self.get_relative_name(path)) if self.launches else ()
        return tuple(
            launch
            for launch in self.launches
            if launch.pattern in exact
            or (not globs.is_literal(launch.pattern) and self._matches_source(launch.pattern, path, name))
        )

    def _matches_source(self, pattern: str, path: Path, name: str) -> bool:
        return globs.matches_glob(pattern, self.get_relative_name(path)) or globs.matches_glob(pattern, name)


class SettingsFinder:
    """Finds settings files, and caches the result for each directory."""

    def __init__(self) -> None:
        self._nearest: dict[Path, Settings | None] = {}

    def find_settings(self, directory: Path) -> Settings:
        """Return the nearest settings at or above `directory`, else those for the current directory, else
        defaults.
        """
        return self._find_nearest(directory.resolve()) or self._find_nearest(Path.cwd()) or Settings()

    def _find_nearest(self, directory: Path) -> Settings | None:
        if directory not in self._nearest:
            settings = _load_directory_settings(directory)
            is_root = directory == directory.parent
            self._nearest[directory] = (
                settings if settings or is_root else self._find_nearest(directory.parent)
            )
        return self._nearest[directory]


def _load_directory_settings(directory: Path) -> Settings | None:
    """Return the settings in clport.toml or pyproject.toml of `directory`, or None if it has none."""
    settings_path, pyproject_path = (
        get_relative_path(Path.cwd(), directory / name) for name in (SETTINGS_FILE_NAME, "pyproject.toml")
    )
    if os.access(settings_path, os.F_OK):
        return _parse_settings(parse_toml(read_text(settings_path), settings_path), settings_path)
    # A pyproject.toml that does not mention clport is never parsed, so its errors do not matter.
    if (
        os.access(pyproject_path, os.R_OK)
        and pyproject_path.is_file()
        and "clport" in (text := read_text(pyproject_path))
    ):
        tools = parse_toml(text, pyproject_path).get_table("tool")
        if "clport" in tools.data:
            return _parse_settings(
                Table(tools.get("clport", dict), f"{pyproject_path}, in tool.clport"), pyproject_path
            )
    return None


def _parse_settings(table: Table, path: Path) -> Settings:
    """Validate `table`, the contents of the settings file at `path`, and return its settings."""
    table.check_format(FORMAT)
    _check_utf8(table)
    stored = decode_table(table, SettingsSchema)
    file_tables, tuned_tables = _get_path_tables(table, "files"), _get_path_tables(table, "tuned")
    return Settings(
        path=path,
        run_options=_parse_run_options(table, stored),
        common_options=parse_file_options(table, stored, path.parent),
        options_by_glob={
            pattern: parse_file_options(subtable, decode_table(subtable, FileOptionsSchema), path.parent)
            for pattern, subtable in file_tables.items()
        },
        tuned=_parse_tuned_tables(tuned_tables, TunedSourceSchema),
        tuned_variants={
            name: _parse_tuned_tables(_get_path_tables(subtable, "variant"), TunedOptionsSchema)
            for name, subtable in tuned_tables.items()
        },
        programs={
            name: _parse_program_files(table.get_table("programs"), name, path.parent)
            for name in stored.programs
        },
        launches=tuple(_parse_launch(table.get_table("launch"), key) for key in stored.launch),
        exclude=to_tuple(stored.exclude),
    )


def _check_utf8(table: Table) -> None:
    """Reject non-UTF-8 keys and strings in `table`, as such a path would match no file. Macros may hold any
    byte.
    """
    for key, value in table.data.items():
        if isinstance(value, dict) and key != "defines":
            _check_utf8(table.get_table(key))
        for text in (key, *(() if key == "defines" else value if isinstance(value, list) else [value])):
            if isinstance(text, str) and re.search(RAW_BYTE_PATTERN, text):
                table.fail(f"{escape_raw_bytes(text)} is not UTF-8; save the file as UTF-8")


def _get_path_tables(table: Table, key: str) -> dict[str, Table]:
    """Return the subtables of `table[key]` by name. Reject an unquoted file name, which its dot splits."""
    parent = table.get_table(key)
    subtables = {name: parent.get_table(name) for name in parent.data}
    for name, subtable in subtables.items():
        if "cl" in subtable.data:
            table.fail(f'a dot splits a bare key; write [{key}."{name}.cl"]')
    return subtables


def _parse_tuned_tables(
    tables: Mapping[str, Table], schema: type[TunedOptionsSchema]
) -> dict[str, FileOptions]:
    return {name: parse_tuned_options(table, decode_table(table, schema)) for name, table in tables.items()}


def _parse_program_files(programs: Table, name: str, directory: Path) -> ProgramFiles:
    """Return the files that the entry `name` of `programs` concatenates or links, resolved against
    `directory`.
    """
    table = programs.get_table(name)
    if "cl" in table.data:
        programs.fail(f'a dot splits a bare key; write [programs."{name}.cl"]')
    if Path(name).anchor or ".." in Path(name).parts or not Path(name).name:
        programs.fail(f"{name!r} is no path in the output directory")
    stored = decode_table(table, ProgramSchema)
    files = to_tuple(stored.concatenate) or to_tuple(stored.link)
    if len(table.data) != 1 or not files:
        table.fail("name its files with either concatenate or link")
    return ProgramFiles(
        tuple(Path(os.path.normpath(directory / file)) for file in files), stored.link is not None
    )


def _parse_run_options(table: Table, stored: SettingsSchema) -> RunOptions:
    if stored.jobs is not None and stored.jobs < 1:
        table.fail("jobs must be at least 1")
    return RunOptions(
        device=str(stored.device) or None,
        reference=str(stored.reference) or None,
        verify=stored.verify,
        require_verified=stored.require_verified,
        jobs=stored.jobs or _count_usable_cores(),
        cache=stored.cache,
    )


def _parse_launch(launches: Table, key: str) -> LaunchSetting:
    pattern, _, kernel = key.rpartition(":")
    if not pattern or not kernel.isidentifier() or not isinstance(launches.data[key], dict | list):
        launches.fail(f'{key!r} does not describe a launch; write a table [launch."PATH:KERNEL"]')
    launch_tables = launches.data[key]
    for table in launch_tables if isinstance(launch_tables, list) else [launch_tables]:
        if isinstance(table, dict) and "variant" in table:
            try:
                parse_option_sets([Table(table, key).get("variant", str)])
            except ValueError as error:
                launches.fail(str(error))
    return LaunchSetting(pattern.removeprefix("./"), kernel, launches.data[key])


def _count_usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
