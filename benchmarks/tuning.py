"""What `clport tune` gains over native images on the kernel benchmark's own kernels.

python -m benchmarks.tuning [DEVICE]
"""

import statistics
import sys

import clport
from clport.tuning import tune
from clport.verification.verifier import Job

from .kernels.workloads import IMAGE_KERNELS

if __name__ == "__main__":
    device = sys.argv[1] if len(sys.argv) > 1 else None
    tuned = tune(
        Job(clport.translate(IMAGE_KERNELS, f"device:{device}" if device else "device")), device=device
    )
    ratios = [found.seconds[1] / found.seconds[0] if found.seconds else 1.0 for found in tuned.findings]
    print(f"{tuned.describe()}\ngeometric mean: {statistics.geometric_mean(ratios):.2f}")
