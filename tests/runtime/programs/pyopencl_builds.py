"""Build programs that clport cannot read, or whose headers change, and print what their kernels store."""

import warnings
from pathlib import Path

import numpy as np
import pyopencl as cl

warnings.simplefilter("ignore", cl.CompilerWarning)
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)


def print_result(kernel):
    result = np.zeros(1, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=result)
    kernel(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, result, buffer)
    print(result[0])


TEMPLATE = "template <class T> T twice(T x) { return 2 * x; } kernel void k(global int *o) { *o = twice(3); }"
program = cl.Program(context, TEMPLATE)
program.build("-cl-std=CLC++")
print(program.kernel_names)
print_result(cl.Kernel(program, "k"))
print_result(cl.link_program(context, [cl.Program(context, TEMPLATE).compile("-cl-std=CLC++")]).k)

header = Path("value.h")
header.write_text("#define VALUE 7\n")
unit = cl.Program(
    context, '#include "value.h"\nkernel void k(global int *o) { double d = *o; *o = d + VALUE; }'
)
unit.compile("-I .")
header.unlink()
print_result(cl.link_program(context, [unit]).k)
