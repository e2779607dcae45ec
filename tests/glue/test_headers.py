"""Test the C and C++ glue as text: warnings, names, embedded source and linking."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clport import glue
from clport.glue.c_identifiers import make_c_identifiers
from clport.model.plan import Kernel, Parameter, ParameterKind, Plan
from clport.targets.features import Feature
from clport.verification.layouts import SCALAR_DTYPES
from clport.verification.model import FORMATS
from tests.glue.handwritten import OUTPUT, make_buffer_parameter, make_value_parameter
from tests.support import hosts

COMPILERS = {"gcc": "c", "clang-15": "c", "g++": "cpp", "clang++-15": "cpp"}
RESERVED_NAMES = re.findall(
    r"\S+",
    """class new template this and restrict _Bool __x errno linux min NULL I size_t cl_mem cl_int program
    queue range event wait_list arguments check get Program needs std clport clport_launch cl cl_build é $
    class_""",
)


def write_including_source(directory, translations, host, body=""):
    """Write the glue of `translations`, and return a source file that includes it all, followed by `body`."""
    for translation in translations:
        hosts.write_glue(directory, translation, host)
    source = directory / f"main.{host}"
    lines = [
        f'#include "{glue.get_glue_file_name(translation.name, host)}"\n' for translation in translations
    ]
    source.write_text("".join(lines) + body, encoding="utf-8")
    return source


def make_outputs_with_reserved_names():
    parameters = tuple(make_value_parameter(name, "int", 4) for name in [*RESERVED_NAMES, ""])
    every_scalar = tuple(
        make_value_parameter(f"{scalar}_{width}", scalar, 0, width)
        for scalar in SCALAR_DTYPES
        for width in (1, 2, 3, 4, 8, 16)
    )
    commented = Parameter("p", ParameterKind.BUFFER, "global int */* ??/\n */")
    kernels = (
        *(Kernel(name, ()) for name in RESERVED_NAMES),
        Kernel("all", (*parameters, *every_scalar, commented)),
    )
    yield hosts.make_fake_translation("names.cl", "", Plan(kernels, required_features=tuple(Feature)))
    for name in (
        "random.cl",
        "main.cl",
        "new.cl",
        "std.cl",
        "3d/flou é.cl",
        "a*/b.cl",
        "体.cl",
        "size.cl",
        "-.cl",
    ):
        yield hosts.make_fake_translation(name, "", Plan((Kernel("t", (make_buffer_parameter("b"),)),)))


@pytest.mark.parametrize("version", [110, 120, 300])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_compiles_without_warnings(tmp_path, compiler, version):
    body = "int main(void) { return 0; }\n"
    source = write_including_source(
        tmp_path, [OUTPUT, *make_outputs_with_reserved_names()], COMPILERS[compiler], body
    )
    stricter = ["-Wshadow", "-Wconversion", "-Wcast-qual", "-Wundef", "-Wformat=2"]
    options = [*hosts.WARNING_FLAGS, *stricter, "-Wno-psabi", f"-DCL_TARGET_OPENCL_VERSION={version}"]
    assert hosts.run_compiler(compiler, *options, "-fsyntax-only", source) == ""


def test_embeds_source_byte_for_byte_within_c99_limits(tmp_path):
    text = "".join(map(chr, range(1, 300))) + '??/\n???= "\\\r\n\x017 */ %s 体\\' + "é?" * 40000
    body = (
        "int main(void) {\n"
        "for (const char *const *p = big_cl_plans()[0]->source; *p; p++) fputs(*p, stdout); }\n"
    )
    source = write_including_source(
        tmp_path, [hosts.make_fake_translation("big.cl", text, Plan(()))], "c", body
    )
    hosts.run_command(
        "sh", "-c", '"$0" > "$1"', hosts.build_program(tmp_path / "print", source), tmp_path / "printed"
    )
    assert (tmp_path / "printed").read_bytes() == text.encode()
    assert max(map(len, (tmp_path / "big_cl.h").read_bytes().splitlines())) <= 4095


def test_headers_and_source_files_of_both_languages_link_into_one_program(tmp_path):
    kernel = Plan((Kernel("k", (make_buffer_parameter("out"),)),))
    files = [hosts.make_fake_translation(name, f"// {name}", kernel) for name in ("a/blur.cl", "b/blur.cl")]
    names = "a_blur_cl_plans()[0]->source[0], b_blur_cl_plans()[0]->source[0]"
    first = write_including_source(
        tmp_path, files * 2, "c", f'void first(void) {{ printf("%s%s", {names}); }}\n'
    )
    second = tmp_path / "second.c"
    second.write_text(first.read_text().replace("first", "second"))
    body = """#include "a/blur_cl.h"
        extern "C" { void first(); void second(); }
        void third();
        int main(int count, char **) {
            first(); second(); third();
            if (count > 1) a_blur::Program(nullptr).k(nullptr, 1, nullptr); }
    """
    main = write_including_source(tmp_path, files, "cpp", body)
    third = tmp_path / "third.cpp"
    third.write_text(
        '#include "a/blur_cl.hpp"\nvoid third() { try { a_blur::Program p(nullptr); }'
        " catch (const clport::Error &error) { puts(error.what()); } }\n"
    )
    for source in (first, second):
        hosts.run_compiler("gcc", *hosts.WARNING_FLAGS, "-c", source, "-o", source.with_suffix(".o"))
    program = hosts.build_program(tmp_path / "all", main, third, *tmp_path.glob("*.o"), compiler="g++")
    message = "a/blur.cl: the context is not valid (CL_INVALID_CONTEXT, -34)\n"
    assert hosts.run_command(program) == "// a/blur.cl// b/blur.cl" * 2 + message


def test_two_translations_with_one_prefix_conflict(tmp_path):
    for directory, text in (("one", "// 1"), ("two", "// 2")):
        hosts.write_glue(tmp_path / directory, hosts.make_fake_translation("blur.cl", text, Plan(())), "c")
    (tmp_path / "main.c").write_text('#include "one/blur_cl.h"\n#include "two/blur_cl.h"\n')
    assert "redefinition" in hosts.run_compiler("gcc", "-fsyntax-only", tmp_path / "main.c", status=1)


@pytest.mark.parametrize("compiler", ["g++", "clang++-15"])
def test_file_named_after_a_function_does_not_shadow_it(tmp_path, compiler):
    files = [
        hosts.make_fake_translation(f"{name}.cl", "", Plan(())) for name in ("sqrt", "random", "time", "blur")
    ]
    body = """#include <math.h>
        #include <cmath>
        double f(sqrt::Program &, random::Program &, time::Program &)
        { return sqrt(2.0) + random() + time(0); }
        #ifdef CLPORT_NO_NAMESPACES
        int blur(blur::Program &);
        int g(blur::Program &program) { return blur(program); }
        #else
        using blur::Program;
        #endif
    """
    source = write_including_source(tmp_path, files, "cpp", body)
    for options in ([], ["-DCLPORT_NO_NAMESPACES"]):
        assert hosts.run_compiler(compiler, *hosts.WARNING_FLAGS, *options, "-fsyntax-only", source) == ""


def test_glue_that_shares_the_library_is_short_and_finds_it_from_any_depth(tmp_path):
    files = [
        hosts.make_fake_translation(name, "", Plan((Kernel("k", (make_buffer_parameter("b"),)),)))
        for name in ("a.cl", "b/c/d.cl")
    ]
    for name, text in glue.render_shared_files("cpp").items():
        (tmp_path / name).write_text(text)
    source = write_including_source(tmp_path, files, "cpp", "void f(a::Program &, b_c_d::Program &) {}")
    for file in files:
        text = glue.render_glue(file, "cpp", stands_alone=False)
        assert len(text.splitlines()) < 200
        (tmp_path / glue.get_glue_file_name(file.name, "cpp")).write_text(text)
    assert hosts.run_compiler("g++", *hosts.WARNING_FLAGS, "-fsyntax-only", source) == ""


def test_a_struct_of_another_size_does_not_compile(tmp_path):
    body = "void f(hand_written::Program &p) { p.echo(nullptr, 1, nullptr, 1, {}, {}, 1, cl_int3{}, 4); }\n"
    log = hosts.run_compiler(
        "g++", "-fsyntax-only", write_including_source(tmp_path, [OUTPUT], "cpp", body), status=1
    )
    assert "the struct has another size on the device" in log


def test_pixel_sizes_are_those_of_the_model(tmp_path):
    prints = "".join(
        f'printf("%zu ", clport_get_pixel_size((cl_image_format)'
        f"{{{image_format.order_code}, {image_format.type_code}}}));\n"
        for image_format in FORMATS
    )
    program = hosts.build_program(
        tmp_path / "sizes",
        write_including_source(tmp_path, [OUTPUT], "c", f"int main(void) {{ {prints} }}\n"),
    )
    assert list(map(int, hosts.run_command(program).split())) == [
        image_format.pixel_size for image_format in FORMATS
    ]


def test_names_derive_from_the_path():
    assert [glue.get_glue_file_name("a/blur.cl", host) for host in glue.HOSTS] == [
        "a/blur_cl.h",
        "a/blur_cl.hpp",
        "a/blur_cl.py",
    ]
    assert glue.get_identifier_prefix("a/blur.cl") == "a_blur"
    assert glue.get_identifier_prefix("3d/flou é.v2.cl") == "kernels_3d_flou_e_v2"
    with pytest.raises(ValueError, match="no glue for 'rust'"):
        glue.render_glue(OUTPUT, "rust")


@given(st.text(min_size=1).filter(lambda stem: "/" not in stem))
def test_any_path_gives_an_identifier(stem):
    assert re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", glue.get_identifier_prefix(f"{stem}.cl"))


@given(st.lists(st.sampled_from([*RESERVED_NAMES, "a", "a_", "e"])))
def test_identifiers_stay_distinct(names):
    assert len(set(make_c_identifiers(names, ["a"])) - {"a"}) == len(names)
