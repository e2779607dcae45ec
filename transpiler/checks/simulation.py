"""Interprets one work-item's integer arithmetic to find which local memory it accesses between which
barriers.

Only IDs, sizes and values computed from them are known; buffer contents are not. Integer arguments are
assumed to equal the work-group width, data-dependent conditions and indices are guessed, and loops are
truncated. The result is therefore a sample of the possible accesses.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from math import prod
from typing import NamedTuple

from ..analysis.control_flow import BasicBlock, build_cfg
from ..analysis.dependencies import iter_backward_slice
from ..analysis.memoization import cached_analysis
from ..analysis.memory import MemoryAccess, find_memory_accesses
from ..analysis.uniformity import compute_optimistic_uniformity
from ..analysis.usage import find_variable_stores
from ..semantics import types
from ..semantics.analysis import Analysis
from ..semantics.constants import apply_integer_operator, convert_integer
from ..semantics.swizzles import parse_swizzle
from ..semantics.symbols import Builtin, Function, Variable
from ..semantics.types import Array, Pointer, Record, Scalar, Space, Type, Vector
from ..syntax import tree

Coordinates = tuple[int, ...]

_MAX_STEPS = 8000
_MAX_ITERATIONS = (10, 5, 3, 2)
"""The iteration limit of a loop, indexed by its nesting depth."""
_LOOPS = (tree.For, tree.While, tree.DoWhile)
_CLK_LOCAL_MEM_FENCE = 1
_INTEGER_BUILTINS: dict[str, Callable[..., int]] = {
    "min": min,
    "max": max,
    "abs": abs,
    "mul24": lambda a, b: a * b,
    "mad24": lambda a, b, c: a * b + c,
    "clamp": lambda a, low, high: min(max(a, low), high),
}


class Address(NamedTuple):
    variable: Variable
    space: Space
    offset: int | None = 0

    def add_offset(self, byte_count: int | None) -> "Address":
        """Return this address advanced by `byte_count`. The offset is unknown (None) if either operand is."""
        return self._replace(
            offset=None if byte_count is None or self.offset is None else self.offset + byte_count
        )


_Value = int | Address | list["_Value"] | None
"""A simulated value. A list holds the components of a vector, and None is an unknown value."""


class MemoryAccessEvent(NamedTuple):
    """One simulated access to local memory."""

    access: MemoryAccess
    variable: Variable
    byte_range: range
    """The accessed bytes of `variable`."""
    barrier_count: int
    """The number of barriers that the work-item had passed."""


class _StepLimitError(Exception):
    pass


def simulate_local_accesses(
    analysis: Analysis, kernel: Function, group_size: Coordinates, local_id: Coordinates
) -> list[MemoryAccessEvent]:
    """Return the local memory accesses of the work-item `local_id`, in the first of two work-groups of
    `group_size`.
    """
    interpreter = _Interpreter(analysis, group_size, local_id)
    arguments = [
        Address(parameter, parameter.type.space)
        if isinstance(parameter.type, Pointer)
        else _convert_value(max(group_size), parameter.type)
        for parameter in kernel.parameters
    ]
    with suppress(_StepLimitError):
        interpreter.call_function(kernel, arguments)
    return interpreter.events


@cached_analysis
def _index_local_accesses(analysis: Analysis, function: Function) -> dict[tree.Node, MemoryAccess]:
    """Return the accesses of `function` that may be to local memory, keyed by their step."""
    return {
        access.step: access
        for access in find_memory_accesses(analysis, function)
        if access.space in (Space.LOCAL, Space.UNSPECIFIED, Space.GENERIC)
        if not (
            access.builtin and access.builtin.group == "sub-group"
        )  # Each lane has its own part of a block.
    }


@cached_analysis
def _depends_on_kernel_argument(analysis: Analysis, condition: tree.Expression) -> bool:
    variables = (
        analysis.get_variable(node)
        for node in iter_backward_slice(analysis, condition)
        if isinstance(node, tree.Name)
    )
    return any(
        variable and variable.is_parameter and variable.function in analysis.kernels for variable in variables
    )


@cached_analysis
def _is_loaded_index(analysis: Analysis, index: tree.Expression) -> bool:
    """Return whether `index` is a varying value loaded from global memory, at most cast, masked or
    clamped.
    """
    match node := tree.strip_parentheses(index):
        case tree.Cast(operand=inner) | tree.Binary(operator="&" | "%" | ">>", left=inner):
            return _is_loaded_index(analysis, inner)
        case tree.Call(arguments=[inner, *_]) if analysis.callees[node].name in ("min", "clamp"):
            return _is_loaded_index(analysis, inner)
        case tree.Name() if (
            (variable := analysis.get_variable(node))
            and variable.initializer
            and not find_variable_stores(analysis, variable)
        ):
            return variable.initializer.last < node.first and _is_loaded_index(analysis, variable.initializer)
    lvalue = analysis.get_lvalue_type(node)
    return bool(
        lvalue and lvalue.space is Space.GLOBAL and compute_optimistic_uniformity(analysis).is_varying(node)
    )


class _Interpreter:
    def __init__(self, analysis: Analysis, group_size: Coordinates, local_id: Coordinates) -> None:
        self._analysis = analysis
        self.events: list[MemoryAccessEvent] = []
        self._values: dict[tree.Node | None, _Value] = defaultdict(lambda: None)
        self._lvalue_addresses: dict[tree.Node, Address | None] = {}
        self._private: dict[Variable, dict[int | None, _Value]] = defaultdict(dict)
        self._barrier_count = self._step_count = 0
        self._barriers_before: dict[BasicBlock, int] = {}
        self._active_functions: set[Function] = set()
        self._linear_id = local_id[0] + group_size[0] * (local_id[1] + group_size[1] * local_id[2])
        self._dimension_queries = {
            **dict.fromkeys(("get_local_id", "get_global_id"), local_id),
            **dict.fromkeys(("get_local_size", "get_enqueued_local_size"), group_size),
            **dict.fromkeys(("get_group_id", "get_global_offset"), (0, 0, 0)),
            "get_num_groups": (2, 1, 1),
            "get_global_size": (2 * group_size[0], *group_size[1:]),
        }
        self._queries = {
            **dict.fromkeys(
                ("get_local_linear_id", "get_global_linear_id", "get_sub_group_local_id"), self._linear_id
            ),
            **dict.fromkeys(("get_sub_group_size", "get_max_sub_group_size"), prod(group_size)),
            "get_sub_group_id": 0,
            "get_num_sub_groups": 1,
        }

    def call_function(self, function: Function, arguments: list[_Value]) -> _Value:
        """Interpret `function` with `arguments` and return its result. A recursive call returns an unknown
        value.
        """
        if function in self._active_functions:
            return None
        self._active_functions.add(function)
        for parameter, argument in zip(function.parameters, arguments, strict=False):
            self._store_value(Address(parameter, Space.PRIVATE), parameter.type, argument)
        graph, accesses = build_cfg(self._analysis, function), _index_local_accesses(self._analysis, function)
        block, iteration_counts, result = graph.entry, Counter[BasicBlock](), None
        while block is not graph.exit:
            self._step_count += 1 + len(block.steps)
            if self._step_count > _MAX_STEPS:
                raise _StepLimitError
            for step in block.steps:
                result = self._values[step] = self._execute_step(step)
                if step in accesses:
                    self.events += self._iter_access_events(accesses[step])
            block = block.successors[
                self._select_successor(block, iteration_counts) if block.condition else 0
            ]
        self._active_functions.remove(function)
        return _convert_value(result, function.type.result)

    def _select_successor(self, block: BasicBlock, iteration_counts: Counter[BasicBlock]) -> int:
        """Return the index of the successor of `block` to take, and update `iteration_counts` for a loop."""
        analysis, condition = self._analysis, block.condition
        assert condition
        value, statement = self._values[condition], analysis.get_parent(condition)
        if isinstance(statement, tree.Switch):
            labels: list[object] = [
                analysis.evaluate_scalar(case.value) if case.value else "default" for case in block.cases
            ]
            return next((labels.index(label) for label in (value, "default") if label in labels), -1)
        if isinstance(statement, _LOOPS):
            depth = sum(isinstance(ancestor, _LOOPS) for ancestor in analysis.iter_ancestors(statement))
            max_iterations = _MAX_ITERATIONS[-1 if value is None else min(depth, len(_MAX_ITERATIONS) - 1)]
            # A loop over tiles runs a second iteration, whatever value its bound was assumed to have.
            passed_barrier = (
                iteration_counts[block] == 1 and self._barrier_count > self._barriers_before[block]
            )
            self._barriers_before[block] = self._barrier_count
            is_tiled = passed_barrier and _depends_on_kernel_argument(analysis, condition)
            is_taken = (value != 0 or is_tiled) and iteration_counts[block] < max_iterations
            iteration_counts[block] = iteration_counts[block] + 1 if is_taken else 0
        elif value is None:
            # Few work-items pass an equality test, and a work-item that returns makes no more accesses.
            is_rare = getattr(tree.strip_parentheses(condition), "operator", "") in ("==", "!")
            is_taken = not (
                is_rare or any(isinstance(step, tree.Return) for step in block.successors[0].steps)
            )
            if isinstance(statement, tree.Binary):
                self._values[condition] = int(is_taken)
        else:
            is_taken = value != 0
        return 0 if is_taken else 1

    def _iter_access_events(self, access: MemoryAccess) -> Iterator[MemoryAccessEvent]:
        """Yield the event for `access` if its address is known and in local memory."""
        address: _Value = self._lvalue_addresses.get(access.operand)
        size = self._analysis.types[access.operand].size
        if access.builtin and isinstance(access.step, tree.Call):
            address, pointer = self._values[access.operand], self._analysis.get_value_type(access.operand)
            size = (
                pointer.target.size
                if isinstance(pointer, Pointer) and access.builtin.group != "async-copy"
                else 0
            )
            if access.builtin.group == "vector-memory" and isinstance(address, Address):
                size *= int("".join(filter(str.isdigit, access.builtin.name)) or 1)
                address = address.add_offset(_scale_index(self._values[access.step.arguments[-2]], size))
        if (
            isinstance(address, Address)
            and address.space is Space.LOCAL
            and address.offset is not None
            and size
        ):
            yield MemoryAccessEvent(
                access, address.variable, range(address.offset, address.offset + size), self._barrier_count
            )

    def _execute_step(self, node: tree.Node) -> _Value:
        """Execute the step `node` and return its value."""
        values, analysis = self._values, self._analysis
        if isinstance(node, tree.InitDeclarator):
            if isinstance(variable := analysis.symbols.get(node.declarator), Variable):
                self._store_value(Address(variable, variable.space), variable.type, values[node.initializer])
            return None
        if not isinstance(node, tree.Expression) or node not in analysis.types:
            return values[node.value] if isinstance(node, tree.Return) else None
        type_ = analysis.types[node]
        address = self._lvalue_addresses[node] = self._compute_lvalue_address(node)
        if isinstance(constant := analysis.evaluate_scalar(node), int):
            return constant
        if address and isinstance(type_, Array):
            return address
        if isinstance(node, tree.Member) and isinstance(components := values[node.base], list):
            selected = [[*components, None][lane] for lane in parse_swizzle(node.name, len(components)) or ()]
            return selected if len(selected) > 1 else selected[0]
        return (
            self._load_value(address, type_) if address else _convert_value(self._compute_rvalue(node), type_)
        )

    def _compute_lvalue_address(self, node: tree.Expression) -> Address | None:
        node_types = self._analysis.types
        match node:
            case tree.Name() if variable := self._analysis.get_variable(node):
                return Address(variable, variable.space)
            case tree.Parenthesized():
                return self._lvalue_addresses.get(node.inner)
            case tree.Unary(operator="*", operand=base) | tree.Index(base=base) | tree.Member(base=base):
                base_type = node_types[base]
                start = (
                    self._values[base] if isinstance(base_type, Pointer) else self._lvalue_addresses.get(base)
                )
                return (
                    start.add_offset(self._compute_subobject_offset(node, base_type))
                    if isinstance(start, Address)
                    else None
                )
        return None

    def _compute_subobject_offset(self, node: tree.Expression, base_type: Type) -> int | None:
        """Return the byte offset of the lvalue `node` from its base, which has `base_type`, or None if it is
        unknown.
        """
        base_type = base_type.target if isinstance(base_type, Pointer) else base_type
        match node:
            case tree.Index():
                return _scale_index(self._guess_index(node), self._analysis.types[node].size)
            case tree.Member() if isinstance(base_type, Record) and (
                field := base_type.find_field(node.name)
            ):
                return field.offset
            case tree.Member() if isinstance(base_type, Vector) and (
                lanes := parse_swizzle(node.name, base_type.width)
            ):
                is_contiguous = lanes == tuple(range(lanes[0], lanes[0] + len(lanes)))
                return lanes[0] * base_type.element.size if is_contiguous and len(lanes) != 3 else None
        return 0 if isinstance(node, tree.Unary) else None

    def _guess_index(self, node: tree.Index) -> _Value:
        """Return the index value of `node`.

        An index loaded from a buffer can select any element of a local array, so the first two work-items get
        each other's.
        """
        if self._values[node.index] is not None or self._linear_id > 1:
            return self._values[node.index]
        variable = self._analysis.get_variable(node.base)
        is_array_start = variable and self._values[node.base] == Address(variable, Space.LOCAL)
        return (
            self._linear_id ^ 1 if is_array_start and _is_loaded_index(self._analysis, node.index) else None
        )

    def _compute_rvalue(self, node: tree.Expression) -> _Value:
        values = self._values
        match node:
            case tree.Parenthesized(inner=inner) | tree.Cast(operand=inner) | tree.Comma(right=inner):
                return values[inner]
            case tree.Postfix() | tree.Unary(operator="++" | "--"):
                old_value = values[node.operand]
                new_value = self._assign_lvalue(
                    node.operand, self._apply_typed_operator(node.operator[0], node.operand, old_value, 1)
                )
                return old_value if isinstance(node, tree.Postfix) else new_value
            case tree.Unary(operator="&"):
                return self._lvalue_addresses.get(node.operand)
            case tree.Unary():
                operator, left = {"!": ("==", 0), "~": ("^", -1)}.get(node.operator, (node.operator, 0))
                return _apply_operator(operator, left, values[node.operand])
            case tree.Binary(operator="&&" | "||"):
                is_decided = (values[node.left] != 0) == (node.operator == "||")
                return _apply_operator("!=", values[node.left if is_decided else node.right], 0)
            case tree.Binary():
                return self._apply_typed_operator(node.operator, node, values[node.left], values[node.right])
            case tree.Assignment():
                value, operator = values[node.value], node.operator[:-1]
                return self._assign_lvalue(
                    node.target,
                    self._apply_typed_operator(operator, node, values[node.target], value)
                    if operator
                    else value,
                )
            case tree.Conditional() if isinstance(choice := values[node.condition], int):
                return values[(node.then or node.condition) if choice else node.otherwise]
            case tree.VectorLiteral():
                parts = [values[element] for element in node.elements]
                lanes = [lane for part in parts for lane in (part if isinstance(part, list) else [part])]
                return lanes if len(lanes) > 1 else lanes[0]
            case tree.Call():
                callee, arguments = (
                    self._analysis.callees[node],
                    [values[argument] for argument in node.arguments],
                )
                return (
                    self.call_function(callee, arguments)
                    if isinstance(callee, Function)
                    else self._call_builtin(callee, arguments)
                )
        return None

    def _call_builtin(self, builtin: Builtin, arguments: list[_Value]) -> _Value:
        name, first = builtin.name, arguments[0] if arguments else None
        if builtin.group == "barrier" or name == "sub_group_barrier":
            self._barrier_count += not isinstance(first, int) or bool(first & _CLK_LOCAL_MEM_FENCE)
        elif builtin.group == "work-group" or name == "wait_group_events":
            self._barrier_count += 1
        elif builtin.group.endswith("atomic"):
            # Each work-item gets a different result from a counter, and only one acquires a lock.
            return self._linear_id
        elif name in self._dimension_queries:
            return self._dimension_queries[name][first] if isinstance(first, int) and 0 <= first < 3 else None
        elif name in _INTEGER_BUILTINS and all(isinstance(argument, int) for argument in arguments):
            return _INTEGER_BUILTINS[name](*arguments)
        return first if builtin.group == "conversion" else self._queries.get(name)

    def _apply_typed_operator(
        self, operator: str, typed_node: tree.Expression, left: _Value, right: _Value
    ) -> _Value:
        """Apply `operator` to `left` and `right`, as pointer arithmetic if `typed_node` has a
        pointer type.
        """
        pointer = self._analysis.types[typed_node]
        if not isinstance(pointer, Pointer):
            return _apply_operator(operator, left, right)
        address, count = (right, left) if isinstance(right, Address) else (left, right)
        stride = -pointer.target.size if operator == "-" else pointer.target.size
        return address.add_offset(_scale_index(count, stride)) if isinstance(address, Address) else None

    def _assign_lvalue(self, target: tree.Expression, value: _Value) -> _Value:
        if address := self._lvalue_addresses.get(target):
            self._store_value(address, self._analysis.types[target], value)
        return value

    def _load_value(self, address: Address, type_: Type) -> _Value:
        if isinstance(type_, Vector) and not type_.element.is_float:
            return [
                self._load_value(address.add_offset(i * type_.element.size), type_.element)
                for i in range(type_.width)
            ]
        is_tracked = address.space is Space.PRIVATE and isinstance(type_, (Scalar, Pointer))
        return (
            _convert_value(self._private[address.variable].get(address.offset), type_) if is_tracked else None
        )

    def _store_value(self, address: Address, type_: Type, value: _Value) -> None:
        if address.space is not Space.PRIVATE:
            return
        value = _convert_value(value, type_)
        if address.offset is not None and isinstance(type_, (Scalar, Pointer)):
            self._private[address.variable][address.offset] = value
        elif isinstance(type_, Vector) and isinstance(value, list):
            for index, lane in enumerate(value):
                self._store_value(address.add_offset(index * type_.element.size), type_.element, lane)
        else:
            self._private[address.variable].clear()


def _convert_value(value: _Value, type_: Type) -> _Value:
    """Return `value` converted to `type_`. Floating-point values are not tracked and become None."""
    if isinstance(type_, Vector) and not type_.element.is_float:
        lanes = value if isinstance(value, list) else [value] * type_.width
        return [_convert_value(lane, type_.element) for lane in lanes] if len(lanes) == type_.width else None
    if isinstance(value, int) and isinstance(type_, Scalar) and not type_.is_float:
        return convert_integer(value, type_)
    return value if isinstance(value, Address) and isinstance(type_, Pointer) else None


def _apply_operator(operator: str, left: _Value, right: _Value) -> _Value:
    """Apply the binary `operator` to integers, or componentwise to vectors. Return None if the result is
    unknown.
    """
    if isinstance(left, list) or isinstance(right, list):
        width = max(len(operand) for operand in (left, right) if isinstance(operand, list))
        lanes = (operand if isinstance(operand, list) else [operand] * width for operand in (left, right))
        return [
            _apply_operator(operator, left_lane, right_lane)
            for left_lane, right_lane in zip(*lanes, strict=False)
        ]
    if not (isinstance(left, int) and isinstance(right, int)):
        return None
    return apply_integer_operator(operator, left, right, types.LONG)


def _scale_index(index: _Value, element_size: int) -> int | None:
    """Return the byte offset of element `index`, read as a signed 64-bit integer, or None if it is
    unknown.
    """
    return convert_integer(index, types.LONG) * element_size if isinstance(index, int) else None
