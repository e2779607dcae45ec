"""Measures how sensitive each result of the original is to the errors that the specification allows.

An error of one ulp in a pixel can grow without bound through a subtraction or a threshold. So the original is
rerun with its inputs perturbed by that much, and each value may differ as far as it then changes.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..launches import Argument, Buffer, Image, Launch, Outputs, Value
from ..model import FORMATS, Format, decode_pixels, encode_pixels
from ..model.formats import Array
from ..traits import KernelTraits, ParameterTraits
from .comparison import Comparison, Sensitivity, update_sensitivity
from .tolerances import ErrorBounds

_INITIAL_SEED_COUNT, _SEED_COUNT, _THOROUGH_SEED_COUNT = 2, 6, 24
_FILL_BYTES = (0x00, 0x3E, 0xC1, 0x7E, 0xFE, 0xFF)
"""As floats: zero, two ordinary numbers, two that show through any rounding, and NaN."""
TracedRun = Callable[[Launch, int, Sequence[float]], Outputs | None]
"""Runs the traced original on a launch, with a fill byte for uninitialized variables and a perturbation."""


def compare_with_sensitivity(
    traits: KernelTraits,
    launch: Launch,
    bounds: ErrorBounds,
    run: TracedRun,
    compare: Callable[[Sensitivity, Sensitivity], Comparison],
) -> Comparison:
    """Rerun the original with more and more perturbations, until they explain every difference or none is
    left.

    `compare` takes the sensitivity of each value within `bounds`, and its sensitivity to undefined values.
    """
    sensitivity: Sensitivity = {}
    undefined: Sensitivity = {}
    if (baseline := run(launch, _FILL_BYTES[0], ())) is None:
        return compare(sensitivity, undefined)
    # Perturbed images have a float format. A kernel that branches on the format needs its own baseline.
    float_baseline = traits.queries_formats and run(
        _InputPerturber(0, 0, bounds).perturb_launch(traits, launch), _FILL_BYTES[0], ()
    )

    def record_runs(target: Sensitivity, base_outputs: Outputs, runs: Iterable[Outputs | None]) -> None:
        for outputs in filter(None, runs):
            update_sensitivity(target, traits, launch, base_outputs, outputs)

    def run_perturbed_inputs(seeds: range, error_bounds: ErrorBounds) -> None:
        pairs = itertools.product(
            seeds if error_bounds.operation_error or error_bounds.read_error else (), (1, -1)
        )
        launches = (
            _InputPerturber(seed, sign, error_bounds).perturb_launch(traits, launch) for seed, sign in pairs
        )
        record_runs(
            sensitivity, float_baseline or baseline, (run(item, _FILL_BYTES[0], ()) for item in launches)
        )

    def run_perturbed_reads(error_bounds: ErrorBounds) -> None:
        record_runs(
            sensitivity,
            baseline,
            (
                run(launch, _FILL_BYTES[0], item)
                for item in _generate_read_perturbations(launch, error_bounds)
            ),
        )

    run_perturbed_inputs(range(_INITIAL_SEED_COUNT), bounds)
    if not (comparison := compare(sensitivity, undefined)).mismatch and not comparison.discontinuous_count:
        return comparison
    record_runs(undefined, baseline, (run(launch, fill, ()) for fill in _FILL_BYTES[1:]))
    if not (comparison := compare(sensitivity, undefined)).mismatch:
        return comparison
    run_perturbed_inputs(range(_INITIAL_SEED_COUNT, _SEED_COUNT), bounds)
    run_perturbed_reads(bounds)
    if not (comparison := compare(sensitivity, undefined)).mismatch or comparison.large_error_count:
        return comparison
    # No input changes a weighted mean of one value, yet its rounding decides the integer that it truncates
    # to.
    divisor_errors = (
        (0, 0, 0, 0, 0, sign * bounds.operation_error) for sign in (1, -1) if bounds.operation_error
    )
    record_runs(sensitivity, baseline, (run(launch, _FILL_BYTES[0], item) for item in divisor_errors))
    if not (comparison := compare(sensitivity, undefined)).mismatch or not comparison.has_small_mismatch:
        return comparison
    # A relative perturbation leaves a channel of 0 unchanged, though it picks up its neighbours' rounding.
    wider = replace(bounds, read_error=max(bounds.read_error, bounds.operation_error))
    run_perturbed_inputs(range(_THOROUGH_SEED_COUNT), wider)
    run_perturbed_reads(wider)
    return compare(sensitivity, undefined)


def _generate_read_perturbations(launch: Launch, bounds: ErrorBounds) -> Iterator[Sequence[float]]:
    """Yield the color and coordinate offsets, as the trace buffer takes them, that `bounds` allows."""
    if bounds.read_error:
        # A filter's weights are rounded, so its error does not shrink with them as a pixel's does.
        max_color = max(map(_get_max_color, launch.images.values()), default=0)
        color_offset = bounds.read_error * max_color
        yield from ((0, 0, 0, sign * color_offset) for sign in (1, -1))
        # Reads of one pixel at different coordinates round differently, so their errors need not cancel.
        yield from ((0, 0, 0, color_offset, seed) for seed in range(1, _SEED_COUNT))
    if bounds.coordinate_error:
        yield from itertools.product((-bounds.coordinate_error, bounds.coordinate_error), repeat=3)


def _get_max_color(image: Image) -> float:
    """Return the largest finite channel magnitude of `image`, or 0 for an integer format."""
    colors = decode_pixels(image.format, image.data)
    return float(np.abs(colors[np.isfinite(colors)]).max(initial=0)) if image.format.suffix == "f" else 0


class _InputPerturber:
    """Perturbs floating-point inputs: all in one direction for seed 0, and each in a random one otherwise."""

    def __init__(self, seed: int, sign: int, bounds: ErrorBounds) -> None:
        self._rng = np.random.default_rng(seed) if seed else None
        self._sign = sign
        self._bounds = bounds

    def perturb_launch(self, traits: KernelTraits, launch: Launch) -> Launch:
        return replace(
            launch, arguments=tuple(map(self._perturb_argument, traits.parameters, launch.arguments))
        )

    def _perturb_argument(self, parameter: ParameterTraits, argument: Argument) -> Argument:
        if isinstance(argument, Image):
            return self._perturb_image(argument, parameter.writable)
        if not isinstance(argument, Value | Buffer) or not parameter.layout:
            return argument
        data = bytearray(argument.data)
        for field in parameter.layout.fields:
            if field.is_float:
                values = parameter.layout.view_field(data, field)
                # Whole numbers are flags and sizes, which no driver rounds.
                values[...] = np.where(values == np.rint(values), values, self._perturb_values(values, 0))
        return replace(argument, data=bytes(data))

    def _perturb_image(self, image: Image, writable: bool) -> Image:
        if image.format.suffix != "f" or writable:
            return image
        colors = decode_pixels(image.format, image.data)
        float_format = Format(image.format.order, "FLOAT")
        float_format = float_format if float_format in FORMATS else Format("RGBA", "FLOAT")
        perturbed = self._perturb_values(colors, self._bounds.read_error * _get_max_color(image))
        return replace(image, format=float_format, data=encode_pixels(float_format, perturbed))

    def _perturb_values(self, values: Array, absolute: float) -> Array:
        direction = self._rng.choice((-1, -0.6, 0.6, 1), values.shape) if self._rng else 1
        exact = values.astype(np.float64)
        with np.errstate(all="ignore"):
            perturbed = exact + self._sign * direction * (
                np.abs(exact) * self._bounds.operation_error + absolute
            )
            return np.asarray(perturbed.astype(values.dtype))
