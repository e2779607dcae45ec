"""Writes tests/expected/, so that a review shows what users will get: `python -m scripts.expected`.

The directory holds the output of each sample, and of the example in each pass's docstring.
"""

import inspect
import re
import shutil
import textwrap
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from clport import TranslationError, glue, translate
from clport.diagnostics import Severity
from clport.model.build_options import apply_build_options
from clport.model.options import Options
from clport.passes.base import Pass
from clport.passes.pipeline import PASSES
from clport.targets import resolve_target
from clport.translation import translate_source

ROOT = Path(__file__).parent.parent
EXPECTED_DIRECTORY = ROOT / "tests" / "expected"

_SAMPLES_TARGET = "cl1.1"
_EXAMPLE_PATTERN = re.compile(r"^Before, with (.*):\n((?:    .*\n)+)After:\n((?:    .*\n)+)", re.MULTILINE)


class Example(NamedTuple):
    """The `Before, with OPTIONS:` and `After:` blocks of a pass's docstring.

    `after` is the output without its polyfills, or a diagnostic.
    """

    command_line: str
    before: str
    after: str

    @classmethod
    def from_pass(cls, pass_: Pass) -> "Example":
        """Parse the example in the docstring of `pass_`."""
        match = _EXAMPLE_PATTERN.search(f"{inspect.getdoc(pass_.run)}\n")
        if not match:
            raise ValueError(f"the docstring of {pass_.run.__name__} has no before and after")
        return cls(match[1], textwrap.dedent(match[2]), textwrap.dedent(match[3]))

    def parse_options(self) -> Options:
        """Return the translation options that `command_line` specifies."""
        parser = ArgumentParser()
        parser.add_argument("-t")
        parser.add_argument("--without", action="append", default=[])
        parser.add_argument("--fp64", default="exact")
        arguments, compiler_options = parser.parse_known_args(self.command_line.split())
        return apply_build_options(
            Options(resolve_target([arguments.t], arguments.without), fp64=arguments.fp64),
            " ".join(compiler_options),
        )

    def render_output(self, passes: Sequence[Pass] = PASSES) -> str:
        """Translate `before` with `passes`, and return the output, or the diagnostics if the source is
        rejected or unchanged.
        """
        try:
            result = translate_source(self.before, self.parse_options(), passes=passes)
        except TranslationError as error:
            diagnostics = [
                diagnostic for diagnostic in error.diagnostics if diagnostic.severity is Severity.ERROR
            ]
        else:
            if result.changed:
                return result.source
            diagnostics = list(result.diagnostics)
        return "".join(
            f"// {diagnostic.severity}[{diagnostic.code}]: {diagnostic.message}\n"
            for diagnostic in diagnostics
        )


def get_pass_function_name(pass_: Pass) -> str:
    return pass_.run.__name__.strip("_")


def generate_expected_files() -> dict[str, str]:
    """Return the text of each expected output, by its path relative to `EXPECTED_DIRECTORY`."""
    outputs = {
        f"passes/{get_pass_function_name(pass_)}.cl": Example.from_pass(pass_).render_output()
        for pass_ in PASSES
    }
    samples = {path.name: translate(path, _SAMPLES_TARGET) for path in sorted(ROOT.glob("samples/*.cl"))}
    outputs |= {f"samples/{name}": result.source for name, result in samples.items()}
    # Glue embeds its source, so the shortest sample represents all of them.
    return outputs | {"samples/saxpy_cl.h": glue.render_glue(samples["saxpy.cl"], "c", stands_alone=False)}


if __name__ == "__main__":
    texts = generate_expected_files()
    shutil.rmtree(EXPECTED_DIRECTORY, ignore_errors=True)
    for name, text in texts.items():
        (EXPECTED_DIRECTORY / name).parent.mkdir(parents=True, exist_ok=True)
        (EXPECTED_DIRECTORY / name).write_text(text, encoding="utf-8", newline="\n")
