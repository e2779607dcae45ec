"""Warns about vectors that are stored while a component is uninitialized.

A component counts as initialized once any path may have set it. Each warning therefore holds on every path,
and faults on only some paths are missed.
"""

from collections.abc import Iterable, Iterator
from functools import reduce

from ..analysis.control_flow import build_cfg
from ..analysis.memory import find_memory_accesses
from ..analysis.reaching_definitions import compute_reaching_definitions
from ..analysis.usage import Usage, is_address_taken
from ..diagnostics import Diagnostic
from ..semantics.analysis import Analysis
from ..semantics.swizzles import parse_swizzle
from ..semantics.symbols import Builtin, Function, Variable
from ..semantics.types import Space, Type, Vector
from ..syntax import tree
from .reporting import create_warning

_UnsetComponents = dict[int, Variable]
"""Maps the index of each uninitialized component to the variable from which it originates."""

_COMPONENTWISE_GROUPS = ("math", "integer", "common", "conversion")


def check_unset_components(analysis: Analysis) -> Iterator[Diagnostic]:
    sources = [
        variable
        for variable in analysis.variables
        if _is_tracked_vector(analysis, variable) and not variable.initializer
    ]
    affected = analysis.find_transitive_callers(
        variable.function for variable in sources if variable.function and not variable.is_parameter
    )
    results: dict[Function, _UnsetComponents] = {}
    for function in (candidate for candidate in analysis.functions if candidate in affected):
        components = _ComponentAnalysis(analysis, function, results)
        results[function] = components.find_unset_in_result()
        for value in _iter_stored_values(analysis, function):
            if (unset := components.find_unset(value)) and isinstance(
                vector := analysis.types[value], Vector
            ):
                yield _create_unset_warning(analysis, value, vector, unset)


def _is_tracked_vector(analysis: Analysis, variable: Variable) -> bool:
    """Return whether `variable` is a private vector whose address is never taken."""
    is_vector = isinstance(variable.type, Vector) and variable.space is Space.PRIVATE
    return is_vector and not is_address_taken(analysis, variable)


def _iter_stored_values(analysis: Analysis, function: Function) -> Iterator[tree.Expression]:
    """Yield the values that `function` writes to global memory or to an image."""
    for access in find_memory_accesses(analysis, function):
        if access.space is Space.GLOBAL and isinstance(access.step, tree.Assignment):
            yield access.step.value
        elif (
            access.space is Space.GLOBAL
            and access.usage is Usage.WRITE
            and isinstance(access.step, tree.Call)
        ):
            yield access.step.arguments[0]
    for call in function.calls:
        if isinstance(callee := analysis.callees[call], Builtin) and callee.group == "image-write":
            yield call.arguments[-1]


def _create_unset_warning(
    analysis: Analysis, value: tree.Expression, vector: Vector, unset: _UnsetComponents
) -> Diagnostic:
    names = [f".{'xyzw'[index]}" if vector.width <= 4 else f".s{index:x}" for index in sorted(unset)]
    message = f"this {vector} is stored while {', '.join(names)} {'have' if names[1:] else 'has'} no value"
    hint = "initialize the whole vector; what is stored otherwise differs from device to device"
    origin = unset[min(unset)]
    notes = {origin.declaration: f"'{origin.name}' is declared here without a value"}
    return create_warning(analysis, value, "unset-component", message, hint, notes=notes)


class _ComponentAnalysis:
    """Tracks uninitialized components in `function`. `results` has those of the return values of other
    functions.
    """

    def __init__(
        self, analysis: Analysis, function: Function, results: dict[Function, _UnsetComponents]
    ) -> None:
        self._analysis, self._results = analysis, results
        self._graph = build_cfg(analysis, function, fold_conditions=True)
        definitions = compute_reaching_definitions(analysis, function, fold_conditions=True)
        self._reaching = definitions.definitions_by_use
        self._unset_after: dict[tree.Node, _UnsetComponents] = {}
        """The components that each definition leaves unset. These sets only shrink as more paths
        are found.
        """
        tracked = {d: v for d, v in definitions.variables.items() if _is_tracked_vector(analysis, v)}
        steps = (step for block in self._graph.blocks for step in block.steps if step in tracked)
        order, previous = (
            [*(p.declaration for p in function.parameters if p.declaration in tracked), *steps],
            None,
        )
        while self._unset_after != previous:
            previous = dict(self._unset_after)
            for definition in order:
                unset = self._apply_definition(definition, tracked[definition])
                self._unset_after[definition] = _intersect_unset([previous.get(definition, unset), unset])

    def find_unset_in_result(self) -> _UnsetComponents:
        """Return the components that are unset in every value that the function returns."""
        steps = (step for block in self._graph.exit.predecessors for step in block.steps[-1:])
        return _intersect_unset(
            self.find_unset(step.value) for step in steps if isinstance(step, tree.Return) and step.value
        )

    def find_unset(self, node: tree.Expression) -> _UnsetComponents:
        """Return the components of `node` that are certainly computed from uninitialized ones."""
        analysis = self._analysis
        match node:
            case tree.Name():
                return _intersect_unset(
                    self._unset_after[definition]
                    for definition in self._reaching.get(node, ())
                    if definition in self._unset_after
                )
            case tree.Parenthesized(inner=inner) | tree.Unary(operator="-" | "+" | "~", operand=inner):
                return self.find_unset(inner)
            case tree.Member() if isinstance(vector := analysis.types[node.base], Vector):
                base_unset = self.find_unset(node.base)
                indices = parse_swizzle(node.name, vector.width) or ()
                return {
                    position: base_unset[index]
                    for position, index in enumerate(indices)
                    if index in base_unset
                }
            case tree.Binary(operator="+" | "-" | "*" | "/"):
                return self._combine_componentwise(node, (node.left, node.right))
            case tree.Conditional() if node.then:
                return _intersect_unset([self.find_unset(node.then), self.find_unset(node.otherwise)])
            case tree.VectorLiteral():
                return self._concatenate_elements(node.elements)
            case tree.Call() if isinstance(callee := analysis.callees[node], Function):
                return self._results.get(callee, {})
            case tree.Call() if getattr(analysis.callees[node], "group", "") in _COMPONENTWISE_GROUPS:
                return self._combine_componentwise(node, node.arguments)
        return {}

    def _apply_definition(self, node: tree.Node, variable: Variable) -> _UnsetComponents:
        """Return the components of `variable` that are unset after the definition `node`."""
        match node:
            case tree.InitDeclarator():
                all_unset = dict.fromkeys(range(_get_width(variable.type)), variable)
                return self.find_unset(node.initializer) if node.initializer else all_unset
            case tree.Assignment(operator="="):
                name, indices = self._resolve_lvalue(node.target)
                value_unset = self.find_unset(node.value)
                kept = {
                    index: origin for index, origin in self.find_unset(name).items() if index not in indices
                }
                return kept | {
                    index: value_unset[position]
                    for position, index in enumerate(indices)
                    if position in value_unset
                }
            case tree.Assignment(target=target) | tree.Postfix(operand=target) | tree.Unary(operand=target):
                return self.find_unset(self._resolve_lvalue(target)[0])
        return {}

    def _resolve_lvalue(self, node: tree.Expression) -> tuple[tree.Expression, tuple[int, ...]]:
        """Return the name of the vector that contains the lvalue `node`, and the components that `node` may
        denote.
        """
        node = tree.strip_parentheses(node)
        if not isinstance(node, (tree.Member, tree.Index)):
            return node, tuple(range(_get_width(self._analysis.types[node])))
        name, base_indices = self._resolve_lvalue(node.base)
        indices = parse_swizzle(node.name, len(base_indices)) if isinstance(node, tree.Member) else None
        return name, tuple(
            base_indices[i] for i in indices if i < len(base_indices)
        ) if indices else base_indices

    def _combine_componentwise(
        self, node: tree.Expression, operands: tuple[tree.Expression, ...]
    ) -> _UnsetComponents:
        """Return the components that are unset in any of the `operands` that have the width of `node`."""
        width = _get_width(self._analysis.types[node])
        same_width = (operand for operand in operands if _get_width(self._analysis.types[operand]) == width)
        return {index: origin for operand in same_width for index, origin in self.find_unset(operand).items()}

    def _concatenate_elements(self, elements: tuple[tree.Expression, ...]) -> _UnsetComponents:
        """Return the unset components of a vector literal with `elements`."""
        unset: _UnsetComponents = {}
        start = 0
        for element in elements:
            unset |= {start + index: origin for index, origin in self.find_unset(element).items()}
            start += _get_width(self._analysis.types[element])
        return unset


def _get_width(type_: Type) -> int:
    return type_.width if isinstance(type_, Vector) else 1


def _intersect_unset(sets: Iterable[_UnsetComponents]) -> _UnsetComponents:
    return reduce(
        lambda first, second: {i: origin for i, origin in first.items() if i in second}, [*sets] or [{}]
    )
