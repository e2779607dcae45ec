"""Provide PyOpenCL's program interface, translating the source when the program is built."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import pyopencl as cl

from ..launcher import LoweredKernel, LoweredProgram
from ..launcher.build_options import RawBuildOptions
from ..launcher.driver import create_logic_error, get_constant_name
from ..model.options import Fp64Mode, ImageWrites
from ..support.encoding import decode_text, escape_raw_bytes
from .kernel import Kernel
from .lowering import ProgramSource
from .program_build import ProgramBuild, RuntimeSettings, TargetSpec

_BUILD_NONE, _BUILD_ERROR = -1, -2


class Program:
    """A replacement for `pyopencl.Program`. Its kernels are attributes, so it has no public name that
    PyOpenCL's lacks.

    `text` is source text if it is a `str`, and a file if it is a `PathLike`. `target=None` means the
    context's devices.
    """

    __build: ProgramBuild | None = None
    __failure = ""

    def __init__(
        self,
        context: cl.Context,
        text: str | bytes | os.PathLike[str],
        target: TargetSpec = None,
        without: Iterable[str] = (),
        image_writes: ImageWrites = "auto",
        fp64: Fp64Mode = "exact",
    ) -> None:
        self.context = context
        if isinstance(text, bytes):
            text = decode_text(text)
        self.__original = text if isinstance(text, str) else Path(text)
        self._settings = RuntimeSettings.from_arguments(target, without, image_writes, fp64)

    def build(
        self,
        options: RawBuildOptions = None,
        devices: Sequence[cl.Device] | None = None,
        cache_dir: str | None = None,
    ) -> Self:
        """Translate the source under `options`, and build it. A failed translation raises a `BuildError`."""
        return self._build_source(self.__original, options, devices, cache_dir)

    def __getattr__(self, name: str) -> Kernel:
        if self.__build is None:
            raise AttributeError(f"'{name}' is not an attribute, and the program has not been built")
        if name not in self.__build.rejected_kernels and all(
            k.name != name for k in self._get_lowered_program().plan.kernels
        ):
            raise AttributeError(f"'{name}' was not found as a program info attribute or as a kernel name")
        return Kernel(self, name)

    def all_kernels(self) -> list[Kernel]:
        return [Kernel(self, kernel.name) for kernel in self._get_lowered_program().plan.kernels]

    def get_info(self, param: int) -> Any:
        return getattr(self, get_constant_name(cl.program_info, param).lower())

    def get_build_info(self, device: cl.Device, param: int) -> Any:
        info = cl.program_build_info
        if self.__build is None:
            status = _BUILD_ERROR if self.__failure else _BUILD_NONE
            unbuilt_values: dict[int, object] = {
                info.STATUS: status,
                info.LOG: self.__failure,
                info.OPTIONS: "",
            }
            return unbuilt_values.get(param, 0)
        native_value = self._get_lowered_program().get_native_program().get_build_info(device, param)  # type: ignore[no-untyped-call]
        return "\n".join([*self.__build.messages, native_value]) if param == info.LOG else native_value

    @property
    def source(self) -> str:
        """The lowered text, with its headers inlined. Before `build`, the original."""
        if self.__build:
            return escape_raw_bytes(self.__build.program.source)
        original = self.__original
        return original if isinstance(original, str) else escape_raw_bytes(decode_text(original.read_bytes()))

    @property
    def devices(self) -> Sequence[cl.Device]:
        return self.context.devices

    @property
    def num_devices(self) -> int:
        return len(self.devices)

    @property
    def num_kernels(self) -> int:
        return len(self._get_lowered_program().plan.kernels)

    @property
    def kernel_names(self) -> str:
        return ";".join(kernel.name for kernel in self._get_lowered_program().plan.kernels)

    @property
    def binaries(self) -> Sequence[bytes]:
        program = self._get_lowered_program()
        for kernel in program.plan.kernels:
            if not program.get_kernel(kernel.name).has_original_signature:
                message = f"a binary cannot hold the launch plan that '{kernel.name}' needs"
                raise create_logic_error("clGetProgramInfo", "INVALID_OPERATION", message)
        return program.get_native_program().binaries

    @property
    def binary_sizes(self) -> list[int]:
        return [len(binary) for binary in self.binaries]

    def _build_source(
        self,
        source: ProgramSource,
        options: RawBuildOptions,
        devices: Sequence[cl.Device] | None,
        cache_dir: str | None,
    ) -> Self:
        """Translate and build `source`, replacing the previous build."""
        with self._record_build_failure():
            self.__build = ProgramBuild(self.context, source, self._settings, options, devices, cache_dir)
        return self

    @contextmanager
    def _record_build_failure(self) -> Iterator[None]:
        """Discard the previous build, and store the message of a PyOpenCL error in the block as the build
        log.
        """
        self.__build, self.__failure = None, ""
        try:
            yield
        except cl.Error as error:
            self.__failure = str(error)
            raise

    def _get_lowered_kernel(self, name: str) -> LoweredKernel:
        """Return the kernel `name`, or raise `pyopencl.LogicError` if it could not be lowered."""
        if self.__build and name in self.__build.rejected_kernels:
            message = f"'{name}' cannot be lowered\n{self.__build.rejected_kernels[name]}"
            raise create_logic_error("clCreateKernel", "INVALID_KERNEL_DEFINITION", message)
        return self._get_lowered_program().get_kernel(name)

    def _get_lowered_program(self) -> LoweredProgram:
        """Return the lowered program. Raises `pyopencl.LogicError` if no build has succeeded."""
        if self.__build is None:
            raise create_logic_error("clCreateKernel", "INVALID_PROGRAM_EXECUTABLE", "call build() first")
        return self.__build.program
