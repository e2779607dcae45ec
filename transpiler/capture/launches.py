"""Conversion of a spooled launch into a launch description and its .npy files."""

import io
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..model.plan import Parameter, ParameterKind
from ..support.files import compute_digest
from ..verification.layouts import Layout
from ..verification.model import FORMATS, Addressing, Filter, Sampler, count_coordinates
from ..verification.model.formats import Array
from .programs import Signature
from .spool import SpooledArgument, SpooledLaunch

DATA_DIRECTORY = "data"
_FORMATS = {(image_format.order_code, image_format.type_code): image_format for image_format in FORMATS}
_CL_ADDRESS_NONE, _CL_FILTER_LINEAR = 0x1130, 0x1141


@dataclass
class LaunchDescription:
    table: dict[str, Any]
    files: dict[str, bytes] = field(default_factory=dict)
    """The contents of the data files, by path relative to the settings file."""

    @property
    def is_truncated(self) -> bool:
        return bool(self.table["captured"] == "excerpt")


def sort_by_priority(launches: Iterable[SpooledLaunch]) -> list[SpooledLaunch]:
    """Return `launches` with the complete ones first and the truncated ones last.

    The complete ones are ordered: largest, smallest, then latest first, as later data is more representative.
    """
    ordered = sorted(launches, key=lambda launch: (math.prod(launch.global_size), -launch.sequence_number))
    complete = [launch for launch in ordered if not _is_truncated(launch)]
    intermediate = sorted(complete[1:-1], key=lambda launch: -launch.sequence_number)
    return [*complete[1:][-1:], *complete[:1], *intermediate, *filter(_is_truncated, ordered)]


def describe_launch(launch: SpooledLaunch, signature: Signature) -> LaunchDescription:
    """Return the settings table and data files of `launch`. An inexpressible argument is left to
    inference.
    """
    description = LaunchDescription({"captured": "excerpt" if _is_truncated(launch) else "whole"})
    sizes = {"global": launch.global_size, "local": launch.local_size, "offset": launch.offset}
    description.table |= {key: list(numbers) for key, numbers in sizes.items() if any(numbers)}
    data, arguments = launch.read_data(), {}
    for (parameter, layout), argument in zip(signature, launch.arguments, strict=True):
        value, array = _describe_argument(parameter, layout, argument, data[argument.data_range])
        if array is not None:
            np.save(stream := io.BytesIO(), array)
            stem = f"{sanitize_file_stem(parameter.name)}-{compute_digest(stream.getvalue())[:12]}"
            name = f"{DATA_DIRECTORY}/{stem}.npy"
            description.files[name], value = stream.getvalue(), {**value, "file": name}
        if value is not None:
            arguments[parameter.name] = value
    description.table["args"] = arguments
    return description


def sanitize_file_stem(name: str) -> str:
    """Return `name` reduced to characters that are safe in any file system and in a glob."""
    return re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:60] or "unnamed"


def _is_truncated(launch: SpooledLaunch) -> bool:
    return any(argument.captured_extents != argument.extents for argument in launch.arguments)


def _describe_argument(
    parameter: Parameter, layout: Layout | None, argument: SpooledArgument, contents: bytes
) -> tuple[Any, Array | None]:
    """Return the settings value for `argument` and the array for its data file. Either may be None."""
    if parameter.kind is ParameterKind.SAMPLER:
        normalized, addressing, filter_ = memoryview(argument.value).cast("I")
        mode = Addressing(2 * (addressing - _CL_ADDRESS_NONE))
        sampler = Sampler(
            bool(normalized), mode, Filter.LINEAR if filter_ == _CL_FILTER_LINEAR else Filter.NEAREST
        )
        return str(sampler), None
    if parameter.image:
        return _describe_image(parameter.image.shape, argument, contents)
    assert layout
    if parameter.kind is ParameterKind.LOCAL:
        return {"count": math.ceil(argument.size / layout.size)}, None
    if parameter.kind is ParameterKind.VALUE:
        return _decode_value(layout, argument.value), None
    if argument.is_svm_pointer:
        return None, None
    if not any(argument.value):
        return "null", None
    if not contents:
        return {"count": math.ceil(argument.captured_extents[0] / layout.size)}, None
    dtype = layout.fields[0].dtype if parameter.scalar_type else np.dtype(np.uint8)
    return {}, np.frombuffer(contents + bytes(-len(contents) % dtype.itemsize), dtype)


def _decode_value(layout: Layout, value: bytes) -> Any:
    """Return the number or numbers in the bytes `value`, or None if its size does not match `layout`."""
    if len(value) != layout.size:
        return None
    stored = (
        number for scalar_field in layout.fields for number in layout.view_field(value, scalar_field)[0]
    )
    numbers = [float(str(number)) if number.dtype.kind == "f" else int(number) for number in stored]
    return numbers[0] if len(numbers) == 1 else numbers


def _describe_image(shape: str, argument: SpooledArgument, contents: bytes) -> tuple[Any, Array | None]:
    """Return the settings table of the image `argument`, and its pixels if they were captured."""
    sizes, format_ = (
        list(argument.captured_extents[: count_coordinates(shape)]),
        _FORMATS.get(argument.format),
    )
    if format_ is None:
        return {"shape": sizes}, None
    table = {"shape": sizes, "format": str(format_)}
    return table, np.frombuffer(contents, format_.storage).reshape(*sizes[::-1], -1) if contents else None
