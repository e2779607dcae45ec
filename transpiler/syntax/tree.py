"""The syntax tree. Nodes are immutable and compare by identity.

`first` and `last` are indices into the preprocessed tokens, both inclusive. Punctuation is found from
them: the operator of a `Binary` is at `left.last + 1`, and a call's `(` at `callee.last + 1`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import ClassVar, dataclass_transform

_SCALAR_FIELD_TYPES = {"int", "str", "bool"}


NodeCopies = dict["Node | None", "Node | None"]


@dataclass_transform(frozen_default=True, eq_default=False)
def _define_node[N: "Node"](cls: type[N]) -> type[N]:
    """Make `cls` a dataclass, and generate its `get_children` and `copy_shifted` methods.

    Only the type checker treats nodes as frozen: freezing them at run time would triple the cost of creating
    one.
    """
    cls = dataclass(slots=True, eq=False, repr=False)(cls)
    field_types = {field.name: str(field.type) for field in fields(cls)}
    tuple_fields = {name for name, field_type in field_types.items() if field_type.startswith("tuple")}
    cls.child_fields = tuple(
        name for name, field_type in field_types.items() if field_type not in _SCALAR_FIELD_TYPES
    )

    def format_child(name: str) -> str:
        if "None" in field_types[name]:
            return (
                f"*(self.{name} or ())"
                if name in tuple_fields
                else f"*([self.{name}] if self.{name} else ())"
            )
        return f"*self.{name}" if name in tuple_fields else f"self.{name}"

    def format_copy(name: str) -> str:
        if name in ("first", "last"):
            return f"self.{name} + shift"
        if field_types[name] == "int":
            return f"self.{name} + shift if self.{name} >= 0 else -1"
        if name in tuple_fields:
            return f"self.{name} and tuple(map(copies.get, self.{name}))"
        return f"copies[self.{name}]" if name in cls.child_fields else f"self.{name}"

    # These two run for every node of every tree. Generated for each class, as `dataclass` does with
    # `__init__`, they take a third of the time of a loop over the fields.
    methods = {
        "get_children": f"lambda self: [{', '.join(map(format_child, cls.child_fields))}]",
        "copy_shifted": f"lambda self, shift, copies: cls({', '.join(map(format_copy, field_types))})",
    }
    for name, text in methods.items():
        if name not in vars(cls):
            setattr(cls, name, eval(text, {"cls": cls}))
    return cls


@_define_node
class Node:
    """An `int` in a node is the index of a token, or -1 for none."""

    first: int
    last: int
    child_fields: ClassVar[tuple[str, ...]] = ()
    """The fields that hold nodes."""

    def get_children(self) -> list[Node]:
        return []

    def copy_shifted(self, shift: int, copies: NodeCopies) -> Node:
        """Return a copy whose token indices are greater by `shift`. `copies` maps its children to their
        copies, and None to None.
        """
        raise NotImplementedError

    def walk(self) -> Iterator[Node]:
        """Yield this node and all its descendants in preorder."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            if node.child_fields:
                stack += node.get_children()[::-1]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.first}..{self.last}>"


class Expression(Node):
    __slots__ = ()


class Statement(Node):
    __slots__ = ()


# Expressions


@_define_node
class Name(Expression):
    name: str


@_define_node
class Number(Expression):
    text: str


@_define_node
class Character(Expression):
    text: str


@_define_node
class String(Expression):
    """One literal, or several in a row."""


@_define_node
class Parenthesized(Expression):
    inner: Expression


@_define_node
class Call(Expression):
    callee: Expression
    arguments: tuple[Expression, ...]


@_define_node
class Index(Expression):
    base: Expression
    index: Expression


@_define_node
class Member(Expression):
    """A field or a swizzle."""

    base: Expression
    name: str
    arrow: bool


@_define_node
class Postfix(Expression):
    operator: str
    operand: Expression


@_define_node
class Unary(Expression):
    operator: str
    operand: Expression


@_define_node
class TypeTraitExpression(Expression):
    """`sizeof`, `vec_step`, `alignof` or `offsetof`. The operand is not evaluated."""

    operator: str
    operand: Expression
    path: tuple[Designator, ...] = ()
    """The member designators of an `offsetof`."""


@_define_node
class TypeName(Expression):
    """A type name. It is an operand only in `TypeTraitExpression` and in calls such as `__builtin_astype`."""

    specifiers: Specifiers
    declarator: Declarator | None


@_define_node
class GenericSelection(Parenthesized):
    """`_Generic(subject, type: expression, ...)`, which evaluates to one of its expressions, as parentheses
    do.

    The choice depends on types, so the checker sets `inner`. The other expressions are not children, and are
    never checked.
    """

    subject: TypeTraitExpression
    type_names: tuple[TypeName, ...]
    associations: Associations

    def select_expression(self, expression: Expression) -> None:
        object.__setattr__(self, "inner", expression)

    def get_children(self) -> list[Node]:
        return [self.subject, *self.type_names, self.inner]


Associations = tuple[tuple[TypeName | None, Expression], ...]
"""None stands for `default`."""


@_define_node
class Cast(Expression):
    type_name: TypeName
    operand: Expression


@_define_node
class VectorLiteral(Expression):
    """`(float4)(a, b)`. With one scalar element it is a broadcast."""

    type_name: TypeName
    elements: tuple[Expression, ...]


@_define_node
class CompoundLiteral(Expression):
    type_name: TypeName
    initializer: InitializerList


@_define_node
class Binary(Expression):
    operator: str
    left: Expression
    right: Expression


@_define_node
class Assignment(Expression):
    operator: str
    target: Expression
    value: Expression


@_define_node
class Conditional(Expression):
    condition: Expression
    then: Expression | None
    """None in `a ?: b`."""
    otherwise: Expression


@_define_node
class Comma(Expression):
    left: Expression
    right: Expression


@_define_node
class StatementExpression(Expression):
    block: Block


@_define_node
class InitializerList(Expression):
    items: tuple[Expression, ...]


@_define_node
class Designator(Node):
    """`.field`, `[index]` or `[index ... until]`."""

    field: str
    index: Expression | None
    until: Expression | None


@_define_node
class Designated(Expression):
    designators: tuple[Designator, ...]
    value: Expression


# Declarations


@_define_node
class Qualifier(Node):
    """A qualifier, storage class or function specifier. `word` has no underscores around it."""

    word: str


@_define_node
class TypeSpecifier(Node):
    """A type's keyword or name: `unsigned`, `float4`, `image2d_t`, a typedef."""

    word: str
    is_vector_type: bool
    """Parentheses after a cast to a vector hold its elements, not a comma expression."""


@_define_node
class AttributeItem(Node):
    name: str
    arguments: tuple[Expression, ...]


@_define_node
class Attribute(Node):
    """A whole `__attribute__((...))`, or an `_Alignas(...)`."""

    items: tuple[AttributeItem, ...]


@_define_node
class RecordSpecifier(Node):
    keyword: str
    tag: str
    members: tuple[Declaration | StaticAssert, ...] | None
    attributes: tuple[Attribute, ...]


@_define_node
class Enumerator(Node):
    name: str
    value: Expression | None


@_define_node
class EnumSpecifier(Node):
    tag: str
    enumerators: tuple[Enumerator, ...] | None
    attributes: tuple[Attribute, ...]


@_define_node
class TypeOf(Node):
    operand: Expression


@_define_node
class Specifiers(Node):
    parts: tuple[Qualifier | TypeSpecifier | Attribute | RecordSpecifier | EnumSpecifier | TypeOf, ...]

    def find_qualifier(self, *words: str) -> Qualifier | None:
        """Return the first qualifier whose keyword is one of `words`, or None."""
        for part in self.parts:
            if type(part) is Qualifier and part.word in words:
                return part
        return None


@_define_node
class PointerLevel(Node):
    """A `*` and what follows it."""

    qualifiers: tuple[Qualifier | Attribute, ...]


@_define_node
class ArraySuffix(Node):
    length: Expression | None


@_define_node
class Parameter(Node):
    specifiers: Specifiers
    declarator: Declarator | None


@_define_node
class ParameterList(Node):
    """From `(` to `)`. In `(void)` the list is empty."""

    parameters: tuple[Parameter, ...]
    variadic: bool


@_define_node
class Declarator(Node):
    name: str
    """Empty in an abstract declarator."""
    name_index: int
    derivations: tuple[PointerLevel | ArraySuffix | ParameterList, ...]
    """From the name outwards: `*a[3]` is an array, then a pointer."""
    attributes: tuple[Attribute, ...]


@_define_node
class InitDeclarator(Node):
    declarator: Declarator
    initializer: Expression | None
    bit_width: Expression | None


@_define_node
class Declaration(Statement):
    specifiers: Specifiers
    declarators: tuple[InitDeclarator, ...]


@_define_node
class StaticAssert(Statement):
    condition: Expression


@_define_node
class FunctionDefinition(Statement):
    specifiers: Specifiers
    declarator: Declarator
    body: Block


@_define_node
class TranslationUnit(Node):
    items: tuple[Statement, ...]


# Statements


@_define_node
class Block(Statement):
    items: tuple[Statement, ...]


@_define_node
class ExpressionStatement(Statement):
    expression: Expression | None


@_define_node
class If(Statement):
    condition: Expression
    then: Statement
    otherwise: Statement | None


@_define_node
class Switch(Statement):
    subject: Expression
    body: Statement


@_define_node
class Case(Statement):
    value: Expression | None
    """None for `default`."""
    until: Expression | None
    body: Statement


@_define_node
class While(Statement):
    condition: Expression
    body: Statement


@_define_node
class DoWhile(Statement):
    body: Statement
    condition: Expression


@_define_node
class For(Statement):
    start: Declaration | ExpressionStatement
    condition: Expression | None
    step: Expression | None
    body: Statement


@_define_node
class Labeled(Statement):
    label: str
    body: Statement


@_define_node
class Jump(Statement):
    keyword: str
    """break, continue or goto."""
    label: str


@_define_node
class Return(Statement):
    value: Expression | None


@_define_node
class Attributed(Statement):
    attribute: Attribute
    body: Statement


@_define_node
class Assembly(Statement):
    operands: tuple[Expression, ...]


def strip_parentheses(expression: Expression) -> Expression:
    """Return `expression` without any parentheses around it."""
    while isinstance(expression, Parenthesized):
        expression = expression.inner
    return expression
