"""Evaluates expressions to abstract values, and records what each implies about the kernel's parameters."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.swizzles import parse_swizzle
from ...semantics.symbols import Builtin, Function, Variable
from ...syntax import tree
from ..model import Sampler
from . import values
from .calls import interpret_builtin_call
from .state import InferenceState
from .usage import Role
from .values import UNKNOWN, AbstractValue, create_opaque, join_values, multiply_values, negate_value

_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_VALUE_PRESERVING_BUILTINS = re.compile(
    r"convert_\w+|floor|ceil|round|rint|trunc|abs|any|all|to_(global|local|private)"
)
_Invoke = Callable[[Function, tuple[AbstractValue, ...]], AbstractValue]
_EvaluateBlock = Callable[[tree.Block], AbstractValue]


class ExpressionInterpreter(InferenceState):
    """In each method, `continues_if_true` says whether the kernel keeps working when a condition holds.

    None means that this is unknown.
    """

    def __init__(
        self,
        analysis: Analysis,
        samplers: Mapping[tree.Call, Sampler],
        invoke: _Invoke,
        evaluate_block: _EvaluateBlock,
    ) -> None:
        super().__init__(analysis, samplers)
        self._invoke, self._evaluate_block = invoke, evaluate_block
        self.variables: dict[Variable, AbstractValue] = {}
        self._stored_values: dict[int, AbstractValue] = {}
        """What the kernel has put into each buffer."""

    def evaluate_condition(
        self, node: tree.Expression, continues_if_true: bool | None = None
    ) -> AbstractValue:
        value = self.evaluate(node, continues_if_true)
        if value.terms:
            self.hints.record_constants(value, [0])
        return value

    def evaluate(self, node: tree.Expression, continues_if_true: bool | None = None) -> AbstractValue:
        known = self._analysis.evaluate_scalar(node)
        if known is None:
            return self._evaluate_non_constant(node, continues_if_true)
        if self._analysis.types.get(node) is types.SAMPLER:
            return AbstractValue(samplers=frozenset([int(known)]))
        return values.create_constant(known)

    def _evaluate_non_constant(self, node: tree.Expression, continues_if_true: bool | None) -> AbstractValue:
        match node:
            case tree.Name():
                variable = self._analysis.get_variable(node)
                if (
                    variable
                    and variable.space is types.Space.LOCAL
                    and isinstance(variable.type, types.Array)
                ):
                    return join_values(self.variables.get(variable, UNKNOWN), values.LOCAL_ARRAY)
                return self.variables.get(variable, UNKNOWN) if variable else UNKNOWN
            case tree.Parenthesized(inner=inner):
                return self.evaluate(inner, continues_if_true)
            case tree.Binary():
                return self._evaluate_binary(node, continues_if_true)
            case tree.Unary() | tree.Postfix():
                return self._evaluate_unary(node, continues_if_true)
            case tree.Index() | tree.Member():
                return self._evaluate_element_or_member(node)
            case tree.Call():
                return self._evaluate_call(node, continues_if_true)
            case tree.Assignment():
                return self._evaluate_assignment(node)
            case tree.Conditional():
                return self._evaluate_conditional(node)
            case tree.Cast():
                return self._evaluate_cast(node)
            case tree.VectorLiteral(elements=items) | tree.InitializerList(items=items):
                return self._evaluate_aggregate(node, items)
            case tree.StatementExpression(block=block):
                return self._evaluate_block(block)
            case tree.TypeTraitExpression() | tree.TypeName():
                return UNKNOWN
        return join_values(
            *(self.evaluate(child) for child in node.get_children() if isinstance(child, tree.Expression))
        )

    def _evaluate_aggregate(self, node: tree.Expression, items: tuple[tree.Expression, ...]) -> AbstractValue:
        parts = [self.evaluate(item) for item in items]
        if len(items) == 1 or isinstance(self._analysis.types.get(node), types.Array | types.Record):
            return join_values(*parts)
        widths = [getattr(self._analysis.types.get(item), "width", 1) for item in items]
        lanes = [
            part.get_lane(index) for part, width in zip(parts, widths, strict=True) for index in range(width)
        ]
        return values.create_vector(lanes) if 0 < len(lanes) <= 16 else join_values(*parts)

    def _evaluate_cast(self, node: tree.Cast) -> AbstractValue:
        value, type_ = self.evaluate(node.operand), self._analysis.types[node]
        if isinstance(type_, types.Pointer) and type_.target.size > 1:
            for symbol in value.targets:
                self.cast_types.setdefault(symbol.parameter, type_.target)
        return replace(value, constant=None)

    def _evaluate_unary(
        self, node: tree.Unary | tree.Postfix, continues_if_true: bool | None
    ) -> AbstractValue:
        if node.operator == "!":
            value = self.evaluate_condition(
                node.operand, None if continues_if_true is None else not continues_if_true
            )
            return (
                create_opaque(value) if value.constant is None else values.create_constant(not value.constant)
            )
        if node.operator == "&":
            return self._evaluate_address(tree.strip_parentheses(node.operand))
        value = self.evaluate(node.operand)
        if node.operator == "*":
            return self._dereference_pointer(node, value)
        if node.operator in ("++", "--"):
            self._store_value(node.operand, values.offset_pointer(value, UNKNOWN))
        return negate_value(value) if node.operator == "-" else replace(value, constant=None)

    def _evaluate_address(self, node: tree.Expression) -> AbstractValue:
        if isinstance(node, tree.Index):
            base, index = self.evaluate(node.base), self.evaluate(node.index)
            if isinstance(self._analysis.types[node.base], types.Pointer):
                return values.offset_pointer(base, index)
            self.hints.record_linear_index(index)
            self.usage.influences[self.get_location(node)].update(index.symbols)
            self.record_local_array_index(join_values(base, index))
            return base
        if isinstance(node, tree.Member) and node.arrow:
            targets = self.evaluate(node.base).targets
            return AbstractValue(
                targets=frozenset(symbol._replace(field=f"{symbol.field}.{node.name}") for symbol in targets)
            )
        return self.evaluate(node)

    def _evaluate_element_or_member(self, node: tree.Index | tree.Member) -> AbstractValue:
        type_ = self._analysis.types[node]
        if isinstance(node, tree.Index):
            address = self._evaluate_address(node)
            if isinstance(self._analysis.types[node.base], types.Pointer):
                return self._dereference_pointer(node, address)
            return self.load_value(address, type_) if address.targets else address
        base, base_type = self.evaluate(node.base), self._analysis.types[node.base]
        if isinstance(base_type, types.Vector):
            return values.create_vector(map(base.get_lane, parse_swizzle(node.name, base_type.width) or (0,)))
        if node.arrow:
            self.record_access(node, base)
        if not base.targets:
            return create_opaque(base)
        targets = frozenset(symbol._replace(field=f"{symbol.field}.{node.name}") for symbol in base.targets)
        return self.load_value(AbstractValue(targets=targets), type_)

    def _dereference_pointer(self, node: tree.Expression, address: AbstractValue) -> AbstractValue:
        self.record_access(node, address)
        if not address.targets:
            return create_opaque(address)
        stored = (self._stored_values.get(symbol.parameter, UNKNOWN) for symbol in address.targets)
        return join_values(self.load_value(address, self._analysis.types[node]), *stored)

    def _evaluate_assignment(self, node: tree.Assignment) -> AbstractValue:
        value = self.evaluate(node.value)
        old = self.evaluate(node.target)
        if node.operator != "=":
            value = self._evaluate_arithmetic(node.operator[:-1], old, value)
        self._store_value(node.target, value)
        return value

    def _store_value(self, target: tree.Expression, value: AbstractValue) -> None:
        """Join `value` into `target`. A store never replaces a value, as the code is interpreted once in
        order.
        """
        target = tree.strip_parentheses(target)
        lvalue_type = self._analysis.get_lvalue_type(target)
        self.usage.has_stores |= not lvalue_type or lvalue_type.space not in (
            types.Space.PRIVATE,
            types.Space.LOCAL,
        )
        if variable := self._analysis.get_variable(target):
            self.variables[variable] = join_values(self.variables.get(variable, UNKNOWN), value)
        elif isinstance(target, tree.Member | tree.Index):
            base_type = self._analysis.types[target.base]
            if isinstance(base_type, types.Vector) and isinstance(target, tree.Member):
                components = parse_swizzle(target.name, base_type.width) or ()
                lanes = (
                    value.get_lane(components.index(i)) if i in components else UNKNOWN
                    for i in range(base_type.width)
                )
                self._store_value(target.base, values.create_vector(lanes))
            elif isinstance(base_type, types.Pointer):
                for symbol in self.evaluate(target.base).targets:
                    self._stored_values[symbol.parameter] = create_opaque(
                        self._stored_values.get(symbol.parameter, UNKNOWN), value
                    )
            else:
                self._store_value(target.base, replace(value, targets=frozenset()))

    def _evaluate_conditional(self, node: tree.Conditional) -> AbstractValue:
        condition = self.evaluate_condition(node.condition)
        branches = [node.then or node.condition, node.otherwise]
        if condition.constant is not None:
            branches = [branches[not condition.constant]]
        return join_values(
            create_opaque(condition), *(self._evaluate_branch(condition, branch, None) for branch in branches)
        )

    def _evaluate_branch(
        self, condition: AbstractValue, node: tree.Expression, continues_if_true: bool | None
    ) -> AbstractValue:
        """Evaluate `node` as control-dependent on `condition`."""
        outer, self.control_dependencies = (
            self.control_dependencies,
            self.control_dependencies.union(condition.symbols),
        )
        self.mark_reached(node)
        value = self.evaluate(node, continues_if_true)
        self.control_dependencies = outer
        return value

    def _evaluate_binary(self, node: tree.Binary, continues_if_true: bool | None) -> AbstractValue:
        if node.operator in ("&&", "||"):
            left = self.evaluate_condition(node.left, continues_if_true)
            if left.constant is not None and bool(left.constant) == (node.operator == "||"):
                return values.create_constant(bool(left.constant))
            right = self._evaluate_branch(left, node.right, continues_if_true)
            self.hints.record_constants(right, [0] if right.terms else [])
            if right.constant is not None and (
                left.constant is not None or bool(right.constant) == (node.operator == "||")
            ):
                return values.create_constant(bool(right.constant))
            return create_opaque(left, right)
        left, right = self.evaluate(node.left), self.evaluate(node.right)
        if node.operator in _COMPARISONS:
            return self._evaluate_comparison(node.operator, left, right, continues_if_true)
        return self._evaluate_arithmetic(node.operator, left, right)

    def _evaluate_comparison(
        self, operator_text: str, left: AbstractValue, right: AbstractValue, continues_if_true: bool | None
    ) -> AbstractValue:
        if (
            left.constant is not None
            and right.constant is not None
            and min(left.constant, right.constant) >= 0
        ):
            return values.create_constant(_COMPARISONS[operator_text](left.constant, right.constant))
        for value, other in ((left, right), (right, left)):
            if other.constant is not None and not value.axes:
                self.hints.record_constants(value, [other.constant])
        small, large = (
            (left, right)
            if operator_text.startswith("<") == (continues_if_true is not False)
            else (right, left)
        )
        self.hints.record_inequality(
            small, large, certain=continues_if_true is not None and operator_text not in ("==", "!=")
        )
        return create_opaque(left, right)

    def _evaluate_arithmetic(
        self, operator_text: str, left: AbstractValue, right: AbstractValue
    ) -> AbstractValue:
        if operator_text in ("+", "-") and (left.targets or right.targets):
            pointer, offset = (left, right) if left.targets else (right, left)
            return values.offset_pointer(pointer, offset if operator_text == "+" else negate_value(offset))
        if operator_text in ("+", "-"):
            return join_values(left, right if operator_text == "+" else negate_value(right))
        if operator_text == "*":
            self.hints.record_product(left, right)
            self.hints.record_product(right, left)
            return multiply_values(left, right)
        if operator_text in ("/", "%"):
            self.hints.add_role(Role.NONZERO, right)
        if operator_text in ("<<", ">>"):
            self.hints.add_role(Role.COUNT, right)
        if operator_text == "&" and right.constant is not None:
            self.hints.record_constants(left, [0, right.constant])
        scaled = operator_text in ("/", "<<", ">>") and right.constant is not None
        return replace(left, constant=None) if scaled else create_opaque(left, right)

    def _evaluate_call(self, node: tree.Call, continues_if_true: bool | None) -> AbstractValue:
        callee = self._analysis.callees.get(node)
        if callee is None or (isinstance(callee, Builtin) and callee.group == "vendor"):
            return UNKNOWN
        transparent = isinstance(callee, Builtin) and _VALUE_PRESERVING_BUILTINS.fullmatch(callee.name)
        arguments = tuple(
            self.evaluate(argument, continues_if_true if transparent else None) for argument in node.arguments
        )
        if isinstance(callee, Function):
            return self._invoke(callee, arguments)
        if transparent:
            return replace(arguments[0], constant=None)
        return interpret_builtin_call(self, node, callee, arguments)
