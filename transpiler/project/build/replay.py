"""The implementation of `clport verify`: replays the records in an output directory against its current
files.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...support.serialization import suggest_alternatives
from ...verification.results import KernelResult
from ..errors import UsageError, make_file_error
from ..outcome import LoweringSummary, VariantOutcome
from ..output import manifest
from ..reports.report import FileReport, Report, VariantReport
from ..settings.loading import SettingsFinder
from ..settings.sources import MANIFEST_NAME
from . import verdicts
from .translation import ProgressCallback


def replay_outputs(
    output_directory: Path,
    names: Sequence[str],
    run_overrides: Mapping[str, Any],
    hosts: Sequence[str],
    progress: ProgressCallback,
) -> Report:
    """Verify the outputs in `names`, or all if it is empty, and return the report.

    With `hosts`, each launch runs through the glue of each host language and gets a verdict for each.
    """
    from ...verification.verifier import OutputFile, Verifier

    if not os.path.lexists(output_directory / MANIFEST_NAME):
        raise UsageError(
            f"{output_directory} has no {MANIFEST_NAME}; name a directory that `clport translate -o` wrote"
        )
    entries = manifest.read_manifest(output_directory)
    if not entries:
        raise UsageError(f"{output_directory / MANIFEST_NAME} lists no file; translate again")
    run_options = replace(SettingsFinder().find_settings(Path()).run_options, **run_overrides, verify=True)
    variants = [manifest.get_variants(entry) for entry in entries]
    selected = _select_outputs(
        names,
        [variant_entry["path"] for entry_variants in variants for variant_entry in entry_variants],
        output_directory,
    )
    outputs = []
    for entry, entry_variants in zip(entries, variants, strict=True):
        plans = tuple(
            manifest.decode_entry_plan(variant_entry, output_directory)
            for variant_entry in entry_variants
            if variant_entry["status"] != "error"
        )
        for index, variant_entry in enumerate(entry_variants if plans else ()):
            if variant_entry["path"] in selected:
                output = OutputFile(
                    output_directory,
                    variant_entry["path"],
                    entry["path"],
                    plans,
                    index,
                    variant_entry.get("options") or "",
                )
                outputs.append((output, variant_entry["plan"]))
    plans_by_name = {output.name: output.plan for output, _ in outputs}
    total = sum(len(plan.kernels) for plan in plans_by_name.values())
    on_kernel = verdicts.make_progress_callback(progress, total * max(len(hosts), 1))
    kernels: dict[str, list[KernelResult]] = {name: [] for name in plans_by_name}
    with Verifier(run_options.device, run_options.reference, run_options.jobs) as verifier:
        for host in hosts or (None,):
            for result in verifier.replay(outputs, on_kernel, host):
                kernels[result.name] += result.kernels

    def build_variant_report(variant: manifest.ManifestEntry) -> VariantReport:
        name = variant["path"]
        changed = variant["status"] == "lowered"
        outcome = VariantOutcome(
            variant.get("options"), name, (), plans_by_name.get(name), changed, _decode_lowerings(variant)
        )
        if name not in plans_by_name:
            message = "its source had an error when it was last translated"
            error = make_file_error("not-translated", output_directory / name, message, "translate it again")
            return VariantReport(replace(outcome, diagnostics=(error,)))
        return VariantReport(outcome, tuple(kernels[name]))

    files = (
        FileReport(entry["path"], entry.get("target", ""), reports)
        for entry, entry_variants in zip(entries, variants, strict=True)
        if (
            reports := tuple(
                build_variant_report(variant_entry)
                for variant_entry in entry_variants
                if variant_entry["path"] in selected
            )
        )
    )
    return Report(
        tuple(files), run_options.require_verified, verdicts.find_unrequested_simulators(run_options)
    )


def _select_outputs(names: Sequence[str], available: Sequence[str], output_directory: Path) -> set[str]:
    """Return the normalized `names`, or all of `available` if there are none. Raise UsageError for an unknown
    one.
    """
    selected = {Path(name).as_posix() for name in names}
    for name in sorted(selected.difference(available)):
        raise UsageError(f"{output_directory} has no output {name}; {suggest_alternatives(name, available)}")
    return selected or set(available)


def _decode_lowerings(variant: manifest.ManifestEntry) -> tuple[LoweringSummary, ...]:
    """Return the lowerings in the manifest entry `variant`, or none if malformed: they are only displayed."""
    try:
        return tuple(map(LoweringSummary.from_json, variant["lowerings"]))
    except (LookupError, TypeError, ValueError):
        return ()
