"""Type-checks the declarations and statements of a program and produces its `Analysis`.

The checker accepts whatever any vendor's compiler accepts. The passes enforce a target's stricter rules.
"""

from collections.abc import Callable
from typing import Any

from ..diagnostics import TranslationError
from ..syntax import tree
from ..syntax.parser.driver import ParseResult
from ..syntax.unit import PreprocessedUnit
from . import types
from .analysis import Analysis
from .declarators import AUTO_TYPE, DeclaratorChecker, ResolvedDeclarator, ResolvedSpecifiers
from .initializers import check_initializer
from .symbols import Function, Prototype, Typedef, Variable
from .types import Signature, Space, Type


def check_program(unit: PreprocessedUnit, parsed: ParseResult) -> Analysis:
    """Type-check `parsed` and return its analysis. Raise `TranslationError` if it has errors."""
    checker = _Checker(Analysis(unit, parsed.root, parsed.bodies))
    for item in parsed.root.items:
        try:
            checker.check_statement(item)
        except RecursionError:
            checker.report_error(item, "limit-exceeded", "this declaration nests too deeply", "split it up")
            break
    if checker.errors:
        raise TranslationError(checker.errors)
    analysis = checker.analysis
    # The checker's handler tables refer back to it. That cycle would keep the analysis alive until the
    # garbage collector runs.
    vars(checker).clear()
    return analysis


class _Checker(DeclaratorChecker):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self._functions: dict[str, Function] = {}
        self._labels: set[str] = set()
        self._gotos: list[tree.Jump] = []
        self._statement_handlers: dict[type, Callable[[Any], object]] = {
            tree.Declaration: self._check_declaration,
            tree.FunctionDefinition: self._check_function_definition,
            tree.StaticAssert: self._check_static_assert,
            tree.Block: self._check_block,
            tree.ExpressionStatement: lambda node: node.expression and self.check_expression(node.expression),
            tree.If: lambda node: self._check_condition_and_bodies(node.condition, node.then, node.otherwise),
            tree.While: lambda node: self._check_condition_and_bodies(node.condition, node.body),
            tree.DoWhile: self._check_do_while,
            tree.For: self._check_for,
            tree.Switch: self._check_switch,
            tree.Case: self._check_case,
            tree.Labeled: self._check_labeled_statement,
            tree.Jump: lambda node: self._gotos.append(node) if node.label else None,
            tree.Return: self._check_return,
            tree.Attributed: self._check_attributed_statement,
            tree.Assembly: lambda node: [self.check_expression(operand) for operand in node.operands],
        }

    def check_statement(self, node: tree.Statement) -> None:
        self._statement_handlers[type(node)](node)

    def check_initialization(self, type_: Type, initializer: tree.Expression) -> Type:
        return check_initializer(self, type_, initializer)

    # Declarations

    def _check_declaration(self, node: tree.Declaration) -> None:
        auto_initializer = _find_auto_type_initializer(node)
        if auto_initializer:
            self.check_expression(auto_initializer)
        specified = self.resolve_specifiers(node.specifiers, auto_initializer)
        for item in node.declarators:
            declared = self.resolve_declarator(specified, item.declarator)
            if item.initializer and ("typedef" in specified.keywords or declared.parameter_list):
                self.report_error(
                    item.initializer, "type-mismatch", "only a variable can be given a value", "remove it"
                )
            elif "typedef" in specified.keywords:
                self._declare_typedef(node, item.declarator, declared)
            elif declared.parameter_list:
                self._declare_function(node, item.declarator, specified, declared)
            else:
                self._declare_variable(node, item, specified, declared)

    def _declare_typedef(
        self, node: tree.Declaration, declarator: tree.Declarator, declared: ResolvedDeclarator
    ) -> None:
        type_ = declared.qualified.type
        if isinstance(type_, types.Record) and not type_.typedef_name and not self.function:
            type_.typedef_name = declarator.name
        symbol = Typedef(
            declarator.name,
            declared.qualified,
            node,
            declared.requested_alignment or declared.typedef_alignment,
        )
        self.analysis.symbols[declarator] = symbol
        self.bind_symbol(declarator.name, symbol)

    def _declare_variable(
        self,
        node: tree.Declaration,
        item: tree.InitDeclarator,
        specified: ResolvedSpecifiers,
        declared: ResolvedDeclarator,
    ) -> None:
        """Bind the variable of `item` in the current scope and check its initializer."""
        declarator = item.declarator
        storage = next((word for word in ("static", "extern") if word in specified.keywords), "")
        if storage != "extern":
            self.require_complete_type(declarator, declared)
        type_, declared_space, const, volatile = declared.qualified
        static_space = Space.CONSTANT if type_ is types.SAMPLER else Space.GLOBAL
        space = declared_space or (Space.PRIVATE if self.function and not storage else static_space)
        variable = Variable(
            declarator.name, type_, space, declared_space, const, volatile, storage, node, declarator
        )
        variable.initializer, variable.function = item.initializer, self.function
        variable.alignment = declared.requested_alignment or declared.type_alignment
        variable.typedef_alignment = declared.typedef_alignment
        if previous := self.find_in_current_scope(declarator.name):
            is_local_redeclaration = self.function and storage != "extern"
            if (
                not isinstance(previous, Variable)
                or (previous.initializer and item.initializer)
                or is_local_redeclaration
            ):
                self._report_redefinition(declarator)
            elif isinstance(type_, types.Array) and type_.length is None and not item.initializer:
                variable.type = previous.type
        self.bind_symbol(declarator.name, variable)
        self.analysis.symbols[declarator] = variable
        self.analysis.variables.append(variable)
        if item.initializer and item.initializer not in self.analysis.types:
            variable.type = self.check_initialization(type_, item.initializer)

    def _declare_function(
        self,
        node: tree.Declaration | tree.FunctionDefinition,
        declarator: tree.Declarator,
        specified: ResolvedSpecifiers,
        declared: ResolvedDeclarator,
    ) -> Function:
        """Record `node` as a prototype of the function that `declarator` names, and return that function."""
        signature, parameter_list = declared.qualified.type, declared.parameter_list
        assert isinstance(signature, Signature)
        assert parameter_list
        function = self._get_or_create_function(declarator, signature, "overloadable" in declared.attributes)
        function.is_kernel |= "kernel" in specified.keywords
        if sizes := declared.attributes.get("reqd_work_group_size"):
            function.group_size = (*(size or 1 for size in sizes), 1, 1)[:3]
        parameters = tuple(declared.parameters)
        for parameter in parameters:
            parameter.function = function
        if not function.prototypes or isinstance(node, tree.FunctionDefinition):
            function.parameters, function.type = parameters, signature
        function.prototypes.append(Prototype(node, declarator, parameter_list, parameters))
        self.analysis.symbols[declarator] = function
        self.bind_symbol(declarator.name, function)
        return function

    def _get_or_create_function(
        self, declarator: tree.Declarator, signature: Signature, is_overloadable: bool
    ) -> Function:
        """Return the symbol that `declarator` with `signature` redeclares, or a new one for a first
        declaration.
        """
        name = declarator.name
        if is_overloadable or name in self.overload_sets:
            overload_set = self.overload_sets.setdefault(name, [])
            function = next((f for f in overload_set if f.type.parameters == signature.parameters), None)
            if function is None:
                function = Function(name, signature, is_overloadable=True)
                overload_set.append(function)
                self.analysis.functions.append(function)
            return function
        if name not in self._functions:
            if self.find_in_current_scope(name):
                self._report_redefinition(declarator)
            self._functions[name] = Function(name, signature)
            self.analysis.functions.append(self._functions[name])
        previous = self._functions[name]
        if len(previous.type.parameters) != len(signature.parameters) and (
            previous.parameters or previous.call_sites
        ):
            message = f"'{name}' was declared as {previous.type}"
            self.report_error(declarator.name_index, "redefinition", message, "make the declarations agree")
        return previous

    def _check_function_definition(self, node: tree.FunctionDefinition) -> None:
        specified = self.resolve_specifiers(node.specifiers)
        declared = self.resolve_declarator(specified, node.declarator)
        if not declared.parameter_list:
            self.report_error(
                node.body, "syntax-error", "only a function can have a body", "is a '=' or '()' missing?"
            )
            return
        function = self._declare_function(node, node.declarator, specified, declared)
        if function.definition:
            self._report_redefinition(node.declarator)
        function.definition, self.function = node, function
        with self.enter_scope():
            for parameter in function.parameters:
                self.bind_symbol(parameter.name, parameter)
            for item in node.body.items:
                self.check_statement(item)
        for jump in self._gotos:
            if jump.label not in self._labels:
                self.report_error(
                    jump.first + 1, "undeclared-name", f"there is no label '{jump.label}'", "add it"
                )
        self.function, self._labels, self._gotos = None, set(), []

    def _report_redefinition(self, declarator: tree.Declarator) -> None:
        message = f"'{declarator.name}' is already defined"
        self.report_error(declarator.name_index, "redefinition", message, "rename one, or guard its header")

    def _check_static_assert(self, node: tree.StaticAssert) -> None:
        if self.check_integer_constant(node.condition, "an assertion") == 0:
            self.report_error(node, "error-directive", "this static assertion fails", "check the -D options")

    # Statements

    def _check_block(self, node: tree.Block) -> None:
        with self.enter_scope():
            for item in node.items:
                self.check_statement(item)

    def _check_condition_and_bodies(
        self, condition: tree.Expression | None, *bodies: tree.Statement | None
    ) -> None:
        if condition:
            self.check_condition(condition, self.check_operand(condition))
        for body in bodies:
            if body:
                self.check_statement(body)

    def _check_do_while(self, node: tree.DoWhile) -> None:
        self.check_statement(node.body)
        self._check_condition_and_bodies(node.condition)

    def _check_for(self, node: tree.For) -> None:
        with self.enter_scope():
            self.check_statement(node.start)
            self._check_condition_and_bodies(node.condition)
            if node.step:
                self.check_expression(node.step)
            self.check_statement(node.body)

    def _check_switch(self, node: tree.Switch) -> None:
        subject = self.check_operand(node.subject)
        if not types.is_integer(subject) and subject is not types.UNKNOWN:
            self.report_error(
                node.subject, "type-mismatch", f"cannot switch on '{subject}'", "use an integer"
            )
        self.check_statement(node.body)

    def _check_case(self, node: tree.Case) -> None:
        for bound in filter(None, (node.value, node.until)):
            self.check_integer_constant(bound, "a case")
        self.check_statement(node.body)

    def _check_labeled_statement(self, node: tree.Labeled) -> None:
        self._labels.add(node.label)
        self.check_statement(node.body)

    def _check_attributed_statement(self, node: tree.Attributed) -> None:
        self.evaluate_attributes([node.attribute])
        self.check_statement(node.body)

    def _check_return(self, node: tree.Return) -> None:
        if node.value:
            value_type = self.check_operand(node.value)
            if self.function and self.function.type.result is not types.VOID:
                self.convert_implicitly(node.value, value_type, self.function.type.result)


def _find_auto_type_initializer(node: tree.Declaration) -> tree.Expression | None:
    """Return the initializer from which `__auto_type` in `node` is deduced, or None if there is none."""
    if not any(type(part) is tree.TypeSpecifier and part.word == AUTO_TYPE for part in node.specifiers.parts):
        return None
    if len(node.declarators) != 1 or node.declarators[0].declarator.derivations:
        return None
    value = node.declarators[0].initializer
    return None if isinstance(value, tree.InitializerList) else value
