"""Finds the kernels that can be specialized to read their images from the buffers that other
kernels wrote.
"""

from dataclasses import replace

from ...analysis.alias_sets import ImageOperation, find_alias_sets
from ...model.plan import ImageAccess, ImageParameter, ImageStorage, Kernel, Plan
from ...semantics.analysis import Analysis
from ...targets.features import Feature
from .modes import has_integer_coordinates
from .samplers import SamplerModeAnalysis
from .storage import LOWERED_GROUPS


def mark_buffer_specializations(plan: Plan, original: Analysis) -> Plan:
    """Return `plan` with each kernel marked that can have a buffer specialization.

    No kernel is marked unless one writes a 3D image to a buffer. `original` is the analysis of the
    untranslated source.
    """
    images = [
        parameter.image for kernel in plan.kernels for parameter in kernel.parameters if parameter.image
    ]
    # A second build would have its own copy of the native program-scope variables.
    if (
        not any(map(_is_3d_output_in_buffer, images))
        or Feature.PROGRAM_SCOPE_VARIABLES in plan.required_features
    ):
        return plan
    alias_sets, functions = (
        find_alias_sets(original),
        {function.name: function for function in original.kernels},
    )
    mode_analysis = SamplerModeAnalysis(original, alias_sets)

    def is_storage_independent(operation: ImageOperation) -> bool:
        """Return whether `operation` gives the same result on a native image and on a buffer.

        Hardware filters pixels and scales normalized coordinates with low precision.
        """
        call, builtin = operation
        if builtin.group != "image-read" or len(call.arguments) == 2:
            return builtin.group in LOWERED_GROUPS
        return all(
            not (modes.is_linear or modes.is_normalized) if modes else has_integer_coordinates(builtin)
            for modes in mode_analysis.find_modes(call.arguments[1])
        )

    def can_specialize(kernel: Kernel) -> bool:
        """Return whether `kernel` has a non-buffer 3D image, and reads all its non-buffer images exactly."""
        native_images = [
            (parameter.image, alias_sets[variable])
            for parameter, variable in zip(kernel.parameters, functions[kernel.name].parameters, strict=True)
            if parameter.image and parameter.image.storage is not ImageStorage.BUFFER
        ]
        return any(image.shape == "3d" for image, _ in native_images) and all(
            image.access is ImageAccess.READ
            and alias_set.has_only_parameters
            and all(map(is_storage_independent, alias_set.operations))
            for image, alias_set in native_images
        )

    return replace(
        plan,
        kernels=tuple(
            replace(kernel, has_buffer_specialization=can_specialize(kernel)) for kernel in plan.kernels
        ),
    )


def _is_3d_output_in_buffer(image: ImageParameter) -> bool:
    return (
        image.shape == "3d" and image.access is not ImageAccess.READ and image.storage is ImageStorage.BUFFER
    )
