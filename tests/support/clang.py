"""Clang as the independent reference for what a target's compiler accepts."""

import shutil
import subprocess

from .drivers import report_missing_dependency

_BASE_EXTENSIONS = [
    "cl_khr_byte_addressable_store",
    *(
        f"cl_khr_{space}_int32_{set_}_atomics"
        for space in ("global", "local")
        for set_ in ("base", "extended")
    ),
]
_STANDARDS = {"cl1.1": "CL1.1", "cl1.2": "CL1.2", "cl3.0-minimal": "CL3.0"}


def run_clang(*arguments, source=None):
    program = shutil.which("clang-15") or report_missing_dependency("the package clang-15")
    command = [program, "-x", "cl", "-target", "x86_64", *map(str, arguments), *(["-"] if source else [])]
    return subprocess.run(
        command, input=source, capture_output=True, text=True, errors="replace", check=False
    )


def assert_strictly_valid(source, target, *options):
    """Fail unless Clang accepts `source` with only the features of the generic `target` enabled."""
    extensions = ",".join(["-all", *(f"+{name}" for name in _BASE_EXTENSIONS)])
    strict = [f"-cl-std={_STANDARDS[target]}", "-Xclang", f"-cl-ext={extensions}"]
    result = run_clang("-fsyntax-only", *strict, *options, source=source)
    assert result.returncode == 0, f"{result.stderr}\n{source}"
