"""Describe the C structs that hold a launch plan.

This is the only list of their members. The struct definitions and decoders in `native/generated/`, the static
tables of typed glue and the wire format all derive from it. To add a member, add a `CMember` here and run
`python -m scripts.native_tables`.
"""

from collections.abc import Iterable
from dataclasses import replace
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from ..model.feature_queries import FEATURE_QUERIES
from ..model.plan import (
    ImageAccess,
    ImageParameter,
    ImageStorage,
    ImplicitArgument,
    ImplicitArgumentRole,
    Kernel,
    PackedArgument,
    Parameter,
    ParameterKind,
    Plan,
    WorkGroupDependence,
)
from .c_structs import (
    ELEMENT_COUNT,
    FLAG,
    OPTIONAL_STRING,
    SIZE,
    SIZE_TRIPLE,
    STRING,
    CMember,
    CStruct,
    CType,
    make_enum_type,
    make_integer_type,
)
from .library import get_feature_enumerator

if TYPE_CHECKING:
    from ..translation.argument_info import ArgumentInfo


class ImageShape(IntEnum):
    """An image type, with the API's value. A depth image is a 2D one whose channel order is CL_DEPTH."""

    NO_IMAGE = 0
    IMAGE_2D = 0x10F1
    IMAGE_3D = 0x10F2
    IMAGE_2D_ARRAY = 0x10F3
    IMAGE_1D = 0x10F4
    IMAGE_1D_ARRAY = 0x10F5
    IMAGE_1D_BUFFER = 0x10F6

    @staticmethod
    def from_name(shape: str) -> "ImageShape":
        """Return the type for an `ImageParameter.shape`, such as "2d_array"."""
        return ImageShape[f"IMAGE_{shape.removesuffix('_depth').upper()}"]


class DescriptorKind(IntEnum):
    """The kind of an argument of a lowered kernel. Those from `LAYOUT` on are implicit arguments."""

    VALUE = 0
    BUFFER = 1
    LOCAL = 2
    READ_IMAGE = 3
    WRITTEN_IMAGE = 4
    SAMPLER = 5
    SAMPLER_BITS = 6
    LAYOUT = 7
    SCRATCH = 8
    GLOBALS = 9
    TABLES = 10


class ArgumentDescriptor(NamedTuple):
    """One original or implicit argument of a lowered kernel."""

    name: str
    kind: DescriptorKind
    number: int = 0
    """See the member `number` of `PARAMETER_STRUCT`."""
    image: ImageParameter | None = None
    packing: PackedArgument | None = None


class ProgramDescriptor(NamedTuple):
    """A lowered source and its plan."""

    name: str
    plan: Plan
    text: str = ""
    """The source for the wire format. Static tables refer to theirs by a pointer."""


def describe_arguments(kernel: Kernel) -> list[ArgumentDescriptor]:
    """Return a descriptor for each original argument of `kernel`, followed by the implicit ones."""
    descriptors = [_describe_parameter(parameter) for parameter in kernel.parameters]
    descriptors += [_describe_implicit_argument(kernel, argument) for argument in kernel.implicit_arguments]
    for packing in kernel.packed_arguments:
        descriptors[packing.argument_index] = descriptors[packing.argument_index]._replace(packing=packing)
    return descriptors


def list_feature_constants(features: Iterable[str]) -> list[str]:
    """Return the C enumerators of those `features` that a device can report."""
    return [get_feature_enumerator(feature) for feature in features if feature in FEATURE_QUERIES]


def _describe_parameter(parameter: Parameter) -> ArgumentDescriptor:
    if image := parameter.image:
        kind = DescriptorKind.READ_IMAGE if image.access is ImageAccess.READ else DescriptorKind.WRITTEN_IMAGE
        return ArgumentDescriptor(parameter.name, kind, image=image)
    if parameter.kind is ParameterKind.VALUE:
        return ArgumentDescriptor(parameter.name, DescriptorKind.VALUE, parameter.size)
    if parameter.is_sampler_bitfield:
        return ArgumentDescriptor(parameter.name, DescriptorKind.SAMPLER_BITS)
    return ArgumentDescriptor(parameter.name, DescriptorKind[parameter.kind.name])


def _describe_implicit_argument(kernel: Kernel, argument: ImplicitArgument) -> ArgumentDescriptor:
    if argument.role is ImplicitArgumentRole.LAYOUT:
        name = f"layout of {kernel.parameters[argument.parameter_index].name}"
        return ArgumentDescriptor(name, DescriptorKind.LAYOUT, argument.parameter_index)
    return ArgumentDescriptor(argument.role.value, DescriptorKind[argument.role.name], argument.size)


_ADDRESS_QUALIFIERS = {"global": 0x119B, "local": 0x119C, "constant": 0x119D, "private": 0x119E}
_ACCESS_QUALIFIERS = {"read_only": 0x11A0, "write_only": 0x11A1, "read_write": 0x11A2, "none": 0x11A3}
_TYPE_QUALIFIERS = {"const": 1, "restrict": 2, "volatile": 4}

_FEATURE_MASK = replace(
    make_integer_type("unsigned"),
    format_literal=lambda features: " | ".join(list_feature_constants(features)) or "0",
    encode=lambda features: (sum(1 << bit for bit, name in enumerate(FEATURE_QUERIES) if name in features),),
)
_SOURCE_PIECES = CType(
    "const char *const *{}",
    decoder=STRING.decoder.format("translation->source[0]") + "\n{0} = translation->source;",
)
_BYTES = CType("const unsigned char *{}", decoder="{0} = clport_decode_bytes(reader).data;")

PARAMETER_STRUCT = CStruct[ArgumentDescriptor](
    "parameter",
    CMember("name", STRING, lambda argument: argument.name),
    CMember(
        "kind",
        make_enum_type("clport_parameter_kind", "CLPORT_PARAMETER_", DescriptorKind.VALUE),
        lambda argument: argument.kind,
    ),
    CMember(
        "number",
        SIZE,
        lambda argument: argument.number,
        "a value's size, the scratch size per work-item, or the index of a layout's image",
    ),
    CMember(
        "shape",
        make_enum_type("clport_shape", "CLPORT_", ImageShape.NO_IMAGE),
        lambda argument: (
            ImageShape.from_name(argument.image.shape) if argument.image else ImageShape.NO_IMAGE
        ),
    ),
    CMember(
        "storage",
        make_enum_type("clport_image_storage", "CLPORT_STORAGE_", ImageStorage.NATIVE),
        lambda argument: argument.image.storage if argument.image else ImageStorage.NATIVE,
    ),
    CMember(
        "format_macro",
        OPTIONAL_STRING,
        lambda argument: argument.image.format_macro if argument.image else "",
        "defining it as the image's format gives a faster kernel",
    ),
    CMember(
        "packed_offset",
        SIZE,
        lambda argument: argument.packing.offset if argument.packing else 0,
        "in the buffer of packed arguments",
    ),
    CMember(
        "packed_size",
        SIZE,
        lambda argument: argument.packing.size if argument.packing else 0,
        "0 if the argument is passed directly",
    ),
)

KERNEL_STRUCT = CStruct[Kernel](
    "kernel",
    CMember("name", STRING, lambda kernel: kernel.name),
    CMember("output_name", STRING, lambda kernel: kernel.output_name or kernel.name),
    CMember("parameters", CType("const clport_parameter *{}"), comment="`argument_count` elements"),
    CMember("original_count", ELEMENT_COUNT, lambda kernel: len(kernel.parameters)),
    CMember(
        "argument_count",
        ELEMENT_COUNT,
        lambda kernel: len(kernel.parameters) + len(kernel.implicit_arguments),
    ),
    CMember(
        "required_group_size",
        SIZE_TRIPLE,
        lambda kernel: kernel.group_size or (0, 0, 0),
        "reqd_work_group_size, or zeros",
    ),
    CMember(
        "is_group_size_removed",
        FLAG,
        lambda kernel: kernel.is_group_size_removed,
        "the output omits that attribute, so the driver does not enforce it",
    ),
    CMember(
        "work_group_dependence",
        make_enum_type("clport_work_group_dependence", "CLPORT_GROUPS_", WorkGroupDependence.FIXED),
        lambda kernel: kernel.work_group_dependence,
    ),
    CMember(
        "packed_size",
        SIZE,
        lambda kernel: max((packing.offset + packing.size for packing in kernel.packed_arguments), default=0),
        "of the buffer of packed arguments",
    ),
)

# Drop-in glue composes the first three fields of the wire format itself: name, source and build options.
PLAN_STRUCT = CStruct[ProgramDescriptor](
    "plan",
    CMember("name", STRING, lambda program: program.name),
    CMember(
        "source",
        _SOURCE_PIECES,
        lambda program: program.text.replace("\0", " "),
        "in pieces; this array and the next two end with a NULL",
    ),
    CMember("macros", CType("const clport_macro *{}")),
    CMember("kernels", CType("const clport_kernel_plan *{}")),
    CMember("build_options", STRING, lambda program: " ".join(program.plan.build_options)),
    CMember("required_features", _FEATURE_MASK, lambda program: program.plan.required_features),
    CMember(
        "globals_size",
        SIZE,
        lambda program: program.plan.globals.size if program.plan.globals else 0,
        "of the buffer that holds the program-scope variables",
    ),
    CMember(
        "globals_initializer",
        OPTIONAL_STRING,
        lambda program: program.plan.globals.initializer if program.plan.globals else "",
    ),
    CMember(
        "tables",
        _BYTES,
        lambda program: bytes.fromhex(program.plan.tables),
        "the constants that moved to global memory",
    ),
    CMember("tables_size", SIZE, lambda program: len(program.plan.tables) // 2),
    CMember(
        "allows_non_uniform",
        FLAG,
        lambda program: program.plan.allows_non_uniform,
        "by the source's language version; a build's -cl-std overrides it",
    ),
    CMember("variant", CType("const clport_variant *{}"), comment="NULL if the source has no variants"),
)

SIGNATURE_STRUCT = CStruct[Kernel](
    "signature",
    CMember("declarations", CType("clport_declaration *{}"), comment="one for each original argument"),
    CMember(
        "sub_group_size", SIZE, lambda kernel: kernel.sub_group_size, "0 if sub-groups are the device's own"
    ),
    CMember(
        "has_buffer_specialization",
        FLAG,
        lambda kernel: kernel.has_buffer_specialization,
        "the results are the same with all images in buffers",
    ),
    CMember(
        "attributes",
        OPTIONAL_STRING,
        lambda kernel: kernel.original_attributes,
        "NULL if the driver reports the original's",
    ),
    CMember("allows_empty_local", FLAG, lambda kernel: kernel.allows_empty_local, "as in OpenCL 3.1"),
)

DECLARATION_STRUCT: "CStruct[ArgumentInfo]" = CStruct(
    "declaration",
    CMember("name", STRING, lambda argument: argument.name),
    CMember("type_name", STRING, lambda argument: argument.type_name),
    CMember("address", make_integer_type("cl_uint"), lambda argument: _ADDRESS_QUALIFIERS[argument.address]),
    CMember("access", make_integer_type("cl_uint"), lambda argument: _ACCESS_QUALIFIERS[argument.access]),
    CMember(
        "qualifiers",
        make_integer_type("cl_bitfield"),
        lambda argument: sum(_TYPE_QUALIFIERS[qualifier] for qualifier in argument.qualifiers),
    ),
)

STRUCTS = (PARAMETER_STRUCT, KERNEL_STRUCT, PLAN_STRUCT, SIGNATURE_STRUCT, DECLARATION_STRUCT)
