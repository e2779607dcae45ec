"""Rewrites an expression of floats and double literals in `float`, where that provably gives the same bits.

    y = x * 0.5;            y = x * 0.5f;
    y += 0.25 * x;          y = fma(0.25f, x, y);
    if (x <= 0.1)           if (x <= 0.099999994f)

A sum, product or quotient of two floats that is rounded to double and then to float is rounded correctly, as
double has over twice the digits. OpenCL allows 2.5 ulp of error in a float division, so that needs a
polyfill.
"""

import math
import struct
from collections.abc import Callable, Iterable
from functools import partial

from ...rewrite.edits import Edits
from ...rewrite.polyfills import make_polyfill_template
from ...semantics import constants
from ...semantics.symbols import Builtin
from ...semantics.types import DOUBLE, FLOAT, HALF, Scalar, Type
from ...syntax import literals, tree
from ...syntax.standard_macros import STANDARD_MACROS
from .folding import is_foldable
from .formatting import format_native_literal
from .literals import filter_double_literals
from .usage import walk_double_operands
from .wrapping import wrap_in_call

EditActions = list[Callable[[], None]]
"""The deferred edits that rewrite an expression in `float`. None means that no rewrite is provably exact."""
Operation = tree.Binary | tree.Assignment

SUFFIX_HINT = "if float is precise enough, give each literal here the suffix f, or use --fp64 float"

_EXACT_FUNCTIONS = ("fabs", "floor", "ceil", "trunc", "rint", "round", "fmin", "fmax", "copysign", "clamp")
_FLOAT_POLYFILLS = make_polyfill_template("precision/float.cl")
_MIN_NORMAL_FLOAT = 2.0**-126
_MAX_SAFE_MAGNITUDE = 2.0**40
"""Factors and addends between this and its reciprocal keep a rounded sum from overflow and underflow."""


def is_normal_float(value: float) -> bool:
    """Return whether `value` is zero, non-finite or in the normal `float` range. Devices may flush
    subnormals.
    """
    return not value or not math.isfinite(value) or _MIN_NORMAL_FLOAT <= abs(value) < 2.0**127


def is_exact_in_float(type_: Type) -> bool:
    """Return whether every value of `type_` is exactly representable as a `float`."""
    return type_ is FLOAT or (isinstance(type_, Scalar) and type_.bits <= 16)


class FloatRewriter:
    """Plans rewrites from `double` to `float`. A method returns the edits, or None if the result could
    differ.
    """

    def __init__(self, edits: Edits, *, rounds_quotients: bool) -> None:
        """Without `rounds_quotients`, no division is rewritten, so that the caller can choose a
        cheaper form.
        """
        self._edits, self._analysis, self._rounds_quotients = edits, edits.analysis, rounds_quotients

    def plan_exact(self, node: tree.Expression) -> EditActions | None:
        """Plan the rewrite of `node`, whose value must be exactly representable as a `float`."""
        type_, value = self._analysis.types[node], self._get_constant_value(node)
        if value is not None:
            if not (is_normal_float(value) and constants.convert_scalar(value, FLOAT) == value):
                return None
            return [] if type_ is FLOAT else self.plan_constant(node, value)
        if type_ is FLOAT:
            return []
        if type_ is not DOUBLE:
            is_small_integer = is_exact_in_float(type_) and type_ is not HALF
            return [partial(wrap_in_call, self._edits, node, "(float)")] if is_small_integer else None
        callee = self._analysis.callees.get(node) if isinstance(node, tree.Call) else None
        if isinstance(node, tree.Call) and isinstance(callee, Builtin) and callee.name in _EXACT_FUNCTIONS:
            return _combine_plans(map(self.plan_exact, node.arguments))
        return _plan_forwarded_operands(node, self.plan_exact)

    def plan_rounded(self, node: tree.Expression) -> EditActions | None:
        """Plan the rewrite of `node`, whose value is then converted to `float`."""
        if self._analysis.types[node] is not DOUBLE:
            return self.plan_exact(node)
        if (value := self._get_constant_value(node)) is not None:
            return self.plan_constant(node, value)
        if isinstance(node, tree.Binary):
            return self.plan_operation(node)
        return _select_first_plan(_plan_forwarded_operands(node, self.plan_rounded), self.plan_exact(node))

    def plan_operation(self, node: Operation) -> EditActions | None:
        """Plan the rewrite of the `double` arithmetic `node`, whose result is then converted to `float`."""
        left, right = _get_operands(node)
        if node.operator[0] in "+-":
            return _select_first_plan(
                self._plan_sum(node),
                self._plan_scaled_sum(node, left, right),
                self._plan_scaled_sum(node, right, left),
            )
        exact_product = (
            _combine_plans([self.plan_exact(left), self.plan_exact(right)])
            if node.operator[0] == "*"
            else None
        )
        if exact_product is not None or not (scaling := self._match_power_of_two_scaling(node)):
            return (
                self._plan_quotient(node)
                if node.operator[0] == "/" and self._rounds_quotients
                else exact_product
            )
        scaled, _, actions = scaling
        inner = tree.strip_parentheses(scaled)
        is_offset = isinstance(inner, tree.Binary) and any(
            map(self._has_safe_magnitude, _get_operands(inner))
        )
        offset = self._plan_sum(inner) if isinstance(inner, tree.Binary) and is_offset else None
        return _combine_plans([_select_first_plan(self.plan_exact(scaled), offset), actions])

    def plan_comparison(self, node: tree.Binary) -> EditActions | None:
        """Plan the rewrite of a comparison, rounding a constant bound in the direction that preserves the
        result.
        """
        candidates = [_combine_plans([self.plan_exact(node.left), self.plan_exact(node.right)])]
        for bound, operand, upward in (
            (node.right, node.left, ("<", ">=")),
            (node.left, node.right, (">", "<=")),
        ):
            value = self._get_constant_value(bound)
            if value is not None and is_normal_float(value) and node.operator not in ("==", "!="):
                float_bound = _round_to_float(value, upward=node.operator in upward)
                candidates.append(
                    _combine_plans([self.plan_exact(operand), self.plan_constant(bound, float_bound)])
                )
        return _select_first_plan(*candidates)

    def plan_constant(self, node: tree.Expression, value: float) -> EditActions:
        """Plan to replace `node` with the `float` nearest to `value`, keeping its spelling if a suffix
        suffices.
        """
        rounded = constants.convert_scalar(value, FLOAT)
        assert rounded is not None
        source_text = self._analysis.get_text(node)
        suffixed_text = f"{source_text}_F" if isinstance(node, tree.Name) else f"{source_text.rstrip('lL')}f"
        numeral = STANDARD_MACROS.get(suffixed_text) or literals.parse_number(suffixed_text)
        has_same_value = (
            numeral
            and rounded
            and math.isfinite(rounded)
            and constants.convert_scalar(numeral.value, FLOAT) == rounded
        )
        text = suffixed_text if has_same_value else format_native_literal(rounded, FLOAT)
        return [partial(self._edits.replace, node, text), partial(self._edits.add_dependency, node)]

    def plan_contraction_barrier(self, node: tree.Expression) -> EditActions:
        """Plan to keep a product in `node` from being contracted with a sum that the original computed in
        `double`.
        """
        inner = node
        while isinstance(inner, (tree.Parenthesized, tree.Cast, tree.Unary)):
            inner = inner.inner if isinstance(inner, tree.Parenthesized) else inner.operand
        if (
            not (isinstance(inner, tree.Binary) and inner.operator == "*")
            or self._get_constant_value(node) is not None
        ):
            return []
        return [
            partial(self._edits.add_polyfills, _FLOAT_POLYFILLS),
            partial(wrap_in_call, self._edits, node, "clport_prevent_contraction"),
        ]

    def _plan_sum(self, node: Operation) -> EditActions | None:
        """Plan the rewrite of a sum or difference whose operands are both exact in `float`."""
        if node.operator[0] not in "+-" or self._analysis.operation_types.get(node) is not DOUBLE:
            return None
        return _combine_plans(
            [
                *map(self.plan_exact, _get_operands(node)),
                *map(self.plan_contraction_barrier, _get_operands(node)),
            ]
        )

    def _plan_quotient(self, node: Operation) -> EditActions | None:
        """Plan to replace a division whose operands are exact in `float` with a correctly rounded
        polyfill.
        """
        left, right = _get_operands(node)

        def emit_division() -> None:
            """Replace the division with a call of the correctly rounded polyfill, and report a note at its
            first `double` literal.
            """
            edits = self._edits
            edits.add_polyfills(_FLOAT_POLYFILLS)
            assignment_prefix = f"{edits.render_text(left)} = " if isinstance(node, tree.Assignment) else ""
            edits.replace(left.last + 1, ",")
            edits.wrap(node, f"{assignment_prefix}clport_divide_correctly_rounded(", ")")
            for literal in filter_double_literals(self._analysis, walk_double_operands(self._analysis, node))[
                :1
            ]:
                message = (
                    f"{self._analysis.get_text(literal)} makes this a division that is rounded in software"
                )
                edits.report_note(literal, "emulated-literal", message, SUFFIX_HINT)

        return (
            None
            if self._is_unsafe_to_repeat(node)
            else _combine_plans([self.plan_exact(left), self.plan_exact(right), [emit_division]])
        )

    def _is_unsafe_to_repeat(self, node: Operation) -> bool:
        """Return whether `node` is a compound assignment with side effects, so its target cannot be
        duplicated.
        """
        return isinstance(node, tree.Assignment) and any(
            map(self._analysis.has_side_effects, _get_operands(node))
        )

    def _plan_scaled_sum(
        self, node: Operation, term: tree.Expression, addend: tree.Expression
    ) -> EditActions | None:
        """Plan the rewrite of a sum of `addend` and `term`, where `term` is a float times a power of two.

        That product is exact except for overflow and underflow, which `fma` avoids.
        """
        product = tree.strip_parentheses(term)
        if not isinstance(product, tree.Binary) or not (scaling := self._match_power_of_two_scaling(product)):
            return None
        scaled, factor, actions = scaling
        if self._has_safe_magnitude(addend):
            return _combine_plans([self.plan_exact(scaled), actions, self.plan_exact(addend)])
        is_difference, is_first = node.operator[0] == "-", term is _get_operands(node)[0]
        # The term is evaluated first in `fma`.
        if not is_first and any(map(self._analysis.has_side_effects, _get_operands(node))):
            return None
        if self._is_unsafe_to_repeat(node):
            return None

        def emit_fma() -> None:
            x, y = self._edits.render_text(scaled), self._edits.render_text(addend)
            factor_text = format_native_literal(-factor if is_difference and not is_first else factor, FLOAT)
            call = f"fma({factor_text}, {x}, {f'-({y})' if is_difference and is_first else y})"
            self._edits.replace(node, f"{y} = {call}" if isinstance(node, tree.Assignment) else call)

        return _combine_plans([self.plan_exact(scaled), actions, self.plan_exact(addend), [emit_fma]])

    def _match_power_of_two_scaling(
        self, node: Operation
    ) -> tuple[tree.Expression, float, EditActions] | None:
        """Return the scaled operand, the factor and the edits if `node` multiplies or divides by a power of
        two.
        """
        left, right = _get_operands(node)
        is_division = node.operator[0] == "/"
        if node.operator[0] not in "*/" or self._analysis.operation_types.get(node) is not DOUBLE:
            return None
        for scaled, power in ((left, right), *([] if is_division else [(right, left)])):
            value = self._get_constant_value(power)
            if value and self._has_safe_magnitude(power) and abs(math.frexp(value)[0]) == 0.5:
                factor = 1 / value if is_division else value
                operator_edits = [
                    partial(self._edits.replace, left.last + 1, node.operator.replace("/", "*"))
                ]
                return (
                    scaled,
                    factor,
                    [*self.plan_constant(power, factor), *(operator_edits if is_division else [])],
                )
        return None

    def _has_safe_magnitude(self, node: tree.Expression) -> bool:
        """Return whether `node` is a constant within a factor of `_MAX_SAFE_MAGNITUDE` of 1."""
        return 1 / _MAX_SAFE_MAGNITUDE <= abs(self._get_constant_value(node) or 0) <= _MAX_SAFE_MAGNITUDE

    def _get_constant_value(self, node: tree.Expression) -> float | None:
        """Return the value of `node` if a literal may replace it, or else None."""
        return self._analysis.evaluate_scalar(node) if is_foldable(self._analysis, node) else None


def _get_operands(node: Operation) -> tuple[tree.Expression, tree.Expression]:
    return (node.left, node.right) if isinstance(node, tree.Binary) else (node.target, node.value)


def _plan_forwarded_operands(
    node: tree.Expression, plan_operand: Callable[[tree.Expression], EditActions | None]
) -> EditActions | None:
    """Apply `plan_operand` to the operands that parentheses, a sign or `?:` forward without rounding."""
    match node:
        case tree.Parenthesized(inner=inner) | tree.Unary(operator="+" | "-", operand=inner):
            return plan_operand(inner)
        case tree.Conditional(then=then, otherwise=otherwise) if then:
            return _combine_plans([plan_operand(then), plan_operand(otherwise)])
    return None


def _combine_plans(plans: Iterable[EditActions | None]) -> EditActions | None:
    """Return the concatenation of `plans`, or None if any of them is None."""
    actions: EditActions = []
    for plan in plans:
        if plan is None:
            return None
        actions += plan
    return actions


def _select_first_plan(*plans: EditActions | None) -> EditActions | None:
    """Return the first of `plans` that is not None."""
    return next((actions for actions in plans if actions is not None), None)


def _round_to_float(value: float, *, upward: bool) -> float:
    """Return `value` rounded to `float`: toward positive infinity if `upward`, else toward negative
    infinity.
    """
    packed = struct.pack("<f", value)
    nearest: float = struct.unpack("<f", packed)[0]
    if nearest == value or math.isnan(value) or (nearest > value) == upward:
        return nearest
    step = 1 if upward == (value > 0) else -1
    return float(struct.unpack("<f", struct.pack("<I", struct.unpack("<I", packed)[0] + step))[0])
