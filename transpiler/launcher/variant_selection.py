"""Select the variant of a source that matches a string of build options."""

from collections.abc import Sequence

from ..model.variants import Variant, Weight, index_options_by_name
from .build_options import BuildOptions
from .driver import create_logic_error


def select_variant(variants: Sequence[Variant], options: str) -> Variant:
    """Return the first of `variants` whose options differ least from `options`.

    Raises `pyopencl.LogicError` if no variant is valid under `options`.
    """
    parsed = BuildOptions.parse(options)
    flags = [*parsed.flags, *[f"-cl-std={parsed.std}"] * bool(parsed.std)]
    option_values = index_options_by_name(parsed.defines, parsed.undefines, flags)
    closest = min(variants, key=lambda variant: variant.compute_distance(option_values))
    if closest.compute_distance(option_values) >= Weight.REQUIRED:
        message = f'no variant fits these options; translate it again with --variant="{options}". It has:'
        message += "".join(f'\n  "{variant.options}"' for variant in variants)
        raise create_logic_error("clBuildProgram", "INVALID_BUILD_OPTIONS", message)
    return closest


def assemble_variant_source(variant: Variant, shared_text: str) -> str:
    """Return the source of `variant`, assembled from `shared_text`, which holds the lines of all variants."""
    lines = shared_text.split("\n")
    return "".join(
        f"{line}\n" for first, count in variant.line_ranges for line in lines[first : first + count]
    )
