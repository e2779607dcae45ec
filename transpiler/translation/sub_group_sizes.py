"""Preprocesses a source with the macros under which it declares the size of its sub-groups.

    #ifdef cl_intel_required_subgroup_size
    __attribute__((intel_reqd_sub_group_size(8)))
    #endif

Such a conditional has no fallback: the code requires that size, and emulation can provide it.
"""

import re
from dataclasses import replace

from ..diagnostics import TranslationError
from ..syntax.preprocessor.directives import PreprocessorEnvironment, preprocess
from ..syntax.source import SourceFile
from ..syntax.unit import PreprocessedUnit
from ..targets.features import Feature, Quirk
from ..targets.target import Target

_SIZE_ATTRIBUTE = "reqd_sub_group_size"
_SUB_GROUP_MACRO = re.compile(r"(cl_intel|cl_khr|__opencl_c)_\w*subgroup\w*")
_QUALCOMM_EXTENSION = "cl_qcom_reqd_sub_group_size"
_MIN_VERSION_MACROS = {"__OPENCL_VERSION__": "300", "__OPENCL_C_VERSION__": "200"}


def preprocess_with_sub_group_sizes(
    file: SourceFile, environment: PreprocessorEnvironment, target: Target
) -> tuple[PreprocessedUnit, PreprocessorEnvironment]:
    """Preprocess `file` with the fewest extra macros, Intel's or else Qualcomm's, that expose its sub-group
    sizes.

    Return the unit and the environment that was used.
    """
    unit, macros = preprocess(file, environment), environment.target_macros
    texts = [file.text, *(inclusion.file.text for inclusion in unit.inclusions)]
    may_emulate = Quirk.STRICT_COMPILER in target.quirks or target.lacks(Feature.SUBGROUPS)
    if not (may_emulate and any(_SIZE_ATTRIBUTE in text for text in texts) and _uses_sub_groups(unit)):
        return unit, environment

    def preprocess_with_macros(
        extra_macros: dict[str, str],
    ) -> tuple[PreprocessedUnit, PreprocessorEnvironment]:
        extended_environment = replace(environment, target_macros={**macros, **extra_macros})
        try:
            return preprocess(file, extended_environment), extended_environment
        except TranslationError:
            return unit, environment

    guards = sorted({match[0] for text in texts for match in _SUB_GROUP_MACRO.finditer(text)} - macros.keys())
    required_macros = {
        name: value for name, value in _MIN_VERSION_MACROS.items() if int(macros.get(name, 0)) < int(value)
    }
    required_macros |= dict.fromkeys(guards, "1")
    best = preprocess_with_macros(required_macros)
    if _count_size_attributes(best[0]) <= _count_size_attributes(unit) and any(
        _QUALCOMM_EXTENSION in text for text in texts
    ):
        required_macros = {name: value for name, value in required_macros.items() if "intel" not in name} | {
            _QUALCOMM_EXTENSION: "1"
        }
        best = preprocess_with_macros(required_macros)
    if _count_size_attributes(best[0]) <= _count_size_attributes(unit):
        return unit, environment
    for name in list(required_macros):
        candidate_macros = {other: value for other, value in required_macros.items() if other != name}
        if _count_size_attributes(
            (candidate := preprocess_with_macros(candidate_macros))[0]
        ) == _count_size_attributes(best[0]):
            required_macros, best = candidate_macros, candidate
    return best


def _uses_sub_groups(unit: PreprocessedUnit) -> bool:
    return any("sub_group_" in token.text for token in unit.tokens)


def _count_size_attributes(unit: PreprocessedUnit) -> int:
    return sum(_SIZE_ATTRIBUTE in token.text for token in unit.tokens)
