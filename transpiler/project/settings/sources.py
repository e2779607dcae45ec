"""Discovery of the kernel files that a command line names, with the options of each."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ... import targets
from ..errors import UsageError
from .file_options import FileOptions
from .loading import LaunchSetting, ProgramFiles, Settings, SettingsFinder

MANIFEST_NAME = "clport.json"
"""A directory that holds this file is an output directory."""

_SUFFIXES = (".cl", ".ocl", ".clc", ".opencl")


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    """The output's path, relative to the output directory."""
    settings: Settings
    file_options: FileOptions
    program_files: ProgramFiles | None = None
    """The files of a concatenated or linked program. If set, no file has to exist at `path`."""
    tuned_variants: Mapping[str, FileOptions] = field(default_factory=dict)

    def find_launches(self) -> tuple[LaunchSetting, ...]:
        return self.settings.find_launches(self.path, self.name)

    def list_inputs(self) -> list[Path]:
        """Return the files that determine the output, except headers."""
        source_paths = self.program_files.files if self.program_files else (self.path,)
        return list(
            filter(
                None,
                (
                    *source_paths,
                    self.settings.path,
                    *map(targets.find_target_file, self.file_options.targets),
                ),
            )
        )


def find_sources(
    arguments: Sequence[Path],
    command_line: FileOptions,
    output_directory: Path | None = None,
    *,
    use_tuned: bool = True,
) -> list[Source]:
    """Return the sources in the files and directories `arguments`, with `command_line` over their settings.

    `output_directory` is not searched. `use_tuned` applies the options that `clport tune` stored.
    """
    finder = SettingsFinder()
    sources: dict[tuple[Path, str], Source] = {}
    for root in arguments:
        paths = (
            list(_walk_sources(root, finder, {output_directory.resolve()} if output_directory else set()))
            if root.is_dir()
            else [root]
        )
        for file in paths:
            settings = finder.find_settings(file.parent)
            programs = {
                settings.directory / key: program_files
                for key, program_files in settings.find_programs_containing(file).items()
            }
            for path, program_files in programs.items() or [(file, None)]:
                name = _get_output_name(path, root, is_program=program_files is not None)
                file_options = command_line.merge_over(
                    settings.get_file_options(path, name, use_tuned=use_tuned)
                )
                tuned_variants = (
                    settings.tuned_variants.get(settings.get_relative_name(path), {})
                    if use_tuned and settings.tuned
                    else {}
                )
                sources.setdefault(
                    (path.resolve(), name),
                    Source(path, name, settings, file_options, program_files, tuned_variants),
                )
    if not sources:
        raise UsageError(
            f"there is no .cl file in {', '.join(map(str, arguments))}; name other files one by one"
        )
    return list(sources.values())


def _get_output_name(path: Path, root: Path, *, is_program: bool) -> str:
    """Return the path of the output of `path`, a source found under the command-line argument `root`."""
    if is_program:
        path, root = path.parent.resolve() / path.name, root.resolve()
    return path.relative_to(root).as_posix() if root in path.parents else path.name


def is_kernel_file(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def _walk_sources(directory: Path, finder: SettingsFinder, skipped: set[Path]) -> Iterator[Path]:
    """Yield the sources under `directory`, except hidden files, excluded files and output directories.

    `skipped` holds the resolved directories not to enter, which also breaks cycles of symbolic links.
    """
    skipped = skipped | {directory.resolve()}
    settings = finder.find_settings(directory)
    # What the settings exclude is still translated when it is asked for by name.
    is_explicit = settings.is_excluded(directory)
    for path in sorted(directory.iterdir()):
        if path.name.startswith(".") or (settings.is_excluded(path) and not is_explicit):
            continue
        if not path.is_dir():
            if is_kernel_file(path) or settings.find_programs_containing(path):
                yield path
        elif not os.access(path, os.R_OK | os.X_OK):
            yield path  # It gets the error of a file that cannot be read, and stops no other.
        elif path.resolve() not in skipped and not os.path.lexists(path / MANIFEST_NAME):
            yield from _walk_sources(path, finder, skipped)
