"""Replaces the built-ins that a later OpenCL C version or an extension introduced."""

from ...model.options import Options
from ...rewrite.edits import Edits, LoweringCause
from ...semantics import builtins, types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin
from ...syntax import tree
from ...targets.features import Quirk
from ...targets.target import Target, format_version
from .polyfills import WORK_ITEM_POLYFILLS, constrain_overload, replace_with_polyfill, truncate_arguments

_EXTENSIONS = {
    "bit-operation": "cl_khr_extended_bit_ops",
    "integer-dot": "cl_khr_integer_dot_product",
    "clock": "cl_khr_kernel_clock",
}
_VENDOR_PRINTF_EXTENSIONS = {"cl_amd_printf", "cl_arm_printf", "cl_intel_printf"}


def replace_newer_builtins(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Replace each built-in that `options.target` lacks with a polyfill, or report an error.

    Before, with -t cl1.2:
        int f(int x) { return ctz(x); }
    After:
        int f(int x) { return clport_ctz_int(x); }
    """
    target = options.target
    if Quirk.STRICT_COMPILER not in target.quirks:
        return
    edits.cause = LoweringCause(edits.cause.name, reason=f"{target.name} lacks them")
    for call, builtin in analysis.get_builtin_calls(
        "linear-id", "integer", "barrier", "printf", *_EXTENSIONS
    ):
        if _lacks_builtin(target, call, builtin):
            _lower_builtin_call(edits, target, call, builtin)


def _lacks_builtin(target: Target, call: tree.Call, builtin: Builtin) -> bool:
    """Return whether `target` lacks `builtin` in the form that `call` uses."""
    if builtin.group in _EXTENSIONS:
        return _EXTENSIONS[builtin.group] not in target.extensions
    if builtin.group == "printf" and target.extensions & _VENDOR_PRINTF_EXTENSIONS:
        return False
    # These two have no exact polyfill, so use `-cl-std` if the device supports more than its default version.
    is_scoped = builtin.group == "barrier" and len(call.arguments) > 1
    if target.standards and (is_scoped or builtin.name == "get_enqueued_local_size"):
        return False
    return (builtins.get_min_version(builtin.name) or 0) > target.version


def _lower_builtin_call(edits: Edits, target: Target, call: tree.Call, builtin: Builtin) -> None:
    """Replace `call` with a polyfill or an older built-in, or report an error if there is none."""
    name, parameters = builtin.name, builtin.type.parameters
    match builtin.group:
        case "linear-id":
            edits.replace(call.callee, f"clport_{name}")
            edits.add_polyfills(WORK_ITEM_POLYFILLS)
        case "barrier":
            edits.replace(call.callee, "barrier")
            truncate_arguments(edits, call, 1)
        case "integer" | "bit-operation":
            replace_with_polyfill(
                edits, call, "integer", f"clport_{name}_{parameters[0]}", function=name, type=parameters[0]
            )
            constrain_overload(edits, call, target)
        case "integer-dot":
            is_packed = "packed" in name
            elements = [types.get_element_type(parameter) for parameter in parameters[:2]]
            signs = (
                name.split("_")[-2]
                if is_packed
                else "".join("s" if element is types.CHAR else "u" for element in elements)
            )
            polyfill_name = f"clport_{name}" if is_packed else f"clport_{name}_{signs}"
            replace_with_polyfill(
                edits,
                call,
                "integer_dot",
                polyfill_name,
                signs=signs,
                is_packed=is_packed,
                accumulates="acc" in name,
            )
            constrain_overload(edits, call, target, argument_count=2)
        case group:
            requirement = (
                _EXTENSIONS.get(group) or f"OpenCL C {format_version(builtins.get_min_version(name) or 0)}"
            )
            message = f"{name} needs {requirement}, which {target.name} lacks, and it cannot be lowered"
            hint = "write the values to a buffer" if group == "printf" else "time the kernel from the host"
            edits.report_error(call, "missing-feature", message, hint)
