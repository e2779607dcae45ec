"""Finds how each kernel depends on its work-group, which determines how a launcher may split its NDRange."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ...model.plan import WorkGroupDependence
from ...rewrite.macro_dependencies import is_definition_guard
from ...semantics import builtins
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin, Function
from ...semantics.types import Pointer, Space
from ...syntax import tree
from ...syntax.preprocessor.compiler_macros import QUERIES
from ...syntax.tokens import Directive, Segment, Token
from ...syntax.unit import Conditional
from ...targets.features import Feature
from ...targets.target import Target
from ..support.usage import is_program_scope_variable

_SHARING_BUILTIN = re.compile(r"barrier|fence|(work|sub)_group|group_events")
_SHARING_IDENTIFIERS = {"local", "__local", "memory_scope_work_group", "memory_scope_sub_group"}
_GROUP_INDEPENDENT_QUERIES = {"get_global_id", "get_work_dim"}
_LEVEL_RANKS = {level: rank for rank, level in enumerate(WorkGroupDependence)}


class Dependence(NamedTuple):
    """A level of work-group dependence, and the token of the code that causes it."""

    level: WorkGroupDependence
    token: Token


def find_group_dependences(
    analysis: Analysis, target: Target, *, ignores_inactive_code: bool = False
) -> dict[Function, Dependence]:
    """Return the strongest work-group dependence of each kernel, in its own code or in the functions that it
    calls.

    Set `ignores_inactive_code` if the output has macro constraints against the `-D` options that would
    activate the inactive branches.
    """
    by_function: dict[Function | None, list[Dependence]] = defaultdict(list)
    for node, level in _scan_active_code(analysis):
        # Outside functions there are only operands of sizeof and the like.
        if function := analysis.get_enclosing_function(node):
            by_function[function].append(Dependence(level, analysis.unit.tokens[node.first]))
    for conditional, level in () if ignores_inactive_code else _scan_inactive_code(analysis):
        enclosing_function = analysis.get_enclosing_function(
            tree.Node(conditional.start - 1, conditional.start)
        )
        by_function[enclosing_function].append(Dependence(level, conditional.opening.tokens[1]))
        if not enclosing_function and level is WorkGroupDependence.SHARED:
            break  # No other conditional can raise the level, and large headers have many.
    # Ids are emulated by a second build, which would have its own copy of these variables.
    has_native_globals = target.has(Feature.PROGRAM_SCOPE_VARIABLES)
    global_variables = filter(is_program_scope_variable, analysis.variables if has_native_globals else ())
    mutable_global = next((variable for variable in global_variables if not variable.const), None)
    result = {}
    for kernel in analysis.kernels:
        assert kernel.definition
        name = analysis.unit.tokens[kernel.definition.declarator.name_index]
        declared = Dependence(
            WorkGroupDependence.INDEXED if kernel.group_size else WorkGroupDependence.FREE, name
        )
        candidates = (
            candidate
            for function in (*analysis.find_reachable_functions([kernel]), None)
            for candidate in by_function[function]
        )
        strongest = max((declared, *candidates), key=lambda candidate: _LEVEL_RANKS[candidate.level])
        if mutable_global and strongest.level is not WorkGroupDependence.FREE:
            strongest = Dependence(
                WorkGroupDependence.FIXED, analysis.unit.tokens[mutable_global.declaration.first]
            )
        result[kernel] = strongest
    return result


def _scan_active_code(analysis: Analysis) -> Iterator[tuple[tree.Node, WorkGroupDependence]]:
    """Yield each node of the active code that depends on the work-group, with its level of dependence."""
    for call, callee in analysis.callees.items():
        if (level := _classify_callee(callee)) is not WorkGroupDependence.FREE:
            yield call, level
    for variable in analysis.variables:
        is_local = isinstance(variable.type, Pointer) and variable.type.space is Space.LOCAL
        if is_local or variable.space is Space.LOCAL:
            yield from ((use, WorkGroupDependence.SHARED) for use in variable.uses[:1])
    yield from (
        (name, WorkGroupDependence.SHARED)
        for name in analysis.find_nodes_starting_with(tree.Name, _SHARING_IDENTIFIERS)
    )
    yield from ((node, WorkGroupDependence.FIXED) for node in analysis.get_nodes(tree.Assembly))


def _scan_inactive_code(analysis: Analysis) -> Iterator[tuple[Conditional, WorkGroupDependence]]:
    """Yield each conditional whose inactive branches depend on the work-group, with the strongest level.

    An output may be built with other `-D` options. Code that they activate outside functions affects all
    kernels.
    """
    unit = analysis.unit
    conditionals = [
        conditional
        for conditional in unit.conditionals
        if conditional.tested_macros and conditional.skipped and not is_definition_guard(conditional)
    ]
    if not conditionals:
        return
    level_by_name = _classify_macros_and_functions(analysis)
    for conditional in conditionals:
        identifiers = {
            identifier for segment in conditional.skipped for identifier in _get_token_texts(segment)
        }
        levels = {
            level_by_name.get(identifier) or _classify_identifier(identifier) for identifier in identifiers
        } - {WorkGroupDependence.FREE}
        if levels:
            yield conditional, max(levels, key=_LEVEL_RANKS.__getitem__)


def _get_token_texts(segment: Segment) -> list[str]:
    """Return the texts of the tokens that the inactive `segment` could add to the program."""
    if not isinstance(segment, Directive):
        return [token.text for token in segment]
    # A header that was not read may contain anything, so assume a barrier.
    return {"define": [token.text for token in segment.operands], "include": ["barrier"]}.get(
        segment.name, []
    )


def _classify_macros_and_functions(analysis: Analysis) -> dict[str, WorkGroupDependence]:
    """Return the level of work-group dependence of each macro and function that has one, directly or
    indirectly.
    """
    users: dict[str, set[str]] = defaultdict(set)
    for macro in analysis.unit.macros:
        for token in macro.body:
            users[token.text].add(macro.name)
    for function in analysis.functions:
        for call in function.calls:
            users[analysis.callees[call].name].add(function.name)
    level_by_name: dict[str, WorkGroupDependence] = {}
    for level in (WorkGroupDependence.SHARED, WorkGroupDependence.INDEXED):
        worklist = [name for name in users if _classify_identifier(name) is level]
        for name in worklist:
            new_names = users.get(name, set()) - level_by_name.keys()
            level_by_name |= dict.fromkeys(new_names, level)
            worklist += new_names
    return level_by_name


def _classify_callee(callee: Function | Builtin) -> WorkGroupDependence:
    """Return the level of work-group dependence that a call of `callee` adds by itself.

    A function without a visible body may query its ids in a way that cannot be emulated.
    """
    if isinstance(callee, Function):
        return WorkGroupDependence.FREE if callee.definition else WorkGroupDependence.FIXED
    is_unknown = callee.group == "vendor" and callee.name not in QUERIES["__has_builtin"]
    return WorkGroupDependence.FIXED if is_unknown else _classify_identifier(callee.name)


@lru_cache(maxsize=4096)
def _classify_identifier(identifier: str) -> WorkGroupDependence:
    """Return the level of work-group dependence that the keyword or built-in `identifier` implies."""
    heading = builtins.get_origin(identifier)
    if identifier in _SHARING_IDENTIFIERS or (heading and _SHARING_BUILTIN.search(identifier)):
        return WorkGroupDependence.SHARED
    if (
        heading
        and heading.group in ("work-item", "linear-id")
        and identifier not in _GROUP_INDEPENDENT_QUERIES
    ):
        return WorkGroupDependence.INDEXED
    return WorkGroupDependence.FREE
