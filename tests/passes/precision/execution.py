"""Evaluates expressions over arrays on a device, after translation for a target without double and half."""

import numpy as np
import pyopencl as cl

from clport.model.options import Options
from clport.targets import resolve_target
from clport.translation import translate_source

PRAGMAS = "".join(f"#pragma OPENCL EXTENSION cl_khr_fp{size} : enable\n" for size in (16, 64))
DTYPES = {
    "char": np.int8,
    "short": np.int16,
    "int": np.int32,
    "long": np.int64,
    "uchar": np.uint8,
    "ushort": np.uint16,
    "uint": np.uint32,
    "ulong": np.uint64,
    "half": np.float16,
    "float": np.float32,
    "double": np.float64,
}
_TYPE_NAMES = {np.dtype(dtype): name for name, dtype in DTYPES.items()}


def translate_for_target(source, target="cl1.2", without=(), **options):
    return translate_source(source, Options(resolve_target([target], without), **options))


def run_kernel(queue, kernel, size, *arrays):
    """Run `kernel` on `size` work-items with a buffer for each of `arrays`, and return their contents
    afterwards.
    """
    buffers = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in arrays]
    kernel(queue, (size,), None, *buffers)
    results = [np.empty_like(array) for array in arrays]
    for result, buffer in zip(results, buffers, strict=True):
        cl.enqueue_copy(queue, result, buffer)
    return results


class ExpressionProgram:
    """One program with a kernel for each expression. `types` gives the variables' types, as in x="double".

    An expression is a pair of its type and its text. It may write to `double d`, `half h` or `int e`.
    """

    def __init__(self, queue, expressions, **types):
        self.queue, self.result_types = queue, {text: result for result, text in expressions}
        parameters = "".join(f", global const {type_} *{name}s" for name, type_ in types.items())
        loads = "".join(f"{type_} {name} = {name}s[i]; " for name, type_ in types.items())
        kernels = (
            f"kernel void k{index}(global {result} *out{parameters}) {{\n"
            f"    size_t i = get_global_id(0); {loads}double d; half h; int e;\n    out[i] = {text};\n}}\n"
            for index, (text, result) in enumerate(self.result_types.items())
        )
        self.program = cl.Program(
            queue.context, translate_for_target(PRAGMAS + "".join(kernels)).standalone
        ).build()

    def __call__(self, text, *arrays):
        kernel = cl.Kernel(self.program, f"k{list(self.result_types).index(text)}")
        out = np.zeros(len(arrays[0]), DTYPES[self.result_types[text]])
        return run_kernel(self.queue, kernel, len(out), out, *map(np.ascontiguousarray, arrays))[0]


def evaluate_expression(queue, result_type, text, *arrays):
    """Return the values of the expression `text`, whose variables x, y and z come from `arrays`."""
    types = {name: _TYPE_NAMES[array.dtype] for name, array in zip("xyz", arrays, strict=False)}
    return ExpressionProgram(queue, [(result_type, text)], **types)(text, *arrays)
