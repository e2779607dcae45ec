"""Turn paths and OpenCL C names into identifiers that C and C++ accept."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t
    class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue
    decltype default delete do double dynamic_cast else enum explicit export extern false float for friend
    goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private
    protected public register reinterpret_cast requires restrict return short signed sizeof static
    static_assert static_cast struct switch template this thread_local throw true try typedef typeid typename
    typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq
"""
# What compilers and the standard headers define as macros, and the names that the glue relies on.
_PREDEFINED = """
    assert errno i386 linux offsetof stderr stdin stdout unix va_arg va_copy va_end va_list va_start
    BUFSIZ EOF INFINITY NAN NULL cl clport size_t std
"""
# The functions of C and POSIX that a file of kernels may well be named after.
_MATH_FUNCTIONS = """
    acos acosh asin asinh atan atan2 atanh cabs carg cbrt ceil cexp clog conj copysign cos cosh cpow csqrt
    drem erf erfc exp exp10 exp2 expm1 fabs fdim finite floor fma fmax fmin fmod frexp gamma hypot ilogb isinf
    isnan j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint
    nextafter pow remainder remquo rint round scalb scalbn significand sin sincos sinh sqrt tan tanh tgamma
    trunc y0 y1 yn
"""
_LIBC_FUNCTIONS = """
    abort abs accept access alarm atof atoi atol basename bcopy bind bsearch bzero calloc clock close connect
    crypt div drand48 dup encrypt erand48 exit ffs fork free getc index kill labs ldiv link listen llabs
    lrand48 malloc memchr memcmp memcpy memmove memset mmap nice open pause pipe poll printf puts qsort raise
    rand rand_r random read realloc recv remove rename rewind rindex scanf select send signal sleep socket
    sprintf srand srandom step strcat strchr strcmp strcpy strlen strstr strtod strtok swab sync system time
    times tolower toupper truncate wait write
"""
_RESERVED = frozenset((_KEYWORDS + _PREDEFINED).split())
_API_TYPE = re.compile(r"cl_(u?(char|short|int|long)|half|float|double)\d*|cl_(mem|event|command_queue)")


def get_identifier_prefix(name: str) -> str:
    """Return the prefix of the C names for the output `name`, such as a_blur for a/blur.cl."""
    stem = "_".join(re.findall(r"[^\W_]+", _transliterate_to_ascii(str(PurePosixPath(name).with_suffix("")))))
    return stem if stem[:1].isalpha() else f"kernels_{stem}".rstrip("_")


def make_c_identifiers(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """Return a distinct C identifier for each of `names`, adding underscores to avoid keywords and
    `reserved`.
    """
    used = set(reserved)
    identifiers = []
    for name in names:
        candidate = _transliterate_to_ascii(name)
        if re.match(r"_[A-Z_]|clport_|CLPORT_", candidate):
            candidate = f"the_{candidate.lstrip('_')}"
        while candidate in used or candidate in _RESERVED or _API_TYPE.fullmatch(candidate):
            candidate += "_"
        used.add(candidate)
        identifiers.append(candidate)
    return identifiers


def is_library_function(name: str) -> bool:
    """Return whether `name` is a function of the C library or of POSIX."""
    math_functions = (function + suffix for function in _MATH_FUNCTIONS.split() for suffix in ("", "f", "l"))
    return name in _LIBC_FUNCTIONS.split() or name in math_functions


def _transliterate_to_ascii(text: str) -> str:
    """Return `text` without accents, and with `$` and other non-ASCII characters replaced by their code
    points.
    """
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "".join(c if c.isascii() and c != "$" else f"u{ord(c):04x}" for c in letters)
