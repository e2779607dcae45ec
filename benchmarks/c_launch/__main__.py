"""What a launch through the C glue costs the calling thread, as a ratio to a hand-written launch."""

import argparse
import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import clport
from clport.targets.discovery import select_device
from clport.verification.execution.hosts import compiler

HERE = Path(__file__).parent
MAX_RATIO = 1.2
# The columns of launches.c: by hand, and through the glue.
CASES = {"buffers": (0, 1), "plain images, not lowered": (2, 3), "image handles, lowered to buffers": (4, 5)}
# For information: the driver itself takes longer over a kernel with two more arguments.
AGAINST_ORIGINAL = {"the same, against the original": (2, 5)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device")
    device = select_device(parser.parse_args().device)
    os.environ.setdefault("CFLAGS", "-O2")
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        for stem, target in (("native", "full"), ("lowered", "cl3.0-minimal")):
            translation = replace(clport.translate(HERE / "kernels.cl", target=target), name=f"{stem}.cl")
            (directory / f"{stem}_cl.h").write_text(translation.glue("c"), encoding="utf-8")
        compiler.compile_program("c", HERE / "launches.c", directory, directory / "launches")
        printed = subprocess.check_output(
            directory / "launches", env=os.environ | device.get_environment(), text=True
        )
    times = np.loadtxt(printed.splitlines())

    print(f"{device.label}\n{'arguments':<36}{'by hand':>10}{'glue':>10}")
    worst = 0.0
    for title, (by_hand, through_glue) in (CASES | AGAINST_ORIGINAL).items():
        base, glue_time = np.median(times[:, by_hand]), np.median(times[:, through_glue])
        print(f"{title:<36}{base:>7.2f} us{glue_time:>7.2f} us{glue_time / base:>7.2f}x")
        worst = max(worst, glue_time / base if title in CASES else 0)
    return int(worst > MAX_RATIO)


if __name__ == "__main__":
    raise SystemExit(main())
