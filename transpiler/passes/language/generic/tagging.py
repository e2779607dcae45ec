"""Rewrites the expressions that use a pointer whose address space is known only at run time.

Such a pointer becomes the struct of tagged_pointer.cl.j2, which has no pointee type. Each access casts it
back to a typed pointer, in one branch for each address space that reaches it.
"""

from collections.abc import Callable

from ....rewrite.edits import Edits
from ....semantics import types
from ....semantics.symbols import Builtin, Function
from ....semantics.types import Array, Pointer, Space, Type
from ....syntax import tree
from ...precision.updates import is_discarded
from ...support.names import NameGenerator
from .dispatch import Dispatch, InstanceTypes, format_branches
from .inference import ScopeConstraints
from .queries import fold_space_test
from .variables import TAGGED_POINTER, Binding

type _Update = tree.Assignment | tree.Unary | tree.Postfix


class TaggedPointerRewriter:
    """Rewrites the body of one instance of a function."""

    def __init__(
        self,
        edits: Edits,
        function: Function,
        scope: ScopeConstraints,
        binding: Binding,
        names: NameGenerator,
    ) -> None:
        self._edits, self._analysis, self._function = edits, edits.analysis, function
        self._scope, self._binding, self._names = scope, binding, names
        self._types = InstanceTypes(edits, scope, binding)

    def rewrite_body(self) -> None:
        """Rewrite the expressions from the innermost outwards, and fold the tests of untagged pointers."""
        assert self._function.definition
        tests = set(self._scope.tests)
        for node in reversed(list(self._function.definition.body.walk())):
            if not (isinstance(node, tree.Expression) and node in self._analysis.types):
                continue
            if text := self._format_access(node) or self._format_operation(node):
                self._edits.replace(node, text)
            elif isinstance(node, (tree.Call, tree.Cast, tree.Binary)) and node in tests:
                fold_space_test(self._edits, node, self._scope.operand_variables, self._binding)
            self._convert_implicitly(node)

    def _create_dispatch(self) -> Dispatch:
        return Dispatch(self._edits, self._function, self._types, self._names)

    # Conversions

    def _convert_implicitly(self, node: tree.Expression) -> None:
        """Convert `node` to or from a tagged pointer, where its context does so implicitly."""
        destination = self._scope.destinations.get(node)
        if self._is_tagged_destination(node):
            self._add_tag(node)
        elif not self._types.is_tagged(node):
            return
        elif _is_condition(node, self._analysis.get_parent(node)) or (
            destination and destination.type is types.BOOL
        ):
            self._edits.wrap(node, "clport_is_nonnull(", ")")

    def _is_tagged_destination(self, value: tree.Expression) -> bool:
        """Return whether `value` is assigned, passed or returned as a tagged pointer."""
        match self._scope.destinations.get(value):
            case (Pointer(), (variable, *_)):
                return variable.resolve_space(self._binding) is Space.GENERIC
        return False

    def _add_tag(self, node: tree.Expression) -> None:
        """Convert the pointer or null pointer constant `node` to a tagged pointer, unless it is one."""
        match self._types.get_spaces(node):
            case [Space.GENERIC, *_]:
                pass
            case [Space.GLOBAL | Space.LOCAL | Space.PRIVATE as space, *_]:
                self._edits.wrap(node, f"clport_tag_{space}(", ")")
            case _ if self._analysis.evaluate_scalar(node) == 0:
                self._edits.replace(node, "clport_get_null_pointer()")
            case _:
                message = (
                    "this is converted to a generic pointer, but is not a global, local or private pointer"
                )
                self._edits.report_error(node, "unknown-address-space", message, "cast it to such a pointer")

    def _render_tagged(self, node: tree.Expression) -> str:
        """Convert `node` to a tagged pointer, and return its text."""
        self._add_tag(node)
        return self._edits.render_text(node)

    # Accesses through tagged pointers

    def _get_access_base(self, node: tree.Node | None) -> tree.Expression | None:
        """Return the pointer that `node` dereferences, or the aggregate that it is a part of, if any."""
        match node:
            case tree.Index(base=base, index=index):
                return index if types.is_integer(self._analysis.types[base]) else base
            case tree.Unary(operator="*", operand=base) | tree.Member(base=base):
                return base
        return None

    def _find_tagged_base(self, lvalue: tree.Expression) -> tree.Expression | None:
        """Return the tagged pointer through which `lvalue` is accessed, if any."""
        base = self._get_access_base(tree.strip_parentheses(lvalue))
        if base and not isinstance(self._analysis.types[base], Pointer):
            return self._find_tagged_base(base)
        return base if base and self._types.is_tagged(base) else None

    def _format_access(self, node: tree.Expression) -> str | None:
        """Return the lowered text of `node` if it loads, stores or takes an address through a tagged
        pointer.
        """
        result_type = self._types.get_value_type(node)
        if lvalue := _get_updated_lvalue(node):
            assert isinstance(node, (tree.Assignment, tree.Unary, tree.Postfix))
            return self._format_store(node, lvalue)
        if isinstance(node, tree.Unary) and node.operator == "&":
            return self._dispatch_lvalue(node.operand, result_type, "clport_tag_{space}(&{lvalue})".format)
        if not (pointer := self._find_tagged_base(node)) or self._is_part_of_access(node):
            return None
        if isinstance(self._analysis.get_parent(node), (tree.TypeTraitExpression, tree.TypeOf)):
            operand = self._types.format_untagged(pointer, self._edits.render_text(pointer), Space.PRIVATE)
            return f"({self._plan_lvalue(node, self._edits.render_text)(operand)})"
        is_array = isinstance(self._analysis.types[node], Array)
        return self._dispatch_lvalue(
            node, result_type, ("clport_tag_{space}({lvalue})" if is_array else "{lvalue}").format
        )

    def _is_part_of_access(self, lvalue: tree.Expression) -> bool:
        """Return whether `lvalue` is lowered together with its parent, and not loaded."""
        parent = self._analysis.get_parent(lvalue)
        if self._get_access_base(parent) is lvalue:
            return not isinstance(self._analysis.types[lvalue], Pointer)
        is_address = isinstance(parent, tree.Unary) and parent.operator == "&"
        return is_address or isinstance(parent, tree.Parenthesized) or _get_updated_lvalue(parent) is lvalue

    def _plan_lvalue(
        self, lvalue: tree.Expression, format_index: Callable[[tree.Expression], str]
    ) -> Callable[[str], str]:
        """Return a function that formats `lvalue` given the text of its base pointer. `format_index` is
        called once for each subscript.
        """
        node = tree.strip_parentheses(lvalue)
        base = self._get_access_base(node)
        assert base
        format_base = (
            str if isinstance(self._analysis.types[base], Pointer) else self._plan_lvalue(base, format_index)
        )
        match node:
            case tree.Index():
                suffix = f"[{format_index(node.index if base is node.base else node.base)}]"
            case tree.Member():
                suffix = f"{'->' if node.arrow else '.'}{node.name}"
            case _:
                return lambda pointer: f"(*{format_base(pointer)})"
        return lambda pointer: format_base(pointer) + suffix

    def _dispatch_lvalue(
        self,
        lvalue: tree.Expression,
        result_type: Type,
        format_branch: Callable[..., str],
        dispatch: Dispatch | None = None,
    ) -> str | None:
        """Return the expression of `result_type` that applies `format_branch(space=, lvalue=)` to `lvalue`,
        or None if that is not accessed through a tagged pointer.
        """
        if not (pointer := self._find_tagged_base(lvalue)):
            return None
        dispatch = dispatch or self._create_dispatch()
        name = dispatch.evaluate_operand(pointer)
        format_lvalue = self._plan_lvalue(lvalue, dispatch.evaluate_operand)
        branches = {
            space: format_branch(
                space=space, lvalue=format_lvalue(self._types.format_selected(pointer, name, space))
            )
            for space in self._types.get_reaching_spaces(pointer)
        }
        return dispatch.format_sequence(format_branches(name, branches, result_type))

    def _format_store(self, node: _Update, target: tree.Expression) -> str | None:
        """Return the lowered text of `node` if it modifies `target` through a tagged pointer, or advances
        the tagged pointer `target`.
        """
        is_advance = self._types.is_tagged(target) and node.operator != "="
        if not (is_advance or self._find_tagged_base(target)):
            return None
        is_old_value_used = isinstance(node, tree.Postfix) and not is_discarded(self._analysis, node)
        dispatch, value = self._create_dispatch(), "1"
        if isinstance(node, tree.Assignment) and self._is_tagged_destination(node.value):
            value = dispatch.evaluate_operand(node.value, TAGGED_POINTER)
        elif isinstance(node, tree.Assignment):
            is_tested = self._types.is_tagged(node.value)
            value = dispatch.evaluate_operand(node.value, types.BOOL if is_tested else None)

        def format_branch(lvalue: str, **_: Space) -> str:
            if is_advance:
                step = self._format_byte_offset(target, node.operator[0], value)
                advanced = f"({lvalue} = clport_advance({lvalue}, {step}))"
                return f"clport_advance({advanced}, -({step}))" if is_old_value_used else advanced
            if isinstance(node, tree.Assignment):
                return f"({lvalue} {node.operator} {value})"
            return f"{lvalue}{node.operator}" if is_old_value_used else f"{node.operator}{lvalue}"

        return self._dispatch_lvalue(
            target, self._types.get_value_type(node), format_branch, dispatch
        ) or dispatch.format_sequence(format_branch(self._evaluate_lvalue(target, dispatch)))

    def _evaluate_lvalue(self, target: tree.Expression, dispatch: Dispatch) -> str:
        """Return text without side effects for `target`, a tagged pointer in a named address space."""
        text, target = self._edits.render_text(target), tree.strip_parentheses(target)
        if isinstance(target, tree.Name):
            return text
        qualified = self._analysis.get_lvalue_type(target)
        assert qualified
        space = self._scope.stores[target].resolve_space(self._binding)
        address_type = Pointer(TAGGED_POINTER, space, volatile=qualified.volatile)
        return f"*{dispatch.assign_temporary(target, address_type, f'&{text}')}"

    # Operations on tagged pointers

    def _format_operation(self, node: tree.Expression) -> str | None:
        """Return the lowered text of `node` if it is an operator, cast or built-in with a tagged operand."""
        is_tagged = self._types.is_tagged
        match node:
            case tree.Binary(operator=operator) if operator not in ("&&", "||"):
                return self._format_binary(node) if is_tagged(node.left) or is_tagged(node.right) else None
            case tree.Conditional(then=tree.Expression() as then) if is_tagged(node):
                self._add_tag(then)
                self._add_tag(node.otherwise)
            case tree.Cast() if is_tagged(node):
                return f"({self._render_tagged(node.operand)})"
            case tree.Cast() if is_tagged(node.operand):
                return self._format_untagging_cast(node)
            case tree.Call() if isinstance(callee := self._analysis.callees[node], Builtin):
                return self._format_builtin(node, callee) if any(map(is_tagged, node.arguments)) else None
        return None

    def _format_byte_offset(self, pointer: tree.Expression, operator: str, count: str) -> str:
        """Return the number of bytes by which `pointer operator count` advances `pointer`."""
        return f"{operator.strip('+')}(ptrdiff_t)({count}) * {self._types.format_stride(pointer)}"

    def _format_binary(self, node: tree.Binary) -> str:
        """Return the lowered text of the pointer arithmetic or comparison `node`."""
        if self._types.is_tagged(node):
            pointer, count = (
                (node.left, node.right) if self._types.is_tagged(node.left) else (node.right, node.left)
            )
            offset = self._format_byte_offset(pointer, node.operator, self._edits.render_text(count))
            return f"clport_advance({self._edits.render_text(pointer)}, {offset})"
        operands = f"{self._render_tagged(node.left)}, {self._render_tagged(node.right)}"
        if node.operator == "-":
            return f"(clport_subtract_pointers({operands}) / {self._types.format_stride(node.left)})"
        return f"(clport_compare_pointers({operands}) {node.operator} 0)"

    def _format_untagging_cast(self, cast: tree.Cast) -> str | None:
        """Return the lowered text of `cast`, from a tagged pointer to an integer or a named address space."""
        type_, operand = self._analysis.types[cast], self._edits.render_text(cast.operand)
        if isinstance(type_, Pointer):
            return self._types.format_untagged(cast, operand, type_.space)
        if not types.is_integer(type_):
            return None
        function_name = "clport_is_nonnull" if type_ is types.BOOL else "clport_get_address"
        return f"({self._edits.render_text(cast.type_name)}){function_name}({operand})"

    def _format_builtin(self, call: tree.Call, builtin: Builtin) -> str:
        """Return the lowered text of `call`, which passes tagged pointers to `builtin`."""
        result_type = self._analysis.types[call]
        if builtin.group == "address-space":
            operand = self._edits.render_text(call.arguments[0])
            if isinstance(result_type, Pointer):
                return self._types.format_untagged(call, operand, result_type.space)
            return f"clport_get_fence({operand})"
        dispatch = self._create_dispatch()
        operands = [dispatch.evaluate_operand(argument) for argument in call.arguments]

        def format_call(arguments: list[str]) -> str:
            """Return the dispatch on the tagged pointers that follow the finished `arguments`."""
            if len(arguments) == len(operands):
                return f"{builtin.name}({', '.join(arguments)})"
            argument, operand = call.arguments[len(arguments)], operands[len(arguments)]
            if not self._types.is_tagged(argument):
                return format_call([*arguments, operand])
            # An atomic operation on private memory is undefined, and has no overload.
            is_atomic_object = not arguments and builtin.group in ("atomic", "c11-atomic")
            branches = {
                space: format_call([*arguments, self._types.format_selected(argument, operand, space)])
                for space in self._types.get_reaching_spaces(argument)
                if not (is_atomic_object and space is Space.PRIVATE)
            }
            return format_branches(operand, branches, result_type)

        return dispatch.format_sequence(format_call([]))


def _get_updated_lvalue(node: tree.Node | None) -> tree.Expression | None:
    """Return the lvalue that `node` modifies, if it is an assignment, an increment or a decrement."""
    match node:
        case (
            tree.Assignment(target=lvalue)
            | tree.Postfix(operand=lvalue)
            | tree.Unary(operator="++" | "--", operand=lvalue)
        ):
            return lvalue
    return None


def _is_condition(node: tree.Expression, parent: tree.Node | None) -> bool:
    """Return whether `parent` uses only the truth value of its child `node`."""
    match parent:
        case tree.If() | tree.While() | tree.DoWhile() | tree.For() | tree.Conditional():
            return parent.condition is node
        case tree.Unary(operator="!") | tree.Binary(operator="&&" | "||"):
            return True
    return False
