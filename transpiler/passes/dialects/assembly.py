"""Rejects inline assembly that is not written for the target's processor."""

import re
from typing import NamedTuple

from ...model.options import Options
from ...rewrite.edits import Edits
from ...semantics.analysis import Analysis
from ...syntax import literals, tree
from ...syntax.tokens import TokenKind
from ...targets.features import Quirk
from ...targets.target import Target


class _AssemblyLanguage(NamedTuple):
    """The assembly language of one GPU vendor."""

    name: str
    pattern: re.Pattern[str]
    """Matches instructions and constraints that are unique to the language, in any string of a statement."""
    name_prefixes: tuple[str, ...]
    """The prefixes of the extensions and macros that only devices with this language have."""


_LANGUAGES = (
    _AssemblyLanguage("Intel's", re.compile(r"\(M\d(_NM)?\s*,|\.decl\b|^=?rw(\.u)?$", re.M), ("cl_intel_",)),
    _AssemblyLanguage(
        "AMD's",
        re.compile(r"(^|[\s;])(v|s|ds|flat|global|buffer|image|scratch)_\w+|^[=+]?&?[vs]$", re.M | re.I),
        ("cl_amd_", "__AMDGCN__"),
    ),
    _AssemblyLanguage(
        "NVIDIA's",
        re.compile(
            r"\.([busf](8|16|32|64)|pred|sync)\b|\b(membar|fence|bar|barrier|cp|prefetch)\.|%(laneid|clock)"
        ),
        ("cl_nv_", "__NVPTX__"),
    ),
)


def check_assembly(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Report an error for inline assembly that the target cannot run, and a warning for any other.

    Before, with -t apple-m1:
        void wait(void) { __asm__("membar.gl;"); }
    After:
        error[foreign-assembly]: this is NVIDIA's assembly, which apple-m1 cannot run
    """
    target = options.target
    for node in analysis.get_nodes(tree.Assembly):
        reason = (
            _find_unsupported_reason(analysis, node, target) if Quirk.STRICT_COMPILER in target.quirks else ""
        )
        if reason:
            edits.report_error(
                node, "foreign-assembly", reason, "give it a fallback in OpenCL C, under #ifdef"
            )
        else:
            message = "assembly is kept as it is, and builds for one processor only"
            edits.report_warning(node, "inline-assembly", message, "guard it with #ifdef")


def _find_unsupported_reason(analysis: Analysis, node: tree.Assembly, target: Target) -> str:
    """Return why `target` cannot run the assembly statement `node`, or "" if it may."""
    tokens = analysis.unit.tokens[node.first : node.last + 1]
    strings = [literals.unquote(token.text) if token.kind is TokenKind.STRING else "" for token in tokens]
    colon_index = next((index for index, token in enumerate(tokens) if token.text == ":"), len(tokens))
    instructions = "".join(strings[:colon_index])
    text = "\n".join([instructions, *strings[colon_index:]])
    names = (*target.extensions, *target.macros)
    target_languages = [
        language
        for language in _LANGUAGES
        if not target.is_cpu and any(name.startswith(language.name_prefixes) for name in names)
    ]
    detected_language = next((language for language in _LANGUAGES if language.pattern.search(text)), None)
    if detected_language and detected_language not in target_languages:
        return f"this is {detected_language.name} assembly, which {target.name} cannot run"
    # CPU instruction sets are not distinguished. A statement without instructions is only a compiler barrier.
    may_run = target_languages or target.is_cpu or not instructions.strip()
    return "" if may_run else f"{target.name} is not known to run any inline assembly"
