"""Guarded accesses at addresses that turn out aligned, as a ratio to the author's unguarded ones.

python -m benchmarks.wide_accesses [--driver pocl|intel|gpu]
"""

import click
import numpy as np
import pyopencl as cl

from clport import runtime
from tests.support.drivers import get_queue

MAX_RATIO = 1.05
SOURCE = """
#define ARGUMENTS global const float *in, global float *out, int offset
kernel void copy_vectors(ARGUMENTS) {
    size_t at = 4 * get_global_id(0) + offset;
    *(global float4 *)(out + at) = 2 * *(global const float4 *)(in + at);
}
kernel void scalars_at_byte_offsets(ARGUMENTS) {
    global const float *from = (global const float *)((global const char *)in + offset);
    global float *to = (global float *)((global char *)out + offset);
    for (size_t at = get_global_id(0); at < 4 * get_global_size(0); at += get_global_size(0))
        to[at] = 2 * from[at];
}
kernel void sum_of_cached_vectors(ARGUMENTS) {
    global const float4 *from = (global const float4 *)(in + offset);
    float4 sum = 0;
    for (int i = 0; i < 32; i++)
        sum += from[get_local_id(0) + 64 * i];
    ((global float4 *)out)[get_global_id(0)] = sum;
}
"""


def measure_milliseconds(queue, kernels, values, rounds):
    """Return the fastest time of each of `kernels`. They are interleaved, and must give equal results."""
    source = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    outputs = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values) for _ in kernels]
    best = np.full(len(kernels), np.inf)
    for index in [*range(len(kernels))] * rounds:
        event = kernels[index](queue, (values.size // 4,), (64,), source, outputs[index], np.int32(0))
        event.wait()
        best[index] = min(best[index], (event.profile.end - event.profile.start) / 1e6)
    results = [np.empty_like(values) for _ in kernels]
    for result, output in zip(results, outputs, strict=True):
        cl.enqueue_copy(queue, result, output)
    if not np.array_equal(*results):
        raise click.ClickException("the guarded kernel gives other results")
    return best


@click.command(help=__doc__)
@click.option("--driver", type=click.Choice(["pocl", "intel", "gpu"]), default="gpu")
@click.option("--rounds", default=20)
def main(driver, rounds):
    context = get_queue(driver).context
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    values = np.random.default_rng(0).integers(0, 16, 2 ** (26 if driver == "gpu" else 20)).astype(np.float32)
    programs = cl.Program(context, SOURCE).build(), runtime.Program(context, SOURCE).build()
    click.echo(f"{queue.device.name}; {values.size} floats; milliseconds")
    click.echo(f"{'kernel':<26}{'original':>10}{'guarded':>10}{'ratio':>8}")
    worst = 0.0
    for name in sorted(programs[0].kernel_names.split(";")):
        original, guarded = measure_milliseconds(
            queue, [getattr(program, name) for program in programs], values, rounds
        )
        worst = max(worst, guarded / original)
        click.echo(f"{name:<26}{original:>10.3f}{guarded:>10.3f}{guarded / original:>8.2f}")
    raise SystemExit(int(driver == "gpu" and worst > MAX_RATIO))


if __name__ == "__main__":
    main()
