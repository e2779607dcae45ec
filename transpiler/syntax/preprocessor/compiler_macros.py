"""The macros and `__has_*` queries that a device's compiler is assumed to have: those of Clang, as nearly all
are.

Where an assumption decides what is lowered, the output checks it (`rewrite/build_guards.py`). Where the
compiler is available, it is probed instead (`compiler_probe.py`).
"""

import re
from collections.abc import Collection

FEATURE_MACRO = re.compile(
    r"cl(es)?_\w+|__opencl_c_\w+|__(IMAGE_SUPPORT|OPENCL_\w+)__|FP_FAST_FMA\w*|CL_VERSION_3_1"
)
"""Matches the macros that advertise a device's features, which authors test to select a fallback."""
_RESERVED = re.compile(r"__\w+|_(WIN\d*|MSC_\w+|M_\w+|I?LP\d+|(OPEN)?CL_\w+)|linux|unix")
REINTERPRET_BUILTIN = re.compile(r"as_(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?")
NUMERIC_MACROS = frozenset(
    (
        *("__clang_major__", "__clang_minor__", "__clang_patchlevel__", "__GNUC__", "__GNUC_MINOR__"),
        *("__AMDGCN_WAVEFRONT_SIZE", "__AMDGCN_WAVEFRONT_SIZE__", "__CUDA_ARCH__"),
    )
)
"""The macros whose values are small integers that differ between compilers."""

_TYPE_SIZES = {"SHORT": 2, "INT": 4, "LONG": 8, "FLOAT": 4, "DOUBLE": 8}
_INTEGER_TYPES = {8: "char", 16: "short", 32: "int", 64: "long"}
_CLANG_MACROS = {
    **dict.fromkeys(("__clang__", "__llvm__", "__STDC_HOSTED__"), "1"),
    "__clang_major__": "15",
    **dict.fromkeys(("__clang_minor__", "__clang_patchlevel__", "__FINITE_MATH_ONLY__"), "0"),
    "__VERSION__": '"Clang"',
    "__ORDER_LITTLE_ENDIAN__": "1234",
    "__ORDER_BIG_ENDIAN__": "4321",
    "__ORDER_PDP_ENDIAN__": "3412",
    **{f"__SIZEOF_{name}__": str(size) for name, size in _TYPE_SIZES.items()},
    **{f"__INT{bits}_TYPE__": f"signed {name}" for bits, name in _INTEGER_TYPES.items()},
    **{f"__UINT{bits}_TYPE__": f"unsigned {name}" for bits, name in _INTEGER_TYPES.items()},
}

_FINITE_MATH_MACROS = {"__FINITE_MATH_ONLY__": "1"}
_MACROS_BY_FLAG = {
    "-cl-finite-math-only": _FINITE_MATH_MACROS,
    "-cl-fast-relaxed-math": {"__FAST_RELAXED_MATH__": "1", "__FAST_MATH__": "1", **_FINITE_MATH_MACROS},
}
FLAGS_WITH_MACROS = (*_MACROS_BY_FLAG, "-cl-opt-disable", "-cl-unsafe-math-optimizations")

_ATTRIBUTES = """
    address_space alias align_value aligned always_inline annotate artificial cleanup cold const
    convergent deprecated enable_if ext_vector_type fallthrough flatten format hot
    intel_reqd_sub_group_size may_alias mode nodebug noduplicate noinline nonnull noreturn nosvm nothrow
    opencl_unroll_hint optnone overloadable packed pure reqd_work_group_size returns_nonnull section
    unavailable unused used vec_type_hint vector_size visibility warn_unused_result weak
    work_group_size_hint
"""
_BUILTINS = """
    abs add_overflow assume assume_aligned astype choose_expr constant_p convertvector expect
    expect_with_probability huge_val huge_valf isfinite isinf isnan isnormal memcpy memmove memset
    mul_overflow nontemporal_load nontemporal_store offsetof prefetch shufflevector signbit sub_overflow
    trap types_compatible_p unpredictable unreachable bswap16 bswap32 bswap64
"""
_BUILTIN_FAMILIES = (
    ("clz ctz ffs parity popcount", ("", "l", "ll")),
    ("bitreverse rotateleft rotateright", ("8", "16", "32", "64")),
    ("ceil copysign cos exp exp2 fabs floor fma fmax fmin fmod inf ldexp log log2 log10 nan pow", ("", "f")),
    ("rint round sin sqrt tan trunc", ("", "f")),
)
_FAMILY_BUILTINS = [
    stem + suffix for stems, suffixes in _BUILTIN_FAMILIES for stem in stems.split() for suffix in suffixes
]
_FEATURES = {"attribute_overloadable", "attribute_ext_vector_type", "attribute_deprecated_with_message"}
QUERIES = {
    "__has_attribute": {spelled for name in _ATTRIBUTES.split() for spelled in (name, f"__{name}__")},
    "__has_builtin": {f"__builtin_{name}" for name in (*_BUILTINS.split(), *_FAMILY_BUILTINS)},
    "__has_feature": _FEATURES,
    "__has_extension": _FEATURES | {"c_alignas", "c_alignof", "c_generic_selections", "c_static_assert"},
    **{f"__has_{name}": set[str]() for name in ("c_attribute", "declspec_attribute", "warning")},
    **{f"__is_target_{name}": set[str]() for name in ("arch", "environment", "os", "vendor")},
}
"""For each query operator, the operands for which it is true."""


def build_compiler_macros(
    address_bits: int, flags: Collection[str], *, is_big_endian: bool
) -> dict[str, str]:
    """Return the macros that Clang predefines for a device with `address_bits`, under the build `flags`."""
    byte_order, address_type = "BIG" if is_big_endian else "LITTLE", _INTEGER_TYPES[address_bits]
    return {
        **_CLANG_MACROS,
        "__BYTE_ORDER__": f"__ORDER_{byte_order}_ENDIAN__",
        f"__{byte_order}_ENDIAN__": "1",
        "__POINTER_WIDTH__": str(address_bits),
        **{f"__SIZEOF_{name}__": str(address_bits // 8) for name in ("POINTER", "SIZE_T", "PTRDIFF_T")},
        **dict.fromkeys(("__PTRDIFF_TYPE__", "__INTPTR_TYPE__"), address_type),
        **dict.fromkeys(("__SIZE_TYPE__", "__UINTPTR_TYPE__"), f"unsigned {address_type}"),
        **({} if "-cl-opt-disable" in flags else {"__OPTIMIZE__": "1"}),
        **dict.fromkeys(("__LP64__", "_LP64") if address_bits == 64 else ("__ILP32__", "_ILP32"), "1"),
        **{name: value for flag in flags for name, value in _MACROS_BY_FLAG.get(flag, {}).items()},
    }


def is_compiler_macro(name: str) -> bool:
    """Return whether `name` is reserved for a compiler's own macros, such as `__AMDGCN__`, and is no feature
    macro.
    """
    return bool(_RESERVED.fullmatch(name)) and not FEATURE_MACRO.fullmatch(name)
