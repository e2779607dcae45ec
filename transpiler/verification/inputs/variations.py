"""Generates the input specs to try: initial guesses, adjustments after faults, and mutations."""

import itertools
import math
import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from ...model.plan import ParameterKind
from ..execution.findings import Finding, Hazard
from ..inference.usage import ANY_ELEMENT, InputSymbol, Role, Usage
from ..launches import Launch, Local
from ..model import Format
from . import image_formats
from .contents import Distribution
from .descriptions import Origin
from .specs import MAX_CONSTANT_BYTES, InputSpec, LaunchBuilder, Triple

_EXTENTS: dict[int, tuple[Triple, ...]] = {
    0: ((13, 7, 5), (9, 11, 3)),
    1: ((61, 7, 5), (23, 11, 3)),
    2: ((13, 7, 5), (9, 11, 3)),
    3: ((7, 5, 3), (3, 7, 5)),
}
_GROUP_SIZES: dict[int, tuple[Triple, ...]] = {
    1: ((32, 1, 1), (64, 1, 1), (16, 1, 1), (256, 1, 1), (128, 1, 1), (8, 1, 1)),
    2: ((8, 8, 1), (8, 4, 1), (16, 16, 1), (4, 4, 1), (16, 1, 1), (1, 16, 1), (32, 8, 1)),
    3: ((4, 4, 4), (4, 2, 2), (8, 8, 1), (8, 8, 4), (16, 1, 1)),
}
_MAX_GROUP_SIZE = 256
_FLOATS = (0, 1, -1, 0.5, -0.37, 0.013, 1.7, 2.6, 5.3, 27.1, 103.9, 1000.7)
_INTEGERS = (0, 1, 2, 3, 4, 5, 8, 13, 32, -1)
_MAX_BYTES = {ParameterKind.BUFFER: 1 << 21, ParameterKind.LOCAL: 1 << 15}
_NEXT_STRIDE_FACTOR = {1: 16, 16: 128}
"""A stride may count bytes, and the elements that it spans may be as large as a float4 or a double16."""
_NEXT_SMALLER_DISTRIBUTION = {
    Distribution.TERNARY: Distribution.BINARY,
    Distribution.BINARY: Distribution.ZERO,
    Distribution.ZERO: Distribution.ZERO,
}
_SWEEP_INTEGER_FORMATS = "RGBA/8 R/16 RG/32 RGBA/16 R/8 R/32 BGRA/8 RG/16 ARGB/8 RG/8 ABGR/8 A/16 RA/32"
_SWEEP_FORMATS = {
    "f": "RGBA/UNORM_INT8 R/FLOAT RG/HALF_FLOAT RGBA/SNORM_INT16 BGRA/UNORM_INT8 R/UNORM_INT16 RG/SNORM_INT8 "
    "RGBA/HALF_FLOAT RG/FLOAT R/UNORM_INT8 RGBA/UNORM_INT16 RGBA/SNORM_INT8 A/UNORM_INT8 LUMINANCE/FLOAT "
    "INTENSITY/UNORM_INT16 sRGBA/UNORM_INT8 ARGB/UNORM_INT8 RA/FLOAT ABGR/SNORM_INT8 sBGRA/UNORM_INT8 "
    "RGB/UNORM_SHORT_565 RGB/UNORM_SHORT_555 RGB/UNORM_INT_101010 RGBA/UNORM_INT_101010_2",
    "i": _SWEEP_INTEGER_FORMATS.replace("/", "/SIGNED_INT"),
    "ui": _SWEEP_INTEGER_FORMATS.replace("/", "/UNSIGNED_INT"),
}


def generate_initial_guesses(builder: LaunchBuilder) -> Iterator[InputSpec]:
    """Yield the most likely spec, then others that may work where it does not."""
    usage = builder.usage
    groups = _list_group_sizes(usage) if usage.uses_work_groups else [None]
    likeliest = InputSpec(_EXTENTS[usage.dimensions][0], groups[0])
    yield likeliest
    yield from (replace(likeliest, group_size=group) for group in groups[1:])
    # With equal extents, it does not matter which size parameter belongs to which axis.
    side = 8 if usage.uses_work_groups else 5
    for group, default_integer in itertools.product(groups[:2], (1, side, 0)):
        yield InputSpec((side, side, side), group, default_integer=default_integer)
    yield replace(likeliest, distribution=Distribution.SMALL)


def guess_tiled_spec(builder: LaunchBuilder) -> InputSpec | None:
    """Return a spec with two work-groups of the tile size that the code suggests, or None.

    A work-item may also process several cells of a tile.
    """
    usage = builder.usage
    if (
        not usage.uses_work_groups
        or not usage.tile_sizes
        or builder.kernel.group_size
        or builder.description.local_size
    ):
        return None
    usual, (width, height, depth) = _list_group_sizes(usage)[0], _EXTENTS[usage.dimensions][0]
    x, y, z = (usage.tile_sizes.get(axis, usual[axis]) for axis in range(3))
    if x * y > _MAX_GROUP_SIZE:
        y = x
    fits = (x, y, z) != usual and x * y * z <= _MAX_GROUP_SIZE
    return InputSpec((max(width, x + 5), height, depth), (x, y, z)) if fits else None


def _list_group_sizes(usage: Usage) -> list[Triple]:
    """Return work-group sizes to try. They are 1 along each axis on which the kernel never queries
    its group.
    """
    axes = sorted(usage.group_axes) or list(range(usage.dimensions or 1))
    expanded = (
        [sizes[axes.index(axis)] if axis in axes else 1 for axis in range(3)]
        for sizes in _GROUP_SIZES[len(axes)]
    )
    return [(x, y, z) for x, y, z in (map(max, sizes, usage.min_group_size) for sizes in expanded)]


def generate_variants(builder: LaunchBuilder, spec: InputSpec) -> Iterator[InputSpec]:
    """Yield variants of `spec` with other values and sizes."""
    read = [
        index for index, entry in enumerate(builder.kernel.parameters) if entry.image and not entry.writable
    ]
    margins = {index: 2 + 2 * position for position, index in enumerate(read)} | dict(spec.margins)
    other = _EXTENTS[builder.usage.dimensions][1]
    yield replace(
        spec,
        seed=spec.seed + 1,
        distribution=Distribution.SIGNED,
        extents=other,
        margins=margins,
        has_padded_range=True,
    )
    # One sub-group of a whole work-group would hide how they work together.
    width, height, depth = spec.group_size or (0, 0, 0)
    wider = builder.usage.uses_sub_groups and 0 < 2 * width * height * depth <= _MAX_GROUP_SIZE
    if wider:
        yield replace(spec, seed=spec.seed + 2, group_size=(2 * width, height, depth))
    yield replace(spec, seed=spec.seed + 2, distribution=Distribution.LARGE)
    yield replace(spec, seed=spec.seed + 3, distribution=Distribution.SPECIAL, has_padded_range=True)
    yield replace(spec, seed=spec.seed + 4)


def adjust_inputs(
    builder: LaunchBuilder, spec: InputSpec, launch: Launch, findings: Collection[Finding]
) -> InputSpec:
    """Return `spec` adjusted to avoid `findings`: larger buffers, other formats, longer rows or other
    indices.
    """
    overlaps = [finding for finding in findings if _may_have_short_stride(builder, finding)]
    # Rows may also overlap because a table gives them the same offset.
    tables = {index for finding in overlaps for index in _find_index_buffers(builder, finding)}
    if tables - spec.distributions.keys():
        return replace(
            spec, distributions={**spec.distributions, **dict.fromkeys(tables, Distribution.DISTINCT)}
        )
    if spec.stride_factor in _NEXT_STRIDE_FACTOR and overlaps:
        return replace(spec, stride_factor=_NEXT_STRIDE_FACTOR[spec.stride_factor])
    min_sizes, margins, distributions = dict(spec.min_sizes), dict(spec.margins), dict(spec.distributions)
    formats = dict(spec.formats)
    for finding in findings:
        if finding.hazard is Hazard.ACCESS:
            needed = _compute_required_sizes(builder, launch, finding)
            min_sizes |= {index: max(size, min_sizes.get(index, 0)) for index, size in needed.items()}
            for index in () if needed else _find_index_buffers(builder, finding):
                distributions[index] = _NEXT_SMALLER_DISTRIBUTION.get(
                    spec.distributions.get(index, Distribution.SMALL), Distribution.TERNARY
                )
        elif finding.hazard is Hazard.COORDINATE and finding.required_size:
            for index in builder.usage.accesses.get(finding.location, set()) & set(launch.images):
                limit = 300 if launch.images[index].size[2] == 1 else 30
                margins[index] = min(4 * spec.margins.get(index, 0) + max(spec.extents[:2]) + 1, limit)
        elif finding.hazard is Hazard.FORMAT:
            for index in builder.usage.accesses.get(finding.location, set()) & set(launch.images):
                if finding.suffix in builder.usage.images[index].suffixes:
                    formats[index] = image_formats.select_format_for_suffix(
                        finding.suffix, launch.images[index].format
                    )
        elif finding.hazard is Hazard.OVERWRITE and len(findings) == 1:
            distributions |= dict.fromkeys(_find_index_buffers(builder, finding), Distribution.DISTINCT)
    return replace(spec, min_sizes=min_sizes, margins=margins, distributions=distributions, formats=formats)


def _may_have_short_stride(builder: LaunchBuilder, finding: Finding) -> bool:
    overlaps = finding.hazard in (Hazard.RACE, Hazard.OVERWRITE) and finding.space == "global"
    symbols = builder.usage.influences.get(finding.location, ())
    return (overlaps or "misaligned" in finding.description) and any(
        builder.usage.hints[s].is_stride for s in symbols
    )


def raise_min_sizes(spec: InputSpec, min_sizes: Mapping[int, int]) -> InputSpec:
    larger = {index: max(size, spec.min_sizes.get(index, 0)) for index, size in min_sizes.items()}
    return replace(spec, min_sizes={**spec.min_sizes, **larger})


def _compute_required_sizes(builder: LaunchBuilder, launch: Launch, finding: Finding) -> dict[int, int]:
    """Return, by argument index, the buffer sizes that may prevent the invalid access in `finding`."""
    parameters = builder.kernel.parameters
    kind = {
        "local": ParameterKind.LOCAL,
        "global": ParameterKind.BUFFER,
        "constant": ParameterKind.BUFFER,
    }.get(finding.space)
    sizes = {}
    for index in range(len(parameters)):
        is_resizable = not builder.description.get_argument(index).count or (
            builder.description.may_grow and kind is ParameterKind.BUFFER
        )
        if kind and parameters[index].kind is kind and is_resizable:
            argument = launch.arguments[index]
            size = argument.size if isinstance(argument, Local) else len(launch.get_contents(index))
            if size < finding.required_size <= _MAX_BYTES[kind]:
                sizes[index] = min(2 * finding.required_size, _MAX_BYTES[kind])
    on_line = set(builder.usage.accesses.get(finding.location) or sizes) & sizes.keys()
    # Constant memory is scarce, and the optimizer may have moved another buffer's access to this line.
    others = sizes.keys() - builder.constant_buffers
    if on_line and finding.required_size > MAX_CONSTANT_BYTES:
        on_line = on_line & others or others or on_line
    return {index: sizes[index] for index in sorted(on_line)}


def _find_index_buffers(builder: LaunchBuilder, finding: Finding) -> set[int]:
    """Return the integer buffers that the addresses on the line of `finding` depend on."""
    symbols = builder.usage.influences.get(finding.location, ())
    indices = (
        symbol
        for symbol in symbols
        if symbol.element == ANY_ELEMENT and builder.usage.hints[symbol].roles & Role.ADDRESS
    )
    return {
        symbol.parameter
        for symbol in indices
        if any(not member.is_float for member in builder.find_fields(symbol))
    }


def shrink_extents(spec: InputSpec) -> InputSpec:
    width, height, depth = spec.extents
    return replace(spec, extents=(min(width, 3), min(height, 2), min(depth, 2)), has_padded_range=False)


def generate_boundary_values(
    builder: LaunchBuilder, symbols: Collection[InputSymbol]
) -> Iterator[tuple[InputSymbol, float]]:
    """Yield each of `symbols` with each constant that it is compared with, and that constant's neighbours."""
    for symbol in sorted(symbol for symbol in symbols if symbol.is_format):
        yield from ((symbol, code) for code in _list_query_results(builder, symbol))
    # A real launch misses the code for other sizes: tiles that touch no border, and work-items beyond it.
    captured_values = [
        (symbol, captured) for symbol in sorted(symbols) if (captured := _get_captured_value(builder, symbol))
    ]
    yield from ((symbol, 4 * captured) for symbol, captured in captured_values)
    yield from ((symbol, captured // 2) for symbol, captured in captured_values)
    for step in (0, 1, -1):
        for symbol in sorted(symbols):
            hint = builder.usage.hints[symbol]
            if symbol.element != ANY_ELEMENT and not hint.extent and not symbol.is_format:
                yield from ((symbol, constant + step) for constant in sorted(hint.constants))


def _get_captured_value(builder: LaunchBuilder, symbol: InputSymbol) -> float:
    """Return the value of `symbol` in a captured launch that may be varied, or else 0."""
    numbers = builder.description.get_argument(symbol.parameter).numbers
    return numbers[0] if builder.description.origin is Origin.VARIED and len(numbers) == 1 else 0


def _list_query_results(builder: LaunchBuilder, symbol: InputSymbol) -> list[int]:
    suffixes = builder.usage.images[symbol.parameter].suffixes or ["f", "i", "ui"]
    return image_formats.list_query_results(symbol, builder.usage.hints[symbol], suffixes)


def assign_symbol(builder: LaunchBuilder, spec: InputSpec, symbol: InputSymbol, value: float) -> InputSpec:
    """Return `spec` with `symbol` set to `value`. For a format query, that selects the image's format."""
    if not symbol.is_format:
        return replace(spec, values={**spec.values, symbol: value})
    format_ = image_formats.select_format_for_query(
        symbol, value, builder.select_format(symbol.parameter, spec)
    )
    return replace(spec, formats={**spec.formats, symbol.parameter: format_})


def mutate_spec(
    builder: LaunchBuilder, spec: InputSpec, symbols: Collection[InputSymbol], rng: random.Random
) -> InputSpec:
    """Return `spec` with a few random changes, mostly to `symbols`."""
    usage = builder.usage
    for _ in range(rng.choice((1, 1, 2, 3, 5))):
        candidates = sorted(symbols if symbols and rng.random() < 0.85 else usage.hints)
        if candidates and rng.random() < 0.8:
            spec = _mutate_symbol(builder, spec, rng.choice(candidates), rng)
        elif usage.uses_work_groups and rng.random() < 0.3:
            spec = replace(spec, group_size=rng.choice(_list_group_sizes(usage)))
        elif usage.dimensions < 3 and rng.random() < 0.25:
            spec = replace(spec, extents=rng.choice(((21, 19, 3), (16, 16, 4), (37, 5, 3))))
        else:
            distribution = rng.choice(
                [
                    Distribution.UNIT,
                    Distribution.SIGNED,
                    Distribution.LARGE,
                    Distribution.SMALL,
                    Distribution.SPECIAL,
                ]
            )
            spec = replace(
                spec, seed=rng.randrange(1000), distribution=distribution, has_padded_range=rng.random() < 0.5
            )
    return spec


def _mutate_symbol(
    builder: LaunchBuilder, spec: InputSpec, symbol: InputSymbol, rng: random.Random
) -> InputSpec:
    hint, fields = builder.usage.hints[symbol], builder.find_fields(symbol)
    if symbol.is_format:
        return assign_symbol(builder, spec, symbol, rng.choice(_list_query_results(builder, symbol)))
    if symbol.element == ANY_ELEMENT or not fields:
        distributions = [
            option
            for option in Distribution
            if option not in (Distribution.DISTINCT, Distribution.NOT_FINITE)
        ]
        distribution = rng.choice(
            distributions + [Distribution.NOT_FINITE] * 4 * bool(fields and hint.roles & Role.CLASSIFIED)
        )
        return replace(spec, distributions={**spec.distributions, symbol.parameter: distribution})
    choices: Sequence[float] = _FLOATS if fields[0].is_float else _INTEGERS
    if (captured := _get_captured_value(builder, symbol)) and rng.random() < 0.7:
        choices = (2 * captured, 16 * captured, captured // 2, captured - 1, captured + 1)
    elif hint.extent:
        # Never so small that a single work-item is left, which would hide a race.
        extent = max(builder.compute_geometry(spec)[0][axis] for axis in hint.extent)
        choices = (max(extent // 2, 2), max(extent - 1, 2), extent + 3, 2 * extent, 4 * extent)
    elif hint.constants and rng.random() < 0.7:
        choices = [constant + step for constant in sorted(hint.constants) for step in (0, 0, 1, -1)]
    elif hint.roles & Role.CLASSIFIED and fields[0].is_float:
        choices = (math.nan, math.inf, *choices[:3])
    if hint.roles & Role.NONZERO:
        choices = [option for option in choices if option > 0] or [1]
    return assign_symbol(builder, spec, symbol, rng.choice(list(choices)))


def apply_sweep_step(builder: LaunchBuilder, spec: InputSpec, step: int) -> InputSpec:
    """Return `spec` with the formats and samplers of the sweep's `step`.

    Steps alternate between the images that are read and those that are written. The others keep the widest
    type, so that no rounding hides an error, and values beyond a format's range get stored.
    """
    parameters = builder.kernel.parameters
    free = [index for index in range(len(parameters)) if not builder.description.get_argument(index).format]
    images = [index for index in free if (image := parameters[index].image) and "depth" not in image.shape]
    sides = sorted({parameters[index].writable for index in images}) or [False]
    round_index, is_written = step // len(sides), sides[step % len(sides)]
    formats = {}
    for position, index in enumerate(index for index in images if parameters[index].writable == is_written):
        names = _SWEEP_FORMATS[builder.select_format(index, spec).suffix].split()
        formats[index] = Format.parse(names[(round_index + position % 2) % len(names)])
    samplers = {}
    for index in (index for index in free if parameters[index].kind is ParameterKind.SAMPLER):
        choices = builder.list_valid_samplers(index)
        samplers[index] = choices[(step + step // len(choices) + index) % len(choices)]
    distribution = Distribution.SIGNED if is_written else spec.distribution
    spec = replace(spec, formats={**spec.formats, **formats}, samplers=samplers, distribution=distribution)
    # Dark values have a formula of their own in sRGB.
    dark = {
        index: Distribution.SPECIAL
        for index, entry in formats.items()
        if entry.order[0] == "s" and not is_written
    }
    spec = replace(spec, distributions={**spec.distributions, **dark})
    # A small error moves only one in some hundreds of these values by a step.
    if is_written and any(str(entry) in ("RGBA/UNORM_INT8", "RGBA/SNORM_INT8") for entry in formats.values()):
        width, height, depth = spec.extents
        return replace(spec, extents=(2 * width + 1, 2 * height + 1, depth))
    return spec
