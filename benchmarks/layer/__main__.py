"""What `clport run` costs: for a launch that needs nothing, at darktable's start, and for its whole export.

python -m benchmarks.layer launch [--driver gpu] | start | export
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from tests.support import hosts, programs
from tests.support.programs import CLPORT_RUN
from tests.support.vendors import make_icd_environment

MEGAPIXELS_24 = (6000, 4000)


def benchmark_launch(directory: Path, driver: str) -> None:
    program = hosts.build_program(directory / "launches", "-O2", Path(__file__).with_name("launches.c"))
    ratios = []
    for launcher in (), CLPORT_RUN:
        printed = subprocess.check_output(
            [*launcher, program], env=os.environ | make_icd_environment(driver), text=True
        )
        direct, loaded = np.loadtxt(printed.splitlines()).T
        ratios.append(np.median(loaded / direct))
    print(
        f"{driver}: {np.median(direct):.2f} us in the driver; {ratios[0]:.3f} times that through the loader,"
    )
    print(f"and {ratios[1]:.3f} through the layer too: {ratios[1] / ratios[0]:.3f} times native")


def benchmark_darktable(directory: Path, size: tuple[int, int], rounds: int) -> None:
    """Alternate native runs on PoCL with lowered runs on PoCL without images. The first round fills the
    caches.
    """
    configurations = {
        "native": (make_icd_environment("pocl"), ()),
        "lowered": (make_icd_environment("no-images"), CLPORT_RUN),
    }
    seconds: dict[str, list[tuple[float, float]]] = {name: [] for name in configurations}
    for _ in range(1 + rounds):
        results = []
        for name, (variables, launcher) in configurations.items():
            (directory / name).mkdir(exist_ok=True)
            program_run = programs.run_darktable(directory / name, variables, launcher, size, size[0])
            seconds[name].append((program_run.seconds, program_run.cpu_seconds))
            results.append(program_run.result)
        np.testing.assert_allclose(*results, rtol=0, atol=1e-4)
    for column, clock in enumerate(("elapsed", "processor time")):
        native, lowered = (statistics.median(run[column] for run in runs[1:]) for runs in seconds.values())
        print(f"{clock}: {native:.2f} s natively; {lowered - native:+.2f} s, {lowered / native:.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["launch", "start", "export"])
    parser.add_argument("--driver", default="pocl")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        if arguments.what == "launch":
            benchmark_launch(Path(directory), arguments.driver)
        else:
            benchmark_darktable(
                Path(directory), *(((192, 128), 9) if arguments.what == "start" else (MEGAPIXELS_24, 1))
            )


if __name__ == "__main__":
    main()
