"""The C and C++ sample programs give the original kernels' results under every lowering of images."""

from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

from clport.model import plan_format
from clport.model.plan import ImageStorage
from clport.project.output import manifest
from tests.support import hosts
from tests.support.cases import is_gpu
from tests.support.command import invoke_clport
from tests.support.drivers import parametrize_drivers

SAMPLE = Path(__file__).parents[2] / "samples/projects/cmake"
# The options, then the expected storages of the images that `blow` reads and writes.
LOWERINGS = {
    "buffer": ("-t cl1.2 --image-writes buffer", ImageStorage.NATIVE, ImageStorage.BUFFER),
    "array": ("-t cl1.2 --image-writes slices", ImageStorage.NATIVE, ImageStorage.ARRAY),
    "tiles": ("-t cl1.1 --image-writes slices", ImageStorage.NATIVE, ImageStorage.TILES),
    "sampler": ("-t full --without normalized-samplers", ImageStorage.NATIVE, ImageStorage.NATIVE),
    "no-images": ("-t cl3.0-minimal", ImageStorage.BUFFER, ImageStorage.BUFFER),
}
LANGUAGES = {"c": "gcc", "cpp": "g++"}


def compute_reference_field(queue):
    """Return the field that drift.c computes, using the untranslated kernels."""
    context, size = queue.context, (32, 16, 8)
    field = (np.arange(np.prod(size)) ** 2 % 101).astype(np.float32) / np.float32(100)
    grey = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
    smoke, scratch = (
        cl.create_image(context, cl.mem_flags.COPY_HOST_PTR, grey, size, hostbuf=field) for _ in "ab"
    )
    text = {path.name: path.read_text() for path in (SAMPLE / "kernels").iterdir()}
    source = text["diffuse.cl"].replace('#include "stencil.h"', text["stencil.h"]) + text["advect.cl"]
    program = cl.Program(context, source).build("-DRATE=0.125f")
    spread, blow = program.spread, program.blow
    edges = cl.Sampler(context, True, cl.addressing_mode.REPEAT, cl.filter_mode.LINEAR)
    for _ in range(5):
        spread(queue, size, None, smoke, scratch)
        blow(queue, size, None, scratch, edges, np.float32([1.25, -0.5, 0.25, 0]), smoke)
    cl.enqueue_copy(queue, field, smoke, origin=(0, 0, 0), region=size)
    return field


def translate_sample(output_directory, lowering):
    options, *storages = LOWERINGS[lowering]
    common = ["--host=c", "--host=cpp", "-DRATE=0.125f", "--no-verify", "-j1"]
    result = invoke_clport("translate", SAMPLE / "kernels", "-o", output_directory, *options.split(), *common)
    assert result.returncode == 0, result.stderr
    before, edges, _, after = (
        plan_format.decode_plan(manifest.read_manifest(output_directory)[0]["plan"]).kernels[0].parameters
    )
    assert [before.image.storage, after.image.storage] == storages
    assert edges.is_sampler_bitfield or lowering not in ("sampler", "no-images")


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize(
    "lowering",
    [
        pytest.param(name, marks=[pytest.mark.exhaustive] * (name in ("array", "sampler")))
        for name in LOWERINGS
    ],
)
def test_the_samples_give_the_originals_results_and_are_clean_under_sanitizers(tmp_path, lowering, queue):
    translate_sample(tmp_path, lowering)
    expected = compute_reference_field(queue)
    assert expected.std() > 0.01
    # Drivers leak and probe memory; the glue's own leaks are looked for on the fake driver.
    environment = hosts.find_device(queue).get_environment() | {
        "ASAN_OPTIONS": "detect_leaks=0:protect_shadow_gap=0:malloc_context_size=0"
    }
    for language, compiler in LANGUAGES.items():
        program = hosts.build_program(
            tmp_path / language, *hosts.SANITIZER_FLAGS, SAMPLE / f"drift.{language}", compiler=compiler
        )
        hosts.run_command(program, "0", tmp_path / "field", environment=environment)
        # A GPU's filter weights have 8 bits.
        tolerance = 6e-3 if is_gpu(queue) else 1e-6
        np.testing.assert_allclose(
            np.fromfile(tmp_path / "field", np.float32), expected, rtol=0, atol=tolerance
        )


@pytest.mark.parametrize("version", [110, pytest.param(120, marks=pytest.mark.exhaustive), 300])
@pytest.mark.parametrize("compiler", ["gcc", "g++", "clang-15", "clang++-15"])
def test_the_samples_compile_without_warnings(tmp_path, compiler, version):
    translate_sample(tmp_path, "no-images")
    source = SAMPLE / ("drift.cpp" if "++" in compiler else "drift.c")
    # Some of GCC's warnings come from its optimizer.
    depth = ["-O2", "-S", "-o", tmp_path / "drift.s"] if version == 300 else ["-fsyntax-only"]
    options = [*hosts.WARNING_FLAGS, f"-DCL_TARGET_OPENCL_VERSION={version}", "-I", tmp_path, *depth]
    assert hosts.run_compiler(compiler, *options, source) == ""
