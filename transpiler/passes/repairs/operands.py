"""Adds explicit conversions for the operands that only some compilers convert implicitly."""

from ...analysis.usage import get_consuming_node
from ...diagnostics import Severity
from ...model.options import Options
from ...rewrite.edits import Edits
from ...semantics import constants, overloads, types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin
from ...semantics.types import DOUBLE, FLOAT, HALF, Arithmetic, Scalar, Type, Vector
from ...syntax import tree
from ...targets.features import Feature
from ...targets.target import Target
from ..precision.usage import is_double_by_literals
from ..support.type_constraints import constrain_type_macros
from .common import has_strict_compiler, report_repair, wrap_operand

_SUFFIXES: dict[Type, str] = {FLOAT: ".0f", DOUBLE: ".0", types.UINT: "u"}


def resolve_ambiguous_overloads(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Cast the arguments of each ambiguous built-in call so that it matches one overload.

    Before, with -t cl1.2:
        float f(float x, int i) { return sqrt(i) + max(x, 0); }
    After:
        float f(float x, int i) { return sqrt((float)i) + max(x, 0.0f); }
    """
    for call, builtin in analysis.get_builtin_calls():
        if builtin.is_ambiguous and builtin.group != "reinterpret":
            _resolve_ambiguous_call(edits, call, builtin, options.target)


def narrow_scalars(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Cast each scalar that has a higher rank than the components of the vector that it is combined with.

    Before, with -t cl1.2:
        uchar4 f(uchar4 bytes) { return bytes + 1; }
    After:
        uchar4 f(uchar4 bytes) { return bytes + (uchar)1; }
    """
    for operand, vector in analysis.conversions.items():
        if type(vector) is not Vector or not _has_higher_rank(analysis.types[operand], vector.element):
            continue
        if not _is_vector_operator_operand(analysis, operand):
            continue
        if has_strict_compiler(options.target) and is_double_by_literals(analysis, operand):
            continue
        value = analysis.evaluate_scalar(operand)
        preserves_value = value is not None and constants.convert_scalar(value, vector.element) == value
        message = f"a scalar of type {analysis.types[operand]} cannot be combined with a {vector}"
        severity = Severity.NOTE if preserves_value else Severity.WARNING
        report_repair(edits, "wide-scalar", operand, message, f"cast it to {vector.element}", severity)
        constrain_type_macros(edits, get_consuming_node(analysis, operand))
        _convert_operand(edits, operand, vector.element)


def compare_float_conditions(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Compare each floating-point condition of `?:` with 0, because OpenCL C allows only other
    types there.

    Before, with -t cl1.2:
        int f(float x) { return x ? 1 : 2; }
    After:
        int f(float x) { return x != 0 ? 1 : 2; }
    """
    if options.target.version < 120:
        _compare_logical_operands(analysis, edits)
    for node in analysis.get_nodes(tree.Conditional):
        if not _is_floating(analysis.types[node.condition]):
            continue
        message, hint = "the condition of ?: cannot be a floating-point number", "compare it with 0"
        if node.then is None:
            if analysis.has_side_effects(node.condition):
                edits.report_error(node.condition, "not-portable", message, "store it, and compare it with 0")
                continue
            edits.insert_after(node.condition.last + 1, f" {edits.render_text(node.condition)} ")
        report_repair(edits, "float-condition", node.condition, message, hint)
        wrap_operand(edits, node.condition, "", " != 0")


def _compare_logical_operands(analysis: Analysis, edits: Edits) -> None:
    """Compare each floating-point operand of `!`, `&&` and `||` with 0, as OpenCL C 1.1 requires."""
    operands = [node.operand for node in analysis.get_nodes(tree.Unary) if node.operator == "!"]
    for node in analysis.get_nodes(tree.Binary):
        if node.operator in ("&&", "||"):
            operands += (node.left, node.right)
    for operand in operands:
        if _is_floating(analysis.types[operand]):
            message = "in OpenCL C 1.1 a logical operator takes no floating-point number"
            report_repair(edits, "float-condition", operand, message, "compare it with 0")
            wrap_operand(edits, operand, "", " != 0")
            edits.wrap(operand, "(", ")")


def _is_floating(type_: Type) -> bool:
    return isinstance(type_, (Scalar, Vector)) and type_.element.is_float


def _resolve_ambiguous_call(edits: Edits, call: tree.Call, builtin: Builtin, target: Target) -> None:
    """Cast the arguments of `call` to the intended overload, or report an error if that changes its
    meaning.
    """
    analysis = edits.analysis
    argument_types = [analysis.get_value_type(argument) for argument in call.arguments]
    literal_flags = [is_double_by_literals(analysis, argument) for argument in call.arguments]
    has_float_argument = not {FLOAT, HALF}.isdisjoint(map(types.get_element_type, argument_types))
    if any(literal_flags) and has_float_argument and has_strict_compiler(target):
        return  # The lowering of literals gives them a suffix.
    intended_types = list(argument_types)
    if has_float_argument or target.lacks(Feature.FP64):
        intended_types = [
            FLOAT if is_literal else type_
            for type_, is_literal in zip(argument_types, literal_flags, strict=True)
        ]
    if builtin.group.startswith("image"):
        # The usual conversions would make a float of an unsigned coordinate, which means another pixel.
        intended_types = [types.INT if types.is_integer(type_) else type_ for type_ in intended_types]
    parameter_types = _get_parameter_types(
        overloads.resolve_builtin(builtin.name, tuple(intended_types)) or builtin, argument_types
    )
    conversions = [
        (argument, source_type, target_type)
        for argument, source_type, target_type in zip(
            call.arguments, argument_types, parameter_types, strict=False
        )
        if isinstance(source_type, Scalar)
        and isinstance(target_type, (Scalar, Vector))
        and source_type is not target_type
    ]
    message = f"the call {builtin.name}({', '.join(map(str, argument_types))}) is ambiguous"
    if not conversions or any(
        _changes_meaning(builtin, source_type, target_type.element)
        for _, source_type, target_type in conversions
    ):
        hint = "use fabs" if builtin.name == "abs" else "give each argument the type that you mean"
        edits.report_error(call, "not-portable", message, hint)
        return
    hint = f"cast the arguments, as in {builtin.name}({', '.join(map(str, parameter_types))})"
    report_repair(edits, "ambiguous-overload", call, message, hint)
    constrain_type_macros(edits, call)
    for argument, source_type, target_type in conversions:
        if _may_lose_sign(analysis, argument, source_type, target_type.element):
            warning = (
                f"this {source_type} is converted to {target_type}, so a negative value counts as a large one"
            )
            edits.report_warning(
                argument, "mixed-signs", warning, "cast the arguments to the type that you mean"
            )
        _convert_operand(edits, argument, target_type)


def _get_parameter_types(builtin: Builtin, argument_types: list[Type]) -> tuple[Type, ...]:
    """Return the parameter types of `builtin`, as `size_t` where an argument of that type selects the
    overload.

    The name is kept because `size_t` has 32 bits on some devices.
    """
    parameter_types = builtin.type.parameters
    if types.LONG in argument_types or types.ULONG in argument_types:
        return parameter_types
    address_sized_types: dict[Type, Type] = {
        types.get_fixed_width_type(type_): type_ for type_ in types.ADDRESS_SIZED if type_ in argument_types
    }
    return tuple(address_sized_types.get(type_, type_) for type_ in parameter_types)


def _changes_meaning(builtin: Builtin, source_type: Scalar, target_type: Scalar) -> bool:
    """Return whether the conversion to `target_type` drops a fraction, or bits that `builtin` tests."""
    if target_type.is_float:
        return False
    is_test = builtin.name in ("any", "all") or (
        builtin.name == "select" and source_type.bits > target_type.bits
    )
    return source_type.is_float or is_test


def _may_lose_sign(
    analysis: Analysis, argument: tree.Expression, source_type: Scalar, target_type: Scalar
) -> bool:
    """Return whether `argument` may be negative although `target_type` is unsigned."""
    value = analysis.evaluate_scalar(argument)
    return source_type.is_signed and not target_type.is_signed and (value is None or value < 0)


def _has_higher_rank(scalar: Type, element: Scalar) -> bool:
    """Return whether `scalar` has a higher conversion rank than `element`, if both are integer or both
    floating.
    """
    if not isinstance(scalar, Scalar) or scalar.is_float != element.is_float:
        return False
    return (scalar.bits, not scalar.is_signed) > (element.bits, not element.is_signed)


def _is_vector_operator_operand(analysis: Analysis, operand: tree.Expression) -> bool:
    """Return whether `operand` belongs to an operator, or to a `?:` that has a vector branch."""
    parent = analysis.get_parent(operand)
    if isinstance(parent, tree.Conditional):
        return any(arm and isinstance(analysis.types[arm], Vector) for arm in (parent.then, parent.otherwise))
    return parent in analysis.operation_types


def _convert_operand(edits: Edits, operand: tree.Expression, target_type: Arithmetic) -> None:
    """Convert `operand` to `target_type`: with a suffix if it is a small decimal literal, or else with a
    cast.
    """
    is_outside_macro = edits.analysis.unit.find_invocation(operand.first) is None
    text = operand.text if isinstance(operand, tree.Number) and is_outside_macro else ""
    is_small_decimal = text.isdecimal() and len(text) < 8 and text == str(int(text))
    if is_small_decimal and target_type in _SUFFIXES:
        edits.replace(operand, text + _SUFFIXES[target_type])
    else:
        wrap_operand(edits, operand, f"({target_type})")
