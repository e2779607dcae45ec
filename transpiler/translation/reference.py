"""Builds the reference text that an output is verified against: the amalgamated original, with its deviations
listed.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..model.options import Options
from ..passes.precision.literals import repair_literals
from ..rewrite.edits import Edits, LoweringCause
from ..rewrite.include_inliner import IncludeInliner
from ..rewrite.polyfill_stubs import PolyfillStubs
from ..rewrite.rewriter import apply_edits
from ..semantics.analysis import Analysis
from ..syntax.tokens import Macro
from ..syntax.unit import PreprocessedUnit
from .result import Lowering

_LITERAL_REPAIR = "double-literal"


class ReferenceSource(NamedTuple):
    text: str
    deviations: tuple[str, ...]


def build_reference(
    original: Analysis,
    name: str,
    options: Options,
    features: Mapping[str, Macro | None],
    lowerings: tuple[Lowering, ...],
    preprocess: Callable[[str], PreprocessedUnit],
) -> ReferenceSource:
    """Return the text of `original` with its headers inlined, and a description of each deviation from it.

    `features` are the feature macros by which the author selected a branch for the target.
    """
    unit, deviations = original.unit, []
    for repair in (lowering for lowering in lowerings if lowering.name == _LITERAL_REPAIR):
        edits = Edits(original, LoweringCause(_LITERAL_REPAIR))
        repair_literals(edits)
        unit = preprocess(
            apply_edits([edits], name, options.target.version, PolyfillStubs(), preprocess).text
        )
        lines = ", ".join(f"{location.file}:{location.line}" for location in repair.places)
        deviations.append(f"double literals that compilers reject have a suffix, at {lines}")
    inliner = IncludeInliner(unit, name)
    text, prefix = inliner.amalgamate({}, inline_all=True), ""
    for feature, macro in features.items():
        if macro and macro.format_body() == "1":
            prefix += f"#ifndef {feature}\n#define {macro.format_definition()}\n#endif\n"
            continue
        # Compilers consult the real macro too: without cl_khr_fp64, Clang hides the built-ins for double.
        text = re.sub(rf"(\bEXTENSION\s+)?\b{feature}\b", _prefix_feature_macro, text)
        prefix += f"#define TARGET_{macro.format_definition()}\n" if macro else ""
        condition = f"whose {feature} is {macro.format_body()}" if macro else f"without {feature}"
        deviations.append(f"it takes the author's branch for a device {condition}")
    return ReferenceSource(
        prefix + (inliner.format_line_directive(unit.main, 0) if prefix else "") + text, tuple(deviations)
    )


def _prefix_feature_macro(match: re.Match[str]) -> str:
    """Return the matched feature macro with the prefix `TARGET_`, unless it is in an extension pragma."""
    return match[0] if match[1] else f"TARGET_{match[0]}"
