"""The constants that every OpenCL C compiler defines as macros.

They stay unexpanded in the token stream: their spelling is the vendor's, and a pass should see `M_PI`, not a
number. Values that the specification leaves open, those of `CLK_`, are Clang's.
"""

import math

from .literals import NumericLiteral

_MATH_CONSTANTS = {
    "E": math.e,
    "LOG2E": 1.4426950408889634,
    "LOG10E": 0.4342944819032518,
    "LN2": 0.6931471805599453,
    "LN10": 2.302585092994046,
    "PI": math.pi,
    "PI_2": math.pi / 2,
    "PI_4": math.pi / 4,
    "1_PI": 0.3183098861837907,
    "2_PI": 0.6366197723675814,
    "2_SQRTPI": 1.1283791670955126,
    "SQRT2": 1.4142135623730951,
    "SQRT1_2": 0.7071067811865476,
}
_CHANNEL_ORDERS = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL"
_LATER_CHANNEL_ORDERS = "sRGB sRGBx sRGBA sBGRA ABGR"
_CHANNEL_TYPES = (
    "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010 "
    "SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT "
    "UNORM_INT24 UNORM_INT_101010_2"
)


def _make_constants(type_name: str, **values: float) -> dict[str, NumericLiteral]:
    """Return a literal of `type_name` for each of `values`."""
    return {name: NumericLiteral(type_name, value) for name, value in values.items()}


def _make_float_constants(
    type_name: str, prefix: str, suffix: str, mantissa_digits: int, max_exponent: int
) -> dict[str, NumericLiteral]:
    """Return the limits (`prefix`_MAX, ...) and mathematical constants (M_PI`suffix`, ...) of a
    floating-point type.
    """
    epsilon = 2.0 ** (1 - mantissa_digits)
    reals = {
        "MAX": (2 - epsilon) * 2.0 ** (max_exponent - 1),
        "MIN": 2.0 ** (2 - max_exponent),
        "EPSILON": epsilon,
    }
    integers = {
        "DIG": int((mantissa_digits - 1) * math.log10(2)),
        "MANT_DIG": mantissa_digits,
        "MAX_10_EXP": int(math.log10(reals["MAX"])),
        "MAX_EXP": max_exponent,
        "MIN_10_EXP": math.ceil(math.log10(reals["MIN"])),
        "MIN_EXP": 3 - max_exponent,
        "RADIX": 2,
    }
    return (
        {f"{prefix}_{name}": NumericLiteral(type_name, value) for name, value in reals.items()}
        | {f"{prefix}_{name}": NumericLiteral("int", value) for name, value in integers.items()}
        | {f"M_{name}{suffix}": NumericLiteral(type_name, value) for name, value in _MATH_CONSTANTS.items()}
    )


def _make_clk_constants(names: str, first_value: int) -> dict[str, NumericLiteral]:
    """Return a `CLK_` constant for each of the space-separated `names`, numbered from `first_value`."""
    return {
        f"CLK_{name}": NumericLiteral("int", value) for value, name in enumerate(names.split(), first_value)
    }


DOUBLE_MACROS = _make_float_constants("double", "DBL", "", 53, 1024) | _make_constants(
    "double", HUGE_VAL=math.inf
)
HALF_MACROS = _make_float_constants("half", "HALF", "_H", 11, 16)
SAMPLER_MACROS = _make_constants(
    "int",
    CLK_NORMALIZED_COORDS_FALSE=0,
    CLK_NORMALIZED_COORDS_TRUE=1,
    CLK_ADDRESS_NONE=0,
    CLK_ADDRESS_CLAMP_TO_EDGE=2,
    CLK_ADDRESS_CLAMP=4,
    CLK_ADDRESS_REPEAT=6,
    CLK_ADDRESS_MIRRORED_REPEAT=8,
    CLK_FILTER_NEAREST=0x10,
    CLK_FILTER_LINEAR=0x20,
)
FORMAT_MACROS = _make_clk_constants(
    f"{_CHANNEL_ORDERS} {_LATER_CHANNEL_ORDERS}", 0x10B0
) | _make_clk_constants(_CHANNEL_TYPES, 0x10D0)
STANDARD_MACROS = (
    _make_float_constants("float", "FLT", "_F", 24, 128)
    | _make_constants(
        "float", MAXFLOAT=(2 - 2.0**-23) * 2.0**127, HUGE_VALF=math.inf, INFINITY=math.inf, NAN=math.nan
    )
    | _make_constants(
        "int", CHAR_BIT=8, CHAR_MAX=127, CHAR_MIN=-128, SCHAR_MAX=127, SCHAR_MIN=-128, UCHAR_MAX=255
    )
    | _make_constants(
        "int", SHRT_MAX=32767, SHRT_MIN=-32768, USHRT_MAX=65535, INT_MAX=2**31 - 1, INT_MIN=-(2**31)
    )
    | _make_constants("int", FP_ILOGB0=-(2**31), FP_ILOGBNAN=2**31 - 1, ATOMIC_FLAG_INIT=0, NULL=0)
    | _make_constants("int", CLK_LOCAL_MEM_FENCE=1, CLK_GLOBAL_MEM_FENCE=2, CLK_IMAGE_MEM_FENCE=4)
    | _make_constants("uint", UINT_MAX=2**32 - 1)
    | _make_constants("long", LONG_MAX=2**63 - 1, LONG_MIN=-(2**63))
    | _make_constants("ulong", ULONG_MAX=2**64 - 1)
    | SAMPLER_MACROS
    | FORMAT_MACROS
    | DOUBLE_MACROS
    | HALF_MACROS
)
COMPILER_LIMITS = {
    f"__{name}__": name
    for name in STANDARD_MACROS
    if name.startswith(("FLT_", "DBL_"))
    or name in ("CHAR_BIT", "SCHAR_MAX", "SHRT_MAX", "INT_MAX", "LONG_MAX")
}
"""Maps the names that GCC and Clang give to numeric limits to their standard names."""

PREDEFINED = {
    **{f"CL_VERSION_{v // 100}_{v % 100 // 10}": str(v) for v in (100, 110, 120, 200, 300)},
    # This hides from clport the build guards that an earlier translation wrote for the compiler.
    "CLPORT_READING": "1",
    "__STDC__": "1",
    "__STDC_VERSION__": "199901L",
    # C99 6.10.8 allows fixed values where no clock is available. They keep the output reproducible.
    "__DATE__": '"Jan  1 1970"',
    "__TIME__": '"00:00:00"',
    "__kernel_exec(X, typen)": (
        "__kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(typen)))"
    ),
    "kernel_exec(X, typen)": "__kernel_exec(X, typen)",
}
