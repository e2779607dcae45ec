"""Replaces AMD's media operations, and Arm's and Qualcomm's dot products, where the target lacks them."""

from ...model.options import Options
from ...rewrite.edits import Edits
from ...semantics.analysis import Analysis
from ..support.type_constraints import constrain_type_macros
from .common import is_extension_missing, request_polyfill, set_missing_extension_cause

_TEMPLATES = {"amd-media": "amd_media", "vendor-dot": "dot"}


def replace_vendor_functions(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Replace each call of a vendor's built-in that the target lacks with a polyfill.

    Before, with -t cl1.2:
        uint f(uint word) { return amd_bfe(word, 8u, 4u); }
    After:
        uint f(uint word) { return clport_amd_bfe_uint(word, 8u, 4u); }
    """
    for call, builtin in analysis.get_builtin_calls(*_TEMPLATES):
        if not is_extension_missing(builtin, options.target):
            continue
        set_missing_extension_cause(edits, builtin, options.target)
        if not builtin.type.parameters:
            message = f"the types of the arguments of {builtin.name} are not known"
            edits.report_error(call, "unsupported-construct", message, "cast them")
            continue
        name = f"clport_{builtin.name}_{builtin.type.parameters[0]}"
        request_polyfill(
            edits, _TEMPLATES[builtin.group], name, function=builtin.name, signature=builtin.type
        )
        edits.replace(call.callee, name)
        for argument in call.arguments:
            constrain_type_macros(edits, argument)
