"""Provides the reporting and polyfill functions that the dialect passes share."""

from collections.abc import Hashable

from ...rewrite.edits import Edits, LoweringCause
from ...rewrite.polyfills import make_polyfill_template
from ...semantics.symbols import Builtin
from ...targets.target import Target


def set_nonstandard_cause(edits: Edits, name: str = "") -> None:
    """Attribute the following edits to the nonstandard construct `name`, by default the name of the pass."""
    edits.cause = LoweringCause(name or edits.cause.name, reason="only some compilers take it")


def set_missing_extension_cause(edits: Edits, builtin: Builtin, target: Target) -> None:
    """Attribute the following edits to the extension of `builtin`, which `target` lacks."""
    edits.cause = LoweringCause(builtin.extension, reason=f"{target.name} lacks it")


def is_extension_missing(builtin: Builtin, target: Target) -> bool:
    """Return whether `builtin` belongs to an extension that `target` lacks."""
    return bool(builtin.extension) and builtin.extension not in target.extensions


def request_polyfill(edits: Edits, template: str, name: str, **context: Hashable) -> str:
    """Instantiate `template` with `context` as a polyfill called `name`, and return `name`."""
    edits.add_polyfills(make_polyfill_template(f"dialects/{template}.cl.j2", name=name, **context))
    return name
