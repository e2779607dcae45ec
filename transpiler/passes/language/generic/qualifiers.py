"""Writes inferred address spaces into declarations and casts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ....rewrite.edits import Edits, TokenRange
from ....semantics.analysis import Analysis
from ....semantics.symbols import Typedef
from ....semantics.types import Space
from ....syntax import tree
from ...support.declarations import format_declaration
from ...support.names import NameGenerator
from ...support.pointers import is_generic_pointer, iter_pointer_types
from .inference import TypeSite
from .variables import TAGGED_POINTER, Binding, substitute_spaces

_LEADING_SPECIFIERS = ("static", "extern", "inline")


class MissingQualifiers(NamedTuple):
    """The address space qualifiers to add to one type in the source. The private address space needs none."""

    site: TypeSite
    pointer_levels: dict[tree.PointerLevel, Space]
    """The qualifier to insert after each `*`. In `float **p`, what `p` points to is qualified after the first
    `*`.
    """
    specifiers: tuple[Space, ...]
    """The qualifier for the specifiers, followed by those inside their typedef. It is empty if none is
    missing.
    """
    tagged_derivations: tuple[tree.Node, ...] | None = None
    """If the declarator spells a pointer that needs a tag, its derivation and those of its pointee."""


def find_missing_qualifiers(analysis: Analysis, site: TypeSite, binding: Binding) -> MissingQualifiers:
    """Return the address space qualifiers that `site` needs under `binding`."""
    derivations = site.declarator.derivations if site.declarator else ()
    pointer_levels = [derivation for derivation in derivations if isinstance(derivation, tree.PointerLevel)]
    spaces: list[Space] = [
        space
        if is_generic_pointer(pointer) and (space := variable.resolve_space(binding)) is not Space.PRIVATE
        else Space.UNSPECIFIED
        for pointer, variable in zip(iter_pointer_types(site.type), site.space_variables, strict=True)
    ]
    # A qualifier after the `*` next to the name applies to the variable itself, unless that is a decayed
    # array.
    if len(spaces) == len(pointer_levels) + len(
        list(iter_pointer_types(analysis.types[site.owner.specifiers]))
    ):
        spaces.insert(0, Space.UNSPECIFIED)
    tagged_derivations = None
    if Space.GENERIC in spaces[: len(pointer_levels) + 1]:
        depth = spaces.index(Space.GENERIC)
        tagged_derivations = derivations[derivations.index(pointer_levels[depth - 1]) if depth else 0 :]
        del spaces[depth:]
    specifier_spaces = tuple(spaces[len(pointer_levels) :])
    level_spaces = {
        level: level_space for level, level_space in zip(pointer_levels, spaces, strict=False) if level_space
    }
    return MissingQualifiers(
        site, level_spaces, specifier_spaces if any(specifier_spaces) else (), tagged_derivations
    )


def find_conflicting_declarations(
    missing_qualifiers: Iterable[MissingQualifiers],
) -> Iterator[tree.Declaration]:
    """Return the declarations whose declarators need different specifiers."""
    required_specifiers: dict[tree.Declaration, list[tuple[Space, ...]]] = defaultdict(list)
    for missing in missing_qualifiers:
        owner = missing.site.owner
        if isinstance(owner, tree.Declaration) and missing.tagged_derivations is not None:
            # The qualifiers after its `*` join the specifiers, so a tagged pointer is declared alone.
            required_specifiers[owner] = [(Space.GENERIC,)]
        elif isinstance(owner, tree.Declaration) and missing.specifiers:
            required_specifiers[owner].append(missing.specifiers)
    return (
        node
        for node, specifiers in required_specifiers.items()
        if specifiers.count(specifiers[0]) < len(node.declarators)
    )


class QualifierWriter:
    """Inserts address space qualifiers. A pointer typedef gets a variant for each address space that it is
    used with.
    """

    def __init__(self, edits: Edits, names: NameGenerator) -> None:
        self._edits, self._analysis, self._names = edits, edits.analysis, names
        self._typedef_variants: dict[tuple[Edits, Typedef, tuple[Space, ...]], str] = {}
        self._edited_specifiers: set[tuple[Edits, tree.Specifiers]] = set()

    def insert_qualifiers(self, edits: Edits, missing: MissingQualifiers) -> None:
        """Record the edits in `edits` that add the `missing` qualifiers."""
        for level, space in missing.pointer_levels.items():
            edits.insert_after(level.first, f"{space} ")
        if missing.tagged_derivations is not None:
            _write_tagged_type(edits, missing.site, missing.tagged_derivations)
        specifiers = missing.site.owner.specifiers
        if not missing.specifiers or (edits, specifiers) in self._edited_specifiers:
            return
        self._edited_specifiers.add((edits, specifiers))
        outer, *inner = missing.specifiers
        if outer and (generic := specifiers.find_qualifier("generic")):
            edits.replace(generic, outer)
        elif outer:
            edits.insert_before(next(filter(_is_type_start, specifiers.parts), specifiers), f"{outer} ")
        for part in specifiers.parts if any(inner) else ():
            if isinstance(typedef := self._analysis.symbols.get(part), Typedef):
                edits.replace(part, self._get_typedef_variant(edits, typedef, tuple(inner)))

    def _get_typedef_variant(self, edits: Edits, typedef: Typedef, spaces: tuple[Space, ...]) -> str:
        """Return the name of a variant of `typedef` whose pointers point to `spaces`, and declare it on first
        use.
        """
        assert typedef.declaration
        edits = edits if self._analysis.get_enclosing_function(typedef.declaration) else self._edits
        key = (edits, typedef, spaces)
        if key not in self._typedef_variants:
            name = self._typedef_variants[key] = self._names.generate_name(
                "_".join([typedef.name, *filter(None, spaces)])
            )
            type_, space, const, volatile = typedef.qualified
            declared_spaces = (
                Space.UNSPECIFIED if is_generic_pointer(pointer) else pointer.space
                for pointer in iter_pointer_types(type_)
            )
            type_ = substitute_spaces(
                type_,
                [inferred or existing for inferred, existing in zip(spaces, declared_spaces, strict=True)],
            )
            existing = " ".join(filter(None, (space, "const" * const, "volatile" * volatile)))
            edits.insert_after(
                typedef.declaration,
                f" typedef {format_declaration(edits, typedef.declaration, type_, name, existing)};",
            )
        return self._typedef_variants[key]


def _write_tagged_type(edits: Edits, site: TypeSite, derivations: tuple[tree.Node, ...]) -> None:
    """Replace the type in the specifiers of `site`, and its `derivations`, with the tagged pointer type."""
    first_part, *other_parts = filter(_is_type_start, site.owner.specifiers.parts)
    edits.replace(first_part, f"{TAGGED_POINTER}")
    for node in (*other_parts, *derivations[1:]):
        edits.remove(node)
    match derivations:
        case (tree.PointerLevel(qualifiers=qualifiers) as level, *_):
            # The other qualifiers after the `*` apply to the tagged pointer.
            edits.remove(level.first)
            for qualifier in qualifiers:
                if isinstance(qualifier, tree.Qualifier) and qualifier.word == "restrict":
                    edits.remove(qualifier)
            texts = edits.analysis.unit.token_texts
            if (texts[level.first - 1], texts[level.last + 1]) == ("(", ")"):
                edits.remove(TokenRange(level.first - 1, level.last + 1))
        case (array_suffix, *_):
            edits.remove(array_suffix)


def _is_type_start(part: tree.Node) -> bool:
    """Return whether an address space qualifier can go before the specifier `part`."""
    is_leading = isinstance(part, tree.Qualifier) and part.word in _LEADING_SPECIFIERS
    return not (is_leading or isinstance(part, tree.Attribute))
