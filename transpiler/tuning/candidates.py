"""Enumerates the translations of a file that the tuner times."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ..diagnostics import TranslationError
from ..model.options import ImageChoice
from ..model.plan import ImageAccess, ImageParameter, Kernel
from ..targets.features import Feature
from ..translation import Translation, translate_source

_MAX_INDIVIDUAL_IMAGES = 4
"""Each candidate costs a build, so only this many images of a kernel are also varied one at a time."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A translation with the image storage and filter choices that produced it."""

    images: Mapping[str, ImageChoice]
    filters_in_software: bool
    translation: Translation

    def get_kernel_key(self, kernel_name: str) -> tuple[Kernel, bool]:
        """Return a key that is equal for two candidates exactly if they lower `kernel_name` the same way."""
        kernel = next(kernel for kernel in self.translation.kernels if kernel.name == kernel_name)
        return kernel, self.filters_in_software

    def get_image_choices(self, kernel_name: str) -> dict[str, ImageChoice]:
        """Return the entries of `images` that belong to `kernel_name`."""
        return {key: choice for key, choice in self.images.items() if key.partition(".")[0] == kernel_name}


def build_candidate(
    default: Translation, images: Mapping[str, ImageChoice], *, filters_in_software: bool
) -> Candidate:
    """Translate the source of `default` again with the storage choices `images`, unless its options
    set them.
    """
    target = default.options.target
    if filters_in_software:
        target = target.exclude_features([Feature.LINEAR_FILTER], "it is faster in software")
    options = replace(default.options, target=target, images={**images, **default.options.images})
    translation = translate_source(default.path or default.original, options, name=default.name)
    return Candidate(images, filters_in_software, translation)


def list_candidates(default: Translation) -> list[Candidate]:
    """Return `default` and then each candidate with distinct text. Each applies one rule to all kernels."""
    distinct = {default.source: Candidate({}, False, default)}
    for filters_in_software in (False, True):
        for images in _list_distinct_choices(default.kernels):
            try:
                candidate = build_candidate(default, images, filters_in_software=filters_in_software)
            except TranslationError:
                continue
            distinct.setdefault(candidate.translation.source, candidate)
    return list(distinct.values())


def get_image_parameters(kernel: Kernel) -> dict[str, ImageParameter]:
    """Return the image parameters of `kernel` by their keys in `Options.images`."""
    return {
        f"{kernel.name}.{parameter.name}": parameter.image
        for parameter in kernel.parameters
        if parameter.image
    }


def _list_distinct_choices(kernels: tuple[Kernel, ...]) -> list[dict[str, ImageChoice]]:
    """Return the distinct assignments of storage to the images of `kernels`."""
    distinct = {
        tuple(rule.items()): rule
        for rule in _generate_choices([get_image_parameters(kernel) for kernel in kernels])
    }
    return list(distinct.values())


def _generate_choices(kernels: list[dict[str, ImageParameter]]) -> Iterator[dict[str, ImageChoice]]:
    """Yield storage assignments: buffers for subsets of the images, and slices for written 3D images."""
    all_images = {key: image for images in kernels for key, image in images.items()}
    read_keys = [key for key, image in all_images.items() if image.access is ImageAccess.READ]
    written_keys = [key for key in all_images if key not in read_keys]
    volume_keys = [key for key in written_keys if all_images[key].shape == "3d"]
    subsets = [[], list(all_images), read_keys, written_keys]
    for index in range(_MAX_INDIVIDUAL_IMAGES):
        selected = [key for images in kernels for key in list(images)[index : index + 1]]
        subsets += [selected, [key for key in all_images if key not in selected]]
    for subset in subsets:
        yield dict.fromkeys(subset, "buffer")
    for subset in ([], read_keys) if volume_keys else ():
        yield {**dict.fromkeys(subset, "buffer"), **dict.fromkeys(volume_keys, "slices")}
