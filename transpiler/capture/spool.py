"""The spool: the directory to which the processes of a run write their programs and launches.

The layer's capture code writes it. Each file has an encoded message, any data, and a final byte 1 that marks
it complete.
"""

import pickle
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from ..glue import wire_format
from ..model.plan import ImageAccess, Parameter, ParameterKind
from .programs import CapturedProgram, CaptureFailure

_FIELDS_PER_ARGUMENT = 9
_COUNTERS_FILE_NAME = "counters"
_COUNTERS = struct.Struct("NN")
"""The layout of `clport_spool_counters`."""


@dataclass(frozen=True)
class SpooledArgument:
    is_svm_pointer: bool
    size: int
    value: bytes
    """The bytes that the host passed. For a sampler, its three modes."""
    extents: tuple[int, ...]
    """An image's sizes, with layers as the next axis. For a buffer, the first is its size in bytes."""
    captured_extents: tuple[int, ...]
    """The sizes of the region, starting at the origin, that was captured."""
    format: tuple[int, int]
    data_range: slice
    """The argument's range in the launch's data. It is empty if the kernel may only write the argument."""


@dataclass(frozen=True)
class SpooledLaunch:
    program: bytes
    kernel: str
    sequence_number: int
    """The launch's number among those of its kernel in its process."""
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    offset: tuple[int, ...]
    arguments: tuple[SpooledArgument, ...]
    file: Path
    data_offset: int

    def read_data(self) -> bytes:
        return self.file.read_bytes()[self.data_offset :]


@dataclass(frozen=True)
class Spool:
    directory: Path

    @classmethod
    def create(cls, directory: Path) -> Self:
        """Return a new spool in the empty `directory`."""
        (directory / _COUNTERS_FILE_NAME).write_bytes(bytes(_COUNTERS.size))
        return cls(directory)

    def read_failure_count(self) -> int:
        """Return the number of programs and launches that the layer could not write."""
        try:
            _, failure_count = _COUNTERS.unpack((self.directory / _COUNTERS_FILE_NAME).read_bytes())
        except FileNotFoundError:
            return 0
        return int(failure_count)

    def read_programs(self) -> dict[bytes, CapturedProgram | CaptureFailure]:
        programs = {}
        for path in self._list_complete_files("program"):
            key, content = wire_format.decode_message(path.read_bytes()[:-1])
            programs[key] = (
                pickle.loads(content) if content else CaptureFailure("clport could not be asked to read it")
            )
        return programs

    def read_launches(self) -> list[SpooledLaunch]:
        return list(map(_read_launch, self._list_complete_files("launch")))

    @property
    def has_binary_programs(self) -> bool:
        """Whether the host created a program from a binary, which cannot be captured."""
        return any(self._list_complete_files("binary"))

    def _list_complete_files(self, kind: str) -> Iterator[Path]:
        for path in self.directory.glob(f"{kind}-*"):
            with path.open("rb") as file:
                file.seek(max(path.stat().st_size - 1, 0))
                if file.read() == b"\1":
                    yield path


def encode_capture_response(program: CapturedProgram | CaptureFailure) -> bytes:
    """Return the response to the layer: the parameter kinds of each kernel, and the pickled `program` to
    spool.
    """
    kernels = program.kernels if isinstance(program, CapturedProgram) else {}
    kinds = (
        (name, "".join(_get_kind_code(parameter) for parameter, _ in signature))
        for name, signature in kernels.items()
    )
    return wire_format.encode_message(
        len(kernels),
        wire_format.encode_message(*(item for pair in kinds for item in pair)),
        pickle.dumps(program),
    )


def _get_kind_code(parameter: Parameter) -> str:
    """Return the letter that identifies the kind of `parameter` to the layer."""
    if parameter.image:
        return "w" if parameter.image.access is ImageAccess.WRITE else "i"
    return {
        ParameterKind.VALUE: "v",
        ParameterKind.LOCAL: "l",
        ParameterKind.SAMPLER: "s",
        ParameterKind.BUFFER: "b",
    }[parameter.kind]


def _read_launch(path: Path) -> SpooledLaunch:
    header = next(wire_format.decode_message(path.read_bytes()))
    values = wire_format.decode_message(header)
    program, kernel, number, *sizes = islice(values, 6)
    arguments = tuple(
        _decode_argument(*argument_fields)
        for argument_fields in zip(*[values] * _FIELDS_PER_ARGUMENT, strict=True)
    )
    global_size, local_size, offset = map(_decode_sizes, sizes)
    data_offset = len(wire_format.encode_message(header))
    return SpooledLaunch(
        program, kernel.decode(), int(number), global_size, local_size, offset, arguments, path, data_offset
    )


def _decode_argument(
    is_svm: bytes, size: bytes, value: bytes, extents: bytes, captured_extents: bytes, *numeric_fields: bytes
) -> SpooledArgument:
    order, type_, offset, length = map(int, numeric_fields)
    data_range = slice(offset, offset + length)
    return SpooledArgument(
        is_svm == b"1",
        int(size),
        value,
        _decode_sizes(extents),
        _decode_sizes(captured_extents),
        (order, type_),
        data_range,
    )


def _decode_sizes(field: bytes) -> tuple[int, ...]:
    return tuple(np.frombuffer(field, np.uintp).tolist())
