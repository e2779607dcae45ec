"""Pointers and size_t have the target's address width, as in Clang."""

import pytest

import clport

from ...support.clang import run_clang

SIZE_ASSERTIONS = """
struct Node { char tag; global int *next; size_t count; };
_Static_assert(sizeof(size_t) == WORD && sizeof(intptr_t) == WORD && sizeof(global int *) == WORD, "");
_Static_assert(sizeof(struct Node) == 3 * WORD, "");
_Static_assert((size_t)-1 >> 31 >> 1 == (WORD == 4 ? 0 : 0xFFFFFFFF), "");
kernel void k(global int *x) {
    _Static_assert(sizeof(get_global_id(0) + 1) == WORD && sizeof(&x[1] - x) == WORD, "");
    _Static_assert(sizeof(clz(sizeof x)) == WORD && sizeof(get_global_id(0) + 1L) == 8, "");
    x[0] = as_size_t(BITS) + as_char4(x[1]).x;
}
"""


@pytest.mark.parametrize(
    ("target", "triple", "pointer_size", "bits"),
    [("vivante-gc7000", "spir", 4, "1.0f"), ("apple-m1", "spir64", 8, "1L")],
)
def test_type_sizes_match_clang(target, triple, pointer_size, bits):
    clang_result = run_clang(
        "-target", triple, "-fsyntax-only", f"-DWORD={pointer_size}", f"-DBITS={bits}", source=SIZE_ASSERTIONS
    )
    assert clang_result.returncode == 0, clang_result.stderr
    assert clport.translate(SIZE_ASSERTIONS, target, defines={"WORD": pointer_size, "BITS": bits}).kernels
    with pytest.raises(clport.TranslationError, match="static assertion fails"):
        clport.translate(SIZE_ASSERTIONS, target, defines={"WORD": 12 - pointer_size, "BITS": bits})


def test_32_bit_id_is_converted_to_double_from_uint():
    source = "kernel void k(global double *x) { x[0] = get_global_id(0); }"
    output = clport.translate(source, "vivante-gc7000").source
    assert "from_uint(get_global_id(0))" in output


def test_argument_bytes_use_the_address_width():
    source = (
        f"kernel void k({', '.join(f'global int *p{index}' for index in range(120))}, int16 v, int16 w) {{}}"
    )
    assert not clport.translate(source, "vivante-gc7000").changed
    assert clport.translate(source, "opencl-on-12").changed
