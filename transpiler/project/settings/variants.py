"""Variants as the user specifies them: each is one string of build options that the host may pass."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PurePosixPath

from ...diagnostics import Diagnostic, Location, Note
from ...model.build_options import apply_build_options
from ...model.option_tokens import OPTION_TOKEN_PATTERN
from ...model.options import Options
from ...targets import profile

_PATH_OPTION = re.compile(rf"(?<!\S)(?:-I\s*|-include\s+){OPTION_TOKEN_PATTERN}\s*")
_OPTION = re.compile(rf"(?:-[DU]\s+)?{OPTION_TOKEN_PATTERN}")
_MAX_LABEL_LENGTH = 40
MACRO_HEAD = re.compile(r"[A-Za-z_$][\w$]*(\([\w\s,.]*\))?")


@dataclass(frozen=True)
class OptionSet:
    text: str
    directory: Path = Path()
    """The base of the relative paths in `text`."""

    @property
    def label(self) -> str:
        """The variant's name in reports and glue: `text` without its paths, which are specific to this
        machine.
        """
        return _PATH_OPTION.sub("", self.text).strip()

    def apply_to(self, common: Options) -> Options:
        """Return `common` with this variant's options applied. Raise ValueError if they are invalid."""
        options = apply_build_options(replace(common, include_dirs=(), forced_includes=()), self.text)
        for flag in options.flags:
            if not flag.startswith("-"):
                raise ValueError(f"{flag!r} is no build option; write -D{flag} for a macro")
        for head in (*options.defines, *options.undefines):
            if not MACRO_HEAD.fullmatch(head):
                raise ValueError(f"{head!r} is not a macro's name")
        return replace(
            options,
            include_dirs=(*(self.directory / path for path in options.include_dirs), *common.include_dirs),
            forced_includes=(
                *common.forced_includes,
                *(self.directory / path for path in options.forced_includes),
            ),
        )


@cache
def canonicalize_options(text: str) -> object:
    """Return a value that is equal for option strings that differ only in order, spelling and
    include paths.
    """
    options = OptionSet(text).apply_to(Options(profile.load_builtin_profile("full").build_target()))
    macros = {head: "".join(value.split()) for head, value in options.defines.items()}
    return frozenset(macros.items()), frozenset((*options.undefines, *options.flags)), options.std


def parse_option_sets(texts: Iterable[str], directory: Path = Path()) -> tuple[OptionSet, ...]:
    """Return the variants in `texts`, without equivalent duplicates. Raise ValueError for an invalid
    string.
    """
    option_sets: dict[object, OptionSet] = {}
    for text in texts:
        option_set = OptionSet(text, directory)
        try:
            first = option_sets.setdefault(canonicalize_options(text), option_set)
        except ValueError as error:
            raise ValueError(f"in the variant {text!r}, {error}") from None
        if _PATH_OPTION.findall(f"{first.text} ") != _PATH_OPTION.findall(f"{text} "):
            raise ValueError(
                f"the variants {first.text!r} and {text!r} differ in paths alone; add a -D to one"
            )
    return tuple(option_sets.values())


def get_variant_output_name(name: str, index: int) -> str:
    """Return the output name of variant `index` of `name`: a/blur.cl for the first, a/blur.2.cl for the
    second.
    """
    path = PurePosixPath(name)
    return str(path.with_name(f"{path.stem}.{index + 1}{path.suffix}")) if index else name


def format_variant_titles(name: str, labels: Sequence[str | None]) -> list[str]:
    """Return a display title for each variant of the source `name`, given their `labels`."""
    return [f"{name} [{label}]" if label else name for label in _shorten_labels(labels)]


def _shorten_labels(labels: Sequence[str | None]) -> list[str]:
    """Return `labels` without the options that all share. One that is still too long is numbered and
    truncated.
    """
    option_lists = [_OPTION.findall(label or "") for label in labels]
    shared = set.intersection(*map(set, option_lists)) if len(option_lists) > 1 else set()
    placeholder = "no further option" * (len(labels) > 1)

    def shorten_label(number: int, options: list[str]) -> str:
        text = " ".join(option for option in options if option not in shared) or placeholder
        if len(text) <= _MAX_LABEL_LENGTH:
            return text
        return textwrap.shorten(
            f"#{number} {text}", _MAX_LABEL_LENGTH, placeholder=" ...", break_on_hyphens=False
        )

    return [
        "" if label is None else shorten_label(index + 1, option_lists[index])
        for index, label in enumerate(labels)
    ]


def merge_diagnostics(
    diagnostics: Sequence[Sequence[Diagnostic]], labels: Sequence[str | None]
) -> tuple[Diagnostic, ...]:
    """Return the distinct `diagnostics` of all variants. One that only some report gets a note that names
    them.
    """
    labels_by_diagnostic: dict[Diagnostic, list[str]] = {}
    for variant_diagnostics, label in zip(diagnostics, _shorten_labels(labels), strict=True):
        for diagnostic in dict.fromkeys(variant_diagnostics):
            labels_by_diagnostic.setdefault(diagnostic, []).append(label)

    def add_variant_note(diagnostic: Diagnostic, names: list[str]) -> Diagnostic:
        message = f"in the variant with {names[0]}" + f", and in {len(names) - 1} more" * (len(names) > 1)
        note = Note(Location(diagnostic.file, diagnostic.line, diagnostic.column), message)
        return (
            diagnostic if len(names) == len(labels) else replace(diagnostic, notes=(*diagnostic.notes, note))
        )

    return tuple(add_variant_note(*pair) for pair in labels_by_diagnostic.items())
