"""Rejects recursion, and tells apart the recursion on which the target's driver crashes."""

from collections.abc import Iterable, Iterator, Sequence

from ...analysis.control_flow import build_cfg
from ...analysis.usage import get_consuming_node
from ...diagnostics import Diagnostic, Severity
from ...model.options import FAST_RELAXED_MATH, Options
from ...rewrite.edits import Edits
from ...semantics.analysis import Analysis
from ...semantics.symbols import Function
from ...semantics.types import VOID, Space, get_element_type
from ...syntax import tree
from ...targets.features import Quirk

_CRASH_CODE = "crashing-recursion"
_REASSOCIATION_FLAGS = (FAST_RELAXED_MATH, "-cl-unsafe-math-optimizations")


def reject_recursion(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Report an error for each cycle of calls that a kernel reaches."""
    for call, cycle in _find_call_cycles(analysis):
        message, code = f"'{cycle[0].name}' is recursive, which OpenCL C forbids", "not-portable"
        if _crashes_driver(analysis, options, cycle):
            message, code = f"{message}; the driver would crash at the launch", _CRASH_CODE
        edits.report_error(call, code, message, "turn it into a loop")


def predicts_crash(diagnostics: Iterable[Diagnostic]) -> bool:
    """Return whether all errors in `diagnostics` are about recursion that the driver builds and crashes on.

    Such a source must not be left to the driver.
    """
    return {item.code for item in diagnostics if item.severity is Severity.ERROR} == {_CRASH_CODE}


def _find_call_cycles(analysis: Analysis) -> Iterator[tuple[tree.Call, list[Function]]]:
    """Yield each call that closes a cycle, with the cycle's functions from the callee on.

    This is an iterative depth-first search from the kernels.
    """
    finished: set[Function] = set()
    for kernel in analysis.kernels:
        path = {kernel: iter(kernel.calls)}
        while path:
            caller = next(reversed(path))
            for call in path[caller]:
                callee = analysis.callees[call]
                if not isinstance(callee, Function) or callee in finished:
                    continue
                if callee not in path:
                    path[callee] = iter(callee.calls)
                    break
                functions = list(path)
                yield call, functions[functions.index(callee) :]
            else:
                finished.add(path.popitem()[0])


def _crashes_driver(analysis: Analysis, options: Options, cycle: Sequence[Function]) -> bool:
    """Return whether the recursion among the functions of `cycle` is certain to crash the target's driver."""
    if Quirk.RECURSION in options.target.quirks:
        return all(_find_live_calls(analysis, function, cycle) for function in cycle)
    may_reassociate = any(flag in _REASSOCIATION_FLAGS for flag in options.flags)
    return Quirk.NON_TAIL_RECURSION in options.target.quirks and any(
        _needs_stack(analysis, function, cycle, may_reassociate=may_reassociate) for function in cycle
    )


def _find_live_calls(analysis: Analysis, caller: Function, callees: Sequence[Function]) -> list[tree.Call]:
    """Return the calls from `caller` to `callees` that no constant condition rules out."""
    graph = build_cfg(analysis, caller, fold_conditions=True)
    return [call for call in caller.calls if analysis.callees[call] in callees and graph.get_block(call)]


def _needs_stack(
    analysis: Analysis, function: Function, cycle: Sequence[Function], *, may_reassociate: bool
) -> bool:
    """Return whether a call from `function` into `cycle` is followed by work that rules out LLVM's tail call
    elimination: another such call, a store to shared memory, or an operation that is no accumulation.
    """
    graph, calls = (
        build_cfg(analysis, function, fold_conditions=True),
        _find_live_calls(analysis, function, cycle),
    )
    shared_stores = (
        step
        for block in graph.blocks
        for step in block.steps
        if isinstance(step, tree.Assignment)
        and (target := analysis.get_lvalue_type(step.target))
        and target.space in (Space.GLOBAL, Space.LOCAL)
    )
    return any(graph.may_execute_after(step, calls) for step in (*calls, *shared_stores)) or any(
        _has_non_associative_use(analysis, call, may_reassociate=may_reassociate) for call in calls
    )


def _has_non_associative_use(analysis: Analysis, call: tree.Call, *, may_reassociate: bool) -> bool:
    """Return whether the result of `call` is an operand of arithmetic that a compiler cannot reorder."""
    consumer = get_consuming_node(analysis, call)
    if not isinstance(consumer, tree.Binary):
        return False
    element = get_element_type(analysis.types.get(consumer, VOID))
    if element and element.is_float:
        return not may_reassociate
    return consumer.operator in ("/", "%", ">>")
