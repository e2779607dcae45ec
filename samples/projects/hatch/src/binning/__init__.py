"""Bins a picture two by two, on any OpenCL device."""

import numpy as np
import pyopencl as cl

from .kernels import shrink_cl


def binned(queue: cl.CommandQueue, picture: np.ndarray) -> np.ndarray:
    picture = np.ascontiguousarray(picture, np.float32)
    result = np.empty([side // 2 for side in picture.shape], np.float32)
    grey, size = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT), result.shape[::-1]
    filled = cl.mem_flags.COPY_HOST_PTR
    large = shrink_cl.create_image(queue.context, filled, grey, picture.shape[::-1], hostbuf=picture)
    small = shrink_cl.create_image(queue.context, cl.mem_flags.READ_WRITE, grey, size)
    shrink_cl.halve(queue, size, None, large, small)
    shrink_cl.enqueue_copy(queue, result, small, origin=(0, 0), region=size)
    return result
