"""The implementation of `clport check`: translates each file for each target, without writing or
running it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...diagnostics import Diagnostic
from ...targets.profile import GENERIC_PROFILES
from ..outcome import Outcome, VariantOutcome, encode_diagnostic, find_worst_status
from ..output import manifest
from ..settings import sources
from ..settings.file_options import FileOptions
from ..settings.sources import Source
from . import tasks
from .translation import ProgressCallback, create_tasks


@dataclass(frozen=True)
class CheckResult:
    source: Source
    outcomes: Mapping[str, Outcome]
    """Keyed by target name."""

    @property
    def status(self) -> str:
        """The worst status among the targets."""
        return find_worst_status(outcome.status for outcome in self.outcomes.values())

    def list_inputs(self) -> list[Path]:
        return [
            *self.source.list_inputs(),
            *(path for outcome in self.outcomes.values() for path in outcome.dependencies),
        ]

    def group_by_variant(self) -> list[dict[str, VariantOutcome]]:
        """Return, for each variant, its outcomes keyed by target name."""
        columns = zip(*(outcome.variants for outcome in self.outcomes.values()), strict=True)
        return [dict(zip(self.outcomes, row, strict=True)) for row in columns]

    def collect_diagnostics(self) -> list[tuple[Diagnostic, list[str]]]:
        """Return each distinct diagnostic with the names of the targets that report it, in source order."""
        diagnostics: dict[object, tuple[Diagnostic, list[str]]] = {}
        for target, outcome in self.outcomes.items():
            for diagnostic in outcome.diagnostics:
                diagnostics.setdefault(
                    (diagnostic.location, diagnostic.code, diagnostic.message), (diagnostic, [])
                )[1].append(target)
        return sorted(diagnostics.values(), key=lambda pair: (pair[0].file, pair[0].line, pair[0].column))

    def collect_kernel_targets(self) -> dict[str, list[str]]:
        """Return, for each kernel name, the targets for which it is active and can be lowered."""
        kernel_targets: dict[str, list[str]] = {}
        for target, outcome in self.outcomes.items():
            for name in dict.fromkeys(name for variant in outcome.variants for name in variant.kernel_names):
                kernel_targets.setdefault(name, []).append(target)
        return kernel_targets

    def to_json(self) -> dict[str, object]:
        variants = [
            {
                "options": option_set.label,
                "status": find_worst_status(outcome.status for outcome in by_target.values()),
                "targets": {target: outcome.to_json() for target, outcome in by_target.items()},
            }
            for option_set, by_target in zip(
                self.source.file_options.variants, self.group_by_variant(), strict=False
            )
        ]
        return {
            "path": self.source.name,
            "status": self.status,
            "diagnostics": [
                encode_diagnostic(diagnostic) | {"targets": names}
                for diagnostic, names in self.collect_diagnostics()
            ],
            "kernels": [
                {"name": name, "targets": targets} for name, targets in self.collect_kernel_targets().items()
            ],
            "targets": {target: outcome.to_json() for target, outcome in self.outcomes.items()},
            **({"variants": variants} if variants else {}),
        }


def check_sources(
    arguments: Sequence[Path], file_options: FileOptions, jobs: int | None, progress: ProgressCallback
) -> list[CheckResult]:
    """Check the sources that `arguments` name against each target separately, not against their
    intersection.
    """
    all_sources = sources.find_sources(arguments, file_options)
    source_targets = [
        (index, replace(source, file_options=replace(source.file_options, targets=(spec,))))
        for index, source in enumerate(all_sources)
        for spec in dict.fromkeys(source.file_options.targets or GENERIC_PROFILES)
    ]
    run_options = all_sources[0].settings.run_options
    check_tasks = create_tasks([source for _, source in source_targets], run_options.device)
    results = tasks.run_tasks(tasks.check_task, check_tasks, jobs or run_options.jobs)
    outcomes: list[dict[str, Outcome]] = [{} for _ in all_sources]
    for done, ((index, source), task, (outcome, _)) in enumerate(
        zip(source_targets, check_tasks, results, strict=True), 1
    ):
        name = task.options.target.name
        column = source.file_options.targets[0] if name in outcomes[index] else name
        outcomes[index][column] = outcome.suppress_diagnostics(source.file_options.ignore)
        progress("checking", done, len(check_tasks))
    return [CheckResult(source, by_target) for source, by_target in zip(all_sources, outcomes, strict=True)]


def encode_check_report(files: Sequence[CheckResult]) -> dict[str, object]:
    return manifest.build_document(file.to_json() for file in files)
