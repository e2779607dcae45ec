"""Test Python glue by importing and running it, as a user would."""

import ast
import importlib.util
import inspect
import subprocess
import sys
import typing
from collections import Counter

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyopencl import cltypes

import clport
from clport import runtime
from clport.glue import embedding, python

from ..launcher.handwritten import create_image_from_array, make_volume, read_image
from ..support.drivers import parametrize_drivers

ADD = """
kernel void add(read_only image3d_t src, sampler_t sampler, write_only image3d_t dst, float amount) {
    int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    write_imagef(dst, p, read_imagef(src, sampler, p) + amount);
}
"""
NAMES = r"""
// Stays text: '''  \n \N{ {{ 1 }} {% raw %} é
typedef struct { int a; float b; } pair;
#ifndef SCALE
#define SCALE 1
#endif
kernel void import(global long *queue, char class, ulong lambda, float3 lambda_, pair None, local int *np,
                   short2 options, int _get_kernel) {
    np[0] = SCALE;
    vstore8((long8)(class, lambda, lambda_.z, None.a, None.b, np[0], options.y, _get_kernel), 0, queue);
}
kernel void len(global long *out) { *out = 1; }
kernel void create_image(global long *out) { *out = 2; }
kernel void nothing(void) {}
"""


def generate_module(directory, name, source, target):
    path = directory / f"{name}_cl.py"
    path.write_text(clport.translate(source, target=target).glue("python"), encoding="utf-8")
    return path


def import_module_file(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("glue")
    return {
        "minimal": generate_module(directory, "minimal", ADD, "cl3.0-minimal"),
        "old": generate_module(directory, "old", ADD, "cl1.1"),
        "names": generate_module(directory, "names", NAMES + '// """', "cl1.2"),
    }


def create_nearest_sampler(module, queue):
    return module.Sampler(queue.context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)


@parametrize_drivers("intel", "gpu")
def test_images_pass_between_modules_the_runtime_and_pyopencl(queue, files):
    minimal, old = import_module_file(files["minimal"]), import_module_file(files["old"])
    program = runtime.Program(queue.context, ADD, "cl1.2").build()
    modules = minimal, old, runtime, cl
    images = [create_image_from_array(queue, make_volume(), module.create_image) for module in modules]
    for step in range(12):
        add = (minimal.add, old.add, program.add)[step % 3]
        sampler = create_nearest_sampler(modules[step // 3], queue)
        add(queue, (13, 7, 5), None, images[step % 4], sampler, images[(step + 1) % 4], np.float32(1))
    old.enqueue_copy(queue, images[2], images[0], src_origin=(0,), dest_origin=(0,), region=(13, 7, 5))
    np.testing.assert_array_equal(read_image(queue, images[2]), make_volume() + 12)


def test_honours_global_offset_and_wait_for(queue, files):
    module, gate = import_module_file(files["minimal"]), cl.UserEvent(queue.context)
    src, dst = (
        create_image_from_array(queue, make_volume(seed=seed), module.create_image) for seed in (0, 1)
    )
    sampler = create_nearest_sampler(module, queue)
    event = module.add(
        queue, (13, 7, 1), None, src, sampler, dst, amount=2, global_offset=(0, 0, 3), wait_for=[gate]
    )
    waited = event.command_execution_status != cl.command_execution_status.COMPLETE
    gate.set_status(cl.command_execution_status.COMPLETE)
    expected = make_volume(seed=1)
    expected[3] = make_volume()[3] + 2
    np.testing.assert_array_equal(read_image(queue, dst), expected)
    assert waited


@parametrize_drivers("intel", "gpu")
def test_escapes_reserved_names_and_converts_every_value_kind(queue, files):
    module, out, result = (
        import_module_file(files["names"]),
        cl.Buffer(queue.context, 0, 64),
        np.empty(8, np.int64),
    )
    names = ["queue_", "class_", "lambda__", "lambda_", "None_", "np", "options_", "_get_kernel_"]
    assert list(inspect.signature(module.import_).parameters)[3:11] == names
    pair = np.array((5, 6.0), [("a", "i4"), ("b", "f4")])
    for vector, options, scale in ((0, 0, 3), "", 1), (cltypes.make_float3(0, 0, 3), "-DSCALE=7", 7):
        arguments = -1, 2**40, vector, pair, cl.LocalMemory(4), np.int16([0, -8]), np.int64(9)
        module.import_(queue, (1,), None, out, *arguments, options=options)
        cl.enqueue_copy(queue, result, out)
        assert result.tolist() == [-1, 2**40, 3, 5, 6, scale, -8, 9]
    for expected, function in enumerate([module.len_, module.create_image_], 1):
        function(queue, (1,), None, out)
        cl.enqueue_copy(queue, result, out)
        assert result[0] == expected
    module.nothing(queue, (1,), None).wait()
    assert typing.get_type_hints(module.import_)["class_"] == int | np.integer[typing.Any]
    assert clport.translate(NAMES + '// """', target="cl1.2").standalone == module.SOURCE


SCALING = """
#include <pyopencl-complex.h>
kernel void scale(global cfloat_t *z, cfloat_t by, global double2 *w, double2 add, float real, uchar small,
                  local float *scratch) {
    z[get_global_id(0)] = cfloat_mul(z[get_global_id(0)], by);
    w[get_global_id(0)] += add;
}
"""


@pytest.fixture(scope="module")
def scale(tmp_path_factory):
    return import_module_file(
        generate_module(tmp_path_factory.mktemp("arrays"), "scaling", SCALING, "cl1.2")
    ).scale


def make_scaling_arguments(queue):
    z, w = (
        cl.array.to_device(queue, np.arange(512).astype(dtype)) for dtype in (np.complex64, np.complex128)
    )
    return {
        "z": z,
        "by": 2j,
        "w": w,
        "add": np.complex64(1 - 1j),
        "real": 1,
        "small": 1,
        "scratch": cl.LocalMemory(4),
    }


def test_accepts_arrays_and_complex_numbers(queue, scale):
    arguments = make_scaling_arguments(queue)
    event = scale(queue, (256,), None, **arguments | {"w": arguments["w"][256:]})
    assert event in arguments["z"].events
    np.testing.assert_array_equal(arguments["z"].get(), np.arange(512) * np.repeat([2j, 1], 256))
    np.testing.assert_array_equal(arguments["w"].get(), np.arange(512) + np.repeat([0, 1 - 1j], 256))


@pytest.mark.parametrize(
    ("name", "corrupt", "reason"),
    [
        ("w", lambda w: w.astype(np.complex64), "elements are complex64"),
        ("w", lambda w: w[::2], "not contiguous"),
        ("w", lambda w: w[1:], "starts 16 bytes into"),
        ("z", lambda z: z.get(), "ndarray: pass a pyopencl.Buffer"),
        ("by", lambda _: np.float32(1), "4 bytes, not 8"),
        ("add", lambda _: (1, 2, 3), "3 elements"),
        ("real", lambda _: np.complex64(1j), "complex"),
        ("real", lambda _: "1", "this str"),
        ("small", lambda _: 256, "255"),
        ("small", lambda _: 1.5, "this float"),
        ("scratch", lambda _: 4, "LocalMemory"),
    ],
)
def test_type_error_names_the_parameter(queue, scale, name, corrupt, reason):
    arguments = make_scaling_arguments(queue)
    with pytest.raises(TypeError, match=f"'{name}' of 'scale' is .*{reason}"):
        scale(queue, (1,), None, **arguments | {name: corrupt(arguments[name])})


def test_programs_are_built_once_and_released(queue, files, monkeypatch):
    module, builds, build = import_module_file(files["names"]), [], cl.Program.build
    monkeypatch.setattr(cl.Program, "build", lambda *args: builds.append(1) or build(*args))
    module.build_program(queue.context)
    module.nothing(queue, (1,), None).wait()
    assert len(builds) == 1
    module.release_programs(queue.context)
    module.nothing(queue, (1,), None).wait()
    assert len(builds) == 2


@pytest.mark.parametrize("is_named", [False, True])
def test_only_the_formats_in_use_are_built(queue, files, monkeypatch, is_named):
    module, builds, build = import_module_file(files["minimal"]), [], cl.Program.build
    monkeypatch.setattr(cl.Program, "build", lambda *args: builds.append(1) or build(*args))
    src, dst = (create_image_from_array(queue, make_volume(), module.create_image) for _ in range(2))
    assert src.format.channel_order != cl.channel_order.RGBA
    if is_named:
        module.build_program(queue.context, formats=[src.format])
    assert len(builds) == is_named
    module.add(queue, (13, 7, 5), None, src, create_nearest_sampler(module, queue), dst, 1).wait()
    assert len(builds) == 1


def test_module_imports_without_clport(files):
    check = "import sys; sys.modules['clport'] = None; import minimal_cl; print(minimal_cl.add.__name__)"
    process = subprocess.run([sys.executable, "-c", check], cwd=files["minimal"].parent, capture_output=True)
    assert process.stdout == b"add\n", process.stderr


def test_writing_glue_loads_no_driver():
    check = (
        "import sys, clport; clport.translate('kernel void k() {}', target='cl1.2').glue('python');"
        "sys.exit('pyopencl' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_no_global_name_is_defined_twice(files):
    tree = ast.parse(files["names"].read_text())
    counts = Counter(name for statement in tree.body for name in embedding.get_defined_names(statement))
    assert [name for name, count in counts.items() if count > 1] == []
    kernels = {"import_", "len_", "create_image_", "nothing", "__all__"}
    assert counts.keys() - kernels <= python.get_reserved_names()


@given(st.text(st.sampled_from('"\\\n\r\0') | st.characters()))
def test_escaped_text_round_trips(text):
    assert ast.literal_eval(f'"""{python._escape_string_content(text)}"""') == text


@parametrize_drivers("pocl")
def test_apostrophes_in_options_reach_the_compiler(queue, tmp_path):
    source = "#ifndef SEP\n#define SEP 0\n#endif\nkernel void k(global int *out) { *out = SEP; }"
    out = cl.array.zeros(queue, 1, np.int32)
    import_module_file(generate_module(tmp_path, "separator", source, "cl1.2")).k(
        queue, (1,), None, out, options="-DSEP=','"
    )
    assert out.get()[0] == ord(",")


@parametrize_drivers("pocl")
def test_rejects_image_of_another_protocol_version(queue, files):
    current, other = import_module_file(files["minimal"]), import_module_file(files["minimal"])
    other.IMAGE_STATE_PROTOCOL = other.ImageState.protocol = current.IMAGE_STATE_PROTOCOL + 1
    for owner, foreign in (current, other), (other, current):
        src, dst = (create_image_from_array(queue, make_volume(), owner.create_image) for _ in range(2))
        arguments = queue, src.shape, None, src, create_nearest_sampler(owner, queue), dst, 1
        owner.add(*arguments).wait()  # This makes both images ready for the fast path.
        with pytest.raises(TypeError, match="another release"):
            foreign.add(*arguments)
        with pytest.raises(TypeError, match="another release"):
            foreign.enqueue_copy(queue, make_volume(), dst, origin=(0, 0, 0), region=dst.shape)
