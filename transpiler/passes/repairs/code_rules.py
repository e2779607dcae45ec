"""Rejects the expressions and statements that a strict compiler rejects and that no pass has lowered."""

from collections.abc import Iterator

from ...analysis.usage import get_consuming_node, is_address_of
from ...model.options import Options
from ...rewrite.edits import Edits
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.swizzles import parse_swizzle
from ...semantics.symbols import Function
from ...semantics.types import Pointer, Scalar, Space, Type, Vector
from ...syntax import tree
from .builtin_rules import check_builtin_uses
from .common import Violation, find_assignment_conversions, reject_violations

_LOOPS = (tree.For, tree.While, tree.DoWhile)
_NAMED_SPACES = (Space.GLOBAL, Space.LOCAL, Space.CONSTANT)


def reject_invalid_code(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Report an error for each expression or statement that is not valid OpenCL C.

    Before, with -t cl1.2:
        void f(local int *tile) { global int *p = tile; }
    After:
        error[not-portable]: a 'local int *' cannot become a 'global int *', which points into another address
            space
    """
    reject_violations(
        edits,
        check_builtin_uses(analysis, options.target),
        _check_address_spaces(analysis),
        _check_pointer_conversions(analysis),
    )
    reject_violations(
        edits,
        _check_vector_operations(analysis),
        _check_images_and_samplers(analysis),
        _check_control_flow(analysis),
        _check_labels(analysis),
    )


def _check_address_spaces(analysis: Analysis) -> Iterator[Violation]:
    """Yield a violation for each conversion or operation between pointers into disjoint address spaces.

    Pointers without an address space are checked by the lowering of the generic address space.
    """
    for node, target_type in analysis.address_space_conversions.items():
        source_type = analysis.get_value_type(node)
        if isinstance(source_type, Pointer) and _are_disjoint(source_type.space, target_type.space):
            message = (
                f"a '{source_type}' cannot become a '{target_type}', which points into another address space"
            )
            yield node, message, "make the address spaces agree, or copy the data"
    for node in analysis.get_nodes(tree.Binary):
        if node not in analysis.operation_types and node.operator not in ("&&", "||"):
            left, right = analysis.get_value_type(node.left), analysis.get_value_type(node.right)
            if isinstance(left, Pointer) and isinstance(right, Pointer):
                is_null = 0 in (analysis.evaluate_scalar(node.left), analysis.evaluate_scalar(node.right))
                if _are_disjoint(left.space, right.space) and not is_null:
                    yield node, f"'{left}' and '{right}' point into different address spaces", "use indices"


def _are_disjoint(first: Space, second: Space) -> bool:
    """Return whether no pointer can be converted between the address spaces `first` and `second`."""
    if Space.CONSTANT in (first, second):
        return first is not second
    return first is not second and {first, second} <= {*_NAMED_SPACES, Space.PRIVATE}


def _check_pointer_conversions(analysis: Analysis) -> Iterator[Violation]:
    """Yield a violation for each invalid conversion between a pointer and a number, and for
    `sizeof(void)`.
    """
    for node, target_type in find_assignment_conversions(analysis):
        if type(target_type) is Pointer:
            if type(analysis.types[node]) is Scalar and analysis.evaluate_scalar(node) != 0:
                yield node, f"a number does not convert to '{target_type}' by itself", "check it, or cast it"
        elif (
            type(analysis.types[node]) is Pointer
            and types.is_integer(target_type)
            and target_type is not types.BOOL
        ):
            yield node, f"a pointer does not convert to '{target_type}' by itself", "is a * missing?"
    for cast in analysis.get_nodes(tree.Cast):
        cast_types = analysis.get_value_type(cast.operand), analysis.types[cast]
        if Pointer in map(type, cast_types) and any(
            isinstance(type_, Scalar) and type_.is_float for type_ in cast_types
        ):
            yield cast, f"cannot cast '{cast_types[0]}' to '{cast_types[1]}'", "is a * missing?"
    for trait in analysis.get_nodes(tree.TypeTraitExpression):
        if trait.operator == "sizeof" and analysis.types[trait.operand] is types.VOID:
            yield trait, "void has no size", "use char"


def _check_vector_operations(analysis: Analysis) -> Iterator[Violation]:
    """Yield a violation for each invalid operator, assignment, condition or initializer on a vector."""
    unary_nodes: list[tree.Unary | tree.Postfix] = [
        *analysis.get_nodes(tree.Unary),
        *analysis.get_nodes(tree.Postfix),
    ]
    for node in unary_nodes:
        type_ = analysis.types.get(node.operand)
        if is_address_of(node) and _get_swizzle_indices(analysis, node.operand):
            yield node, "a vector's component has no address", "cast the address of the vector"
        elif node.operator in ("++", "--") and isinstance(type_, Vector) and type_.element.is_float:
            yield node, f"'{node.operator}' does not apply to a {type_}", f"use {node.operator[0]}= 1"
    for assignment in analysis.get_nodes(tree.Assignment):
        indices = _get_swizzle_indices(analysis, assignment.target)
        if len(set(indices)) < len(indices):
            yield assignment.target, "this assigns to a component twice", "name each component once"
    for conditional in analysis.get_nodes(tree.Conditional):
        mask, result = analysis.types[conditional.condition], analysis.types[conditional]
        if (
            isinstance(mask, Vector)
            and result is not types.UNKNOWN
            and types.get_comparison_type(mask) is not types.get_comparison_type(result)
        ):
            hint = f"convert the condition to {types.get_comparison_type(result)}"
            yield conditional.condition, f"a {mask} cannot choose between two {result}", hint
    for initializer in analysis.get_nodes(tree.InitializerList):
        if isinstance(vector := analysis.types.get(initializer), Vector) and initializer.items:
            count = sum(getattr(analysis.types[item], "width", 1) for item in initializer.items)
            if count != vector.width:
                yield initializer, f"a {vector} needs {vector.width} components, not {count}", "list them all"


def _get_swizzle_indices(analysis: Analysis, node: tree.Expression) -> tuple[int, ...]:
    """Return the component indices that `node` selects, or () if it is not a swizzle."""
    node = tree.strip_parentheses(node)
    if isinstance(node, tree.Member) and isinstance(base_type := analysis.types.get(node.base), Vector):
        return parse_swizzle(node.name, base_type.width) or ()
    return ()


def _check_images_and_samplers(analysis: Analysis) -> Iterator[Violation]:
    """Yield a violation wherever a native image or sampler is used as an ordinary value."""
    for variable in analysis.variables:
        if isinstance(variable.type, types.Image) and not variable.is_parameter:
            yield variable.declaration, "an image can only be a parameter", "use the parameter itself"
        elif _is_image_or_sampler(_strip_pointers_and_arrays(variable.type)) and not _is_image_or_sampler(
            variable.type
        ):
            yield (
                variable.declaration,
                "there are no arrays of images or samplers, and no pointers to them",
                "use one variable for each",
            )
        elif variable.type is types.SAMPLER:
            for use in variable.uses:
                if (
                    isinstance(user := get_consuming_node(analysis, use), tree.Assignment)
                    and user.target is use
                ):
                    yield user, "a sampler cannot be assigned to", "give it its value where it is declared"
    for function in analysis.functions:
        if isinstance(function.type.result, types.Image):
            yield function.prototypes[0].declarator, "a function cannot return an image", "pass it a flag"
    for conditional in analysis.get_nodes(tree.Conditional):
        if isinstance(analysis.types[conditional], types.Image):
            yield conditional, "?: cannot choose between images", "read from each in a branch of its own"
    for node in analysis.get_nodes(tree.RecordSpecifier):
        record = analysis.types.get(node)
        for field in record.fields or () if node.members and isinstance(record, types.Record) else ():
            if _is_image_or_sampler(_strip_pointers_and_arrays(field.type)):
                yield node, f"the field '{field.name}' cannot be an image or a sampler", "pass it by itself"


def _is_image_or_sampler(type_: Type) -> bool:
    return isinstance(type_, types.Image) or type_ is types.SAMPLER


def _strip_pointers_and_arrays(type_: Type) -> Type:
    while isinstance(type_, (Pointer, types.Array)):
        type_ = type_.target if isinstance(type_, Pointer) else type_.element
    return type_


def _check_control_flow(analysis: Analysis) -> Iterator[Violation]:
    """Yield a violation for each misplaced `break`, `continue` or unroll hint, and each mismatched
    `return`.
    """
    for jump in analysis.get_nodes(tree.Jump):
        targets = _LOOPS if jump.keyword == "continue" else (*_LOOPS, tree.Switch)
        if not jump.label and not any(isinstance(node, targets) for node in analysis.iter_ancestors(jump)):
            yield jump, f"this {jump.keyword} is in no loop", "check the braces"
    for statement in analysis.get_nodes(tree.Return):
        function = analysis.get_enclosing_function(statement)
        value_type = analysis.types[statement.value] if statement.value else types.VOID
        if (
            function
            and value_type is not types.UNKNOWN
            and (value_type is types.VOID) != _returns_void(function)
        ):
            yield statement, f"'{function.name}' returns {function.type.result}", "make the two agree"
    for attributed in analysis.get_nodes(tree.Attributed):
        is_hint = any(item.name == "opencl_unroll_hint" for item in attributed.attribute.items)
        if is_hint and not isinstance(attributed.body, (*_LOOPS, tree.Attributed)):
            yield attributed, "opencl_unroll_hint applies only to loops", "put it just before one"


def _returns_void(function: Function) -> bool:
    return function.type.result is types.VOID


def _check_labels(analysis: Analysis) -> Iterator[Violation]:
    """Yield a violation for each duplicate label or case, and each case outside a switch."""
    seen: set[object] = set()
    for label in analysis.get_nodes(tree.Labeled):
        key: object = (analysis.get_enclosing_function(label), label.label)
        if key in seen:
            yield label, f"the label '{label.label}' is defined twice", "rename one"
        seen.add(key)
    for case in analysis.get_nodes(tree.Case):
        switch = next((node for node in analysis.iter_ancestors(case) if isinstance(node, tree.Switch)), None)
        key = (switch, case.value and analysis.evaluate_scalar(case.value))
        if switch is None:
            yield case, "this case is in no switch", "check the braces"
        elif key in seen:
            yield case, "the switch has this case already", "remove one"
        seen.add(key)
