"""Replaces calls of image built-ins with calls of their polyfills."""

from collections.abc import Mapping

from ...analysis.alias_sets import ImageOperation
from ...model.plan import ImageStorage
from ...rewrite.edits import Edits
from ...semantics.symbols import Variable
from ...semantics.types import Image
from ...targets.target import Target
from ..support.type_constraints import constrain_type_macros
from .layouts import ParameterNames, is_size_query, replace_size_query
from .modes import has_integer_coordinates
from .polyfills import SLICE_POLYFILLS, get_access_polyfills
from .samplers import SamplingPlan
from .shapes import ImageShape
from .storage import LOWERED_GROUPS, ImageLowering, make_version_cause


def lower_calls(
    edits: Edits,
    names: ParameterNames,
    lowerings: Mapping[Variable, ImageLowering],
    sampling: SamplingPlan,
    target: Target,
) -> None:
    """Rewrite each image built-in call whose image is in `lowerings` or whose sampler is emulated.

    On OpenCL 1.1, a read without a sampler also gets one.
    """
    analysis = edits.analysis
    for operation in map(ImageOperation._make, analysis.get_builtin_calls(*LOWERED_GROUPS)):
        call, image = operation.call, analysis.get_variable(operation.call.arguments[0])
        lowering = lowerings.get(image) if image else None
        if call in sampling.emulated_reads:
            edits.cause = sampling.emulated_reads[call]
            _lower_sampled_read(
                edits, operation, target, native=not lowering or lowering.storage is not ImageStorage.BUFFER
            )
        elif image and lowering and lowering.storage is not ImageStorage.NATIVE:
            edits.cause = lowering.cause
            if lowering.storage is ImageStorage.BUFFER:
                _lower_buffer_operation(edits, operation, lowering.shape)
            else:
                _lower_slice_operation(edits, operation, image, lowering.storage, names)
        elif operation.builtin.group == "image-read" and len(call.arguments) == 2 and target.version < 120:
            edits.cause = make_version_cause("samplerless-reads", target)
            edits.insert_after(call.arguments[0], ", clport_pixel_sampler")


def _get_type_suffix(operation: ImageOperation) -> str:
    """Return the suffix of a read or write that names its colour type: "f", "i", "ui" or "h"."""
    return operation.builtin.name.partition("_image")[2]


def _lower_sampled_read(edits: Edits, read: ImageOperation, target: Target, *, native: bool) -> None:
    """Replace `read` with the polyfill that emulates its sampler. `native` is false if the image is stored in
    a buffer.
    """
    image = edits.analysis.types[read.call.arguments[0]]
    assert isinstance(image, Image)
    if image.shape == "1d":
        # A scalar coordinate would convert silently between int and float, whereas a vector fails to build.
        constrain_type_macros(edits, read.call.arguments[-1])
    verb = "fetch" if has_integer_coordinates(read.builtin) else "sample"
    edits.add_polyfills(
        get_access_polyfills(
            ImageShape(image.shape), _get_type_suffix(read), native=native, needs_sampler=target.version < 120
        )
    )
    edits.replace(
        read.call.callee, f"clport_{verb}_image{_get_type_suffix(read)}_{image.shape}" + "_native" * native
    )


def _lower_buffer_operation(edits: Edits, operation: ImageOperation, shape: ImageShape) -> None:
    """Replace `operation`, on an image that is stored in a buffer, with its polyfill."""
    call, builtin = operation
    if builtin.group != "image-query":
        edits.add_polyfills(get_access_polyfills(shape, _get_type_suffix(operation)))
        edits.replace(call.callee, f"clport_{builtin.name}_{shape.name}")
    elif builtin.name == "get_image_dim":
        edits.replace(call.callee, f"clport_get_image_dim_{shape.axis_count}d")
    else:
        edits.replace(call.callee, f"clport_{builtin.name}")


def _lower_slice_operation(
    edits: Edits, operation: ImageOperation, image: Variable, storage: ImageStorage, names: ParameterNames
) -> None:
    """Lower `operation` on a 3D `image` that is stored as an image array or as tiles.

    Format queries stay native for both, and width and height queries for an array.
    """
    call, builtin = operation
    edits.add_polyfills(SLICE_POLYFILLS)
    if storage is ImageStorage.TILES and is_size_query(operation):
        replace_size_query(edits, operation, image, names)
    elif builtin.group == "image-write" or builtin.name in ("get_image_depth", "get_image_dim"):
        edits.replace(call.callee, f"clport_{builtin.name}_{storage}")
        if storage is ImageStorage.TILES:
            edits.append_to_list(call.last, names.get_layout_name(image))
