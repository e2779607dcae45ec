"""Render the C99 glue, and the C++17 glue that wraps it."""

import zlib
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import PurePosixPath

from ..model.plan import Kernel, Plan
from ..model.variants import Condition, Variant
from ..support.templating import render_template
from ..version import VERSION
from . import c_literals
from .bundle import Bundle
from .c_functions import build_host_functions
from .c_identifiers import get_identifier_prefix, is_library_function, make_c_identifiers
from .library import LIBRARY_VERSION, amalgamate_c_library, read_cpp_library
from .plan_schema import (
    KERNEL_STRUCT,
    PARAMETER_STRUCT,
    PLAN_STRUCT,
    ProgramDescriptor,
    describe_arguments,
    list_feature_constants,
)

_C_LIBRARY, _CPP_LIBRARY = "clport_launch.h", "clport_launch.hpp"


@dataclass(frozen=True)
class MacroDescriptor:
    """The fields of a `clport_macro`."""

    name: str
    parameters: str
    value: str | None
    is_constrained: bool


@dataclass(frozen=True)
class _VariantTables:
    """The data of one variant, in the form that the C tables require."""

    index: int
    suffix: str
    options: str
    plan: Plan
    runs: list[tuple[int, int]]
    conditions: tuple[Condition, ...]
    macros: list[MacroDescriptor]
    kernels: list[list[str]]
    """The initializers of each `clport_kernel_plan`, including the terminator."""
    initializers: list[str]
    """The initializers of the `clport_plan`."""


def render_c(bundle: Bundle, *, stands_alone: bool = True) -> str:
    """Return the C header for `bundle`. If it `stands_alone`, it embeds the launch library."""
    library = amalgamate_c_library() if stands_alone else _format_library_include(bundle.name, _C_LIBRARY)
    return render_template(
        "host/c/header.h.j2", library=library, stands_alone=stands_alone, **_build_template_context(bundle)
    )


def render_cpp(bundle: Bundle, *, stands_alone: bool = True) -> str:
    """Return the C++ header for `bundle`. If it `stands_alone`, it embeds the launch library."""
    library = (
        read_cpp_library(embeds_c_library=True)
        if stands_alone
        else _format_library_include(bundle.name, _CPP_LIBRARY)
    )
    return render_template("host/cpp/header.hpp.j2", library=library, **_build_template_context(bundle))


def render_library_files(host: str) -> dict[str, str]:
    """Return the library headers for `host`, by file name. Glue includes them unless it stands alone."""
    files = {_C_LIBRARY: amalgamate_c_library()}
    return files | {_CPP_LIBRARY: read_cpp_library(embeds_c_library=False)} if host == "cpp" else files


def get_cpp_namespace(name: str) -> str:
    """Return the C++ namespace of the output `name`."""
    return make_c_identifiers([get_identifier_prefix(name)])[0]


def _build_template_context(bundle: Bundle) -> dict[str, object]:
    """Return the variables of the C and C++ header templates for `bundle`."""
    name, tables = bundle.name, _build_plan_tables(bundle)
    features = dict.fromkeys(
        feature for variant in bundle.variants for feature in variant.plan.required_features
    )
    return tables | {
        "version": VERSION,
        "library_version": LIBRARY_VERSION,
        "prefix": get_identifier_prefix(name),
        "namespace": get_cpp_namespace(name),
        "is_library_function": is_library_function(get_cpp_namespace(name)),
        "checksum": _compute_checksum(ascii((bundle.variants, bundle.lines))),
        "needs": list_feature_constants(features),
        "functions": build_host_functions(name, [variant.plan for variant in bundle.variants]),
    }


def _build_plan_tables(bundle: Bundle) -> dict[str, object]:
    """Return the variables of the template plans.h.j2 for `bundle`."""
    pieces = [*map(c_literals.format_line_literals, bundle.lines)]
    starts = [0, *accumulate(map(len, pieces))]
    parameter_tables: dict[tuple[str, ...], str] = {}

    def add_parameter_table(kernel: Kernel) -> str:
        """Return the C expression for the arguments of `kernel`. Equal tables are stored once."""
        descriptors = describe_arguments(kernel)
        table = tuple(", ".join(PARAMETER_STRUCT.format_initializers(argument)) for argument in descriptors)
        return (
            parameter_tables.setdefault(table, f"parameters_{len(parameter_tables) + 1}") if table else "NULL"
        )

    def build_variant_tables(index: int, variant: Variant) -> _VariantTables:
        """Return the C table data for `variant`, which is at `index` in `bundle.variants`."""
        plan, suffix = variant.plan, f"_{index + 1}" if bundle.has_variants else ""
        kernels = [
            KERNEL_STRUCT.format_initializers(kernel, parameters=add_parameter_table(kernel))
            for kernel in plan.kernels
        ]
        initializers = PLAN_STRUCT.format_initializers(
            ProgramDescriptor(bundle.name, plan),
            source="source",
            macros=f"macros{suffix}",
            kernels=f"kernels{suffix}",
            tables=f"tables{suffix}" if plan.tables else "NULL",
            variant=f"&variant{suffix}" if bundle.has_variants else "NULL",
        )
        return _VariantTables(
            index,
            suffix,
            variant.options,
            plan,
            [(starts[first], starts[first + count] - starts[first]) for first, count in variant.line_ranges],
            variant.conditions,
            build_macro_descriptors(plan),
            [*kernels, KERNEL_STRUCT.format_terminator()],
            initializers,
        )

    variants = [build_variant_tables(index, variant) for index, variant in enumerate(bundle.variants)]
    return {
        "name": bundle.name,
        "source": chain.from_iterable(pieces),
        "has_variants": bundle.has_variants,
        "variants": variants,
        "parameter_tables": parameter_tables,
        "string": c_literals.format_string,
        "byte_lines": c_literals.format_byte_array,
        "comment": c_literals.escape_comment,
    }


def _format_library_include(name: str, library: str) -> str:
    """Return the `#include` of `library` for the glue of the output `name`.

    The path contains only `../` and `library`, so it needs no escaping whatever the output is called.
    """
    return f'#include "{"../" * len(PurePosixPath(name).parent.parts)}{library}"'


def _compute_checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08X}"


def build_macro_descriptors(plan: Plan) -> list[MacroDescriptor]:
    """Return the default macros of a build under `plan`, and the macros that must stay undefined."""
    constraints = {_split_macro_head(constraint.name)[0]: constraint for constraint in plan.macro_constraints}
    definitions: dict[str, tuple[str, str | None]] = {}
    for head, value in (
        *((constraint.name, constraint.value) for constraint in plan.macro_constraints),
        *plan.defines,
    ):
        name, parameters = _split_macro_head(head)
        definitions[name] = parameters, value and " ".join(value.splitlines())
    return [
        MacroDescriptor(name, *definition, name in constraints) for name, definition in definitions.items()
    ]


def _split_macro_head(head: str) -> tuple[str, str]:
    """Return the name and the parenthesized parameter list, or "", of the macro head `head`."""
    name, parenthesis, parameters = head.partition("(")
    return name, parenthesis + parameters
