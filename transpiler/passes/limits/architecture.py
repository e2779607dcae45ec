"""Rejects source code and polyfills that need 64-bit integers or little-endian byte order on a target without
them.
"""

import re
from collections.abc import Iterator
from operator import attrgetter

from ...model.options import Options
from ...rewrite.edits import Edits
from ...rewrite.polyfills import find_required_polyfills
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin
from ...syntax import tree
from ...syntax.lexer import tokenize
from ...targets.features import Feature
from ...targets.target import Target

_LONG_IDENTIFIER = re.compile(r"(convert_|as_|atomic_)?u?long\d*(_\w+)?")


def reject_long(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Report an error at the first use of a 64-bit integer.

    Before, with -t cl1.2 --without int64:
        kernel void k(global long *x) { *x += 1; }
    After:
        error[missing-feature]: this needs 64-bit integers (int64): --without int64
    """
    if use := min(_find_long_uses(analysis), key=attrgetter("first"), default=None):
        message = (
            f"this needs 64-bit integers (int64): {options.target.explain_missing_feature(Feature.INT64)}"
        )
        hint = "compute in int and uint; mul_hi gives the upper half of a product"
        edits.report_error(use, "missing-feature", message, hint)


def _find_long_uses(analysis: Analysis) -> Iterator[tree.Node]:
    """Yield the type specifiers and the non-constant operations that have a 64-bit integer type.

    A large literal that the compiler folds, as in -2147483648, does not count.
    """
    for node, type_ in analysis.types.items():
        value_type = type_.value if isinstance(type_, types.Atomic) else type_
        if types.get_element_type(value_type) not in (types.LONG, types.ULONG):
            continue
        callee = analysis.callees.get(node) if isinstance(node, tree.Call) else None
        is_vendor_call = isinstance(callee, Builtin) and callee.group == "vendor"
        is_computed = isinstance(node, (tree.Call, tree.Binary)) and analysis.evaluate_scalar(node) is None
        if isinstance(node, tree.TypeSpecifier) or (is_computed and not is_vendor_call):
            yield node


def reject_unsupported_polyfills(edits: Edits, target: Target) -> None:
    """Report an error if `edits` add code that needs 64-bit integers or a byte order that `target` lacks.

    This is called after each pass, as the bodies of polyfills are stubbed in later rounds.
    """
    if not edits.changes or (target.has(Feature.INT64) and not target.is_big_endian):
        return
    code = " ".join(piece.text for change in edits.changes.values() for piece in change.get_fragments())
    polyfills = [
        definition.text for definition in find_required_polyfills(code, edits.requests.polyfill_templates)
    ]
    token_index, lowering = min(edits.changes), f"lowering {edits.cause.name}"
    if target.is_big_endian and polyfills:
        message = f"{lowering} needs a little-endian device, and {target.name} is big-endian"
        edits.report_error(
            token_index, "missing-feature", message, "rewrite this use, or give it a fallback under #ifdef"
        )
    elif target.lacks(Feature.INT64) and any(map(_contains_long, (code, *polyfills))):
        message = f"{lowering} needs 64-bit integers (int64): {target.explain_missing_feature(Feature.INT64)}"
        edits.report_error(
            token_index, "missing-feature", message, "use types of 32 bits, such as float for double"
        )


def _contains_long(code: str) -> bool:
    """Return whether the text `code` names a 64-bit integer type or a conversion to one."""
    return any(_LONG_IDENTIFIER.fullmatch(token_text) for _, token_text in tokenize(code))
