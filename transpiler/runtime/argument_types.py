"""Convert a kernel's arguments to the types that the host declared with `set_arg_types`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..launcher.driver import WaitList


class ArgumentTypes:
    """The types passed to `set_arg_types`: each None, a dtype, or a `VectorArg` for a
    `pyopencl.array.Array`.
    """

    def __init__(self, types: Sequence[Any], num_args: int) -> None:
        self._type_count = len(types)
        # In reverse order, because an array with an offset expands to two arguments.
        self._arrays = [(i, t.with_offset) for i, t in enumerate(types) if hasattr(t, "with_offset")][::-1]
        self._scalars: list[tuple[int, Callable[[Any], Any]]] = [
            (i, np.dtype(t).type)
            for i, t in enumerate(types)
            if t is not None and not hasattr(t, "with_offset") and np.dtype(t).kind != "V"
        ]
        argument_count = self._type_count + sum(with_offset for _, with_offset in self._arrays)
        if argument_count != num_args:
            raise TypeError(f"the types describe {argument_count} arguments, and the kernel takes {num_args}")

    def convert_arguments(self, args: Sequence[Any], wait_for: WaitList) -> tuple[list[Any], WaitList]:
        """Return `args` converted to the declared types, and `wait_for` extended by the events of the
        arrays.
        """
        if len(args) != self._type_count:
            raise TypeError(f"the kernel takes {self._type_count} arguments, not {len(args)}")
        arguments = list(args)
        for index, convert in self._scalars:
            arguments[index] = convert(args[index])
        for index, with_offset in self._arrays:
            array = args[index]
            if not array.flags.forc:
                raise RuntimeError("only contiguous arrays may be used as arguments to this operation")
            arguments[index : index + 1] = [array.base_data, np.int64(array.offset)][: 1 + with_offset]
            wait_for = [*(wait_for or ()), *array.events]
        return arguments, wait_for
