"""Rewrites the image and sampler parameters of functions.

A kernel receives buffers and integers, and constructs its emulated images and samplers from them.
"""

from collections.abc import Mapping
from dataclasses import replace

from ...model import plan
from ...model.plan import UNIFORM_FORMAT_MACRO, ImageAccess, ImageStorage
from ...rewrite.edits import Edits, LoweringCause
from ...rewrite.polyfills import make_polyfill_template
from ...semantics.symbols import Function, Variable
from .declarations import IMAGE_TYPE_NAME, SAMPLER_TYPE_NAME, replace_type
from .layouts import ParameterNames, append_layout_parameter
from .storage import ImageLowering


def lower_signatures(
    edits: Edits,
    names: ParameterNames,
    lowerings: Mapping[Variable, ImageLowering],
    emulated_samplers: Mapping[Variable, LoweringCause],
) -> None:
    """Rewrite the parameter lists that contain `lowerings` or `emulated_samplers`, and record the changes in
    the plan.
    """
    for function in edits.analysis.functions:
        buffer_count = 0
        for index, parameter in enumerate(function.parameters):
            if parameter in emulated_samplers and function.is_kernel:
                edits.cause = emulated_samplers[parameter]
                _lower_sampler_parameter(edits, names, function, index)
            if not (lowering := lowerings.get(parameter)):
                continue
            edits.cause, macro = lowering.cause, ""
            if lowering.storage is ImageStorage.TILES:
                append_layout_parameter(edits, names, function, index)
            elif lowering.storage is ImageStorage.BUFFER and function.is_kernel:
                macro, buffer_count = _get_format_macro_name(function, buffer_count), buffer_count + 1
                _lower_image_parameter(edits, names, function, index, lowering.access, macro)
            if function.is_kernel:
                _record_storage(edits, function, index, lowering.storage, macro)


def _get_format_macro_name(kernel: Function, buffer_index: int) -> str:
    """Return the name of the macro that gives the format of the buffer-backed image number `buffer_index` of
    `kernel`.

    A kernel that other kernels call has its own macros, so that it does not use its caller's formats.
    """
    return (
        f"{UNIFORM_FORMAT_MACRO}_{kernel.name}_{buffer_index}"
        if kernel.call_sites
        else f"{UNIFORM_FORMAT_MACRO}_{buffer_index}"
    )


def _lower_image_parameter(
    edits: Edits, names: ParameterNames, kernel: Function, index: int, access: ImageAccess, format_macro: str
) -> None:
    """Replace the image parameter of `kernel` at `index` with a pixel buffer and a layout, and rebuild the
    image from them.
    """
    # A kernel cannot rely on seeing its own writes in a read-only image, so that pointer is `restrict`.
    type_, declarator_prefix = (
        ("const global uchar", "*restrict ") if access is ImageAccess.READ else ("global uchar", "*")
    )
    image = kernel.parameters[index]
    _redeclare_parameter(edits, names, kernel, index, type_, declarator_prefix, "pixels")
    for call in kernel.call_sites:
        edits.wrap(call.arguments[index], "clport_get_pixels(", ")")
    append_layout_parameter(edits, names, kernel, index, argument_format="clport_get_layout({})")
    if kernel.definition and image.name:
        edits.add_polyfills(make_polyfill_template("images/format_macro.cl.j2", name=format_macro))
        arguments = f"{names.get_name(image, 'pixels')}, {names.get_layout_name(image)}, {format_macro}"
        edits.add_prologue(kernel, f"const {IMAGE_TYPE_NAME} {image.name} = clport_image({arguments});")


def _lower_sampler_parameter(edits: Edits, names: ParameterNames, kernel: Function, index: int) -> None:
    """Replace the sampler parameter of `kernel` at `index` with a `uint`, and decode it at the start of the
    body.
    """
    sampler = kernel.parameters[index]
    _redeclare_parameter(edits, names, kernel, index, "uint", "", "bits")
    for call in kernel.call_sites:
        edits.wrap(call.arguments[index], "clport_encode_sampler(", ")")
    if kernel.definition and sampler.name:
        edits.add_prologue(
            kernel,
            f"{SAMPLER_TYPE_NAME} {sampler.name} = clport_decode_sampler({names.get_name(sampler, 'bits')});",
        )
    edits.update_parameter(kernel, index, lambda parameter: replace(parameter, is_sampler_bitfield=True))


def _redeclare_parameter(
    edits: Edits,
    names: ParameterNames,
    kernel: Function,
    index: int,
    type_: str,
    declarator_prefix: str,
    suffix: str,
) -> None:
    """Give the parameter at `index` the type `type_` and a name that ends in `suffix`, in all declarations of
    `kernel`.
    """
    for prototype in kernel.prototypes:
        parameter = prototype.parameters[index]
        if parameter.name and parameter.declarator:
            replace_type(edits, parameter.declaration.specifiers, type_)
            edits.replace(
                parameter.declarator.name_index, declarator_prefix + names.get_name(parameter, suffix)
            )
        else:
            replace_type(edits, parameter.declaration.specifiers, f"{type_} {declarator_prefix}".rstrip())


def _record_storage(
    edits: Edits, kernel: Function, index: int, storage: ImageStorage, format_macro: str
) -> None:
    """Record `storage` and `format_macro` in the plan of the image parameter of `kernel` at `index`."""

    def update_parameter(parameter: plan.Parameter) -> plan.Parameter:
        return replace(
            parameter,
            image=parameter.image and replace(parameter.image, storage=storage, format_macro=format_macro),
        )

    edits.update_parameter(kernel, index, update_parameter)
