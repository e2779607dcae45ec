"""Builds a syntax tree node for each rule that the parser reduces.

The method `build_NAME` handles the rule or alias `NAME` of the grammar, and takes the values of its symbols.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .. import tree
from ..operators import CONDITIONAL_LEVEL, PRECEDENCE

Children = list[Any]


@dataclass(slots=True)
class Terminal:
    """A token with its terminal `type` in the grammar."""

    type: str
    text: str
    first: int
    last: int
    is_vector_type: bool = False


class OpenDeclaration(NamedTuple):
    """A declaration whose `;` has not been parsed yet."""

    specifiers: tree.Specifiers
    declarators: list[tree.InitDeclarator]


class FunctionHead(NamedTuple):
    specifiers: tree.Specifiers
    declarator: tree.Declarator


class _ConditionalOperator(NamedTuple):
    """`? middle :`, which acts as a binary operator."""

    middle: tree.Expression | None
    text: str = "?"


def declares_vector_type(specifiers: tree.Specifiers, declarator: tree.Declarator | None) -> bool:
    """Return whether `specifiers` and `declarator` give a vector type, by its name or by an attribute."""
    attributes = [*specifiers.parts, *(declarator.attributes if declarator else ())]
    by_attribute = any(
        item.name in ("ext_vector_type", "vector_size")
        for part in attributes
        if isinstance(part, tree.Attribute)
        for item in part.items
    )
    by_name = any(type(part) is tree.TypeSpecifier and part.is_vector_type for part in specifiers.parts)
    is_derived = declarator is not None and bool(declarator.derivations)
    return not is_derived and (by_attribute or by_name)


def _filter_nodes(children: Children) -> tuple[Any, ...]:
    return tuple([child for child in children if isinstance(child, tree.Node)])


def _find_list(children: Children) -> tuple[Any, ...] | None:
    """Return the first list among `children` as a tuple, or None."""
    return next((tuple(child) for child in children if type(child) is list), None)


def _find_name(children: Children) -> str:
    """Return the text of the first `NAME` terminal among `children`, or an empty string."""
    return next((child.text for child in children if type(child) is Terminal and child.type == "NAME"), "")


def _pad_with_none(nodes: tuple[Any, ...], length: int) -> tuple[Any, ...]:
    return nodes + (None,) * (length - len(nodes))


def _make_specifier(child: Any) -> Any:
    """Return the qualifier or type specifier node for the terminal `child`. A node is returned unchanged."""
    if type(child) is not Terminal:
        return child
    if child.type == "QUALIFIER":
        return tree.Qualifier(child.first, child.last, child.text.strip("_"))
    word = child.text.strip("_") if child.type == "BASIC_TYPE" else child.text
    return tree.TypeSpecifier(child.first, child.last, word, child.is_vector_type)


class _Declarations:
    def build_start(self, children: Children) -> tree.TranslationUnit:
        """Return the root node, which the grammar's start rule produces."""
        return tree.TranslationUnit(0, children[-1].last if children else -1, tuple(children))

    def build_new_list(self, children: Children) -> Children:
        return children

    def build_extended_list(self, children: Children) -> Any:
        """Append the item after a comma to the list in `children[0]`, and return that list."""
        children[0].append(children[2])
        return children[0]

    def build_function_head(self, children: Children) -> FunctionHead:
        return FunctionHead(*children)

    def build_function_definition(self, children: Children) -> tree.FunctionDefinition:
        (specifiers, declarator), body = children
        return tree.FunctionDefinition(specifiers.first, body.last, specifiers, declarator, body)

    def build_declaration(self, children: Children) -> tree.Declaration:
        specifiers, declarators = children[0] if type(children[0]) is OpenDeclaration else (children[0], ())
        return tree.Declaration(specifiers.first, children[1].last, specifiers, tuple(declarators))

    def build_static_assert(self, children: Children) -> tree.StaticAssert:
        return tree.StaticAssert(children[0].first, children[-1].last, children[2])

    def build_open_declaration(self, children: Children) -> Any:
        """Start a declaration with its first declarator, or append a further declarator to it."""
        if len(children) == 2:
            return OpenDeclaration(children[0], [children[1]])
        item = children[-1]
        if leading := children[2:-1]:
            attributes, first = (*leading, *item.declarator.attributes), leading[0].first
            item = replace(
                item, first=first, declarator=replace(item.declarator, first=first, attributes=attributes)
            )
        children[0].declarators.append(item)
        return children[0]

    def build_init_declarator(self, children: Children) -> tree.InitDeclarator:
        sign, value = (children[1].text, children[2]) if len(children) == 3 else ("", None)
        initializer, bits = (None, value) if sign == ":" else (value, None)
        return tree.InitDeclarator(children[0].first, children[-1].last, children[0], initializer, bits)

    def build_new_specifier_list(self, children: Children) -> Children:
        return [_make_specifier(children[0])]

    def build_extended_specifier_list(self, children: Children) -> Any:
        children[0].append(_make_specifier(children[1]))
        return children[0]

    def build_specifiers(self, children: Children) -> tree.Specifiers:
        return tree.Specifiers(children[0][0].first, children[0][-1].last, tuple(children[0]))

    def build_record(self, children: Children) -> tree.RecordSpecifier:
        attributes = tuple(child for child in children if type(child) is tree.Attribute)
        members = _filter_nodes(children)[len(attributes) :] if children[-1].text == "}" else None
        return tree.RecordSpecifier(
            children[0].first, children[-1].last, children[0].text, _find_name(children), members, attributes
        )

    def build_enum(self, children: Children) -> tree.EnumSpecifier:
        return tree.EnumSpecifier(
            children[0].first,
            children[-1].last,
            _find_name(children),
            _find_list(children),
            _filter_nodes(children),
        )

    def build_enumerator(self, children: Children) -> tree.Enumerator:
        value = children[-1] if isinstance(children[-1], tree.Expression) else None
        return tree.Enumerator(children[0].first, children[-1].last, children[0].text, value)

    def build_type_of(self, children: Children) -> tree.TypeOf:
        return tree.TypeOf(children[0].first, children[-1].last, children[2])

    def build_attribute(self, children: Children) -> tree.Attribute:
        return tree.Attribute(children[0].first, children[-1].last, _filter_nodes(children))

    def build_alignment(self, children: Children) -> tree.Attribute:
        """Return the `aligned` attribute that is equivalent to an `_Alignas(...)`."""
        first, last, value = children[0].first, children[-1].last, children[2]
        if type(value) is tree.TypeName:
            value = tree.TypeTraitExpression(value.first, value.last, "alignof", value)
        return tree.Attribute(first, last, (tree.AttributeItem(first, last, "aligned", (value,)),))

    def build_attribute_item(self, children: Children) -> tree.AttributeItem:
        return tree.AttributeItem(
            children[0].first, children[-1].last, children[0].text.strip("_"), _find_list(children) or ()
        )

    def build_named_declarator(self, children: Children) -> tree.Declarator:
        return tree.Declarator(
            children[0].first, children[0].last, children[0].text, children[0].first, (), ()
        )

    def build_bare_declarator(self, children: Children) -> tree.Declarator:
        return tree.Declarator(children[0].first, children[0].last, "", -1, (children[0],), ())

    def build_grouped_declarator(self, children: Children) -> Any:
        return replace(children[1], first=children[0].first, last=children[2].last)

    def build_pointer_declarator(self, children: Children) -> tree.Declarator:
        pointer, declarator = children
        return tree.Declarator(
            pointer.first,
            declarator.last,
            declarator.name,
            declarator.name_index,
            (*declarator.derivations, pointer),
            (),
        )

    def build_suffixed_declarator(self, children: Children) -> tree.Declarator:
        declarator, suffix = children
        return tree.Declarator(
            declarator.first,
            suffix.last,
            declarator.name,
            declarator.name_index,
            (*declarator.derivations, suffix),
            (),
        )

    def build_attributed_declarator(self, children: Children) -> Any:
        return replace(children[0], last=children[1].last, attributes=(*children[0].attributes, children[1]))

    def build_pointer(self, children: Children) -> tree.PointerLevel:
        return tree.PointerLevel(
            children[0].first, children[-1].last, tuple(map(_make_specifier, children[1:]))
        )

    def build_array_suffix(self, children: Children) -> tree.ArraySuffix:
        return tree.ArraySuffix(
            children[0].first, children[-1].last, *_pad_with_none(_filter_nodes(children), 1)
        )

    def build_parameter_list(self, children: Children) -> tree.ParameterList:
        parameters = _find_list(children) or ()
        if len(parameters) == 1 and not parameters[0].declarator:
            parts = parameters[0].specifiers.parts
            parameters = () if [getattr(part, "word", "") for part in parts] == ["void"] else parameters
        return tree.ParameterList(children[0].first, children[-1].last, parameters, len(children) == 5)

    def build_parameter(self, children: Children) -> tree.Parameter:
        return tree.Parameter(
            children[0].first, children[-1].last, children[0], children[1] if len(children) == 2 else None
        )

    def build_type_name(self, children: Children) -> tree.TypeName:
        return tree.TypeName(
            children[0].first, children[-1].last, children[0], children[1] if len(children) == 2 else None
        )

    def build_initializer_list(self, children: Children) -> tree.InitializerList:
        return tree.InitializerList(children[0].first, children[-1].last, _find_list(children) or ())

    def build_designated(self, children: Children) -> tree.Designated:
        return tree.Designated(children[0].first, children[-1].last, tuple(children[:-2]), children[-1])

    def build_designator(self, children: Children) -> tree.Designator:
        return tree.Designator(
            children[0].first,
            children[-1].last,
            _find_name(children),
            *_pad_with_none(_filter_nodes(children), 2),
        )


class _Statements:
    def build_block(self, children: Children) -> tree.Block:
        return tree.Block(children[0].first, children[-1].last, tuple(children[1:-1]))

    def build_expression_statement(self, children: Children) -> tree.ExpressionStatement:
        return tree.ExpressionStatement(
            children[0].first, children[-1].last, children[0] if len(children) == 2 else None
        )

    def build_if_statement(self, children: Children) -> tree.If:
        return tree.If(
            children[0].first,
            children[-1].last,
            children[2],
            children[4],
            children[6] if len(children) == 7 else None,
        )

    def build_switch_statement(self, children: Children) -> tree.Switch:
        return tree.Switch(children[0].first, children[4].last, children[2], children[4])

    def build_while_statement(self, children: Children) -> tree.While:
        return tree.While(children[0].first, children[4].last, children[2], children[4])

    def build_do_statement(self, children: Children) -> tree.DoWhile:
        return tree.DoWhile(children[0].first, children[6].last, children[1], children[4])

    def build_for_statement(self, children: Children) -> tree.For:
        return tree.For(
            children[0].first,
            children[-1].last,
            children[2],
            children[3].expression,
            children[4] if len(children) == 7 else None,
            children[-1],
        )

    def build_case_statement(self, children: Children) -> tree.Case:
        value, until = _pad_with_none(_filter_nodes(children[:-1]), 2)
        return tree.Case(children[0].first, children[-1].last, value, until, children[-1])

    def build_labeled_statement(self, children: Children) -> tree.Labeled:
        return tree.Labeled(children[0].first, children[2].last, children[0].text, children[2])

    def build_jump_statement(self, children: Children) -> tree.Jump:
        return tree.Jump(children[0].first, children[-1].last, children[0].text, _find_name(children))

    def build_return_statement(self, children: Children) -> tree.Return:
        return tree.Return(children[0].first, children[-1].last, children[1] if len(children) == 3 else None)

    def build_attributed_statement(self, children: Children) -> tree.Attributed:
        return tree.Attributed(children[0].first, children[1].last, children[0], children[1])

    def build_assembly(self, children: Children) -> tree.Assembly:
        operands = tuple(operand for child in children if type(child) is tuple for operand in child)
        return tree.Assembly(children[0].first, children[-1].last, operands)

    def build_assembly_operand(self, children: Children) -> tuple[Any, ...]:
        return _filter_nodes(children)


class _Expressions:
    def build_name(self, children: Children) -> tree.Name:
        return tree.Name(children[0].first, children[0].last, children[0].text)

    def build_number(self, children: Children) -> tree.Number:
        return tree.Number(children[0].first, children[0].last, children[0].text)

    def build_character(self, children: Children) -> tree.Character:
        return tree.Character(children[0].first, children[0].last, children[0].text)

    def build_string(self, children: Children) -> tree.String:
        return tree.String(children[0].first, children[-1].last)

    def build_parenthesized(self, children: Children) -> tree.Parenthesized:
        return tree.Parenthesized(children[0].first, children[2].last, children[1])

    def build_generic_selection(self, children: Children) -> tree.GenericSelection:
        subject = tree.TypeTraitExpression(children[2].first, children[2].last, "alignof", children[2])
        associations = tuple(children[4::2])
        type_names = tuple(name for name, _ in associations if name)
        return tree.GenericSelection(
            children[0].first, children[-1].last, associations[0][1], subject, type_names, associations
        )

    def build_association(self, children: Children) -> tuple[tree.TypeName | None, tree.Expression]:
        return children[0] if type(children[0]) is tree.TypeName else None, children[2]

    def build_statement_expression(self, children: Children) -> tree.StatementExpression:
        return tree.StatementExpression(children[0].first, children[2].last, children[1])

    def build_compound_literal(self, children: Children) -> tree.CompoundLiteral:
        return tree.CompoundLiteral(children[0].first, children[3].last, children[1], children[3])

    def build_index(self, children: Children) -> tree.Index:
        return tree.Index(children[0].first, children[3].last, children[0], children[2])

    def build_call(self, children: Children) -> tree.Call:
        return tree.Call(
            children[0].first,
            children[-1].last,
            children[0],
            tuple(children[2]) if len(children) == 4 else (),
        )

    def build_member(self, children: Children) -> tree.Member:
        return tree.Member(
            children[0].first, children[2].last, children[0], children[2].text, children[1].text == "->"
        )

    def build_postfix_update(self, children: Children) -> tree.Postfix:
        return tree.Postfix(children[0].first, children[1].last, children[1].text, children[0])

    def build_unary(self, children: Children) -> tree.Unary:
        return tree.Unary(children[0].first, children[1].last, children[0].text, children[1])

    def build_type_trait(self, children: Children) -> tree.TypeTraitExpression:
        return tree.TypeTraitExpression(
            children[0].first,
            children[-1].last,
            children[0].text.strip("_").lower(),
            _filter_nodes(children)[0],
        )

    def build_offsetof(self, children: Children) -> tree.TypeTraitExpression:
        member = tree.Designator(children[4].first, children[4].last, children[4].text, None, None)
        return tree.TypeTraitExpression(
            children[0].first, children[-1].last, "offsetof", children[2], (member, *children[5:-1])
        )

    def build_cast(self, children: Children) -> tree.Expression:
        opening, type_name, _, operand = children
        literal = None
        if declares_vector_type(type_name.specifiers, type_name.declarator):
            literal = _make_vector_literal(opening.first, type_name, operand)
        return literal or tree.Cast(opening.first, operand.last, type_name, operand)

    def build_comma(self, children: Children) -> tree.Comma:
        return tree.Comma(children[0].first, children[2].last, children[0], children[2])

    def build_conditional_operator(self, children: Children) -> _ConditionalOperator:
        return _ConditionalOperator(children[1] if len(children) == 3 else None)

    def build_new_chain(self, children: Children) -> Children:
        return children

    def build_extended_chain(self, children: Children) -> Any:
        """Append an operator and its right operand to the chain in `children[0]`, and return that chain."""
        children[0] += children[1:]
        return children[0]

    def build_operator_tree(self, children: Children) -> tree.Expression:
        """Return the expression tree of a flat chain of operands and operators, grouped by precedence."""
        chain = children[0]
        if len(chain) == 3:
            return _make_operation(*chain)
        stack = chain[:1]
        for index in range(1, len(chain), 2):
            level = PRECEDENCE[chain[index].text]
            threshold = level + (level <= CONDITIONAL_LEVEL)
            while len(stack) > 1 and PRECEDENCE[stack[-2].text] >= threshold:
                stack[-3:] = [_make_operation(*stack[-3:])]
            stack += chain[index : index + 2]
        while len(stack) > 1:
            stack[-3:] = [_make_operation(*stack[-3:])]
        result: tree.Expression = stack[0]
        return result


class Builder(_Declarations, _Statements, _Expressions):
    """The node builder for all rules. It is stateless, so one instance serves every parse in every thread."""


def _make_operation(
    left: tree.Expression, operator: Terminal | _ConditionalOperator, right: tree.Expression
) -> tree.Expression:
    """Return the conditional, binary or assignment expression that applies `operator` to `left` and
    `right`.
    """
    if isinstance(operator, _ConditionalOperator):
        return tree.Conditional(left.first, right.last, left, operator.middle, right)
    node_class = tree.Binary if PRECEDENCE[operator.text] else tree.Assignment
    return node_class(left.first, right.last, operator.text, left, right)


def _make_vector_literal(
    first: int, type_name: tree.TypeName, operand: tree.Expression
) -> tree.Expression | None:
    """Return the cast of `operand` to `type_name` as a vector literal, or None if it is an ordinary cast.

    In `(float2)(a, b).x`, the literal binds tighter than the postfix operators after it.
    """
    if isinstance(operand, (tree.Member, tree.Index)):
        base = _make_vector_literal(first, type_name, operand.base)
        return replace(operand, first=first, base=base) if base else None
    if type(operand) is not tree.Parenthesized:
        return None
    elements, rest = [], operand.inner
    while isinstance(rest, tree.Comma):
        elements.append(rest.right)
        rest = rest.left
    return tree.VectorLiteral(first, operand.last, type_name, (rest, *reversed(elements)))
