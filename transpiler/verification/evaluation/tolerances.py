"""Derives how far two correct results may differ. The bounds are fixed before any result is compared."""

from dataclasses import dataclass

import numpy as np

from ..launches import Launch, Outputs, Tolerance
from ..layouts import SCALAR_DTYPES
from ..model import Filter
from ..reference.probes import EDGE_TOLERANCE, SamplingAccuracy, list_image_operations
from ..traits import KernelTraits
from .comparison import extract_series

_CONVERSION_ULPS = 3
"""Each side reads a normalized value within 1.5 ulp."""
_FILTER_ERROR = 2e-6
"""What rounding a coordinate of a few dozen pixels to float does to the filter's weights."""
_CROSS_DEVICE_TOLERANCES = {"half": 1e-2, "float": 1e-4, "double": 1e-11}
"""Relative. `native_` and `half_` functions, and the choice of what to fuse, are the driver's own."""
_COORDINATE_ROUNDING = 1e-4
_MAX_SAMPLE_SIZE = 1 << 16


@dataclass(frozen=True)
class ErrorBounds:
    tolerance: Tolerance
    """What results may differ by."""
    operation_error: float = 0
    """The relative error of one operation, by which the inputs are perturbed."""
    read_error: float = 0
    """The error of an image read, as a fraction of the pixels' range."""
    coordinate_error: float = 0
    """In pixels, how far the coordinates of reads without a specified precision may be off."""

    @property
    def allows_rounding(self) -> bool:
        return bool(self.operation_error or self.read_error or self.coordinate_error)


def compute_same_device_bounds(
    traits: KernelTraits, launch: Launch, accuracy: SamplingAccuracy
) -> ErrorBounds:
    """Return the bounds for two programs on one driver: the specification's, and the driver's `accuracy`."""
    reads = [use for _, use in list_image_operations(traits, launch) if use.sampler]
    is_filtered = any(use.sampler and use.sampler.filter is Filter.LINEAR for use in reads)
    ulps, precision = traits.ulps, traits.precision
    if is_filtered or any(use.format.normalized for use in reads):
        ulps, precision = max(ulps, _CONVERSION_ULPS), "half" if precision == "half" else "float"
    relative = ulps * float(np.finfo(SCALAR_DTYPES[precision]).eps)
    read_error = (
        max(accuracy.read_error, _FILTER_ERROR) if is_filtered or accuracy.read_error > relative else 0
    )
    origins = [f"{ulps:g} ulp of {precision}, from the specification"] if ulps else []
    if read_error:
        source = "as probed" if accuracy.read_error >= read_error else "from the rounding of coordinates"
        origins.append(f"image reads within {read_error:.2g}, {source}")
    if accuracy.store_error:
        origins.append("stores as probed")
    tolerance = Tolerance(0, relative, 1 if ulps else 0, accuracy.store_error, "; ".join(origins))
    return ErrorBounds(tolerance, relative, read_error, EDGE_TOLERANCE if accuracy.has_edge_error else 0)


def compute_cross_device_bounds(
    traits: KernelTraits, launch: Launch, expected: Outputs, accuracy: SamplingAccuracy
) -> ErrorBounds:
    """Return the documented default bounds for results that different devices or precisions computed."""
    strict = compute_same_device_bounds(traits, launch, accuracy)
    inexact = any(
        use.sampler and not use.sampler.is_exact for _, use in list_image_operations(traits, launch)
    )
    coordinate_error = strict.coordinate_error or _COORDINATE_ROUNDING * inexact
    if not strict.operation_error and not traits.approximate:
        return ErrorBounds(strict.tolerance, 0, strict.read_error, coordinate_error)
    precision = (
        "float"
        if traits.precision == "double" and (traits.approximate or launch.images)
        else traits.precision
    )
    relative = _CROSS_DEVICE_TOLERANCES[precision]
    absolute = relative * min(1, _estimate_median_output(traits, launch, expected))
    origin = "the default for approximate doubles" if traits.approximate else "the default between devices"
    return ErrorBounds(
        Tolerance(absolute, relative, 1, 1, origin), relative / 10, strict.read_error, coordinate_error
    )


def _estimate_median_output(traits: KernelTraits, launch: Launch, outputs: Outputs) -> float:
    """Return the median magnitude of the nonzero finite floats that a run wrote, or 1 if there are none."""
    before = extract_series(traits, launch, {index: launch.get_contents(index) for index in outputs})
    pairs = zip(before, extract_series(traits, launch, outputs), strict=True)
    changed = [new.values[new.values != old.values] for old, new in pairs if new.values.dtype.kind == "f"]
    changed = [values[:: len(values) // _MAX_SAMPLE_SIZE + 1] for values in changed]
    magnitudes = np.abs(np.concatenate([np.zeros(0), *changed]))
    magnitudes = magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)]
    return float(np.median(magnitudes)) if len(magnitudes) else 1
