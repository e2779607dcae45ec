"""Verification of a build's files, with verdicts cached until a file, an option or a driver changes."""

import os
import pickle
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby
from pathlib import Path
from typing import TYPE_CHECKING

from ...diagnostics import Diagnostic, Location, Severity
from ...support.cache import Cache, compute_file_digests
from ...support.files import compute_digest
from ...targets import TargetError, discovery
from ...verification.results import FileResult, KernelResult, Verdict, VerificationError
from ..errors import UsageError
from ..file_state import FileState, OutputArtifact
from ..outcome import VariantOutcome
from ..settings import globs
from ..settings.loading import RunOptions
from .translation import ProgressCallback

if TYPE_CHECKING:
    from ...verification.verifier import Job


@dataclass(frozen=True)
class FileVariant:
    """One variant of a file: the unit of verification."""

    file: FileState
    index: int

    @property
    def variant(self) -> VariantOutcome:
        return self.file.outcome.variants[self.index]


def list_verifiable_variants(files: Iterable[FileState]) -> list[FileVariant]:
    """Return the variants of `files` that translated successfully and have kernels."""
    variants = (
        FileVariant(file, index)
        for file in files
        if file.succeeded
        for index in range(len(file.outcome.variants))
    )
    return [file_variant for file_variant in variants if file_variant.variant.kernel_names]


def mark_unverified(files: Iterable[FileState], reason: str) -> None:
    """Give every kernel of `files` the verdict `unverified`, with `reason`."""
    for file_variant in list_verifiable_variants(files):
        results = (
            KernelResult(name, Verdict.UNVERIFIED, reason) for name in file_variant.variant.kernel_names
        )
        file_variant.file.verdicts[file_variant.variant.name] = tuple(results)


def check_devices(run_options: RunOptions) -> None:
    """Raise TargetError if a device selector in `run_options` matches no device, before any work is done."""
    for selector in filter(None, (run_options.device, run_options.reference)):
        discovery.select_device(selector)
    if discovery.list_devices():
        discovery.select_device(run_options.device)


def find_unrequested_simulators(run_options: RunOptions) -> frozenset[str]:
    """Return the labels of the simulators whose verdicts `--require-verified` rejects: all, without
    `--device`.
    """
    devices = discovery.list_devices() if run_options.verify and not run_options.device else ()
    return frozenset(device.label for device in devices if device.is_simulator)


def load_cached_verdicts(
    files: Sequence[FileState], run_options: RunOptions, result_cache: Cache
) -> list[FileVariant]:
    """Attach cached verdicts and records to `files`, and return the variants that still need verification."""
    _warn_about_unmatched_launches(files)
    try:
        device_key = _get_device_key(run_options)
    except TargetError as error:
        mark_unverified(files, str(error))
        return []
    pending = []
    for file_variant in list_verifiable_variants(files):
        cached = result_cache.get(_build_cache_key(file_variant, device_key))
        result, record = pickle.loads(cached) if cached else (None, "")
        if result and not _can_run_skipped_glue(file_variant, result):
            _attach_result(file_variant, result, record)
        else:
            pending.append(file_variant)
    return pending


def verify_variants(
    pending: Sequence[FileVariant],
    run_options: RunOptions,
    result_cache: Cache,
    output_directory: Path,
    progress: ProgressCallback,
) -> None:
    """Verify the `pending` variants, attach their verdicts and records, and cache those that did not fail."""
    from ...verification.records import get_record_path

    device_key, jobs = _get_device_key(run_options), create_jobs(pending, output_directory)
    input_digests = [compute_file_digests(job.list_input_files()) for job in jobs]
    for file_variant, digests, result in zip(
        pending, input_digests, _run_jobs(jobs, run_options, progress), strict=True
    ):
        record_name = get_record_path(Path(), file_variant.variant.name).as_posix()
        # A failure is never cached, so that the command that reproduces it runs the kernel again.
        if all(kernel.verdict is not Verdict.FAILED for kernel in result.kernels):
            digests = {**file_variant.file.outcome.dependency_digests, **digests}
            result_cache.put(
                _build_cache_key(file_variant, device_key), pickle.dumps((result, record_name)), digests
            )
        _attach_result(file_variant, result, record_name)


def _can_run_skipped_glue(file_variant: FileVariant, result: FileResult) -> bool:
    """Return whether the cached `result` skipped a glue for lack of a toolchain that works now."""
    if not any(kernel.skipped_glue for kernel in result.kernels):
        return False
    from ...verification.execution.hosts.compiler import has_toolchains

    return has_toolchains(file_variant.file.task.hosts)


def _get_device_key(run_options: RunOptions) -> object:
    """Return the part of the cache key that identifies the selected and available devices."""
    return discovery.select_device(run_options.device), run_options.reference, discovery.list_devices()


def _build_cache_key(file_variant: FileVariant, device_key: object) -> object:
    file = file_variant.file
    launch_key = (_get_launch_tables(file_variant), file.source.settings.directory)
    return ("verdicts", file.task_digest, file_variant.index, file.outcome.files, launch_key, device_key)


def create_jobs(variants: Iterable[FileVariant], output_directory: Path | None = None) -> list["Job"]:
    """Return a verification job for each of `variants`. Raise UsageError for an invalid launch description.

    With `output_directory`, the jobs verify the outputs and glue that were written there.
    """
    from ...verification.verifier import Job, OutputFile

    jobs = []
    for file, file_variants in groupby(variants, lambda file_variant: file_variant.file):
        settings, translations = file.source.settings, file.load_texts().translations
        plans = tuple(translation.plan for translation in translations)
        for file_variant in file_variants:
            index, variant = file_variant.index, file_variant.variant
            job = Job(translations[index], _get_launch_tables(file_variant), settings.directory)
            if output_directory:
                output = OutputFile(
                    output_directory, variant.name, file.name, plans, index, variant.label or ""
                )
                job = replace(job, output=output, hosts=file.task.hosts)
            jobs.append(job)
            try:
                job.parse_descriptions()
            except VerificationError as error:
                raise UsageError(f"{settings.path}: {error}") from None
    return jobs


def make_progress_callback(progress: ProgressCallback, total: int) -> Callable[[str, KernelResult], None]:
    """Return a callback for the verifier that advances `progress` by one of `total` kernels."""
    counter = count(1)
    progress("verifying", 0, total)
    return lambda _file, _kernel: progress("verifying", next(counter), total)


def _run_jobs(jobs: Sequence["Job"], run_options: RunOptions, progress: ProgressCallback) -> list[FileResult]:
    from ...verification.verifier import Verifier

    total = sum(len(job.translation.kernels) for job in jobs)
    with Verifier(run_options.device, run_options.reference, run_options.jobs) as verifier:
        return verifier.verify(jobs, make_progress_callback(progress, total))


def _get_launch_tables(file_variant: FileVariant) -> dict[str, object]:
    """Return the launch tables that apply to `file_variant`, by kernel name.

    A table for a kernel that the file lacks is included, so that verification reports it, only if its path is
    literal and it was not captured: a glob may match other files, and this target may exclude a captured
    kernel.
    """
    file = file_variant.file
    variant = file.source.file_options.variants[file_variant.index] if file.task.variants else None
    return {
        launch.kernel: tables
        for launch in file.source.find_launches()
        if launch.kernel in file_variant.variant.kernel_names
        or (
            globs.is_literal(launch.pattern)
            and launch.kernel not in file.kernel_names
            and not launch.is_captured
        )
        if (tables := launch.select_tables(variant))
    }


def _warn_about_unmatched_launches(files: Sequence[FileState]) -> None:
    """Warn about each launch table whose path matches no file, if one of `files` has its kernel without a
    launch.
    """
    used = [launch for file in files for launch in file.source.find_launches()]
    for file in files:
        settings = file.source.settings
        for launch in settings.launches:
            is_unmatched = launch not in used and not os.path.lexists(settings.directory / launch.pattern)
            if is_unmatched and launch.kernel in file.kernel_names - {
                matched.kernel for matched in file.source.find_launches()
            }:
                message = f'the launch "{launch.pattern}:{launch.kernel}" fits no file'
                hint = f'did you mean "{file.name}:{launch.kernel}"?'
                location = Location(str(settings.path))
                file.add_diagnostic(Diagnostic("unused-launch", Severity.WARNING, location, message, hint))


def _attach_result(file_variant: FileVariant, result: FileResult, record_name: str) -> None:
    file, name = file_variant.file, file_variant.variant.name
    file.verdicts[name] = result.kernels
    if result.record:
        is_private = file.source.file_options.is_captured or any(
            launch.is_captured for launch in file.source.find_launches()
        )
        file.records[name] = OutputArtifact(
            record_name, compute_digest(result.record), lambda: result.record, is_private=is_private
        )
