"""piglit's program tests, run by piglit's own runner: as they are, and after translation."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .corpora import get_kernel_directory
from .vendors import make_icd_environment

_DIRECTORIES = ("tests/cl/program/build", "tests/cl/program/execute", "generated_tests/cl")
_CONFIG_COMMENT = re.compile(r"/\*!(.*?)!\*/", re.DOTALL)
# The original's device requirements. An output requires only what its target has.
_REQUIREMENT_KEYS = ("program_source_file", "require_device_extensions", "clc_version_min", "clc_version_max")


@dataclass(frozen=True)
class Outcome:
    result: str
    """piglit's result (pass, fail, skip or warn), or crash or timeout."""
    log: str

    @property
    def passed(self):
        return self.result == "pass"


@dataclass(frozen=True)
class ProgramTest:
    path: Path
    """A .cl file with its configuration in a comment, or a .program_test file."""

    def __str__(self):
        return str(self.path.relative_to(get_kernel_directory("piglit")))

    @property
    def config(self):
        text = self.path.read_text(errors="replace")
        if self.path.suffix == ".program_test":
            return text
        comment = _CONFIG_COMMENT.search(text)
        return comment[1] if comment else "[config]\n"

    def get_setting(self, key):
        line = re.search(rf"^\s*{key}\s*:([^#\n]*)", self.config, re.MULTILINE)
        return line[1].strip() if line else ""

    @property
    def source(self):
        file_name = self.get_setting("program_source_file")
        return self.path.with_name(file_name) if file_name else self.path

    @property
    def expects_build_failure(self):
        return self.get_setting("expect_build_fail") == "true"

    def get_option_values(self, flag):
        """Return the values of `flag` (-D or -I) among the build options."""
        tokens = iter(shlex.split(self.get_setting("build_options")))
        return [token.removeprefix(flag) or next(tokens) for token in tokens if token.startswith(flag)]

    def translate(self, target, without=()):
        """Raises TranslationError for a refusal."""
        from clport.model.options import Options
        from clport.targets import resolve_target
        from clport.translation import translate_source

        pairs = (definition.partition("=") for definition in self.get_option_values("-D"))
        options = Options(
            resolve_target([target], without),
            defines={name: value if equals else "1" for name, equals, value in pairs},
            include_dirs=tuple(
                get_kernel_directory("piglit") / name for name in self.get_option_values("-I")
            ),
        )
        return translate_source(self.source, options)

    def run_original(self, driver="intel"):
        """Run the untranslated test on `driver`: intel, pocl or rusticl."""
        return _run_program_tester(driver, self.path)

    def run_translated(self, translation, scratch, driver="intel"):
        """Run `translation`, built as its target's OpenCL C version. Of implicit arguments,
        the runner gets only a zero-filled buffer for the program-scope variables.
        """
        version = min(translation.options.target.version, 200) // 10
        config = re.sub(rf"^\s*({'|'.join(_REQUIREMENT_KEYS)})\s*:.*\n", "", self.config, flags=re.MULTILINE)
        config = config.replace("[config]", f"[config]\nclc_version_max: {version}", 1)
        if translation.plan.globals:
            config = _add_globals_argument(config, translation.plan)
        config_file, program = Path(scratch, "output.program_test"), Path(scratch, "output.cl")
        config_file.write_text(config)
        program.write_text(translation.standalone)
        return _run_program_tester(driver, "-config", config_file, program)


def _add_globals_argument(config, plan):
    """Return `config` with the globals buffer of `plan` passed to each test whose kernel takes it."""
    header, *tests = config.split("[test]")
    kernels = {kernel.name: kernel for kernel in plan.kernels}
    for index, test in enumerate(tests):
        kernel = kernels[re.findall(r"^\s*kernel_name\s*:\s*(\w+)", header + test, re.MULTILINE)[-1]]
        if kernel.implicit_arguments:
            tests[index] = (
                f"\narg_in: {len(kernel.parameters)} buffer uchar[{plan.globals.size}] repeat 0{test}"
            )
    return "[test]".join([header, *tests])


@cache
def list_program_tests():
    root = get_kernel_directory("piglit")
    paths = (path for directory in _DIRECTORIES for path in sorted((root / directory).rglob("*")))
    return tuple(ProgramTest(path) for path in paths if path.suffix in (".cl", ".program_test"))


def _run_program_tester(driver, *arguments):
    return run_binary("cl-program-tester", arguments, make_icd_environment(driver))


def run_binary(name, arguments, variables):
    """Run piglit's program `name` with the additional environment `variables`."""
    root = get_kernel_directory("piglit")
    environment = os.environ | variables | {"LD_LIBRARY_PATH": str(root / "lib")}
    command = [root / "bin" / name, *arguments]
    try:
        finished = subprocess.run(
            command,
            cwd=root,
            env=environment,
            capture_output=True,
            errors="replace",
            timeout=300,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Outcome("timeout", "")
    results = re.findall(r'^PIGLIT: \{"result": "(\w+)"', finished.stdout, re.MULTILINE)
    return Outcome(results[-1] if results else "crash", finished.stdout + finished.stderr)
