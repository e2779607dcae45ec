"""piglit's double and half tests pass in its runner, once translated, on a driver with neither type."""

import re

import pytest

from ...support.piglit import list_program_tests

SAMPLE = re.compile(r"store-double4-local|vstore_half-double-private")


def collect_failures(tests, work_directory):
    """Return the logs, by name, of those `tests` that pass on Intel's runtime and fail translated on
    Rusticl.
    """
    passing_tests = [test for test in tests if test.run_original("intel").passed]
    assert passing_tests
    outcomes = {
        str(test): test.run_translated(test.translate("cl1.2"), work_directory, "rusticl")
        for test in passing_tests
    }
    pass_count = sum(outcome.passed for outcome in outcomes.values())
    print(f"{pass_count} pass of {len(passing_tests)} that pass natively")
    return {name: outcome.log[-2000:] for name, outcome in outcomes.items() if not outcome.passed}


def uses_double_or_half(test):
    text = test.source.read_text(errors="replace") + test.get_setting("build_options")
    return not test.expects_build_failure and re.search(
        r"\b(double|half)\d*\b", re.sub(r"(?s)/\*.*?\*/", "", text)
    )


def test_sampled_tests_pass_after_translation(tmp_path):
    assert not collect_failures([test for test in list_program_tests() if SAMPLE.search(str(test))], tmp_path)


@pytest.mark.exhaustive
def test_all_double_and_half_tests_pass_after_translation(tmp_path):
    assert not collect_failures(filter(uses_double_or_half, list_program_tests()), tmp_path)
