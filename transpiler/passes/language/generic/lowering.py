"""Gives every generic pointer a named address space or a tag, and clones functions that are called with
several combinations.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ....diagnostics import Note, Severity
from ....model.options import Options
from ....rewrite.edits import Edits
from ....rewrite.polyfills import make_polyfill_template
from ....semantics.analysis import Analysis
from ....semantics.symbols import Function
from ....semantics.types import Array, Pointer, Space
from ....syntax import tree
from ...support.declarations import split_declaration
from ...support.names import NameGenerator
from ...support.pointers import has_implicit_generic_pointers, is_generic_pointer, iter_pointer_types
from .inference import Conflict, ScopeConstraints, SpaceInference
from .qualifiers import (
    MissingQualifiers,
    QualifierWriter,
    find_conflicting_declarations,
    find_missing_qualifiers,
)
from .queries import fold_space_test
from .restrictions import find_unresolvable_conflicts
from .reuse import split_reused_pointers
from .tagging import TaggedPointerRewriter
from .variables import Binding, Restriction, SpaceSet, get_common_space

_POINTER_PAIR_OPERATORS = frozenset(("==", "!=", "<", "<=", ">", ">=", "-"))


@dataclass(eq=False)
class _Instance:
    """A function under one binding of its signature, or the program scope if `function` is None."""

    function: Function | None
    scope: ScopeConstraints
    binding: Binding
    missing_qualifiers: list[MissingQualifiers]
    name: str = ""


_Instances = dict[Function | None, dict[tuple[SpaceSet, ...], _Instance]]


def name_address_spaces(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Infer the address space of each generic pointer and write it into the source, or report an error.

    Before, with -t cl1.2:
        float first(const float *v) { return v[0]; }
        kernel void k(global float *x, local float *t) { *x = first(x) + first(t); }
    After:
        float first_global(global const float *v) { return v[0]; }
        float first_local(local const float *v) { return v[0]; }
        kernel void k(global float *x, local float *t) { *x = first_global(x) + first_local(t); }
    """
    is_generic_language = (options.std or 200) >= 200
    if not (
        any(_scan_generic_uses(analysis)) or (is_generic_language and has_implicit_generic_pointers(analysis))
    ):
        return
    inference = SpaceInference(analysis)
    if inference.conflicts:
        split_reused_pointers(edits)
        if edits:
            return
    for conflict, restriction in find_unresolvable_conflicts(inference):
        _report_conflict(edits, conflict, restriction)
    for cast in inference.untraceable_casts if is_generic_language else ():
        message = "cannot infer the address space of the pointer that this cast produces"
        edits.report_error(
            cast, "unknown-address-space", message, "write global, local or private in the cast"
        )
    if edits.requests.diagnostics:
        return
    instances = _instantiate_functions(inference)
    if declarations := dict.fromkeys(_find_declarations_to_split(instances)):
        for declaration in declarations:
            split_declaration(edits, declaration)
        return
    names = NameGenerator(analysis)
    for function, clones in instances.items():
        if function:
            _name_clones(function, clones, names)
    writer = QualifierWriter(edits, names)
    for clones in instances.values():
        for index, instance in enumerate(clones.values()):
            instance_edits = _InstanceEdits(edits, instance.function if index else None)
            _rewrite_instance(instance, instances, writer, instance_edits)
            _rewrite_expressions(instance, instance_edits, names, has_tags=bool(inference.conflicts))


def _scan_generic_uses(analysis: Analysis) -> Iterator[bool]:
    """Yield, for each candidate construct, whether it needs the generic address space, which a 1.x compiler
    rejects.
    """
    for node, target in analysis.address_space_conversions.items():
        yield is_generic_pointer(target) or any(
            map(is_generic_pointer, iter_pointer_types(analysis.get_value_type(node)))
        )
    yield from (True for _ in analysis.find_nodes_starting_with(tree.Qualifier, ["generic", "__generic"]))
    for call, builtin in analysis.get_builtin_calls("address-space", "c11-atomic", "atomic"):
        yield builtin.group == "address-space" or any(
            map(is_generic_pointer, iter_pointer_types(analysis.get_value_type(call.arguments[0])))
        )
    for node in analysis.get_nodes(tree.Binary):
        if node.operator in _POINTER_PAIR_OPERATORS and isinstance(
            analysis.types.get(node.left), (Pointer, Array)
        ):
            left, right = analysis.get_value_type(node.left), analysis.get_value_type(node.right)
            yield (
                isinstance(left, Pointer)
                and isinstance(right, Pointer)
                and (is_generic_pointer(left) or is_generic_pointer(right))
                and (left.space or Space.PRIVATE) is not (right.space or Space.PRIVATE)
            )


def _report_conflict(edits: Edits, conflict: Conflict, restriction: Restriction) -> None:
    """Report `conflict` as an error, with notes at the origin of each address space and at `restriction`."""
    analysis, (first_space, second_space) = edits.analysis, conflict.origins
    error = analysis.create_diagnostic(
        conflict.node,
        Severity.ERROR,
        "mixed-address-spaces",
        f"one pointer may point to {first_space} or to {second_space} memory here, "
        f"and it cannot have a run-time tag because {restriction.reason}",
        "use a variable, a field or a call for each address space",
    )
    notes = [
        Note(analysis.get_location(origin), f"the {space} pointer comes from here")
        for space, origin in conflict.origins.items()
        if origin
    ]
    if restriction.node is not conflict.node:
        notes.append(Note(analysis.get_location(restriction.node), "this requires one address space"))
    edits.add_diagnostic(replace(error, notes=(*error.notes, *notes)))


def _instantiate_functions(inference: SpaceInference) -> _Instances:
    """Return an instance of each function for each binding that its callers give it.

    Callers are processed first, so a function that has no binding by then is never called. It gets one
    default instance.
    """
    bindings: dict[Function | None, dict[tuple[SpaceSet, ...], Binding]] = {
        function: {} for function in inference.scopes
    }
    instances: _Instances = {}
    for function, scope in reversed(inference.scopes.items()):
        clones = instances[function] = {}
        for key, binding in (bindings[function] or {(): {}}).items():
            missing_qualifiers = [
                find_missing_qualifiers(inference.analysis, site, binding) for site in scope.sites
            ]
            clones[key] = _Instance(function, scope, binding, missing_qualifiers)
            for call, copies in scope.calls.items():
                callee = inference.analysis.callees[call]
                assert isinstance(callee, Function)
                callee_binding = {
                    variable: copy.resolve_reaching_spaces(binding) for variable, copy in copies.items()
                }
                bindings[callee].setdefault(tuple(callee_binding.values()), callee_binding)
    return instances


def _find_declarations_to_split(instances: _Instances) -> Iterator[tree.Declaration]:
    """Yield the declarations whose declarators do not all change in the same way."""
    for function, clones in instances.items():
        for instance in clones.values():
            yield from find_conflicting_declarations(instance.missing_qualifiers)
        for prototype in function.prototypes if function and len(clones) > 1 else ():
            if isinstance(prototype.node, tree.Declaration) and len(prototype.node.declarators) > 1:
                yield prototype.node


def _name_clones(
    function: Function, clones: dict[tuple[SpaceSet, ...], _Instance], names: NameGenerator
) -> None:
    """Name each of the `clones` of `function` after its address spaces.

    A function with one instance keeps its name, unless it could now be confused with another overload.
    """
    for spaces, instance in clones.items():
        is_renamed = spaces and (len(clones) > 1 or function.is_overloadable)
        instance.name = (
            names.generate_name("_".join([function.name, *map(get_common_space, spaces)]))
            if is_renamed
            else function.name
        )


class _InstanceEdits:
    """The edits of one instance: on the original text for the first instance, and on copies for a clone."""

    def __init__(self, edits: Edits, cloned_function: Function | None) -> None:
        self._edits = edits
        self._copies = (
            {
                prototype.node: edits.duplicate_declaration(prototype.node)
                for prototype in cloned_function.prototypes
            }
            if cloned_function
            else {}
        )

    @property
    def analysis(self) -> Analysis:
        return self._edits.analysis

    def get_edits(self, node: tree.Node) -> Edits:
        """Return the edits of the copy that contains `node`, or else those of the original text."""
        enclosing_copies = (
            copy for original, copy in self._copies.items() if original.first <= node.first <= original.last
        )
        return next(enclosing_copies, self._edits)


def _rewrite_instance(
    instance: _Instance, instances: _Instances, writer: QualifierWriter, instance_edits: _InstanceEdits
) -> None:
    """Write the name, address spaces and callees of `instance` into its text."""
    analysis, function = instance_edits.analysis, instance.function
    for qualifier in analysis.get_nodes(tree.Qualifier):
        if qualifier.word == "generic" and qualifier.first not in instance_edits.get_edits(qualifier).changes:
            instance_edits.get_edits(qualifier).remove(qualifier)
    for prototype in function.prototypes if function and instance.name != function.name else ():
        instance_edits.get_edits(prototype.node).replace(prototype.declarator.name_index, instance.name)
    for lvalue, variable in instance.scope.stores.items():
        if variable.resolve_space(instance.binding) is Space.CONSTANT:
            message = "this writes through a pointer that is given constant memory"
            instance_edits.get_edits(lvalue).report_error(lvalue, "not-assignable", message, "pass it a copy")
    for missing in instance.missing_qualifiers:
        writer.insert_qualifiers(instance_edits.get_edits(missing.site.owner), missing)
    for call, copies in instance.scope.calls.items():
        callee = analysis.callees[call]
        assert isinstance(callee, Function)
        callee_instance = instances[callee].get(
            tuple(copy.resolve_reaching_spaces(instance.binding) for copy in copies.values())
        )
        if callee_instance and callee_instance.name != callee.name:
            instance_edits.get_edits(call).replace(call.callee, callee_instance.name)


def _rewrite_expressions(
    instance: _Instance, instance_edits: _InstanceEdits, names: NameGenerator, *, has_tags: bool
) -> None:
    """Fold the address space tests of `instance`. If the program `has_tags`, also lower the operations on
    tagged pointers.
    """
    if has_tags and instance.function and instance.function.definition:
        edits = instance_edits.get_edits(instance.function.definition)
        edits.add_polyfills(make_polyfill_template("language/tagged_pointer.cl.j2"))
        TaggedPointerRewriter(
            edits, instance.function, instance.scope, instance.binding, names
        ).rewrite_body()
        return
    # Fold inner tests first, as an outer one may replace all that it contains.
    for test in sorted(instance.scope.tests, key=lambda node: node.last - node.first):
        fold_space_test(
            instance_edits.get_edits(test), test, instance.scope.operand_variables, instance.binding
        )
