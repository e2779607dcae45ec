"""Warns about samplers with undefined behaviour, and rejects image uses that have no lowering."""

from collections.abc import Container, Iterable

from ...analysis.alias_sets import find_alias_sets, find_handle_assignments
from ...model.options import Options
from ...rewrite.edits import Edits
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin, Variable
from ...semantics.types import SAMPLER, VOID, Image
from ...syntax import tree
from ...targets.features import Quirk
from ...targets.target import Target
from .modes import find_undefined_read
from .samplers import SamplerModeAnalysis, evaluate_sampler, find_sampled_reads, should_repair_samplers
from .shapes import ImageShape
from .storage import LOWERED_GROUPS


def warn_of_undefined_samplers(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Warn about each read that the specification leaves undefined, and about each sampler without a filter
    mode.

    Before, with -t full:
        constant sampler_t wrap = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
        kernel void k(image2d_t in, global float4 *out) { *out = read_imagef(in, wrap, (float2)(0)); }
    After:
        warning[repeat-without-normalized]: a repeating sampler without normalized coordinates is undefined;
            drivers differ
    """
    sampler_modes = SamplerModeAnalysis(analysis, find_alias_sets(analysis))
    for call, read in find_sampled_reads(analysis):
        undefined_reads = (
            find_undefined_read(modes, read) for modes in sampler_modes.find_modes(call.arguments[1]) if modes
        )
        for undefined in filter(None, undefined_reads):
            outcome = (
                f"here {undefined.meaning}" if should_repair_samplers(options.target) else "drivers differ"
            )
            edits.report_warning(call, undefined.code, f"{undefined.message}; {outcome}", undefined.hint)
    for value in find_samplers_without_filter(analysis):
        message = "this sampler names no filter, and not every driver then reads the nearest pixel"
        edits.report_warning(
            value, "sampler-without-filter", message, "add CLK_FILTER_NEAREST or CLK_FILTER_LINEAR"
        )


def find_integer_samplers(analysis: Analysis) -> list[tree.Expression]:
    """Return the integer expressions that are used as samplers, in a read or as the value of a sampler
    variable.
    """
    values = [value for value, receiver in find_handle_assignments(analysis) if receiver.type is SAMPLER]
    values += (call.arguments[1] for call, _ in find_sampled_reads(analysis))
    return [value for value in values if analysis.types[value] is not SAMPLER]


def find_samplers_without_filter(analysis: Analysis) -> list[tree.Expression]:
    """Return the constant sampler expressions that specify no `CLK_FILTER_` mode."""
    samplers = ((value, evaluate_sampler(analysis, value)) for value in find_integer_samplers(analysis))
    return [value for value, modes in samplers if modes and not modes.has_filter]


def reject_extension_images(edits: Edits, lowered: Container[Variable], target: Target) -> None:
    """Report an error for multisampled and mipmapped images, unless they can stay native.

    They cannot if the image or its sampler is in `lowered`, or if `target` lacks the extension.
    """

    def lacks_extension(extension: str) -> bool:
        return Quirk.STRICT_COMPILER in target.quirks and extension not in target.extensions

    for variable in edits.analysis.variables:
        is_multisampled = isinstance(variable.type, Image) and ImageShape(variable.type.shape).is_multisampled
        if is_multisampled and (variable in lowered or lacks_extension("cl_khr_gl_msaa_sharing")):
            message = f"multisampled images cannot be lowered for {target.name}"
            edits.report_error(
                variable.declaration, "multisampled-image", message, "resolve it to a 2D image first"
            )
    for call, _ in edits.analysis.get_builtin_calls("image-mipmap"):
        operands = map(edits.analysis.get_variable, call.arguments)
        if any(operand in lowered for operand in operands) or lacks_extension("cl_khr_mipmap_image"):
            message = f"mipmapped images cannot be lowered for {target.name}"
            edits.report_error(call, "mipmapped-image", message, "pass each level as an image of its own")


def reject_untracked_uses(edits: Edits, lowered: Iterable[Variable]) -> None:
    """Report an error for each use of a variable in `lowered` that would not accept the variable's
    new type.
    """
    analysis = edits.analysis
    tracked_values = {tree.strip_parentheses(value) for value, _ in find_handle_assignments(analysis)}
    for variable in lowered:
        for use in variable.uses:
            user = next(
                node for node in analysis.iter_ancestors(use) if not isinstance(node, tree.Parenthesized)
            )
            if use not in tracked_values and not _is_supported_use(analysis, use, user):
                message = f"'{variable.name}' has to be lowered, and this use of it cannot be"
                hint = (
                    "pass it only to standard built-ins and to your own functions; guard the rest with #ifdef"
                )
                edits.report_error(use, "image-not-followed", message, hint)


def _is_supported_use(analysis: Analysis, use: tree.Name, parent: tree.Node) -> bool:
    """Return whether `use` stays valid in `parent` after its type changes."""
    match parent:
        case tree.Call():
            callee = analysis.callees[parent]
            return isinstance(callee, Builtin) and callee.group in (
                *LOWERED_GROUPS,
                "image-msaa",
                "image-mipmap",
            )
        case tree.Cast():
            return analysis.types[parent] is VOID
        case tree.Assignment():
            return parent.target is use
    return isinstance(parent, (tree.ExpressionStatement, tree.TypeTraitExpression))
