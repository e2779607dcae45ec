"""A lowered work_group_reduce_add, as a ratio to the best of two hand-written reductions.

python -m benchmarks.work_group_reduction [--driver pocl|intel|gpu]
"""

import click
import numpy as np
import pyopencl as cl

from clport import runtime
from tests.support.drivers import get_queue

MAX_RATIO = 1.2
PORTABLE = """
kernel void sum(global const float *in, global float *out) {
    float total = work_group_reduce_add(in[get_global_id(0)]);
    if (get_local_id(0) == 0) out[get_group_id(0)] = total;
}
"""
# The textbook's tree, for a size that is a power of two. Only the first work-item learns the result.
HANDWRITTEN = """
kernel void sum(global const float *in, global float *out) {
    local float values[GROUP];
    uint i = get_local_id(0);
    values[i] = in[get_global_id(0)];
    for (uint half_size = SIZE / 2; half_size > 0; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < half_size) values[i] += values[i + half_size];
    }
    if (i == 0) out[get_group_id(0)] = values[0];
}
"""


def measure_milliseconds(queue, kernels, values, group, rounds):
    """Return the fastest time of each of `kernels`. They are interleaved, and each must give NumPy's sums."""
    expected, best = values.reshape(-1, group).sum(axis=1), dict.fromkeys(kernels, np.inf)
    source = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    for name, kernel in [*kernels.items()] * rounds:
        sums = np.zeros_like(expected)
        out = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=sums)
        event = kernel(queue, values.shape, (group,), source, out)
        cl.enqueue_copy(queue, sums, out)
        if not np.array_equal(sums, expected):
            raise click.ClickException(f"{name} is wrong in groups of {group}")
        best[name] = min(best[name], (event.profile.end - event.profile.start) / 1e6)
    return best.values()


@click.command(help=__doc__)
@click.option("--driver", type=click.Choice(["pocl", "intel", "gpu"]), default="gpu")
@click.option("--rounds", default=10)
def main(driver, rounds):
    context = get_queue(driver).context
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    values = np.random.default_rng(0).integers(0, 16, 2 ** (26 if driver == "gpu" else 22)).astype(np.float32)
    lowered, worst = runtime.Program(context, PORTABLE, "cl1.2").build().sum, 0.0
    click.echo(f"{queue.device.name}; {values.size} floats; milliseconds")
    click.echo(f"{'group':>6}{'lowered':>10}{'fixed size':>12}{'any size':>10}{'ratio':>8}")
    for group in (64, 128, 256, 512, 1024):
        kernels = {"lowered": lowered} | {
            size: cl.Program(context, HANDWRITTEN).build([f"-DGROUP={group}", f"-DSIZE={size}"]).sum
            for size in ("GROUP", "get_local_size(0)")
        }
        lowered_time, fixed, flexible = measure_milliseconds(queue, kernels, values, group, rounds)
        worst = max(worst, ratio := lowered_time / min(fixed, flexible))
        click.echo(f"{group:>6}{lowered_time:>10.3f}{fixed:>12.3f}{flexible:>10.3f}{ratio:>8.2f}")
    raise SystemExit(int(driver == "gpu" and worst > MAX_RATIO))


if __name__ == "__main__":
    main()
