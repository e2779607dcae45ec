"""Splits very long sums and products into steps, because Clang allows only 256 levels of nested calls."""

from ...rewrite.edits import Edits
from ...semantics import types
from ...semantics.types import Scalar
from ...syntax import tree
from ..support.names import NameGenerator
from .usage import find_nodes_of_type

_MAX_CHAIN_LENGTH = 96


def split_long_chains(edits: Edits, emulated_type: Scalar) -> None:
    """Split each chain of over `_MAX_CHAIN_LENGTH` binary operations on `emulated_type` with a temporary.

    `a + b + c + d` becomes `(t = a + b, t = t + c + d)`, which rounds in the same order.
    """
    analysis = edits.analysis
    operations = [
        node for node in find_nodes_of_type(analysis, emulated_type) if isinstance(node, tree.Binary)
    ]
    left_operands = {node.left for node in operations}
    names = NameGenerator(analysis)
    for root in operations:
        chain: list[tree.Binary] = [root]
        while root not in left_operands and isinstance(left := chain[-1].left, tree.Binary):
            chain.append(left)
        type_, function = analysis.types[root], analysis.get_enclosing_function(root)
        split_points = [
            node for node in chain[_MAX_CHAIN_LENGTH::_MAX_CHAIN_LENGTH] if analysis.types[node] is type_
        ]
        if not split_points or not function or analysis.evaluate_scalar(root) is not None:
            continue
        name = names.generate_name("clport_partial_result")
        edits.add_prologue(function, f"{types.format_declaration(type_, name)};")
        for split_point in split_points:
            edits.insert_after(split_point, f", {name} = {name}")
        edits.wrap(root, f"({name} = ", ")")
