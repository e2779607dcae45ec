"""Builds a kernel's first launch, which needs no driver."""

from clport.verification.inference.kernels import SourceInfo
from clport.verification.inputs import descriptions, variations
from clport.verification.inputs.specs import LaunchBuilder
from clport.verification.reference.originals import Reference


def build_first_launch(translation, table=None, directory=None):
    """Return the traits of the only kernel of `translation`, and its first launch under the description
    `table`.
    """
    info = SourceInfo(Reference(translation)).analyze_kernel(*translation.kernels)
    (description,) = descriptions.parse_descriptions(table or {}, info.kernel, "k.cl", directory)
    builder = LaunchBuilder(info.kernel, info.traits, info.usage, description)
    return info.traits, builder.build_launch(next(variations.generate_initial_guesses(builder)))
