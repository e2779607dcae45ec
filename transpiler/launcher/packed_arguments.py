"""Pack the by-value arguments that exceed a device's limit into a buffer."""

from typing import Any

import pyopencl as cl

from ..model.plan import Kernel
from .driver import create_logic_error


def pack_kernel_arguments(plan: Kernel, values: list[Any], context: cl.Context) -> list[Any]:
    """Return `values` with the packed arguments of `plan` replaced by a new buffer that holds them.

    Each launch has its own buffer, which the driver retains for as long as the launch needs it.
    """
    content = bytearray()
    for packed in plan.packed_arguments:
        value = bytes(memoryview(values[packed.argument_index]))
        if len(value) != packed.size:
            name = plan.parameters[packed.argument_index].name
            message = f"'{name}' of '{plan.name}' takes {packed.size} bytes, not {len(value)}"
            raise create_logic_error("clSetKernelArg", "INVALID_ARG_SIZE", message)
        content += bytes(packed.offset - len(content)) + value
    buffer = cl.Buffer(context, cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR, hostbuf=content)
    return replace_packed_arguments(plan, values, buffer)


def replace_packed_arguments(plan: Kernel, items: list[Any], buffer: Any) -> list[Any]:
    """Modify and return `items`, which has one item for each original and implicit argument of `plan`.

    `buffer` replaces the item of the first packed argument, and those of the other packed arguments are
    removed.
    """
    for packed in reversed(plan.packed_arguments):
        items[packed.argument_index : packed.argument_index + 1] = (
            [buffer] if packed is plan.packed_arguments[0] else []
        )
    return items
