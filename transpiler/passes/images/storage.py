"""Selects the storage of each image: native, a buffer, an image array or tiles."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...analysis.alias_sets import AliasSet
from ...model.options import ImageChoice, Options
from ...model.plan import ImageAccess, ImageStorage
from ...rewrite.edits import LoweringCause
from ...semantics.symbols import Variable
from ...semantics.types import Image
from ...targets.features import Feature
from ...targets.target import Target, format_version
from .shapes import ImageShape

LOWERED_GROUPS = ("image-read", "image-write", "image-query")
"""The groups of image built-ins that have a lowering."""


@dataclass(frozen=True, slots=True)
class ImageLowering:
    """The access and storage of an image that cannot stay as declared, and the cause of the change."""

    shape: ImageShape
    access: ImageAccess
    storage: ImageStorage
    cause: LoweringCause


def plan_image_lowerings(
    alias_sets: Mapping[Variable, AliasSet], options: Options
) -> dict[Variable, ImageLowering]:
    """Return the lowering of each image variable in `alias_sets` that cannot stay as declared."""
    image_types = {
        alias_set: variable.type
        for variable, alias_set in alias_sets.items()
        if isinstance(variable.type, Image)
    }
    lowerings = {
        alias_set: select_image_lowering(alias_set, image_type, options)
        for alias_set, image_type in image_types.items()
    }
    return {
        variable: lowering
        for variable, alias_set in alias_sets.items()
        if (lowering := lowerings.get(alias_set))
    }


def select_image_lowering(alias_set: AliasSet, image_type: Image, options: Options) -> ImageLowering | None:
    """Return how to lower the images in `alias_set`, of type `image_type`, or None if they stay as
    declared.
    """
    target, shape, declared_access = (
        options.target,
        ImageShape(image_type.shape),
        ImageAccess(image_type.access),
    )
    must_narrow = declared_access is ImageAccess.READ_WRITE and target.lacks(Feature.READ_WRITE_IMAGES)
    access = _infer_minimal_access(alias_set) if must_narrow else declared_access
    if cause := _find_buffer_cause(shape, access, target):
        return ImageLowering(shape, access, ImageStorage.BUFFER, cause)
    choice = _get_requested_storage(alias_set, options)
    slice_storage = ImageStorage.ARRAY if target.has(Feature.IMAGE_ARRAYS) else ImageStorage.TILES
    can_slice = shape.axis_count == 3 and access is ImageAccess.WRITE and alias_set.has_only_parameters
    if shape.axis_count == 3 and access is not ImageAccess.READ and target.lacks(Feature.IMAGE_WRITES_3D):
        prefers_slices = (choice or options.image_writes) == "slices"
        cause = LoweringCause(Feature.IMAGE_WRITES_3D)
        return ImageLowering(
            shape, access, slice_storage if prefers_slices and can_slice else ImageStorage.BUFFER, cause
        )
    if choice == "buffer" or (choice == "slices" and can_slice):
        cause = LoweringCause("chosen-images", reason="the settings ask for it")
        return ImageLowering(
            shape, access, slice_storage if choice == "slices" else ImageStorage.BUFFER, cause
        )
    if access is not declared_access:
        return ImageLowering(shape, access, ImageStorage.NATIVE, LoweringCause(Feature.READ_WRITE_IMAGES))
    return None


def make_version_cause(lowering_name: str, target: Target) -> LoweringCause:
    """Return the cause for the lowering `lowering_name`, which is needed because the OpenCL C version of
    `target` is too old.
    """
    return LoweringCause(lowering_name, reason=f"{target.name} has OpenCL C {format_version(target.version)}")


def _find_buffer_cause(shape: ImageShape, access: ImageAccess, target: Target) -> LoweringCause | None:
    """Return why `target` can store an image of `shape` and `access` only in a buffer, or None if it has a
    native one.
    """
    requirements = {
        Feature.IMAGES: True,
        Feature.IMAGE_ARRAYS: shape.is_array,
        Feature.READ_WRITE_IMAGES: access is ImageAccess.READ_WRITE,
    }
    for feature, is_required in requirements.items():
        if is_required and target.lacks(feature):
            return LoweringCause(feature)
    if shape.axis_count == 1 and target.version < 120:
        return make_version_cause("1d-images", target)
    if shape.is_depth and target.version < 200 and "cl_khr_depth_images" not in target.extensions:
        return make_version_cause("depth-images", target)
    return None


def _infer_minimal_access(alias_set: AliasSet) -> ImageAccess:
    """Return the narrowest access that allows all operations on `alias_set`. A vendor built-in may read and
    write.
    """
    verbs = {builtin.name.partition("_")[0] for _, builtin in alias_set.operations} - {"get"}
    return (
        ImageAccess.READ
        if verbs <= {"read"}
        else ImageAccess.WRITE
        if verbs == {"write"}
        else ImageAccess.READ_WRITE
    )


def _get_requested_storage(alias_set: AliasSet, options: Options) -> ImageChoice | None:
    """Return the storage that `options.images` requests for `alias_set`, or None if there is none that can be
    applied.

    Kernels that pass images to the same function share one storage. A buffer takes precedence, as it can
    store every image.
    """
    if any(builtin.group not in LOWERED_GROUPS for _, builtin in alias_set.operations):
        return None
    choices = {
        options.images.get(f"{parameter.function.name}.{parameter.name}")
        for parameter in alias_set.kernel_parameters
        if parameter.function
    }
    return "buffer" if "buffer" in choices else "slices" if "slices" in choices else None
