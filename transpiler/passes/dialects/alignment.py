"""Computes the largest power of two that always divides an address or an integer.

Values are propagated through reaching definitions, calls and return values. Each starts at the maximum
alignment and decreases to a fixed point, so a loop that steps by four floats keeps its alignment.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...analysis.memoization import cached_analysis
from ...analysis.reaching_definitions import compute_reaching_definitions
from ...analysis.usage import get_initial_values, is_address_taken
from ...rewrite import macro_dependencies
from ...semantics import types
from ...semantics.address_width import value_depends_on_address_width
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin, Constant, Function, Variable
from ...semantics.types import Array, Pointer, Record, Space, Type
from ...syntax import tree
from ...syntax.tokens import Macro
from ..repairs.common import find_assignment_conversions
from ..support.pointers import get_struct_type

_MAX_ALIGNMENT = 128
"""The alignment of `long16`, the widest type. Buffers and sub-buffers start at multiples of it."""
_ALIGNMENT_PRESERVING_BUILTINS = frozenset(
    ("min", "max", "clamp", "abs", "to_global", "to_local", "to_private")
)


class Alignment(NamedTuple):
    """A power of two that divides an address or an integer."""

    bytes: int
    variables: frozenset[Variable] = frozenset()
    """The variables that must be declared with an alignment of `bytes` for the result to hold."""

    @property
    def declared_bytes(self) -> int:
        """The alignment that holds if no declaration in `variables` is changed."""
        return min([self.bytes, *(variable.alignment for variable in self.variables)])

    def multiply_by(self, factor: int) -> "Alignment":
        """Return the alignment of the value multiplied by `factor`."""
        return self._replace(bytes=min(self.bytes * factor, _MAX_ALIGNMENT))


_UNALIGNED = Alignment(1)
_ValueSource = tree.Node | Function | Pointer
"""A definition, a function for its return value, or the type of a pointer that is loaded from memory."""


def _min_alignment(alignments: Iterable[Alignment]) -> Alignment:
    """Return the smallest of `alignments`, with the union of their variables."""
    candidates = [Alignment(_MAX_ALIGNMENT), *alignments]
    return Alignment(
        min(alignment.bytes for alignment in candidates),
        frozenset().union(*(alignment.variables for alignment in candidates)),
    )


def _get_integer_alignment(value: int) -> Alignment:
    """Return the largest power of two that divides `value`, up to `_MAX_ALIGNMENT`."""
    return Alignment(min(value & -value, _MAX_ALIGNMENT) or _MAX_ALIGNMENT)


class AlignmentAnalysis:
    """A demand-driven dataflow analysis of the alignment of pointer expressions."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._alignments: dict[_ValueSource, Alignment] = {}
        self._dependents: dict[_ValueSource, set[_ValueSource]] = defaultdict(set)
        self._worklist: dict[_ValueSource, None] = {}
        self._current_source: _ValueSource | None = None
        self._option_dependence: dict[Macro, bool] = {}

    def compute_alignment(self, pointer: tree.Expression) -> Alignment:
        """Return the alignment that the value of `pointer` always has."""
        alignment = self._evaluate_expression(pointer)
        while self._worklist:
            self._solve_worklist()
            alignment = self._evaluate_expression(pointer)
        return alignment

    # Definitions

    def _solve_worklist(self) -> None:
        """Recompute the sources in the worklist, and their dependents, until no alignment changes."""
        while self._worklist:
            self._current_source = source = self._worklist.popitem()[0]
            alignment = _min_alignment([self._alignments[source], *self._evaluate_source(source)])
            if alignment != self._alignments[source]:
                self._alignments[source] = alignment
                self._worklist |= dict.fromkeys(self._dependents[source])
        self._current_source = None

    def _read_source(self, source: _ValueSource) -> Alignment:
        """Return the current estimate for `source`, and record that the source being computed
        depends on it.
        """
        if source not in self._alignments:
            self._alignments[source], self._worklist[source] = Alignment(_MAX_ALIGNMENT), None
        if self._current_source:
            self._dependents[source].add(self._current_source)
        return self._alignments[source]

    def _evaluate_source(self, source: _ValueSource) -> Iterator[Alignment]:
        """Yield the alignment of each value that `source` can have."""
        analysis = self._analysis
        match source:
            case Pointer():
                yield (
                    _UNALIGNED
                    if source.target in find_punned_pointee_types(analysis)
                    else _get_pointee_alignment(source)
                )
                stores = [
                    *find_assignment_conversions(analysis),
                    *(
                        (initializer, part_type)
                        for initializer, (_, part_type) in analysis.initialized_subobjects.items()
                    ),
                ]
                for value, type_ in stores:
                    if isinstance(type_, Pointer) and type_.target == source.target:
                        yield self._evaluate_expression(value)
            case Function(definition=tree.FunctionDefinition(body=body)):
                returns = (node for node in body.walk() if isinstance(node, tree.Return))
                yield from (self._evaluate_expression(node.value) for node in returns if node.value)
            case tree.Parameter() if isinstance(parameter := analysis.symbols[source], Variable):
                yield from map(self._evaluate_expression, get_initial_values(parameter))
                yield from self._evaluate_external_argument(parameter)
            case tree.InitDeclarator(initializer=value):
                yield from [self._evaluate_expression(value)] if value else ()
            case tree.Expression():
                yield self._evaluate_expression(source)

    def _evaluate_external_argument(self, parameter: Variable) -> Iterator[Alignment]:
        """Yield the alignment that the host, or a caller outside this program, guarantees for `parameter`."""
        function, type_ = parameter.function, parameter.type
        assert function
        if function.is_kernel and isinstance(type_, Pointer) and type_.space is not Space.LOCAL:
            yield Alignment(_MAX_ALIGNMENT)
        elif function.is_kernel or not function.call_sites:
            yield _get_pointee_alignment(type_)

    # Values

    def _evaluate_expression(self, node: tree.Expression) -> Alignment:
        """Return the current estimate of the alignment of the value of `node`."""
        analysis = self._analysis
        type_ = analysis.types[node]
        if isinstance(type_, Array):
            return self._evaluate_address(node)
        if not (isinstance(type_, Pointer) or types.is_integer(type_)) or type_ is types.BOOL:
            return _UNALIGNED
        if isinstance(value := analysis.evaluate_scalar(node), int) and not self._depends_on_options(node):
            return (
                _UNALIGNED
                if value_depends_on_address_width(analysis, node)
                else _get_integer_alignment(value)
            )
        match node:
            case tree.Parenthesized(inner=inner) | tree.Cast(operand=inner) | tree.Comma(right=inner):
                return self._evaluate_expression(inner)
            case tree.Conditional():
                return _min_alignment(
                    map(self._evaluate_expression, (node.then or node.condition, node.otherwise))
                )
            case tree.Unary() | tree.Postfix() if node.operator != "*":
                return self._evaluate_unary(node)
            case tree.Binary(left=left, right=right) | tree.Assignment(target=left, value=right):
                is_float = getattr(analysis.operation_types.get(node), "is_float", False)
                return _UNALIGNED if is_float else self._evaluate_binary(node.operator, left, right)
            case tree.Call():
                return self._evaluate_call(node)
            case tree.Name() if (definitions := self._find_reaching_definitions(node)) is not None:
                return _min_alignment(map(self._read_source, definitions))
        return self._read_source(type_) if isinstance(type_, Pointer) else _UNALIGNED

    def _find_reaching_definitions(self, name: tree.Name) -> list[tree.Node] | None:
        """Return the definitions that reach `name`, or None if the variable can be modified in
        another way.
        """
        variable = self._analysis.get_variable(name)
        if not (variable and variable.function) or is_address_taken(self._analysis, variable):
            return None
        return compute_reaching_definitions(self._analysis, variable.function).definitions_by_use.get(name)

    def _evaluate_unary(self, node: tree.Unary | tree.Postfix) -> Alignment:
        if node.operator == "&":
            return self._evaluate_address(node.operand)
        if node.operator in ("++", "--"):
            return _min_alignment(
                [self._evaluate_expression(node.operand), self._evaluate_stride(node.operand)]
            )
        return self._evaluate_expression(node.operand) if node.operator in ("+", "-") else _UNALIGNED

    def _evaluate_binary(self, operator: str, left: tree.Expression, right: tree.Expression) -> Alignment:
        """Return the known alignment of the result of `operator` applied to `left` and `right`."""
        if operator == "=":
            return self._evaluate_expression(right)
        if operator in ("+", "-", "+=", "-="):
            return self._evaluate_sum(left, right)
        left_alignment, right_alignment = self._evaluate_expression(left), self._evaluate_expression(right)
        match operator.removesuffix("="):
            case "*":
                return (
                    _min_alignment([left_alignment, right_alignment])
                    ._replace(bytes=left_alignment.bytes)
                    .multiply_by(right_alignment.bytes)
                )
            case "&":
                return max(left_alignment, right_alignment, key=lambda alignment: alignment.declared_bytes)
            case "|" | "^" | "%":
                return _min_alignment([left_alignment, right_alignment])
            case "<<":
                shift = None if self._depends_on_options(right) else self._analysis.evaluate_scalar(right)
                return left_alignment.multiply_by(1 << int(shift or 0) % 32)
        return _UNALIGNED

    def _evaluate_sum(self, left: tree.Expression, right: tree.Expression) -> Alignment:
        """Return the alignment of the sum or difference of `left` and `right`, one of which may be a
        pointer.
        """
        pointers = [
            operand
            for operand in (left, right)
            if isinstance(self._analysis.get_value_type(operand), Pointer)
        ]
        if len(pointers) != 1:
            return _UNALIGNED if pointers else _min_alignment(map(self._evaluate_expression, (left, right)))
        offset = self._evaluate_expression(right if pointers[0] is left else left)
        return _min_alignment(
            [
                self._evaluate_expression(pointers[0]),
                offset.multiply_by(self._evaluate_stride(pointers[0]).bytes),
            ]
        )

    def _evaluate_call(self, call: tree.Call) -> Alignment:
        """Return the alignment of the return value of `call`."""
        callee = self._analysis.callees[call]
        if isinstance(callee, Function) and callee.definition and not is_polyfill(callee):
            return self._read_source(callee)
        if isinstance(callee, Function) and callee.definition and isinstance(callee.type.result, Pointer):
            return _min_alignment(map(self._evaluate_expression, call.arguments[:1]))
        name = callee.name if isinstance(callee, Builtin) else ""
        if name in ("mul24", "mad24"):
            return _min_alignment(
                [
                    self._evaluate_binary("*", *call.arguments[:2]),
                    *map(self._evaluate_expression, call.arguments[2:]),
                ]
            )
        return (
            _min_alignment(map(self._evaluate_expression, call.arguments))
            if name in _ALIGNMENT_PRESERVING_BUILTINS
            else _get_pointee_alignment(callee.type.result)
        )

    # Addresses

    def _evaluate_address(self, lvalue: tree.Expression) -> Alignment:
        """Return the alignment of the address of `lvalue`."""
        analysis = self._analysis
        match tree.strip_parentheses(lvalue):
            case tree.Unary(operator="*", operand=pointer):
                return self._evaluate_expression(pointer)
            case tree.Index(base=base, index=index):
                return self._evaluate_sum(base, index)
            case tree.Member() as member if isinstance(record := get_struct_type(analysis, member), Record):
                field = record.fields_by_name[member.name]
                base_alignment = (
                    self._evaluate_expression(member.base)
                    if member.arrow
                    else self._evaluate_address(member.base)
                )
                offset = _get_integer_alignment(field.offset)
                if field.offset and self._depends_on_options(analysis.find_record_definition(record)):
                    offset = _min_alignment([offset, Alignment(field.type.alignment)])
                return _min_alignment([base_alignment, offset])
        variable = analysis.get_variable(lvalue)
        if variable and variable.declarator and not variable.is_parameter and variable.storage != "extern":
            return Alignment(_MAX_ALIGNMENT, frozenset([variable]))
        return Alignment(analysis.types[lvalue].alignment)

    def _evaluate_stride(self, node: tree.Expression) -> Alignment:
        """Return the alignment of the amount by which an increment of `node` changes it."""
        analysis = self._analysis
        pointer = analysis.get_value_type(node)
        if not isinstance(pointer, Pointer):
            return _UNALIGNED
        if isinstance(pointer.target, (Array, Record)):
            while isinstance(node, tree.Index):
                node = node.base
            variable = analysis.get_variable(node)
            layouts = (
                analysis.find_record_definition(part) for part in types.find_constituent_types(pointer.target)
            )
            if not variable or any(map(self._depends_on_options, (variable.declarator, *layouts))):
                return Alignment(pointer.target.alignment)
        return _get_integer_alignment(pointer.target.size or 1)

    def _depends_on_options(self, root: tree.Node | None) -> bool:
        """Return whether a `-D` option can change the value of `root`.

        Such a value proves no alignment, because the output may be built with other options.
        """
        if root is None:
            return False
        analysis = self._analysis
        tokens = analysis.unit.tokens[root.first : root.last + 1]
        for macro in {expansion.macro for token in tokens for expansion in token.walk_expansions()}:
            if macro not in self._option_dependence:
                self._option_dependence[macro] = bool(
                    macro_dependencies.find_controlling_macros(analysis.unit, [macro])
                )
            if self._option_dependence[macro]:
                return True
        symbols = (analysis.symbols.get(node) for node in root.walk() if isinstance(node, tree.Name))
        definitions = [
            item.enumerator if isinstance(item, Constant) else getattr(item, "initializer", None)
            for item in symbols
        ]
        return any(self._depends_on_options(item) for item in definitions if item and item.last < root.first)


@cached_analysis
def find_punned_pointee_types(analysis: Analysis) -> set[Type]:
    """Return the pointee types of the pointers in unions. Such a pointer may have been stored as another
    type.
    """
    records = (analysis.types.get(node) for node in analysis.get_nodes(tree.RecordSpecifier))
    unions = (record for record in records if isinstance(record, Record) and record.is_union)
    return {
        part.target
        for union in unions
        for part in types.find_constituent_types(union)
        if isinstance(part, Pointer)
    }


def is_polyfill(function: Function) -> bool:
    """Return whether a lowering generated `function`. Such functions handle alignment themselves."""
    return function.name.startswith("clport_")


def _get_pointee_alignment(type_: Type) -> Alignment:
    """Return the alignment that the pointer type `type_` promises, or `_UNALIGNED` for another type."""
    return Alignment(type_.target.alignment) if isinstance(type_, Pointer) else _UNALIGNED
