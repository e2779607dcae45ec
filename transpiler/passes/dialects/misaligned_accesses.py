"""Guards accesses through a cast to a more strictly aligned pointer, if their alignment cannot be proved.

A polyfill tests the address, and makes the original access if it is aligned. Where a call is impossible, the
access goes through a packed union, which a compiler loads and stores in chunks. A variable whose declared
alignment is merely too small gets the attribute `aligned`.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ...analysis.usage import Usage, classify_usage, find_store, get_consuming_node
from ...model.options import Options
from ...rewrite.edits import Edits, LoweringCause, TokenRange
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin, Variable
from ...semantics.types import Array, Pointer, Record, Scalar, Space, Type, Vector
from ...syntax import tree
from ..precision.updates import is_discarded
from ..precision.wrapping import remove_parentheses
from ..repairs.common import find_assignment_conversions, wrap_operand
from ..support.declarations import format_declaration
from ..support.pointers import get_struct_type, is_generic_pointer
from ..support.type_constraints import constrain_type_macros
from .alignment import AlignmentAnalysis, find_punned_pointee_types, is_polyfill
from .common import request_polyfill

_MAX_CHUNK_BYTES = 4
"""The size of `uint`, because not every device has `long`."""
_ASYNC_COPY_BUILTINS = ("async_work_group_copy", "async_work_group_strided_copy")
_TWO_RESULT_BUILTINS = ("fract", "frexp", "lgamma_r", "modf", "remquo", "sincos")


class _Access(NamedTuple):
    """A load or store whose address may be misaligned."""

    lvalue: tree.Expression
    """The lvalue that is read or written. `p->x` on a vector counts as an access to the whole vector."""
    pointer: Pointer
    """The type of its address."""
    chunk_bytes: int
    """The proved alignment of the address, up to `_MAX_CHUNK_BYTES`."""
    is_swizzle: bool = False

    @property
    def address(self) -> tree.Expression:
        """The expression that denotes the address after `_take_address` has edited it."""
        return self.lvalue.base if self.is_swizzle and isinstance(self.lvalue, tree.Member) else self.lvalue


def guard_misaligned_accesses(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Rewrite each access whose address may be misaligned, or raise the alignment of the variable
    accessed.

    Before, with -t cl1.2:
        kernel void k(global float4 *out, global float *row, int x) { *out = *(global float4 *)(row + x); }
    After:
        kernel void k(global float4 *out, global float *row, int x) {
            *out = clport_load_global_float4_by_4(row + x, 0);
        }
    """
    if not _has_widening_conversion(analysis):
        return
    edits.cause = LoweringCause(
        edits.cause.name, reason="a device may fault on an address that is not aligned"
    )
    functions = analysis.find_reachable_functions(analysis.kernels) or analysis.functions
    user_functions = {function for function in functions if not is_polyfill(function)}
    alignments, raised_alignments = AlignmentAnalysis(analysis), dict[Variable, int]()
    # Inner accesses come first, as an outer one may repeat their text.
    for node, pointer in sorted(_find_pointer_accesses(analysis), key=lambda use: use[0].last - use[0].first):
        type_ = analysis.get_value_type(pointer)
        if (
            not isinstance(type_, Pointer)
            or type_.target.alignment == 1
            or analysis.get_enclosing_function(node) not in user_functions
        ):
            continue
        proved, required = alignments.compute_alignment(pointer), type_.target.alignment
        if proved.bytes >= required:
            raised_alignments |= {
                variable: required
                for variable in proved.variables
                if required > raised_alignments.get(variable, variable.alignment)
            }
        elif isinstance(node, tree.Call) and analysis.callees[node].name in _TWO_RESULT_BUILTINS:
            _guard_second_result(edits, node, type_, proved.declared_bytes)
        elif isinstance(node, tree.Call):
            (
                _guard_async_copy
                if analysis.callees[node].name in _ASYNC_COPY_BUILTINS
                else _guard_vector_memory_call
            )(edits, node, type_)
        elif access := _match_misaligned_access(analysis, node, type_, proved.declared_bytes):
            constrain_type_macros(edits, access.lvalue)
            # A CPU accesses any address at full speed, so an alignment test would only slow it.
            (_access_through_packed_union if options.target.is_cpu else _guard_access)(edits, access)
    for variable, alignment in sorted(raised_alignments.items(), key=lambda item: item[0].declaration.first):
        assert variable.declarator
        edits.insert_after(variable.declarator, f" __attribute__((aligned({alignment})))")


def _has_widening_conversion(analysis: Analysis) -> bool:
    """Return whether the program converts a pointer to a more strictly aligned type, or has one in
    a union.
    """
    casts = [(cast.operand, analysis.types[cast]) for cast in analysis.get_nodes(tree.Cast)]
    initializers = [(value, part_type) for value, (_, part_type) in analysis.initialized_subobjects.items()]
    for value, target_type in (*casts, *initializers, *find_assignment_conversions(analysis)):
        if type(target_type) is Pointer and analysis.evaluate_scalar(value) != 0:
            source_type, function = analysis.get_value_type(value), analysis.get_enclosing_function(value)
            source_alignment = source_type.target.alignment if isinstance(source_type, Pointer) else 1
            if source_alignment < target_type.target.alignment and not (function and is_polyfill(function)):
                return True
    return bool(find_punned_pointee_types(analysis))


def _find_pointer_accesses(analysis: Analysis) -> Iterator[tuple[tree.Expression, tree.Expression]]:
    """Yield each expression that reads or writes through a pointer, with that pointer."""
    dereferences: list[tuple[tree.Expression, tree.Expression]] = []
    dereferences += ((node, node.operand) for node in analysis.get_nodes(tree.Unary) if node.operator == "*")
    dereferences += ((node, node.base) for node in analysis.get_nodes(tree.Member) if node.arrow)
    for subscript in analysis.get_nodes(tree.Index):
        dereferences += (
            (subscript, operand)
            for operand in (subscript.base, subscript.index)
            if type(analysis.types.get(operand)) is Pointer
        )
    for node, pointer in dereferences:
        if node in analysis.types and classify_usage(analysis, node) in (
            Usage.READ,
            Usage.WRITE,
            Usage.UPDATE,
        ):
            yield node, pointer
    for call, builtin in analysis.get_builtin_calls("vector-memory", "math"):
        if builtin.type.parameters and isinstance(builtin.type.parameters[-1], Pointer):
            yield call, call.arguments[-1]
    for call, builtin in analysis.get_builtin_calls("async-copy"):
        if builtin.name in _ASYNC_COPY_BUILTINS and builtin.type.parameters:
            yield from ((call, pointer) for pointer in call.arguments[:2])


def _match_misaligned_access(
    analysis: Analysis, node: tree.Expression, pointer: Pointer, known_alignment: int
) -> _Access | None:
    """Return the access to the member or element of `*pointer` that starts at `node`.

    Return None if the compiler assumes no more than `known_alignment` for it.
    """
    if isinstance(node, tree.Member) and isinstance(pointer.target, Vector):
        return _Access(node, pointer, min(known_alignment, _MAX_CHUNK_BYTES), is_swizzle=True)
    expected, object_type = pointer.target.alignment, pointer.target
    while True:
        if isinstance(node, tree.Member) and isinstance(object_type, Record):
            offset = object_type.fields_by_name[node.name].offset
        elif (
            isinstance(node, tree.Index)
            and isinstance(object_type, Array)
            and analysis.types[node.base] == object_type
        ):
            index = analysis.evaluate_scalar(node.index)
            offset = object_type.element.size * (1 if index is None else int(index))
        else:
            offset = 0
        expected, object_type = min(expected, offset & -offset or expected), analysis.types[node]
        user = get_consuming_node(analysis, node)
        if not (isinstance(object_type, (Record, Array)) and isinstance(user, (tree.Member, tree.Index))):
            break
        node = user
    lvalue_type = analysis.get_lvalue_type(node)
    return (
        _Access(node, lvalue_type.make_pointer(), min(known_alignment, _MAX_CHUNK_BYTES))
        if lvalue_type and expected > known_alignment
        else None
    )


def _guard_access(edits: Edits, access: _Access) -> None:
    """Replace `access` with a load or store polyfill, or with a packed union where a call is impossible."""
    analysis, type_ = edits.analysis, access.pointer.target
    store = find_store(analysis, access.lvalue)
    needs_chunks = isinstance(type_, (Scalar, Vector)) and type_.alignment > access.chunk_bytes
    if not (
        needs_chunks
        and _may_be_shared_memory(analysis, access.pointer)
        and _can_be_call(analysis, access, store)
    ):
        _access_through_packed_union(edits, access)
    elif store:
        _replace_store(edits, access, store)
    else:
        _rewrite_as_arguments(edits, access)
        edits.wrap(access.address, f"{_request_access_polyfill(edits, access, 'load')}(", ")")


def _may_be_shared_memory(analysis: Analysis, pointer: Pointer) -> bool:
    """Return whether `pointer` may point outside private memory.

    Testing the address of a private variable would keep it out of registers, where chunks cost nothing.
    """
    if pointer.space is Space.UNSPECIFIED:
        return any(map(is_generic_pointer, analysis.address_space_conversions.values()))
    return pointer.space is not Space.PRIVATE


def _can_be_call(analysis: Analysis, access: _Access, store: tree.Expression | None) -> bool:
    """Return whether `store` is None, or sets the whole value and any read of the old value can be
    duplicated.
    """
    if store is None:
        return True
    if get_consuming_node(analysis, access.lvalue) is not store or access.is_swizzle:
        return False
    if isinstance(store, tree.Assignment) and store.operator == "=":
        return True
    returns_old_value = isinstance(store, tree.Postfix) and not is_discarded(analysis, store)
    return not (returns_old_value or analysis.has_side_effects(access.lvalue))


def _replace_store(edits: Edits, access: _Access, store: tree.Expression) -> None:
    """Replace the assignment, increment or decrement `store` with a call of the store polyfill."""
    _rewrite_as_arguments(edits, access)
    target = store.get_children()[0]
    for span in (
        TokenRange(target.first, access.lvalue.first - 1),
        TokenRange(access.lvalue.last + 1, target.last),
    ):
        if span.first <= span.last:
            edits.remove(span)
    if isinstance(store, tree.Assignment) and store.operator == "=":
        edits.replace(target.last + 1, ",")
    else:
        old_value = f"{_request_access_polyfill(edits, access, 'load')}({edits.render_text(access.lvalue)})"
        if isinstance(store, tree.Assignment):
            edits.replace(target.last + 1, f", {old_value} {store.operator[:-1]}")
            wrap_operand(edits, store.value, "")
        else:
            assert isinstance(store, (tree.Unary, tree.Postfix))
            edits.remove(store.first if isinstance(store, tree.Unary) else store.last)
            edits.insert_after(target, f", {old_value} {store.operator[0]} ({access.pointer.target})1")
    edits.wrap(store, f"{_request_access_polyfill(edits, access, 'store')}(", ")")


def _access_through_packed_union(edits: Edits, access: _Access) -> None:
    """Rewrite `access` to go through a packed union whose alignment is `access.chunk_bytes`."""
    analysis, pointer = edits.analysis, access.pointer
    if isinstance(pointer.target, (Scalar, Vector)):
        packed_type = _request_packed_type(edits, access.pointer.target, access.chunk_bytes)
    else:
        # Polyfills precede the author's types, so this union is declared in place.
        member = format_declaration(edits, access.lvalue, pointer.target, "value")
        packed_type = f"union __attribute__((packed, aligned({access.chunk_bytes}))) {{ {member}; }}"
    _take_address(edits, access, is_argument=False)
    fields = (node for node in access.address.walk() if isinstance(node, tree.Member))
    if any(isinstance(get_struct_type(analysis, field), Record) for field in fields):
        name = "_".join(["clport", *str(replace(pointer, target=types.VOID)).split()[:-2], "address"])
        request_polyfill(edits, "address", name, pointer=replace(pointer, target=types.VOID))
        edits.wrap(access.address, f"{name}(", ")")
    edits.wrap(access.address, f"(({replace(pointer, target=types.Opaque(packed_type))})", ")->value")


def _rewrite_as_arguments(edits: Edits, access: _Access) -> None:
    """Rewrite the lvalue of `access` as a pointer and an index, so a compiler can hoist the test out of a
    loop.
    """
    lvalue = access.lvalue
    if isinstance(lvalue, tree.Index) and isinstance(edits.analysis.get_value_type(lvalue.base), Pointer):
        _remove_redundant_cast(edits, lvalue.base, access.pointer, is_argument=True)
        edits.replace(lvalue.base.last + 1, ", ")
        edits.remove(lvalue.last)
        if isinstance(lvalue.index, tree.Comma):
            edits.wrap(lvalue.index, "(", ")")
    else:
        _take_address(edits, access, is_argument=True)
        edits.insert_after(access.address, ", 0")


def _take_address(edits: Edits, access: _Access, *, is_argument: bool) -> None:
    """Rewrite the lvalue of `access` as its address."""
    lvalue = access.lvalue
    if access.is_swizzle:
        edits.replace(lvalue.last - 1, ".")
    elif isinstance(lvalue, tree.Unary):
        edits.remove(lvalue.first)
        _remove_redundant_cast(edits, lvalue.operand, access.pointer, is_argument=is_argument)
    else:
        edits.insert_before(lvalue, "&")


def _remove_redundant_cast(
    edits: Edits, pointer: tree.Expression, type_: Pointer, *, is_argument: bool
) -> None:
    """Remove the cast in `pointer` if it changes only the pointee type."""
    cast = tree.strip_parentheses(pointer)
    operand_type = edits.analysis.get_value_type(cast.operand) if isinstance(cast, tree.Cast) else None
    if (
        isinstance(cast, tree.Cast)
        and isinstance(operand_type, Pointer)
        and operand_type.space is type_.space
    ):
        if operand_type.const > type_.const or operand_type.volatile > type_.volatile:
            return
        edits.remove(TokenRange(cast.first, cast.operand.first - 1))
        if is_argument:
            remove_parentheses(edits, cast.operand if cast is pointer else pointer)


def _request_packed_type(edits: Edits, type_: Type, known_alignment: int) -> str:
    """Return the name of a packed union that holds `type_` at `known_alignment`."""
    chunk_type = types.get_integer_type(8 * min(known_alignment, type_.size), signed=False)
    return request_polyfill(
        edits, "packed_type", f"clport_{type_}_by_{chunk_type.size}", type=type_, chunk_type=chunk_type
    )


def _request_access_polyfill(edits: Edits, access: _Access, operation: str) -> str:
    """Return the name of the polyfill that does `operation`, "load" or "store", for `access`."""
    pointer = access.pointer
    qualifiers = " ".join(filter(None, (pointer.space, "volatile" * pointer.volatile)))
    name = "_".join(["clport", operation, *qualifiers.split(), f"{pointer.target}_by_{access.chunk_bytes}"])
    packed_type = _request_packed_type(edits, access.pointer.target, access.chunk_bytes)
    return request_polyfill(
        edits, operation, name, type=pointer.target, qualifiers=qualifiers, packed_type=packed_type
    )


def _guard_async_copy(edits: Edits, call: tree.Call, pointer: Pointer) -> None:
    """Replace a copy between global and local memory with a polyfill. The built-in rules reject other
    copies.
    """
    argument_types = map(edits.analysis.get_value_type, call.arguments[:2])
    spaces = [type_.space for type_ in argument_types if isinstance(type_, Pointer)]
    if sorted(spaces) == [Space.GLOBAL, Space.LOCAL]:
        function = edits.analysis.callees[call].name
        context = {
            "function": function,
            "type": pointer.target,
            "destination_space": spaces[0],
            "source_space": spaces[1],
        }
        name = f"clport_{function}_{pointer.target}_to_{spaces[0]}"
        edits.replace(call.callee, request_polyfill(edits, "misaligned_copy", name, **context))
        constrain_type_macros(edits, call.arguments[0])


def _guard_second_result(edits: Edits, call: tree.Call, pointer: Pointer, known_alignment: int) -> None:
    """Replace a call such as `sincos` with a polyfill that stores the second result in chunks."""
    builtin, chunk_bytes = edits.analysis.callees[call], min(known_alignment, _MAX_CHUNK_BYTES)
    result_type, operands = builtin.type.result, tuple(builtin.type.parameters[:-1])
    name = "_".join(filter(None, ("clport", builtin.name, pointer.space, f"{result_type}_by_{chunk_bytes}")))
    packed_type = _request_packed_type(edits, pointer.target, chunk_bytes)
    context = {"function": builtin.name, "value": result_type, "operands": operands, "space": pointer.space}
    edits.replace(
        call.callee,
        request_polyfill(
            edits, "second_result", name, type=pointer.target, packed_type=packed_type, **context
        ),
    )
    for argument in call.arguments:
        constrain_type_macros(edits, argument)


def _guard_vector_memory_call(edits: Edits, call: tree.Call, pointer: Pointer) -> None:
    """Replace a `vload` or `vstore` call, which needs the alignment of one component, with a polyfill."""
    builtin = edits.analysis.callees[call]
    assert isinstance(builtin, Builtin)
    is_load = builtin.name.startswith("vload")
    value_type: Type = builtin.type.result if is_load else builtin.type.parameters[0]
    name = "_".join(filter(None, ("clport", builtin.name, pointer.space, str(value_type))))
    context = {
        "function": builtin.name,
        "value": value_type,
        "element": pointer.target,
        "space": pointer.space,
    }
    edits.replace(call.callee, request_polyfill(edits, "vector_memory", name, **context))
    for argument in (call.arguments[0], call.arguments[-1])[is_load:]:
        constrain_type_macros(edits, argument)
