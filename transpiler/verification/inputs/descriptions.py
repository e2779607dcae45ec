"""Parses and formats the launch descriptions of `clport.toml`. What a description omits is inferred."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from ...model.plan import Kernel, Parameter, ParameterKind
from ...support.serialization import DocumentError, Table
from ..launches import Argument, Buffer, Image, Launch, Local, Sampler, Tolerance, Value
from ..layouts import SCALAR_DTYPES
from ..model import Format, count_coordinates, count_sampled_axes
from ..model.formats import Array
from ..results import VerificationError
from ..traits import KernelTraits, ParameterTraits

_MAX_BYTES = 1 << 30
"""The limit on a .npy file, and on the buffers and images of one launch."""
_MAX_SNIPPET_VALUE_BYTES = 256
_CONTENT_KEYS = ("range", "fill", "values", "file")
_KEYS = {
    ParameterKind.BUFFER: ("count", *_CONTENT_KEYS),
    ParameterKind.LOCAL: ("count",),
    ParameterKind.IMAGE: ("shape", "format", *_CONTENT_KEYS),
}


class Origin(StrEnum):
    """Where a description comes from. The key `captured` says so."""

    WRITTEN = ""
    COMPLETE = "whole"
    TRUNCATED = "excerpt"
    """A captured launch with only the start of its larger buffers and a region of its larger images."""
    VARIED = "varied"
    """A captured launch as the start of a search, which may change its numbers."""


@dataclass(frozen=True)
class ArgumentDescription:
    """What a launch description specifies for one argument."""

    numbers: tuple[float, ...] = ()
    """A value's numbers, or those of a buffer or an image, in order and repeated as needed."""
    fields: Mapping[str, float] = field(default_factory=dict)
    count: int = 0
    size: tuple[int, int, int] | None = None
    format: Format | None = None
    range: tuple[float, float] | None = None
    file: Path | None = None
    array: Array | None = None
    sampler: Sampler | None = None
    is_null: bool = False


@dataclass(frozen=True)
class LaunchDescription:
    global_size: tuple[int, ...] = ()
    local_size: tuple[int, ...] = ()
    tolerance: Tolerance | None = None
    timeout: float = 0
    arguments: Mapping[int, ArgumentDescription] = field(default_factory=dict)
    offset: tuple[int, ...] = ()
    origin: Origin = Origin.WRITTEN
    unusable_reason: str = ""
    """Why a captured launch cannot be used. Another target may give its kernel other parameters."""

    def get_argument(self, index: int) -> ArgumentDescription:
        return self.arguments.get(index) or ArgumentDescription()

    @property
    def may_grow(self) -> bool:
        """Whether a buffer may be larger than described."""
        return self.origin in (Origin.TRUNCATED, Origin.VARIED)

    @property
    def has_sizes(self) -> bool:
        return bool(
            self.global_size
            or any(argument_description.size for argument_description in self.arguments.values())
        )


def parse_descriptions(
    raw: object, kernel: Kernel, file: str, directory: Path
) -> tuple[LaunchDescription, ...]:
    """Parse the TOML table or list of tables `raw` for `kernel`. Raise `VerificationError` if it is
    invalid.
    """
    origin = f'the launch "{file}:{kernel.name}"'
    tables: list[Any] = raw if isinstance(raw, list) else [raw]
    if not all(isinstance(table, Mapping) for table in tables):
        raise VerificationError(f"{origin} must be a table, or a list of tables")
    try:
        return tuple(_parse_table(Table(table, origin), kernel, directory) for table in tables)
    except DocumentError as error:
        raise VerificationError(str(error)) from None


def _parse_table(table: Table, kernel: Kernel, directory: Path) -> LaunchDescription:
    """Parse `table`. An invalid captured launch is marked unusable instead of raising an error."""
    table.check_keys(("captured", "global", "local", "offset", "tolerance", "timeout", "args"))
    if "captured" not in table.data:
        return _parse_launch(table, kernel, directory)
    origin = Origin(table.get_choice("captured", (Origin.COMPLETE, Origin.TRUNCATED)))
    try:
        return replace(_parse_launch(table, kernel, directory), origin=origin)
    except DocumentError as error:
        return LaunchDescription(origin=origin, unusable_reason=str(error))


def _parse_launch(table: Table, kernel: Kernel, directory: Path) -> LaunchDescription:
    global_size, local_size = _parse_sizes(table, "global"), _parse_sizes(table, "local")
    required = kernel.group_size
    if local_size and required and (*local_size, 1, 1)[:3] != tuple(required):
        table.fail(f"local is {list(local_size)}, and the kernel requires {list(required)}")
    if global_size and local_size and len(global_size) != len(local_size):
        table.fail("global and local must have as many numbers as each other")
    offset = _parse_numbers(table, "offset", len(global_size))
    if offset and not (global_size and all(type(item) is int and 0 <= item < 1 << 63 for item in offset)):
        table.fail("offset must have a whole number for each of global, and none below 0")
    remainders = (
        size % group for size, group in zip(global_size, local_size or required or (), strict=False)
    )
    if (
        any(remainders) and "captured" not in table.data
    ):  # A driver has taken those as non-uniform work-groups.
        table.fail(f"global must be a multiple of the work-group size, {list(local_size or required or ())}")
    arguments = table.get_table("args")
    names = {parameter.name: index for index, parameter in enumerate(kernel.parameters)}
    arguments.check_keys(names)
    described = {
        names[name]: _parse_argument(arguments, kernel.parameters[names[name]], directory)
        for name in arguments.data
    }
    if (
        sum(_estimate_argument_bytes(kernel.parameters[index], item) for index, item in described.items())
        > _MAX_BYTES
    ):
        table.fail(f"its buffers and images hold over {_MAX_BYTES >> 20} MiB, the most that clport verifies")
    return LaunchDescription(
        global_size,
        local_size,
        _parse_tolerance(table),
        _parse_non_negative(table, "timeout"),
        described,
        offset,
    )


def _estimate_argument_bytes(parameter: Parameter, argument: ArgumentDescription) -> int:
    if not parameter.image:
        return argument.count * max(parameter.size, 1) or (
            0 if argument.array is None else argument.array.nbytes
        )
    if argument.format is None and argument.array is not None:
        return argument.array.nbytes
    return math.prod(argument.size or (0,)) * (argument.format.pixel_size if argument.format else 16)


def _parse_tolerance(table: Table) -> Tolerance | None:
    if "tolerance" not in table.data:
        return None
    if not isinstance(table.data["tolerance"], dict):
        amount = _parse_non_negative(table, "tolerance")
        return Tolerance(amount, amount, origin="declared")
    parts = table.get_table("tolerance")
    parts.check_keys(("absolute", "relative"))
    return Tolerance(
        _parse_non_negative(parts, "absolute"), _parse_non_negative(parts, "relative"), origin="declared"
    )


def _parse_argument(arguments: Table, parameter: Parameter, directory: Path) -> ArgumentDescription:
    name = parameter.name
    if parameter.kind is ParameterKind.SAMPLER:
        try:
            return ArgumentDescription(sampler=Sampler.parse(arguments.get(name, str)))
        except ValueError as error:
            arguments.fail(str(error))
    if parameter.kind is ParameterKind.VALUE:
        if isinstance(arguments.data[name], dict):
            members = arguments.get_table(name)
            return ArgumentDescription(
                fields={f".{key}": _parse_numbers(members, key, 1)[0] for key in members.data}
            )
        numbers = _parse_numbers(arguments, name)
        if parameter.scalar_type and len(numbers) not in (1, parameter.vector_width):
            arguments.fail(f"{name} is a {parameter.declared_type}, and {len(numbers)} numbers are given")
        return ArgumentDescription(_check_representable(arguments, parameter, numbers))
    if parameter.kind is ParameterKind.BUFFER and arguments.data[name] == "null":
        return ArgumentDescription(is_null=True)
    table = arguments.get_table(name)
    table.check_keys(_KEYS[parameter.kind])
    if sum(key in table.data for key in _CONTENT_KEYS) > 1:
        table.fail(f"give only one of {', '.join(_CONTENT_KEYS)}")
    return _parse_memory_argument(table, parameter, directory)


def _parse_memory_argument(table: Table, parameter: Parameter, directory: Path) -> ArgumentDescription:
    numbers = _check_representable(
        table, parameter, _parse_numbers(table, "fill", 1) or _parse_numbers(table, "values")
    )
    bounds = sorted(_check_representable(table, parameter, _parse_numbers(table, "range", 2)))
    range_ = (bounds[0], bounds[1]) if bounds else None
    if range_ and not math.isfinite(range_[1] - range_[0]):
        table.fail("range must be finite")
    file = directory / table.get("file", str) if "file" in table.data else None
    array = _load_array(table, file) if file else None
    if parameter.image:
        size, format_ = _parse_image_geometry(table, parameter.image.shape, array)
        return ArgumentDescription(numbers, size=size, format=format_, range=range_, file=file, array=array)
    count = table.get("count", int, 0)
    if "count" in table.data and count < 1:
        table.fail("count must be at least 1")
    if array is not None and array.dtype.kind == "c" and not _holds_complex(parameter, array):
        table.fail(
            f"{file} holds complex numbers, and {parameter.name} is a {parameter.declared_type}; "
            "save the real parts, or a view of the array as floats"
        )
    if "values" in table.data and not count and parameter.scalar_type:
        count = math.ceil(len(numbers) / parameter.vector_width)
    return ArgumentDescription(numbers, count=count, range=range_, file=file, array=array)


def _holds_complex(parameter: Parameter, array: Array) -> bool:
    """Return whether `parameter` is a float2, a double2, or a struct of the size of an element of `array`."""
    if parameter.scalar_type:
        return parameter.scalar_type in ("float", "double") and parameter.vector_width == 2
    return parameter.size == array.itemsize


def _parse_image_geometry(
    table: Table, shape: str, array: Array | None
) -> tuple[tuple[int, int, int] | None, Format | None]:
    """Return the size and format that `table` or `array` gives an image of `shape`. Either may be None."""
    try:
        format_ = Format.parse(table.get("format", str)) if "format" in table.data else None
    except ValueError as error:
        table.fail(str(error))
    count = count_coordinates(shape)
    sizes = _parse_sizes(table, "shape")
    if array is not None:
        if array.ndim not in (count, count + 1) or array.dtype.kind not in "iuf":
            table.fail(
                f"the file must hold real numbers along {count} axes, or {count + 1} with channels last"
            )
        sizes = sizes or array.shape[:count][::-1]
        channels = array.size // math.prod(sizes)
        if array.size % math.prod(sizes) or not 1 <= channels <= 4:
            table.fail(f"the file's shape, {array.shape}, does not fit an image of {list(sizes)}")
    if not sizes:
        return None, format_
    if len(sizes) != count:
        table.fail(f"shape must be {count} numbers, from the width on")
    width, height, depth = (*sizes[: count_sampled_axes(shape)], 1, 1)[:3]
    return (width, height, sizes[-1] if "array" in shape else depth), format_


def _load_array(table: Table, path: Path) -> Array:
    """Memory-map the .npy file at `path`, so that checking a description reads only its header."""
    try:
        if not path.is_file():
            raise OSError("there is no such regular file")
        array: Array = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except (OSError, ValueError, EOFError, OverflowError) as error:
        table.fail(f"cannot read {path} as a .npy file: {error}")
    if array.nbytes > _MAX_BYTES:
        table.fail(f"{path} holds over {_MAX_BYTES >> 20} MiB, the most that clport verifies")
    if not array.size or array.dtype.kind not in "biufcV":
        table.fail(f"{path} holds no numbers")
    return array.astype(array.dtype.newbyteorder("<"), copy=False)


def _parse_numbers(table: Table, key: str, count: int = 0) -> tuple[Any, ...]:
    """Return the numbers under `key`, of which there must be `count` unless that is 0."""
    if key not in table.data:
        return ()
    value = table.data[key]
    items = value if isinstance(value, list) else [value]
    if not items or not all(isinstance(item, int | float) for item in items) or count not in (0, len(items)):
        expected = {0: "a number or a list of numbers", 1: "a number"}.get(
            count, f"a list of {count} numbers"
        )
        table.fail(f"{key} must be {expected}, not {value!r}")
    return tuple(items)


def _check_representable(table: Table, parameter: Parameter, numbers: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return `numbers`, after checking that the integer type of `parameter` can hold each."""
    if parameter.scalar_type and np.dtype(SCALAR_DTYPES[parameter.scalar_type]).kind != "f":
        limits = np.iinfo(SCALAR_DTYPES[parameter.scalar_type])
        for number in numbers:
            if not limits.min <= number <= limits.max or number != int(number):
                table.fail(f"{parameter.name} holds {parameter.scalar_type}, which cannot be {number}")
    return numbers


def _parse_sizes(table: Table, key: str) -> tuple[int, ...]:
    sizes = _parse_numbers(table, key)
    if len(sizes) > 3 or not all(type(size) is int and size > 0 for size in sizes) or math.prod(sizes) >> 31:
        table.fail(f"{key} must be one to three positive integers, with a product below 2^31")
    return sizes


def _parse_non_negative(table: Table, key: str) -> float:
    (amount,) = _parse_numbers(table, key, 1) or (0,)
    if not 0 <= amount < math.inf:
        table.fail(f"{key} cannot be {amount}")
    return float(amount)


def format_snippet(file: str, traits: KernelTraits, launch: Launch) -> str:
    """Return `launch` as a `clport.toml` description, for the user to correct."""
    heading = f"launch.{json.dumps(f'{file}:{traits.name}', ensure_ascii=False)}"
    lines = [f"[{heading}]", f"global = {list(launch.global_size)}"]
    if launch.local_size:
        lines.append(f"local = {list(launch.local_size)}")
    if launch.offset:
        lines.append(f"offset = {list(launch.offset)}")
    for parameter, argument in zip(traits.parameters, launch.arguments, strict=True):
        if isinstance(argument, Value) and len(argument.data) > _MAX_SNIPPET_VALUE_BYTES:
            continue
        key = (
            parameter.name
            if parameter.name.isascii() and "$" not in parameter.name
            else f'"{parameter.name}"'
        )
        lines.append(f"args.{key} = {_format_argument(parameter, argument)}")
    return "\n".join(lines)


def _format_argument(parameter: ParameterTraits, argument: Argument) -> str:
    layout = parameter.layout
    match argument:
        case Sampler():
            return f'"{argument}"'
        case Image(shape, size, format_):
            sizes = [*size[: count_sampled_axes(shape)], *size[2:] * ("array" in shape)]
            maximum = 1 if format_.suffix == "f" else 100
            return f'{{ shape = {sizes}, format = "{format_}", range = [0, {maximum}] }}'
        case Local(size):
            return f"{{ count = {size // (layout.size if layout else 1)} }}"
        case Buffer(b""):
            return '"null"'
        case Buffer(data):
            assert layout
            is_integer = not any(field.is_float for field in layout.fields)
            return f"{{ count = {len(data) // layout.size}, range = [0, {4 if is_integer else 1}] }}"
        case Value(data):
            assert layout
            numbers = [str(number) for field in layout.fields for number in layout.view_field(data, field)[0]]
            return numbers[0] if len(numbers) == 1 else f"[{', '.join(numbers)}]"
