"""Warns about a `goto` that gives a loop a second entry. Such control flow is implementation-defined."""

from collections.abc import Iterator

from ..analysis.control_flow import ControlFlowGraph, build_cfg
from ..diagnostics import Diagnostic
from ..semantics.analysis import Analysis
from ..syntax import tree
from .reporting import create_warning


def check_loop_entries(analysis: Analysis) -> Iterator[Diagnostic]:
    """Yield a warning for each `goto` into a loop, in functions whose control flow is irreducible."""
    gotos = (jump for jump in analysis.get_nodes(tree.Jump) if jump.label)
    for function in dict.fromkeys(map(analysis.get_enclosing_function, gotos)):
        if not function or not function.definition:
            continue
        if _is_reducible(build_cfg(analysis, function, fold_conditions=True)):
            continue
        for goto, label in _find_jumps_into_loops(function.definition):
            message = f"this goto enters a loop at '{label.label}', so the loop has two entries"
            hint = "enter the loop at its start and skip with a flag; OpenCL C lets a compiler reject this"
            notes = {label: "the second entry is here"}
            yield create_warning(analysis, goto, "goto-into-loop", message, hint, notes=notes)


def _is_reducible(graph: ControlFlowGraph) -> bool:
    """Return whether the target of each retreating edge of `graph` dominates the edge's source."""
    ranks = {block: rank for rank, block in enumerate(graph.blocks)}
    return not any(
        ranks[successor] < ranks[block] and block in graph.find_blocks_between(graph.entry, successor)
        for block in graph.blocks
        for successor in block.successors
    )


def _find_jumps_into_loops(definition: tree.FunctionDefinition) -> Iterator[tuple[tree.Jump, tree.Labeled]]:
    """Yield each `goto` in `definition` from outside a loop to a label after its start, with that label.

    A loop is a loop statement, or the text from a label to the last backward `goto` to it.
    """
    nodes = list(definition.walk())
    labels = {node.label: node for node in nodes if isinstance(node, tree.Labeled)}
    jumps = [
        (node, labels[node.label]) for node in nodes if isinstance(node, tree.Jump) and node.label in labels
    ]
    loop_spans = {
        node.first: node.last for node in nodes if isinstance(node, (tree.For, tree.While, tree.DoWhile))
    }
    loop_spans |= {label.first: goto.last for goto, label in jumps if label.first < goto.first}
    for goto, label in jumps:
        if any(
            first < label.first <= last and not first <= goto.first <= last
            for first, last in loop_spans.items()
        ):
            yield goto, label
