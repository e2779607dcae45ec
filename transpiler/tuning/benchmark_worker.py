"""The benchmark worker process, which times each workload under each candidate."""

import faulthandler
import math
import time
from functools import cached_property
from typing import Any

import pyopencl as cl

from .. import launcher
from ..launcher.image_state import ImageUse
from ..model.plan import ImageAccess, Plan
from ..support.workers import Receive, Send
from ..targets.discovery import Device
from ..verification.launches import Argument, Buffer, Image, Launch, Local, Sampler, Value
from ..verification.model import count_sampled_axes
from .workloads import Workload

_ROUND_COUNT = 5
_MIN_SAMPLE_SECONDS = 0.005
_TIMEOUT_SECONDS = 300
"""The timeout of one build or one sample. The process exits when it expires."""
_MEMORY_FLAGS = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR


class _LazyProgram:
    def __init__(self, context: cl.Context, source: str, plan: Plan) -> None:
        self._unbuilt = launcher.LoweredProgram(context, source, plan)

    @cached_property
    def built(self) -> launcher.LoweredProgram:
        return self._unbuilt.build()


class _KernelBenchmark:
    """One kernel under one candidate."""

    def __init__(
        self, queue: cl.CommandQueue, program: _LazyProgram, name: str, launch: Launch, values: list[Any]
    ) -> None:
        self._queue, self._launch, self._values = queue, launch, values
        self._kernel = program.built.get_kernel(name)
        images = [
            (value, parameter.image)
            for value, parameter in zip(values, self._kernel.plan.parameters, strict=True)
            if parameter.image
        ]
        inputs = {
            value.clport_pixels.geometry: image.storage
            for value, image in images
            if image.access is ImageAccess.READ
        }
        # An output is often the next launch's input. If their storages differ, that costs a copy.
        self._output_conversions = [
            (value.clport_pixels, ImageUse(inputs[value.clport_pixels.geometry], writes=False))
            for value, image in images
            if image.access is not ImageAccess.READ
            and inputs.get(value.clport_pixels.geometry, image.storage) != image.storage
        ]
        self._time_launches(1)
        self._repeat_count = math.ceil(_MIN_SAMPLE_SECONDS / self._time_launches(1))

    def measure_sample(self) -> float:
        """Return the seconds per launch, after one warm-up launch."""
        self._time_launches(1)  # This synchronizes the backing stores that the kernel uses.
        return self._time_launches(self._repeat_count)

    def _time_launches(self, repeat_count: int) -> float:
        """Launch the kernel `repeat_count` times, and return the mean seconds per launch."""
        faulthandler.dump_traceback_later(_TIMEOUT_SECONDS, exit=True)
        sizes = self._launch.global_size, self._launch.local_size
        start = time.perf_counter()
        for _ in range(repeat_count):
            self._kernel(self._queue, *sizes, *self._values, global_offset=self._launch.offset)
            for pixels, use in self._output_conversions:
                pixels.acquire(self._queue, use, None)
        self._queue.finish()
        return (time.perf_counter() - start) / repeat_count


def _create_device_argument(context: cl.Context, argument: Argument) -> Any:
    match argument:
        case Value(data):
            return data
        case Local(size):
            return cl.LocalMemory(size)
        case Buffer(data):
            return cl.Buffer(context, _MEMORY_FLAGS, hostbuf=data) if data else None
        case Sampler(normalized, addressing, filter_):
            modes = getattr(cl.addressing_mode, addressing.name), getattr(cl.filter_mode, filter_.name)
            return launcher.Sampler(context, normalized, *modes)
        case Image(shape, size, format_, data):
            is_array = "array" in shape
            format_and_size = (
                cl.ImageFormat(format_.order_code, format_.type_code),
                size[: count_sampled_axes(shape)] + size[2:] * is_array,
            )
            if shape == "1d_buffer":
                storage = cl.Buffer(context, _MEMORY_FLAGS, hostbuf=data)
                return launcher.create_image(
                    context, cl.mem_flags.READ_WRITE, *format_and_size, buffer=storage
                )
            return launcher.create_image(
                context, _MEMORY_FLAGS, *format_and_size, hostbuf=data, is_array=is_array
            )


def _benchmark_kernel(
    queue: cl.CommandQueue, programs: list[_LazyProgram], kernel_name: str, launch: Launch
) -> list[float]:
    """Return the best time of `launch` under each of `programs`. They alternate, so that load affects all
    alike.
    """
    values = [_create_device_argument(queue.context, argument) for argument in launch.arguments]
    benchmarks = {}
    for index, program in enumerate(programs):
        try:
            benchmarks[index] = _KernelBenchmark(queue, program, kernel_name, launch, values)
        except cl.Error:
            queue.finish()  # This fails too if the context is lost, and then the process must end.
    best = [math.inf] * len(programs)
    for _ in range(_ROUND_COUNT):
        for index, benchmark in benchmarks.items():
            best[index] = min(best[index], benchmark.measure_sample())
    return best


def serve_workloads(receive: Receive, send: Send, device: Device, sources: list[tuple[str, Plan]]) -> None:
    """Reply to each workload with its seconds per launch under each of `sources`."""
    context = cl.Context([device.open()])
    queue = cl.CommandQueue(context)
    programs = [_LazyProgram(context, *source) for source in sources]
    while True:
        workload: Workload = receive()
        faulthandler.dump_traceback_later(_TIMEOUT_SECONDS, exit=True)
        send(
            _benchmark_kernel(
                queue, programs, workload.kernel_name, workload.builder.build_launch(workload.spec)
            )
        )
