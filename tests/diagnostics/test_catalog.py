"""The catalog explains every code that is reported, and each example triggers its diagnostic."""

import ast
import re
from pathlib import Path

import pytest

import clport
from clport.diagnostics import catalog

from ..support.command import get_report_files, invoke_clport

ENTRIES = catalog.load_entries()
MODULES = [ast.parse(path.read_text()) for path in Path(clport.__file__).parent.rglob("*.py")]
REPORTING_FUNCTION = re.compile(
    r"Diagnostic|.*(error|warn|warning|note|refuse|refusal|report|fail|diagnostic)"
)


def collect_strings(nodes):
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def test_every_code_that_is_reported_is_explained():
    calls = [node for module in MODULES for node in ast.walk(module) if isinstance(node, ast.Call)]
    arguments = [
        argument
        for call in calls
        if REPORTING_FUNCTION.fullmatch(ast.unparse(call.func))
        for argument in call.args[:2]
    ]
    codes = {text for text in collect_strings(arguments) if re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)+", text)}
    assert "output-collision" in codes
    assert codes - set(ENTRIES) == set()


def test_every_code_that_is_explained_can_be_reported():
    without_example = {code for code, entry in ENTRIES.items() if not entry.example}
    assert without_example - collect_strings(node for module in MODULES for node in ast.walk(module)) == set()


@pytest.mark.parametrize("code", [code for code, entry in ENTRIES.items() if entry.example])
def test_example_triggers_its_diagnostic(code, tmp_path):
    entry = ENTRIES[code]
    (tmp_path / "example.cl").write_text(f"{entry.example}\n")
    file_report = get_report_files(
        invoke_clport("check", tmp_path / "example.cl", "--json", "-j1", *entry.check_options)
    )["example.cl"]
    reported = {(item["code"], item["severity"]) for item in file_report["diagnostics"]}
    assert (code, entry.severity) in reported
    assert {code for code, _ in reported} <= set(ENTRIES)
