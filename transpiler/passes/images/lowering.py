"""Runs the image pass: plans each image's and sampler's lowering, then edits its declarations and uses."""

from ...analysis.alias_sets import find_alias_sets
from ...model.options import Options
from ...rewrite.edits import Edits
from ...semantics.analysis import Analysis
from ...targets.features import Feature
from . import checks, constants, declarations
from .calls import lower_calls
from .layouts import ParameterNames
from .polyfills import get_common_polyfills
from .samplers import plan_sampling
from .signatures import lower_signatures
from .storage import plan_image_lowerings


def lower_images(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Lower the images and samplers that `options.target` does not support as they are declared.

    Before, with -t cl3.0-minimal:
        kernel void k(read_only image2d_t in, global int *out) { *out = get_image_width(in); }
    After:
        kernel void k(const global uchar *restrict in_pixels, global int *out, int8 in_layout) {
            const clport_image_t in = clport_image(in_pixels, in_layout, CLPORT_FORMAT_0);
            *out = clport_get_image_width(in);
        }
    """
    target, alias_sets, names = options.target, find_alias_sets(analysis), ParameterNames(analysis)
    lowerings = plan_image_lowerings(alias_sets, options)
    sampling = plan_sampling(analysis, alias_sets, lowerings, target)
    lowered = {image: lowering.cause for image, lowering in lowerings.items()} | sampling.emulated_samplers
    lacks_images = target.lacks(Feature.IMAGES)

    checks.reject_extension_images(edits, lowered, target)
    # Without images every sampler is an integer, so any expression on samplers keeps its meaning.
    checks.reject_untracked_uses(edits, lowerings if lacks_images else lowered)

    declarations.replace_image_types(edits, lowerings)
    declarations.replace_sampler_types(edits, sampling.emulated_samplers)
    declarations.replace_other_types(edits, options)
    declarations.replace_size_traits(edits, lowered, options)
    declarations.rename_overloads(edits, lowered)
    constants.rewrite_sampler_values(edits, sampling, target)
    constants.replace_format_names(edits, target)
    constants.rewrite_image_fences(edits, lowerings, target)
    lower_signatures(edits, names, lowerings, sampling.emulated_samplers)
    lower_calls(edits, names, lowerings, sampling, target)
    tested_names = constants.find_tested_format_names(analysis) if lacks_images else ()
    edits.add_polyfills(*get_common_polyfills(defines_names=lacks_images, tested_names=tested_names))
