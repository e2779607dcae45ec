"""Third-party programs are captured, and their kernels then verify without any hand-written option."""

import json

import pytest

from ..support import programs
from ..support.command import run_clport
from ..support.vendors import make_icd_environment


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("name", "min_kernel_count", "unverified"),
    # lkSparse reads a point, and replaces it after barriers that fence only local memory.
    # XaxpyBatched is never launched, and in half no valid inputs are inferred for it.
    [("ffmpeg", 16, []), ("opencv", 13, ["lkSparse"]), ("clblast", 20, ["XaxpyBatched"])],
    ids=["ffmpeg", "opencv", "clblast"],
)
def test_captured_kernels_verify_for_targets_without_fp64_or_images(
    tmp_path, name, min_kernel_count, unverified
):
    getattr(programs, name)(
        tmp_path, make_icd_environment("pocl"), (*programs.CLPORT_RUN, "--capture", "caught", "--")
    )
    targets = ("-t", "apple-m1", "-t", "amd-mi300")
    result = run_clport(
        "translate", "caught", "-o", "out", *targets, "--host=drop-in", "--json", cwd=tmp_path
    )
    assert result.returncode == 0, result.stderr
    kernels = [kernel for file in json.loads(result.stdout)["files"] for kernel in file["kernels"]]
    not_verified = [kernel for kernel in kernels if kernel["verdict"] != "verified"]
    print(f"{name}: {len(kernels) - len(not_verified)} of {len(kernels)} kernels are verified")
    assert len(kernels) >= min_kernel_count
    assert [(item["name"], item["verdict"]) for item in not_verified] == [
        (item, "unverified") for item in unverified
    ], not_verified
