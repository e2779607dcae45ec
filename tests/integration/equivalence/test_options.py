"""Under other build options an output is right or refuses: as a file, and through the launcher."""

import numpy as np
import pyopencl as cl
import pytest

from clport import launcher, translate
from tests.passes.language.helpers import launch_kernel
from tests.support.clang import run_clang
from tests.support.drivers import parametrize_drivers

SCALED = "x[i] *= SCALE;"
HOOKED = "double v = x[i] + 1; x[i] = ACT(v);"
FAST = "\n#ifdef __FAST_RELAXED_MATH__\nx[i] += 1;\n#else\nx[i] += 2;\n#endif\n"


def make_source(body, default=""):
    name = default.split(" ")[0].partition("(")[0]
    guard = f"#ifndef {name}\n#define {default}\n#endif\n" if default else ""
    return f"{guard}kernel void k(global double *x, double gain) {{ int i = get_global_id(0); {body} }}"


def run_kernel(queue, kernel):
    x = np.arange(4.0)
    launch_kernel(queue, kernel, (4,), None, x, np.float64(2.5))
    return x.tolist()


def iter_kernel_builders(queue, translation, options):
    yield lambda: cl.Program(queue.context, translation.source).build(options).k
    lowered = launcher.LoweredProgram(queue.context, translation.standalone, translation.plan)
    yield lambda: lowered.build(options).get_kernel("k")


@pytest.mark.parametrize(
    ("body", "default", "defines", "options"),
    [
        (SCALED, "", {"SCALE": "0.5"}, "-DSCALE=0.25"),
        (SCALED, "", {"SCALE": "0.5"}, "-DSCALE=0.25 -w"),
        (SCALED, "", {"SCALE": "0.1"}, "-DSCALE=0.1000000001"),
        (SCALED, "", {"SCALE": "0.1f"}, "-DSCALE=0.1"),
        (SCALED, "SCALE 0.5", {}, "-DSCALE=0.25"),
        (SCALED, "", {"SCALE": "2"}, "-DSCALE=gain"),
        (SCALED, "", {"SCALE": "2"}, "-DSCALE=4000000000u"),
        (SCALED, "", {"SCALE": "2"}, "-DSCALE=0x80000000"),
        ("x[i] /= SCALE;", "", {"SCALE": "2"}, "-DSCALE=2*3"),
        ("x[i] = i < LIMIT;", "LIMIT 2", {}, "-DLIMIT=gain"),
        ("x[i] = (float)i * F;", "F 2.0f", {}, "-DF=gain"),
        ("\n#if MODE\nx[i] = 1;\n#else\nx[i] = i + MODE;\n#endif\n", "", {"MODE": "0"}, "-DMODE=gain"),
        (HOOKED, "ACT(x) (x)", {}, "-DACT(x)=((x)*(x))"),
        (HOOKED, "ACT(x) x", {}, "-DACT(x)=-x"),
        (HOOKED, "ACT", {}, "-DACT=fabs"),
        (HOOKED, "", {"ACT(x)": "x"}, "-DACT(x)=x+x"),
        ("x[i] += 1; AFTER", "AFTER", {}, "-DAFTER=x[i]*=2;"),
        (FAST, "", {}, "-cl-fast-relaxed-math"),
    ],
)
@parametrize_drivers("intel", "gpu")
def test_rejects_options_that_invalidate_the_output(queue, body, default, defines, options):
    translation = translate(make_source(body, default), "cl1.2", defines=defines)
    for build in iter_kernel_builders(queue, translation, options):
        with pytest.raises(cl.Error, match="translate it again"):
            build()


@pytest.mark.parametrize(
    ("body", "default", "defines", "options"),
    [
        (SCALED, "", {"SCALE": "0.5"}, "-DSCALE=0.5"),
        (SCALED, "SCALE 0.5", {}, "-DSCALE=0.5"),
        (SCALED, "SCALE 2", {}, "-DSCALE=-7"),
        ("x[i] = i < LIMIT;", "LIMIT 2", {}, "-DLIMIT=3"),
        ("\n#if MODE == 1\nx[i] /= 3;\n#endif\n", "MODE 1", {}, "-DMODE=1"),
        (HOOKED, "ACT(x) ((x)*(x))", {}, "-DACT(x)=((x)*(x))"),
        ("T v = x[i]; x[i] = v / 3;", "T double", {}, "-DT=double"),
    ],
)
@parametrize_drivers("intel", "gpu")
def test_accepts_options_that_keep_the_output_valid(queue, body, default, defines, options):
    source = make_source(body, default)
    expected = run_kernel(queue, cl.Program(queue.context, source).build(options).k)
    for build in iter_kernel_builders(queue, translate(source, "cl1.2", defines=defines), options):
        assert run_kernel(queue, build()) == expected


@pytest.mark.parametrize(("value", "is_accepted"), [("0.5", True), ("0.25", False)])
def test_an_old_compiler_compares_definitions_too(value, is_accepted):
    output = translate(make_source(SCALED, "SCALE 0.5"), "cl1.2").source
    built = run_clang(
        "-fsyntax-only", "-U__clang_major__", "-D__clang_major__=3", f"-DSCALE={value}", source=output
    )
    assert (built.returncode == 0) == is_accepted


def test_a_default_may_be_passed_without_its_spaces():
    output = translate(make_source(HOOKED, "ACT(x) ((x) * (x))"), "cl1.2").source
    assert run_clang("-fsyntax-only", "-DACT(x)=((x)*(x))", source=output).returncode == 0
    assert not translate(output, "cl1.2", defines={"ACT(x)": "((x)*(x))"}).changed


def test_the_launcher_refuses_float_literals_where_they_were_doubles(queue):
    translation = translate(make_source("x[i] *= 0.1;"), "cl1.2")
    program = launcher.LoweredProgram(queue.context, translation.standalone, translation.plan)
    with pytest.raises(cl.Error, match="without -cl-single-precision-constant"):
        program.build("-cl-single-precision-constant")
