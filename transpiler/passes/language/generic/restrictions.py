"""Finds the pointers that cannot be tagged.

A tagged pointer is larger than the pointer that it replaces, so no code may depend on its size or its bytes.
"""

from collections.abc import Iterable, Iterator

from ....semantics import types
from ....semantics.analysis import Analysis
from ....semantics.symbols import Builtin, Function, Typedef
from ....semantics.types import Array, Pointer, Record, Space, Type
from ....syntax import tree
from ...support.pointers import iter_pointer_types
from .inference import Conflict, Destination, ScopeConstraints, SpaceInference
from .variables import Restriction, SpaceVariable, SpaceVariables, substitute_spaces

_DISPATCHED_GROUPS = ("address-space", "math", "vector-memory", "atomic", "c11-atomic", "printf")
"""The built-ins that work-items may call in different branches, and that have an overload for each space."""


def find_unresolvable_conflicts(inference: SpaceInference) -> Iterator[tuple[Conflict, Restriction]]:
    """Yield each conflict of `inference` that a tagged pointer does not resolve, with the reason."""
    if not inference.conflicts:
        return
    _RestrictionCollector(inference).restrict_program()
    for conflict in inference.conflicts:
        root = (conflict.second if conflict.first.is_named else conflict.first).find_root()
        if root.is_named:
            yield conflict, Restriction(conflict.node, "its type names an address space")
        elif Space.CONSTANT in root.origins:
            yield conflict, Restriction(conflict.node, "the generic address space excludes constant memory")
        elif root.restriction:
            yield conflict, root.restriction


class _RestrictionCollector:
    """Records a restriction on each space variable whose pointer must keep its representation."""

    def __init__(self, inference: SpaceInference) -> None:
        self._inference, self._analysis = inference, inference.analysis
        self._underaligned_types = {
            symbol.qualified.type
            for symbol in self._analysis.symbols.values()
            if isinstance(symbol, Typedef) and 0 < symbol.alignment < symbol.qualified.type.alignment
        }

    def restrict_program(self) -> None:
        """Record the restrictions of the whole program, and copy those of each callee to its calls."""
        self._restrict_declarations()
        self._restrict_type_traits()
        for function, scope in self._inference.scopes.items():
            if function:
                self._restrict_signature(function)
            if function and function.definition:
                for node in function.definition.body.walk():
                    self._restrict_operation(node, scope)
            for site in scope.sites:
                if (
                    any(map(_is_irreplaceable_specifier, site.owner.specifiers.parts))
                    and site.declarator
                    and site.declarator.derivations
                ):
                    _restrict_variables(
                        site.space_variables,
                        site.owner,
                        "its declaration defines or deduces the pointee type",
                    )
            for value, destination in scope.destinations.items():
                self._restrict_conversion(value, destination, scope)
            for copies in scope.calls.values():
                for variable, copy in copies.items():
                    if restriction := variable.find_root().restriction:
                        copy.restrict_tagging(restriction)

    def _restrict_type_traits(self) -> None:
        """Restrict the pointers in the operands of `sizeof`, `alignof` and `offsetof`, and of each `typeof`
        that inference does not follow.
        """
        sites = (site for scope in self._inference.scopes.values() for site in scope.sites)
        inferred_parts = {part for site in sites for part in site.owner.specifiers.parts}
        for part in self._analysis.get_nodes(tree.TypeOf):
            if part not in inferred_parts:
                self._restrict_operand(part, "typeof")
        for node in self._analysis.get_nodes(tree.TypeTraitExpression):
            if not _is_array_length_operand(self._analysis, node):
                self._restrict_operand(node, node.operator)

    def _restrict_operand(self, node: tree.TypeTraitExpression | tree.TypeOf, operator: str) -> None:
        """Restrict the pointers in the operand of `node`, whose `operator` depends on its type."""
        scope = self._inference.scopes[self._analysis.get_enclosing_function(node)]
        type_ = self._analysis.types.get(node.operand, types.UNKNOWN)
        variables = scope.operand_variables.get(node.operand, ())
        # The first variable of an array is that of the pointer it decays to.
        own_variables = variables[1:] if isinstance(type_, Array) else variables
        self._restrict_object(type_, own_variables, node, f"'{operator}' depends on its type")

    def _restrict_declarations(self) -> None:
        """Restrict the pointers in unions, and in variables that are initialized before the launch."""
        for node in self._analysis.get_nodes(tree.RecordSpecifier):
            if node.members and node.keyword == "union":
                self._restrict_object(self._analysis.types[node], (), node, "it is stored in a union")
        for variable in self._analysis.variables:
            if variable.initializer and (variable.storage or not variable.function):
                variables = self._inference.get_variable_spaces(variable)
                reason = "it has a static initializer"
                self._restrict_object(variable.type, variables, variable.initializer, reason)

    def _restrict_signature(self, function: Function) -> None:
        """Restrict the pointers that `function` exchanges with the host or with another file."""
        node, variables = function.prototypes[0].declarator, self._inference.get_signature_spaces(function)
        if function.is_kernel or not function.definition:
            reason = f"it is shared with {'the host' if function.is_kernel else 'another file'}"
            for type_ in (function.type.result, *function.type.parameters):
                self._restrict_object(type_, variables, node, reason)
        elif function.is_overloadable and not any(variable.is_free for variable in variables):
            _restrict_variables(variables, node, f"it selects an overload of '{function.name}'")

    def _restrict_operation(self, node: tree.Node, scope: ScopeConstraints) -> None:
        """Restrict the operands of `node` if it has no form for tagged pointers."""
        analysis = self._analysis

        def get_variables(*operands: tree.Expression) -> SpaceVariables:
            return sum((scope.operand_variables.get(operand, ()) for operand in operands), ())

        match node:
            case tree.Cast() if isinstance(analysis.get_value_type(node.operand), Pointer):
                if analysis.types[node] is not types.VOID:
                    destination = Destination(analysis.types[node], get_variables(node))
                    self._restrict_conversion(node.operand, destination, scope)
            case tree.Cast() if get_variables(node) and analysis.evaluate_scalar(node.operand) != 0:
                destination = Destination(analysis.types[node], get_variables(node))
                self._restrict_object(*destination, node, "it is cast from an integer")
            case tree.Conditional(then=None):
                _restrict_variables(get_variables(node.condition), node, "'?:' has no middle operand")
            case tree.Conditional(then=tree.Expression() as then):
                for branch in (then, node.otherwise):
                    self._restrict_conversion(
                        branch, Destination(analysis.types[node], get_variables(node)), scope
                    )
            case tree.Assembly():
                _restrict_variables(get_variables(*node.operands), node, "it is an operand of assembly code")
            case tree.Call() if isinstance(callee := analysis.callees.get(node), Builtin):
                if callee.group not in _DISPATCHED_GROUPS:
                    _restrict_variables(
                        get_variables(*node.arguments), node, f"it is passed to '{callee.name}'"
                    )
        if isinstance(node, tree.Expression) and (variables := get_variables(node)):
            pointer = analysis.get_value_type(node)
            if isinstance(pointer, Pointer) and pointer.target in self._underaligned_types:
                _restrict_variables(variables[:1], node, "a typedef reduces the alignment of its pointee")

    def _restrict_conversion(
        self, value: tree.Expression, destination: Destination, scope: ScopeConstraints
    ) -> None:
        """Restrict the pointers inside the pointees, if converting `value` to `destination` reinterprets
        them.
        """
        source, target = self._analysis.get_value_type(value), destination.type
        source_variables = scope.operand_variables.get(value, ())
        if not (isinstance(source, Pointer) and isinstance(target, Pointer) and source_variables):
            return
        pairs = list(zip(source_variables[1:], destination.space_variables[1:], strict=False))
        is_unified = all(
            left.find_root() is right.find_root()
            for left, right in pairs
            if not (left.is_named and right.is_named)
        )
        if not is_unified or _erase_spaces(source.target) != _erase_spaces(target.target):
            reason = "its bytes are reinterpreted as another type"
            self._restrict_object(source.target, source_variables[1:], value, reason)
            self._restrict_object(target.target, destination.space_variables[1:], value, reason)

    def _restrict_object(self, type_: Type, variables: SpaceVariables, node: tree.Node, reason: str) -> None:
        """Restrict `variables`, and the pointers in all fields that an object of `type_` contains or points
        to.
        """
        _restrict_variables(variables, node, reason)
        for record in types.find_constituent_types(type_):
            if isinstance(record, Record):
                for name in record.fields_by_name:
                    _restrict_variables(self._inference.get_field_spaces(record, name), node, reason)


def _restrict_variables(variables: Iterable[SpaceVariable], node: tree.Node, reason: str) -> None:
    """Record that `node` keeps the pointers of `variables` from being tagged, for `reason`."""
    for variable in variables:
        variable.restrict_tagging(Restriction(node, reason))


def _is_irreplaceable_specifier(part: tree.Node) -> bool:
    """Return whether the specifier `part` is more than the name of a type."""
    match part:
        case tree.TypeOf() | tree.RecordSpecifier(members=[*_]) | tree.EnumSpecifier(enumerators=[*_]):
            return True
    return False


def _erase_spaces(type_: Type) -> Type:
    """Return `type_` without the address spaces of its pointers."""
    return substitute_spaces(type_, [Space.UNSPECIFIED for _ in iter_pointer_types(type_)])


def _is_array_length_operand(analysis: Analysis, node: tree.TypeTraitExpression) -> bool:
    """Return whether `node` is an operand of `sizeof array / sizeof array[0]`, which tags do not change."""
    match analysis.get_parent(node):
        case tree.Binary(
            operator="/",
            left=tree.TypeTraitExpression(operator="sizeof", operand=array),
            right=tree.TypeTraitExpression(operator="sizeof", operand=element),
        ):
            match tree.strip_parentheses(element):
                case tree.Index(base=base) | tree.Unary(operator="*", operand=base):
                    is_same_object = analysis.get_text(base) == analysis.get_text(
                        tree.strip_parentheses(array)
                    )
                    return is_same_object and isinstance(analysis.types[array], Array)
    return False
