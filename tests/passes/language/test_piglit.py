"""Each of piglit's program tests that passes natively still passes once translated, or is a known refusal.

Those with double or half are in tests/passes/precision.
"""

import re
from collections import Counter
from itertools import product

import pytest

from clport import TranslationError
from tests.passes.precision.test_piglit import uses_double_or_half
from tests.support.piglit import list_program_tests

TARGETS = ("cl1.1", "cl1.2")
SAMPLE_PATTERN = re.compile(r"atomic_int64_max-global\.|builtin-uchar-popcount|execute/program-scope-arrays")
NATIVE_RUN_COUNT = 16
"""An original must pass every time: bswap.cl writes past its buffer, and often crashes."""

EXPECTED_REFUSALS = {("printf.cl", "cl1.1")}
"""The file name and target of each valid program that is refused with `missing-feature`."""


def list_sample_programs():
    return [program for program in list_program_tests() if SAMPLE_PATTERN.search(str(program))]


def list_all_programs():
    return [program for program in list_program_tests() if not uses_double_or_half(program)]


def get_first_error(error):
    return next(diagnostic for diagnostic in error.diagnostics if diagnostic.severity == "error")


def find_refusals(programs):
    """Return the file name and target of each valid one of `programs` that gives `missing-feature`."""
    refusals = set()
    for program, target in product(programs, TARGETS):
        try:
            program.translate(target)
        except TranslationError as error:
            if get_first_error(error).code == "missing-feature" and not program.expects_build_failure:
                refusals.add((program.path.name, target))
    return refusals


def classify_refusal(program, target, diagnostic):
    """Return the outcome of `program`, whose translation for `target` failed with `diagnostic`."""
    if program.expects_build_failure:
        return "passes"
    is_expected = diagnostic.code == "missing-feature" and (program.path.name, target) in EXPECTED_REFUSALS
    return f"{'refused' if is_expected else 'FAILS'}: {diagnostic.message}"


def run_on_targets(program, output_directory):
    """Return the outcome of `program` for each target. The original runs only if some target fails."""
    outcomes, passed_sources = {}, set()
    for target in TARGETS:
        try:
            translation = program.translate(target)
        except TranslationError as error:
            outcomes[target] = classify_refusal(program, target, get_first_error(error))
            continue
        # A text that passed as OpenCL C 1.1 need not run again as 1.2.
        has_passed = translation.standalone in passed_sources and not program.expects_build_failure
        if has_passed or program.run_translated(translation, output_directory).passed:
            passed_sources.add(translation.standalone)
            outcomes[target] = "passes"
        elif program.expects_build_failure and translation.changed:
            outcomes[target] = "builds, repaired"
        else:
            outcomes[target] = "FAILS"
    run_count = NATIVE_RUN_COUNT if "FAILS" in outcomes.values() else 1
    has_failed = set(outcomes.values()) != {"passes"}
    if has_failed and not all(program.run_original().passed for _ in range(run_count)):
        return dict.fromkeys(TARGETS, "does not pass natively")
    return outcomes


def find_failures(programs, output_directory):
    """Run `programs`, print a summary, and return the name and target of each failure."""
    counts, failures = Counter(), []
    for program in programs:
        for target, outcome in run_on_targets(program, output_directory).items():
            counts[target, outcome] += 1
            if outcome != "passes":
                print(f"{program} for {target}: {outcome}", flush=True)
            if outcome.startswith("FAILS"):
                failures.append((str(program), target))
    print(*(f"{count:4} {target} {outcome}" for (target, outcome), count in sorted(counts.items())), sep="\n")
    assert all(counts[target, "passes"] for target in TARGETS)
    return failures


def test_expected_refusals_are_refused():
    file_names = {file_name for file_name, _ in EXPECTED_REFUSALS}
    programs = [program for program in list_program_tests() if program.path.name in file_names]
    assert find_refusals(programs) == EXPECTED_REFUSALS


@pytest.mark.exhaustive
def test_no_other_program_is_refused_for_a_missing_feature():
    assert find_refusals(list_all_programs()) == EXPECTED_REFUSALS


def test_sample_programs_pass_after_translation(tmp_path):
    assert not find_failures(list_sample_programs(), tmp_path)


@pytest.mark.exhaustive
def test_all_programs_pass_after_translation(tmp_path):
    assert not find_failures(list_all_programs(), tmp_path)
