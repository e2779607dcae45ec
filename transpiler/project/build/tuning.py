"""The first stage of `clport tune`: times each file's alternatives and stores the fastest in the settings."""

from collections.abc import Iterator
from dataclasses import replace

from ... import tuning
from ...diagnostics import Diagnostic
from ...targets import TargetError
from ...verification.results import VerificationError
from ..errors import make_internal_error
from ..settings import tuned
from ..settings.variants import format_variant_titles
from . import verdicts
from .pipeline import BuildRequest, translate_sources
from .translation import ProgressCallback


def tune_sources(request: BuildRequest, progress: ProgressCallback) -> Iterator[str | Diagnostic]:
    """Yield a summary or an internal error for each variant. The build that follows reports errors in
    sources.
    """
    with translate_sources(request, progress, use_tuned=False) as (files, run_options):
        variants = verdicts.list_verifiable_variants(files)
        jobs = verdicts.create_jobs(variants)
    for done, (file_variant, job) in enumerate(zip(variants, jobs, strict=True)):
        progress("tuning", done, len(jobs))
        source, label = file_variant.file.source, file_variant.variant.label
        try:
            tuning_result = tuning.tune(job, device=run_options.device, reference=run_options.reference)
        except (TargetError, VerificationError):
            raise
        except Exception as error:
            yield make_internal_error(source.path, error)
            continue
        labels = [variant.label for variant in file_variant.file.outcome.variants]
        yield replace(
            tuning_result, name=format_variant_titles(source.name, labels)[file_variant.index]
        ).describe()
        if tuning_result.findings or source.settings.get_relative_name(source.path) in source.settings.tuned:
            path = tuned.store_tuned_options(source, tuning_result.images, tuning_result.without, label)
            yield f"  kept in {path}"
