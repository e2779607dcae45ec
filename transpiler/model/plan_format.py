"""Conversion between a launch plan and its stored JSON form.

Each schema mirrors a dataclass of `plan`, which cannot depend on msgspec because the Python glue embeds it.
The keys are those that releases have stored and never change: a renamed field keeps its key through
`field(name=...)`. The document that contains the plan carries the format version.
"""

import json
from typing import Any, cast

import msgspec
from msgspec import field

from .plan import ImageAccess, ImageStorage, ImplicitArgumentRole, ParameterKind, Plan, WorkGroupDependence

_OPTIONAL_KERNEL_KEYS = ("original_attributes", "allows_empty_local")
"""The keys that are stored only if they are set, so that other plans are encoded as earlier releases did."""


class _Schema(msgspec.Struct, forbid_unknown_fields=True):
    """An unknown key is an error: a launcher that ignored it would pass the wrong arguments."""


class _ImageSchema(_Schema):
    shape: str
    access: ImageAccess
    storage: ImageStorage = field(name="holding", default=ImageStorage.NATIVE)
    format_macro: str = ""


class _ParameterSchema(_Schema):
    name: str
    kind: ParameterKind
    declared_type: str = field(name="declared")
    scalar_type: str = field(name="scalar", default="")
    vector_width: int = field(name="width", default=1)
    size: int = 0
    writable: bool = False
    image: _ImageSchema | None = None
    is_sampler_bitfield: bool = field(name="as_bits", default=False)


class _ImplicitArgumentSchema(_Schema):
    role: ImplicitArgumentRole
    parameter_index: int = field(name="parameter", default=0)
    size: int = 0


class _PackedArgumentSchema(_Schema):
    argument_index: int = field(name="position")
    offset: int
    size: int


class _KernelSchema(_Schema):
    name: str
    parameters: tuple[_ParameterSchema, ...]
    implicit_arguments: tuple[_ImplicitArgumentSchema, ...] = field(name="hidden", default=())
    group_size: tuple[int, ...] | None = None
    output_name: str = field(name="renamed", default="")
    is_group_size_removed: bool = False
    work_group_dependence: WorkGroupDependence = field(name="grouping", default=WorkGroupDependence.FIXED)
    packed_arguments: tuple[_PackedArgumentSchema, ...] = field(name="packed", default=())
    sub_group_size: int = 0
    has_buffer_specialization: bool = field(name="has_twin", default=False)
    original_attributes: str = ""
    allows_empty_local: bool = False


class _GlobalsBufferSchema(_Schema):
    size: int
    initializer: str


class _MacroConstraintSchema(_Schema):
    name: str
    value: str | None


class _PlanSchema(_Schema):
    kernels: tuple[_KernelSchema, ...]
    defines: tuple[tuple[str, str], ...] = ()
    macro_constraints: tuple[_MacroConstraintSchema, ...] = field(name="pins", default=())
    build_options: tuple[str, ...] = ()
    required_features: tuple[str, ...] = field(name="needs", default=())
    globals: _GlobalsBufferSchema | None = None
    tables: str = ""
    allows_non_uniform: bool = False


def encode_plan(plan: Plan) -> dict[str, Any]:
    """Return `plan` as JSON data (dicts, lists and scalars) under the stored keys."""
    data = msgspec.to_builtins(msgspec.convert(plan, _PlanSchema, from_attributes=True))
    for kernel in data["kernels"]:
        for key in _OPTIONAL_KERNEL_KEYS:
            if not kernel[key]:
                del kernel[key]
    # This turns tuples into lists. Unlike msgspec's encoder, it accepts a macro value that is not UTF-8.
    return cast("dict[str, Any]", json.loads(json.dumps(data)))


def decode_plan(data: object) -> Plan:
    """Return the plan that the JSON `data` describes.

    Raise ValueError, with the path of the key, if a key is unknown, missing or of the wrong type.
    """
    try:
        stored = msgspec.convert(data, _PlanSchema)
    except msgspec.ValidationError as error:
        raise ValueError(f"the plan is invalid: {error}") from None
    return msgspec.convert(stored, Plan, from_attributes=True)
