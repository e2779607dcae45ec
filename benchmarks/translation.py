"""How long translation takes, beside `clang -fsyntax-only` on the same files in the same run.

python -m benchmarks.translation [--against COMMAND] [darktable] [latency] [jobs] [scaling] [hashcat]

Without arguments it runs all but hashcat, which takes over an hour on two cores. COMMAND is another
release's `clport`, which then takes turns with this one on darktable.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

import clport
from tests.support import hashcat
from tests.support.corpora import get_kernel_directory, list_valid_kernels

CLPORT = [sys.executable, "-m", "clport"]
SMALL_KERNEL = Path(__file__).with_name("fifty_lines.cl")


class ResourceUsage(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    status: int

    def __str__(self):
        return f"{self.wall:.2f} s ({self.cpu:.2f} s of CPU), {self.megabytes:.0f} MB"


def measure_command(command, check=True):
    start = time.perf_counter()
    process = subprocess.Popen(
        [str(argument) for argument in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if check and status:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return ResourceUsage(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, status
    )


def measure_fastest_run(command, runs=3):
    return min(measure_command(command) for _ in range(runs))


def make_translate_command(source, out, *options):
    return [*CLPORT, "translate", source, "-o", out, "-t", "cl3.0-minimal", "-q", *options]


def benchmark_darktable(scratch, against=None):
    files = list_valid_kernels("darktable")
    check = [shutil.which("clang-15"), "-fsyntax-only", "-w", "-x", "cl"]
    out = scratch / "darktable"
    command = make_translate_command(get_kernel_directory("darktable"), out, "--no-verify", "-j", "1")

    def measure_cold_run(program):
        shutil.rmtree(out, ignore_errors=True)
        return measure_command([*program, *command[len(CLPORT) :], "--no-cache"])

    clang_seconds, other_seconds, usages = [], [], []
    for _ in range(3):
        clang_seconds.append(sum(measure_command([*check, path]).cpu for path in files))
        other_seconds += [measure_cold_run(shlex.split(against)).cpu] if against else []
        usages.append(measure_cold_run(CLPORT))
    cost = min(usages, key=lambda usage: usage.cpu)
    print(f"darktable, {len(files)} files: {cost}")
    for name, seconds in (("Clang", clang_seconds), (against, other_seconds)):
        if seconds:
            print(f"  {cost.cpu / min(seconds):.2f} times the {min(seconds):.2f} s of CPU that {name} takes")
    measure_command(command)
    print(f"darktable again, nothing changed: {measure_fastest_run(command)}")


def benchmark_latency(scratch):
    text = SMALL_KERNEL.read_text()
    times = []
    for _ in range(20):
        start = time.perf_counter()
        clport.translate(text, "cl3.0-minimal")
        times.append(time.perf_counter() - start)
    print(f"50 lines through the library, warm: {1000 * sorted(times)[10]:.1f} ms (median)")
    command = make_translate_command(SMALL_KERNEL, scratch / "small")
    print(f"50 lines through the command: {measure_fastest_run([*command, '--no-verify', '--no-cache'], 5)}")
    measure_command(command)
    print(f"50 lines again, verdicts reused: {measure_fastest_run(command, 5)}")
    print(f"--help: {measure_fastest_run([*CLPORT, '--help'], 5)}")


def benchmark_jobs(scratch):
    cores, source = os.cpu_count(), get_kernel_directory("darktable")
    costs = [
        measure_fastest_run(
            make_translate_command(source, scratch / f"j{n}", "--no-verify", "--no-cache", "-j", n)
        )
        for n in (1, cores)
    ]
    one, many = ({p.name: p.read_bytes() for p in (scratch / f"j{n}").iterdir()} for n in (1, cores))
    print(
        f"-j {cores}: {costs[0].wall / costs[1].wall:.2f} times as fast as -j 1; same output: {one == many}"
    )


READ = "read_imagef(in, (int2)({0}, 0)).x"
SHAPES = {
    "many kernels": lambda n: "".join(_make_kernel(f"out[0] = {READ.format(i)};", f"k{i}") for i in range(n)),
    "one huge function": lambda n: _make_kernel("".join(f"out[{i}] = {READ.format(i)};\n" for i in range(n))),
    "a long initialiser": lambda n: (
        f"constant float table[] = {{{', '.join(f'{i}.5f' for i in range(10 * n))}}};\n"
        + _make_kernel(f"out[0] = table[1] + {READ.format(0)};")
    ),
    "a long else-if chain": lambda n: _make_kernel(
        "\nelse ".join(f"if (out[1] == {i}) out[0] = {READ.format(i)};" for i in range(n))
    ),
}


def _make_kernel(body, name="k"):
    return f"kernel void {name}(read_only image2d_t in, global float *out) {{\n{body}\n}}\n"


def benchmark_scaling(_):
    """Time ten times the input through the warm library, as start-up cost would hide superlinear growth."""

    def measure_seconds(text):
        start = time.process_time()
        clport.translate(text, "cl3.0-minimal")
        return time.process_time() - start

    def measure_peak_memory(text):
        tracemalloc.start()
        clport.translate(text, "cl3.0-minimal")
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak_bytes

    for name, make_source in SHAPES.items():
        small, large = make_source(300), make_source(3_000)
        small_seconds, large_seconds = (min(map(measure_seconds, [text] * 3)) for text in (small, large))
        time_ratio = large_seconds / small_seconds
        memory_ratio = measure_peak_memory(large) / measure_peak_memory(small)
        print(f"ten times {name}: {time_ratio:.1f} times the time, {memory_ratio:.1f} times the memory")


def benchmark_hashcat(scratch):
    def translate(path):
        defines = [f"-D{name}={value}" for name, value in hashcat.get_host_defines(path).items()]
        options = ["--no-verify", "--no-cache", "--host", "none", *defines]
        cost = measure_command(make_translate_command(path, scratch / path.stem, *options), check=False)
        shutil.rmtree(scratch / path.stem, ignore_errors=True)
        print(f"{path.name}: {'refused' if cost.status else 'translated'} in {cost}", flush=True)
        return cost

    files = hashcat.list_kernels()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        costs = list(pool.map(translate, files))
    refused = [path.name for path, cost in zip(files, costs, strict=True) if cost.status]
    print(f"hashcat: {len(files) - len(refused)} of {len(files)} translated; refused: {refused}")
    print(f"{sum(c.cpu for c in costs):.0f} s of CPU, at most {max(c.megabytes for c in costs):.0f} MB")


BENCHMARKS = {
    "darktable": benchmark_darktable,
    "latency": benchmark_latency,
    "jobs": benchmark_jobs,
    "scaling": benchmark_scaling,
    "hashcat": benchmark_hashcat,
}


@click.command(help=__doc__)
@click.option("--against", metavar="COMMAND")
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
def main(against, names):
    parts = BENCHMARKS | {"darktable": partial(benchmark_darktable, against=against)}
    with tempfile.TemporaryDirectory() as directory:
        for name in names or list(BENCHMARKS)[:-1]:
            parts[name](Path(directory))


if __name__ == "__main__":
    main()
