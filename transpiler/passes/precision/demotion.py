"""Implements `--fp64 float`: computes in `float`, and converts where a `double` is loaded or stored.

Variables, parameters and results whose bits are never observed become `float`. The remaining uses of `double`
(memory, conversions and bit operations) are then emulated exactly.
"""

from ...model.options import Options
from ...rewrite.edits import Edits, LoweringCause
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin, Constant
from ...semantics.types import DOUBLE, FLOAT, Pointer, Type, Vector, get_vector_type
from ...syntax import tree
from .demotion_candidates import find_demotable_symbols, is_double
from .folding import get_constant_operands
from .literals import narrow_literal
from .updates import is_discarded
from .usage import is_double_literal, requires_type
from .wrapping import wrap_in_call

_ARITHMETIC_GROUPS = ("math", "common", "geometric", "relational", "printf")
_BIT_FUNCTIONS = ("select", "bitselect", "nan")

# The nodes still to visit, each with whether its user expects a float instead of a double.
_Worklist = list[tuple[tree.Node, bool]]


def demote_double(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Rewrite `double` computations in `float`, if `options.fp64` is "float".

    Before, with -t cl1.2 --fp64 float:
        kernel void k(global float *x) { double sum = x[0]; x[0] = sum * x[1]; }
    After:
        kernel void k(global float *x) { float sum = x[0]; x[0] = sum * x[1]; }
    """
    if options.fp64 == "float" and requires_type(analysis, DOUBLE):
        edits.cause = LoweringCause("fp64-float", exact=False)
        _Demotion(edits).rewrite_functions()


def _to_float_type(type_: Type) -> Type:
    """Return the `float` scalar or vector type with the width of `type_`."""
    return get_vector_type(FLOAT, type_.width if isinstance(type_, Vector) else 1)


def _needs_explicit_conversion(analysis: Analysis, node: tree.Expression) -> bool:
    """Return whether the `float` value of `node` needs an explicit conversion back to `double`.

    C converts a scalar on assignment, but converts neither a vector nor an argument that selects an overload.
    """
    if is_discarded(analysis, node):
        return False
    parent = analysis.get_parent(node)
    while isinstance(parent, (tree.Parenthesized, tree.Conditional)):
        if isinstance(analysis.types[parent], Vector):
            return True
        parent = analysis.get_parent(parent)
    callee = analysis.callees.get(parent) if isinstance(parent, tree.Call) else None
    if isinstance(callee, Builtin):
        return callee.group != "conversion"
    return isinstance(analysis.types[node], Vector) or (callee is not None and callee.is_overloadable)


class _Demotion:
    """Rewrites the function bodies of one program from `double` to `float`."""

    def __init__(self, edits: Edits) -> None:
        self.edits, self.analysis = edits, edits.analysis
        self.demoted_symbols, specifiers = find_demotable_symbols(self.analysis)
        for specifier in specifiers:
            self._demote_specifier(specifier)

    def rewrite_functions(self) -> None:
        """Demote the expressions of every function, and insert conversions where `float` and
        `double` meet.
        """
        conversions: list[tuple[tree.Expression, Type]] = []
        worklist: _Worklist = [
            (function.definition.body, False) for function in self.analysis.functions if function.definition
        ]
        while worklist:
            node, expects_float = worklist.pop()
            yields_float = self._yields_float(node, expects_float)
            if isinstance(node, tree.Expression):
                if yields_float:
                    self._rewrite_as_float(node)
                if target := self._find_conversion_type(node, yields_float, expects_float):
                    conversions.append((node, target))
            worklist += self._list_operands(node, yields_float)
        for node, target in reversed(conversions):
            wrap_in_call(self.edits, node, f"convert_{target}")

    def _yields_float(self, node: tree.Node, expects_float: bool) -> bool:
        """Return whether `node` is evaluated in `float`. A node that only forwards a value follows
        `expects_float`.
        """
        analysis = self.analysis
        match node:
            case tree.Number() | tree.Parenthesized() | tree.Comma() | tree.InitializerList():
                return expects_float
            case tree.Name() if isinstance(analysis.symbols.get(node), Constant):
                return expects_float
            case tree.Cast() | tree.VectorLiteral():
                return expects_float and is_double(analysis.types[node])
            case tree.Conditional(condition=condition):
                return expects_float and not isinstance(analysis.types[condition], Vector)
            case tree.Binary() | tree.Unary(operator="+" | "-" | "!"):
                return not self._is_vector_mask(node)
            case tree.Assignment(target=lvalue) | tree.Postfix(operand=lvalue) | tree.Unary(operand=lvalue):
                return self._is_float_lvalue(lvalue) or not is_double(analysis.types[node])
            case tree.Call():
                return self._call_yields_float(node, expects_float)
        return isinstance(node, tree.Expression) and self._is_float_lvalue(node)

    def _is_vector_mask(self, node: tree.Expression) -> bool:
        """Return whether `node` is an integer vector. Comparing `double` vectors gives `long`s; `float` would
        not.
        """
        type_ = self.analysis.types[node]
        return isinstance(type_, Vector) and not type_.element.is_float

    def _is_float_lvalue(self, node: tree.Expression) -> bool:
        """Return whether `node` is a demoted variable, or selects components of a vector that is demoted."""
        node = tree.strip_parentheses(node)
        if isinstance(node, (tree.Member, tree.Index)) and isinstance(self.analysis.types[node.base], Vector):
            return self._yields_float(tree.strip_parentheses(node.base), False)
        return self.analysis.get_variable(node) in self.demoted_symbols

    def _call_yields_float(self, call: tree.Call, expects_float: bool) -> bool:
        """Return whether `call` returns `float` instead of `double` after demotion."""
        callee = self.analysis.callees.get(call)
        if not isinstance(callee, Builtin):
            return callee in self.demoted_symbols
        if callee.group == "conversion":
            return expects_float and is_double(callee.type.result)
        writes_double = any(
            isinstance(parameter, Pointer) and is_double(parameter.target)
            for parameter in callee.type.parameters
        )
        is_mask = callee.group == "relational" and self._is_vector_mask(call)
        return callee.group in _ARITHMETIC_GROUPS and not (
            callee.name in _BIT_FUNCTIONS or writes_double or is_mask
        )

    def _list_operands(self, node: tree.Node, yields_float: bool) -> _Worklist:
        """Return the children of `node` to visit, each with whether `node` expects a `float` from it."""
        analysis = self.analysis
        match node:
            case tree.TypeTraitExpression() | tree.TypeName() | tree.Specifiers():
                return []
            case tree.InitDeclarator(declarator=declarator, initializer=initializer) if initializer:
                is_demoted = analysis.symbols.get(declarator) in self.demoted_symbols
                return [] if get_constant_operands(analysis, node) else [(initializer, is_demoted)]
            case tree.Return(value=value) if value:
                return [(value, analysis.get_enclosing_function(node) in self.demoted_symbols)]
            case tree.Call() if not isinstance(callee := analysis.callees.get(node), Builtin | None):
                demoted_parameters = [parameter in self.demoted_symbols for parameter in callee.parameters]
                return list(zip(node.arguments, demoted_parameters, strict=False))
            case tree.Member(base=base) | tree.Index(base=base):
                return [(child, yields_float and child is base) for child in node.get_children()]
            case tree.Assignment(target=target, value=value):
                computes_in_float = yields_float and (
                    node.operator != "=" or is_double(analysis.types[target])
                )
                return [(target, self._is_float_lvalue(target)), (value, computes_in_float)]
            case tree.Unary(operator="&"):
                return [(node.operand, False)]
        constant_children = get_constant_operands(analysis, node)
        return [(child, yields_float) for child in node.get_children() if child not in constant_children]

    def _rewrite_as_float(self, node: tree.Expression) -> None:
        """Rewrite a `double` literal, constant, cast or conversion in `node` as its `float` equivalent."""
        type_ = self.analysis.types.get(node, types.VOID)
        if not is_double(type_):
            return
        match node:
            case tree.Number() | tree.Name() if is_double_literal(self.analysis, node):
                narrow_literal(self.edits, node, FLOAT)
            case tree.Name(name=name) if isinstance(self.analysis.symbols[node], Constant):
                # A float loop that converges to within DBL_EPSILON would never terminate.
                self.edits.replace(node, name.replace("DBL_", "FLT_"))
            case tree.Cast(type_name=type_name) | tree.VectorLiteral(type_name=type_name):
                self.edits.replace(type_name, str(_to_float_type(type_)))
            case tree.Call(callee=name) if isinstance(callee := self.analysis.callees[node], Builtin):
                if callee.group == "conversion":
                    self.edits.replace(name, callee.name.replace("double", "float"))

    def _find_conversion_type(
        self, node: tree.Expression, yields_float: bool, expects_float: bool
    ) -> Type | None:
        """Return the type to convert `node` to explicitly, or None if the implicit conversion is sufficient.

        It is insufficient where C does not convert, or would select another overload.
        """
        analysis = self.analysis
        type_ = analysis.types.get(node, types.VOID)
        parent = analysis.get_parent(node)
        callee = analysis.callees.get(parent) if isinstance(parent, tree.Call) else None
        if isinstance(node, (tree.InitializerList, tree.Designated, tree.TypeName)):
            return None
        if not is_double(type_):
            becomes_double = isinstance(callee, Builtin) and is_double(analysis.conversions.get(node))
            return FLOAT if expects_float and becomes_double and type_ is not FLOAT else None
        if expects_float:
            return None if yields_float else _to_float_type(type_)
        return type_ if yields_float and _needs_explicit_conversion(analysis, node) else None

    def _demote_specifier(self, specifier: tree.TypeSpecifier) -> None:
        self.edits.replace(specifier, str(_to_float_type(self.analysis.types[specifier])))
