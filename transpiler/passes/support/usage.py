"""Finds where a program uses each optional feature."""

from collections.abc import Callable, Iterator

from ...semantics import builtins, types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Constant, Variable
from ...semantics.types import Space
from ...syntax import tree
from ...targets.features import Feature

_FEATURE_BY_BUILTIN_GROUP = {
    "work-group": Feature.WORK_GROUP_FUNCTIONS,
    "sub-group": Feature.SUBGROUPS,
    "c11-atomic": Feature.C11_ATOMICS,
    "address-space": Feature.GENERIC_ADDRESS_SPACE,
}
_FeatureUses = Iterator[tuple[Feature, tree.Node]]


def find_used_features(analysis: Analysis) -> dict[Feature, tree.Node]:
    """Return each optional feature that the program uses, with the node of its first use. Sampler modes are
    not examined.
    """
    first_uses: dict[Feature, tree.Node] = {}
    finders: tuple[Callable[[Analysis], _FeatureUses], ...] = (
        _find_type_features,
        _find_builtin_features,
        _find_address_space_features,
    )
    for feature, node in (use for finder in finders for use in finder(analysis)):
        if feature not in first_uses or node.first < first_uses[feature].first:
            first_uses[feature] = node
    return first_uses


def is_program_scope_variable(variable: Variable) -> bool:
    """Return whether `variable` is in global memory and keeps its value between launches, which OpenCL C 1.x
    does not support.
    """
    return variable.space is Space.GLOBAL and not variable.is_parameter


def is_image_fence(analysis: Analysis, call: tree.Call) -> bool:
    """Return whether `call` is a fence with `memory_scope_work_item`.

    Only the fence that lets a work-item read its own writes to an image may have that scope.
    """
    work_item_scope = builtins.get_predeclared_symbols()["memory_scope_work_item"]
    is_fence = analysis.callees[call].name == "atomic_work_item_fence"
    return (
        is_fence
        and isinstance(work_item_scope, Constant)
        and analysis.evaluate_scalar(call.arguments[-1]) == work_item_scope.value
    )


def _find_type_features(analysis: Analysis) -> _FeatureUses:
    """Yield the features that type specifiers and variable types require, each with its node."""
    for specifier in analysis.get_nodes(tree.TypeSpecifier):
        type_ = analysis.types[specifier]
        if types.get_element_type(type_) is types.DOUBLE and specifier.word.startswith("double"):
            yield Feature.FP64, specifier
        elif isinstance(type_, types.Vector) and type_.element is types.HALF:
            yield Feature.FP16, specifier
        elif isinstance(type_, types.Atomic):
            yield Feature.C11_ATOMICS, specifier
        elif isinstance(type_, types.Image) or type_ is types.SAMPLER:
            yield Feature.IMAGES, specifier
    for variable in analysis.variables:
        if variable.type is types.HALF:
            yield Feature.FP16, variable.declaration
        elif isinstance(image := variable.type, types.Image):
            features = {
                Feature.IMAGE_ARRAYS: "array" in image.shape,
                Feature.READ_WRITE_IMAGES: image.access == "read_write",
                Feature.IMAGE_WRITES_3D: image.shape == "3d" and image.access != "read_only",
            }
            yield from ((feature, variable.declaration) for feature, is_used in features.items() if is_used)


def _find_builtin_features(analysis: Analysis) -> _FeatureUses:
    """Yield the features that calls of built-ins require, each with its call."""
    for call, builtin in analysis.get_builtin_calls():
        if builtin.group == "c11-atomic" and is_image_fence(analysis, call):
            yield Feature.READ_WRITE_IMAGES, call
        elif builtin.group in _FEATURE_BY_BUILTIN_GROUP:
            yield _FEATURE_BY_BUILTIN_GROUP[builtin.group], call
        if builtin.group == "conversion" and types.get_element_type(builtin.type.result) is types.DOUBLE:
            yield Feature.FP64, call
        pointer = builtin.type.parameters[0] if builtin.group in ("atomic", "c11-atomic") else None
        value_type = pointer.target if isinstance(pointer, types.Pointer) else types.VOID
        value_type = value_type.value if isinstance(value_type, types.Atomic) else value_type
        if value_type.size == 8:
            yield Feature.INT64_ATOMICS, call
        if isinstance(value_type, types.Scalar) and value_type.is_float and "fetch" in builtin.name:
            yield Feature.FLOAT_ATOMICS, call


def _find_address_space_features(analysis: Analysis) -> _FeatureUses:
    """Yield the uses of the generic address space and of program-scope variables, each with its node."""
    for node, pointer in analysis.address_space_conversions.items():
        if pointer.space in (Space.UNSPECIFIED, Space.GENERIC):
            yield Feature.GENERIC_ADDRESS_SPACE, node
    for qualifier in analysis.find_nodes_starting_with(tree.Qualifier, ["generic", "__generic"]):
        yield Feature.GENERIC_ADDRESS_SPACE, qualifier
    for variable in filter(is_program_scope_variable, analysis.variables):
        yield Feature.PROGRAM_SCOPE_VARIABLES, variable.declaration
