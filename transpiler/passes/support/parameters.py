"""Propagates a new parameter down the call graph, from kernels to the functions that use it."""

from collections.abc import Iterable

from ...rewrite.edits import Edits
from ...semantics.symbols import Function


def propagate_parameter(
    edits: Edits, users: Iterable[Function], declaration: str, name: str
) -> list[Function]:
    """Append the parameter `declaration` to `users` and all their callers, and pass `name` at each call.

    Return the kernels among these functions. The caller must add the implicit argument to their plans.
    """
    functions = edits.analysis.find_transitive_callers(users)
    for function in functions:
        for prototype in function.prototypes:
            edits.append_to_list(prototype.parameter_list.last, declaration)
        for call in function.call_sites:
            edits.append_to_list(call.last, name)
    return [function for function in functions if function.is_kernel]
