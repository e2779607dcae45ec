"""Builds a launch from an `InputSpec`, the few parameters that the search varies in place of bytes."""

import math
import re
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ...model.plan import Kernel, ParameterKind
from ..inference.usage import ANY_ELEMENT, Hint, InputSymbol, Role, Usage
from ..launches import Argument, Buffer, Image, Launch, Local, Sampler, Value
from ..layouts import Field, Layout
from ..model import DEFINED_SAMPLERS, Addressing, Filter, Format, count_sampled_axes
from ..model.formats import Array
from ..results import VerificationError
from ..traits import KernelTraits
from . import contents
from .contents import Distribution
from .descriptions import LaunchDescription, Origin
from .image_formats import WIDEST_CHANNEL_TYPES

Triple = tuple[int, int, int]
_MAX_LOCAL_BYTES = 1 << 14
MAX_CONSTANT_BYTES = 48 << 10
"""The limit on all constant buffers of guessed size. Oclgrind runs no launch with over 64 KiB."""
_MAX_BUFFER_BYTES = 1 << 24
"""The limit on a buffer of guessed size, unless a single element is larger."""


@dataclass(frozen=True)
class InputSpec:
    extents: Triple
    """The size of the work, and of each image."""
    group_size: Triple | None = None
    seed: int = 0
    distribution: Distribution = Distribution.UNIT
    has_padded_range: bool = False
    """Whether the global size exceeds the data along the axes that the kernel bounds-checks."""
    default_integer: int | None = None
    """The value of every integer that is no size, in place of one that suits its role."""
    stride_factor: int = 1
    """The factor on each stride."""
    values: Mapping[InputSymbol, float] = field(default_factory=dict)
    distributions: Mapping[int, Distribution] = field(default_factory=dict)
    min_sizes: Mapping[int, int] = field(default_factory=dict)
    """By argument index, the minimum size of a buffer in bytes."""
    margins: Mapping[int, int] = field(default_factory=dict)
    """By how many pixels an image is larger than the work."""
    formats: Mapping[int, Format] = field(default_factory=dict)
    samplers: Mapping[int, Sampler] = field(default_factory=dict)


@dataclass(frozen=True)
class LaunchBuilder:
    """Builds the launches of one kernel. The description takes precedence over the spec."""

    kernel: Kernel
    traits: KernelTraits
    usage: Usage
    description: LaunchDescription
    _file_arguments: dict[object, Argument] = field(default_factory=dict, compare=False)
    """The arguments loaded from files. Each is converted once, and then compares fast by identity."""

    def build_launch(self, spec: InputSpec) -> Launch:
        extents, global_size, local_size = self.compute_geometry(spec)
        sizes = _Sizes(extents, (*(local_size or ()), 1, 1, 1), math.prod(global_size))
        arguments = (self._build_argument(index, spec, sizes) for index in range(len(self.kernel.parameters)))
        return Launch(global_size, local_size, tuple(arguments), self.description.offset or None)

    def compute_geometry(self, spec: InputSpec) -> tuple[Triple, tuple[int, ...], tuple[int, ...] | None]:
        """Return the extents of the data, and the global and local sizes that cover them."""
        description = self.description
        extents = self._apply_described_extents(spec.extents)
        group = description.local_size or self.kernel.group_size or spec.group_size
        required = max(
            (axis + 1 for axis, size in enumerate(self.kernel.group_size or ()) if size > 1), default=0
        )
        dimensions = len(description.global_size) or max(
            self.usage.dimensions, len(description.local_size), required
        )
        local = (*group, 1, 1)[: dimensions or 1] if group else None
        if description.global_size:
            local = description.local_size or (local and tuple(map(math.gcd, local, description.global_size)))
            return (extents[0], extents[1], extents[2]), description.global_size, local
        global_size = []
        for axis in range(dimensions):
            guarded, step = axis in self.usage.guarded_axes, local[axis] if local else 1
            global_size.append(
                math.ceil((extents[axis] + 2 * (guarded and spec.has_padded_range)) / step) * step
            )
            if not (guarded and spec.has_padded_range) and not description.has_sizes:
                extents[axis] = global_size[axis]
        return (extents[0], extents[1], extents[2]), tuple(global_size) or local or (1,), local

    def select_format(self, index: int, spec: InputSpec) -> Format:
        """Return the format of the image at `index` in `spec`, or else the widest for its most frequent
        access.
        """
        image, suffixes = self.kernel.parameters[index].image, self.usage.images[index].suffixes
        order = "DEPTH" if image and "depth" in image.shape else "RGBA"
        widest = Format(order, WIDEST_CHANNEL_TYPES[max(suffixes, key=suffixes.count, default="f")])
        return spec.formats.get(index, widest)

    def list_valid_samplers(self, index: int) -> list[Sampler]:
        """Return the samplers that are defined for every read through the parameter at `index`."""
        return [
            sampler
            for sampler in DEFINED_SAMPLERS
            if sampler.addressing is not Addressing.NONE
            and (sampler.is_exact or index not in self.usage.exact_samplers)
            and (sampler.filter is Filter.NEAREST or index not in self.usage.nearest_samplers)
        ]

    @property
    def constant_buffers(self) -> list[int]:
        return [
            i
            for i, parameter in enumerate(self.kernel.parameters)
            if parameter.declared_type.startswith("constant ")
        ]

    def find_fields(self, symbol: InputSymbol) -> list[Field]:
        layout = self.traits.parameters[symbol.parameter].layout
        return (
            [member for member in layout.fields if _strip_array_indices(member) == symbol.field]
            if layout
            else []
        )

    def _apply_described_extents(self, default: Triple) -> list[int]:
        description = self.description
        sizes = [
            argument_description.size
            for index, argument_description in sorted(description.arguments.items())
            if argument_description.size
        ]
        extents = [*description.global_size, *default[len(description.global_size) :]]
        for axis, size in enumerate(sizes[0] if sizes else ()):
            extents[axis] = size if size > 1 or not description.global_size else extents[axis]
        for symbol, hint in self.usage.hints.items():
            numbers = description.get_argument(symbol.parameter).numbers
            if len(hint.extent) == len(numbers) == 1 and 0 < numbers[0] < 1 << 24 and not sizes:
                extents[min(hint.extent)] = int(numbers[0]) or 1
        return extents

    def _build_argument(self, index: int, spec: InputSpec, sizes: "_Sizes") -> Argument:
        parameter, layout = self.kernel.parameters[index], self.traits.parameters[index].layout
        argument_description = self.description.get_argument(index)
        if parameter.kind is ParameterKind.SAMPLER:
            suitable = self.list_valid_samplers(index)
            return (
                argument_description.sampler
                or spec.samplers.get(index)
                or suitable[(index + spec.seed) % len(suitable)]
            )
        if parameter.image:
            return self._build_image(index, parameter.image.shape, spec, sizes)
        assert layout
        if parameter.kind is ParameterKind.LOCAL:
            default_size = min((4 * math.prod(sizes.group) + 64) * layout.size, _MAX_LOCAL_BYTES)
            return Local(
                argument_description.count * layout.size
                or max(default_size, layout.size, spec.min_sizes.get(index, 0))
            )
        if parameter.kind is ParameterKind.VALUE:
            return Value(self._generate_elements(index, layout, 1, spec, sizes))
        if argument_description.is_null:
            return Buffer(b"")
        min_size = spec.min_sizes.get(index, 0) * self.description.may_grow
        if (array := argument_description.array) is not None:
            return self._get_file_argument(
                (index, min_size), lambda: Buffer(self._convert_file_contents(index, layout, array, min_size))
            )
        count = max(
            argument_description.count or self._guess_element_count(index, layout, spec, sizes),
            math.ceil(min_size / layout.size),
        )
        return Buffer(self._generate_elements(index, layout, count, spec, sizes))

    def _get_file_argument(self, key: object, create: Callable[[], Argument]) -> Argument:
        if key not in self._file_arguments:
            self._file_arguments[key] = create()
        return self._file_arguments[key]

    def _build_image(self, index: int, shape: str, spec: InputSpec, sizes: "_Sizes") -> Argument:
        argument_description = self.description.get_argument(index)
        width, height, depth = (extent + spec.margins.get(index, 0) for extent in sizes.extents)
        if "array" in shape:
            size = (width, 1, height) if count_sampled_axes(shape) == 1 else (width, height, depth)
        else:
            size = (
                width,
                height if count_sampled_axes(shape) > 1 else 1,
                depth if count_sampled_axes(shape) > 2 else 1,
            )
        size = argument_description.size or size
        count, format_ = math.prod(size), self.select_format(index, spec)
        if argument_description.array is not None:
            format_ = (
                contents.infer_array_format(argument_description.array, count, format_.suffix) or format_
            )
        format_ = argument_description.format or format_
        distribution = spec.distributions.get(index, spec.distribution)

        def create_image() -> Image:
            return Image(
                shape,
                size,
                format_,
                contents.generate_pixels(
                    _create_rng(spec, index), format_, count, distribution, argument_description
                ),
            )

        return (
            create_image()
            if argument_description.array is None
            else self._get_file_argument((index, format_), create_image)
        )

    def _guess_element_count(self, index: int, layout: Layout, spec: InputSpec, sizes: "_Sizes") -> int:
        max_index = max(
            (symbol.element for symbol in self.usage.hints if symbol.parameter == index), default=0
        )
        work = max(sizes.work_items, math.prod(sizes.extents[: self.usage.dimensions]))
        default_count = (
            (4 * work if work < 1 << 12 else work) + 64 if index in self.usage.indexed_buffers else 4
        )
        guessed = min(max(default_count, max_index + 1), max(_MAX_BUFFER_BYTES // layout.size, 1))
        if index in (constants := self.constant_buffers):
            guessed = min(guessed, max(MAX_CONSTANT_BYTES // len(constants) // layout.size, max_index + 1))
        return max(guessed, math.ceil(spec.min_sizes.get(index, 0) / layout.size))

    def _convert_file_contents(self, index: int, layout: Layout, array: Array, min_size: int) -> bytes:
        """Return the bytes of the buffer at `index` from `array`, converted to the buffer's scalar type.

        A buffer of structs takes the file's bytes. So does one of chars, whose layout may be a cast's type.
        """
        parameter = self.kernel.parameters[index]
        are_bytes = array.itemsize == 1 and parameter.scalar_type in ("char", "uchar")
        if array.dtype.kind in "biuf" and parameter.scalar_type and not are_bytes:
            array = array.astype(layout.fields[0].dtype, copy=False)
        elif array.dtype.kind == "c":
            array = array.astype(f"<c{layout.size}", copy=False)
        min_bytes = max(array.nbytes, min_size)
        size = (
            self.description.get_argument(index).count * layout.size or min_bytes + -min_bytes % layout.size
        )
        return array.tobytes()[:size].ljust(size, b"\0")

    def _generate_elements(
        self, index: int, layout: Layout, count: int, spec: InputSpec, sizes: "_Sizes"
    ) -> bytes:
        """Return `count` elements for the argument at `index`: random, then inferred, then described
        values.
        """
        data, argument_description = bytearray(count * layout.size), self.description.get_argument(index)
        columns = np.cumsum([0, *(member.count for member in layout.fields)])
        for member in layout.fields:
            layout.view_field(data, member)[...] = self._generate_field(index, member, count, spec)
        for symbol, hint in self.usage.hints.items():
            for member in (
                self.find_fields(symbol) if symbol.parameter == index and 0 <= symbol.element < count else ()
            ):
                value = spec.values.get(
                    symbol,
                    None if member.is_float and not hint.extent else _select_integer(hint, spec, sizes),
                )
                if value is not None:
                    layout.view_field(data, member)[symbol.element] = contents.cast_values(
                        [value], member.dtype
                    )
        varied = spec.values if self.description.origin is Origin.VARIED else {}
        changed = [
            member for symbol in varied if symbol.parameter == index for member in self.find_fields(symbol)
        ]
        for member, column in zip(
            layout.fields if argument_description.numbers or argument_description.range else (),
            columns,
            strict=False,
        ):
            described = contents.generate_described_numbers(
                _create_rng(spec, index), member.dtype, count * columns[-1], argument_description
            )
            if described is not None and member not in changed:
                layout.view_field(data, member)[...] = described.reshape(count, -1)[
                    :, column : column + member.count
                ]
        for name, value in argument_description.fields.items():
            named = [
                member for member in layout.fields if name in (member.name, member.name.rpartition(".")[0])
            ]
            if not named:
                raise VerificationError(f"{self.kernel.parameters[index].name} has no field {name[1:]}")
            for member in named:
                layout.view_field(data, member)[...] = contents.cast_values([value], member.dtype)
        return bytes(data)

    def _generate_field(self, index: int, member: Field, count: int, spec: InputSpec) -> Array:
        hint = self.usage.hints.get(InputSymbol(index, ANY_ELEMENT, _strip_array_indices(member)), Hint())
        is_single_value = (
            self.kernel.parameters[index].kind is ParameterKind.VALUE
            or index not in self.usage.indexed_buffers
        )
        if member.is_float:
            distribution = (
                Distribution.UNIT
                if is_single_value and spec.distribution is not Distribution.SIGNED
                else spec.distribution
            )
            distribution = Distribution.UNIT if hint.roles & Role.ADDRESS else distribution
        else:
            distribution = Distribution.SMALL if hint.roles else spec.distribution
        rng = _create_rng(spec, index, member.offset)
        values = contents.generate_numbers(
            rng,
            member.dtype,
            count * member.count,
            spec.distributions.get(index, distribution),
            hint.constants,
        )
        if hint.roles & Role.NONZERO and not member.is_float:
            values[values == 0] = 1
        return values.reshape(count, member.count)


@dataclass(frozen=True)
class _Sizes:
    extents: Triple
    group: tuple[int, ...]
    work_items: int


def _select_integer(hint: Hint, spec: InputSpec, sizes: _Sizes) -> int | None:
    """Return a value that suits the role of an integer in `hint`, or None to leave it random."""
    if hint.extent:
        return math.prod(sizes.extents[axis] for axis in hint.extent) * (
            spec.stride_factor if hint.is_stride else 1
        )
    if hint.group_axis is not None:
        return sizes.group[hint.group_axis]
    if spec.default_integer is not None:
        return spec.default_integer or bool(hint.roles & Role.NONZERO)
    if hint.roles & Role.COUNT:
        return 3 - spec.seed % 2
    if hint.roles & (Role.OFFSET | Role.NONZERO) == Role.OFFSET:
        return 0
    if hint.constants:
        return max(int(sorted(hint.constants)[spec.seed % len(hint.constants)]), 0) + (
            len(hint.constants) == 1 and spec.seed % 2 == 0
        )
    return 2 + spec.seed % 2 if hint.roles else None


def _create_rng(spec: InputSpec, *keys: int) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr((spec.seed, keys)).encode()))


def _strip_array_indices(member: Field) -> str:
    return re.sub(r"\[\d+]", "", member.name)
