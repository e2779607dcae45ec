"""Lowers 2D and 3D asynchronous copies, and the fence between asynchronous copies.

A polyfill starts one 1D copy for each line. A fence has no event to wait for, so in a kernel that has one,
each copy completes where it starts, and the fence becomes a barrier.
"""

from ...model.options import Options
from ...rewrite.edits import Edits
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin
from ...semantics.types import Pointer, Space, Type
from ...syntax import tree
from ..support.type_constraints import constrain_type_macros
from .common import is_extension_missing, request_polyfill, set_missing_extension_cause

_FENCE = "async_work_group_copy_fence"


def replace_async_copies(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Replace the asynchronous copies and fences that the target lacks with polyfills and barriers.

    Before, with -t cl1.2:
        event_t f(local float *tile, global float *in) {
            return async_work_group_copy_2D2D(tile, 0, in, 0, 4, 8, 8, 64, 8, 0);
        }
    After:
        event_t f(local float *tile, global float *in) {
            return clport_async_work_group_copy_2D2D_to_local(tile, 0, in, 0, 4, 8, 8, 64, 8, 0);
        }
    """
    calls = analysis.get_builtin_calls("async-copy")
    copies = {call: builtin for call, builtin in calls if _is_valid_copy(analysis, call, builtin)}
    for call, builtin in copies.items():
        if is_extension_missing(builtin, options.target):
            set_missing_extension_cause(edits, builtin, options.target)
            _replace_with_polyfill(edits, call, builtin, "copy_2d_3d", f"clport_{builtin.name}")
    fences = {
        call: builtin
        for call, builtin in calls
        if builtin.name == _FENCE and is_extension_missing(builtin, options.target)
    }
    # Fences are lowered in the next round, when the copies inside the polyfills are visible.
    if edits or not fences:
        return
    for call, builtin in fences.items():
        set_missing_extension_cause(edits, builtin, options.target)
        edits.replace(call.callee, "barrier")
    fenced_functions = analysis.find_reachable_functions(
        analysis.find_transitive_callers(filter(None, map(analysis.get_enclosing_function, fences)))
    )
    for call, builtin in copies.items():
        if analysis.get_enclosing_function(call) in fenced_functions:
            name_prefix = f"clport_finish_{builtin.name}_{_get_element_type(builtin)}"
            _replace_with_polyfill(edits, call, builtin, "synchronous_copy", name_prefix)


def _get_element_type(builtin: Builtin) -> Type:
    """Return the type of the elements that `builtin` copies."""
    pointer = builtin.type.parameters[0]
    assert isinstance(pointer, Pointer)
    return pointer.target


def _get_pointer_spaces(analysis: Analysis, call: tree.Call) -> list[Space]:
    """Return the address space of each pointer argument of `call`."""
    return [
        type_.space for type_ in map(analysis.get_value_type, call.arguments) if isinstance(type_, Pointer)
    ]


def _is_valid_copy(analysis: Analysis, call: tree.Call, builtin: Builtin) -> bool:
    """Return whether `call` copies between global and local memory. The built-in rules reject other
    copies.
    """
    is_typed = bool(builtin.type.parameters)
    return is_typed and sorted(_get_pointer_spaces(analysis, call)) == [Space.GLOBAL, Space.LOCAL]


def _replace_with_polyfill(
    edits: Edits, call: tree.Call, builtin: Builtin, template: str, name_prefix: str
) -> None:
    """Replace the callee of `call` with an instance of `template` whose name starts with `name_prefix`."""
    destination, source = _get_pointer_spaces(edits.analysis, call)
    pointers = iter(
        [
            Pointer(_get_element_type(builtin), destination),
            Pointer(_get_element_type(builtin), source, const=True),
        ]
    )
    parameters = tuple(
        str(next(pointers)) if isinstance(type_, Pointer) else f"{type_} "
        for type_ in builtin.type.parameters
    )
    name = f"{name_prefix}_to_{destination}"
    context = {
        "function": builtin.name,
        "parameters": parameters,
        "destination_space": destination,
        "source_space": source,
    }
    edits.replace(call.callee, request_polyfill(edits, template, name, **context))
    constrain_type_macros(edits, call.arguments[0])
