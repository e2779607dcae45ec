"""Capture of a program at the time that the host builds it, while its headers still exist."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..diagnostics import TranslationError
from ..model.build_options import OptionError, apply_build_options
from ..model.options import Options
from ..model.plan import Parameter
from ..project.settings.variants import canonicalize_options
from ..semantics import types
from ..semantics.analysis import Analysis
from ..support.cache import track_dependencies
from ..support.encoding import RAW_BYTE_PATTERN
from ..support.file_snapshot import use_file_snapshot
from ..syntax.preprocessor.directives import preprocess
from ..syntax.source import decode_source_file, read_source_bytes
from ..syntax.unit import PreprocessedUnit
from ..targets.emulation import get_compiler_macros
from ..translation.frontend import analyze_unit, build_environment
from ..translation.planning import build_parameter_plan
from ..translation.programs import TranslationUnit, read_dependency_files
from ..translation.translator import convert_exceptions
from ..verification.inference.fields import compute_layout
from ..verification.layouts import Layout
from . import paths
from .headers import HeaderCollector, HeaderTree

_KERNEL = re.compile(rb"kernel\s+void\s+(\w+)")

Signature = tuple[tuple[Parameter, Layout | None], ...]
"""Each parameter, with the layout of its value or of its pointer's target."""


@dataclass(frozen=True)
class CapturedUnit:
    """One translation unit with its options and headers."""

    source: bytes
    option_tokens: tuple[str, ...]
    """The build options, except those that name headers."""
    trees: tuple[HeaderTree, ...]
    forced_includes: tuple[tuple[HeaderTree, str], ...]


@dataclass(frozen=True)
class CapturedProgram:
    units: tuple[CapturedUnit, ...]
    kernels: dict[str, Signature]
    """Empty if clport cannot analyze the program. Translating it then reports the error."""
    kernel_names: tuple[str, ...]
    """Guessed by a regular expression if `kernels` is empty."""


@dataclass(frozen=True)
class CaptureFailure:
    reason: str


def capture_program(
    units: Sequence[TranslationUnit], options: Options
) -> tuple[CapturedProgram | CaptureFailure, dict[Path, bytes | None]]:
    """Return the captured program, and the contents of the files that were looked up (None if absent).

    `options.target` is the device as the host sees it.
    """
    with track_dependencies() as digests:
        return _capture_units(units, options), read_dependency_files(digests)


def _capture_units(units: Sequence[TranslationUnit], options: Options) -> CapturedProgram | CaptureFailure:
    captured, kernels = [], dict[str, Signature]()
    try:
        for part in units:
            with use_file_snapshot(part.files):
                unit, analysis = _try_analyze(part, options)
                captured.append(_capture_unit(part, unit))
            kernels |= dict(_list_kernel_signatures(analysis)) if analysis else {}
    except (ValueError, TranslationError) as error:
        return CaptureFailure(str(error).splitlines()[0])
    guessed_names = (name.decode() for part in units for name in _KERNEL.findall(part.source))
    return CapturedProgram(tuple(captured), kernels, tuple(kernels or guessed_names))


def _try_analyze(part: TranslationUnit, options: Options) -> tuple[PreprocessedUnit | None, Analysis | None]:
    """Return the preprocessed unit and the analysis of `part`. Each is None if its stage failed."""
    unit_options = apply_build_options(replace(options, headers=part.headers), part.options)
    target = replace(unit_options.target, macros=get_compiler_macros(unit_options.target, unit_options.std))
    environment = build_environment(
        replace(unit_options, target=target, std=unit_options.std or min(target.version, 120))
    )
    unit = analysis = None
    with suppress(TranslationError):
        file = decode_source_file("program.cl", part.source)
        with convert_exceptions(file):
            analysis = analyze_unit(unit := preprocess(file, environment))
    return unit, analysis


def _list_kernel_signatures(analysis: Analysis) -> Iterator[tuple[str, Signature]]:
    def get_layout(type_: types.Type) -> Layout | None:
        if isinstance(type_, types.Image) or type_ is types.SAMPLER:
            return None
        return compute_layout(type_.target if isinstance(type_, types.Pointer) else type_)

    for kernel in analysis.kernels:
        parameters = enumerate(kernel.parameters)
        yield (
            kernel.name,
            tuple(
                (build_parameter_plan(parameter, index), get_layout(parameter.type))
                for index, parameter in parameters
            ),
        )


def _capture_unit(part: TranslationUnit, unit: PreprocessedUnit | None) -> CapturedUnit:
    """Return `part` with its headers and without absolute paths. Raise ValueError if settings cannot express
    it.
    """
    options = paths.separate_include_options(part.options)
    if re.search(RAW_BYTE_PATTERN, text := " ".join(options.tokens)):
        raise OptionError("its build options are not UTF-8")
    canonicalize_options(text)
    collector = HeaderCollector(
        part.headers, options.include_dirs, _find_computed_includes(part, unit) if unit else {}
    )
    forced = tuple(map(collector.collect_forced_include, options.forced_includes))
    collector.scan_includes(part.source)
    if name := collector.find_ambiguous_name():
        raise ValueError(f"it includes two files named {name}, and one of them by an absolute path")
    return CapturedUnit(
        paths.strip_absolute_paths(part.source), tuple(options.tokens), collector.build_trees(), forced
    )


def _find_computed_includes(part: TranslationUnit, unit: PreprocessedUnit) -> dict[bytes, set[str]]:
    """Return the header names that `#include MACRO` lines expanded to, by the content of the
    including file.
    """
    includes = defaultdict[bytes, set[str]](set)
    for inclusion in unit.inclusions:
        if inclusion.directive and inclusion.directive.operands[0].text[0] not in '"<':
            file = inclusion.directive.tokens[0].file
            text = read_source_bytes(file.path) if file.path else part.headers.get(file.name, part.source)
            includes[text].add(inclusion.header_name)
    return includes
