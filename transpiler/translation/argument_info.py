"""Computes what `clGetKernelArgInfo` returns for the kernels of the original source."""

from dataclasses import dataclass

from ..semantics import types
from ..semantics.analysis import Analysis
from ..semantics.symbols import Typedef, Variable
from ..semantics.types import Space
from ..syntax import tree


@dataclass(frozen=True)
class ArgumentInfo:
    name: str
    type_name: str
    """The type as declared, without qualifiers, and with `uint` for `unsigned int`: "pixel_t*"."""
    address: str
    """global, local, constant or private."""
    access: str
    """read_only, write_only, read_write or none."""
    qualifiers: tuple[str, ...]
    """The qualifiers of a pointer, among const, restrict and volatile."""


def collect_argument_info(analysis: Analysis) -> dict[str, tuple[ArgumentInfo, ...]]:
    """Return the description of each parameter of each kernel in `analysis`, by kernel name."""
    return {
        kernel.name: tuple(_describe_argument(analysis, parameter) for parameter in kernel.parameters)
        for kernel in analysis.kernels
    }


def _describe_argument(analysis: Analysis, parameter: Variable) -> ArgumentInfo:
    """Return the values that `clGetKernelArgInfo` reports for the kernel `parameter`."""
    name, type_, type_name = parameter.name, parameter.type, _format_type_name(analysis, parameter)
    if isinstance(type_, types.Image):
        return ArgumentInfo(name, type_name, Space.GLOBAL.value, type_.access, ())
    if not isinstance(type_, types.Pointer):
        return ArgumentInfo(name, type_name, Space.PRIVATE.value, "none", ())
    keywords = {node.word for node in parameter.declaration.walk() if isinstance(node, tree.Qualifier)}
    present = {
        "const": type_.const or type_.space is Space.CONSTANT,
        "restrict": "restrict" in keywords,
        "volatile": type_.volatile,
    }
    return ArgumentInfo(
        name,
        type_name,
        type_.space.value,
        "none",
        tuple(qualifier for qualifier in present if present[qualifier]),
    )


def _format_type_name(analysis: Analysis, parameter: Variable) -> str:
    """Return the `CL_KERNEL_ARG_TYPE_NAME` of `parameter`."""
    type_, stars = parameter.type, ""
    for derivation in parameter.declarator.derivations if parameter.declarator else ():
        if isinstance(type_, types.Pointer) and not isinstance(derivation, tree.ParameterList):
            type_, stars = type_.target, stars + "*"
    for part in parameter.declaration.specifiers.parts:
        if isinstance(part, tree.RecordSpecifier):
            return f"{part.keyword} {part.tag}{stars}"
        if isinstance(part, tree.EnumSpecifier):
            return f"enum {part.tag}{stars}"
        if isinstance(symbol := analysis.symbols.get(part), Typedef):
            return symbol.name + stars
    return (f"image{type_.shape}_t" if isinstance(type_, types.Image) else str(type_)) + stars
