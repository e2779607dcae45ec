"""A disjoint-set forest (union-find) whose sets carry data."""

from abc import ABC, abstractmethod
from typing import Self


class DisjointSet(ABC):
    """A node of the forest. Subclasses add the data of a set, which is valid only in its root."""

    _parent: Self | None = None

    @property
    @abstractmethod
    def merge_priority(self) -> int:
        """Of two roots that are merged, the one with the higher priority remains a root."""

    @abstractmethod
    def absorb_data(self, other: Self) -> None:
        """Add the data of `other`, a root that is being merged into this one."""

    def find_root(self) -> Self:
        """Return the representative of this node's set, halving the path to it."""
        node = self
        while node._parent is not None:
            node._parent = node._parent._parent or node._parent
            node = node._parent
        return node

    def merge(self, other: Self) -> None:
        """Merge this node's set with that of `other`. With equal priorities, this node's root remains."""
        root, child = self.find_root(), other.find_root()
        if root is child:
            return
        if child.merge_priority > root.merge_priority:
            root, child = child, root
        child._parent = root
        root.absorb_data(child)
