"""Caches parsed function bodies, so that a repeated body is copied instead of parsed.

Most bodies repeat: in the next round of lowering, and in the next file that includes the same header.
"""

import threading
from collections import deque
from collections.abc import Hashable
from typing import cast

from .. import tree

_PROBATION_PARSE_COUNT = 2
_MAX_NODES = 200_000
"""About 30 MB."""


CachedBody = list[tree.Node]
"""The nodes of a body as it was first parsed, in preorder."""


def copy_body(first: int, body: CachedBody) -> list[tree.Node]:
    """Return a copy of the nodes of `body`, shifted to start at token index `first`."""
    shift = first - body[0].first
    copies: tree.NodeCopies = {None: None}
    for node in reversed(body):
        copies[node] = node.copy_shifted(shift, copies)
    return cast("list[tree.Node]", [*copies.values()][:0:-1])


class BodyCache:
    """A segmented LRU cache, keyed by all that decides how a body parses. Entries that are not reused soon
    are evicted.
    """

    def __init__(self) -> None:
        self._probationary: deque[dict[Hashable, CachedBody]] = deque(maxlen=_PROBATION_PARSE_COUNT)
        self._protected: dict[Hashable, CachedBody] = {}
        """The entries that had a hit, with the most recently used last."""
        self._lock = threading.Lock()

    def find(self, key: Hashable) -> CachedBody | None:
        """Return the body for `key` and mark it as recently used, or return None."""
        with self._lock:
            for segment in (self._protected, *self._probationary):
                if body := segment.pop(key, None):
                    self._protected[key] = body
                    return body
        return None

    def add(self, bodies: dict[Hashable, CachedBody]) -> None:
        """Add the `bodies` of one parse, and evict the probationary entries of the oldest parse."""
        with self._lock:
            self._probationary.append(_evict_excess(bodies))
            _evict_excess(self._protected)

    def clear(self) -> None:
        with self._lock:
            self._probationary.clear()
            self._protected.clear()


def _evict_excess(bodies: dict[Hashable, CachedBody]) -> dict[Hashable, CachedBody]:
    """Remove the oldest of `bodies` until at most `_MAX_NODES` nodes remain, and return `bodies`."""
    excess = sum(map(len, bodies.values())) - _MAX_NODES
    for key in list(bodies) if excess > 0 else ():
        if excess > 0:
            excess -= len(bodies.pop(key))
    return bodies


BODY_CACHE = BodyCache()
