"""Defines the variables of address-space inference: one for each `*` in a type, merged by unification."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, override

from ....semantics.types import Array, Atomic, Opaque, Pointer, Space, Type
from ....support.disjoint_set import DisjointSet
from ....syntax import tree
from ...support.pointers import is_generic_pointer, iter_pointer_types

TAGGED_POINTER = Opaque("clport_tagged_pointer")
"""The type that replaces a pointer whose address space is known only at run time."""


class Restriction(NamedTuple):
    """A construct at `node` that keeps a pointer from being tagged."""

    node: tree.Node
    reason: str


@dataclass(eq=False)
class SpaceVariable(DisjointSet):
    """A type variable for the address spaces that a pointer points to. Only the fields of a root are
    meaningful.
    """

    origins: dict[Space, tree.Node | None] = field(default_factory=dict)
    """Each address space that reaches the pointer, with the first expression that it comes from."""
    is_named: bool = False
    """Whether the pointer's type names its address space. Such a variable is never merged or changed."""
    restriction: Restriction | None = None
    is_shared: bool = False
    """Whether it belongs to a field or a program-scope variable, and so is common to all clones of a
    function.
    """
    fallback: Space | None = None
    """The address space to use instead of private if nothing constrains the variable."""

    @property
    @override
    def merge_priority(self) -> int:
        return bool(self.origins)

    @override
    def absorb_data(self, other: Self) -> None:
        self.origins = other.origins | self.origins
        self.restriction = self.restriction or other.restriction
        self.is_shared |= other.is_shared
        self.fallback = self.fallback or other.fallback

    @property
    def is_free(self) -> bool:
        """Whether each call of its function may bind it to a different address space."""
        root = self.find_root()
        return not root.origins and not root.is_shared

    def unify(self, other: SpaceVariable) -> None:
        """Give this variable and `other` each other's address spaces, unless their types name one."""
        if not (self.is_named or other.is_named):
            self.merge(other)
        elif not self.is_named:
            self.find_root().absorb_data(other)
        elif not other.is_named:
            other.find_root().absorb_data(self)

    def restrict_tagging(self, restriction: Restriction) -> None:
        """Record that `restriction` keeps this pointer from being tagged."""
        root = self.find_root()
        if not root.is_named:
            root.restriction = root.restriction or restriction

    def resolve_reaching_spaces(self, binding: Binding) -> SpaceSet:
        """Return the address spaces that reach this variable under `binding`, by default only private."""
        root = self.find_root()
        return tuple(sorted(root.origins)) or binding.get(root) or (root.fallback or Space.PRIVATE,)

    def resolve_space(self, binding: Binding) -> Space:
        """Return the address space of this variable under `binding`, which is generic if it needs a tag."""
        return get_common_space(self.resolve_reaching_spaces(binding))


SpaceSet = tuple[Space, ...]
"""Distinct named address spaces, in alphabetical order."""
SpaceVariables = tuple[SpaceVariable, ...]
"""The variables of one type, from the outermost pointer inwards."""
Binding = Mapping[SpaceVariable, SpaceSet]
"""The address spaces that one call assigns to the free variables of a function's signature."""


def get_common_space(spaces: SpaceSet) -> Space:
    """Return the only member of `spaces`, or the generic address space if there are several."""
    return spaces[0] if len(spaces) == 1 else Space.GENERIC


def create_named_variable(space: Space, origin: tree.Node | None) -> SpaceVariable:
    """Return the variable of a pointer at `origin` whose type names `space`."""
    return SpaceVariable({space: origin}, is_named=True)


def create_space_variables(
    type_: Type, origin: tree.Node | None, *, is_shared: bool = False
) -> SpaceVariables:
    """Return a new variable for each pointer in `type_`. That of a non-generic pointer is bound, with
    `origin`.
    """
    return tuple(
        SpaceVariable(is_shared=is_shared, fallback=_get_fallback_space(pointer))
        if is_generic_pointer(pointer)
        else create_named_variable(pointer.space, origin)
        for pointer in iter_pointer_types(type_)
    )


def substitute_spaces(type_: Type, spaces: Sequence[Space]) -> Type:
    """Return `type_` with its pointers pointing to `spaces`, from the outermost inwards. A pointer to the
    generic address space becomes a tagged pointer.
    """
    if isinstance(type_, Array):
        return replace(type_, element=substitute_spaces(type_.element, spaces))
    if isinstance(type_, Pointer) and spaces:
        if spaces[0] is Space.GENERIC:
            return TAGGED_POINTER
        return replace(type_, target=substitute_spaces(type_.target, spaces[1:]), space=spaces[0])
    return type_


def _get_fallback_space(pointer: Pointer) -> Space | None:
    """Return the global address space if `pointer` points to an atomic type, else None.

    No atomic function takes a private pointer, so even a function that is never called needs another space.
    """
    is_atomic = isinstance(pointer.target, Atomic) or pointer.target == Opaque("atomic_flag")
    return Space.GLOBAL if is_atomic else None
