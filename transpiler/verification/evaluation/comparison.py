"""Compares the contents of buffers and images after two runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from ..launches import Image, Launch, Outputs, Tolerance
from ..model.formats import Array
from ..results import Mismatch, Slice
from ..traits import KernelTraits

UNDEFINED_VALUE_CAUSES = "uninitialized variables or conversions out of range"
_SLICE_SIDE = 48
_LARGE_ERROR_THRESHOLD = 0.1
_SENSITIVITY_MARGIN = 2
"""The factor on a measured sensitivity, as a few random perturbations do not find the worst case."""
_MAX_SAMPLE_SIZE = 1 << 16
Sensitivity = dict[tuple[int, str], Array]
"""By series key, how far each value changes when the original's inputs are perturbed. Stable series are
absent.
"""


@dataclass(frozen=True)
class Series:
    """The values of one field of a buffer, or all channels of an image: a row for each element."""

    argument_index: int
    field: str
    values: Array
    image: Image | None = None

    @property
    def key(self) -> tuple[int, str]:
        return self.argument_index, self.field

    def format_coordinate(self, row: int, column: int) -> str:
        if self.image is None:
            return f"[{row}]{self.field}" + (f"[{column}]" if self.values.shape[1] > 1 else "")
        position = reversed(np.unravel_index(row, self.image.size[::-1]))
        components = [
            int(component)
            for axis, component in enumerate(position)
            if axis == 0 or self.image.size[axis] > 1
        ]
        return f"({', '.join(map(str, components))}).{self.image.format.channel_names[column]}"


def extract_series(traits: KernelTraits, launch: Launch, outputs: Outputs) -> Iterator[Series]:
    """Yield one series for each image and each buffer field in `outputs`."""
    for index, parameter in enumerate(traits.parameters):
        argument = launch.arguments[index]
        if index not in outputs:
            continue
        if isinstance(argument, Image):
            yield Series(index, "", argument.format.unpack_channels(outputs[index]), argument)
        elif parameter.layout:
            for member in parameter.layout.fields:
                yield Series(index, member.name, parameter.layout.view_field(outputs[index], member))


def count_written_values(traits: KernelTraits, launch: Launch, outputs: Outputs) -> tuple[int, int]:
    """Return how many values a run changed to finite numbers, and how many to NaN or infinity."""
    finite_count = non_finite_count = 0
    for before, after in zip(
        _extract_initial_series(traits, launch, outputs), extract_series(traits, launch, outputs), strict=True
    ):
        changed = after.values[~_compare_bitwise(before.values, after.values)]
        finite_count += int(np.isfinite(changed).sum())
        non_finite_count += int((~np.isfinite(changed)).sum())
    return finite_count, non_finite_count


def update_sensitivity(
    sensitivity: Sensitivity, traits: KernelTraits, launch: Launch, baseline: Outputs, perturbed: Outputs
) -> None:
    """Raise each entry of `sensitivity` to the distance between `baseline` and `perturbed`."""
    for baseline_series, perturbed_series in zip(
        extract_series(traits, launch, baseline), extract_series(traits, launch, perturbed), strict=True
    ):
        differs = ~_compare_bitwise(baseline_series.values, perturbed_series.values)
        if differs.any():
            distances = sensitivity.setdefault(baseline_series.key, np.zeros(differs.shape))
            distances[differs] = np.maximum(
                distances[differs],
                _compute_distance(baseline_series.values[differs], perturbed_series.values[differs]),
            )


@dataclass
class Comparison:
    tolerance: Tolerance = field(default_factory=Tolerance)
    reference: str = ""
    """The driver that gave the expected values."""
    mismatch: Mismatch | None = None
    slice: Slice | None = None
    written_count: int = 0
    """The values that either run changed."""
    differing_count: int = 0
    large_error_count: int = 0
    """How many of the differing values have a relative error above `_LARGE_ERROR_THRESHOLD`."""
    excused_count: int = 0
    """How many values agree only within their sensitivity."""
    discontinuous_count: int = 0
    """How many excused values are discontinuous in the inputs, as at a pixel's edge. Any result is
    accepted.
    """
    max_error: float = 0
    """The largest difference, relative to the larger of the value and the typical value."""
    undefined_arguments: set[str] = field(default_factory=set)
    """The arguments in which values were skipped, because the original leaves them undefined."""
    has_timed_out: bool = False
    """Whether the runs that measure sensitivity timed out."""

    @property
    def has_large_mismatch(self) -> bool:
        return self.large_error_count * 2 > self.written_count

    @property
    def has_small_mismatch(self) -> bool:
        """Whether the differences are rare and small, like rounding that the random perturbations missed."""
        return not self.large_error_count and self.differing_count * 50 <= self.written_count


def compare_outputs(
    traits: KernelTraits,
    launch: Launch,
    expected: Outputs,
    actual: Outputs,
    tolerance: Tolerance,
    sensitivity: Sensitivity | None = None,
    undefined: Sensitivity | None = None,
) -> Comparison:
    """Compare `actual` with `expected` within `tolerance`, widened per value by `sensitivity`.

    Values with a nonzero entry in `undefined` are skipped.
    """
    result = Comparison(tolerance)
    runs = (
        _extract_initial_series(traits, launch, expected),
        *(extract_series(traits, launch, run) for run in (expected, actual)),
    )
    for initial_series, expected_series, actual_series in zip(*runs, strict=True):
        name = traits.parameters[expected_series.argument_index].name
        differs = ~_compare_bitwise(expected_series.values, actual_series.values)
        compared = differs | ~_compare_bitwise(initial_series.values, expected_series.values)
        if undefined and expected_series.key in undefined:
            compared &= undefined[expected_series.key] == 0
            result.undefined_arguments.add(name)
        if not compared.any():
            continue
        result.written_count += int(np.count_nonzero(compared))
        result.slice = result.slice or _extract_slice(
            name, expected_series, actual_series, *divmod(int(compared.argmax()), compared.shape[1])
        )
        # Only the values that differ are looked at further, as a launch may have many millions.
        indices = np.nonzero(differs & compared)
        if not len(indices[0]):
            continue
        distance = _compute_distance(expected_series.values[indices], actual_series.values[indices])
        allowed = compute_allowed_error(
            replace(expected_series, values=expected_series.values[indices]), tolerance
        )
        exceeds_tolerance = (distance > allowed) | (allowed == 0)
        scale = np.maximum(
            _compute_magnitude(expected_series.values[indices]),
            _estimate_median_magnitude(expected_series.values[compared]),
        )
        variation = (
            sensitivity[expected_series.key][indices] * _SENSITIVITY_MARGIN
            if sensitivity and expected_series.key in sensitivity
            else -np.inf
        )
        is_discontinuous = variation > _LARGE_ERROR_THRESHOLD * scale
        excused = exceeds_tolerance & (is_discontinuous | (distance <= allowed + variation))
        wrong = exceeds_tolerance & ~excused
        error = distance / scale
        result.differing_count += int(wrong.sum())
        result.large_error_count += int((wrong & (error > _LARGE_ERROR_THRESHOLD)).sum())
        result.excused_count += int(excused.sum())
        result.discontinuous_count += int((excused & is_discontinuous).sum())
        result.max_error = max(result.max_error, float(error[~(excused & is_discontinuous)].max(initial=0)))
        if wrong.any() and not result.mismatch:
            row, column = (int(axis[wrong.argmax()]) for axis in indices)
            expected_text, actual_text = (
                str(series.values[row, column]) for series in (expected_series, actual_series)
            )
            result.mismatch = Mismatch(
                name, expected_series.format_coordinate(row, column), expected_text, actual_text, 0, 0
            )
            result.slice = _extract_slice(name, expected_series, actual_series, row, column)
    if result.mismatch:
        result.mismatch = msgspec.structs.replace(
            result.mismatch, differing_count=result.differing_count, total=result.written_count
        )
    return result


def _extract_initial_series(traits: KernelTraits, launch: Launch, outputs: Outputs) -> Iterator[Series]:
    """Return the series that the arguments in `outputs` held before the run."""
    indices = [index for index in outputs if index < len(traits.parameters)]
    return extract_series(traits, launch, {index: launch.get_contents(index) for index in indices})


def _compare_bitwise(left: Array, right: Array) -> Array:
    """Return a mask of the elements that have equal bits, or are NaN on both sides."""
    bits = f"u{left.itemsize}"
    equal: Array = left.view(bits) == right.view(bits)
    return equal if left.dtype.kind != "f" or equal.all() else equal | (np.isnan(left) & np.isnan(right))


def _compute_distance(left: Array, right: Array) -> Array:
    """Return the distances of unequal values. A distance is infinite where only one of the two is NaN."""
    with np.errstate(invalid="ignore", over="ignore"):
        distance: Array = np.abs(left.astype(np.float64) - right.astype(np.float64))
    if left.dtype.kind != "f":
        distance = np.maximum(distance, 1)  # Two longs may round to one double.
    distance[np.isnan(distance)] = np.inf
    return distance


def _compute_magnitude(values: Array) -> Array:
    """Return the absolute `values`, with 0 for NaN and infinity."""
    return np.abs(np.where(np.isfinite(values), values, 0).astype(np.float64))


def _estimate_median_magnitude(values: Array) -> float:
    return float(np.median(_compute_magnitude(values[:: len(values) // _MAX_SAMPLE_SIZE + 1]))) or 1


def compute_allowed_error(series: Series, tolerance: Tolerance) -> Array | float:
    """Return the absolute error that `tolerance` allows for each value of `series`."""
    dtype = series.values.dtype
    magnitude = _compute_magnitude(series.values)
    if series.image and series.image.format.normalized:
        full_scale = 255 if series.image.format.packed else np.iinfo(dtype).max
        return tolerance.steps + tolerance.absolute * full_scale + tolerance.relative * magnitude
    if dtype.kind != "f":
        return 0
    limits = np.finfo(dtype)
    ulps = tolerance.ulps
    if series.image and dtype.itemsize == 2:
        ulps = tolerance.steps  # It was computed as a float, and only the store rounds to half.
    # Subnormal results may be flushed to zero.
    floor = float(limits.smallest_normal) if ulps else 0
    return tolerance.absolute + floor + (tolerance.relative + ulps * float(limits.eps)) * magnitude


def _extract_slice(name: str, expected_series: Series, actual_series: Series, row: int, column: int) -> Slice:
    """Return the window of an image plane, or of a buffer cut into rows, around the value at `row`."""
    if expected_series.image:
        width, height, depth = expected_series.image.size
        z, y, x = map(int, np.unravel_index(row, (depth, height, width)))
        top, left = y - y % _SLICE_SIDE, x - x % _SLICE_SIDE
        window = (z, slice(top, top + _SLICE_SIDE), slice(left, left + _SLICE_SIDE))
        planes = [
            series.values[:, column].reshape(depth, height, width)[window]
            for series in (expected_series, actual_series)
        ]
        origin = expected_series.format_coordinate((z * height + top) * width + left, column)
    else:
        start = row - row % 128
        runs = [
            series.values[start : start + 128, column].astype(np.float64)
            for series in (expected_series, actual_series)
        ]
        planes = [np.pad(run, (0, -len(run) % 16)).reshape(-1, 16) for run in runs]
        origin = expected_series.format_coordinate(start, column)
    expected, actual = (tuple(map(tuple, plane.astype(np.float64).tolist())) for plane in planes)
    return Slice(f"from {name}{origin}", expected, actual)
