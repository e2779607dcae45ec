"""Partitions constant memory into regions: the variables and pointers that must stay in one address space.

Each is identified by the `constant` qualifier in its declaration or cast. Two qualifiers belong to one region
if a pointer is passed, assigned, returned, cast or compared from one to the other.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self, override

from ...rewrite.include_inliner import POLYFILL_FILE_NAME
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin, Function, Prototype, Typedef, Variable
from ...semantics.types import Pointer, Space
from ...support.disjoint_set import DisjointSet
from ...syntax import tree
from ..support.pointers import get_struct_type, iter_pointer_types

_ConstantQualifier = tree.Qualifier | None
"""A `constant` qualifier. None represents all that must stay constant, such as string literals and the
arguments of functions that cannot be edited.
"""


@dataclass(eq=False)
class Region(DisjointSet):
    """A set of `constant` qualifiers that must change together, and the variables declared with them."""

    qualifiers: list[_ConstantQualifier]
    variables: list[Variable] = field(default_factory=list)
    """The variables that are stored in the region."""

    @property
    @override
    def merge_priority(self) -> int:
        return len(self.qualifiers)

    @override
    def absorb_data(self, other: Self) -> None:
        self.qualifiers += other.qualifiers

    @property
    def is_immovable(self) -> bool:
        """Whether the region must stay in constant memory."""
        return None in self.qualifiers


class RegionPartition:
    """The regions of constant memory in one program."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._regions: dict[_ConstantQualifier, Region] = {}
        for first, second in (*self._find_connected_qualifiers(), *self._find_immovable_qualifiers()):
            self._get_qualifier_region(second).merge(self._get_qualifier_region(first))
        for variable in analysis.variables:
            if variable.space is Space.CONSTANT:
                self.get_region(variable).variables.append(variable)

    def get_region(self, variable: Variable) -> Region:
        """Return the region that `variable` is stored in or points into."""
        return self._get_qualifier_region(self._get_qualifier(variable.declaration.specifiers))

    def _get_qualifier_region(self, qualifier: _ConstantQualifier) -> Region:
        return self._regions.setdefault(qualifier, Region([qualifier])).find_root()

    def _find_connected_qualifiers(self) -> Iterator[tuple[_ConstantQualifier, _ConstantQualifier]]:
        """Yield each pair of qualifiers that a pointer flows between, or that two declarations of one
        function share.
        """
        analysis = self._analysis
        for node in analysis.types:
            if (
                isinstance(node, tree.Expression)
                and not isinstance(node, tree.TypeName)
                and self._points_to_constant(node)
            ):
                yield from (
                    (self._find_origin(node), qualifier) for qualifier in self._find_destinations(node)
                )
        for function in analysis.functions:
            first, *later = map(self._get_signature_qualifiers, function.prototypes)
            for other in later:
                yield from zip(first, other, strict=False)

    def _find_destinations(self, node: tree.Expression) -> Iterator[_ConstantQualifier]:
        """Yield the qualifiers that the constant pointer `node` flows to in its parent node."""
        analysis = self._analysis
        match parent := analysis.get_parent(node):
            case tree.InitDeclarator() | tree.InitializerList() | tree.Designated():
                if not self._initializes_array(node):
                    yield self._get_initialized_qualifier(node)
            case tree.Cast() if isinstance(analysis.types[parent], Pointer):
                yield self._find_origin(parent)
            case tree.Assignment(operator="=", target=other) | tree.Binary(left=other) if (
                self._points_to_constant(other)
            ):
                yield self._find_origin(other)
            case tree.Conditional() if node is not parent.condition or not parent.then:
                yield self._find_origin(parent)
            case tree.Return() if function := analysis.get_enclosing_function(parent):
                yield self._get_qualifier(function.prototypes[0].node.specifiers)
            case tree.Call() if node is not parent.callee:
                yield from self._find_parameter_qualifier(
                    analysis.callees[parent], parent.arguments.index(node)
                )
            case tree.Cast() | tree.Assembly() | tree.TypeOf():
                yield None

    def _find_parameter_qualifier(
        self, callee: Function | Builtin, index: int
    ) -> Iterator[_ConstantQualifier]:
        """Yield the qualifier of the parameter of `callee` at `index`, or nothing if it accepts any address
        space.
        """
        if isinstance(callee, Builtin):
            yield from () if callee.name.startswith("vload") else [None]
        elif self._is_editable(callee) and index < len(callee.parameters):
            yield self._get_qualifier(callee.parameters[index].declaration.specifiers)
        else:
            yield None

    def _is_editable(self, function: Function) -> bool:
        """Return whether the address spaces in the signature of `function` can be changed.

        A polyfill's body may be stubbed, and overloads may differ only in an address space.
        """
        body = function.definition
        return (
            body is not None
            and not function.is_overloadable
            and self._analysis.get_location(body).file != POLYFILL_FILE_NAME
        )

    def _initializes_array(self, value: tree.Expression) -> bool:
        """Return whether `value` is a string that is copied into an array instead of decaying to a
        pointer.
        """
        analysis = self._analysis
        if not isinstance(tree.strip_parentheses(value), tree.String):
            return False
        if isinstance(parent := analysis.get_parent(value), tree.InitDeclarator):
            variable = analysis.symbols.get(parent.declarator)
            return isinstance(variable, Variable) and isinstance(variable.type, types.Array)
        return isinstance(analysis.initialized_subobjects[value][1], types.Array)

    def _get_initialized_qualifier(self, value: tree.Expression) -> _ConstantQualifier:
        """Return the qualifier of the field, compound literal or variable that `value` initializes."""
        analysis = self._analysis
        for node in (value, *analysis.iter_ancestors(value)):
            if isinstance(node, tree.Expression) and node in analysis.initialized_fields:
                return self._get_field_qualifier(*analysis.initialized_fields[node])
            if isinstance(node, tree.CompoundLiteral) and node is not value:
                return self._get_qualifier(node.type_name.specifiers)
            if isinstance(node, tree.InitDeclarator):
                return self._get_symbol_qualifier(analysis.symbols.get(node.declarator))
        return None

    def _find_immovable_qualifiers(self) -> Iterator[tuple[_ConstantQualifier, _ConstantQualifier]]:
        """Yield a pair with None for each constant pointer cast from an integer, and each constant that
        contains addresses.
        """
        analysis = self._analysis
        for cast in analysis.get_nodes(tree.Cast):
            if (
                self._points_to_constant(cast)
                and not self._points_to_constant(cast.operand)
                and analysis.evaluate_scalar(cast.operand) != 0
            ):
                yield self._find_origin(cast), None
        for variable in analysis.variables:
            has_pointers = any(
                isinstance(part, Pointer) for part in types.find_constituent_types(variable.type)
            )
            if variable.space is Space.CONSTANT and has_pointers:
                yield self._get_symbol_qualifier(variable), None

    def _get_signature_qualifiers(self, prototype: Prototype) -> list[_ConstantQualifier]:
        """Return the `constant` qualifiers of the result and the parameters of `prototype`."""
        specifier_lists = (
            prototype.node.specifiers,
            *(parameter.specifiers for parameter in prototype.parameter_list.parameters),
        )
        return [qualifier for specifiers in specifier_lists if (qualifier := self._get_qualifier(specifiers))]

    def _points_to_constant(self, node: tree.Expression) -> bool:
        """Return whether `node` points to constant memory, directly or through other pointers."""
        type_ = self._analysis.types.get(node)
        if not isinstance(type_, (Pointer, types.Array)) or isinstance(
            node, (tree.InitializerList, tree.Designated)
        ):
            return False
        return any(
            pointer.space is Space.CONSTANT
            for pointer in iter_pointer_types(self._analysis.get_value_type(node))
        )

    def _find_origin(self, node: tree.Expression | None) -> _ConstantQualifier:
        """Return the qualifier that makes `node` an lvalue in constant memory, or a pointer to one."""
        analysis = self._analysis
        match node:
            case tree.Name():
                return self._get_symbol_qualifier(analysis.symbols.get(node))
            case tree.Member() if any(iter_pointer_types(analysis.types[node])):
                return self._get_field_qualifier(get_struct_type(analysis, node), node.name)
            case tree.Member(base=inner) | tree.Parenthesized(inner=inner) | tree.Comma(right=inner):
                return self._find_origin(inner)
            case tree.Unary(operand=inner) | tree.Postfix(operand=inner) | tree.Assignment(target=inner):
                return self._find_origin(inner)
            case tree.Index(base=first, index=second) | tree.Binary(left=first, right=second):
                return self._find_origin(first if self._points_to_constant(first) else second)
            case tree.Conditional():
                true_value = node.then or node.condition
                return self._find_origin(
                    true_value if self._points_to_constant(true_value) else node.otherwise
                )
            case tree.Cast() | tree.CompoundLiteral():
                return self._get_qualifier(node.type_name.specifiers)
            case tree.Call() if isinstance(callee := analysis.callees[node], Function) and self._is_editable(
                callee
            ):
                return self._get_qualifier(callee.prototypes[0].node.specifiers)
        return None

    def _get_symbol_qualifier(self, symbol: object) -> _ConstantQualifier:
        return self._get_qualifier(symbol.declaration.specifiers) if isinstance(symbol, Variable) else None

    def _get_field_qualifier(self, record: types.Type, name: str) -> _ConstantQualifier:
        body = self._analysis.find_record_definition(record)
        for member in (body.members or ()) if body else ():
            if isinstance(member, tree.Declaration) and name in (
                item.declarator.name for item in member.declarators
            ):
                return self._get_qualifier(member.specifiers)
        return None

    def _get_qualifier(self, specifiers: tree.Specifiers) -> _ConstantQualifier:
        """Return the `constant` qualifier in `specifiers` or in a typedef that they name, or None."""
        symbols = (self._analysis.symbols.get(part) for part in specifiers.parts)
        declarations = (
            symbol.declaration for symbol in symbols if isinstance(symbol, Typedef) and symbol.declaration
        )
        inherited = next((self._get_qualifier(declaration.specifiers) for declaration in declarations), None)
        return specifiers.find_qualifier("constant") or inherited
