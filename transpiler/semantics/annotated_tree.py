"""A syntax tree with the tables that the type checker fills in for its nodes."""

from dataclasses import dataclass, field

from ..syntax import tree
from ..syntax.unit import PreprocessedUnit
from .constants import NumericValue, SubobjectPath
from .symbols import Builtin, Function, Symbol, Variable
from .types import Array, Pointer, Record, Type


@dataclass(eq=False)
class AnnotatedTree:
    """The data of an `Analysis`, which is all that the constant evaluator needs."""

    unit: PreprocessedUnit
    root: tree.TranslationUnit
    bodies: dict[tree.Node, list[tree.Node]]
    """The nodes of most function bodies in pre-order, as the parser listed them."""
    types: dict[tree.Node, Type] = field(default_factory=dict)
    """The type of each expression before any conversion or array decay, and of each specifier and
    type word.
    """
    conversions: dict[tree.Expression, Type] = field(default_factory=dict)
    """The target type of each implicit arithmetic conversion: of operands, arguments, initializers, assigned
    and returned values, and vector elements. It is the vector type for a broadcast, and `bool` for a
    floating-point condition.
    """
    address_space_conversions: dict[tree.Expression, Pointer] = field(default_factory=dict)
    """The target type of each pointer that is converted or cast to another address space."""
    operation_types: dict[tree.Expression, Type] = field(default_factory=dict)
    """The type in which an arithmetic `Binary`, comparison or compound `Assignment` is computed."""
    symbols: dict[tree.Node, Symbol] = field(default_factory=dict)
    """The symbol of each `Declarator` and `Parameter`, and of each declared `Name` and `TypeSpecifier`."""
    callees: dict[tree.Call, Function | Builtin] = field(default_factory=dict)
    initialized_fields: dict[tree.Expression, tuple[Record, str]] = field(default_factory=dict)
    """For each item of an initializer list, the innermost record and field that it initializes in
    that list.
    """
    initialized_subobjects: dict[tree.Expression, tuple[SubobjectPath, Type]] = field(default_factory=dict)
    """For each item of an initializer list, the path and type of its subobject within that list's object."""
    typedef_alignments: dict[tree.Node, int] = field(default_factory=dict)
    """The alignment of each `TypeName` whose type has one from a typedef."""
    single_precision_literals: set[tree.Number | tree.Name] = field(default_factory=set)
    """The literals and predefined constants that are `float` only because of
    `-cl-single-precision-constant`.
    """
    offsetof_values: dict[tree.TypeTraitExpression, int] = field(default_factory=dict)
    """The value of each `__builtin_offsetof` expression."""
    functions: list[Function] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    """All variables in source order, including the parameters of definitions and prototypes."""
    constant_values: dict[tree.Expression, NumericValue | None] = field(default_factory=dict)
    """The memoized results of `evaluate_expression`."""

    def get_typedef_alignment(self, operand: tree.Expression) -> int:
        """Return the alignment that a typedef gives the type of `operand`, a type name or an object, or 0."""
        node = tree.strip_parentheses(operand)
        if isinstance(node, tree.Index) and isinstance(array := self.types[node.base], Array):
            return array.element_alignment
        symbol = self.symbols.get(node)
        return (
            symbol.typedef_alignment if isinstance(symbol, Variable) else self.typedef_alignments.get(node, 0)
        )
