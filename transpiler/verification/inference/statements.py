"""Interprets a kernel's statements in order, and each function that it calls with the call's arguments."""

from collections.abc import Mapping
from dataclasses import replace

from ...analysis.usage import find_variable_stores, is_address_taken
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Function, Variable
from ...syntax import tree
from ..model import Sampler
from . import values
from .expressions import ExpressionInterpreter
from .usage import InputSymbol, Role
from .values import UNKNOWN, AbstractValue, Counter, join_values

_MAX_CALL_CONTEXTS = 24
"""After this many distinct argument tuples for one function, constants in its arguments are ignored."""


class KernelInterpreter:
    def __init__(self, analysis: Analysis, samplers: Mapping[tree.Call, Sampler]) -> None:
        self._analysis = analysis
        self.state = ExpressionInterpreter(analysis, samplers, self._interpret_call, self._evaluate_block)
        self._results: dict[Function, dict[tuple[AbstractValue, ...], AbstractValue]] = {}
        self._return_value = self._last_expression_value = UNKNOWN

    def interpret_kernel(self, kernel: Function) -> None:
        arguments = []
        for index, parameter in enumerate(kernel.parameters):
            arguments.append(
                self.state.load_value(AbstractValue(targets=frozenset([InputSymbol(index)])), parameter.type)
            )
        for variable in self._analysis.variables:
            if variable.type is types.SAMPLER and variable.initializer:
                self._bind_variable(variable, self.state.evaluate(variable.initializer))
        self._interpret_call(kernel, tuple(arguments))

    def _interpret_call(self, function: Function, arguments: tuple[AbstractValue, ...]) -> AbstractValue:
        results = self._results.setdefault(function, {})
        if len(results) >= _MAX_CALL_CONTEXTS:
            arguments = tuple(
                self._generalize_argument(*pair) for pair in zip(function.parameters, arguments, strict=False)
            )
        if arguments not in results and function.definition:
            results[arguments] = UNKNOWN  # For recursion, which some compilers accept.
            outer = self._return_value, self.state.control_dependencies
            self._return_value = UNKNOWN
            for parameter, argument in zip(function.parameters, arguments, strict=False):
                self._bind_variable(parameter, argument)
            self.state.mark_reached(function.definition.body)
            self._interpret_statement(function.definition.body)
            results[arguments] = join_values(
                self._return_value, AbstractValue(sources=self.state.control_dependencies - outer[1])
            )
            self._return_value, self.state.control_dependencies = outer
        return results.get(arguments, UNKNOWN)

    def _evaluate_block(self, block: tree.Block) -> AbstractValue:
        """Return the value of the statement expression `block`, which is that of its last statement."""
        self._interpret_block(block)
        return self._last_expression_value

    def _generalize_argument(self, parameter: Variable, argument: AbstractValue) -> AbstractValue:
        """Return `argument` reduced to the objects that it refers to."""
        if parameter.type is types.SAMPLER or isinstance(parameter.type, types.Image):
            return argument
        return values.offset_pointer(AbstractValue(targets=argument.targets), UNKNOWN)

    def _bind_variable(self, variable: Variable, value: AbstractValue) -> None:
        if value.constant is not None and variable.type is types.SAMPLER:
            value = AbstractValue(samplers=frozenset([int(value.constant)]))
        elif value.constant is not None and not self._keeps_constant(variable, value.constant):
            value = replace(value, constant=None)
        self.state.variables[variable] = value

    def _keeps_constant(self, variable: Variable, value: float) -> bool:
        """Return whether `variable` represents `value` exactly and is never modified."""
        small = value == int(value) and 0 <= value < 128 if abs(value) < 1e9 else False
        if (
            not small
            or not isinstance(variable.type, types.Scalar)
            or (variable.type is types.BOOL and value > 1)
        ):
            return False
        return not (
            find_variable_stores(self._analysis, variable) or is_address_taken(self._analysis, variable)
        )

    def _interpret_statement(self, node: tree.Statement) -> bool:
        """Interpret `node`, and return whether control can reach the next statement."""
        match node:
            case tree.Block():
                return self._interpret_block(node)
            case tree.Declaration():
                self._interpret_declaration(node)
            case tree.ExpressionStatement(expression=expression) if expression:
                self._last_expression_value = self.state.evaluate(expression)
            case tree.If():
                return self._interpret_if(node)
            case tree.For() | tree.While() | tree.DoWhile():
                self._interpret_loop(node)
            case tree.Switch():
                self._interpret_switch(node)
            case tree.Case() | tree.Labeled() | tree.Attributed():
                self.state.mark_reached(node.body)
                return self._interpret_statement(node.body)
            case tree.Return(value=value):
                self._return_value = join_values(
                    self._return_value, self.state.evaluate(value) if value else UNKNOWN
                )
        return not isinstance(node, tree.Return | tree.Jump)

    def _interpret_block(self, node: tree.Block, entries: set[tree.Node] | None = None) -> bool:
        """Interpret `node` from the case labels in `entries`, or from its start. Return whether its end is
        reached.
        """
        live = entries is None
        for item in node.items:
            live |= isinstance(item, tree.Labeled) or (
                isinstance(item, tree.Case) and (not entries or item in entries)
            )
            if live:
                self.state.mark_reached(item)
                live = self._interpret_statement(item)
        return live

    def _interpret_declaration(self, node: tree.Declaration) -> None:
        for init_declarator in node.declarators:
            variable = self._analysis.symbols.get(init_declarator.declarator)
            if isinstance(variable, Variable):
                self.state.usage.uses_work_groups |= variable.space is types.Space.LOCAL
                self._bind_variable(
                    variable,
                    self.state.evaluate(init_declarator.initializer)
                    if init_declarator.initializer
                    else UNKNOWN,
                )

    def _interpret_if(self, node: tree.If) -> bool:
        continues_if_true = None if node.otherwise else not _ends_with_jump(node.then)
        if continues_if_true and not self._is_last_in_block(node):
            continues_if_true = None
        condition = self.state.evaluate_condition(node.condition, continues_if_true)
        branches = [node.then, node.otherwise]
        if condition.constant is not None:
            branches = [branches[not condition.constant]]
        outer, self.state.control_dependencies = (
            self.state.control_dependencies,
            self.state.control_dependencies.union(condition.symbols),
        )
        falls_through = [self._interpret_branch(branch) for branch in branches]
        if all(falls_through):
            self.state.control_dependencies = outer
        return any(falls_through)

    def _is_last_in_block(self, node: tree.If) -> bool:
        """Return whether `node` ends its block, and so is a bounds check and not a correction of
        some value.
        """
        parent = self._analysis.get_parent(node)
        return not isinstance(parent, tree.Block) or parent.items[-1] is node

    def _interpret_branch(self, node: tree.Statement | None) -> bool:
        if node:
            self.state.mark_reached(node)
        return not node or self._interpret_statement(node)

    def _interpret_loop(self, node: tree.For | tree.While | tree.DoWhile) -> None:
        state = self.state
        if isinstance(node, tree.For):
            self._interpret_statement(node.start)
            if node.step:
                self._interpret_loop_step(node, node.step)
        condition = state.evaluate(node.condition, continues_if_true=True) if node.condition else UNKNOWN
        state.hints.add_role(Role.COUNT, condition)
        state.usage.influences[state.get_location(node)].update(condition.symbols)
        outer, state.control_dependencies = (
            state.control_dependencies,
            state.control_dependencies.union(condition.symbols),
        )
        if condition.constant != 0 or isinstance(node, tree.DoWhile):
            self._interpret_branch(node.body)
        state.control_dependencies = outer

    def _interpret_loop_step(self, loop: tree.For, step: tree.Expression) -> None:
        for node in step.walk():
            if isinstance(node, tree.Assignment):
                self.state.hints.add_role(Role.NONZERO, self.state.evaluate(node.value))
            if isinstance(node, tree.Assignment | tree.Unary | tree.Postfix):
                variable = self._analysis.get_variable(node.get_children()[0])  # type: ignore[arg-type]
                if variable:
                    start = self.state.variables.get(variable, UNKNOWN)
                    self.state.variables[variable] = values.offset_pointer(
                        start, values.create_atom(Counter("loop", loop.first))
                    )

    def _interpret_switch(self, node: tree.Switch) -> None:
        subject = self.state.evaluate(node.subject)
        items = node.body.items if isinstance(node.body, tree.Block) else ()
        labels = {value: item for item in items for value in self._get_case_values(item)}
        self.state.hints.record_constants(subject, [value for value in labels if value is not None])
        outer, self.state.control_dependencies = (
            self.state.control_dependencies,
            self.state.control_dependencies.union(subject.symbols),
        )
        chosen = labels.get(subject.constant, labels.get(None)) if subject.constant is not None else None
        if isinstance(node.body, tree.Block):
            self._interpret_block(node.body, {chosen} if chosen else set())
        else:
            self._interpret_statement(node.body)
        self.state.control_dependencies = outer

    def _get_case_values(self, node: tree.Statement) -> list[float | None]:
        """Return the values of the `case` labels of `node`. None stands for `default`."""
        case_values = []
        while isinstance(node, tree.Case):
            case_values.append(self._analysis.evaluate_scalar(node.value) if node.value else None)
            node = node.body
        return case_values


def _ends_with_jump(node: tree.Statement) -> bool:
    if isinstance(node, tree.Block):
        return bool(node.items) and _ends_with_jump(node.items[-1])
    return isinstance(node, tree.Return | tree.Jump)
