"""Gives the reference a valid sampler for each undefined read, equivalent to the output's repair."""

from collections import Counter
from collections.abc import Container
from dataclasses import replace

from ...analysis.alias_sets import find_alias_sets
from ...passes.images.modes import SamplerModes, find_undefined_read, has_integer_coordinates
from ...passes.images.samplers import SamplerModeAnalysis, find_sampled_reads
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin
from ...syntax import tree
from ..model import DEFINED_SAMPLERS, Filter, Sampler
from .printing import Change, replace_between_tokens


class SamplerRepairs:
    def __init__(self, analysis: Analysis, lowerings: Container[str]) -> None:
        """`lowerings` are the output's, and say which undefined samplers it gives a meaning."""
        self.undefined_reads: set[tree.Call] = set()
        replacements: dict[tree.Call, Sampler | None] = {}
        possible = SamplerModeAnalysis(analysis, find_alias_sets(analysis))
        for call, builtin in find_sampled_reads(analysis):
            modes, replacements[call] = possible.find_modes(call.arguments[1]), None
            if any(item and _is_repaired(item, builtin, lowerings) for item in modes):
                self.undefined_reads.add(call)
                equivalents = {item and _get_equivalent_sampler(item, builtin) for item in modes}
                if len(equivalents) == 1 and (sampler := equivalents.pop()) and sampler in DEFINED_SAMPLERS:
                    replacements[call] = sampler
            elif modes[0] and not analysis.get_variable(call.arguments[1]):
                # NVIDIA reads garbage through a sampler that has no name.
                replacements[call] = Sampler.from_bits(modes[0].bits)
        changes = {
            call: _replace_sampler_argument(analysis, call, sampler) for call, sampler in replacements.items()
        }
        # A read in a macro's body can change only if all expansions need the same sampler.
        texts = Counter(span for span, _ in {(item.span, item.text) for item in changes.values() if item})
        self.samplers: dict[tree.Call, Sampler] = {}
        """The replacement sampler of each read. An undefined read that no single sampler can replace is
        absent.
        """
        self.changes: list[Change] = []
        for call, change in changes.items():
            if (sampler := replacements[call]) and change and texts[change.span] == 1:
                self.samplers[call] = sampler
                self.changes.append(change)

    def format_declarations(self) -> str:
        used = sorted({sampler.bits for sampler in self.samplers.values()})
        return "".join(
            f"__constant sampler_t clport_sampler_{bits} = {SamplerModes(bits)};\n" for bits in used
        )


def _is_repaired(modes: SamplerModes, read: Builtin, lowerings: Container[str]) -> bool:
    """Return whether `read` with a sampler of `modes` is undefined, and one of `lowerings` defines it."""
    if "sampler-filters" in lowerings and not modes.has_filter:
        return True
    return "undefined-samplers" in lowerings and find_undefined_read(modes, read) is not None


def _replace_sampler_argument(analysis: Analysis, call: tree.Call, sampler: Sampler | None) -> Change | None:
    argument = call.arguments[1]
    name = f"clport_sampler_{sampler.bits}" if sampler else ""
    return replace_between_tokens(analysis.unit, argument.first - 1, argument.last + 1, name)


def _get_equivalent_sampler(modes: SamplerModes, read: Builtin) -> Sampler:
    """Return the valid sampler that `modes` is repaired to for the built-in `read`."""
    sampler = Sampler.from_bits(modes.bits)
    if has_integer_coordinates(read):
        return Sampler(False, sampler.addressing, Filter.NEAREST)
    return replace(sampler, filter=Filter.NEAREST) if read.name.endswith("i") else sampler
