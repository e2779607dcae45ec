"""Launches that are large enough to time: the user's own, or those that verification found, scaled up."""

import math
from dataclasses import dataclass, replace

from ..verification.inputs.search import Search
from ..verification.inputs.specs import InputSpec, LaunchBuilder
from ..verification.launches import Buffer
from ..verification.model import count_coordinates

_GPU_EXTENTS = {1: (8192, 1, 1), 2: (2048, 2048, 1), 3: (192, 192, 192)}
_CPU_EXTENTS = {1: (8192, 1, 1), 2: (512, 512, 1), 3: (64, 64, 64)}
_MAX_BUFFER_BYTES = 1 << 29


@dataclass(frozen=True)
class Workload:
    """A launch to time. Its data is large, so the timing process generates it from this specification."""

    builder: LaunchBuilder
    spec: InputSpec

    @property
    def kernel_name(self) -> str:
        return self.builder.kernel.name


def build_workload(search: Search, *, on_cpu: bool) -> Workload | None:
    """Return a launch from `search`, scaled up to a measurable size, or None if it found no valid launch."""
    if not search.accepted:
        return None
    builder, spec, small_launch = search.builder, search.accepted[0].spec, search.accepted[0].launch
    if builder.description.has_sizes:
        return Workload(builder, spec)
    axes = max(
        builder.usage.dimensions, *(count_coordinates(image.shape) for image in small_launch.images.values())
    )
    extents = (_CPU_EXTENTS if on_cpu else _GPU_EXTENTS)[axes]
    growth = math.ceil(math.prod(extents) / math.prod(spec.extents[:axes]))
    buffer_sizes = {
        index: min(len(argument.data) * growth, _MAX_BUFFER_BYTES)
        for index, argument in enumerate(small_launch.arguments)
        if isinstance(argument, Buffer) and index in builder.usage.indexed_buffers
    }
    return Workload(builder, replace(spec, extents=extents, min_sizes=buffer_sizes))
