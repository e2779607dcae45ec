"""Replaces subscripts on vectors with standard OpenCL C."""

from ...analysis.usage import get_consuming_node, is_address_of
from ...model.options import Options
from ...rewrite.edits import Edits, TokenRange
from ...semantics.analysis import Analysis
from ...semantics.swizzles import parse_swizzle
from ...semantics.types import Pointer, Space, Type, Vector
from ...syntax import tree
from ..repairs.common import wrap_operand
from ..support.type_constraints import constrain_type_macros
from .common import request_polyfill, set_nonstandard_cause


def replace_subscripts(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Replace each vector subscript with a swizzle, a pointer access or a polyfill call.

    Before, with -t cl1.2:
        float f(float4 v, int i) { v[i] += 1; return v[2] + v[i]; }
    After:
        float f(float4 v, int i) { ((private float *)&v)[i] += 1; return v.s2 + clport_float4_at(v, i); }
    """
    set_nonstandard_cause(edits)
    # The vectors that GCC's attribute declares have no named components.
    has_named_components = not any(
        item.name == "vector_size" for item in analysis.get_nodes(tree.AttributeItem)
    )
    for node in reversed(analysis.get_nodes(tree.Index)):
        vector = analysis.types[node.base]
        if isinstance(vector, Vector):
            _replace_subscript(edits, node, vector, has_named_components=has_named_components)


def _replace_subscript(edits: Edits, node: tree.Index, vector: Vector, *, has_named_components: bool) -> None:
    """Replace the subscript `node` on a value of type `vector`."""
    analysis = edits.analysis
    index = (
        analysis.evaluate_scalar(node.index)
        if has_named_components and _is_literal_index(analysis, node.index)
        else None
    )
    is_written = _is_written(analysis, node)
    if isinstance(index, int) and 0 <= index < vector.width and not _is_address_operand(analysis, node):
        edits.replace(TokenRange(node.base.last + 1, node.last), f".s{index:x}")
        return
    constrain_type_macros(edits, node.base)
    base_vector, components = _resolve_swizzles(analysis, node.base, vector)
    lvalue_type = analysis.get_lvalue_type(node.base)
    # A private vector whose address is not taken can stay in registers. From shared memory, only one
    # component is loaded.
    if lvalue_type and (is_written or (lvalue_type.space is not Space.PRIVATE and base_vector is node.base)):
        _index_through_pointer(
            edits, node, base_vector, lvalue_type._replace(type=vector.element).make_pointer()
        )
        if base_vector is not node.base:
            table = f"(int{vector.width})({', '.join(map(str, components))})"
            edits.wrap(
                node.index, f"{_request_component_getter(edits, 'int', vector.width)}({table}, (", "))"
            )
        return
    edits.insert_before(node, f"{_request_component_getter(edits, str(vector.element), vector.width)}(")
    edits.replace(node.base.last + 1, ", ")
    edits.replace(node.last, ")")
    if isinstance(node.index, tree.Comma):
        edits.wrap(node.index, "(", ")")


def _request_component_getter(edits: Edits, element: str, width: int) -> str:
    """Return the name of the polyfill that reads a component of a vector of `width` `element`s by index."""
    return request_polyfill(edits, "component", f"clport_{element}{width}_at", element=element, width=width)


def _index_through_pointer(
    edits: Edits, node: tree.Index, base_vector: tree.Expression, pointer: Pointer
) -> None:
    """Rewrite the base of `node` as the address of `base_vector`, cast to the type `pointer`."""
    for span in (
        TokenRange(node.base.first, base_vector.first - 1),
        TokenRange(base_vector.last + 1, node.base.last),
    ):
        if span.first <= span.last:
            edits.remove(span)
    is_pointer = not isinstance(edits.analysis.types[base_vector], Vector)
    wrap_operand(edits, base_vector, f"({pointer}){'' if is_pointer else '&'}")
    edits.wrap(base_vector, "(", ")")


def _is_literal_index(analysis: Analysis, index: tree.Expression) -> bool:
    """Return whether `index` is a literal and no object-like macro, which a `-D` option could change."""
    token = analysis.unit.tokens[index.first]
    is_object_like_macro = token.expansion is not None and token.expansion.macro.parameters is None
    return isinstance(index, tree.Number) and not is_object_like_macro


def _is_address_operand(analysis: Analysis, node: tree.Index) -> bool:
    """Return whether `node` is the operand of `&`."""
    user = get_consuming_node(analysis, node)
    return is_address_of(user)


def _is_written(analysis: Analysis, node: tree.Index) -> bool:
    """Return whether `node` is assigned to, incremented, decremented or has its address taken."""
    match get_consuming_node(analysis, node):
        case tree.Assignment(target=target):
            return tree.strip_parentheses(target) is node
        case tree.Postfix() | tree.Unary(operator="++" | "--" | "&"):
            return True
    return False


def _resolve_swizzles(
    analysis: Analysis, base: tree.Expression, vector: Vector
) -> tuple[tree.Expression, tuple[int, ...]]:
    """Return the vector under the swizzles of `base`, or the pointer to it, and the selected component
    indices.
    """
    components = tuple(range(vector.width))
    while isinstance(member := tree.strip_parentheses(base), tree.Member):
        base_type: Type = analysis.get_value_type(member.base)
        base_type = base_type.target if isinstance(base_type, Pointer) else base_type
        if not isinstance(base_type, Vector):
            break
        selected = parse_swizzle(member.name, base_type.width) or ()
        base, components = member.base, tuple(selected[index] for index in components)
        if member.arrow:
            break
    return base, components
