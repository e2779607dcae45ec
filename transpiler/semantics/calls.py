"""Type-checks calls of user functions, standard built-ins and vendor built-ins."""

from ..syntax import tree
from ..syntax.parser.syntax_errors import suggest_similar_name
from . import builtins, overloads, types
from .context import CheckerContext
from .generic_selection import resolve_selection
from .symbols import Builtin, Function
from .types import UNKNOWN, Image, Pointer, Scalar, Signature, Type

_UNSUPPORTED_BUILTINS = {
    *("enqueue_kernel", "enqueue_marker", "get_default_queue", "ndrange_1D", "ndrange_2D", "ndrange_3D"),
    *("create_user_event", "retain_event", "release_event", "read_pipe", "write_pipe"),
}
_REINTERPRETATIONS_32_BIT = {
    **dict.fromkeys(("as_size_t", "as_uintptr_t"), "as_uint"),
    **dict.fromkeys(("as_ptrdiff_t", "as_intptr_t"), "as_int"),
}
_ADDRESS_SPACE_CASTS = {
    "to_global": types.Space.GLOBAL,
    "to_local": types.Space.LOCAL,
    "to_private": types.Space.PRIVATE,
}


def check_call(context: CheckerContext, call: tree.Call) -> Type:
    """Resolve the callee of `call`, record it and the argument conversions, and return the result type."""
    name = call.callee
    while isinstance(name, tree.Parenthesized):
        if isinstance(name, tree.GenericSelection) and not resolve_selection(context, name):
            return UNKNOWN
        name = name.inner
    if not isinstance(name, tree.Name):
        return context.report_error(
            call, "type-mismatch", "this is not a function", "is an operator missing?"
        )
    argument_types = tuple([context.check_operand(argument) for argument in call.arguments])
    type_argument = _find_type_argument(call.arguments)
    if type_argument and (name.name in context.visible_symbols or not name.name.startswith("__")):
        message = (
            f"'{context.analysis.get_text(type_argument)}' is a type or a qualifier, where a value must stand"
        )
        return context.report_error(
            type_argument, "type-mismatch", message, "if it is meant as a name, choose another"
        )
    callee = _resolve_callee(context, name, argument_types)
    if callee is None:
        return UNKNOWN
    analysis, signature = context.analysis, callee.type
    if type_argument and not builtins.is_vendor_name(name.name):
        return context.report_error(
            type_argument, "syntax-error", f"{name.name} takes values, not a type", "pass a value"
        )
    analysis.callees[call] = callee
    callee_node = call.callee
    while isinstance(callee_node, tree.Parenthesized):
        analysis.types[callee_node], callee_node = signature, callee_node.inner
    analysis.types[name] = signature
    if context.function:
        context.function.calls.append(call)
    if isinstance(callee, Function):
        analysis.symbols[name] = callee
        callee.call_sites.append(call)
    for node, argument_type, parameter_type in zip(
        call.arguments, argument_types, signature.parameters, strict=False
    ):
        if isinstance(callee, Builtin) and isinstance(argument_type, Image):
            _check_image_access(context, node, argument_type, callee)
        elif isinstance(callee, Function) or not isinstance(argument_type, Pointer):
            context.convert_implicitly(node, argument_type, parameter_type)
    if (
        callee.name in _ADDRESS_SPACE_CASTS
        and isinstance(callee, Builtin)
        and isinstance(argument_types[0], Pointer)
    ):
        return Pointer(argument_types[0].target, _ADDRESS_SPACE_CASTS[callee.name], argument_types[0].const)
    return signature.result


def _find_type_argument(arguments: tuple[tree.Expression, ...]) -> tree.TypeName | None:
    """Return the first of `arguments` that is a type name instead of a value."""
    for argument in arguments:
        if type(argument) is tree.TypeName:
            return argument
    return None


def _resolve_callee(
    context: CheckerContext, name: tree.Name, arguments: tuple[Type, ...]
) -> Function | Builtin | None:
    """Return the function that `name` denotes for the types in `arguments`, or report an error and return
    None.
    """
    symbol = context.visible_symbols.get(name.name)
    if isinstance(symbol, Function):
        return _resolve_user_function_call(context, name, symbol, arguments)
    if symbol is not None:
        context.report_error(
            name, "type-mismatch", f"'{name.name}' is not a function here", "rename the variable"
        )
    elif builtins.get_overloads(name.name):
        return _resolve_builtin_call(context, name, arguments)
    elif name.name == "__builtin_expect":
        # `likely` macros expand to this. A known signature lets its condition use emulated types.
        return Builtin(name.name, "vendor", Signature(types.LONG, (types.LONG, types.LONG)))
    elif builtins.is_vendor_name(name.name):
        takes_type = name.name in ("__builtin_astype", "__builtin_convertvector") and len(arguments) == 2
        return Builtin(name.name, "vendor", Signature(arguments[1] if takes_type else UNKNOWN, (), True))
    elif name.name in _UNSUPPORTED_BUILTINS:
        message = f"'{name.name}': pipes and device-side enqueue are not supported"
        context.report_error(
            name, "unsupported-construct", message, "launch kernels from the host, and use buffers"
        )
    else:
        known_names = [
            *builtins.get_listed_names(),
            *context.visible_symbols,
            *(macro.name for macro in context.analysis.unit.macros),
        ]
        hint = (
            suggest_similar_name(name.name, known_names)
            or "declare it before this call, or define it with -D"
        )
        context.report_error(name, "undeclared-name", f"there is no function '{name.name}'", hint)
    return None


def _resolve_builtin_call(
    context: CheckerContext, name: tree.Name, arguments: tuple[Type, ...]
) -> Builtin | None:
    """Return the overload of the built-in `name` for the types in `arguments`, or None if none is viable."""
    fixed_width_name = _REINTERPRETATIONS_32_BIT.get(name.name) if context.has_32_bit_addresses else None
    builtin = overloads.resolve_builtin(fixed_width_name or name.name, arguments)
    if builtin and UNKNOWN in arguments and builtin.is_ambiguous:
        return Builtin(builtin.name, builtin.group, Signature(UNKNOWN, (), True))
    if builtin is None and UNKNOWN not in arguments:
        _report_no_overload(
            context, name, arguments, [overload.type for overload in builtins.get_overloads(name.name)]
        )
    return builtin


def _resolve_user_function_call(
    context: CheckerContext, name: tree.Name, function: Function, arguments: tuple[Type, ...]
) -> Function | Builtin | None:
    """Return `function`, or its best overload for the types in `arguments`. Report an error if none is
    viable.
    """
    candidates: list[Function | Builtin] = [function]
    if function.is_overloadable:
        own_overloads = context.overload_sets[name.name]
        candidates = [*own_overloads]
        candidates += (
            builtin
            for builtin in builtins.get_overloads(name.name)
            if not any(_replaces_atomic(own, builtin, arguments) for own in own_overloads)
        )
        if choice := overloads.select_overload([candidate.type for candidate in candidates], arguments):
            return candidates[choice[0]]
    else:
        parameter_count = len(function.type.parameters)
        if len(arguments) == parameter_count or (
            function.type.variadic and len(arguments) >= parameter_count
        ):
            return function
    _report_no_overload(context, name, arguments, [candidate.type for candidate in candidates])
    return None


def _replaces_atomic(function: Function, builtin: Builtin, arguments: tuple[Type, ...]) -> bool:
    """Return whether `function` implements the atomic `builtin` for the address space of `arguments`.

    A program does so for a compiler without the extension, which lacks the signed and the unsigned overload
    alike. That compiler passes a pointer of either signedness to `function`.
    """
    match (*builtin.type.parameters[:1], *function.type.parameters[:1], *arguments[:1]):
        case Pointer(Scalar() as replaced), Pointer(Scalar() as own, space), Pointer(_, argument_space):
            return (
                builtin.group == "atomic"
                and len(builtin.type.parameters) == len(function.type.parameters)
                and (replaced.bits, replaced.is_float) == (own.bits, own.is_float)
                and space in (argument_space, types.Space.UNSPECIFIED, types.Space.GENERIC)
            )
    return False


def _report_no_overload(
    context: CheckerContext, name: tree.Name, arguments: tuple[Type, ...], signatures: list[Signature]
) -> None:
    """Report that no overload of `name` accepts `arguments`, and suggest the most similar of `signatures`."""

    def score_similarity(signature: Signature) -> tuple[bool, int]:
        pairs = zip(arguments, signature.parameters, strict=False)
        shapes = [
            (getattr(argument, "shape", argument), getattr(parameter, "shape", parameter))
            for argument, parameter in pairs
        ]
        return len(signature.parameters) == len(arguments), sum(a == b for a, b in shapes)

    def format_call(parameters: tuple[Type, ...]) -> str:
        words = (f"image{p.shape}_t" if isinstance(p, Image) else str(p) for p in parameters)
        return f"{name.name}({', '.join(words)})"

    hint = f"the closest is {format_call(max(signatures, key=score_similarity).parameters)}"
    context.report_error(name, "no-overload", f"there is no {format_call(arguments)}", hint)


def _check_image_access(
    context: CheckerContext, node: tree.Expression, image: Image, builtin: Builtin
) -> None:
    """Report an error at `node` if the access qualifier of `image` does not permit `builtin`."""
    required_access = {"read": "read_only", "write": "write_only"}.get(builtin.name.partition("_")[0])
    if required_access and image.access not in (required_access, "read_write"):
        message = f"{builtin.name} cannot be used on a {image.access} image"
        context.report_error(node, "type-mismatch", message, f"declare the image {required_access}")
