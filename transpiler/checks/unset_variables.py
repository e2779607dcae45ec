"""Warns about variables and local memory that are read before they are initialized.

Any store that may write a subobject counts as initializing it, so each warning holds on the first execution
of its read.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ..analysis.control_flow import ControlFlowGraph, build_cfg, find_branch_conditions
from ..analysis.memory import find_memory_accesses, find_pointee_objects, get_object_space
from ..analysis.reaching_definitions import compute_reaching_definitions
from ..analysis.usage import Usage, classify_usage, find_variable_stores, is_address_taken
from ..diagnostics import Diagnostic
from ..semantics.analysis import Analysis
from ..semantics.swizzles import parse_swizzle
from ..semantics.symbols import Function, Variable
from ..semantics.types import Pointer, Record, Space, Vector
from ..syntax import tree
from .reporting import create_warning

_AccessPath = tuple[frozenset[object] | None, ...]
"""The fields, elements or components that an lvalue may select at each level, from the variable inward. None
means any.
"""


class _Event(NamedTuple):
    step: tree.Expression
    path: _AccessPath = ()
    operand: tree.Expression | None = None
    """For a read, the lvalue, which may be in a function that `step` calls."""


class _FunctionEffects:
    """The reads and writes that a function and its callees perform on the objects that it can name."""

    def __init__(
        self, analysis: Analysis, function: Function, effects_by_function: dict[Function, "_FunctionEffects"]
    ) -> None:
        effects_by_function[function] = self
        self._analysis = analysis
        self.graph = build_cfg(analysis, function, fold_conditions=True)
        self._reads: dict[Variable, list[_Event]] = {}
        self._writes: dict[Variable | None, list[_Event]] = {}
        """The writes by object. The key None holds those whose object is unknown."""
        for access in find_memory_accesses(analysis, function):
            path = () if access.builtin else _build_access_path(analysis, access.operand)
            if access.usage in (Usage.WRITE, Usage.ADDRESS):
                self._add_write(access.objects, _Event(access.step, path))
            else:
                self._add_read(access.objects, _Event(access.step, path, access.operand))
        for call in function.calls:
            if isinstance(callee := analysis.callees[call], Function):
                self._add_call(
                    call,
                    callee,
                    effects_by_function.get(callee)
                    or _FunctionEffects(analysis, callee, effects_by_function),
                )

    def iter_unset_reads(self, variable: Variable) -> Iterator[_Event]:
        """Yield the reads of `variable` whose first execution no write can precede."""
        writes = self._writes.get(variable, [])
        if variable.is_parameter or is_address_taken(self._analysis, variable):
            writes = writes + self._writes.get(None, [])
        steps: dict[_AccessPath, list[tree.Node]] = {}
        for read in self._reads.get(variable, ()):
            if read.path not in steps:
                steps[read.path] = [write.step for write in writes if _paths_overlap(write.path, read.path)]
            if not self.graph.may_execute_after(read.step, steps[read.path], first_execution=True):
                yield read

    def _add_read(self, objects: frozenset[Variable] | None, event: _Event) -> None:
        if objects and len(objects) == 1 and self.graph.get_block(event.step):
            self._reads.setdefault(next(iter(objects)), []).append(event)

    def _add_write(self, objects: frozenset[Variable] | None, event: _Event) -> None:
        for variable in [None] if objects is None else objects:
            self._writes.setdefault(variable, []).append(event)

    def _add_call(self, call: tree.Call, callee: Function, callee_effects: "_FunctionEffects") -> None:
        """Record `callee_effects` on pointer parameters as effects of `call` on the objects behind its
        arguments.
        """
        if None in callee_effects._writes or not callee.definition:
            self._add_write(None, _Event(call))
        for argument, parameter in zip(call.arguments, callee.parameters, strict=False):
            if isinstance(parameter.type, Pointer):
                objects = find_pointee_objects(self._analysis, argument)
                if parameter in callee_effects._writes:
                    self._add_write(objects, _Event(call))
                if read := callee_effects._find_required_read(parameter):
                    self._add_read(objects, _Event(call, (), read.operand))

    def _find_required_read(self, parameter: Variable) -> _Event | None:
        """Return a read through `parameter` of memory that the caller must have initialized.

        A conditional read does not count if the function also writes, because an argument may select the
        write.
        """
        for read in self.iter_unset_reads(parameter):
            block = self.graph.get_block(read.step)
            if parameter not in self._writes or (
                block and self.graph.always_reaches(self.graph.entry, block)
            ):
                return read
        return None


def check_unset_variables(analysis: Analysis) -> Iterator[Diagnostic]:
    effects_by_function: dict[Function, _FunctionEffects] = {}
    for variable in analysis.variables:
        if not (variable.function and _is_initially_unset(variable, variable.function)):
            continue
        effects = effects_by_function.get(variable.function) or _FunctionEffects(
            analysis, variable.function, effects_by_function
        )
        is_local = get_object_space(variable) is Space.LOCAL
        subject = f"the local memory '{variable.name}'" if is_local else f"'{variable.name}'"
        hint = "set it first; it holds 0 on some devices, and whatever was left there on others"
        notes: dict[tree.Node, str] = {
            variable.declarator or variable.declaration: "it starts without a value"
        }
        if read := next(effects.iter_unset_reads(variable), None):
            assert read.operand
            is_in_same_function = analysis.get_enclosing_function(read.operand) is variable.function
            notes |= {} if is_in_same_function else {read.operand: "this is the read"}
            position = read.operand if is_in_same_function else read.step
            yield create_warning(
                analysis, position, "unset-variable", f"{subject} is read before it is set", hint, notes=notes
            )
        elif skipped := next(
            _iter_skipped_initializations(analysis, variable, variable.function, effects.graph), None
        ):
            use, condition, outcome = skipped
            message = f"{subject} is read without being set whenever a condition is {outcome}"
            yield create_warning(
                analysis, use, "unset-variable", message, hint, notes={condition: "this is the condition"}
            )
        elif test := _find_unset_flag_test(analysis, variable, variable.function):
            message = f"{subject} is only ever set to one value, and is tested where it may have none"
            yield create_warning(analysis, test, "unset-variable", message, hint, notes=notes)


def _is_initially_unset(variable: Variable, function: Function) -> bool:
    """Return whether `variable` of `function`, or the local memory that the host passes in it, starts
    uninitialized.
    """
    if variable.is_parameter:
        is_set_by_host = function.is_kernel and not function.call_sites
        return is_set_by_host and get_object_space(variable) is Space.LOCAL
    return variable.space in (Space.PRIVATE, Space.LOCAL) and not (variable.initializer or variable.storage)


def _iter_skipped_initializations(
    analysis: Analysis, variable: Variable, function: Function, graph: ControlFlowGraph
) -> Iterator[tuple[tree.Name, tree.Expression, str]]:
    """Yield each read of `variable` that certainly executes with no store before it once an `if` has one
    outcome.

    Each item is the read, the condition and "true" or "false". An `else if` chain or a switch does not count,
    because its cases are usually exhaustive.
    """
    reads, stores = (
        _find_maybe_unset_reads(analysis, variable, function),
        find_variable_stores(analysis, variable),
    )
    for if_statement in dict.fromkeys(
        c for store in stores if reads for c in _find_enclosing_ifs(analysis, store, variable)
    ):
        branch = graph.get_block(if_statement.condition)
        if not (branch and branch.condition) or graph.may_execute_after(if_statement.condition, stores):
            continue
        for (start, outcome), use in product(zip(branch.successors, ("true", "false"), strict=True), reads):
            end = graph.get_block(use)
            if end and use.first > if_statement.last and graph.always_reaches(start, end):
                intermediate_blocks = set(graph.find_blocks_between(start, end)) - {end}
                if intermediate_blocks.isdisjoint(map(graph.get_block, stores)):
                    yield use, if_statement.condition, outcome


def _find_unset_flag_test(analysis: Analysis, variable: Variable, function: Function) -> tree.Name | None:
    """Return a test of `variable` that a path reaches without a store, if all stores assign one constant.

    An example is `bool found;` before a search loop: the test is useful only if it can be reached with no
    store.
    """
    reads = _find_maybe_unset_reads(analysis, variable, function)
    values = {
        analysis.evaluate_scalar(store.value)
        if isinstance(store, tree.Assignment) and store.operator == "="
        else None
        for store in (find_variable_stores(analysis, variable) if reads else ())
    }
    if len(values) != 1 or None in values:
        return None
    tests = {tree.strip_parentheses(condition) for condition in find_branch_conditions(analysis, function)}
    negated = {
        tree.strip_parentheses(test.operand)
        for test in tests
        if isinstance(test, tree.Unary) and test.operator == "!"
    }
    return next((read for read in reads if read in tests | negated), None)


def _find_maybe_unset_reads(analysis: Analysis, variable: Variable, function: Function) -> list[tree.Name]:
    """Return the reads of `variable` that some path reaches without passing a store."""
    if variable.space is not Space.PRIVATE or not variable.declarator or is_address_taken(analysis, variable):
        return []
    declared = analysis.get_parent(variable.declarator)
    uses = compute_reaching_definitions(analysis, function, fold_conditions=True).uses_by_definition.get(
        declared or variable.declarator, ()
    )
    return [use for use in uses if classify_usage(analysis, use) in (Usage.READ, Usage.UPDATE)]


def _find_enclosing_ifs(analysis: Analysis, store: tree.Node, variable: Variable) -> list[tree.If]:
    """Return the `if` statements around `store`, within the scope of `variable`, that are not in another
    one's `else`.
    """
    if_statements: list[tree.If] = []
    for ancestor in analysis.iter_ancestors(store):
        if isinstance(ancestor, tree.If) and ancestor.first > variable.declaration.last:
            if_statements = [ancestor] if store.first > ancestor.then.last else [*if_statements, ancestor]
    return if_statements


def _build_access_path(analysis: Analysis, lvalue: tree.Expression) -> _AccessPath:
    selectors: list[frozenset[object] | None] = []
    while isinstance(lvalue := tree.strip_parentheses(lvalue), (tree.Member, tree.Index)):
        base_type = analysis.types[lvalue.base]
        if isinstance(base_type, Pointer):
            return ()
        selector: frozenset[object] | None
        if isinstance(lvalue, tree.Index):
            index = analysis.evaluate_scalar(lvalue.index)
            selector = None if index is None else frozenset([index])
        elif isinstance(base_type, Vector):
            selector = frozenset(parse_swizzle(lvalue.name, base_type.width) or ())
        else:
            has_disjoint_fields = (
                isinstance(base_type, Record)
                and not base_type.is_union
                and all(f.name for f in base_type.fields or ())
            )
            selector = frozenset([lvalue.name]) if has_disjoint_fields else None
        # Subobjects of a swizzle or of a union member are not distinguished.
        ends_path = isinstance(lvalue, tree.Member) and (selector is None or isinstance(base_type, Vector))
        selectors = [selector] if ends_path else [selector, *selectors]
        lvalue = lvalue.base
    return tuple(selectors) if isinstance(lvalue, tree.Name) else ()


def _paths_overlap(first: _AccessPath, second: _AccessPath) -> bool:
    return all(a is None or b is None or a & b for a, b in zip(first, second, strict=False))
