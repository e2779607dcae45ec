"""Split an NDRange whose work-group size the driver rejects into at most eight launches that it accepts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from ..model.plan import WorkGroupDependence

Sizes = Sequence[int]


class NDRange(NamedTuple):
    """The sizes and the offset of one launch."""

    global_size: Sizes
    local_size: Sizes
    offset: Sizes


@dataclass(frozen=True)
class WorkGroupLimits:
    """The limits on the work-group size of one kernel on one device."""

    max_items: int
    max_sizes: Sizes

    def allows_size(self, group_size: Sizes) -> bool:
        """Return whether the work-group size `group_size` is within the limits."""
        return math.prod(group_size) <= self.max_items and all(map(int.__le__, group_size, self.max_sizes))

    def find_dividing_size(self, sizes: Sizes) -> Sizes:
        """Return a work-group size within the limits that divides `sizes`.

        Each dimension in turn takes its largest divisor that still fits.
        """
        group_size: list[int] = []
        for extent, limit in zip(sizes, self.max_sizes, strict=False):
            max_size = max(min(extent, limit, self.max_items // math.prod(group_size)), 1)
            group_size.append(next(size for size in range(max_size, 0, -1) if extent % size == 0))
        return tuple(group_size)


def normalize_ndrange(
    global_size: Sizes, local_size: Sizes | None, offset: Sizes | None, g_times_l: bool
) -> NDRange | None:
    """Return the NDRange that PyOpenCL's launch arguments describe, or None if `local_size` is None or they
    are invalid.
    """
    if local_size is None:
        return None
    dimensions = max(len(global_size), len(local_size)) if g_times_l else len(global_size)
    sizes, group_size = (tuple(map(int, (*size, 1, 1)[:dimensions])) for size in (global_size, local_size))
    global_offset = (0,) * dimensions if offset is None else tuple(map(int, offset))
    is_valid = 1 <= dimensions == len(global_offset) <= 3 and (g_times_l or len(local_size) == dimensions)
    if not is_valid or 0 in (*sizes, *group_size):
        return None
    return NDRange(
        tuple(map(int.__mul__, sizes, group_size)) if g_times_l else sizes, group_size, global_offset
    )


def has_uniform_groups(ndrange: NDRange) -> bool:
    """Return whether the local size of `ndrange` divides its global size."""
    return not any(map(int.__mod__, ndrange.global_size, ndrange.local_size))


def split_ndrange(
    ndrange: NDRange, dependence: WorkGroupDependence, limits: WorkGroupLimits
) -> Iterator[NDRange]:
    """Yield the sub-ranges of `ndrange`: first the full work-groups, then the partial ones at each edge.

    The first sub-range has the largest work-groups, so it fails if any does. Unless `dependence` is `FREE`,
    the offset carries the original global size to `ID_EMULATION`.
    """
    for spans in product(*map(_split_dimension, ndrange.global_size, ndrange.local_size)):
        starts, sizes, group_size = zip(*spans, strict=True)
        if dependence == WorkGroupDependence.FREE:
            offset = tuple(map(int.__add__, ndrange.offset, starts))
        else:
            offset = tuple(size - 1 for size in ndrange.global_size)
        yield NDRange(
            sizes,
            group_size if dependence == WorkGroupDependence.SHARED else limits.find_dividing_size(group_size),
            offset,
        )


def _split_dimension(size: int, group_size: int) -> list[tuple[int, int, int]]:
    """Return the start, size and work-group size of the full groups along one dimension, and of the
    remainder.
    """
    remainder = size % group_size
    return [
        span
        for span in ((0, size - remainder, group_size), (size - remainder, remainder, remainder))
        if span[1]
    ]


def get_id_emulation_options(ndrange: NDRange, dependence: WorkGroupDependence) -> list[str]:
    """Return the `-D` options with which `ID_EMULATION` reports the ids and sizes of `ndrange`."""
    options = [f"-DCLPORT_WHOLE_GROUPS={int(dependence == WorkGroupDependence.SHARED)}"]
    for name, values, default in ("GROUP", ndrange.local_size, 1), ("OFFSET", ndrange.offset, 0):
        options += (
            f"-DCLPORT_{name}_{axis}={value}" for axis, value in enumerate((*values, default, default)[:3])
        )
    return options
