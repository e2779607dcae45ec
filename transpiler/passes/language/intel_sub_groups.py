"""Lowers Intel's sub-group extensions: block reads and writes, and shuffles between two sources.

    intel_sub_group_block_read2(p)    becomes    clport_block_read_global_uint2_of_16(p)

Each lane moves its own elements of a block, so block accesses need no communication.
"""

from ...rewrite.edits import Edits
from ...rewrite.polyfills import make_polyfill_template
from ...semantics.symbols import Builtin
from ...semantics.types import Pointer, Scalar, Vector
from ...syntax import tree
from ..support.type_constraints import constrain_type_macros
from .polyfills import Collective, replace_with_polyfill

TWO_SOURCE_SHUFFLES = ("intel_sub_group_shuffle_down", "intel_sub_group_shuffle_up")
_MAX_PIXEL_SIZE = 4
"""The size in bytes of the largest pixel that a block access supports."""


def lower_shuffle(
    edits: Edits, call: tree.Call, builtin: Builtin, sub_group_size: int, *, is_masked: bool
) -> None:
    """Replace the two-source shuffle `call` with a polyfill, which takes a predicate if `is_masked`."""
    type_ = builtin.type.result
    shuffle_name = f"clport_sub_group_shuffle_{type_}_of_{sub_group_size}"
    context = {"type": type_, "size": sub_group_size, **Collective("shuffle")._asdict()}
    edits.add_polyfills(
        make_polyfill_template("language/sub_group.cl.j2", name=shuffle_name, is_masked=False, **context)
    )
    name = f"clport_{builtin.name}_{type_}_of_{sub_group_size}" + "_if" * is_masked
    is_down = builtin.name.endswith("down")
    replace_with_polyfill(
        edits,
        call,
        "two_source_shuffle",
        name,
        shuffle=shuffle_name,
        is_down=is_down,
        is_masked=is_masked,
        **context,
    )


def lower_block_access(edits: Edits, call: tree.Call, builtin: Builtin, sub_group_size: int) -> None:
    """Replace the block read or write `call`, on a buffer or an image, with a polyfill."""
    verb = "read" if "read" in builtin.name else "write"
    type_ = builtin.type.result if verb == "read" else builtin.type.parameters[-1]
    assert isinstance(type_, (Scalar, Vector))
    block_type = edits.analysis.get_value_type(call.arguments[0])
    constrain_type_macros(edits, call.arguments[0])
    if isinstance(block_type, Pointer):
        name = "_".join(
            filter(None, ("clport_block", verb, block_type.space, f"{type_}_of_{sub_group_size}"))
        )
        replace_with_polyfill(
            edits,
            call,
            "buffer_block",
            name,
            verb=verb,
            type=type_,
            size=sub_group_size,
            space=block_type.space,
        )
    elif verb == "write" and type_.element.size < _MAX_PIXEL_SIZE:
        message = f"{builtin.name} may write parts of an image's pixels, which only Intel's devices can"
        edits.report_error(call, "missing-feature", message, "write blocks of uint, or write to a buffer")
    else:
        access = getattr(block_type, "access", "")
        edits.add_polyfills(make_polyfill_template("language/pixel_bits.cl.j2", access=access))
        name = f"clport_block_{verb}_{access}_{type_}_of_{sub_group_size}"
        replace_with_polyfill(
            edits, call, "image_block", name, verb=verb, type=type_, size=sub_group_size, access=access
        )
