"""The OpenCL drivers that tests run on, all loaded into the test process."""

import ctypes.util
import os
import sys
import tempfile
from functools import cache
from pathlib import Path
from unittest import mock

import pytest

_SYSTEM_VENDORS = Path("/etc/OpenCL/vendors")
_PLATFORMS = {
    "intel": ("Intel", "the extra clport[cpu]"),
    "pocl": ("Portable Computing Language", "the package pocl-opencl-icd"),
    "rusticl": ("rusticl", "the package mesa-opencl-icd"),
    "gpu": ("NVIDIA", "an NVIDIA GPU"),
}


def report_missing_dependency(dependency):
    """Skip for want of something that CI installs; there, fail instead."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI must provide {dependency}")
    pytest.skip(f"needs {dependency}")


@cache
def _load_platforms():
    """Return each platform of the installed drivers, paired with its devices."""
    import pyopencl as cl

    libraries = [
        icd.read_text().strip() for name in ("pocl", "rusticl") for icd in _SYSTEM_VENDORS.glob(f"{name}.icd")
    ]
    libraries += [str(path) for path in Path(sys.prefix, "lib").glob("libintelocl.so")]
    libraries += filter(None, [ctypes.util.find_library("nvidia-opencl")])
    with tempfile.TemporaryDirectory() as vendors:
        for index, library in enumerate(libraries):
            Path(vendors, f"{index}.icd").write_text(f"{library}\n")
        with mock.patch.dict(os.environ, OCL_ICD_VENDORS=vendors, RUSTICL_ENABLE="llvmpipe"):
            try:
                return [(platform, platform.get_devices()) for platform in cl.get_platforms()]
            except cl.Error:
                return []


@cache
def _get_context(driver):
    """Return a context on `driver`. It is cached because Intel's queues do not keep their context alive."""
    import pyopencl as cl

    name, provider = _PLATFORMS[driver]
    for platform, devices in _load_platforms():
        if name in platform.name and devices:
            return cl.Context(devices[:1])
    if driver == "gpu":
        pytest.skip(f"needs {provider}")
    return report_missing_dependency(provider)


@cache
def get_queue(driver):
    """Return the shared queue on `driver`: intel, pocl, rusticl or gpu."""
    import pyopencl as cl

    return cl.CommandQueue(_get_context(driver))


def parametrize_drivers(*drivers):
    """Parametrize the fixture `queue` of a test over `drivers`."""
    cases = [pytest.param(name, marks=[pytest.mark.gpu] if name == "gpu" else []) for name in drivers]
    return pytest.mark.parametrize("queue", cases, indirect=True)
