"""Relates jump statements to their targets."""

from collections.abc import Iterator, Sequence

from ....semantics.analysis import Analysis
from ....syntax import tree

type Label = tree.Labeled | tree.Case

_LOOPS = (tree.For, tree.While, tree.DoWhile)


def find_exiting_jumps(analysis: Analysis, node: tree.Node) -> list[tree.Jump | tree.Return]:
    """Return the jumps in `node` whose targets are outside it."""
    labels = {inner.label for inner in node.walk() if isinstance(inner, tree.Labeled)}

    def is_exiting(jump: tree.Jump | tree.Return) -> bool:
        if isinstance(jump, tree.Return):
            return True
        if jump.label:
            return jump.label not in labels
        kinds = (*_LOOPS, tree.Switch) if jump.keyword == "break" else _LOOPS
        target = next(outer for outer in analysis.iter_ancestors(jump) if isinstance(outer, kinds))
        return not contains_node(node, target)

    return [jump for jump in node.walk() if isinstance(jump, (tree.Jump, tree.Return)) and is_exiting(jump)]


def find_gotos(node: tree.Node) -> list[tree.Jump]:
    """Return the `goto` statements in `node`."""
    return [inner for inner in node.walk() if isinstance(inner, tree.Jump) and inner.label]


def find_cases(analysis: Analysis, switch: tree.Switch) -> list[tree.Case]:
    """Return the `case` and `default` labels of `switch`, at any depth."""
    return [
        case
        for case in switch.body.walk()
        if isinstance(case, tree.Case)
        and next(outer for outer in analysis.iter_ancestors(case) if isinstance(outer, tree.Switch)) is switch
    ]


def flatten_labels(items: Sequence[tree.Statement]) -> Iterator[tree.Statement]:
    """Yield `items`, and after each label the statement that it labels."""
    for item in items:
        yield item
        if isinstance(item, (tree.Labeled, tree.Case)):
            yield from flatten_labels([item.body])


def get_items(statement: tree.Statement) -> Sequence[tree.Statement]:
    """Return the items of `statement` if it is a block, and otherwise `statement` alone."""
    return statement.items if isinstance(statement, tree.Block) else [statement]


def contains_node(outer: tree.Node, inner: tree.Node) -> bool:
    return outer.first <= inner.first and inner.last <= outer.last
