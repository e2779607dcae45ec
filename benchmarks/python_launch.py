"""What a launch through clport costs the calling thread, as a ratio to the same launch through PyOpenCL."""

import argparse
import os
import time
import types
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pyopencl as cl

import clport
from clport import runtime
from clport.targets.discovery import select_device

SOURCE = """
#define P (int2)(get_global_id(0), get_global_id(1))
kernel void scale(read_only image2d_t src, write_only image2d_t dst, float gain) {
    write_imagef(dst, P, gain * read_imagef(src, P));
}
kernel void copy(read_only image2d_t src, write_only image2d_t dst) {
    write_imagef(dst, P, read_imagef(src, P));
}
"""
TARGET = "cl3.0-minimal"
MAX_RATIO = 2.0
LAUNCHES, ROUNDS = 500, 40


def measure_microseconds(queue: cl.CommandQueue, launches: list[Callable[[], object]]) -> list[float]:
    """Return the median CPU time of each of `launches`. They are interleaved, so that load affects all
    equally.
    """
    times = np.empty((ROUNDS, len(launches)))
    for round_index, index in np.ndindex(times.shape):
        launch, start = launches[index], time.thread_time()
        for _ in range(LAUNCHES):
            launch()
        times[round_index, index] = (time.thread_time() - start) / LAUNCHES * 1e6
        queue.finish()
    return np.median(times, axis=0).tolist()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device")
    device = select_device(parser.parse_args().device)
    os.environ.update(device.get_environment())
    warnings.simplefilter("ignore", cl.CompilerWarning)
    context = cl.Context([device.open()])
    queue = cl.CommandQueue(context)

    original = cl.Program(context, SOURCE).build()
    lowered = runtime.Program(context, SOURCE, TARGET).build()
    glue = types.ModuleType("glue")
    exec(clport.translate(SOURCE, target=TARGET).glue("python"), vars(glue))
    rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    native_images, managed_images = (
        [module.create_image(context, 0, rgba, (1, 1)) for _ in "ab"] for module in (cl, runtime)
    )

    print(f"{device.name}\n{'arguments':<36}{'PyOpenCL':>10}{'runtime':>18}{'glue':>18}")
    worst = 0.0
    for title, name, values, dtypes in [
        ("two images and a float", "scale", [np.float32(1)], None),
        ("the same, set_scalar_arg_dtypes", "scale", [1.0], [None, None, np.float32]),
        ("two images", "copy", [], None),
    ]:
        kernels = [cl.Kernel(original, name), runtime.Kernel(lowered, name)]
        for kernel in kernels if dtypes else ():
            kernel.set_scalar_arg_dtypes(dtypes)
        callers = zip(
            [*kernels, getattr(glue, name)], [native_images, managed_images, managed_images], strict=True
        )
        launches = [partial(call, queue, (1, 1), None, *images, *values) for call, images in callers]
        base, *others = measure_microseconds(queue, launches)
        print(f"{title:<36}{base:>7.1f} us" + "".join(f"{t:>7.1f} us {t / base:>6.2f}x" for t in others))
        worst = max(worst, max(others) / base)
    return int(worst > MAX_RATIO)


if __name__ == "__main__":
    raise SystemExit(main())
