"""Instantiates the polyfill templates for images."""

from ...rewrite.polyfills import PolyfillTemplate, make_polyfill_template
from .shapes import ImageShape

SLICE_POLYFILLS = make_polyfill_template("images/slices.cl.j2")


def get_common_polyfills(
    *, defines_names: bool, tested_names: tuple[tuple[str, int], ...] = ()
) -> list[PolyfillTemplate]:
    """Return the polyfill templates for formats, samplers and buffer-backed images.

    A compiler without images may lack the `CLK_` constants. `defines_names` defines those of samplers, and
    `tested_names` gives the format constants to define for `#if` directives.
    """
    return [
        make_polyfill_template("images/formats.cl.j2"),
        make_polyfill_template("images/samplers.cl.j2", defines_names=defines_names),
        make_polyfill_template("images/buffer.cl.j2", tested_names=tested_names),
    ]


def get_access_polyfills(
    shape: ImageShape, suffix: str, *, native: bool = False, needs_sampler: bool = False
) -> PolyfillTemplate:
    """Return the polyfill template with the reads and writes of `shape` whose names end in `suffix`.

    With `native` the image stays native and only its sampler is emulated; `needs_sampler` says that the
    target has no read without a sampler. The half polyfills are in the float template.
    """
    return make_polyfill_template(
        "images/access.cl.j2",
        shape=shape,
        suffix="f" if suffix == "h" else suffix,
        native=native,
        needs_sampler=native and needs_sampler,
    )
