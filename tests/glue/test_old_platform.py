"""Test the C glue, compiled against new headers, on a fake OpenCL 1.1 driver. Every run is checked
for leaks.
"""

import math
import random
import re
from pathlib import Path

import pytest

from clport.model.plan import (
    GlobalsBuffer,
    ImageAccess,
    ImageStorage,
    ImplicitArgument,
    ImplicitArgumentRole,
    Kernel,
    MacroConstraint,
    Parameter,
    ParameterKind,
    Plan,
)
from tests.glue.handwritten import BUFFER_IMAGE_PARAMETERS, LAYOUT, make_image_parameter
from tests.support import hosts

PROGRAMS = Path(__file__).with_name("programs")

OLD = Plan(
    (
        Kernel("tiled", (make_image_parameter("out", ImageAccess.WRITE, ImageStorage.TILES),), (LAYOUT,)),
        Kernel(
            "native",
            (
                make_image_parameter("in", ImageAccess.READ, ImageStorage.NATIVE),
                Parameter("s", ParameterKind.SAMPLER, "sampler_t"),
            ),
        ),
        Kernel("layered", (make_image_parameter("in", ImageAccess.READ, ImageStorage.NATIVE, "2d_array"),)),
        Kernel(
            "buffered", BUFFER_IMAGE_PARAMETERS, (LAYOUT, ImplicitArgument(ImplicitArgumentRole.LAYOUT, 1))
        ),
        Kernel(
            "conflicting",
            (
                make_image_parameter("a", ImageAccess.WRITE, ImageStorage.BUFFER),
                make_image_parameter("b", ImageAccess.WRITE, ImageStorage.TILES),
            ),
        ),
        Kernel(
            "collective",
            (Parameter("tile", ParameterKind.LOCAL, "local int *"),),
            (
                ImplicitArgument(ImplicitArgumentRole.SCRATCH, size=8),
                ImplicitArgument(ImplicitArgumentRole.GLOBALS),
            ),
        ),
        Kernel("fixed", (), group_size=(8, 4, 1), output_name="clport_elsewhere"),
        Kernel("record", (Parameter("settings", ParameterKind.VALUE, "struct settings", size=12),)),
    ),
    defines=(("T", "unsigned int"), ("ON", "1"), ("F(a)", "a * 2"), ("RADIUS", "2")),
    macro_constraints=(
        MacroConstraint("T", "unsigned int"),
        MacroConstraint("ON", "1"),
        MacroConstraint("F", "a * 2"),
        MacroConstraint("FAST", None),
        MacroConstraint("HOOK(x)", "(x)"),
        MacroConstraint("-cl-single-precision-constant", None),
    ),
    build_options=("-cl-std=CL1.1",),
    required_features=("images",),
    globals=GlobalsBuffer(64, "clport_initialize"),
)
SOURCE = "tiled native layered buffered conflicting collective clport_elsewhere record clport_initialize"


@pytest.fixture(scope="module")
def run_scenario(tmp_path_factory):
    directory = tmp_path_factory.mktemp("old")
    driver = directory / "libfake.so"
    hosts.run_compiler(
        "gcc", *hosts.SANITIZER_FLAGS, "-shared", "-fPIC", PROGRAMS / "fake_driver.c", "-o", driver
    )
    hosts.write_glue(directory, hosts.make_fake_translation("old.cl", SOURCE, OLD), "c")
    hosts.write_glue(
        directory,
        hosts.make_fake_translation(
            "demanding.cl", "", Plan((), required_features=("images", "fp16", "fp64"))
        ),
        "c",
    )
    program = hosts.build_program(
        directory / "old",
        *hosts.SANITIZER_FLAGS,
        "-DCL_TARGET_OPENCL_VERSION=300",
        PROGRAMS / "old_platform.c",
    )

    # The Khronos loader accepts only a directory of .icd files in OCL_ICD_VENDORS.
    (directory / "fake.icd").write_text(f"{driver}\n")
    # That loader also never frees its list of vendors.
    suppressions = directory / "leaks.supp"
    suppressions.write_text("leak:khrIcdVendorAdd\n")

    def run_scenario(*arguments, with_build=False, **environment):
        loader = {
            "OCL_ICD_VENDORS": str(directory),
            "OCL_ICD_PLATFORM_SORT": "none",
            "LSAN_OPTIONS": f"suppressions={suppressions}:print_suppressions=0",
        }
        log = hosts.run_command(program, *arguments, environment=loader | environment)
        assert "live objects 0\n" in log, log
        return log if with_build else log.rpartition("ready\n")[2]

    return run_scenario


def find_errors(log):
    return re.findall(r"^error: (.*)", log, re.MULTILINE)


def test_a_deep_float_volume_is_created_through_the_old_entry_points(run_scenario):
    log = run_scenario("volume")
    assert not find_errors(log)
    assert "clCreateImage3D 16 16 1024\n" in log
    assert "clCreateImage2D 32 8192\n" in log
    assert "layout 16 16 1024 10B010DE 16 16 2\n" in log
    assert log.count("clCreateSampler") == 1
    assert "pixels survive" in log


def test_a_chain_copies_nothing_and_builds_one_variant(run_scenario):
    log = run_scenario("chain", with_build=True)
    assert log.count("clEnqueueNDRangeKernel\n") == 10
    assert "copy" not in log
    assert re.findall(r"clBuildProgram (.*)", log) == ["[-cl-std=CL1.1 -DCLPORT_FORMAT=0x10B010DE]"]
    assert re.findall(r"clCreateBuffer (.*)", log) == ["64", "256"], "the variables, and one image"
    assert "pixels survive" in log


@pytest.mark.exhaustive
@pytest.mark.ci
def test_every_driver_failure_is_reported_without_leaks(run_scenario):
    log = run_scenario("everything")
    assert "pixels survive" in log
    calls = int(re.search(r"fallible calls (\d+)", log)[1])
    assert calls > 50
    logs = [run_scenario("everything", FAKE_FAIL_AT=str(number)) for number in range(1, calls + 1)]
    assert all(map(find_errors, logs))
    assert sum("The build log of Old card:\nthe fake compiler objects" in log for log in logs) >= 1
    assert not any("pixels differ" in log for log in logs)


def test_errors_name_invalid_arguments_and_limits(run_scenario):
    expected = [
        "in: on Old card: a 3D image of 4 x 4 x 4096 is past the device's largest depth, 2048",
        "a 2D image of 16384 x 8192 x 1 is past the device's largest width, 8192",
        "the image's 536870912 bytes are past the device's limit for a buffer",
        "a 2D array image needs OpenCL 1.2",
        "argument out: it takes a 3D image, not a 2D array image",
        "argument s: a sampler takes a CL_ADDRESS_ mode, then a CL_FILTER_ mode",
        "argument b: a writes the same image",
        "2 pixels from 3 do not lie within the 4 of the image's axis 1",
        "a 2D image cannot be 4 x 4 x 0",
        "argument out: the image was not created",
        "a 3D image cannot be 2147483647 x 2147483647 x 2147483647",
        "is not an image format",
        "(CL_IMAGE_FORMAT_NOT_SUPPORTED, -10)",
        "the global size is 256 x 2 and the local size 128 x 1; the kernel's groups hold at most 96",
        "argument settings: it has 12 bytes on the device, not 4",
    ]
    for fragment, message in zip(expected, find_errors(run_scenario("mistakes")), strict=True):
        assert fragment in message


def test_error_names_device_and_missing_features(run_scenario):
    log = run_scenario("demand")
    assert "demanding.cl: Old card lacks fp64, fp16, which this output still needs" in find_errors(log)[0]
    assert "0: Fake: Old card, which lacks fp64, fp16" in log
    assert "old.cl: Old card lacks images" in run_scenario("none", FAKE_NO_IMAGES="1")


def test_selectors_skip_a_platform_without_devices(run_scenario):
    expected = {
        "": True,
        "gpu": True,
        "0": True,
        "OLD c": True,
        "fake": True,
        "cpu": False,
        "1": False,
        "Empty": False,
    }
    results = re.findall(r".*selected", run_scenario("select", *expected))
    assert dict(zip(expected, (result == "selected" for result in results), strict=True)) == expected


def test_a_chosen_local_size_divides_the_global_size_and_respects_every_limit(run_scenario):
    generator = random.Random(0)
    requests = [
        (*(generator.randint(1, 300) for _ in "xyz"), generator.choice([0, 7, 64, 4096])) for _ in range(200)
    ]
    requests.append((128, 30, 8, 0))
    log = run_scenario("groups", *(number for request in requests for number in request))
    launches = re.findall(r"local memory (\d+)\nclEnqueueNDRangeKernel (.*)", log)
    for (*global_size, limit), (scratch, group) in zip(requests, launches, strict=True):
        local_size = list(map(int, group.split()))
        assert all(extent % size == 0 for extent, size in zip(global_size, local_size, strict=True))
        assert all(size <= maximum for size, maximum in zip(local_size, (64, 64, 4), strict=True))
        assert math.prod(local_size) <= min(96, limit or 96)
        assert int(scratch) == 8 * math.prod(local_size)
    assert launches[-1][1] == "64 1 1"
    assert "clEnqueueNDRangeKernel 8 4\n" in log, "the required size is the default"


def test_constrained_macros_are_compared_as_text(run_scenario):
    accepted = [
        "-DRADIUS=7 -DFASTER -DTT=1",
        '-DT="unsigned  int" -D ON',
        '"-DT=unsigned int" -DON=1 -DF(a)=a*2',
        "-DHOOK(x)=(x)",
        "-DT=float -DT=unsigned\\ int -UFAST",
    ]
    assert run_scenario("build", *accepted).count("built") == len(accepted)
    rejected = {
        "-DT=float": "translated for -DT=unsigned int; translate it again with -DT=float",
        "-D T=unsigned": "-DT=unsigned (",
        "-DON=": "-DON=1;",
        "-DON=11": "-DON=1;",
        "-UON": "again with -UON",
        "-DF(b)=a*2": "-DF(a)=a * 2;",
        "-w -DFAST": "translated without FAST",
        "-DHOOK(x)=-x": "-DHOOK(x)=(x);",
        "-w -cl-single-precision-constant": "translated without -cl-single-precision-constant",
    }
    log = run_scenario("build", *rejected)
    assert "clBuildProgram" not in log
    for fragment, message in zip(rejected.values(), find_errors(log), strict=True):
        assert fragment in message


def test_the_plans_standard_replaces_the_callers(run_scenario):
    log = run_scenario("build", "-cl-std=CL2.0  -cl-mad-enable")
    assert "clBuildProgram [-cl-mad-enable -cl-std=CL1.1 -D" in log
