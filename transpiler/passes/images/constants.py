"""Rewrites image-related constants: sampler values, format names and the image fence flag."""

from collections.abc import Iterator, Mapping

from ...model.options import Options
from ...model.plan import ImageAccess, ImageStorage
from ...rewrite.edits import Edits, LoweringCause
from ...rewrite.polyfills import make_polyfill_template
from ...semantics.analysis import Analysis
from ...semantics.builtins import get_predeclared_symbols
from ...semantics.symbols import Variable
from ...semantics.types import SAMPLER
from ...syntax import tree
from ...syntax.standard_macros import FORMAT_MACROS
from ...syntax.tokens import Directive
from ...targets.features import Feature
from ...targets.target import Target
from ..support.usage import is_image_fence
from .checks import find_integer_samplers, find_samplers_without_filter
from .samplers import SamplingPlan, evaluate_sampler, should_repair_samplers
from .storage import ImageLowering, make_version_cause

_IMAGE_FENCE, _BUFFER_FENCE = "CLK_IMAGE_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"
_NEWER_FORMATS = (
    "CLK_sRGB",
    "CLK_sBGRA",
    "CLK_ABGR",
    "CLK_DEPTH",
    "CLK_UNORM_INT24",
    "CLK_UNORM_INT_101010_2",
)


def rewrite_sampler_values(edits: Edits, sampling: SamplingPlan, target: Target) -> None:
    """Replace native sampler constants with their modes where an integer is needed, and add missing filter
    modes.
    """
    analysis = edits.analysis
    is_restricted = target.lacks(Feature.NORMALIZED_SAMPLERS) or target.lacks(Feature.LINEAR_FILTER)
    for value, cause in sampling.sampler_values.items():
        variable = analysis.get_variable(value)
        stays_native = variable and variable.type is SAMPLER and variable not in sampling.emulated_samplers
        if cause and stays_native and (modes := evaluate_sampler(analysis, value)):
            edits.cause = cause
            edits.replace(value, str(modes))
            edits.add_dependency(value)
        elif not cause and is_restricted:
            edits.add_dependency(value)
    samplers_without_filter = find_samplers_without_filter(analysis) if should_repair_samplers(target) else ()
    for value in (
        value
        for value in samplers_without_filter
        if not sampling.sampler_values[tree.strip_parentheses(value)]
    ):
        edits.cause = LoweringCause("sampler-filters", reason="a sampler has to name its filter")
        needs_parentheses = isinstance(value, tree.Conditional) or (
            isinstance(value, tree.Binary) and value.operator in ("&&", "||")
        )
        edits.wrap(value, "(" * needs_parentheses, ")" * needs_parentheses + " | CLK_FILTER_NEAREST")
        edits.add_dependency(value)


def name_literal_samplers(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Replace each integer constant that is passed as a sampler with a named sampler.

    This works around a compiler that accepts the integer and then reads the wrong pixel.

    Before, with -t nvidia-hopper:
        float4 f(image2d_t in, int2 at) { return read_imagef(in, CLK_ADDRESS_CLAMP, at); }
    After:
        float4 f(image2d_t in, int2 at) { return read_imagef(in, clport_clamp_nearest, at); }
    """
    for value in find_integer_samplers(analysis):
        if isinstance(analysis.get_parent(value), tree.Call) and (modes := evaluate_sampler(analysis, value)):
            edits.add_polyfills(
                make_polyfill_template(
                    "images/named_sampler.cl.j2", name=modes.variable_name, modes=str(modes)
                )
            )
            edits.replace(value, modes.variable_name)
            edits.add_dependency(value)


def replace_format_names(edits: Edits, target: Target) -> None:
    """Replace each `CLK_` format constant that the compiler of `target` may lack with its `CLPORT_`
    equivalent.
    """
    for name in _find_image_constants(edits.analysis):
        if name.name in FORMAT_MACROS and target.lacks(Feature.IMAGES):
            edits.cause = LoweringCause(Feature.IMAGES)
        elif name.name.startswith(_NEWER_FORMATS) and target.version < 200:
            edits.cause = make_version_cause("format-names", target)
        else:
            continue
        edits.replace(name, name.name.replace("CLK_", "CLPORT_"))


def find_tested_format_names(analysis: Analysis) -> tuple[tuple[str, int], ...]:
    """Return the name and value of each `CLK_` format constant that occurs in a conditional directive or a
    macro body.
    """
    unit = analysis.unit
    segments = (
        segment
        for conditional in unit.conditionals
        for segment in (conditional.opening, *conditional.taken, *conditional.skipped)
    )
    lines = [segment.tokens for segment in segments if isinstance(segment, Directive)]
    tested_names = {token.text for line in (*lines, *(macro.body for macro in unit.macros)) for token in line}
    return tuple(
        (name, int(numeral.value)) for name, numeral in FORMAT_MACROS.items() if name in tested_names
    )


def rewrite_image_fences(edits: Edits, lowerings: Mapping[Variable, ImageLowering], target: Target) -> None:
    """Make image fences order global memory, if read-write images are stored in buffers or `target` has no
    image fence.
    """
    analysis, has_image_fence = edits.analysis, target.has(Feature.READ_WRITE_IMAGES)
    causes = [
        lowering.cause
        for lowering in lowerings.values()
        if (lowering.access, lowering.storage) == (ImageAccess.READ_WRITE, ImageStorage.BUFFER)
    ]
    if has_image_fence and not causes:
        return
    edits.cause = causes[0] if has_image_fence else LoweringCause(Feature.READ_WRITE_IMAGES)
    for flag in (name for name in _find_image_constants(analysis) if name.name == _IMAGE_FENCE):
        call = next((node for node in analysis.iter_ancestors(flag) if isinstance(node, tree.Call)), None)
        # A work-item always sees its own writes to a buffer, so its own fence needs no buffer flag.
        if not call or not is_image_fence(analysis, call):
            edits.replace(flag, f"({_IMAGE_FENCE} | {_BUFFER_FENCE})" if has_image_fence else _BUFFER_FENCE)
        elif not has_image_fence:
            edits.replace(call, f"mem_fence({_BUFFER_FENCE})")


def _find_image_constants(analysis: Analysis) -> Iterator[tree.Name]:
    """Return the uses of predeclared `CLK_` constants."""
    names = analysis.find_nodes_starting_with(tree.Name, analysis.unit.find_texts_with_prefix("CLK_"))
    return (name for name in names if analysis.symbols.get(name) is get_predeclared_symbols().get(name.name))
