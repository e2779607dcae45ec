"""Copies each kernel that is called as a function, since a kernel cannot take a predicate parameter."""

from collections.abc import Iterable

from ....rewrite.edits import Edits
from ....semantics.symbols import Function, Prototype
from ....semantics.types import Space
from ....syntax import tree
from ...support.names import NameGenerator


def copy_called_kernels(edits: Edits, functions: Iterable[Function]) -> bool:
    """Redirect the calls of one kernel among `functions` to a copy that is an ordinary function.

    Return whether there is such a kernel. The others are copied in later rounds, as a copy has no edits of
    the original. A kernel with local or constant variables is skipped: no other function may declare them.
    """
    analysis = edits.analysis
    excluded = {
        variable.function
        for variable in analysis.variables
        if variable.space in (Space.LOCAL, Space.CONSTANT)
    }
    called = (function for function in functions if function.is_kernel and function.call_sites)
    kernel = next((function for function in called if function not in excluded), None)
    if kernel:
        name = NameGenerator(analysis).generate_name(f"{kernel.name}_as_function")
        for prototype in kernel.prototypes:
            _rewrite_prototype(edits.duplicate_declaration(prototype.node), prototype, name)
        for call in kernel.call_sites:
            edits.replace(call.callee, name)
    return kernel is not None


def _rewrite_prototype(edits: Edits, prototype: Prototype, name: str) -> None:
    """Make the kernel's `prototype` declare an ordinary function called `name`."""
    edits.replace(prototype.declarator.name_index, name)
    for part in (*prototype.node.specifiers.parts, *prototype.declarator.attributes):
        if isinstance(part, tree.Attribute) or (isinstance(part, tree.Qualifier) and part.word == "kernel"):
            edits.remove(part)
