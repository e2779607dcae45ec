"""Scans a source lexically for features that its device has only through clport."""

import re
from collections.abc import Collection, Iterable, Mapping

from ..syntax.unit import PreprocessedUnit
from ..targets.features import Feature

_WIDTHS = ("", "2", "3", "4", "8", "16")
FEATURE_IDENTIFIERS: Mapping[Feature, tuple[str, ...]] = {
    Feature.IMAGES: ("image1d*_t", "image2d*_t", "image3d_t", "sampler_t"),
    Feature.IMAGE_WRITES_3D: ("image3d_t",),
    Feature.IMAGE_ARRAYS: ("image1d*_t", "image2d_array*_t"),
    Feature.READ_WRITE_IMAGES: ("read_write", "__read_write"),
    Feature.NORMALIZED_SAMPLERS: ("sampler_t",),
    Feature.LINEAR_FILTER: ("sampler_t",),
    Feature.FP64: (*(f"double{width}" for width in _WIDTHS), "convert_double*", "as_double*", "DBL_*"),
    Feature.FP16: (*(f"half{width}" for width in _WIDTHS), "convert_half*", "as_half*", "*_imageh"),
    Feature.GENERIC_ADDRESS_SPACE: ("generic", "__generic", "to_global", "to_local", "to_private"),
    Feature.WORK_GROUP_FUNCTIONS: tuple(
        f"work_group_{name}*" for name in ("all", "any", "broadcast", "reduce", "scan")
    ),
    Feature.SUBGROUPS: ("*sub_group*",),
    Feature.C11_ATOMICS: (
        "memory_order*",
        *(f"atomic_{name}*" for name in ("int", "uint", "long", "ulong", "float", "double", "flag")),
        *(f"atomic_{name}*" for name in ("fetch", "load", "store")),
    ),
    Feature.FLOAT_ATOMICS: ("atomic_float", "atomic_double", "atomic_half"),
    Feature.INT64_ATOMICS: ("atomic_long", "atomic_ulong", "atomic_double"),
}
"""The identifiers that mention each feature, with `*` for any characters. Drop-in glue embeds them."""
_HALF_POINTER = r"half\s*(?:const\s*)?\*"
"""A pointer to half, which needs no extension."""
_COMMENT_OR_STRING = re.compile(r'//.*|/\*(?s:.*?)(\*/|\Z)|"(\\.|[^"\\\n])*"')


def find_referenced_macros(unit: PreprocessedUnit) -> set[str]:
    """Return the names of the external macros that `unit` tested, and of the target macros that it
    expanded.
    """
    return unit.target_macros_used.union(*(conditional.tested_macros for conditional in unit.conditionals))


def mentions_features(texts: Iterable[str], features: Collection[Feature], macros: Collection[str]) -> bool:
    """Return whether `texts` contain an identifier of one of `features`, or one of `macros`.

    The scan is lexical, so it works on code that cannot be parsed. Comments and strings are ignored.
    """
    alternatives = [
        *(name.replace("*", r"\w*") for feature in features for name in FEATURE_IDENTIFIERS.get(feature, ())),
        *macros,
    ]
    pattern = re.compile(rf"\b(?!{_HALF_POINTER})(?:{'|'.join(alternatives)})\b")
    return bool(alternatives) and any(pattern.search(_COMMENT_OR_STRING.sub(" ", text)) for text in texts)
