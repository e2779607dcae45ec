"""Warns about tests for NaN or infinity in a build whose options let the compiler assume there are none."""

import math
from collections.abc import Iterator, Sequence

from ..diagnostics import Diagnostic, Severity
from ..model.options import FAST_RELAXED_MATH
from ..semantics.analysis import Analysis
from ..semantics.types import VOID, get_element_type
from ..syntax import tree

_FINITE_MATH_FLAGS = ("-cl-finite-math-only", FAST_RELAXED_MATH)
_CLASSIFICATION_BUILTINS = ("isnan", "isinf", "isfinite", "isordered", "isunordered")
_EQUALITY_BUILTINS = ("isequal", "isnotequal")


def check_finite_math(analysis: Analysis, flags: Sequence[str]) -> Iterator[Diagnostic]:
    """Yield a warning for each test for NaN or infinity, if the build options `flags` rule these out."""
    flag = next((flag for flag in flags if flag in _FINITE_MATH_FLAGS), None)
    for test in _find_non_finite_tests(analysis) if flag else ():
        message = f"under {flag} the compiler may assume that this test finds no NaN or infinity"
        hint = f"build without {flag}, or test the operands before the operation that gives such a value"
        yield analysis.create_diagnostic(test, Severity.WARNING, "finite-math-test", message, hint)


def _find_non_finite_tests(analysis: Analysis) -> Iterator[tree.Expression]:
    for call, builtin in analysis.get_builtin_calls("relational"):
        if builtin.name in _CLASSIFICATION_BUILTINS or (
            builtin.name in _EQUALITY_BUILTINS and _is_non_finite_comparison(analysis, *call.arguments)
        ):
            yield call
    for node in analysis.get_nodes(tree.Binary):
        if node.operator in ("==", "!=") and _is_non_finite_comparison(analysis, node.left, node.right):
            yield node


def _is_non_finite_comparison(analysis: Analysis, *operands: tree.Expression) -> bool:
    """Return whether the two `operands` of an equality are the same float, or one of them is infinite."""
    left, right = map(tree.strip_parentheses, operands)
    if analysis.get_text(left) == analysis.get_text(right):
        element = get_element_type(analysis.types.get(left, VOID))
        return bool(element and element.is_float) and not analysis.has_side_effects(left)
    return any(analysis.evaluate_scalar(operand) in (math.inf, -math.inf) for operand in operands)
