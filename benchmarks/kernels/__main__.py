"""Run every workload in every variant, check the results, and print the times as ratios within one run.

python -m benchmarks.kernels [--driver pocl|intel|gpu] [--only WORD] [--json FILE]
"""

import json
import statistics
import time
from pathlib import Path

import click

from tests.support.drivers import get_queue

from .variants import Handwritten, Lowered, Variant, WritesToBuffer, WritesToSlices, count_differences
from .workloads import iter_workloads

SIZES = {"gpu": (4096, 512), "pocl": (1024, 128), "intel": (1024, 128)}
MIN_SAMPLE_SECONDS = 0.01
HARDWARE_FILTER_ERROR = 1e-2
ROUNDING_ERROR = 5e-4
"""Between neighbours that differ by 1, a coordinate of 4096 is only this exact."""


def select_variants(workload):
    variants = {"native": Variant, "lowered": Lowered, "by hand": Handwritten}
    outputs = [workload.arguments[index] for index in workload.outputs]
    if any(output.is_image and len(output.size) == 3 for output in outputs):
        variants |= {"3D writes to a buffer": WritesToBuffer, "3D writes to slices": WritesToSlices}
    return variants


def check_results(queue, workload, variants):
    """Raise ClickException unless all `variants` compute what the hand-written kernel does."""
    expected = variants["by hand"].compute_results()
    for name in variants.keys() - {"by hand"}:
        tolerance = HARDWARE_FILTER_ERROR if workload.filtered and name != "lowered" else ROUNDING_ERROR
        for index, actual, expected_output in zip(
            workload.outputs, variants[name].compute_results(), expected, strict=True
        ):
            if count := count_differences(
                queue, actual, expected_output, workload.arguments[index], tolerance
            ):
                raise click.ClickException(f"{workload.name}, {name}: {count} values are wrong")


def measure_sample(variant, repeats, clock):
    """Return the seconds of one run of `variant`, including every launch and copy."""
    start = clock()
    for _ in range(repeats):
        variant.enqueue()
    variant.queue.finish()
    return (clock() - start) / repeats


def measure_variants(variants, rounds, clock):
    """Return the fastest time of each of `variants`. They are interleaved, so that load affects all
    equally.
    """
    repeats = {
        name: 1 + int(MIN_SAMPLE_SECONDS / measure_sample(variant, 1, clock))
        for name, variant in variants.items()
    }
    samples = [
        {name: measure_sample(v, repeats[name], clock) for name, v in variants.items()} for _ in range(rounds)
    ]
    return {name: min(sample[name] for sample in samples) for name in variants}


def format_row(name, times):
    native, lowered, by_hand, *others = times.values()
    cells = [f"{seconds * 1e3:.3f}" for seconds in (native, lowered, by_hand)]
    cells += [f"{ratio:.2f}" for ratio in (lowered / native, lowered / by_hand)]
    return format_line(name, *cells, *(f"{seconds / native:.2f}" for seconds in others))


def format_line(name, *cells):
    return f"{name:<20}" + "".join(f"{cell:>12}" for cell in cells)


@click.command(help=__doc__)
@click.option("--driver", type=click.Choice(list(SIZES)), default="pocl")
@click.option("--only", default="", help="Run the workloads whose name contains this.")
@click.option("--rounds", default=5)
@click.option("--cpu-time", is_flag=True, help="For a CPU driver on a busy machine.")
@click.option("--json", "json_file", type=click.Path(path_type=Path), help="Also write the seconds here.")
def main(driver, only, rounds, cpu_time, json_file):
    queue, (side, edge), results = get_queue(driver), SIZES[driver], {}
    click.echo(f"{queue.device.name}; pictures of {side}^2, volumes of {edge}^3")
    click.echo(
        format_line(
            "", "native", "lowered", "by hand", "lowered /", "lowered /", "3D buffer /", "3D slices /"
        )
    )
    click.echo(format_line("", "ms", "ms", "ms", "native", "by hand", "native", "native"))
    memory = 0
    for workload in iter_workloads(side, edge):
        if only in workload.name:
            variants = {name: variant(queue, workload) for name, variant in select_variants(workload).items()}
            check_results(queue, workload, variants)
            results[workload.name] = measure_variants(
                variants, rounds, time.process_time if cpu_time else time.perf_counter
            )
            memory = max(memory, variants["lowered"].get_memory_ratio())
            click.echo(format_row(workload.name, results[workload.name]))
    means = [
        statistics.geometric_mean(times["lowered"] / times[base] for times in results.values())
        for base in ("native", "by hand")
    ]
    click.echo(format_line("geometric mean", "", "", "", *(f"{mean:.2f}" for mean in means)))
    click.echo(f"lowered images take at most {memory:.2f} times the bytes of their pixels")
    if json_file:
        json_file.write_text(json.dumps({"device": queue.device.name, "seconds": results}, indent=2))


if __name__ == "__main__":
    main()
