"""Splits a pointer variable that is reused for unrelated values, so that each web can have its own address
space.

A web is a set of definitions and uses. Two definitions are in the same web if both reach some use.
"""

from ....analysis.reaching_definitions import compute_reaching_definitions
from ....analysis.usage import find_store, is_address_taken
from ....rewrite.edits import Edits
from ....semantics.analysis import Analysis
from ....semantics.symbols import Function, Variable
from ....semantics.types import Pointer, Space
from ....syntax import tree
from ...support.declarations import format_declaration
from ...support.names import NameGenerator
from ...support.pointers import is_generic_pointer


def split_reused_pointers(edits: Edits) -> None:
    """Declare a new variable for each web of a generic pointer variable, except the first."""
    analysis, names = edits.analysis, NameGenerator(edits.analysis)
    for variable in analysis.variables:
        if not _can_be_split(analysis, variable):
            continue
        assert variable.function
        for uses in _find_later_webs(analysis, variable, variable.function):
            name = names.generate_name(variable.name)
            declaration = f"{format_declaration(edits, variable.declaration, variable.type, name)};"
            if variable.is_parameter:
                edits.add_prologue(variable.function, declaration)
            else:
                edits.insert_after(variable.declaration, f" {declaration}")
            for use in uses:
                edits.replace(use, name)


def _can_be_split(analysis: Analysis, variable: Variable) -> bool:
    """Return whether `variable` is a used private generic pointer that is not declared in a `for` and whose
    address is not taken.
    """
    function, type_ = variable.function, variable.type
    if not (
        function
        and variable.space is Space.PRIVATE
        and isinstance(type_, Pointer)
        and is_generic_pointer(type_)
    ):
        return False
    is_in_for_header = isinstance(analysis.get_parent(variable.declaration), tree.For)
    return bool(variable.uses) and not (is_in_for_header or is_address_taken(analysis, variable))


def _find_later_webs(analysis: Analysis, variable: Variable, function: Function) -> list[list[tree.Name]]:
    """Return the occurrences of `variable` in each of its webs, except the first web, which keeps
    the name.
    """
    reaching = compute_reaching_definitions(analysis, function).definitions_by_use
    webs: list[set[tree.Node]] = []
    for use in variable.uses:
        linked: set[tree.Node] = {use, *reaching.get(use, ()), *filter(None, [find_store(analysis, use)])}
        overlapping = [web for web in webs if not web.isdisjoint(linked)]
        if len(linked) > 1:
            webs = [*(web for web in webs if web not in overlapping), linked.union(*overlapping)]
    later_webs = [
        [use for use in variable.uses if use in web]
        for web in webs
        if not any(isinstance(node, (tree.InitDeclarator, tree.Parameter)) for node in web)
    ]
    has_first_value = variable.is_parameter or variable.initializer is not None
    return sorted(later_webs, key=lambda web: web[0].first)[0 if has_first_value else 1 :]
