"""Derive the names and parameter types of the C and C++ function that launches each kernel."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..model.plan import Kernel, Parameter, ParameterKind, Plan
from .c_identifiers import get_identifier_prefix, make_c_identifiers
from .plan_schema import ImageShape

_RESERVED_SUFFIXES = ("cl", "cl_build", "cl_message", "cl_needs", "cl_plans", "cl_prepare", "cl_release")
_CLASS_MEMBERS = ("Program", "Release", "check", "get", "needs", "program_")
_FIXED_PARAMETERS = ("program", "queue", "range", "wait_count", "wait_list", "event", "arguments", "indices")
_SYSTEM_MACROS = (
    "complex",
    "far",
    "hyper",
    "imaginary",
    "interface",
    "near",
    "pixel",
    "small",
    "sun",
    "vector",
)
_HOST_TYPES = {
    ParameterKind.BUFFER: ("cl_mem", "clport::Handle<cl_mem>"),
    ParameterKind.LOCAL: ("size_t", "size_t"),
    ParameterKind.IMAGE: ("clport_image", "clport::ImageArgument"),
    ParameterKind.SAMPLER: ("clport_sampler", "clport::Sampler"),
}


@dataclass(frozen=True)
class HostArgument:
    parameter: Parameter
    name: str
    c_type: str
    cpp_type: str


@dataclass(frozen=True)
class HostFunction:
    """The C function and the C++ method that launch one kernel."""

    kernel: Kernel
    name: str
    method: str
    arguments: tuple[HostArgument, ...]
    indices: tuple[int, ...]
    """The kernel's index in each variant's plan, or -1 for a variant that this function does not launch."""


def build_host_functions(name: str, plans: Sequence[Plan]) -> list[HostFunction]:
    """Return the functions for the output `name`, which has one of `plans` for each variant.

    A kernel whose parameter types differ in a later variant gets another function, suffixed with that
    variant's number.
    """
    by_signature: dict[object, tuple[Kernel, str, list[int]]] = {}
    for variant_index, plan in enumerate(plans):
        earlier_names = {kernel.name for kernel, _, _ in by_signature.values()}
        for index, kernel in enumerate(plan.kernels):
            base_name = f"{kernel.name}_{variant_index + 1}" if kernel.name in earlier_names else kernel.name
            signature = kernel.name, *map(_get_host_types, kernel.parameters)
            by_signature.setdefault(signature, (kernel, base_name, [-1] * len(plans)))[2][variant_index] = (
                index
            )
    name_prefix, base_names = (
        get_identifier_prefix(name),
        [base_name for _, base_name, _ in by_signature.values()],
    )
    names = make_c_identifiers(
        (f"{name_prefix}_{base_name}" for base_name in base_names),
        (f"{name_prefix}_{suffix}" for suffix in _RESERVED_SUFFIXES),
    )
    methods = make_c_identifiers(base_names, _CLASS_MEMBERS)
    return [
        HostFunction(kernel, c_name, method, _build_host_arguments(kernel), tuple(indices))
        for (kernel, _, indices), c_name, method in zip(by_signature.values(), names, methods, strict=True)
    ]


def get_shape_constant(shape: str) -> str:
    """Return the C enumerator for the image type `shape`, such as `CLPORT_IMAGE_2D`."""
    return f"CLPORT_{ImageShape.from_name(shape).name}"


def _build_host_arguments(kernel: Kernel) -> tuple[HostArgument, ...]:
    preferred_names = (
        _get_preferred_name(*indexed_parameter) for indexed_parameter in enumerate(kernel.parameters)
    )
    names = make_c_identifiers(preferred_names, (*_FIXED_PARAMETERS, *_CLASS_MEMBERS))
    return tuple(
        HostArgument(parameter, name, *_get_host_types(parameter))
        for parameter, name in zip(kernel.parameters, names, strict=True)
    )


def _get_preferred_name(index: int, parameter: Parameter) -> str:
    """Return the host name for the `parameter` at `index`, before collisions are resolved."""
    name = parameter.name or f"argument_{index}"
    if parameter.kind is ParameterKind.LOCAL:
        return f"{name}_bytes"
    # The host program may well have a macro called N or WIDTH.
    return f"{name}_" if name.isupper() or name in _SYSTEM_MACROS else name


def _get_host_types(parameter: Parameter) -> tuple[str, str]:
    """Return the C type and the C++ type in which a host passes `parameter`."""
    if parameter.kind is not ParameterKind.VALUE:
        return _HOST_TYPES[parameter.kind]
    if not parameter.scalar_type:
        return "clport_bytes", f"clport::Struct<{parameter.size}>"
    name = f"cl_{parameter.scalar_type}{parameter.vector_width if parameter.vector_width > 1 else ''}"
    return name, name
