"""Each pass does what its docstring's example shows, and tests/expected/ matches the current outputs."""

import re
from dataclasses import replace

import pytest

from clport.passes.pipeline import PASSES
from scripts import expected


@pytest.mark.parametrize("step", PASSES, ids=expected.get_pass_function_name)
def test_pass_output_matches_its_docstring_example(step):
    had_effect = []

    def run_and_record(analysis, options, edits):
        step.run(analysis, options, edits)
        had_effect.append(bool(edits or edits.requests.diagnostics))

    example = expected.Example.from_pass(step)
    output = example.render_output(
        [replace(step, run=run_and_record) if other_pass is step else other_pass for other_pass in PASSES]
    )
    output_without_polyfills = re.sub(r"#line .*", "", re.split(r"#line 1 .*", output, maxsplit=1)[-1])
    assert output_without_polyfills.replace("//", "").split() == example.after.replace("//", "").split()
    assert any(had_effect), "another pass does the work of this example"


def test_expected_outputs_are_current():
    paths = (path for path in expected.EXPECTED_DIRECTORY.rglob("*") if path.is_file())
    committed = {
        path.relative_to(expected.EXPECTED_DIRECTORY).as_posix(): path.read_text(encoding="utf-8")
        for path in paths
    }
    current = expected.generate_expected_files()
    stale = sorted(
        name for name in committed.keys() | current.keys() if committed.get(name) != current.get(name)
    )
    assert stale == [], "run `python -m scripts.expected`, and review the difference"
