"""Infers which pointers must have the same address space.

OpenCL C 1.x never converts between address spaces, so every flow of a pointer is an equation. As in ML's type
inference, a function is solved once, and each call gets fresh copies of the variables that remain free. A
variable that several address spaces reach is a conflict, which a tagged pointer resolves.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from ....analysis.dependencies import iter_backward_slice
from ....analysis.usage import find_store
from ....semantics import types
from ....semantics.analysis import Analysis
from ....semantics.symbols import Builtin, Function, Variable
from ....semantics.types import Array, Pointer, Record, Space, Type
from ....syntax import tree
from ...support.pointers import (
    find_host_struct_types,
    get_struct_type,
    is_generic_pointer,
    iter_pointer_types,
)
from .variables import (
    Restriction,
    SpaceVariable,
    SpaceVariables,
    create_named_variable,
    create_space_variables,
)


class TypeSite(NamedTuple):
    """A type in the source that contains a generic pointer."""

    owner: tree.Declaration | tree.FunctionDefinition | tree.Parameter | tree.TypeName
    declarator: tree.Declarator | None
    type: Type
    space_variables: SpaceVariables


class Conflict(NamedTuple):
    """Two variables with different address spaces that must be equal at `node`."""

    node: tree.Node
    first: SpaceVariable
    second: SpaceVariable
    origins: dict[Space, tree.Node | None]
    """Two of the address spaces that meet, each with the expression that it comes from."""


class Destination(NamedTuple):
    """The object, parameter or result that a value is implicitly converted to."""

    type: Type
    space_variables: SpaceVariables


@dataclass
class ScopeConstraints:
    """The inference results for one function, or for the program scope."""

    sites: list[TypeSite] = field(default_factory=list)
    calls: dict[tree.Call, dict[SpaceVariable, SpaceVariable]] = field(default_factory=dict)
    """For each call, the copy of each free variable of the callee's signature."""
    operand_variables: dict[tree.Expression, SpaceVariables] = field(default_factory=dict)
    """The variables of each expression that is a pointer, or an array that decays to one."""
    destinations: dict[tree.Expression, Destination] = field(default_factory=dict)
    """The destination of each value that is assigned, passed or returned, if either is a pointer."""
    tests: list[tree.Call | tree.Cast | tree.Binary] = field(default_factory=list)
    """The operations that accept any address space: queries such as `to_global`, casts to a named space, and
    `==`.
    """
    stores: dict[tree.Expression, SpaceVariable] = field(default_factory=dict)
    """The address space variable of each lvalue that is written."""


class SpaceInference:
    """Solves the address-space equations of a whole program when it is constructed."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.conflicts: list[Conflict] = []
        self.untraceable_casts: list[tree.Cast] = []
        self.scopes: dict[Function | None, ScopeConstraints] = {}
        """The results for each function, with callees before their callers. The key None is the program
        scope.
        """
        self.host_struct_types = find_host_struct_types(analysis)
        self._space_variables: dict[object, SpaceVariables] = {}
        self._visited: set[Function] = set()
        program_scope_items = [
            item for item in analysis.root.items if not isinstance(item, tree.FunctionDefinition)
        ]
        self.scopes[None] = _ConstraintCollector(self, None).collect_constraints(program_scope_items)
        for function in analysis.functions:
            self.solve_function(function)

    def solve_function(self, function: Function) -> None:
        """Solve the equations of `function`, unless they have been solved already."""
        if function not in self._visited:
            self._visited.add(function)
            body = [function.definition.body] if function.definition else []
            self.scopes[function] = _ConstraintCollector(self, function).collect_constraints(body)
        elif function not in self.scopes:
            for space_variable in self.get_signature_spaces(function):  # A few compilers accept recursion.
                space_variable.find_root().is_shared = True

    def get_signature_spaces(self, function: Function) -> SpaceVariables:
        """Return the space variables of the result and the parameters of `function`."""
        return sum(map(self.get_variable_spaces, function.parameters), self.get_result_spaces(function))

    def get_result_spaces(self, function: Function) -> SpaceVariables:
        """Return the space variables of the result type of `function`."""
        return self._get_or_create_spaces(
            function, function.type.result, function.prototypes[0].node, is_shared=False
        )

    def get_variable_spaces(self, variable: Variable) -> SpaceVariables:
        """Return the space variables of the type of `variable`, which all its declarations share."""
        is_shared = variable.function is None or bool(variable.storage)
        key = variable.name if variable.function is None or variable.storage == "extern" else variable
        return self._get_or_create_spaces(key, variable.type, variable.declaration, is_shared=is_shared)

    def get_field_spaces(self, record: Record, name: str) -> SpaceVariables:
        """Return the space variables of the field `name` of `record`, or () if it has no such field."""
        for member in record.fields or ():
            if member.name == name:
                # The pointers in a union alias each other.
                key = (
                    record,
                    tuple(pointer.space for pointer in iter_pointer_types(member.type))
                    if record.is_union
                    else name,
                )
                return self._get_or_create_spaces(key, member.type, None, is_shared=True)
            if not member.name and isinstance(member.type, Record) and member.type.find_field(name):
                return self.get_field_spaces(member.type, name)
        return ()

    def _get_or_create_spaces(
        self, key: object, type_: Type, origin: tree.Node | None, *, is_shared: bool
    ) -> SpaceVariables:
        """Return the space variables stored under `key`, and create them for `type_` on first use."""
        if key not in self._space_variables:
            self._space_variables[key] = create_space_variables(type_, origin, is_shared=is_shared)
        return self._space_variables[key]


class _ConstraintCollector:
    """Generates and unifies the equations of one function, or of the program scope."""

    def __init__(self, inference: SpaceInference, function: Function | None) -> None:
        self._inference, self._analysis, self._function = inference, inference.analysis, function
        self._scope = ScopeConstraints()
        self._expression_spaces: dict[tree.Expression, SpaceVariables] = {}

    def collect_constraints(self, statements: Iterable[tree.Statement]) -> ScopeConstraints:
        """Unify the equations of `statements`, and return the results."""
        if self._function:
            self._visit_prototypes(self._function)
        for node in (node for statement in statements for node in statement.walk()):
            match node:
                case tree.Declaration():
                    self._visit_declaration(node)
                case tree.RecordSpecifier():
                    self._visit_struct(node)
                case tree.Return(value=tree.Expression() as value) if self._function:
                    result = self._inference.get_result_spaces(self._function)
                    self._assign_value(value, Destination(self._function.type.result, result))
                case tree.Expression() if node in self._analysis.types:
                    if space_variables := self._infer_operand_spaces(node):
                        self._scope.operand_variables[node] = space_variables
                    if isinstance(node, (tree.Index, tree.Member, tree.Unary)) and find_store(
                        self._analysis, node
                    ):
                        self._scope.stores[node] = self._infer_lvalue_space(node)
        return self._scope

    # Declarations

    def _visit_prototypes(self, function: Function) -> None:
        result = self._inference.get_result_spaces(function)
        for prototype in function.prototypes:
            self._add_site(TypeSite(prototype.node, prototype.declarator, function.type.result, result))
            for node, parameter in zip(
                prototype.parameter_list.parameters, function.parameters, strict=False
            ):
                self._add_site(
                    TypeSite(
                        node, node.declarator, parameter.type, self._inference.get_variable_spaces(parameter)
                    )
                )

    def _visit_declaration(self, node: tree.Declaration) -> None:
        for item in node.declarators:
            variable = self._analysis.symbols.get(item.declarator)
            if isinstance(variable, Variable):
                space_variables = self._inference.get_variable_spaces(variable)
                self._add_site(TypeSite(node, item.declarator, variable.type, space_variables))
                if item.initializer:
                    self._visit_initializer(item.initializer, Destination(variable.type, space_variables))

    def _visit_struct(self, node: tree.RecordSpecifier) -> None:
        record = self._analysis.types.get(node)
        members = [member for member in node.members or () if isinstance(member, tree.Declaration)]
        declarators = ((member, item.declarator) for member in members for item in member.declarators)
        for member, declarator in declarators:
            if isinstance(record, Record) and (struct_field := record.find_field(declarator.name)):
                self._add_site(
                    TypeSite(
                        member,
                        declarator,
                        struct_field.type,
                        self._inference.get_field_spaces(record, struct_field.name),
                    )
                )

    def _add_site(self, site: TypeSite) -> None:
        """Record `site` if its type has a generic pointer, and unify it with the operand of any `typeof` in
        it.
        """
        if any(map(is_generic_pointer, iter_pointer_types(site.type))):
            self._scope.sites.append(site)
            for part in site.owner.specifiers.parts:
                if isinstance(part, tree.TypeOf):
                    self._unify_pairwise(
                        part, site.space_variables[::-1], self._infer_spaces(part.operand)[::-1]
                    )

    def _visit_initializer(self, initializer: tree.Expression, destination: Destination) -> None:
        """Unify the values in `initializer` with `destination`, or with the fields that they initialize."""
        if not isinstance(initializer, tree.InitializerList):
            self._assign_value(initializer, destination)
            return
        if isinstance(destination.type, Pointer):
            restriction = Restriction(initializer, "its initializer is in braces")
            destination.space_variables[0].restrict_tagging(restriction)
        for item in initializer.items:
            value = item.value if isinstance(item, tree.Designated) else item
            _, type_ = self._analysis.initialized_subobjects.get(value, ((), types.UNKNOWN))
            initialized_field = self._analysis.initialized_fields.get(value)
            space_variables = (
                self._inference.get_field_spaces(*initialized_field)
                if initialized_field
                else destination.space_variables
            )
            self._visit_initializer(value, Destination(type_, space_variables))

    # Equations

    def _assign_value(self, value: tree.Expression, destination: Destination) -> None:
        """Record that `value` is converted to `destination`, and unify their space variables."""
        if destination.space_variables or isinstance(self._analysis.types.get(value), (Pointer, Array)):
            self._scope.destinations[value] = destination
            self._unify_converted(value, destination.space_variables, self._infer_operand_spaces(value))

    def _unify_operands(self, left: tree.Expression, right: tree.Expression) -> SpaceVariables:
        """Unify `left` and `right`, which are converted to a common type, and return its space variables."""
        common, other = self._infer_operand_spaces(left), self._infer_operand_spaces(right)
        if not common or (other and common[0].is_named and not other[0].is_named):
            common, other = other, common
        self._unify_converted(right, common, other)
        return common

    def _unify_converted(self, node: tree.Node, target: SpaceVariables, source: SpaceVariables) -> None:
        """Unify the variables of a conversion at `node`, which can add a tag to the outermost pointer of
        `source`.
        """
        if target and source and not target[0].is_named:
            self._unify_variables(node, target[0], source[0])
            target, source = target[1:], source[1:]
        self._unify_pairwise(node, target, source)

    def _unify_pairwise(
        self, node: tree.Node, left_variables: SpaceVariables, right_variables: SpaceVariables
    ) -> None:
        """Unify `left_variables` with `right_variables`, whose pointers must have the same representation at
        `node`.
        """
        for left, right in zip(left_variables, right_variables, strict=False):
            self._unify_variables(node, left, right)
            if left.is_named or right.is_named:
                restriction = Restriction(node, "it is also used as a pointer to a named address space")
                (right if left.is_named else left).restrict_tagging(restriction)

    def _unify_variables(self, node: tree.Node, left: SpaceVariable, right: SpaceVariable) -> None:
        """Unify `left` with `right`, and record a conflict at `node` if their address spaces differ."""
        left_origins, right_origins = left.find_root().origins, right.find_root().origins
        if left_origins and right_origins and left_origins.keys() != right_origins.keys():
            pairs = product(left_origins.items(), right_origins.items())
            origins = next(origins for origins in map(dict, pairs) if len(origins) > 1)
            self._inference.conflicts.append(Conflict(node, left, right, origins))
        left.unify(right)

    # Expressions

    def _infer_operand_spaces(self, node: tree.Expression) -> SpaceVariables:
        """Return the space variables of `node` as an operand, where an array decays to a pointer."""
        is_array = isinstance(self._analysis.types[node], Array)
        return (
            (self._infer_lvalue_space(node), *self._infer_spaces(node))
            if is_array
            else self._infer_spaces(node)
        )

    def _infer_lvalue_space(self, node: tree.Expression) -> SpaceVariable:
        """Return the variable for the address space in which the lvalue `node` is stored."""
        match tree.strip_parentheses(node):
            case tree.Unary(operator="*", operand=pointer) | tree.Member(arrow=True, base=pointer):
                return next(iter(self._infer_operand_spaces(pointer)), SpaceVariable())
            case tree.Index(base=base, index=index):
                return next(
                    iter(self._infer_operand_spaces(base) or self._infer_operand_spaces(index)), None
                ) or self._infer_lvalue_space(base)
            case tree.Member(base=base):
                return self._infer_lvalue_space(base)
        lvalue_type = self._analysis.get_lvalue_type(node)
        return create_named_variable(lvalue_type.space if lvalue_type else Space.PRIVATE, node)

    def _infer_spaces(self, node: tree.Expression) -> SpaceVariables:
        """Return the cached space variables of the type of `node`. If the type names an address space, `node`
        is its origin.
        """
        if node not in self._expression_spaces:
            pairs = zip(
                iter_pointer_types(self._analysis.types[node]), self._visit_expression(node), strict=False
            )
            self._expression_spaces[node] = tuple(
                create_named_variable(pointer.space, node)
                if space_variable.is_named and not is_generic_pointer(pointer)
                else space_variable
                for pointer, space_variable in pairs
            )
        return self._expression_spaces[node]

    def _visit_expression(self, node: tree.Expression) -> SpaceVariables:
        """Unify the equations of `node`, and return the space variables that it gets from its operands."""
        match node:
            case tree.Name() if variable := self._analysis.get_variable(node):
                return self._inference.get_variable_spaces(variable)
            case tree.Unary(operator="&"):
                return (self._infer_lvalue_space(node.operand), *self._infer_spaces(node.operand))
            case tree.Unary(operator="*"):
                return self._infer_operand_spaces(node.operand)[1:]
            case tree.Index():
                return (self._infer_operand_spaces(node.base) or self._infer_operand_spaces(node.index))[1:]
            case tree.Parenthesized(inner=inner) | tree.Unary(operand=inner) | tree.Postfix(operand=inner):
                return self._infer_spaces(inner)
            case (
                tree.Comma(right=last)
                | tree.StatementExpression(
                    block=tree.Block(
                        items=[*_, tree.ExpressionStatement(expression=tree.Expression() as last)]
                    )
                )
            ):
                return self._infer_operand_spaces(last)
            case tree.Member():
                return self._visit_member(node)
            case tree.Binary():
                return self._visit_binary(node)
            case tree.Assignment():
                target = self._infer_spaces(node.target)
                if node.operator == "=":
                    self._assign_value(node.value, Destination(self._analysis.types[node.target], target))
                return target
            case tree.Conditional():
                return self._unify_operands(node.then or node.condition, node.otherwise)
            case tree.Call():
                return self._visit_call(node)
            case tree.Cast() | tree.CompoundLiteral():
                return self._visit_cast_or_literal(node)
        return ()

    def _visit_member(self, node: tree.Member) -> SpaceVariables:
        record = get_struct_type(self._analysis, node)
        space_variables = (
            self._inference.get_field_spaces(record, node.name) if isinstance(record, Record) else ()
        )
        for space_variable in space_variables if record in self._inference.host_struct_types else ():
            space_variable.find_root().fallback = Space.GLOBAL
        return space_variables

    def _visit_binary(self, node: tree.Binary) -> SpaceVariables:
        left, right = self._infer_operand_spaces(node.left), self._infer_operand_spaces(node.right)
        if left and right and node.operator in ("==", "!="):
            self._scope.tests.append(node)
        elif node.operator not in ("&&", "||"):
            return self._unify_operands(node.left, node.right)
        return left or right

    def _visit_call(self, call: tree.Call) -> SpaceVariables:
        """Unify the arguments of `call` with a fresh instance of the callee's signature, and return the
        variables of its result.
        """
        callee, inference = self._analysis.callees[call], self._inference
        if isinstance(callee, Builtin):
            if callee.group != "address-space":
                return ()
            self._scope.tests.append(call)
            pointee_variables = self._infer_operand_spaces(call.arguments[0])[1:]
            return create_space_variables(self._analysis.types[call], call)[:1] + pointee_variables
        inference.solve_function(callee)
        free_variables = [
            space_variable.find_root()
            for space_variable in inference.get_signature_spaces(callee)
            if space_variable.is_free
        ]
        copies = self._scope.calls[call] = {
            space_variable: SpaceVariable(fallback=space_variable.fallback)
            for space_variable in free_variables
        }

        def instantiate_variables(space_variables: SpaceVariables) -> SpaceVariables:
            return tuple(
                copies.get(space_variable.find_root(), space_variable) for space_variable in space_variables
            )

        for argument, parameter in zip(call.arguments, callee.parameters, strict=False):
            space_variables = instantiate_variables(inference.get_variable_spaces(parameter))
            self._assign_value(argument, Destination(parameter.type, space_variables))
        return instantiate_variables(inference.get_result_spaces(callee))

    def _visit_cast_or_literal(self, node: tree.Cast | tree.CompoundLiteral) -> SpaceVariables:
        type_ = self._analysis.types[node]
        if type_ == Pointer(types.VOID) and self._analysis.evaluate_scalar(node) == 0:
            return ()
        space_variables = create_space_variables(type_, node)
        self._add_site(TypeSite(node.type_name, node.type_name.declarator, type_, space_variables))
        if isinstance(node, tree.CompoundLiteral):
            self._visit_initializer(node.initializer, Destination(type_, space_variables))
        elif space_variables and self._analysis.evaluate_scalar(node.operand) is None:
            self._unify_cast(node, space_variables)
        return space_variables

    def _unify_cast(self, cast: tree.Cast, space_variables: SpaceVariables) -> None:
        """Unify `space_variables`, those of the type of `cast`, with the pointers that its operand comes
        from.
        """
        source = self._analysis.get_value_type(cast.operand)
        if isinstance(source, Pointer):
            source_variables = [self._infer_operand_spaces(cast.operand)]
            self._unify_overlapping_fields(
                cast, source.target, next(iter_pointer_types(self._analysis.types[cast])).target
            )
        else:
            source_variables = [
                self._infer_operand_spaces(pointer) for pointer in self._find_source_pointers(cast.operand)
            ]
        for depth, pointer in enumerate(iter_pointer_types(self._analysis.types[cast])):
            candidates = tuple(variables[depth] for variables in source_variables if depth < len(variables))
            if is_generic_pointer(pointer) and not candidates:
                self._inference.untraceable_casts.append(cast)
            elif is_generic_pointer(pointer) and depth == 0 and isinstance(source, Pointer):
                self._unify_variables(cast, space_variables[0], candidates[0])
            elif is_generic_pointer(pointer):
                self._unify_pairwise(cast, (space_variables[depth],) * len(candidates), candidates)
            elif (
                depth == 0
                and candidates
                and isinstance(source, Pointer)
                and (is_generic_pointer(source) or not candidates[0].is_named)
            ):
                candidates[0].find_root().fallback = pointer.space
                self._scope.tests.append(cast)

    def _unify_overlapping_fields(self, cast: tree.Cast, source_type: Type, target_type: Type) -> None:
        """Unify the pointer fields at equal offsets, if `cast` reinterprets the struct `source_type` as
        `target_type`.
        """
        if (
            isinstance(source_type, Record)
            and isinstance(target_type, Record)
            and source_type is not target_type
        ):
            for source_field, target_field in product(source_type.fields or (), target_type.fields or ()):
                if source_field.offset == target_field.offset:
                    get_spaces = self._inference.get_field_spaces
                    self._unify_pairwise(
                        cast,
                        get_spaces(source_type, source_field.name),
                        get_spaces(target_type, target_field.name),
                    )

    def _find_source_pointers(self, integer: tree.Expression) -> Iterator[tree.Expression]:
        """Yield the pointers in this function that were cast to integers and flow into `integer`."""
        for node in iter_backward_slice(
            self._analysis, integer, should_follow=lambda variable: types.is_integer(variable.type)
        ):
            is_in_function = self._analysis.get_enclosing_function(node) is self._function
            if (
                isinstance(node, tree.Cast)
                and is_in_function
                and types.is_integer(self._analysis.types[node])
            ):
                yield node.operand
