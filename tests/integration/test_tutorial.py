"""The tutorial's commands print what it shows."""

import os
import re
import sys
from pathlib import Path

import pytest

from ..support import hosts
from ..support.vendors import make_icd_environment

ROOT = Path(__file__).parents[2]


@pytest.mark.exhaustive
@pytest.mark.ci
def test_tutorial_commands_print_the_documented_output(tmp_path):
    make_icd_environment("rusticl")
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*?)(?=\$ |\Z)", "".join(blocks), re.MULTILINE)
    assert len(steps) == "".join(blocks).count("$ ")
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    script = "".join(f"{command}\necho ====\n" for command, _ in steps)
    variables = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "CPPFLAGS": "-O0"}
    printed = hosts.run_command("sh", "-c", script, environment=variables, cwd=tmp_path).split("====\n")
    for (command, expected), actual in zip(steps, printed[:-1], strict=True):
        pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", expected)))
        assert re.fullmatch(pattern, actual, re.DOTALL), f"$ {command}\n{actual}"
