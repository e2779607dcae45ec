"""Defines the trace buffer, through which the host controls the traced original and reads what it did."""

from collections.abc import Sequence

import numpy as np

from ...targets.discovery import Device
from ..launches import Buffer, Launch, Outputs
from ..model import Addressing, Filter
from ..traits import ImageAccessSite, KernelTraits
from .probes import collect_samplers

ITERATION_COUNT, BUDGET, STOPPED_LOOP = 0, 1, 2
"""The iterations of all loops so far; how many they may take; the mark of the loop that went beyond."""
FILL_BYTE = 3
"""The byte that variables without an initializer are filled with, plus one; or 0 to leave them.

It also replaces a floating-point number that is converted to an integer which cannot hold it."""
PERTURBATION = 4
"""Five floats for the `PERTURBED` sites: three coordinate offsets in pixels, a color offset, and a seed.
Unless the seed is 0, the sign of the color offset varies from read to read.
"""
DIVISOR_ERROR = 9
"""A sixth float: the relative error to add to each float divisor."""
FIRST_MARK = 10
"""From here on, a word for each region, set when it runs, and two for each site: its flag and its mode."""

BOUNDED, NORMALIZED, FILTERED, PERTURBED = 1, 2, 4, 8
"""The bits of a site's mode."""
TOO_HIGH, TOO_LOW = 1, 2
FORMAT_MISMATCH = {"f": 4, "i": 8, "ui": 16}
"""The bits of a site's flag: on which side its coordinate was out of bounds, and the pixel type it needed."""

UNLIMITED_BUDGET = 0xFFFFFFFF
"""The budget that leaves an endless loop to the time limit."""
ITERATIONS_PER_SECOND = {True: 30_000, False: 20_000_000}
"""Roughly, on a simulator and on a real device."""


def compute_iteration_budget(device: Device, launch: Launch, timeout: float) -> int:
    """Return how many loop iterations fit well into `timeout`. A large launch is too slow to count."""
    if launch.is_large and not device.is_simulator:
        return UNLIMITED_BUDGET
    iterations = ITERATIONS_PER_SECOND[device.is_simulator] * timeout / (4 if device.is_simulator else 8)
    return int(min(iterations * (1 if device.is_simulator else max(launch.work_item_count / 1024, 1)), 2**31))


def append_trace_buffer(
    traits: KernelTraits,
    launch: Launch,
    iteration_budget: int,
    fill_byte: int | None = None,
    perturbation: Sequence[float] = (),
) -> Launch:
    """Return `launch` with an initialized trace buffer as its last argument."""
    words = np.zeros(traits.trace_size, np.uint32)
    words[BUDGET] = iteration_budget
    words[FILL_BYTE] = 0 if fill_byte is None else fill_byte + 1
    words[PERTURBATION : PERTURBATION + len(perturbation)] = np.array(perturbation, np.float32).view(
        np.uint32
    )
    for site in traits.sites:
        words[site.flag_index + 1] = _compute_site_mode(site, launch)
    return launch.append_argument(Buffer(words.tobytes()))


def has_exceeded_budget(outputs: Outputs) -> bool:
    return bool(np.frombuffer(outputs[max(outputs)], np.uint32)[STOPPED_LOOP])


def _compute_site_mode(site: ImageAccessSite, launch: Launch) -> int:
    samplers = collect_samplers(launch, site.samplers, site.sampler_arguments)
    bounded = [sampler for sampler in samplers if sampler.addressing is Addressing.NONE]
    mode = PERTURBED if samplers and not any(sampler.is_exact for sampler in samplers) else 0
    # A helper may be given several samplers, and only what holds for all of them can be checked.
    if bounded and len(bounded) == len(samplers):
        mode |= BOUNDED | FILTERED * all(sampler.filter is Filter.LINEAR for sampler in samplers)
    return mode | NORMALIZED * any(sampler.normalized for sampler in samplers)
