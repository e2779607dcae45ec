"""Determines whether a program needs `double` or `half`, as opposed to only literals or storage of them."""

from collections.abc import Iterator

from ...analysis.usage import is_used_as_value
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin, Constant, Function, Variable
from ...semantics.types import DOUBLE, HALF, Scalar, Type
from ...syntax import tree
from ...syntax.keywords import VECTOR_WIDTHS
from ...targets.features import Feature
from ...targets.target import Target

TYPES_BY_EXTENSION = {"cl_khr_fp64": DOUBLE, "cl_amd_fp64": DOUBLE, "cl_khr_fp16": HALF}
_FEATURES_BY_TYPE = {DOUBLE: Feature.FP64, HALF: Feature.FP16}


def find_nodes_of_type(analysis: Analysis, scalar: Scalar) -> list[tree.Node]:
    """Return the nodes whose type is `scalar` or a vector of it."""
    return analysis.find_nodes_of_types(types.get_vector_type(scalar, width) for width in (1, *VECTOR_WIDTHS))


def requires_type(analysis: Analysis, scalar: Scalar) -> bool:
    """Return whether the program needs device support for `scalar`, which is `double` or `half`.

    Double literals alone do not, nor do pointers for `vload_half`.
    """
    typed_nodes = find_nodes_of_type(analysis, scalar)
    if scalar is DOUBLE:
        users = map(analysis.get_parent, typed_nodes)
        return any(_is_explicit_double(analysis, node) for node in (*typed_nodes, *users) if node)
    if any(analysis.types[node] is not HALF or _is_value_expression(analysis, node) for node in typed_nodes):
        return True
    return bool(typed_nodes) and any(_is_half_or_half_array(symbol.type) for symbol in analysis.variables)


def is_extension_emulated(analysis: Analysis, extension: str) -> bool:
    """Return whether `extension`, which the target lacks, provides a floating type that the program
    requires.
    """
    return extension in TYPES_BY_EXTENSION and requires_type(analysis, TYPES_BY_EXTENSION[extension])


def takes_missing_type(builtin: Builtin, target: Target) -> bool:
    """Return whether `builtin` has a `double` or `half` parameter that `target` does not support."""
    elements = {types.get_element_type(parameter) for parameter in builtin.type.parameters}
    return any(scalar in elements and target.lacks(feature) for scalar, feature in _FEATURES_BY_TYPE.items())


def _is_value_expression(analysis: Analysis, node: tree.Node) -> bool:
    """Return whether `node` is a predefined constant, or an expression whose value is used."""
    is_operand = isinstance(node, tree.Expression) and not isinstance(node, tree.TypeName)
    return is_operand and (
        isinstance(analysis.symbols.get(node), Constant) or is_used_as_value(analysis, node)
    )


def _is_half_or_half_array(type_: Type) -> bool:
    while isinstance(type_, types.Array):
        type_ = type_.element
    return type_ is HALF


def is_double_literal(analysis: Analysis, node: tree.Node) -> bool:
    """Return whether `node` is a `double` literal or math constant, such as 0.5 or `M_PI`.

    Authors write these without intending `double`. `DBL_MAX` does intend it, and is excluded.
    """
    if analysis.types.get(node) is not DOUBLE:
        return False
    symbol = analysis.symbols.get(node)
    return isinstance(node, tree.Number) or (
        isinstance(symbol, Constant) and not symbol.name.startswith("DBL_")
    )


def walk_double_operands(analysis: Analysis, root: tree.Node) -> Iterator[tree.Expression]:
    """Yield `root` and its operands of type `double` in source order, stopping at values of other types."""
    stack = [root]
    while stack:
        node = stack.pop()
        if isinstance(node, tree.Expression) and analysis.types.get(node) is DOUBLE:
            yield node
        stack += (child for child in reversed(node.get_children()) if analysis.types.get(child) is DOUBLE)


def is_double_by_literals(analysis: Analysis, operand: tree.Expression) -> bool:
    """Return whether `operand` has type `double` only because of its literals."""
    return analysis.types[operand] is DOUBLE and not has_explicit_double(analysis, operand)


def has_explicit_double(analysis: Analysis, root: tree.Node) -> bool:
    """Return whether any `double` in `root` comes from something other than a literal."""
    return any(_is_explicit_double(analysis, node) for node in root.walk())


def _is_explicit_double(analysis: Analysis, node: tree.Node) -> bool:
    """Return whether `node` itself is a specifier, lvalue, name or conversion whose type involves
    `double`.
    """
    referenced_types: list[Type] = []
    match node:
        case tree.TypeSpecifier() | tree.Member() | tree.Index() | tree.Unary(operator="*"):
            referenced_types.append(analysis.types.get(node, types.VOID))
        case tree.Name() if not is_double_literal(analysis, node):
            symbol = analysis.symbols.get(node)
            if isinstance(symbol, Function):
                referenced_types += (symbol.type.result, *symbol.type.parameters)
            elif isinstance(symbol, (Variable, Constant)):
                referenced_types.append(symbol.type)
        case tree.Call() if isinstance(builtin := analysis.callees.get(node), Builtin):
            if builtin.group in ("conversion", "reinterpret") or builtin.name == "nan":
                referenced_types.append(builtin.type.result)
            if builtin.group == "reinterpret":
                referenced_types += builtin.type.parameters
    return any(DOUBLE in types.find_constituent_types(type_) for type_ in referenced_types)
