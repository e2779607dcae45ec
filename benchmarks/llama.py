"""How many of llama.cpp's kernel files translate for a target, and why the others do not.

python -m benchmarks.llama [FILE]...

Each file gets the first options that ggml-opencl.cpp builds it with, and the table that it puts in front.
An output counts only if a strict Clang accepts it.
"""

import re
import sys
import time
from collections import Counter

import clport
from clport.diagnostics import Severity
from tests.support.clang import assert_strictly_valid
from tests.support.corpora import get_kernel_directory

TARGET = "apple-m1"
COMMON_OPTIONS = (
    "-cl-std=CL3.0 -cl-mad-enable -cl-unsafe-math-optimizations -cl-finite-math-only -cl-fast-relaxed-math"
)
ENABLE_3D_WRITES = ("-Xclang", "-cl-ext=+cl_khr_3d_image_writes")
"""What the target has beyond OpenCL C 1.2."""
DEFINES_BY_PREFIX = {
    "flash_attn": "-DDK=64 -DDV=64 -DBLOCK_M=64 -DBLOCK_N=32 -DFA_SG=32 -DFA_K_LDS_T",
    "gemv_noshuffle": "-DSIMDGROUP_WIDTH=64",
    "gemv_noshuffle_q4_0_f32_spec": "-DLINE_STRIDE_A=2048 -DBLOCK_STRIDE_A=16384",
    "gemm_moe_q8_1_dp4a": "-DMOE_QT=80",
    "gated_delta_net": "-DS_V=64 -DKDA=0 -DSUBGROUP_SIZE=32 -DLANES_PER_COLUMN=8 -DCOLS_PER_LANE_GROUP=1",
    "top_k_mask": "-DMASK_F16=1",
    "fwht": "-DSRC_TYPE=float",
    "dsv4_hc": "-DHC_VEC=1",
}
"""Build options by the prefix of a file's name."""


def read_source(path):
    quantization = re.search(r"_(iq\d_[a-z]+)_", path.name.replace("iq1_m", "iq1_s"))
    table = path.with_name(f"{quantization[1]}_grid.cl") if quantization else None
    return (table.read_text() if table and table.exists() else "") + path.read_text()


def get_build_options(path):
    """Return the build options of the file `path`, with `-cl-std` first."""
    return " ".join(
        [
            COMMON_OPTIONS,
            *(defines for prefix, defines in DEFINES_BY_PREFIX.items() if path.name.startswith(prefix)),
        ]
    ).split()


def main(names):
    directory, causes = get_kernel_directory("llama.cpp"), Counter()
    paths = [directory / name for name in names] or sorted(directory.glob("*.cl"))
    for path in paths:
        start = time.process_time()
        try:
            result = clport.translate(
                read_source(path), TARGET, name=path.name, options=" ".join(get_build_options(path))
            )
            assert_strictly_valid(result.standalone, "cl1.2", *ENABLE_3D_WRITES, *get_build_options(path)[1:])
            sizes = sorted({kernel.sub_group_size for kernel in result.kernels} - {0})
            outcome = f"{len(result.kernels)} kernels, sub-groups of {sizes}"
        except AssertionError as rejection:
            outcome = f"rejected by Clang: {str(rejection)[:200]}"
            causes["rejected by Clang"] += 1
        except clport.TranslationError as refusal:
            error = next(
                diagnostic for diagnostic in refusal.diagnostics if diagnostic.severity is Severity.ERROR
            )
            outcome = f"refused at line {error.line}, {error.code}: {error.message}"
            causes[error.code] += 1
        print(f"{path.name} ({time.process_time() - start:.1f} s): {outcome}", flush=True)
    print(f"{len(paths) - causes.total()} of {len(paths)} files translate for {TARGET}")
    for code, count in causes.most_common():
        print(f"{count} {code}")


if __name__ == "__main__":
    main(sys.argv[1:])
