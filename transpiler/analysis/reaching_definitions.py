"""Computes the reaching definitions of a function's private variables.

A definition is a `Parameter`, an `InitDeclarator` (with or without an initializer), an assignment or an
increment. A partial definition such as `v.x = 1` kills the earlier ones, and its `v` is a use of them. Stores
through pointers are not tracked; callers check `is_address_taken`.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..semantics.analysis import Analysis
from ..semantics.symbols import Function, Variable
from ..semantics.types import Space
from ..syntax import tree
from .control_flow import BasicBlock, ControlFlowGraph, build_cfg
from .memoization import cached_analysis
from .usage import Usage, classify_usage, find_store


@dataclass
class ReachingDefinitions:
    variables: dict[tree.Node, Variable]
    """The variable of each definition."""
    definitions_by_use: dict[tree.Name, list[tree.Node]] = field(default_factory=dict)
    """For each use, the definitions that may reach it."""
    uses_by_definition: dict[tree.Node, list[tree.Name]] = field(default_factory=dict)
    """For each definition, the uses that it may reach."""


@cached_analysis
def compute_reaching_definitions(
    analysis: Analysis, function: Function, *, fold_conditions: bool = False
) -> ReachingDefinitions:
    """Return the use-def and def-use chains of `function`. `fold_conditions` is as for `build_cfg`."""
    graph = build_cfg(analysis, function, fold_conditions=fold_conditions)
    defined: dict[tree.Node, Variable] = {
        parameter.declaration: parameter for parameter in function.parameters
    }
    used: dict[tree.Node, Variable] = {}
    for step in (step for block in graph.blocks for step in block.steps):
        variable = analysis.symbols.get(step.declarator if isinstance(step, tree.InitDeclarator) else step)
        if not isinstance(variable, Variable) or variable.space is not Space.PRIVATE:
            continue
        if not isinstance(step, tree.Name):
            defined[step] = variable
            continue
        if store := find_store(analysis, step):
            defined[store] = variable
        assigns_whole_variable = (
            isinstance(store, tree.Assignment) and tree.strip_parentheses(store.target) is step
        )
        if not (assigns_whole_variable and classify_usage(analysis, step) is Usage.WRITE):
            used[step] = variable
    result = ReachingDefinitions(defined, uses_by_definition={definition: [] for definition in defined})
    for use, definitions in _DataflowSolver(graph, defined).iter_use_definitions(
        len(function.parameters), used
    ):
        result.definitions_by_use[use] = definitions
        for definition in definitions:
            result.uses_by_definition[definition].append(use)
    return result


class _DataflowSolver:
    """An iterative solver that represents a set of definitions as an integer with one bit for each."""

    def __init__(self, graph: ControlFlowGraph, defined: dict[tree.Node, Variable]) -> None:
        self._graph, self._defined, self._definitions = graph, defined, list(defined)
        self._bit_indices = {definition: number for number, definition in enumerate(defined)}
        self._masks: dict[Variable, int] = defaultdict(int)
        for definition, variable in defined.items():
            self._masks[variable] |= 1 << self._bit_indices[definition]

    def iter_use_definitions(
        self, parameter_count: int, used: dict[tree.Node, Variable]
    ) -> Iterator[tuple[tree.Name, list[tree.Node]]]:
        """Yield each use in `used` with its reaching definitions. The first `parameter_count` definitions
        hold on entry.
        """
        for block, in_set in self._compute_in_sets((1 << parameter_count) - 1).items():
            current: dict[Variable, list[tree.Node]] = {}
            for step in block.steps:
                if isinstance(step, tree.Name) and (variable := used.get(step)):
                    if variable not in current:
                        current[variable] = list(self._decode_set(in_set & self._masks[variable]))
                    yield step, current[variable]
                elif step in self._defined:
                    current[self._defined[step]] = [step]

    def _compute_in_sets(self, entry_set: int) -> dict[BasicBlock, int]:
        """Return the definitions that reach the start of each block, given `entry_set` at the function's
        entry.
        """
        effects = {block: self._compute_kill_and_gen_sets(block) for block in self._graph.blocks}
        in_sets, previous = dict.fromkeys(effects, 0) | {self._graph.entry: entry_set}, None
        while in_sets != previous:
            previous = dict(in_sets)
            for block, (killed, generated) in effects.items():
                for successor in block.successors:
                    in_sets[successor] |= (in_sets[block] & ~killed) | generated
        return in_sets

    def _compute_kill_and_gen_sets(self, block: BasicBlock) -> tuple[int, int]:
        last_definitions = {self._defined[step]: step for step in block.steps if step in self._defined}
        return sum(map(self._masks.__getitem__, last_definitions)), sum(
            1 << self._bit_indices[step] for step in last_definitions.values()
        )

    def _decode_set(self, bits: int) -> Iterator[tree.Node]:
        """Yield the definitions whose bits are set in `bits`."""
        while bits:
            yield self._definitions[(bits & -bits).bit_length() - 1]
            bits &= bits - 1
