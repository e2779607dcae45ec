"""Lowers Qualcomm's `float32`, a vector of 32 floats, to a struct of two `float16`."""

from ...analysis.usage import get_consuming_node
from ...model.options import Options
from ...rewrite.edits import Edits, LoweringCause, TokenRange
from ...rewrite.polyfills import make_polyfill_template
from ...semantics.analysis import Analysis
from ...semantics.swizzles import parse_swizzle
from ...semantics.symbols import Function
from ...semantics.types import FLOAT, Pointer, get_vector_type
from ...syntax import tree
from ...syntax.keywords import WIDE_EXTENSION, WIDE_VECTOR

_FLOAT32, _FLOAT16 = get_vector_type(FLOAT, 32), get_vector_type(FLOAT, 16)


def split_wide_vectors(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Replace `float32` with a struct, if the program enables its extension and the target lacks it.

    Before, with -t cl1.2:
        #pragma OPENCL EXTENSION cl_qcom_extra_vector_types : enable
        float f(void) { float32 v = 0; return v.sh; }
    After:
        float f(void) { clport_float32 v = clport_float32_splat(0); return v.hi.s1; }
    """
    if WIDE_EXTENSION in options.target.extensions or not analysis.unit.has_extension_pragma(WIDE_EXTENSION):
        return
    specifiers = [
        specifier
        for specifier in analysis.get_nodes(tree.TypeSpecifier)
        if specifier.word == WIDE_VECTOR and analysis.types[specifier] is _FLOAT32
    ]
    if not specifiers:
        return
    edits.cause = LoweringCause(WIDE_EXTENSION, reason=f"{options.target.name} lacks it")
    edits.add_polyfills(make_polyfill_template("dialects/wide_vector.cl"))
    for specifier in specifiers:
        edits.replace(specifier, "clport_float32")
    for member in analysis.get_nodes(tree.Member):
        base = analysis.types.get(member.base)
        if (base.target if isinstance(base, Pointer) else base) is _FLOAT32:
            _lower_swizzle(edits, member)
    for node, type_ in analysis.types.items():
        if type_ is _FLOAT32 and isinstance(node, tree.Expression):
            _lower_expression(edits, node)
    for scalar in (node for node, type_ in analysis.conversions.items() if type_ is _FLOAT32):
        edits.wrap(scalar, "clport_float32_splat(", ")")


def _lower_swizzle(edits: Edits, member: tree.Member) -> None:
    """Rewrite the swizzle `member` as one on `.lo` or `.hi`, or report an error if it spans both."""
    if member.name in ("lo", "hi"):
        return
    indices = parse_swizzle(member.name, 32) or ()
    if len({index // 16 for index in indices}) == 1:
        half = "hi" if indices[0] >= 16 else "lo"
        edits.replace(member.last, f"{half}.s{''.join(f'{index % 16:x}' for index in indices)}")
    else:
        _reject_operation(edits, member)


def _lower_expression(edits: Edits, node: tree.Expression) -> None:
    """Lower a `float32` literal or cast, and reject arithmetic. A struct can be passed and assigned
    unchanged.
    """
    analysis = edits.analysis
    user = get_consuming_node(analysis, node)
    is_computed = isinstance(user, (tree.Unary, tree.Postfix, tree.Assignment)) and user.operator not in (
        "&",
        "=",
    )
    if is_computed or isinstance(user, (tree.Index, tree.Binary)):
        _reject_operation(edits, node)
    elif isinstance(node, tree.VectorLiteral):
        element_types = [analysis.types[element] for element in node.elements]
        if len(element_types) > 1 and element_types != [_FLOAT16, _FLOAT16]:
            _reject_operation(edits, node)
        constructor = "clport_float32_from_halves" if len(element_types) > 1 else "clport_float32_splat"
        edits.replace(
            TokenRange(node.first, node.type_name.last + 1), constructor * (element_types != [_FLOAT32])
        )
    elif isinstance(node, tree.Cast):
        is_identity_cast = analysis.types[node.operand] is _FLOAT32
        edits.replace(
            TokenRange(node.first, node.operand.first - 1),
            "(" if is_identity_cast else "clport_float32_splat(",
        )
        edits.insert_after(node, ")")
    elif isinstance(node, tree.Call) and not isinstance(analysis.callees[node], Function):
        _reject_operation(edits, node)


def _reject_operation(edits: Edits, node: tree.Expression) -> None:
    """Report an error that the operation on a `float32` at `node` cannot be lowered."""
    message = f"a {WIDE_VECTOR} can be lowered only where it is copied, or one of its halves is used"
    edits.report_error(node, "unsupported-construct", message, "compute with its .lo and .hi")
