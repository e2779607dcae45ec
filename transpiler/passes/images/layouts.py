"""Adds a layout parameter for images, and replaces size queries with its components."""

from functools import cached_property
from itertools import count

from ...analysis.alias_sets import ImageOperation, find_alias_sets
from ...model.options import Options
from ...model.plan import ImplicitArgument, ImplicitArgumentRole
from ...rewrite.edits import Edits
from ...semantics.analysis import Analysis
from ...semantics.symbols import Function, Variable
from ...semantics.types import Image

# The plan's `LAYOUT` role documents the components of the layout vector.
_SIZE_EXPRESSIONS = {
    "get_image_width": "{}.s0",
    "get_image_height": "{}.s1",
    "get_image_depth": "{}.s2",
    "get_image_array_size": "((size_t){}.s2)",
    "get_image_dim": "{}.s01",
}


class ParameterNames:
    """Names the parameters that are derived from an image or a sampler, avoiding the program's
    identifiers.
    """

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis

    def get_name(self, parameter: Variable, suffix: str) -> str:
        """Return the name of `parameter` with `suffix`, and with a number if the program already uses that
        name.
        """
        stem = parameter.name
        if not stem and parameter.function:
            stem = f"argument{parameter.function.parameters.index(parameter)}"
        candidates = (
            f"{stem}_{suffix}" if number == 1 else f"{stem}_{suffix}_{number}" for number in count(1)
        )
        return next(name for name in candidates if name not in self._used_names)

    def get_layout_name(self, image: Variable) -> str:
        """Return the name of the layout parameter of `image`."""
        return self.get_name(image, "layout")

    @cached_property
    def _used_names(self) -> set[str]:
        unit = self._analysis.unit
        return {*unit.distinct_texts, *(macro.name for macro in unit.macros)}


def append_layout_parameter(
    edits: Edits, names: ParameterNames, function: Function, index: int, argument_format: str = ""
) -> None:
    """Add a layout parameter for the image parameter at `index` to the declarations and calls of `function`.

    A caller passes its own layout parameter, or `argument_format` formatted with its image's name if that is
    given.
    """
    for prototype in function.prototypes:
        is_named = prototype.parameters[index].name or prototype.node is function.definition
        declaration = f"int8 {names.get_layout_name(prototype.parameters[index])}" if is_named else "int8"
        edits.append_to_list(prototype.parameter_list.last, declaration)
    for call in function.call_sites:
        if image := edits.analysis.get_variable(call.arguments[index]):
            edits.append_to_list(
                call.last,
                argument_format.format(image.name) if argument_format else names.get_layout_name(image),
            )
    if function.is_kernel:
        edits.add_implicit_argument(function, ImplicitArgument(ImplicitArgumentRole.LAYOUT, index))


def is_size_query(operation: ImageOperation) -> bool:
    return operation.builtin.name in _SIZE_EXPRESSIONS


def replace_size_query(edits: Edits, query: ImageOperation, image: Variable, names: ParameterNames) -> None:
    """Replace `query` with the matching components of the layout parameter of `image`."""
    is_3d = isinstance(image.type, Image) and image.type.shape == "3d"
    expression = (
        "((int4)({}.s012, 0))"
        if is_3d and query.builtin.name == "get_image_dim"
        else _SIZE_EXPRESSIONS[query.builtin.name]
    )
    edits.replace(query.call, expression.format(names.get_layout_name(image)))


def pass_sizes_as_arguments(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Pass image sizes as arguments, to work around a compiler that fails on size queries.

    Before, with -t nvidia-kepler:
        kernel void k(read_only image2d_t in, global int *out) { *out = get_image_width(in); }
    After:
        kernel void k(read_only image2d_t in, global int *out, int8 in_layout) { *out = in_layout.s0; }
    """
    alias_sets, names = find_alias_sets(analysis), ParameterNames(analysis)
    queried_sets = [
        alias_set
        for alias_set in dict.fromkeys(alias_sets.values())
        if any(map(is_size_query, alias_set.operations))
    ]
    queried_sets = [alias_set for alias_set in queried_sets if alias_set.has_only_parameters]
    images = {variable for alias_set in queried_sets for variable in alias_set.variables}
    for function in analysis.functions:
        for index, parameter in enumerate(function.parameters):
            if parameter in images:
                append_layout_parameter(edits, names, function, index)
    for query in (
        operation
        for alias_set in queried_sets
        for operation in alias_set.operations
        if is_size_query(operation)
    ):
        if image := analysis.get_variable(query.call.arguments[0]):
            replace_size_query(edits, query, image, names)
