"""Places variables in the implicit buffers that replace constant tables and program-scope variables."""

from ...semantics import types
from ...semantics.symbols import Variable

BUFFER_ALIGNMENT = 128
"""The alignment of `long16`, the widest type, which every buffer has."""

MAX_INITIAL_DATA_SIZE = 64 * 2**20
"""The most bytes of initial values that clport stores in a plan, or copies in a kernel."""


def get_required_alignment(variable: Variable) -> int:
    """Return the alignment that a compiler may assume for `variable` once it is accessed through a
    pointer.
    """
    return max(variable.alignment, variable.typedef_alignment or variable.type.alignment)


def compute_offset(variable: Variable, min_offset: int) -> int:
    """Return the offset of `variable` in a buffer whose first `min_offset` bytes are in use.

    It is aligned for the widest type that fits in `variable`. Compilers align arrays generously too, and
    programs rely on that when they read a `float[4]` as a `float4`.
    """
    size_alignment = min(1 << max(variable.type.size.bit_length() - 1, 0), BUFFER_ALIGNMENT)
    return types.round_up(min_offset, max(size_alignment, get_required_alignment(variable)))
