"""Reads and writes records: the test vectors with which an output is verified where no reference driver is.

A record is a ZIP archive of `record.json` and `data.bin`. The first refers to bytes of the second as [offset,
length]. Nothing in it is executed on the host.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from math import prod
from pathlib import Path

import msgspec
import numpy as np

from ..model.plan import Kernel
from ..support.encoding import ERROR_HANDLER, encode_text
from .launches import Argument, Buffer, Image, Launch, Local, Outputs, Sampler, Tolerance, Value
from .model import Format
from .record_schema import LEGACY_IGNORED_FEATURES, StoredArgument, StoredCase, StoredKernel, StoredRecord
from .traits import KernelTraits

RECORD_FORMAT = 1
MAX_MEMBER_BYTES = {"record.json": 1 << 26, "data.bin": 1 << 30}
_MAX_TRACE_WORDS = 1 << 24
_FAST_COMPRESSION_THRESHOLD = 1 << 24


class RecordError(ValueError):
    """A record is missing, damaged, too large or too new."""


@dataclass(frozen=True)
class Case:
    """A launch and the outputs that the original produces for it."""

    launch: Launch
    expected: Outputs
    tolerance: Tolerance
    """The tolerance that applies on a device other than the reference."""
    reference: str
    """The driver that produced `expected`, as `get_driver_identity` names it."""
    has_declared_tolerance: bool = False
    """Whether the user declared `tolerance`, which then applies on every device."""
    uses_generic_build: bool = False
    """Whether the output is built without specializing it for the image formats."""
    covered_sites: tuple[int, ...] = ()
    """The indices of the kernel's `rewrite_sites` that ran."""
    timeout: float = 0
    """The declared timeout in seconds, or 0."""


@dataclass(frozen=True)
class RecordedKernel:
    traits: KernelTraits
    cases: tuple[Case, ...] = ()
    rewrite_sites: tuple[str, ...] = ()
    """The rewrite sites that the kernel can reach, each as `line 41` or `common.h:7`."""
    unverified_reason: str = ""
    """Why the kernel is unverified even if all its cases agree."""
    notes: tuple[str, ...] = ()
    snippet: str = ""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class OriginalSources:
    """The original's source and its traced copy, which explain a difference on any device that can
    run them.
    """

    source: str = ""
    """Kept even where nothing was lowered, as the output may be edited later."""
    traced_source: str = ""
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Record:
    kernels: Mapping[str, RecordedKernel]
    original: OriginalSources = OriginalSources()
    digest: str = ""
    """The digest of the output and its plan. It is empty if a kernel failed."""
    features: tuple[str, ...] = ()
    """The target's features and quirks, to tell whether a device is the target."""
    is_stateful: bool = False
    headers: tuple[str, ...] = ()
    """The files beside the output that the digest covers too."""
    flags: tuple[str, ...] = ()
    """The author's build options, other than macros and the language version."""
    ignored_features: tuple[str, ...] = LEGACY_IGNORED_FEATURES
    """The features that are ignored when deciding whether a device is the target."""
    macro_prelude: str = ""
    """The directives put before an unchanged output, so that a proxy device takes the target's `#if`
    branches.
    """

    def get_kernel(self, kernel: Kernel) -> RecordedKernel:
        """Return what is recorded for `kernel`, or an unverified entry without cases if nothing
        matches it.
        """
        recorded = self.kernels.get(kernel.name)
        if recorded and len(recorded.traits.parameters) == len(kernel.parameters):
            return recorded
        reason = "it was built and created, but no results are recorded for it; translate without --no-verify"
        return RecordedKernel(KernelTraits(kernel.name, ()), unverified_reason=reason)


def get_record_path(output_directory: Path, name: str) -> Path:
    return output_directory / f"{name}.record"


def encode_record(record: Record) -> bytes:
    """Return `record` as the bytes of a ZIP archive."""
    writer = _BlobWriter()
    stored = StoredRecord(
        format=RECORD_FORMAT,
        original_source=writer.add_blob(encode_text(record.original.source)),
        traced_source=writer.add_blob(encode_text(record.original.traced_source)),
        options=record.original.options,
        kernels={name: _encode_kernel(kernel, writer) for name, kernel in record.kernels.items()},
        digest=record.digest,
        features=record.features,
        stateful=record.is_stateful,
        headers=record.headers,
        flags=record.flags,
        ignored_features=record.ignored_features,
        macro_prelude=record.macro_prelude,
    )
    document = msgspec.to_builtins(stored)  # Unlike msgspec's encoder, `json` accepts lone surrogates.
    content, level = io.BytesIO(), 1 if len(writer.data) > _FAST_COMPRESSION_THRESHOLD else None
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in (("record.json", json.dumps(document).encode()), ("data.bin", writer.data)):
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, level)
    return content.getvalue()


def load_record(path: Path) -> Record:
    """Read the record at `path`. Raise `RecordError` if it is missing, damaged, too large or too new."""
    try:
        with zipfile.ZipFile(path) as archive:
            document = json.loads(_read_member(archive, "record.json", path))
            if document["format"] > RECORD_FORMAT:
                raise RecordError(
                    f"{path} has format {document['format']}, and this clport reads up to format "
                    f"{RECORD_FORMAT}; upgrade clport"
                )
            data = _BlobReader(_read_member(archive, "data.bin", path))
        return _decode_record(msgspec.convert(document, StoredRecord), data)
    except RecordError:
        raise
    except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise RecordError(f"{path} cannot be read ({error}); translate again") from None
    except (ValueError, LookupError, TypeError, AttributeError, AssertionError, OverflowError) as error:
        raise RecordError(f"{path} is damaged ({error!r}); translate again") from None


def _read_member(archive: zipfile.ZipFile, name: str, path: Path) -> bytes:
    """Return the contents of the member `name` of `archive`, unless it exceeds `MAX_MEMBER_BYTES`."""
    if archive.getinfo(name).file_size > MAX_MEMBER_BYTES[name]:
        raise RecordError(
            f"{path} holds a {name} of over {MAX_MEMBER_BYTES[name] >> 20} MiB, the most that clport reads"
        )
    with archive.open(name) as member:
        return member.read(MAX_MEMBER_BYTES[name])


class _BlobWriter:
    """Builds `data.bin`, and stores equal blobs once."""

    def __init__(self) -> None:
        self.data = bytearray()
        self._offsets: dict[bytes, int] = {}

    def add_blob(self, blob: bytes) -> tuple[int, int]:
        """Store `blob` and return its offset and length."""
        if blob not in self._offsets:
            self._offsets[blob] = len(self.data)
            self.data += blob
        return self._offsets[blob], len(blob)


class _BlobReader:
    """Reads `data.bin`. Each extent is cached as one object, so that many references cannot exhaust
    memory.
    """

    def __init__(self, content: bytes) -> None:
        self._content, self._remaining_bytes = content, 2 * MAX_MEMBER_BYTES["data.bin"]
        self.get_blob, self.get_result = cache(self._read_blob), cache(self._read_result)

    def _read_blob(self, offset: int, length: int) -> bytes:
        self._remaining_bytes -= length
        if self._remaining_bytes < 0:
            raise ValueError("it refers to more data than a record can hold")
        if not 0 <= offset <= offset + length <= len(self._content):
            raise ValueError("data is missing")
        return self._content[offset : offset + length]

    def _read_result(self, initial: bytes, offset: int, length: int) -> bytes:
        """Return the expected contents, which are stored at `offset` as their XOR with `initial`."""
        return _xor_bytes(self._read_blob(offset, length), initial)


def _xor_bytes(left: bytes, right: bytes) -> bytes:
    """Return `left` XOR `right`. A result is stored XOR its input, which is zero wherever nothing was
    written.
    """
    if len(left) != len(right):
        raise ValueError("a result has another size than its input")
    return bytes((np.frombuffer(left, np.uint8) ^ np.frombuffer(right, np.uint8)).tobytes())


def _encode_kernel(kernel: RecordedKernel, writer: _BlobWriter) -> StoredKernel:
    """Convert `kernel` to its stored form. Cases that do not fit are dropped, which leaves it unverified."""
    cases = []
    for case in kernel.cases:
        if (
            len(writer.data) + case.launch.memory_bytes + sum(map(len, case.expected.values()))
            > MAX_MEMBER_BYTES["data.bin"]
        ):
            limit = MAX_MEMBER_BYTES["data.bin"] >> 20
            reason = f"its launches do not fit into a record of {limit} MiB; describe smaller ones"
            kernel = replace(kernel, unverified_reason=kernel.unverified_reason or reason)
            continue
        changes = {
            index: _xor_bytes(data, case.launch.get_contents(index)) for index, data in case.expected.items()
        }
        cases.append(
            StoredCase(
                global_size=case.launch.global_size,
                local_size=case.launch.local_size,
                offset=case.launch.offset,
                arguments=tuple(_encode_argument(argument, writer) for argument in case.launch.arguments),
                changes={str(index): writer.add_blob(data) for index, data in changes.items()},
                tolerance=case.tolerance,
                reference=case.reference,
                has_declared_tolerance=case.has_declared_tolerance,
                uses_generic_build=case.uses_generic_build,
                covered_sites=case.covered_sites,
                timeout=case.timeout,
            )
        )
    return StoredKernel(
        traits=kernel.traits,
        cases=tuple(cases),
        rewrite_sites=kernel.rewrite_sites,
        unverified_reason=kernel.unverified_reason,
        notes=kernel.notes,
        snippet=kernel.snippet,
        warnings=kernel.warnings,
    )


def _encode_argument(argument: Argument, writer: _BlobWriter) -> StoredArgument:
    match argument:
        case Value(data):
            return StoredArgument(value=data.hex())
        case Buffer(data):
            return StoredArgument(buffer=writer.add_blob(data))
        case Local(size):
            return StoredArgument(local_size=size)
        case Sampler():
            return StoredArgument(sampler=str(argument))
        case Image(shape, size, format_, data):
            return StoredArgument(
                image_shape=shape, size=size, format=str(format_), pixels=writer.add_blob(data)
            )


def _decode_record(stored: StoredRecord, data: _BlobReader) -> Record:
    source, traced = (
        data.get_blob(*extent).decode(errors=ERROR_HANDLER)
        for extent in (stored.original_source, stored.traced_source)
    )
    return Record(
        {name: _decode_kernel(kernel, data) for name, kernel in stored.kernels.items()},
        OriginalSources(source, traced, stored.options),
        digest=stored.digest,
        features=stored.features,
        is_stateful=stored.stateful,
        headers=stored.headers,
        flags=stored.flags,
        ignored_features=stored.ignored_features,
        macro_prelude=stored.macro_prelude,
    )


def _decode_kernel(stored: StoredKernel, data: _BlobReader) -> RecordedKernel:
    """Convert `stored` to a `RecordedKernel`. Raise `ValueError` if its traits and cases are inconsistent."""
    cases = tuple(_decode_case(case, data) for case in stored.cases)
    kernel = RecordedKernel(
        stored.traits,
        cases,
        rewrite_sites=stored.rewrite_sites,
        unverified_reason=stored.unverified_reason,
        notes=stored.notes,
        snippet=stored.snippet,
        warnings=stored.warnings,
    )
    traits = kernel.traits
    if any(len(case.launch.arguments) != len(traits.parameters) for case in cases):
        raise ValueError("a launch does not fit its kernel")
    if traits.precision not in ("half", "float", "double") or traits.trace_size > _MAX_TRACE_WORDS:
        raise ValueError("no kernel has such traits")
    for layout in filter(None, (parameter.layout for parameter in traits.parameters)):
        for field in layout.fields:
            if not 0 <= field.offset < field.offset + field.count * field.dtype.itemsize <= layout.size:
                raise ValueError("a field lies outside its element")
    return kernel


def _decode_case(stored: StoredCase, data: _BlobReader) -> Case:
    arguments = tuple(_decode_argument(argument, data) for argument in stored.arguments)
    launch = Launch(stored.global_size, stored.local_size or None, arguments, stored.offset or None)
    changes = stored.changes.items()
    return Case(
        launch,
        {int(index): data.get_result(launch.get_contents(int(index)), *extent) for index, extent in changes},
        stored.tolerance,
        stored.reference,
        has_declared_tolerance=stored.has_declared_tolerance,
        uses_generic_build=stored.uses_generic_build,
        covered_sites=stored.covered_sites,
        timeout=stored.timeout,
    )


def _decode_argument(stored: StoredArgument, data: _BlobReader) -> Argument:
    if stored.value is not None:
        return Value(bytes.fromhex(stored.value))
    if stored.buffer is not None:
        return Buffer(data.get_blob(*stored.buffer))
    if stored.local_size is not None:
        return Local(stored.local_size)
    if stored.sampler is not None:
        return Sampler.parse(stored.sampler)
    if not (stored.image_shape and stored.size and stored.format and stored.pixels):
        raise ValueError("an argument is not a value, buffer, local size, sampler or complete image")
    format_, pixels = Format.parse(stored.format), data.get_blob(*stored.pixels)
    if len(pixels) != prod(stored.size) * format_.pixel_size:
        raise ValueError(f"an image of size {stored.size} and format {format_} has {len(pixels)} bytes")
    return Image(stored.image_shape, stored.size, format_, pixels)
