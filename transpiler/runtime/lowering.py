"""Lower a source for the runtime, reusing translations from the disk cache."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..diagnostics import Diagnostic, Severity
from ..model import plan_format
from ..model.build_options import TranslationUnit
from ..model.options import Options
from ..model.plan import Plan
from ..support.cache import Cache, track_dependencies
from ..support.file_snapshot import FileSnapshot, use_file_snapshot

ProgramSource = str | Path | tuple[TranslationUnit, ...]
"""A text, a file, or the translation units of a program whose host sees the emulated features."""


@dataclass(frozen=True)
class LoweredSource:
    """The part of a translation that is needed to run it."""

    source: str
    plan: Plan
    warnings: tuple[str, ...]
    driver_options: str = ""
    """For translation units, the options that replace the host's."""
    rejected_kernels: dict[str, str] = field(default_factory=dict)
    """For translation units, the errors of each kernel that could not be lowered, by its name."""
    files: FileSnapshot = field(default_factory=dict)
    """The paths that were looked up on disk, from which later translations of this build must read."""


class DeferredToDriver(Exception):
    """clport cannot translate a program of translation units, and the program uses no emulated feature."""


def lower_source(source: ProgramSource, options: Options, files: FileSnapshot | None = None) -> LoweredSource:
    """Return the translation of `source` under `options`, from the cache if possible.

    The paths in `files` are read from there. Raises TranslationError, OptionError or DeferredToDriver.
    """
    cache = Cache("runtime")
    key = (source, replace(options, target=options.target.compute_fingerprint()), files)  # type: ignore[arg-type]
    if cached := cache.get(key):
        return _decode_entry(cached)
    # A run that finds everything cached loads no parser.
    from ..translation.programs import read_dependency_files

    with track_dependencies() as digests, use_file_snapshot(files or {}):
        lowered = _translate_uncached(source, options)
    lowered = replace(lowered, files=read_dependency_files(digests))
    cache.put(key, _encode_entry(lowered), digests)
    return lowered


def _encode_entry(lowered: LoweredSource) -> bytes:
    """Return `lowered` as the value of a cache entry."""
    files = {
        str(path): None if data is None else data.decode("latin-1") for path, data in lowered.files.items()
    }
    return json.dumps(
        vars(lowered) | {"plan": plan_format.encode_plan(lowered.plan), "files": files}
    ).encode()


def _decode_entry(value: bytes) -> LoweredSource:
    """Return the `LoweredSource` that `_encode_entry` turned into `value`."""
    fields = json.loads(value)
    fields.update(
        plan=plan_format.decode_plan(fields["plan"]),
        warnings=tuple(fields["warnings"]),
        files={
            Path(path): None if text is None else text.encode("latin-1")
            for path, text in fields["files"].items()
        },
    )
    return LoweredSource(**fields)


def _translate_uncached(source: ProgramSource, options: Options) -> LoweredSource:
    from ..translation import programs, translate_source

    if not isinstance(source, tuple):
        translation = translate_source(source, options)
        return LoweredSource(
            translation.standalone, translation.plan, _format_warnings(translation.diagnostics)
        )
    result = programs.translate_program(source, options)
    if not result.translation:
        raise DeferredToDriver
    return LoweredSource(
        result.translation.standalone,
        replace(result.translation.plan, defines=(), macro_constraints=()),
        () if result.is_pass_through else _format_warnings(result.translation.diagnostics),
        result.driver_options,
        {name: "\n".join(map(str, errors)) for name, errors in result.rejected_kernels.items()},
    )


def _format_warnings(diagnostics: Iterable[Diagnostic]) -> tuple[str, ...]:
    return tuple(str(diagnostic) for diagnostic in diagnostics if diagnostic.severity == Severity.WARNING)
