"""Finds the values that vary within a work-group, and the steps that only some of its work-items execute.

Variation propagates from work-item IDs along definitions, arguments, results and control dependence. A load
from a uniform address is uniform, because anything else would be a data race.
"""

from collections.abc import Callable, Iterable, Iterator

from ..semantics.analysis import Analysis
from ..semantics.symbols import Builtin, Function
from ..semantics.types import Space
from ..syntax import tree
from .control_flow import BasicBlock, build_cfg, find_branch_conditions, find_step_and_call_sites
from .dependencies import get_consuming_expression, get_receiving_parameter
from .memoization import cached_analysis
from .memory import find_lvalue_objects, resolve_parameter_objects
from .reaching_definitions import compute_reaching_definitions
from .usage import Usage, classify_usage, is_address_taken

_DIMENSION_ID_QUERIES = ("get_global_id", "get_local_id")
_WORK_ITEM_ID_QUERIES = (*_DIMENSION_ID_QUERIES, "get_global_linear_id", "get_local_linear_id")
_GROUP_QUERIES = ("get_local_id", "get_local_size", "get_local_linear_id")
_SUB_GROUP_IDS = ("get_sub_group_id", "get_sub_group_local_id")
_VARYING_GROUPS = ("atomic", "c11-atomic", "sub-group", "work-group", "printf", "clock", "vendor")


def has_uniform_result(builtin: Builtin) -> bool:
    """Return whether `builtin` returns the same value to all work-items of a group, whatever they pass."""
    return builtin.group == "work-group" and "scan" not in builtin.name


class Uniformity:
    """The varying values and divergent blocks that follow from `sources`. Built-ins for which `is_uniform`
    holds stop the propagation.
    """

    def __init__(
        self, analysis: Analysis, sources: Iterable[tree.Node], is_uniform: Callable[[Builtin], bool]
    ) -> None:
        self._analysis, self._is_uniform = analysis, is_uniform
        self._varying: set[tree.Node] = set()
        self._divergent: dict[BasicBlock, tree.Expression] = {}
        # A result varies for all callers only if it varies for uniform arguments, so propagate arguments
        # last.
        self._propagate_variation(sources, self._get_receiving_calls)
        self._propagate_variation(
            [p for node in self._varying for p in self._get_receiving_parameters(node)],
            self._get_receiving_parameters,
        )

    def is_varying(self, expression: tree.Node) -> bool:
        return expression in self._varying

    def find_divergent_condition(self, step: tree.Node) -> tree.Expression | None:
        """Return a condition, in the function of `step` or in a caller, that may keep some work-items from
        reaching `step`.
        """
        return next(
            filter(
                None, map(self.find_local_divergent_condition, find_step_and_call_sites(self._analysis, step))
            ),
            None,
        )

    def find_local_divergent_condition(self, step: tree.Node) -> tree.Expression | None:
        """Return a condition in the function of `step` that may keep some of the work-items that enter it
        from reaching `step`.
        """
        function = self._analysis.get_enclosing_function(step)
        block = build_cfg(self._analysis, function).get_block(step) if function else None
        return self._divergent.get(block) if block else None

    def _propagate_variation(
        self, sources: Iterable[tree.Node], across_calls: Callable[[tree.Node], Iterable[tree.Node]]
    ) -> None:
        """Mark `sources` and all that depends on them as varying. `across_calls` gives a node's dependents in
        other functions.
        """
        pending = list(sources)
        while pending:
            node = pending.pop()
            if node not in self._varying and (function := self._analysis.get_enclosing_function(node)):
                self._varying.add(node)
                pending += self._iter_local_dependents(function, node)
                pending += across_calls(node)

    def _get_receiving_calls(self, node: tree.Node) -> list[tree.Call]:
        """Return the calls that receive the value of `node` if it is a `return` statement."""
        function = self._analysis.get_enclosing_function(node) if isinstance(node, tree.Return) else None
        return function.call_sites if function else []

    def _get_receiving_parameters(self, node: tree.Node) -> list[tree.Node]:
        """Return the declaration of the parameter that receives `node` if it is an argument of a user
        function.
        """
        parameter = get_receiving_parameter(self._analysis, node)
        return [parameter.declaration] if parameter else []

    def _iter_local_dependents(self, function: Function, node: tree.Node) -> Iterator[tree.Node]:
        """Yield the nodes that vary because `node` in `function` does, other than through arguments and
        results.
        """
        analysis = self._analysis
        consumer, parent = get_consuming_expression(analysis, node), analysis.get_parent(node)
        callee = analysis.callees.get(consumer) if isinstance(consumer, tree.Call) else None
        if consumer and not (isinstance(callee, Builtin) and self._is_uniform(callee)):
            yield consumer
        elif isinstance(parent, (tree.InitDeclarator, tree.Return)):
            yield parent
        yield from compute_reaching_definitions(analysis, function).uses_by_definition.get(node, ())
        if isinstance(node, tree.Assignment):
            yield from self._iter_indirect_uses(node.target)
        if isinstance(node, tree.Expression) and (
            block := find_branch_conditions(analysis, function).get(node)
        ):
            yield from self._mark_divergent_blocks(function, block)

    def _iter_indirect_uses(self, target: tree.Expression) -> Iterator[tree.Node]:
        """Yield the uses of the callers' private variables that a store to `target` may modify through a
        pointer.
        """
        objects = find_lvalue_objects(self._analysis, target) or frozenset()
        for variable in (resolve_parameter_objects(self._analysis, objects) or frozenset()) - objects:
            if variable.space is Space.PRIVATE and is_address_taken(self._analysis, variable):
                yield from variable.uses

    def _mark_divergent_blocks(self, function: Function, branch: BasicBlock) -> Iterator[tree.Node]:
        """Mark the blocks that are control-dependent on `branch` as divergent, and yield their definitions
        and returns.
        """
        assert branch.condition
        dependents = build_cfg(self._analysis, function).control_dependents
        defined = compute_reaching_definitions(self._analysis, function).variables
        pending = list(dependents.get(branch, ()))
        while pending:
            if (block := pending.pop()) not in self._divergent:
                self._divergent[block] = branch.condition
                pending += dependents.get(block, ())
                yield from (step for step in block.steps if step in defined or isinstance(step, tree.Return))


def compute_conservative_uniformity(
    analysis: Analysis, is_uniform: Callable[[Builtin], bool] = has_uniform_result
) -> Uniformity:
    """Return a uniformity analysis for lowerings, in which every value that is not provably uniform
    varies.
    """
    sources: list[tree.Node] = [
        call
        for call, callee in analysis.callees.items()
        if (
            not callee.definition
            if isinstance(callee, Function)
            else (callee.name in _WORK_ITEM_ID_QUERIES or callee.group in _VARYING_GROUPS)
            and not is_uniform(callee)
        )
    ]
    for variable in analysis.variables:
        if variable.space is Space.PRIVATE and is_address_taken(analysis, variable):
            sources += variable.uses
    sources += (
        n for n in analysis.get_nodes(tree.CompoundLiteral) if classify_usage(analysis, n) is Usage.ADDRESS
    )
    expressions = (node for node in analysis.types if isinstance(node, tree.Expression))
    sources += (
        node for node in expressions if (lvalue := analysis.get_lvalue_type(node)) and lvalue.volatile
    )
    return Uniformity(analysis, sources, is_uniform)


@cached_analysis
def compute_optimistic_uniformity(analysis: Analysis) -> Uniformity:
    """Return a uniformity analysis for warnings, in which only values derived from a work-item ID or an
    atomic vary.
    """

    def is_variation_source(call: tree.Call, builtin: Builtin) -> bool:
        if builtin.name in _DIMENSION_ID_QUERIES:
            return analysis.evaluate_scalar(call.arguments[0]) not in _find_common_unit_dimensions(
                analysis, call
            )
        is_work_item_id = builtin.name in (*_WORK_ITEM_ID_QUERIES, *_SUB_GROUP_IDS)
        return (
            is_work_item_id
            or builtin.group == "atomic"
            or "_fetch_" in builtin.name
            or "_scan_" in builtin.name
        )

    return Uniformity(
        analysis,
        (c for c, b in analysis.get_builtin_calls() if is_variation_source(c, b)),
        has_uniform_result,
    )


def _find_common_unit_dimensions(analysis: Analysis, call: tree.Call) -> set[int]:
    """Return the dimensions in which the work-group size is 1 for every kernel that reaches `call`."""
    callers = analysis.find_transitive_callers(filter(None, [analysis.get_enclosing_function(call)]))
    dimension_sets = [_find_unit_dimensions(analysis, function) for function in callers if function.is_kernel]
    return set.intersection(*dimension_sets) if dimension_sets else set()


@cached_analysis
def _find_unit_dimensions(analysis: Analysis, kernel: Function) -> set[int]:
    """Return the dimensions in which the work-group size of `kernel` is 1.

    Without `reqd_work_group_size`, these are assumed to be the dimensions above the highest one that `kernel`
    queries.
    """
    if kernel.group_size:
        return {dimension for dimension, size in enumerate(kernel.group_size) if size == 1}
    calls = (call for function in analysis.find_reachable_functions([kernel]) for call in function.calls)
    queries = (call for call in calls if analysis.callees[call].name in _GROUP_QUERIES)
    queried_dimensions = [
        analysis.evaluate_scalar(call.arguments[0]) if call.arguments else None for call in queries
    ]
    constant_dimensions = [queried for queried in queried_dimensions if isinstance(queried, int)]
    return (
        set(range(max(constant_dimensions) + 1, 3))
        if constant_dimensions and constant_dimensions == queried_dimensions
        else set()
    )
