"""Changes the declared types of lowered images and samplers."""

from collections.abc import Mapping

from ...analysis.alias_sets import AliasSet
from ...model.options import Options
from ...model.plan import ImageStorage
from ...rewrite.edits import Edits, LoweringCause, TokenRange
from ...semantics.symbols import Function, Variable
from ...semantics.types import SAMPLER, Image, Space, Type
from ...syntax import tree
from ...targets.features import Feature
from .storage import ImageLowering, select_image_lowering

IMAGE_TYPE_NAME, SAMPLER_TYPE_NAME = "clport_image_t", "clport_sampler_t"
_STORAGE_CLASSES = ("typedef", "static", "extern")
_SLICE_SHAPES = {ImageStorage.ARRAY: "2d_array", ImageStorage.TILES: "2d"}


def replace_type(edits: Edits, specifiers: tree.Specifiers, new_type: str) -> None:
    """Replace the type and qualifiers in `specifiers` with `new_type`. Storage classes and
    attributes stay.
    """
    for part in specifiers.parts:
        if isinstance(part, (tree.TypeSpecifier, tree.TypeOf)):
            edits.replace(part, new_type)
        elif isinstance(part, tree.Qualifier) and part.word not in _STORAGE_CLASSES:
            edits.remove(part)


def is_kernel_parameter(variable: Variable) -> bool:
    return variable.is_parameter and variable.function is not None and variable.function.is_kernel


def replace_image_types(edits: Edits, lowerings: Mapping[Variable, ImageLowering]) -> None:
    """Declare each image in `lowerings` with the type of its storage, except kernel parameters that become
    buffers.
    """
    for variable, lowering in lowerings.items():
        edits.cause = lowering.cause
        if lowering.storage is not ImageStorage.BUFFER:
            shape = _SLICE_SHAPES.get(lowering.storage, lowering.shape.name)
            replace_type(edits, variable.declaration.specifiers, f"{lowering.access} image{shape}_t")
        elif not is_kernel_parameter(variable):
            replace_type(edits, variable.declaration.specifiers, IMAGE_TYPE_NAME)


def replace_sampler_types(edits: Edits, emulated_samplers: Mapping[Variable, LoweringCause]) -> None:
    """Declare each variable in `emulated_samplers` as an integer, except kernel parameters."""
    for variable, cause in emulated_samplers.items():
        edits.cause = cause
        if isinstance(variable.declaration, tree.Declaration):
            _replace_declaration_type(edits, variable.declaration, emulated_samplers)
        elif not is_kernel_parameter(variable):
            replace_type(edits, variable.declaration.specifiers, SAMPLER_TYPE_NAME)


def _replace_declaration_type(
    edits: Edits, declaration: tree.Declaration, emulated_samplers: Mapping[Variable, LoweringCause]
) -> None:
    """Declare the `emulated_samplers` in `declaration` as integers, and split it if other samplers in it stay
    native.
    """
    previous_type = None
    for item in declaration.declarators:
        variable = edits.analysis.symbols[item.declarator]
        if not isinstance(variable, Variable):
            continue
        has_static_storage = variable.space is Space.CONSTANT and (not variable.function or variable.storage)
        is_const = variable.const or variable.space is Space.CONSTANT
        qualifier = "constant " if has_static_storage else "const " if is_const else ""
        new_type = qualifier + (SAMPLER_TYPE_NAME if variable in emulated_samplers else "sampler_t")
        if previous_type is None and variable in emulated_samplers:
            replace_type(edits, declaration.specifiers, new_type)
        elif previous_type not in (None, new_type):
            edits.replace(item.first - 1, f"; {new_type}")
        previous_type = new_type


def replace_other_types(edits: Edits, options: Options) -> None:
    """Replace the image and sampler types that the target lacks outside variable declarations, as in typedefs
    and casts.
    """
    analysis = edits.analysis
    variable_specifiers = {
        variable.declaration.specifiers
        for variable in analysis.variables
        if _is_image_or_sampler(variable.type)
    }
    for specifiers in analysis.get_nodes(tree.Specifiers):
        type_ = analysis.types.get(specifiers)
        if specifiers not in variable_specifiers and (cause := _find_type_lowering_cause(type_, options)):
            edits.cause = cause
            replace_type(edits, specifiers, SAMPLER_TYPE_NAME if type_ is SAMPLER else IMAGE_TYPE_NAME)


def replace_size_traits(edits: Edits, lowered: Mapping[Variable, LoweringCause], options: Options) -> None:
    """Replace `sizeof` and `alignof` of each lowered image or sampler with the size of a native handle.

    `lowered` has the variables. A type name counts if `options.target` lacks the type.
    """
    analysis = edits.analysis
    for trait in analysis.get_nodes(tree.TypeTraitExpression):
        type_, variable = analysis.types[trait.operand], analysis.get_variable(trait.operand)
        if cause := lowered.get(variable) if variable else _find_type_lowering_cause(type_, options):
            edits.cause = cause
            edits.replace(trait, "sizeof(size_t)")


def _find_type_lowering_cause(type_: Type | None, options: Options) -> LoweringCause | None:
    """Return why `options.target` cannot name the image or sampler `type_`, or None if it can."""
    if type_ is SAMPLER and options.target.lacks(Feature.IMAGES):
        return LoweringCause(Feature.IMAGES)
    lowering = select_image_lowering(AliasSet([]), type_, options) if isinstance(type_, Image) else None
    return lowering.cause if lowering else None


def rename_overloads(edits: Edits, lowered: Mapping[Variable, LoweringCause]) -> None:
    """Give a unique name to each overload with a parameter in `lowered`, as its signature may no longer be
    unique.
    """
    analysis = edits.analysis
    overloads = [function for function in analysis.functions if function.is_overloadable]
    for index, function in enumerate(overloads):
        if cause := next(filter(None, map(lowered.get, function.parameters)), None):
            edits.cause = cause
            for anchor in _find_name_occurrences(function):
                edits.replace(anchor, f"clport_{function.name}_{index}")


def _find_name_occurrences(function: Function) -> list[TokenRange | tree.Node]:
    """Return the locations of the name of `function` in its declarations and calls."""
    name_indices = (prototype.declarator.name_index for prototype in function.prototypes)
    return [
        *(TokenRange(token_index, token_index) for token_index in name_indices),
        *(call.callee for call in function.call_sites),
    ]


def _is_image_or_sampler(type_: Type) -> bool:
    return type_ is SAMPLER or isinstance(type_, Image)
