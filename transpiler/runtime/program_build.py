"""Perform one build of a program: translate it under PyOpenCL's build options, and pass it to the driver."""

import os
import shlex
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import pyopencl as cl

from .. import targets
from ..diagnostics import Diagnostic, Severity, TranslationError
from ..launcher import BuildOptions, LoweredKernel, LoweredProgram
from ..launcher.build_options import RawBuildOptions
from ..launcher.driver import ExplainedRuntimeError, create_logic_error
from ..model.build_options import OptionError, parse_language_version
from ..model.option_tokens import quote_option, unquote_option
from ..model.options import Fp64Mode, ImageChoice, ImageWrites, Options
from ..support.file_snapshot import FileSnapshot
from ..targets import Feature, Target
from ..targets.emulation import restrict_device_target
from .compiler import DeviceCompiler
from .lowering import LoweredSource, ProgramSource, lower_source

TargetSpec = Target | str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None


class BuildError(TranslationError, ExplainedRuntimeError):
    """A translation failed. It is also a `pyopencl.RuntimeError`, so handlers for PyOpenCL's build errors
    catch it.
    """

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(
            diagnostic for diagnostic in diagnostics if diagnostic.severity != Severity.NOTE
        )
        ExplainedRuntimeError.__init__(
            self, "clBuildProgram", cl.status_code.BUILD_PROGRAM_FAILURE, str(self)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return BuildError, (self.diagnostics,)


@dataclass(frozen=True)
class RuntimeSettings:
    """The caller's translation settings, validated."""

    target: Target | None
    """The target, or None for the devices that the program is built for."""
    without: tuple[str, ...]
    image_writes: ImageWrites
    fp64: Fp64Mode

    @staticmethod
    def from_arguments(
        target: TargetSpec, without: Iterable[str], image_writes: ImageWrites, fp64: Fp64Mode
    ) -> "RuntimeSettings":
        """Resolve the arguments of `Program` or `install`. Raises ValueError for an invalid one."""
        for name, value, literal_type in (
            ("image_writes", image_writes, ImageWrites),
            ("fp64", fp64, Fp64Mode),
        ):
            if value not in get_args(literal_type):
                raise ValueError(f"{name} is one of {', '.join(get_args(literal_type))}, not {value!r}")
        features = (without,) if isinstance(without, str) else tuple(without)
        targets.resolve_target("full", features)  # Raises an error for an unknown feature.
        if isinstance(target, Target):
            resolved = target.exclude_features(map(Feature, features), "the caller")
        elif not target or target in ("device", ["device"], ("device",)):
            resolved = None
        else:
            resolved = targets.resolve_target(target, features)
        return RuntimeSettings(resolved, features, image_writes, fp64)

    def create_unit_options(self, context: cl.Context, devices: Sequence[cl.Device]) -> Options:
        """Return the options for lowering translation units on `devices`.

        The host has queried these devices, so the predefined macros are theirs regardless of the target.
        """
        target = restrict_device_target(
            targets.resolve_device_target(devices), [self.target] if self.target else [], self.without
        )
        compiler = DeviceCompiler(context, devices[0])
        return Options(target, image_writes=self.image_writes, fp64=self.fp64, compiler=compiler)


class ProgramBuild:
    """A built program: its translation for the target, and further ones that put some images in buffers."""

    def __init__(
        self,
        context: cl.Context,
        source: ProgramSource,
        settings: RuntimeSettings,
        options: RawBuildOptions,
        devices: Sequence[cl.Device] | None,
        cache_dir: str | None,
    ) -> None:
        self._context, self._source = context, source
        self._lock = threading.Lock()
        self._fallbacks: dict[tuple[str, frozenset[str]], LoweredKernel] = {}
        if isinstance(source, tuple):
            self._options = settings.create_unit_options(context, devices or context.devices)
        else:
            self._options = _create_translation_options(
                context, settings, options, devices or context.devices
            )
        lowered, parsed = (
            _lower_or_raise_build_error(source, self._options),
            BuildOptions.parse(_apply_shell_quoting(options)),
        )
        if isinstance(source, tuple):
            parsed = replace(BuildOptions.parse([lowered.driver_options]), std=parsed.std)
        self._files = lowered.files
        self._build_arguments = parsed, devices, cache_dir
        self.rejected_kernels = lowered.rejected_kernels
        self.messages = [*lowered.warnings, *lowered.rejected_kernels.values()]
        for text in self.messages:
            warnings.warn(text, cl.CompilerWarning, stacklevel=4)
        self.program = LoweredProgram(
            context, lowered.source, lowered.plan, self._get_fallback_kernel, self._get_buffer_specialization
        )
        self.program.build(*self._build_arguments)

    def _get_fallback_kernel(self, kernel_name: str, parameters: frozenset[str]) -> LoweredKernel:
        """Return the kernel `kernel_name` with the image `parameters` in buffers, translating it on first
        use.
        """
        with self._lock:
            if (kernel_name, parameters) not in self._fallbacks:
                if Feature.PROGRAM_SCOPE_VARIABLES in self.program.plan.required_features:
                    message = (
                        f"the device cannot create the image for '{min(parameters)}' of '{kernel_name}', "
                        "and a build that takes a buffer instead would not share the program-scope "
                        "variables; pass without=['program-scope-variables']"
                    )
                    raise create_logic_error("clCreateImage", "IMAGE_FORMAT_NOT_SUPPORTED", message)
                program = self._build_with_buffer_images(
                    f"{kernel_name}.{name}" for name in sorted(parameters)
                )
                self._fallbacks[kernel_name, parameters] = program.get_kernel(kernel_name)
            return self._fallbacks[kernel_name, parameters]

    def _get_buffer_specialization(self, kernel_name: str) -> LoweredKernel | None:
        """Return `kernel_name` with all its images in buffers, or None if that cannot be built."""
        with self._lock:
            return self._buffer_specializations.get(kernel_name)

    @cached_property
    def _buffer_specializations(self) -> dict[str, LoweredKernel]:
        """The buffer specializations by kernel name.

        It is empty if their layout arguments take a kernel past a limit of the device. Images are then
        copied.
        """
        kernels = [kernel for kernel in self.program.plan.kernels if kernel.has_buffer_specialization]
        images = (f"{kernel.name}.{p.name}" for kernel in kernels for p in kernel.parameters if p.image)
        try:
            program = self._build_with_buffer_images(images)
            return {kernel.name: program.get_kernel(kernel.name) for kernel in kernels}
        except cl.Error:
            return {}

    def _build_with_buffer_images(self, images: Iterable[str]) -> LoweredProgram:
        """Translate and build the source with `images`, each written as `kernel.parameter`, in buffers."""
        choices: dict[str, ImageChoice] = dict.fromkeys(images, "buffer")
        lowered = _lower_or_raise_build_error(
            self._source, replace(self._options, images=choices), self._files
        )
        program = LoweredProgram(self._context, lowered.source, lowered.plan)
        return program.build(*self._build_arguments, globals_owner=self.program)


def _lower_or_raise_build_error(
    source: ProgramSource, options: Options, files: FileSnapshot | None = None
) -> LoweredSource:
    with convert_translation_errors():
        return lower_source(source, options, files)


@contextmanager
def convert_translation_errors() -> Iterator[None]:
    """Raise the errors of a translation inside the block as those that PyOpenCL raises for a build."""
    try:
        yield
    except TranslationError as error:
        raise BuildError(error.diagnostics) from None
    except OptionError as error:
        raise create_logic_error("clBuildProgram", "INVALID_BUILD_OPTIONS", str(error)) from None


def parse_pyopencl_options(context: cl.Context, options: RawBuildOptions) -> BuildOptions:
    """Parse `options` with those that PyOpenCL adds to every build: PYOPENCL_BUILD_OPTIONS, and a macro on
    Oclgrind.
    """
    is_oclgrind = context.devices[0].platform.name == "Oclgrind"
    implicit_options = [
        "-DPYOPENCL_USING_OCLGRIND" * is_oclgrind,
        os.environ.get("PYOPENCL_BUILD_OPTIONS", ""),
    ]
    return BuildOptions.parse(_apply_shell_quoting(options), implicit_options)


def _apply_shell_quoting(options: RawBuildOptions) -> RawBuildOptions:
    """Split `options` by the shell's rules if it is one string, as PyOpenCL does before a driver sees it."""
    if not isinstance(options, str):
        return options
    return [quote_option(unquote_option(argument)) for argument in shlex.split(options)]


def _create_translation_options(
    context: cl.Context, settings: RuntimeSettings, options: RawBuildOptions, devices: Sequence[cl.Device]
) -> Options:
    """Return the options for translating a source text or file with the build `options` for `devices`."""
    parsed = parse_pyopencl_options(context, options)
    std = parse_language_version(parsed.std)
    if parsed.std and not std:
        raise create_logic_error(
            "clBuildProgram", "INVALID_BUILD_OPTIONS", f"-cl-std={parsed.std} is not OpenCL C"
        )
    implied_macros = {"__FAST_RELAXED_MATH__": "1"} if "-cl-fast-relaxed-math" in parsed.flags else {}
    return Options(
        settings.target or targets.resolve_device_target(devices, settings.without),
        defines=implied_macros | parsed.defines,
        undefines=tuple(parsed.undefines),
        include_dirs=tuple(Path(directory).absolute() for directory in (*parsed.include_dirs, ".")),
        std=std,
        flags=tuple(parsed.flags),
        image_writes=settings.image_writes,
        fp64=settings.fp64,
        compiler=DeviceCompiler(context, devices[0]),
    )
