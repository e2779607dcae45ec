"""Whether a mutant behaves differently from the right output, on inputs that verification never sees.

They are every format in which the device runs the original, every sampler, and other sizes and numbers.
"""

from math import prod

import numpy as np

from clport.verification.launches import Image, Launch
from clport.verification.model import DEFINED_SAMPLERS, Addressing, Format, decode_pixels, encode_pixels

_SAMPLERS = [sampler for sampler in DEFINED_SAMPLERS if sampler.addressing is not Addressing.NONE]
_SIZES = {"2d": [(17, 10, 1), (6, 19, 1)], "3d": [(10, 9, 7), (4, 11, 6)]}


def generate_launches(kernel, suffix, formats):
    """Yield launches of `kernel` for the device's `formats`, which are keyed by shape and by write access."""
    shape = kernel.parameters[0].image.shape
    widest = Format("RGBA", {"f": "FLOAT", "i": "SIGNED_INT32"}[suffix])
    read, written = (
        sorted((f for f in formats[shape, is_written] if f.suffix == suffix), key=str)
        for is_written in (False, True)
    )
    pairs = [(widest, widest)] * len(_SAMPLERS) + [(f, widest) for f in read] + [(widest, f) for f in written]
    rng = np.random.default_rng(2)
    for index, (source, destination) in enumerate(pair for pair in pairs if "DEPTH" not in str(pair)):
        size = _SIZES[shape][index % 2]
        arguments = [
            _make_random_image(rng, shape, _SIZES[shape][index // 2 % 2], source),
            _make_random_image(rng, shape, size, destination),
        ]
        arguments += [_SAMPLERS[index % len(_SAMPLERS)]] * (len(kernel.parameters) > 2)
        yield Launch(size[: int(shape[0])], None, tuple(arguments))


def _make_random_image(rng, shape, size, format_):
    count = (prod(size), 4)
    colours = (
        rng.uniform(-1.2, 1.2, count)
        if format_.suffix == "f"
        else rng.normal(size=count) * 10.0 ** rng.integers(1, 6, count)
    )
    return Image(shape, size, format_, encode_pixels(format_, colours))


def do_results_differ(launch, correct_run, mutant_run):
    """Return whether the outputs differ by over 1e-5, so that another rounding of the same sum does not
    count.
    """
    if mutant_run.failure_kind:
        return True
    expected, actual = (
        decode_pixels(launch.arguments[1].format, run.outputs[1]) for run in (correct_run, mutant_run)
    )
    limit = 1e-5 if expected.dtype.kind == "f" else 0
    return not np.allclose(expected, actual, rtol=0, atol=limit, equal_nan=True)


def is_uniform(launch):
    """Return whether all images of `launch` have one format, so that it needs no further build."""
    return len({image.format for image in launch.images.values()}) == 1
