"""Render Python glue: a module with one typed function for each kernel, which needs only PyOpenCL
and NumPy.
"""

import dataclasses
import keyword
import re
import unicodedata
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from ..model.plan import Kernel, Parameter, ParameterKind
from ..support import templating
from ..version import VERSION
from .bundle import Bundle
from .embedding import embed_launcher

_LINE_LENGTH = 110

# What the template defines or calls, at module level and inside a kernel's function.
_MODULE_NAMES = {
    *("SOURCE", "VARIANTS", "build_program", "release_programs", "AnyImage", "AnySampler", "AnyStruct"),
    *("AnyImageHandle", "AnySamplerHandle", "AnyInt", "AnyFloat", "AnyComplex", "AnyArray", "AnyBuffer"),
    *("_get_program", "_programs", "_programs_lock", "_kernels", "_get_kernel"),
}
_FUNCTION_NAMES = {
    *("queue", "global_size", "local_size", "global_offset", "wait_for", "options"),
    "_get_kernel",
}

_ANNOTATIONS = {
    ParameterKind.BUFFER: "AnyBuffer",
    ParameterKind.LOCAL: "cl.LocalMemory",
    ParameterKind.IMAGE: "AnyImage",
    ParameterKind.SAMPLER: "AnySampler",
    ParameterKind.VALUE: "AnyStruct",
}


class _Argument(NamedTuple):
    name: str
    annotation: str


class _Function(NamedTuple):
    name: str
    kernel: str
    signatures: list[str]
    """Each distinct parameter list, as the source declares it."""
    arguments: list[_Argument] | None
    """None if the variants differ in more than the types of the parameters."""


def render_python(bundle: Bundle) -> str:
    """Return the text of the Python module for `bundle`."""
    kernels = bundle.group_kernels_by_name()
    names = get_function_names(kernels)
    terminated_lines = [line.removesuffix("\n") + "\n" for line in bundle.lines[:-1]]
    return templating.render_template(
        "host/glue.py.j2",
        name=bundle.name,
        version=VERSION,
        launcher=embed_launcher(),
        source="".join((*terminated_lines, *bundle.lines[-1:])),
        variants=_format_literal(bundle.variants),
        functions=[_describe_function(names[name], kernel_plans) for name, kernel_plans in kernels.items()],
        escaped=_escape_string_content,
    )


def get_function_names(kernels: Iterable[str]) -> dict[str, str]:
    """Return the name of the generated function for each kernel name in `kernels`."""
    names = list(kernels)
    return dict(zip(names, _make_python_identifiers(names, get_reserved_names()), strict=True))


def get_reserved_names() -> frozenset[str]:
    """Return the global names of a generated module, which a kernel's function must not shadow."""
    return embed_launcher().global_names | _MODULE_NAMES


def _describe_function(name: str, kernel_plans: list[Kernel]) -> _Function:
    """Return the function `name` for `kernel_plans`, the plans of one kernel in each variant that has it."""
    parameter_lists = [kernel.parameters for kernel in kernel_plans]
    signatures = dict.fromkeys(
        "\n".join(f"{parameter.declared_type} {parameter.name}" for parameter in parameters)
        for parameters in parameter_lists
    )
    arguments = None
    if len({tuple(parameter.name for parameter in parameters) for parameters in parameter_lists}) == 1:
        names = [parameter.name or f"argument{index}" for index, parameter in enumerate(parameter_lists[0])]
        annotations = (
            " | ".join(dict.fromkeys(map(_format_annotation, alternatives)))
            for alternatives in zip(*parameter_lists, strict=True)
        )
        arguments = list(map(_Argument, _make_python_identifiers(names, _FUNCTION_NAMES), annotations))
    return _Function(name, kernel_plans[0].name, list(filter(None, signatures)), arguments)


def _format_annotation(parameter: Parameter) -> str:
    """Return the type annotation of `parameter` in its kernel's function."""
    if parameter.kind != ParameterKind.VALUE or not parameter.scalar_type:
        return _ANNOTATIONS[parameter.kind]
    element = "AnyFloat" if parameter.scalar_type in ("half", "float", "double") else "AnyInt"
    if parameter.vector_width == 1:
        return element
    is_complex = (element, parameter.vector_width) == ("AnyFloat", 2)
    return f"Iterable[{element}] | np.void" + " | AnyComplex" * is_complex


def _make_python_identifiers(names: list[str], reserved: Iterable[str]) -> list[str]:
    """Return a distinct Python identifier for each of `names`, adding underscores to avoid keywords and
    `reserved`.
    """
    used_names, identifiers = {*reserved, *keyword.kwlist}, []
    for original in names:
        name = "".join(c if f"_{c}".isidentifier() else "_" for c in unicodedata.normalize("NFKC", original))
        if not name.isidentifier() or re.fullmatch(r"__\w+__", name):
            name = f"cl{name}"
        while name in used_names or (name != original and name in names):
            name += "_"
        used_names.add(name)
        identifiers.append(name)
    return identifiers


def _escape_string_content(text: str) -> str:
    """Return `text` escaped for use between triple double quotes."""

    def escape_match(match: re.Match[str]) -> str:
        return '\\"' if match[0] == '"' else match[0].encode("unicode_escape").decode()

    return re.sub(r'\\|"(?="|\Z)|[^\n\t -~]', escape_match, text)


def _format_literal(value: object, indent: str = "") -> str:
    """Return `value`, a tree of dataclasses and tuples, as Python source. Fields that have their default are
    omitted.
    """
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    item_indent = indent + "    "
    if dataclasses.is_dataclass(value):
        fields = [(f.name, getattr(value, f.name), f.default) for f in dataclasses.fields(value)]
        opening = f"{type(value).__name__}("
        items = [
            f"{name}={_format_literal(field_value, item_indent)}"
            for name, field_value, default in fields
            if field_value != default
        ]
    elif isinstance(value, tuple):
        opening, items = "(", [_format_literal(item, item_indent) for item in value]
    else:
        return ascii(value)
    single_line = f"{opening}{', '.join(items)}{',' if opening == '(' and len(items) == 1 else ''})"
    if "\n" not in single_line and len(item_indent + single_line) < _LINE_LENGTH - 10:
        return single_line
    return "".join([f"{opening}\n", *(f"{item_indent}{item},\n" for item in items), f"{indent})"])
