"""Interprets calls of built-ins, and records what they imply about a kernel's launch and parameters."""

import re
from dataclasses import replace

from ...semantics import types
from ...semantics.symbols import Builtin
from ...syntax import tree
from . import values
from .state import InferenceState
from .usage import ANY_ELEMENT, CHANNEL_ORDER, CHANNEL_TYPE, InputSymbol, Role
from .values import AbstractValue, Counter, create_opaque, join_values, multiply_values

_COUNTERS = {"get_global_id": "global", "get_group_id": "group", "get_local_id": "local"}
_WORK_GROUP_QUERY = re.compile(r"get_(\w*local_\w+|group_id|num_groups)")
_COOPERATIVE = {"barrier", "work-group", "sub-group", "async-copy"}
_NO_ADDRESSING = 0x10


def interpret_builtin_call(
    state: InferenceState, node: tree.Call, callee: Builtin, arguments: tuple[AbstractValue, ...]
) -> AbstractValue:
    state.usage.uses_work_groups |= callee.group in _COOPERATIVE or bool(
        _WORK_GROUP_QUERY.fullmatch(callee.name)
    )
    if callee.group in ("image-read", "image-write"):
        return _interpret_image_access(state, node, callee, arguments)
    if callee.group in ("work-item", "linear-id", "image-query", *_COOPERATIVE):
        _record_geometry_use(state, callee, arguments)
    if callee.name in _COUNTERS and arguments[0].constant in (0, 1, 2):
        return values.create_atom(Counter(_COUNTERS[callee.name], int(arguments[0].constant)))
    if callee.name in (CHANNEL_ORDER, CHANNEL_TYPE):
        result = join_values(
            *(values.create_atom(image._replace(field=callee.name)) for image in arguments[0].targets)
        )
        state.hints.add_role(Role.NONE, result)
        return result
    if callee.group == "image-query":
        return values.create_atom(Counter("size"))
    return _interpret_memory_builtin(state, node, callee, arguments) or _interpret_math_builtin(
        state, callee.name, arguments
    )


def get_pixel_suffix(access: Builtin) -> str:
    """Return the pixel type of the image built-in `access`: f, i or ui."""
    return access.name.partition("_image")[2].replace("h", "f")


def _record_geometry_use(
    state: InferenceState, callee: Builtin, arguments: tuple[AbstractValue, ...]
) -> None:
    """Record the dimensions, work-group axes and sub-groups that a call of `callee` uses."""
    if _WORK_GROUP_QUERY.fullmatch(callee.name) and arguments and arguments[0].constant in (0, 1, 2):
        state.usage.group_axes.add(int(arguments[0].constant))
    for axis, source in enumerate(arguments[1:] if callee.name == "work_group_broadcast" else ()):
        state.hints.add_role(Role.ADDRESS, source)
        state.usage.group_axes.add(axis)
        state.usage.dimensions = max(state.usage.dimensions, axis + 1)
        state.usage.min_group_size[axis] = max(
            state.usage.min_group_size[axis], int(source.constant or 0) + 1
        )
    state.usage.uses_sub_groups |= "sub_group" in callee.name
    if callee.group == "sub-group" and len(arguments) > 1:
        state.hints.add_role(Role.ADDRESS, arguments[1])
    if callee.name in _COUNTERS:
        queried_axis = arguments[0].constant
        state.usage.dimensions = max(
            state.usage.dimensions, 3 if queried_axis is None else min(int(queried_axis), 2) + 1
        )
    elif callee.group != "image-query":
        state.usage.dimensions = state.usage.dimensions or 1


def _interpret_memory_builtin(
    state: InferenceState, node: tree.Call, callee: Builtin, arguments: tuple[AbstractValue, ...]
) -> AbstractValue | None:
    """Record the accesses of a built-in through pointers to inputs. Return its value, or None without any."""
    if "atomic" in callee.group:
        state.usage.dimensions = state.usage.dimensions or 1
    if any(isinstance(parameter_type, types.Pointer) for parameter_type in callee.type.parameters):
        state.record_local_array_index(join_values(*arguments))
    result = None
    for pointer in (argument for argument in arguments if argument.targets):
        if callee.group in ("vector-memory", "async-copy"):
            pointer = values.offset_pointer(
                pointer, replace(arguments[-2], constant=None, targets=frozenset())
            )
        state.record_access(node, pointer)
        state.usage.has_stores |= not callee.name.startswith("vload")
        result = state.load_value(pointer, types.INT)
    return result


def _interpret_math_builtin(
    state: InferenceState, name: str, arguments: tuple[AbstractValue, ...]
) -> AbstractValue:
    if name in ("isnan", "isinf", "isfinite"):
        state.hints.add_role(Role.CLASSIFIED, arguments[0])
    if name in ("mad", "mad24", "fma", "mul24"):
        state.hints.record_product(arguments[0], arguments[1])
        return join_values(multiply_values(*arguments[:2]), *arguments[2:])
    if name in ("min", "fmin", "clamp"):
        first, last = arguments[0], arguments[-1]
        state.hints.record_inequality(
            *((last, first) if last.axes and not first.axes else (first, last)), certain=True
        )
    if name in ("min", "fmin", "max", "fmax", "clamp"):
        position_dependent = [argument for argument in arguments if argument.axes]
        return join_values(create_opaque(*arguments), *(position_dependent[:1] or arguments))
    return create_opaque(*arguments)


def _interpret_image_access(
    state: InferenceState, node: tree.Call, callee: Builtin, arguments: tuple[AbstractValue, ...]
) -> AbstractValue:
    state.usage.has_stores |= callee.group == "image-write"
    sampled = types.SAMPLER in callee.type.parameters
    sampler = arguments[1] if sampled else AbstractValue(samplers=frozenset([_NO_ADDRESSING]))
    if node in state.samplers:
        sampler = AbstractValue(samplers=frozenset([state.samplers[node].bits]))
    constants = sampler.samplers if sampler.constant is None else {int(sampler.constant)}
    passed = {symbol.parameter for symbol in sampler.targets}
    suffix = get_pixel_suffix(callee)
    images = [symbol.parameter for symbol in arguments[0].targets]
    for index in images:
        state.usage.images[index].suffixes.append(suffix)
    read = [state.usage.images[index] for index in images if callee.group == "image-read"]
    for use in (state.sites[node], *read):
        use.samplers |= constants
        use.sampler_arguments |= passed
    coordinate = types.get_element_type(callee.type.parameters[1 + sampled])
    if coordinate and not coordinate.is_float:
        state.usage.exact_samplers |= passed
    if suffix != "f":
        state.usage.nearest_samplers |= passed
    state.hints.record_coordinates(arguments[1 + sampled])
    state.usage.influences[state.get_location(node)].update(
        arguments[1 + sampled].symbols, state.control_dependencies
    )
    state.usage.accesses[state.get_location(node)].update(images)
    return state.load_value(
        AbstractValue(targets=frozenset(InputSymbol(index, ANY_ELEMENT) for index in images)), types.FLOAT
    )
