"""Time each kernel in native float and double and in each lowering, as ratios of one run.

python -m benchmarks.precision [--driver gpu|pocl|intel]
"""

from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import pyopencl as cl

from clport.model.options import Options
from clport.targets import resolve_target
from clport.translation import translate_source
from tests.support.drivers import get_queue

SOURCE = Path(__file__).with_name("kernels.cl").read_text()
DTYPES = {"double": np.float64, "float": np.float32, "half": np.float16}
PRAGMAS = {"double": "cl_khr_fp64", "half": "cl_khr_fp16"}
ITEMS = {"triad": 2**26, "n_body": 2**20, "multiply_add": 2**20, "functions": 2**20}
DISTINCT_ITEMS = 2**18
ROUNDS = 5


class Configuration(NamedTuple):
    real: str
    lowering: str
    """exact or float; empty for the device's own arithmetic."""
    tolerance: float
    """Of the largest result, against native double."""


CONFIGURATIONS = {
    "double": Configuration("double", "", 0),
    "float": Configuration("float", "", 1e-4),
    "exact": Configuration("double", "exact", 1e-13),
    "--fp64 float": Configuration("double", "float", 1e-4),
    "half": Configuration("half", "exact", 0.2),
}
RATIOS = [("exact", "double"), ("exact", "float"), ("--fp64 float", "float"), ("half", "float")]


def build_program(context, configuration):
    pragma = (
        f"#pragma OPENCL EXTENSION {PRAGMAS[configuration.real]} : enable\n"
        if configuration.real in PRAGMAS
        else ""
    )
    text = f"{pragma}typedef {configuration.real} real;\n{SOURCE}"
    if configuration.lowering:
        text = translate_source(
            text, Options(resolve_target(["cl1.2"]), fp64=configuration.lowering)
        ).standalone
    return cl.Program(context, text).build()


def create_tiled_buffer(queue, array, items):
    """Return a buffer of `items` elements, filled with copies of `array`."""
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, items * array.itemsize)
    source = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)
    for offset in range(0, buffer.size, array.nbytes):
        cl.enqueue_copy(queue, buffer, source, dst_offset=offset, byte_count=array.nbytes)
    return buffer


def time_kernel(queue, kernel, inputs, items):
    """Return the fastest time of `kernel` in seconds, and the first elements of its result."""
    out = np.zeros_like(inputs[0])
    buffers = [create_tiled_buffer(queue, array, items) for array in (out, *inputs)]
    events = [kernel(queue, (items,), (256,), *buffers) for _ in range(ROUNDS)]
    cl.enqueue_copy(queue, out, buffers[0])
    return min(event.profile.end - event.profile.start for event in events) * 1e-9, out


def time_configurations(queue, programs, name, items):
    inputs = np.random.default_rng(0).uniform(-0.9, 0.9, (2, min(items, DISTINCT_ITEMS)))
    times, results = {}, {}
    for label, configuration in CONFIGURATIONS.items():
        kernel = cl.Kernel(programs[label], name)
        times[label], results[label] = time_kernel(
            queue, kernel, inputs.astype(DTYPES[configuration.real]), items
        )
        error = np.abs(results[label] - results["double"]).max() / np.abs(results["double"]).max()
        if not error <= configuration.tolerance:
            raise click.ClickException(f"{name}: {label} is {error:.2g} from native double")
    return times


def format_line(name, cells):
    return f"{name:<14}" + "".join(f"{cell:>14}" for cell in cells)


@click.command(help=__doc__)
@click.option("--driver", type=click.Choice(["gpu", "pocl", "intel"]), default="gpu")
def main(driver):
    context = get_queue(driver).context
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    programs = {
        label: build_program(context, configuration) for label, configuration in CONFIGURATIONS.items()
    }
    click.echo(queue.device.name)
    click.echo(format_line("", [*CONFIGURATIONS, *(f"{top} /" for top, _ in RATIOS)]))
    click.echo(format_line("", ["ms"] * len(CONFIGURATIONS) + [bottom for _, bottom in RATIOS]))
    for name, items in ITEMS.items():
        times = time_configurations(queue, programs, name, items if driver == "gpu" else items // 256)
        cells = [f"{seconds * 1e3:.3f}" for seconds in times.values()]
        click.echo(format_line(name, cells + [f"{times[top] / times[bottom]:.2f}" for top, bottom in RATIOS]))


if __name__ == "__main__":
    main()
