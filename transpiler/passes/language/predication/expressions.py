"""Hoists collectives out of expressions, and masks the expressions that inactive work-items pass through.

Hoisted code is returned as text, which the caller inserts before the statement. It keeps the sequence points
of the expression, and the left-to-right order in which Clang evaluates operands.
"""

from collections.abc import Callable, Sequence

from ....rewrite.edits import TokenRange
from ....semantics import types
from ....syntax import tree
from ...support.declarations import format_declaration, make_nameable_type
from ...support.type_constraints import constrain_type_macros
from .context import ALL_ACTIVE, FunctionContext, Scope
from .jumps import flatten_labels

_LOW_PRECEDENCE_NODES = (tree.Binary, tree.Assignment, tree.Conditional, tree.Comma)
_WRITING_NODES = (tree.Assignment, tree.Postfix, tree.Unary, tree.Call)
_ORDERED_NODES = (tree.Binary, tree.Call, tree.VectorLiteral, tree.InitializerList)


class ExpressionPredicator:
    def __init__(
        self, context: FunctionContext, rewrite_items: Callable[[Sequence[tree.Statement], Scope], None]
    ) -> None:
        """`rewrite_items` predicates the items of a block, for statement expressions."""
        self._context, self._edits, self._analysis = context, context.edits, context.edits.analysis
        self._rewrite_items = rewrite_items

    def hoist_sites(self, node: tree.Node, scope: Scope) -> str:
        """Replace the sites in `node` with variables, and return the code that computes them."""
        if not self._context.find_sites(node):
            return ""
        match node:
            case tree.Call() if node in self._context.sites:
                return self._hoist_call(node, scope)
            case tree.Conditional() if self._is_scalar(node.condition):
                return self._hoist_conditional(node, scope)
            case tree.Binary(operator="&&" | "||") if self._is_scalar(node):
                return self._hoist_logical_operator(node, scope)
            case tree.Comma() if self._context.find_sites(node.right):
                hoisted = self.move_expression(node.left, scope)
                self._edits.remove(TokenRange(node.left.first, node.left.last + 1))
                return hoisted + self.hoist_sites(node.right, scope)
            case tree.StatementExpression():
                return self._hoist_statement_expression(node, scope)
        return self._hoist_operands(node, scope)

    def rewrite_call(self, call: tree.Call, scope: Scope) -> str:
        """Pass the predicate of `scope` to `call`, and return the code hoisted from its arguments."""
        hoisted = self._hoist_operands(call, scope)
        self._context.predicated_calls.add(call)
        hoisted += "".join(self.mask_value(argument, scope, always=True) for argument in call.arguments)
        if call in self._context.collectives.calls:
            self._context.collectives.lower_call(call, scope.active)
        else:
            self._edits.append_to_list(call.last, scope.active)
        return hoisted

    def move_expression(self, expression: tree.Expression, scope: Scope, moved_to: int | None = None) -> str:
        """Return statements that evaluate `expression` for its side effects, for the token `moved_to`."""
        if isinstance(expression, tree.Call) and expression in self._context.sites:
            hoisted = self.rewrite_call(expression, scope)
            return f"{hoisted}{self._edits.render_text(expression, moved_to=moved_to)}; "
        hoisted = self.hoist_sites(expression, scope)
        return hoisted + scope.format_guard(f"{self._edits.render_text(expression, moved_to=moved_to)}; ")

    def declare_predicate(self, condition: tree.Expression, scope: Scope) -> tuple[str, str]:
        """Return the code and the name of a predicate for the active work-items that satisfy `condition`."""
        hoisted, name = self.hoist_sites(condition, scope), self._context.names.generate_name("clport_taken")
        value = scope.format_conjunction(f"({self._edits.render_text(condition)})")
        return f"{hoisted}bool {name} = {value}; ", name

    def declare_complement(self, taken: str, scope: Scope) -> tuple[str, str]:
        """Return the code and the name of a predicate for the active work-items that `taken` excludes."""
        name = self._context.names.generate_name("clport_not_taken")
        return f"bool {name} = {scope.format_conjunction(f'!{taken}')}; ", name

    def mask_value(self, value: tree.Expression, scope: Scope, *, always: bool = False) -> str:
        """Make only the active work-items evaluate `value`, and return the code hoisted from it.

        The others use zero. A value that is safe to speculate is not masked, unless `always` is set and it is
        a scalar or a vector: in an inactive work-item even a variable may be uninitialized.
        """
        if isinstance(value, (tree.InitializerList, tree.Designated)):
            items = value.items if isinstance(value, tree.InitializerList) else [value.value]
            return "".join(self.mask_value(item, scope) for item in items)
        type_ = self._analysis.get_value_type(value)
        is_unnecessary = self._is_safe_to_speculate(value) and not (always and types.get_element_type(type_))
        if scope.active == ALL_ACTIVE or is_unnecessary or self._analysis.evaluate_scalar(value) is not None:
            return ""
        if str(type_) == "event_t":
            # `?:` does not accept events.
            return self._spill_value(value, scope)
        opening, closing = ("(", ")") if isinstance(value, _LOW_PRECEDENCE_NODES) else ("", "")
        self._edits.wrap(value, f"{scope.active} ? {opening}", f"{closing} : {self._format_zero(value)}")
        if always and types.is_integer(type_) and type_.size < types.INT.size:
            # `?:` promotes its operands, and an `int` may select another overload.
            self._edits.wrap(value, f"({type_})(", ")")
        return ""

    def _hoist_call(self, call: tree.Call, scope: Scope) -> str:
        if self._analysis.types[call] is types.VOID:
            hoisted, name = self.move_expression(call, scope), "(void)0"
        else:
            hoisted = self.rewrite_call(call, scope)
            name = self._context.names.generate_name("clport_collective_result")
            hoisted += f"{self._format_declaration(call, name)} = {self._edits.render_text(call)}; "
        self._edits.replace(call, name)
        return hoisted

    def _hoist_conditional(self, node: tree.Conditional, scope: Scope) -> str:
        if node.then:
            hoisted, taken = self.declare_predicate(node.condition, scope)
            self._edits.replace(node.condition, taken)
        else:
            hoisted = self.hoist_sites(node.condition, scope) + self._spill_value(node.condition, scope)
            taken = self._edits.render_text(node.condition)
        # A jump in the first arm clears `taken`, so the complement is computed before it.
        complement, not_taken = (
            self.declare_complement(taken, scope) if self._context.find_sites(node.otherwise) else ("", "")
        )
        return (
            hoisted
            + complement
            + (self.hoist_sites(node.then, scope.push_predicate(taken)) if node.then else "")
            + self.hoist_sites(node.otherwise, scope.push_predicate(not_taken))
        )

    def _hoist_logical_operator(self, node: tree.Binary, scope: Scope) -> str:
        if not self._context.find_sites(node.right):
            return self.hoist_sites(node.left, scope)
        hoisted, taken = self.declare_predicate(node.left, scope)
        self._edits.replace(node.left, taken)
        complement, predicate = (
            self.declare_complement(taken, scope) if node.operator == "||" else ("", taken)
        )
        return hoisted + complement + self.hoist_sites(node.right, scope.push_predicate(predicate))

    def _hoist_statement_expression(self, node: tree.StatementExpression, scope: Scope) -> str:
        # The block gets a predicate of its own, so that all its collectives are lowered before it is moved.
        predicate = self._context.names.generate_name("clport_in_expression")
        hoisted, name = f"bool {predicate} = {scope.active}; ", "(void)0"
        self._rewrite_items(node.block.items, scope.push_predicate(predicate))
        *_, last = flatten_labels(node.block.items)
        value = last.expression if isinstance(last, tree.ExpressionStatement) else None
        if value and self._analysis.types[node] is not types.VOID:
            name = self._context.names.generate_name("clport_value")
            hoisted += f"{self._format_declaration(value, name)}; "
            self._edits.wrap(value, f"{name} = (", ")")
        hoisted += f"{self._edits.render_text(node.block)} "
        self._edits.replace(node, name)
        return hoisted

    def _hoist_operands(self, node: tree.Node, scope: Scope) -> str:
        """Hoist the sites in the children of `node`, and each operand that must be evaluated before one."""
        hoisted, children = "", node.get_children()
        for index, child in enumerate(children):
            hoisted += self.hoist_sites(child, scope)
            later = [sibling for sibling in children[index + 1 :] if self._context.find_sites(sibling)]
            if (
                later
                and isinstance(node, _ORDERED_NODES)
                and isinstance(child, tree.Expression)
                and self._is_arithmetic_value(child)
                and any(map(self._may_write, (child, *later)))
            ):
                hoisted += self._spill_value(child, scope)
        return hoisted

    def _spill_value(self, value: tree.Expression, scope: Scope) -> str:
        """Replace `value` with a variable, and return the code that assigns it in the active work-items."""
        name = self._context.names.generate_name("clport_operand")
        assignment = scope.format_guard(f"{name} = {self._edits.render_text(value)}; ")
        self._edits.replace(value, name)
        return f"{self._format_declaration(value, name)} = 0; {assignment}"

    def _format_zero(self, value: tree.Expression) -> str:
        """Return what inactive work-items use instead of `value`."""
        type_, parent = self._analysis.get_value_type(value), self._analysis.get_parent(value)
        if isinstance(type_, types.Record):
            # An anonymous struct has no literal. Copying an uninitialized struct is defined (C99, 6.2.6.1).
            if isinstance(parent, tree.InitDeclarator) and not make_nameable_type(type_):
                return parent.declarator.name
            return f"({self._format_declaration(value)}){{0}}"
        return f"({self._format_declaration(value)})0" if types.get_element_type(type_) else "0"

    def _format_declaration(self, value: tree.Expression, name: str = "") -> str:
        """Return the declaration of `name` with the type of `value`, or only the type if `name` is empty."""
        type_ = self._analysis.get_value_type(value)
        if not types.get_element_type(type_):
            return format_declaration(self._edits, value, type_, name)
        constrain_type_macros(self._edits, value)
        return types.format_declaration(type_, name)

    def _is_scalar(self, node: tree.Expression) -> bool:
        """Return whether `node` is not a vector. For vectors, `?:` and `&&` evaluate all their operands."""
        return not isinstance(self._analysis.types[node], types.Vector)

    def _is_arithmetic_value(self, node: tree.Expression) -> bool:
        """Return whether `node` is a scalar or a vector that is neither constant nor already hoisted."""
        return (
            not isinstance(node, (tree.TypeName, tree.InitializerList, tree.Designated))
            and node not in self._context.sites
            and types.get_element_type(self._analysis.types.get(node, types.VOID)) is not None
            and self._analysis.evaluate_scalar(node) is None
        )

    def _may_write(self, node: tree.Node) -> bool:
        """Return whether `node` may have a side effect other than the synchronization of a collective."""
        return any(
            self._analysis.has_side_effects(inner)
            for inner in node.walk()
            if isinstance(inner, _WRITING_NODES) and inner not in self._context.collectives.calls
        )

    def _is_safe_to_speculate(self, value: tree.Expression) -> bool:
        """Return whether evaluating `value` can neither fault nor have side effects."""
        for node in value.walk():
            match node:
                case (
                    tree.Index()
                    | tree.Member(arrow=True)
                    | tree.Unary(operator="*")
                    | tree.Binary(operator="/" | "%")
                ):
                    return False
                case tree.Call() if any(
                    self._analysis.evaluate_scalar(argument) is None for argument in node.arguments
                ):
                    return False
        return not self._analysis.has_side_effects(value)
