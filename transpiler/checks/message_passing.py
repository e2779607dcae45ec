"""Warns about non-atomic data that work-groups pass to each other using only OpenCL 1.x fences and
atomics.
"""

from collections.abc import Iterator

from ..analysis.dependencies import find_source_builtins, iter_backward_slice, iter_forward_slice
from ..analysis.memory import MemoryAccess
from ..diagnostics import Diagnostic, Severity
from ..passes.language.atomic_calls import find_atomic_calls
from ..passes.language.ordering import (
    ReleaseAcquirePair,
    find_global_accesses,
    find_release_acquire_pairs,
    is_result_observed,
)
from ..semantics.analysis import Analysis
from ..semantics.types import Space
from ..syntax import tree

_GROUP_DEPENDENT_IDS = {"get_global_id", "get_global_linear_id", "get_group_id"}
_CLK_GLOBAL_MEM_FENCE = 2


def check_message_passing(analysis: Analysis) -> Iterator[Diagnostic]:
    """Yield a warning for each kernel that passes non-atomic global data between work-groups without
    device-scope ordering.
    """
    fences = [call for call, _ in analysis.get_builtin_calls("fence")]
    fences += (call for call, _ in analysis.get_builtin_calls("barrier") if _is_global_fence(analysis, call))
    if not (fences or analysis.get_builtin_calls("atomic", "c11-atomic")):
        return
    # The lowering either preserves a device-scope ordering or rejects it, so it needs no warning.
    ordered_functions = {
        analysis.get_enclosing_function(a.call)
        for a in find_atomic_calls(analysis)
        if a.is_acquire and a.scope in ("device", "all_devices")
    }
    for kernel in analysis.kernels:
        functions = analysis.find_reachable_functions([kernel])
        if not ordered_functions.isdisjoint(functions):
            continue
        accesses = list(find_global_accesses(analysis, functions))
        kernel_fences = [fence for fence in fences if analysis.get_enclosing_function(fence) in functions]
        signals = [
            candidate
            for candidate in accesses
            if candidate.is_atomic or (kernel_fences and _is_polled(analysis, candidate))
        ]
        flags = {analysis.get_text(candidate.operand).strip("&*") for candidate in signals}
        data = [
            a for a in accesses if not a.is_atomic and analysis.get_text(a.operand).strip("&*") not in flags
        ]
        releases = [*kernel_fences, *(candidate.step for candidate in signals if candidate.writes)]
        acquires = [
            candidate.step
            for candidate in signals
            if candidate.reads and is_result_observed(analysis, candidate.step)
        ]
        pairs = (
            candidate
            for candidate in find_release_acquire_pairs(analysis, data, releases, acquires)
            if not _reads_own_element(analysis, candidate)
        )
        if pair := next(pairs, None) or next(_iter_fence_only_pairs(analysis, data, kernel_fences), None):
            yield pair.make_diagnostic(
                analysis,
                Severity.WARNING,
                "data-between-groups",
                "neither this nor a fence shows one work-group's plain stores to another",
                "split the kernel in two, or read and write that data with atomic functions",
            )


def _is_global_fence(analysis: Analysis, fence: tree.Call) -> bool:
    """Return whether the flags of the fence or barrier call `fence` include `CLK_GLOBAL_MEM_FENCE`."""
    flags = analysis.evaluate_scalar(fence.arguments[0]) if fence.arguments else 0
    return isinstance(flags, int) and bool(flags & _CLK_GLOBAL_MEM_FENCE)


def _iter_fence_only_pairs(
    analysis: Analysis, data: list[MemoryAccess], fences: list[tree.Call]
) -> Iterator[ReleaseAcquirePair]:
    """Yield the pairs in `data` where each group writes its own part and, after one of `fences`, reads parts
    common to all groups.
    """
    fences = [fence for fence in fences if _is_global_fence(analysis, fence)]
    tracked = (access for access in data if fences and access.objects and access.reads != access.writes)
    candidates = [
        access
        for access in tracked
        if (
            "get_group_id" in find_source_builtins(analysis, access.operand)
            if access.writes
            else _has_group_independent_address(analysis, access)
        )
    ]
    for fence in fences:
        yield from find_release_acquire_pairs(analysis, candidates, [fence], [fence])


def _has_group_independent_address(analysis: Analysis, read: MemoryAccess) -> bool:
    """Return whether the address of `read` depends on neither the work-group nor the contents of memory."""
    sources = [
        node for node in iter_backward_slice(analysis, read.operand) if isinstance(node, tree.Expression)
    ]
    loads = (node for node in sources if isinstance(node, tree.Index) and node is not read.operand)
    group_dependent = (
        name
        for name in find_source_builtins(analysis, read.operand)
        if name in _GROUP_DEPENDENT_IDS or "atom" in name
    )
    return not any(loads) and not any(group_dependent)


def _is_polled(analysis: Analysis, access: MemoryAccess) -> bool:
    """Return whether `access` is a volatile load that controls an enclosing `while` or `do` loop."""
    lvalue = analysis.get_lvalue_type(access.operand)
    if access.writes or not (lvalue and lvalue.volatile):
        return False
    loops = {
        ancestor
        for ancestor in analysis.iter_ancestors(access.step)
        if isinstance(ancestor, (tree.While, tree.DoWhile))
    }
    return any(parent in loops for parent, _ in iter_forward_slice(analysis, access.step))


def _reads_own_element(analysis: Analysis, pair: ReleaseAcquirePair) -> bool:
    """Return whether `pair` reads back the element that it wrote, at an index that an ID or an atomic's
    result makes unique.
    """
    read = pair.read.operand
    if analysis.get_text(read) != analysis.get_text(pair.write.operand):
        return False
    indices = [node.index for node in read.walk() if isinstance(node, tree.Index)] or read.get_children()
    for index in (candidate for candidate in indices if isinstance(candidate, tree.Expression)):
        sources = [node for node in iter_backward_slice(analysis, index) if isinstance(node, tree.Expression)]
        lvalues = (analysis.get_lvalue_type(node) for node in sources if isinstance(node, tree.Index))
        is_from_data = any(lvalue and lvalue.space is Space.GLOBAL for lvalue in lvalues)
        if pair.acquire in sources or (
            find_source_builtins(analysis, index) & _GROUP_DEPENDENT_IDS and not is_from_data
        ):
            return True
    return False
