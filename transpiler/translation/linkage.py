"""Decides which file-scope names of different translation units denote the same entity.

A name with external linkage denotes one entity in all units, and a `static` one is its unit's own. Two type
declarations declare the same types if they and all declarations that they reach have the same tokens and
layouts. Tags are listed as "struct NAME".
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from ..semantics.analysis import Analysis
from ..semantics.symbols import Builtin, Function
from ..semantics.types import Record, Scalar, find_constituent_types, get_fixed_width_type
from ..syntax import tree


class LinkedUnit:
    """The file-scope names of one translation unit, with their declarations and references."""

    def __init__(self, analysis: Analysis, texts: Sequence[str]) -> None:
        """`texts` has the text to write for each token of `analysis`."""
        self.analysis, self.texts = analysis, texts
        self.external_names = _find_external_names(analysis)
        self.references = {item: dict(_find_references(analysis, item)) for item in analysis.root.items}
        """For each file-scope declaration, the name at each of its token indices."""
        self.declarations: dict[str, tree.Statement] = {}
        """The first declaration of each name without external linkage."""
        for item in analysis.root.items:
            for name in _find_file_scope_names(item):
                if name not in self.external_names:
                    self.declarations.setdefault(name, item)

    def describe_declaration(self, item: tree.Statement) -> Hashable:
        """Return a value that is equal for declarations with the same tokens and record layouts."""
        records = (self.analysis.types.get(node) for node in item.walk() if _is_type_definition(node))
        layouts = tuple(
            (record.size_and_alignment, tuple(field.offset for field in record.fields or ()))
            for record in records
            if isinstance(record, Record)
        )
        # A type that is defined in a variable's or function's declaration is never shared.
        is_private = not declares_only_types(item) and any(map(_is_type_definition, item.walk()))
        return item if is_private else (" ".join(self.texts[item.first : item.last + 1]), layouts)


class Linkage:
    """Identifies the entities that the names of `units` denote."""

    def __init__(self, units: Sequence[LinkedUnit]) -> None:
        self._tag_owners: dict[str, list[LinkedUnit]] = defaultdict(list)
        for unit in units:
            for name in (name for name in unit.declarations if name.startswith("struct ")):
                self._tag_owners[name].append(unit)
        self._descriptions: dict[tree.Statement, Hashable] = {}

    def find_owner(self, unit: LinkedUnit, name: str) -> LinkedUnit | None:
        """Return the unit that defines what `name` denotes in `unit`, or None if it is external or local.

        A tag that `unit` leaves incomplete belongs to the defining unit with which it shares the most
        external names.
        """
        if name in unit.declarations:
            return unit
        return max(
            self._tag_owners.get(name, ()),
            key=lambda owner: len(owner.external_names & unit.external_names),
            default=None,
        )

    def identify_declaration(self, unit: LinkedUnit, item: tree.Statement) -> Hashable:
        """Return a value that is equal for exactly those declarations which declare the same entities as
        `item` of `unit`.
        """
        if not declares_only_types(item):
            return item
        reached, seen = [(unit, item)], {item}
        for current_unit, current in reached:
            if current not in self._descriptions:
                self._descriptions[current] = current_unit.describe_declaration(current)
            for name in current_unit.references[current].values():
                owner = self.find_owner(current_unit, name)
                if owner and owner.declarations[name] not in seen:
                    seen.add(owner.declarations[name])
                    reached.append((owner, owner.declarations[name]))
        return self._descriptions[item], frozenset(self._descriptions[current] for current in seen)


def find_leaking_overloads(analyses: Sequence[Analysis]) -> dict[Function, Hashable]:
    """Return the overloads that could take another unit's call although that unit does not declare them.

    The declarations of one overload in different units map to equal values.
    """
    identities = {
        function: _identify_overload(function)
        for analysis in analyses
        for function in analysis.functions
        if function.is_overloadable and not function.is_kernel
    }
    overloads_by_name: dict[str, set[Hashable]] = defaultdict(set)
    for function, identity in identities.items():
        overloads_by_name[function.name].add(identity)
    leaking_names = set()
    for analysis in analyses:
        declared = {identities.get(function) for function in analysis.functions}
        called_names = overloads_by_name.keys() & {callee.name for callee in analysis.callees.values()}
        leaking_names |= {name for name in called_names if not overloads_by_name[name] <= declared}
    # An overload that no unit defines is a built-in.
    defined = {identity for function, identity in identities.items() if function.definition}
    return {
        function: identity
        for function, identity in identities.items()
        if function.name in leaking_names and identity in defined
    }


def _identify_overload(function: Function) -> Hashable:
    """Return the name and parameter types of `function`, or the function itself if it is a unit's own.

    Types that involve a record are left out, as units may name one record differently.
    """
    if not _has_external_linkage(function):
        return function
    return function.name, *(
        ""
        if any(isinstance(part, Record) for part in find_constituent_types(type_))
        else str(get_fixed_width_type(type_) if isinstance(type_, Scalar) else type_)
        for type_ in function.type.parameters
    )


def declares_only_types(item: tree.Statement) -> bool:
    return isinstance(item, tree.Declaration) and bool(
        item.specifiers.find_qualifier("typedef") or not item.declarators
    )


def _is_type_definition(node: tree.Node) -> bool:
    """Return whether `node` is a struct, union or enum specifier with a body."""
    match node:
        case tree.RecordSpecifier(members=tuple()) | tree.EnumSpecifier(enumerators=tuple()):
            return True
    return False


def _find_references(analysis: Analysis, item: tree.Statement) -> Iterator[tuple[int, str]]:
    """Yield the token index and name of each identifier in `item`, except fields, labels and called
    built-ins.
    """
    tokens = analysis.unit.tokens
    builtin_callees: set[tree.Node] = set()
    for node in item.walk():
        match node:
            case tree.Call() if isinstance(analysis.callees.get(node), Builtin):
                builtin_callees.add(tree.strip_parentheses(node.callee))
            case tree.Name(name=name) | tree.Enumerator(name=name) | tree.TypeSpecifier(word=name):
                if node not in builtin_callees:
                    yield node.first, name
            case tree.Declarator(name=name) if name and not _is_field(analysis, node):
                yield node.name_index, name
            case tree.RecordSpecifier(tag=tag) | tree.EnumSpecifier(tag=tag) if tag:
                indices = range(node.first, node.last + 1)
                yield next(index for index in indices if tokens[index].text == tag), f"struct {tag}"


def _find_external_names(analysis: Analysis) -> set[str]:
    """Return the names of the functions and variables of `analysis` that have external linkage."""
    static = {
        variable.name
        for variable in analysis.variables
        if not variable.function and variable.storage == "static"
    }
    shared = {
        variable.name
        for variable in analysis.variables
        if not variable.function or variable.storage == "extern"
    } - static
    return shared | {function.name for function in analysis.functions if _has_external_linkage(function)}


def _has_external_linkage(function: Function) -> bool:
    """Return whether other units can call `function`. A definition that is only `inline` is internal (C99
    6.7.4).
    """
    specifiers = [prototype.node.specifiers for prototype in function.prototypes]
    is_inline = all(
        specifier_list.find_qualifier("inline") and not specifier_list.find_qualifier("extern")
        for specifier_list in specifiers
    )
    is_internal = any(specifier_list.find_qualifier("static") for specifier_list in specifiers) or (
        is_inline and function.definition
    )
    return function.is_kernel or not is_internal


def _find_file_scope_names(item: tree.Statement) -> Iterator[str]:
    """Yield the names that `item` declares at file scope. A tag counts only where its members are defined."""
    if not isinstance(item, (tree.Declaration, tree.FunctionDefinition)):
        return
    for node in item.specifiers.walk():
        match node:
            case tree.Enumerator(name=name):
                yield name
            case tree.RecordSpecifier(tag=tag, members=tuple()) if tag:
                yield f"struct {tag}"
            case tree.EnumSpecifier(tag=tag, enumerators=tuple()) if tag:
                yield f"struct {tag}"
    for declaration in [item] if isinstance(item, tree.FunctionDefinition) else item.declarators:
        yield declaration.declarator.name


def _is_field(analysis: Analysis, declarator: tree.Declarator) -> bool:
    owners = (tree.RecordSpecifier, tree.Parameter, tree.Block)
    owner = next((node for node in analysis.iter_ancestors(declarator) if isinstance(node, owners)), None)
    return isinstance(owner, tree.RecordSpecifier)
