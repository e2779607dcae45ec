"""Builds the reference source: the author's text under the author's options, with each deviation listed."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from ...diagnostics import Location
from ...passes.language.sub_group_size import (
    DEFAULT_SUB_GROUP_SIZE,
    HARDWARE_SUB_GROUP_SIZES,
    find_size_attributes,
)
from ...semantics import types
from ...syntax.literals import quote
from ...targets.features import Feature
from ...targets.target import format_version
from ...translation import Translation, analyze_source
from ..records import OriginalSources
from .printing import Change, apply_changes, insert_before_token
from .repairs import SamplerRepairs
from .tracing import Tracer

_FP_CONTRACT_OFF = "#pragma OPENCL FP_CONTRACT OFF\n"
# The first such attribute of a kernel counts, and this one comes after any of the author's.
_SUB_GROUP_SIZE_MACRO = """\
#ifdef cl_intel_required_subgroup_size
#define CLPORT_LANES(n) __attribute__((intel_reqd_sub_group_size(n)))
#else
#define CLPORT_LANES(n)
#endif
"""
_VOTE_FEATURES = {"work-group": Feature.WORK_GROUP_FUNCTIONS, "sub-group": Feature.SUBGROUPS}
_SUPPRESSED_WARNINGS = {
    "chained-comparison": "parentheses",
    "incompatible-pointer": "incompatible-pointer-types",
    "lenient-spelling": "implicit-int",
}
"""By repair, what newer drivers reject unless they are told not to."""
_UNRELIABLE_REFERENCE_REASONS = {
    "long-long": "compilers here take long long as 128 bits, and clport as 64; write long",
    "misaligned-access": "the original may read or write through a misaligned pointer, which is undefined",
}
"""By lowering, why the original's results may not be the ones to expect."""
_RELAXED_MATH_OPTIONS = {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"}


class Reference:
    def __init__(self, translation: Translation) -> None:
        self._translation, options = translation, translation.options
        self.name = translation.name
        self.lowerings = {lowering.name for lowering in translation.lowerings}
        # Drivers and reports then name the file as it is called in OUT, and never by a path of this machine.
        text = f"#line 1 {quote(translation.name)}\n{translation.reference}"
        self.analysis = analyze_source(text, replace(options, forced_includes=()))
        self.flags = tuple(flag for flag in options.flags if flag != "-Werror")
        self.is_relaxed = not _RELAXED_MATH_OPTIONS.isdisjoint(self.flags)
        self.is_approximate = not self.lowerings.isdisjoint(("fp64-float", "relaxed-literals"))
        self.lacks_double = options.target.lacks(Feature.FP64)
        self.unreliable_reason = next(
            (reason for name, reason in _UNRELIABLE_REFERENCE_REASONS.items() if name in self.lowerings), ""
        )
        self.samplers = SamplerRepairs(self.analysis, self.lowerings)
        size_requests = list(self._request_sub_group_sizes()) if Feature.SUBGROUPS in self.lowerings else []
        self.sub_group_sizes = {name: size for name, size, _ in size_requests}
        """The sub-group size that each kernel requests."""
        self._changes = [*self.samplers.changes, *(change for _, _, change in size_requests)]
        self.tracer = Tracer(self.analysis)
        self._preludes = dict(self._list_deviations())

    @property
    def deviations(self) -> tuple[str, ...]:
        listed = (*self._translation.deviations, *self._preludes) if self._translation.changed else ()
        return tuple(f"the reference differs from the original: {item}" for item in listed)

    @property
    def is_stateful(self) -> bool:
        return any(item.space is types.Space.GLOBAL and not item.const for item in self.analysis.variables)

    @property
    def uncontracted_types(self) -> set[str]:
        """The types in which neither program may fuse a product and a sum."""
        if self.is_relaxed or "-cl-mad-enable" in self.flags:
            return set()
        pragmas = [item for item in self.analysis.unit.pragmas if "FP_CONTRACT" in item.words]
        start = min((region.start.first for region in self.tracer.regions), default=0)
        if pragmas and pragmas[0].position <= start and all(item.words[-1] == "OFF" for item in pragmas):
            return {"half", "float", "double"}
        return self._find_emulated_types()

    def list_rewrite_sites(self) -> Iterator[Location]:
        """Yield the locations that lowerings changed, with the main file under its name in OUT."""
        main = str(self._translation.path)
        for location in (
            location for lowering in self._translation.lowerings for location in lowering.places
        ):
            yield (
                replace(location, file=self._translation.name)
                if PurePath(location.file) == PurePath(main)
                else location
            )

    def build_sources(self) -> OriginalSources:
        """Return the reference source, its traced copy and their build options."""
        translation, changes = self._translation, self._changes
        prelude = "".join(self._preludes.values()) + self.samplers.format_declarations()
        source = (
            prelude + apply_changes(self.analysis.unit, changes)
            if translation.changed
            else translation.standalone
        )
        std = translation.options.std
        options = (
            (f"-cl-std=CL{format_version(std)}",) if std and std > 120 else translation.plan.build_options
        )
        return OriginalSources(source, prelude + self.tracer.render_source(changes), options)

    def _request_sub_group_sizes(self) -> Iterator[tuple[str, int, Change]]:
        """Yield each kernel's name, its sub-group size, and the change that requests that size.

        The size is the author's, or else the lowering's if a real device might have chosen it.
        """
        lowered_sizes = {kernel.name: kernel.sub_group_size for kernel in self._translation.kernels}
        for kernel in self.analysis.kernels:
            if lowered_sizes.get(kernel.name, 0) > max(HARDWARE_SUB_GROUP_SIZES):
                continue  # Only an Adreno grants a full wave.
            size = (
                lowered_sizes[kernel.name]
                if lowered_sizes.get(kernel.name) in HARDWARE_SUB_GROUP_SIZES
                else DEFAULT_SUB_GROUP_SIZE
            )
            declared = (
                self.analysis.evaluate_scalar(item.arguments[0]) for _, item in find_size_attributes(kernel)
            )
            body = kernel.definition and kernel.definition.body
            if body and (
                change := insert_before_token(self.analysis.unit, body.first, f"CLPORT_LANES({size})")
            ):
                yield kernel.name, int(next(declared, 0) or size), change

    def _find_emulated_types(self) -> set[str]:
        """Return the emulated types. Double counts wherever the target lacks it, even if it was narrowed
        exactly.
        """
        nodes = self.analysis.types.values() if self.lacks_double and not self.is_approximate else ()
        has_double = any(types.get_element_type(item) is types.DOUBLE for item in nodes)
        return {
            name
            for name, is_emulated in (("double", has_double), ("half", Feature.FP16 in self.lowerings))
            if is_emulated
        }

    def _list_deviations(self) -> Iterator[tuple[str, str]]:
        """Yield a description of each deviation from the original, with the directives that implement it."""
        if self._find_emulated_types():
            yield "it fuses no product and sum, as emulated arithmetic never does", _FP_CONTRACT_OFF
        if self.sub_group_sizes:
            yield (
                "it asks for sub-groups of the lowered size, unless the author asks for a size",
                _SUB_GROUP_SIZE_MACRO,
            )
        target = self._translation.options.target
        calls = self.analysis.get_builtin_calls(*_VOTE_FEATURES)
        names = {item.name for _, item in calls if target.lacks(_VOTE_FEATURES[item.group])}
        # True may be any number but 0, and Intel's CPU runtime combines the predicates bit by bit.
        for name in sorted(name for name in names if name.endswith(("_all", "_any"))):
            yield f"{name} takes and gives only 0 and 1", f"#define {name}(x) (!!{name}(!!(x)))\n"
        for warning in (
            warning for repair, warning in _SUPPRESSED_WARNINGS.items() if repair in self.lowerings
        ):
            yield f"it is built without -W{warning}", f'#pragma clang diagnostic ignored "-W{warning}"\n'
