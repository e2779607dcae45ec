"""Tracks the maximum field alignment that `#pragma pack` sets."""

from bisect import bisect_right
from collections.abc import Iterable

from ..syntax.unit import Pragma

_LIMITS = {"0": None} | {str(limit): limit for limit in (1, 2, 4, 8, 16)}


class PackPragmas:
    """The state of `#pragma pack` at each token of a translation unit."""

    def __init__(self, pragmas: Iterable[Pragma]) -> None:
        self._positions: list[int] = []
        self._limits: list[int | None] = [None]
        self._saved_limits: list[tuple[str, int | None]] = []
        """The label, which may be empty, and the limit of each `push` that has not been popped."""
        for pragma in pragmas:
            if pragma.words[:2] == ("pack", "("):
                self._positions.append(pragma.position)
                self._limits.append(self._apply_arguments(pragma.words[2:-1:2], self._limits[-1]))

    def _apply_arguments(self, arguments: tuple[str, ...], limit: int | None) -> int | None:
        """Return the limit after `#pragma pack(arguments)`, given the `limit` before it."""
        if not arguments:
            return None
        if arguments[-1].isdigit() and arguments[-1] not in _LIMITS:
            return limit  # Compilers ignore the whole pragma.
        label = next(filter(str.isidentifier, arguments[1:]), "")
        if arguments[0] == "push":
            self._saved_limits.append((label, limit))
        elif arguments[0] == "pop":
            for index, (saved_label, saved_limit) in reversed(list(enumerate(self._saved_limits))):
                if label in ("", saved_label):
                    limit = saved_limit
                    del self._saved_limits[index:]
                    break
        return _LIMITS.get(arguments[-1], limit)

    def get_max_alignment(self, token_index: int) -> int | None:
        """Return the maximum field alignment in effect at `token_index`, or None if there is no limit."""
        return self._limits[bisect_right(self._positions, token_index)]
