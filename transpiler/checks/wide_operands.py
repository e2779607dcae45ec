"""Warns about operands of `mul24` and `mad24` that never fit in 24 bits."""

from collections.abc import Iterator

from ..analysis.control_flow import build_cfg
from ..analysis.value_ranges import compute_value_range, get_representable_range
from ..diagnostics import Diagnostic, Severity
from ..semantics.analysis import Analysis
from ..semantics.types import get_element_type
from ..syntax import tree


def check_wide_operands(analysis: Analysis) -> Iterator[Diagnostic]:
    """Yield a warning for each factor of a reachable call whose values all lie outside the 24-bit range."""
    for call, builtin in analysis.get_builtin_calls("integer"):
        element = get_element_type(builtin.type.result)
        if builtin.name not in ("mul24", "mad24") or not element or not _is_reachable(analysis, call):
            continue
        limits = get_representable_range(24, is_signed=element.is_signed)
        for factor in (part for argument in call.arguments[:2] for part in _split_vector_literal(argument)):
            values = compute_value_range(analysis, factor, element)
            if not values.overlaps(limits):
                bound = f"at least {values.low}" if values.low > 0 else f"at most {values.high}"
                message = (
                    f"this operand of {builtin.name} is {bound}, and its 24 bits hold "
                    f"{limits.low} to {limits.high}"
                )
                hint = "multiply with *; some devices use all 32 bits, and others only the low 24"
                yield analysis.create_diagnostic(
                    factor, Severity.WARNING, "wide-mul24-operand", message, hint
                )


def _is_reachable(analysis: Analysis, call: tree.Call) -> bool:
    function = analysis.get_enclosing_function(call)
    return bool(function and build_cfg(analysis, function, fold_conditions=True).get_block(call))


def _split_vector_literal(expression: tree.Expression) -> tuple[tree.Expression, ...]:
    """Return the elements of `expression` if it is a vector literal, and otherwise `expression` itself."""
    literal = tree.strip_parentheses(expression)
    return literal.elements if isinstance(literal, tree.VectorLiteral) else (expression,)
