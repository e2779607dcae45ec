"""Bins a small ramp."""

import numpy as np
import pyopencl as cl

from . import binned

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
print(binned(queue, np.arange(8).reshape(2, 4)).tolist())
