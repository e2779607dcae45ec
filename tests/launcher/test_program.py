"""Test build options, format specializations, and the implicit arguments other than layouts."""

import itertools
import struct
from dataclasses import replace

import numpy as np
import pyopencl as cl
import pytest

from clport import launcher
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

from ..support.drivers import parametrize_drivers
from .handwritten import R_FLOAT, make_image_parameter

OUT = Parameter("out", ParameterKind.BUFFER, "global int *")
RGBA_FLOAT = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)


def run_and_read_ints(queue, kernel, *arguments, size=(1,), local=None, count=1):
    """Launch `kernel` with an output buffer followed by `arguments`, and return the `count` ints that it
    wrote.
    """
    out, result = cl.Buffer(queue.context, 0, 4 * count), np.empty(count, np.int32)
    kernel(queue, size, local, out, *arguments)
    cl.enqueue_copy(queue, result, out)
    return result.tolist()


@pytest.fixture
def builds(monkeypatch):
    """The options of each build that reaches PyOpenCL."""
    recorded_options, build = [], cl.Program.build
    monkeypatch.setattr(
        cl.Program, "build", lambda self, *args: recorded_options.append(args[0]) or build(self, *args)
    )
    return recorded_options


@pytest.mark.parametrize(
    "options",
    [
        '-DA -D B=2 -D"C=a + b" -DF(x)=x -DG -UG -I "my dir" -w -cl-std=CL1.2',
        ["-D A", "-D", "B=2", '-D C="a + b"', "-DF(x)=x -DG -U G", b'-I"my dir"', "-w", "-cl-std=CL1.2"],
    ],
)
def test_parses_options_from_string_or_list(options):
    defines = {"A": "1", "B": "2", "C": "a + b", "F(x)": "x"}
    expected = launcher.BuildOptions(defines, ["G"], ["my dir"], "CL1.2", ["-w"])
    assert launcher.BuildOptions.parse(options) == expected


@parametrize_drivers("pocl", "gpu")
def test_defines_are_defaults_and_macro_constraints_are_enforced(queue):
    source = "kernel void k(global int *out) { out[0] = (T)A + F(1); out[1] = __LINE__; }"
    defines = ("A", "1"), ("F(x)", "(x + 10)"), ("T", "unsigned int")
    plan = Plan(
        (Kernel("k", (OUT,)),), defines, (MacroConstraint("T", "unsigned int"), MacroConstraint("WIDE", None))
    )
    program = launcher.LoweredProgram(queue.context, source, plan)
    assert run_and_read_ints(queue, program.build().get_kernel("k"), count=2) == [12, 1]
    assert run_and_read_ints(queue, program.build('-DA=5 "-DT=unsigned  int"').get_kernel("k"), count=2) == [
        16,
        1,
    ]
    for options, message in [
        ("-DT=float", "as 'float'"),
        ("-UT", "it undefined"),
        ("-DWIDE", "WIDE undefined"),
    ]:
        with pytest.raises(cl.LogicError, match=message):
            program.build(options)


@parametrize_drivers("pocl")
def test_plan_overrides_std_and_unsupported_std_is_dropped(queue, builds):
    source, plan = (
        "kernel void k(global int *out) { *out = __OPENCL_C_VERSION__; }",
        Plan((Kernel("k", (OUT,)),)),
    )
    demanding = launcher.LoweredProgram(
        queue.context, source, replace(plan, build_options=("-cl-std=CL1.1",))
    )
    assert run_and_read_ints(queue, demanding.build("-cl-std=CL1.2").get_kernel("k")) == [110]
    for std in "CL1.2", "CL2.0":
        launcher.LoweredProgram(queue.context, source, plan).build(f"-cl-std={std}")
    assert builds[1:] == [["-cl-std=CL1.2"], []]


FORMATS_SOURCE = """
#ifndef CLPORT_FORMAT
#define CLPORT_FORMAT 0
#endif
#ifndef FIRST
#define FIRST 0
#define SECOND 0
#endif
kernel void k(global int *out, global char *a, global char *b, int8 at_a, int8 at_b) {
    vstore4((int4)(CLPORT_FORMAT, FIRST, SECOND, at_b.s3), 0, out);
}
"""
FORMATS_PLAN = Plan(
    (
        Kernel(
            "k",
            (
                OUT,
                *(
                    make_image_parameter(m, ImageAccess.READ, ImageStorage.BUFFER, "2d", m)
                    for m in ("FIRST", "SECOND")
                ),
            ),
            (
                ImplicitArgument(ImplicitArgumentRole.LAYOUT, 1),
                ImplicitArgument(ImplicitArgumentRole.LAYOUT, 2),
            ),
        ),
    )
)


def test_builds_once_for_each_set_of_formats(queue, builds):
    kernel = launcher.LoweredProgram(queue.context, FORMATS_SOURCE, FORMATS_PLAN).build().get_kernel("k")
    rgba, r = (
        launcher.create_image(queue.context, 0, image_format, (2, 2))
        for image_format in (RGBA_FLOAT, R_FLOAT)
    )
    assert run_and_read_ints(queue, kernel, rgba, rgba, count=4) == [0x10B510DE, 0, 0, 0x10B510DE]
    assert len(builds) == 1
    for _ in range(2):
        assert run_and_read_ints(queue, kernel, r, r, count=4) == [0x10B010DE, 0, 0, 0x10B010DE]
        assert run_and_read_ints(queue, kernel, rgba, r, count=4) == [0, 0x10B510DE, 0x10B010DE, 0x10B010DE]
    assert len(builds) == 3


def test_native_program_scope_variables_allow_only_one_build(queue, builds):
    plan = replace(FORMATS_PLAN, required_features=("program-scope-variables",))
    kernel = launcher.LoweredProgram(queue.context, FORMATS_SOURCE, plan).build().get_kernel("k")
    image = launcher.create_image(queue.context, 0, R_FLOAT, (2, 2))
    assert run_and_read_ints(queue, kernel, image, image, count=4) == [0, 0, 0, 0x10B010DE]
    assert builds == [[]]


IMPLICIT_SOURCE = """
kernel void bits(global int *out, uint sampler) { *out = sampler; }
kernel void sample(global int *out, read_only image2d_t image, sampler_t sampler) {
    *out = read_imagef(image, sampler, (float2)(-3.0f, 0.0f)).x;
}
kernel void start(global int *state) { state[0] += 100; }
kernel void counter_(global int *out, global int *state) { *out = ++state[0] + state[1]; }
kernel void reverse(global int *out, local int4 *scratch) {
    size_t i = get_local_id(0);
    scratch[4 * i + 3] = (int4)(get_global_id(0));
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = scratch[4 * (get_local_size(0) - 1 - i) + 3].w;
}
"""
SAMPLER = Parameter("sampler", ParameterKind.SAMPLER, "sampler_t")
IMPLICIT_PLAN = Plan(
    (
        Kernel("bits", (OUT, replace(SAMPLER, is_sampler_bitfield=True))),
        Kernel(
            "sample",
            (OUT, make_image_parameter("image", ImageAccess.READ, ImageStorage.NATIVE, "2d"), SAMPLER),
        ),
        Kernel("counter", (OUT,), (ImplicitArgument(ImplicitArgumentRole.GLOBALS),), output_name="counter_"),
        Kernel("reverse", (OUT,), (ImplicitArgument(ImplicitArgumentRole.SCRATCH, size=64),)),
    ),
    globals=GlobalsBuffer(8, "start"),
)


@pytest.fixture
def implicit_program(queue):
    return launcher.LoweredProgram(queue.context, IMPLICIT_SOURCE, IMPLICIT_PLAN).build()


@parametrize_drivers("intel", "gpu")
@pytest.mark.parametrize("create", [cl.Sampler, launcher.Sampler])
def test_samplers_are_passed_as_bitfields_or_natively(queue, implicit_program, create):
    addressing = {"NONE": 0, "CLAMP_TO_EDGE": 2, "CLAMP": 4, "REPEAT": 6, "MIRRORED_REPEAT": 8}
    for (mode, bits), linear in itertools.product(addressing.items(), (False, True)):
        filter_mode = cl.filter_mode.LINEAR if linear else cl.filter_mode.NEAREST
        normalized = linear or "REPEAT" in mode
        sampler = create(queue.context, normalized, getattr(cl.addressing_mode, mode), filter_mode)
        assert run_and_read_ints(queue, implicit_program.get_kernel("bits"), sampler) == [
            normalized | bits | 0x10 << linear
        ]

    flags = cl.mem_flags.COPY_HOST_PTR
    image = launcher.create_image(queue.context, flags, R_FLOAT, (1, 1), hostbuf=struct.pack("f", 9))
    for mode, expected in (cl.addressing_mode.CLAMP, 0), (cl.addressing_mode.CLAMP_TO_EDGE, 9):
        sampler = create(queue.context, False, mode, cl.filter_mode.NEAREST)
        assert run_and_read_ints(queue, implicit_program.get_kernel("sample"), image, sampler) == [expected]


def test_a_sampler_from_properties_has_the_apis_defaults(queue, implicit_program):
    sampler = launcher.Sampler(queue.context, [cl.sampler_info.FILTER_MODE, cl.filter_mode.LINEAR])
    assert run_and_read_ints(queue, implicit_program.get_kernel("bits"), sampler) == [1 | 4 | 0x20]


@parametrize_drivers("intel", "gpu")
def test_globals_are_initialized_once_for_each_build(queue, implicit_program):
    assert [run_and_read_ints(queue, implicit_program.get_kernel("counter")) for _ in range(2)] == [
        [101],
        [102],
    ]
    sibling = launcher.LoweredProgram(queue.context, IMPLICIT_SOURCE, IMPLICIT_PLAN).build(
        globals_owner=implicit_program
    )
    assert run_and_read_ints(queue, sibling.get_kernel("counter")) == [103]
    assert run_and_read_ints(queue, implicit_program.build().get_kernel("counter")) == [101]


@parametrize_drivers("intel", "pocl", "gpu")
@pytest.mark.parametrize(("count", "local"), [(64, (16,)), (60, None), (3 * 2**15, None)])
def test_scratch_fits_any_group(queue, implicit_program, count, local):
    result = run_and_read_ints(
        queue, implicit_program.get_kernel("reverse"), size=(count,), local=local, count=count
    )
    group = result[0] + 1
    assert local in (None, (group,))
    assert result == np.arange(count).reshape(-1, group)[:, ::-1].ravel().tolist()


@parametrize_drivers("rusticl")
def test_build_error_names_missing_feature(queue):
    source = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\nkernel void k(global double *out) { *out = 1; }"
    program = launcher.LoweredProgram(
        queue.context, source, Plan((Kernel("k", (OUT,)),), required_features=("fp64",))
    )
    with pytest.raises(cl.RuntimeError, match=r"needs fp64, which .* lacks"):
        program.build()
