"""The implementation of `clport translate`: builds a verified output directory from sources."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

from ...support.cache import Cache
from ...support.files import compute_file_digest, write_user_path
from ..errors import UsageError
from ..file_state import FileState
from ..output import depfile, destinations, directory, layout
from ..reports.report import FileReport, Report
from ..settings import sources
from ..settings.file_options import FileOptions
from ..settings.loading import RunOptions
from ..settings.sources import MANIFEST_NAME, Source
from . import verdicts
from .translation import ProgressCallback, create_tasks, translate_files

_MAX_SPOOL_MEMORY_BYTES = 64 << 20


@dataclass(frozen=True)
class BuildRequest:
    sources: Sequence[Path]
    output_directory: Path
    file_options: FileOptions = field(default_factory=FileOptions)
    run_overrides: Mapping[str, Any] = field(default_factory=dict)
    """The fields of `RunOptions` that the command line sets."""
    report_paths: Mapping[str, Path] = field(default_factory=dict)
    """Keyed by option name. This module writes the depfile, and the caller writes the other reports."""
    force: bool = False
    includes_texts: bool = False
    """Whether the report contains each original and its output."""


def build_project(request: BuildRequest, progress: ProgressCallback) -> Report:
    """Translate, write and verify the sources of `request`, and return the report."""
    with translate_sources(request, progress) as (files, run_options):
        verdicts.mark_unverified(
            files, "verification was interrupted" if run_options.verify else "verification was skipped"
        )
        result_cache = _open_result_cache(run_options)
        # The outputs are written first, so that they are there however long verification takes.
        with directory.open_output_directory(
            request.output_directory, request.sources, force=request.force
        ) as output_directory:
            output_layout = output_directory.plan_layout(files)
            pending = (
                verdicts.load_cached_verdicts(files, run_options, result_cache) if run_options.verify else []
            )
            output_directory.write_files(files, output_layout)
        if pending := [subject for subject in pending if subject.file.succeeded]:
            verdicts.verify_variants(pending, run_options, result_cache, request.output_directory, progress)
            with directory.open_output_directory(
                request.output_directory, request.sources, force=request.force
            ) as output_directory:
                output_directory.write_files(files, output_layout)
        if "depfile" in request.report_paths:
            _write_depfile(request.report_paths["depfile"], files, request.output_directory)
        reports = tuple(
            FileReport.from_file_state(file, includes_texts=request.includes_texts) for file in files
        )
    return Report(
        reports,
        run_options.require_verified,
        verdicts.find_unrequested_simulators(run_options),
        ran_verification=run_options.verify,
    )


@contextmanager
def translate_sources(
    request: BuildRequest, progress: ProgressCallback, *, use_tuned: bool = True
) -> Iterator[tuple[list[FileState], RunOptions]]:
    """Yield the translated files, not yet written, and the run options. Texts are readable until the block
    ends.

    `use_tuned` applies the options that `clport tune` stored.
    """
    _check_output_directory(request)
    all_sources = sources.find_sources(
        request.sources, request.file_options, request.output_directory, use_tuned=use_tuned
    )
    run_options = _resolve_run_options(all_sources[0], request.run_overrides)
    if run_options.verify:
        verdicts.check_devices(run_options)
    with SpooledTemporaryFile(_MAX_SPOOL_MEMORY_BYTES) as spool:
        source_tasks = list(zip(all_sources, create_tasks(all_sources, run_options.device), strict=True))
        files = translate_files(
            source_tasks, _open_result_cache(run_options), spool, run_options.jobs, progress
        )
        destinations.check_report_paths(request.report_paths, layout.list_inputs(files), force=request.force)
        yield files, run_options


def _open_result_cache(run_options: RunOptions) -> Cache:
    return Cache("results", enabled=run_options.cache, get_digest=cache(compute_file_digest))


def _resolve_run_options(first_source: Source, overrides: Mapping[str, Any]) -> RunOptions:
    """Return the run options in the settings of `first_source`, updated with the command line's
    `overrides`.
    """
    run_options = replace(first_source.settings.run_options, **overrides)
    if run_options.require_verified and not run_options.verify:
        if "verify" in overrides and "require_verified" not in overrides:
            return replace(run_options, require_verified=False)
        if "require_verified" in overrides and "verify" not in overrides:
            return replace(run_options, verify=True)
        raise UsageError("verification cannot be both skipped and required")
    return run_options


def _check_output_directory(request: BuildRequest) -> None:
    """Raise UsageError if the output directory is a file, or appears to be a source directory."""
    if not os.path.lexists(request.output_directory):
        return
    if not request.output_directory.is_dir():
        raise UsageError(f"the output directory {request.output_directory} is a file")
    for path in request.sources:
        source_directory = path if path.is_dir() else path.parent
        if source_directory.samefile(request.output_directory):
            raise UsageError(
                f"the outputs would replace the sources in {request.output_directory}; choose another -o"
            )
        # Such a directory is most likely one of the sources, or SRC and OUT were swapped. With a manifest in
        # it, its kernels would no longer be taken for sources.
        is_suspect = (
            request.output_directory.resolve().is_relative_to(path.resolve())
            or (source_directory / MANIFEST_NAME).exists()
        )
        if is_suspect and not request.force and (kernel := _find_user_kernel(request.output_directory)):
            raise UsageError(f"{kernel} was not written by clport; choose another -o, or go on with --force")


def _find_user_kernel(output_directory: Path) -> Path | None:
    """Return a kernel file under `output_directory` if the directory has no manifest, or else None."""
    kernel = next(filter(sources.is_kernel_file, output_directory.rglob("*")), None)
    # A concurrent run writes its manifest before its kernels, so check in the opposite order.
    return None if (output_directory / MANIFEST_NAME).exists() else kernel


def _write_depfile(path: Path, files: Sequence[FileState], output_directory: Path) -> None:
    """Write the depfile `path`, and touch all outputs so that the build tool sees them as up to date."""
    outputs = [
        output_directory / name for file in files if file.succeeded for name in layout.list_output_names(file)
    ]
    outputs.append(output_directory / MANIFEST_NAME)
    for output in outputs:
        os.utime(output)
    write_user_path(path, depfile.render_depfile(outputs, layout.list_inputs(files)))
