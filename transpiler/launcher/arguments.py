"""Convert Python values to kernel arguments, for the typed functions of a generated module."""

import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyopencl as cl

from ..model.plan import Kernel, Parameter, ParameterKind
from .driver import WaitList

_STRUCT_CODES = dict(
    zip(
        ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"],
        "bBhHiIqQefd",
        strict=True,
    )
)


class TypedKernel:
    """A kernel that accepts numbers, sequences and `pyopencl.array.Array` as arguments. A value of the wrong
    type raises a TypeError that names the parameter.
    """

    def __init__(self, plan: Kernel, launch: Callable[..., cl.Event]) -> None:
        self._plan, self._launch = plan, launch
        self._converters = [
            (i, _select_converter(p)) for i, p in enumerate(plan.parameters) if p.kind in _CONVERTED_KINDS
        ]
        self._buffer_indices = [i for i, p in enumerate(plan.parameters) if p.kind == ParameterKind.BUFFER]

    def __call__(
        self,
        queue: cl.CommandQueue,
        global_size: Sequence[int],
        local_size: Sequence[int] | None,
        arguments: Sequence[Any],
        global_offset: Sequence[int] | None,
        wait_for: WaitList,
    ) -> cl.Event:
        """Convert `arguments`, enqueue the kernel, and return its event.

        The launch waits for the events of each array argument, and is added to those of each writable one.
        """
        values, array_indices = list(arguments), []
        if len(values) != len(self._plan.parameters):
            parameter_names = ", ".join(parameter.name for parameter in self._plan.parameters)
            raise TypeError(
                f"'{self._plan.name}' takes ({parameter_names}) under these options, and got {len(values)}"
            )
        try:
            for index, convert in self._converters:
                values[index] = convert(values[index])
            for index in self._buffer_indices:
                if type(values[index]) is not cl.Buffer:
                    values[index] = _convert_buffer_argument(self._plan.parameters[index], values[index])
                    array_indices += [index] * hasattr(arguments[index], "base_data")
        except (TypeError, ValueError, OverflowError, struct.error) as error:
            parameter = self._plan.parameters[index]
            description = f"'{parameter.name}' of '{self._plan.name}' is {parameter.declared_type}"
            raise TypeError(
                f"{description}, and cannot take this {type(arguments[index]).__name__}: {error}"
            ) from None
        if not array_indices:
            return self._launch(queue, global_size, local_size, values, global_offset, wait_for)
        wait_for = [
            *(wait_for or ()),
            *(event for index in array_indices for event in arguments[index].events),
        ]
        event = self._launch(queue, global_size, local_size, values, global_offset, wait_for)
        for index in array_indices:
            if self._plan.parameters[index].writable:
                arguments[index].add_event(event)
        return event


_CONVERTED_KINDS = (ParameterKind.VALUE, ParameterKind.LOCAL)


def _select_converter(parameter: Parameter) -> Callable[[Any], Any]:
    """Return the function that converts a Python value for `parameter`, a by-value or local-memory
    parameter.
    """
    struct_code = _STRUCT_CODES.get(parameter.scalar_type)
    if parameter.kind == ParameterKind.LOCAL:
        return _require_local_memory
    if not struct_code:
        return partial(_pack_struct, parameter.size)
    if parameter.vector_width > 1:
        return partial(_pack_vector, struct_code, parameter.vector_width)
    return (
        partial(_pack_real_scalar, struct.Struct(struct_code).pack)
        if struct_code in "efd"
        else struct.Struct(struct_code).pack
    )


def _require_local_memory(value: Any) -> cl.LocalMemory:
    """Return `value`, or raise TypeError if it is not a `pyopencl.LocalMemory`."""
    if not isinstance(value, cl.LocalMemory):
        raise TypeError("pass pyopencl.LocalMemory(bytes)")
    return value


def _pack_real_scalar(pack: Callable[[Any], bytes], value: Any) -> bytes:
    """Return `pack(value)`, or raise TypeError if `value` is a complex number."""
    if isinstance(value, np.complexfloating):  # NumPy would drop the imaginary part.
        raise TypeError("it is complex")
    return pack(value)


def _pack_vector(struct_code: str, width: int, value: Any) -> bytes:
    """Return the bytes of `value` as a vector of `width` elements of the type `struct_code`.

    A 3-element vector has the size of a 4-element one, and `pyopencl.cltypes` gives it four elements.
    """
    if isinstance(value, complex | np.complexfloating):
        value = value.real, value.imag
    elements = list(value.tolist() if isinstance(value, np.ndarray | np.void) else value)
    if len(elements) != width and (width, len(elements)) != (3, 4):
        raise ValueError(f"it has {len(elements)} elements")
    if width == 3:
        return struct.pack(f"4{struct_code}", *elements[:3], 0)
    return struct.pack(f"{width}{struct_code}", *elements)


def _pack_struct(size: int, value: Any) -> bytes:
    """Return the bytes of the struct `value`, which must be `size` bytes long unless `size` is 0.

    A complex number is accepted for the `cfloat_t` and `cdouble_t` of PyOpenCL's header.
    """
    if isinstance(value, complex | np.complexfloating) and size in (8, 16):
        return _pack_vector("f" if size == 8 else "d", 2, value)
    content = bytes(memoryview(value))
    if size and len(content) != size:
        raise ValueError(f"it has {len(content)} bytes, not {size}")
    return content


def _convert_buffer_argument(parameter: Parameter, value: Any) -> Any:
    """Return the memory object to pass for `value`. An array with an offset yields a sub-buffer."""
    if value is None or isinstance(value, cl.MemoryObjectHolder) or hasattr(value, "svm_ptr"):
        return value
    if not hasattr(value, "base_data"):
        raise TypeError("pass a pyopencl.Buffer or a pyopencl.array.Array")
    if not value.flags.forc:
        raise ValueError("it is not contiguous")
    if not _is_compatible_dtype(parameter, value.dtype):
        raise TypeError(f"its elements are {value.dtype}")
    if not value.offset or not value.size:
        return value.base_data
    alignment = max(device.mem_base_addr_align for device in value.context.devices) // 8
    if value.offset % alignment or not isinstance(value.base_data, cl.Buffer):
        raise ValueError(f"it starts {value.offset} bytes into its memory, where no buffer can; pass a copy")
    return value.base_data.get_sub_region(value.offset, value.nbytes)


def _is_compatible_dtype(parameter: Parameter, dtype: np.dtype[Any]) -> bool:
    """Return whether an array of `dtype` may be passed for the pointer `parameter`.

    Signedness and vector width may differ. Bytes and structs are compatible with every type.
    """
    struct_code = _STRUCT_CODES.get(parameter.scalar_type, "B")
    while dtype.names and len({dtype[name] for name in dtype.names}) == 1:
        dtype = dtype[0]
    if (
        struct_code in "bB"
        or dtype.kind == "V"
        or dtype == np.uint8
        or (struct_code == "e" and dtype == np.uint16)
    ):
        return True
    size = dtype.itemsize // (2 if dtype.kind == "c" else 1)
    return (dtype.kind in "fc", size) == (struct_code in "efd", struct.calcsize(struct_code))
