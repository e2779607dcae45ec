"""Lowers calls of built-in functions that take or return `double` or `half`."""

import re

from ...rewrite.edits import Edits
from ...semantics import types
from ...semantics.symbols import Builtin
from ...semantics.types import FLOAT, HALF, Arithmetic, Pointer, Scalar, Type, Vector, get_vector_type
from ...syntax import tree
from ..support.printf_formats import Conversion, find_format_literals, replace_length_modifiers
from .formatting import format_pointee
from .polyfills import PrecisionPolyfills
from .wrapping import wrap_in_call

# These built-ins only copy bits, so their integer overloads give the same results.
_BIT_COPY_GROUPS = ("shuffle", "async-copy")
_BIT_COPY_FUNCTIONS = ("select", "bitselect")
# The operation that computes the return value, and the one whose result the last argument receives.
_TWO_RESULT_OPERATIONS = {
    "fract": ("fract_fraction", "floor"),
    "frexp": ("frexp_fraction", "frexp_exponent"),
    "lgamma_r": ("lgamma", "lgamma_sign"),
    "modf": ("modf_fraction", "trunc"),
    "remquo": ("remainder", "remquo_quotient"),
    "sincos": ("sin", "cos"),
}


def lower_call(edits: Edits, polyfills: PrecisionPolyfills, call: tree.Call, builtin: Builtin) -> None:
    """Replace `call` of `builtin` with a polyfill if its signature has the emulated type, or report
    an error.
    """
    signature = builtin.type
    variadic_types = [
        edits.analysis.types[argument] for argument in call.arguments[len(signature.parameters) :]
    ]
    signature_types = [signature.result, *signature.parameters, *variadic_types]
    if not any(polyfills.is_emulated(_get_value_type(type_)) for type_ in signature_types):
        return
    if builtin.group in _BIT_COPY_GROUPS or builtin.name in _BIT_COPY_FUNCTIONS:
        return
    lower_group = _LOWERINGS_BY_GROUP.get(builtin.group, _reject_call)
    lower_group(edits, polyfills, call, builtin)


def _get_value_type(type_: Type) -> Type:
    """Return `type_` without one level of pointer and without `atomic_`."""
    type_ = type_.target if isinstance(type_, Pointer) else type_
    return type_.value if isinstance(type_, types.Atomic) else type_


def _as_arithmetic(type_: Type) -> Arithmetic:
    """Return `type_`, asserting that it is a scalar or a vector."""
    assert isinstance(type_, (Scalar, Vector))
    return type_


def _reject_call(edits: Edits, polyfills: PrecisionPolyfills, call: tree.Call, builtin: Builtin) -> None:
    """Report an error that `builtin` has no polyfill for the emulated type."""
    hint = f"convert its {polyfills.emulated_type} arguments to float"
    if builtin.group == "math" and polyfills.emulated_type is types.DOUBLE:
        hint += ", or use --fp64 float"
    edits.report_error(
        call, "precision-function", f"'{builtin.name}' cannot be emulated for {polyfills.emulated_type}", hint
    )


def _lower_componentwise_call(
    edits: Edits, polyfills: PrecisionPolyfills, call: tree.Call, builtin: Builtin
) -> None:
    """Replace a math, common or relational built-in with a polyfill that handles each component."""
    operations = _TWO_RESULT_OPERATIONS.get(builtin.name, (builtin.name,))
    if not all(map(polyfills.has_operation, operations)):
        _reject_call(edits, polyfills, call, builtin)
        return
    result = _as_arithmetic(builtin.type.result)
    operands = [
        _as_arithmetic(parameter)
        for parameter in builtin.type.parameters
        if not isinstance(parameter, Pointer)
    ]
    for argument, operand in zip(call.arguments, operands, strict=False):
        if operand.width < result.width:
            wrap_in_call(
                edits, argument, f"({polyfills.format_type(get_vector_type(operand.element, result.width))})"
            )
    name = polyfills.request_operation(
        operations[0], result, operands, is_predicate=builtin.group == "relational"
    )
    if builtin.name in _TWO_RESULT_OPERATIONS:
        stored_type = _as_arithmetic(_get_value_type(builtin.type.parameters[-1]))
        pointer = edits.analysis.get_value_type(call.arguments[-1])
        pointee = types.Qualified(
            stored_type, pointer.space if isinstance(pointer, Pointer) else types.Space.PRIVATE
        )
        return_function, name = (
            name,
            "_".join([polyfills.format_type(result), builtin.name, *format_pointee(pointee, "").split()]),
        )
        polyfills.use_template(
            "two_results.cl.j2",
            name=name,
            result=polyfills.format_type(result),
            parameters=tuple(map(polyfills.format_type, operands)),
            pointee=format_pointee(pointee, polyfills.format_type(stored_type)),
            width=result.width,
            return_function=return_function,
            store_function=polyfills.request_operation(operations[-1], stored_type, operands),
        )
    edits.replace(call.callee, name)


def _lower_geometric_call(
    edits: Edits, polyfills: PrecisionPolyfills, call: tree.Call, builtin: Builtin
) -> None:
    """Replace a geometric built-in, such as `dot` or `length`, with its polyfill."""
    vector = _as_arithmetic(builtin.type.parameters[0])
    polyfills.use_template("geometric.cl.j2", emulated_type=polyfills.emulated_type.name, width=vector.width)
    edits.replace(call.callee, f"{polyfills.format_type(vector)}_{builtin.name}")


def _lower_conversion_call(
    edits: Edits, polyfills: PrecisionPolyfills, call: tree.Call, builtin: Builtin
) -> None:
    """Replace a `convert_` call with the conversion polyfill that has the same rounding mode."""
    source, target = _as_arithmetic(builtin.type.parameters[0]), _as_arithmetic(builtin.type.result)
    rounding = re.search("(_rt[ezpn])?$", builtin.name)
    assert rounding
    polyfills.record_sign_dependency(call.arguments[0])
    edits.replace(
        call.callee, "" if source is target else polyfills.request_converter(source, target, rounding[0])
    )


def _lower_reinterpret_call(
    edits: Edits, polyfills: PrecisionPolyfills, call: tree.Call, builtin: Builtin
) -> None:
    """Replace `as_double` or `as_half` with the `as_` function of the integer type that stores the bits."""
    result = _as_arithmetic(builtin.type.result)
    if polyfills.is_emulated(result):
        storage = get_vector_type(
            types.get_integer_type(polyfills.emulated_type.bits, signed=False), result.width
        )
        edits.replace(call.callee, f"as_{storage}")


def _lower_vector_memory_call(
    edits: Edits, polyfills: PrecisionPolyfills, call: tree.Call, builtin: Builtin
) -> None:
    """Adapt an argument of `vload_half` or `vstore_half`: cast a `half` pointer, or narrow a
    `double` value.
    """
    if "_half" not in builtin.name:
        return
    if polyfills.emulated_type is HALF:
        pointer = edits.analysis.get_value_type(call.arguments[-1])
        if isinstance(pointer, Pointer):
            wrap_in_call(edits, call.arguments[-1], f"({format_pointee(pointer, 'half')} *)")
    else:
        value_type = _as_arithmetic(builtin.type.parameters[0])
        narrowing_function = polyfills.request_operation(
            "to_sticky_float", get_vector_type(FLOAT, value_type.width), [value_type]
        )
        wrap_in_call(edits, call.arguments[0], narrowing_function)


def _lower_image_read(edits: Edits, polyfills: PrecisionPolyfills, call: tree.Call, builtin: Builtin) -> None:
    """Replace `read_imageh` with `read_imagef` and a conversion to `half4`."""
    edits.replace(call.callee, "read_imagef")
    wrap_in_call(
        edits, call, polyfills.request_converter(get_vector_type(FLOAT, 4), get_vector_type(HALF, 4))
    )


def _lower_image_write(
    edits: Edits, polyfills: PrecisionPolyfills, call: tree.Call, builtin: Builtin
) -> None:
    """Replace `write_imageh` with a conversion to `float4` and `write_imagef`."""
    edits.replace(call.callee, "write_imagef")
    wrap_in_call(
        edits,
        call.arguments[-1],
        polyfills.request_converter(get_vector_type(HALF, 4), get_vector_type(FLOAT, 4)),
    )


def _lower_printf_call(
    edits: Edits, polyfills: PrecisionPolyfills, call: tree.Call, builtin: Builtin
) -> None:
    """Convert each `half` argument of `printf` to `float`, which represents it exactly, and adapt the format.

    A vector is rejected if the format is not known. Doubles have a separate pass.
    """
    if polyfills.emulated_type is not HALF:
        return
    analysis = edits.analysis
    half_types = {
        argument: _as_arithmetic(analysis.types[argument])
        for argument in call.arguments
        if polyfills.is_emulated(analysis.types[argument])
    }
    has_vector = any(type_.width > 1 for type_ in half_types.values())
    if has_vector and not all(find_format_literals(analysis, call).values()):
        message = "printf can take a vector of emulated half only under a format that is a constant string"
        edits.report_error(call, "precision-function", message, "write the format as a literal")

    def select_modifier(conversion: Conversion, argument: tree.Expression) -> str:
        if argument not in half_types:
            return conversion["length"]
        return "hl" if conversion["count"] else ""

    replace_length_modifiers(edits, call, select_modifier)
    for argument, type_ in half_types.items():
        wrap_in_call(edits, argument, polyfills.request_converter(type_, get_vector_type(FLOAT, type_.width)))


_LOWERINGS_BY_GROUP = {
    "math": _lower_componentwise_call,
    "common": _lower_componentwise_call,
    "relational": _lower_componentwise_call,
    "geometric": _lower_geometric_call,
    "conversion": _lower_conversion_call,
    "reinterpret": _lower_reinterpret_call,
    "vector-memory": _lower_vector_memory_call,
    "image-read": _lower_image_read,
    "image-write": _lower_image_write,
    "printf": _lower_printf_call,
}
