"""Lowers work-group functions to barriers and local memory, which kernels receive as an implicit argument."""

from ...model.options import Options
from ...rewrite.edits import Edits
from ...semantics.analysis import Analysis
from ...targets.features import Feature
from ..precision.usage import takes_missing_type
from .polyfills import (
    WORK_ITEM_POLYFILLS,
    Collective,
    add_scratch_argument,
    constrain_overload,
    replace_with_polyfill,
)


def expand_work_group_functions(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Replace the work-group functions that `options.target` lacks with polyfills.

    All work-items of a group must reach such a call together, so a barrier is safe there.

    Before, with -t cl1.2:
        kernel void k(global int *x) { *x = work_group_broadcast(*x, 0); }
    After:
        kernel void k(global int *x, local uint *clport_scratch) {
            *x = clport_work_group_broadcast_int(*x, 0, clport_scratch);
        }
    """
    scratch_sizes = {}
    for call, builtin in analysis.get_builtin_calls("work-group"):
        if options.target.has(Feature.WORK_GROUP_FUNCTIONS) and not takes_missing_type(
            builtin, options.target
        ):
            continue
        type_, dimensions = builtin.type.result, len(call.arguments) - 1
        name = f"clport_{builtin.name}_{type_}" + (f"_{dimensions}d" if dimensions > 1 else "")
        collective = Collective.from_name(builtin.name)._asdict()
        replace_with_polyfill(
            edits, call, "work_group", name, type=type_, dimensions=dimensions, **collective
        )
        constrain_overload(edits, call, options.target)
        scratch_sizes[call] = type_.size
    edits.add_polyfills(WORK_ITEM_POLYFILLS)
    add_scratch_argument(edits, scratch_sizes, "clport_scratch")
