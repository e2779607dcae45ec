"""Creates PyOpenCL objects for a launch's arguments, and reads their contents back."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from ... import launcher
from ...launcher.geometry import IMAGE_TYPES
from ...model.plan import Parameter
from ..launches import Argument, Buffer, Image, Launch, Local, Outputs, Sampler, Value
from ..layouts import SCALAR_DTYPES
from ..model import FORMATS, Format, count_sampled_axes
from .protocol import FailureKind, RunError, SupportedFormats

_COPY_HOST_PTR = cl.mem_flags.COPY_HOST_PTR


def query_image_formats(context: cl.Context) -> SupportedFormats:
    """Return the image formats that `context` supports, by shape and by whether a kernel writes the image."""

    def list_formats(image_type: Any, is_written: bool) -> frozenset[Format]:
        flags = cl.mem_flags.WRITE_ONLY if is_written else cl.mem_flags.READ_ONLY
        codes = set()
        with contextlib.suppress(cl.Error):
            if context.devices[0].image_support:
                supported = cl.get_supported_image_formats(context, flags, image_type)
                codes = {(format_.channel_order, format_.channel_data_type) for format_ in supported}
        return frozenset(format_ for format_ in FORMATS if (format_.order_code, format_.type_code) in codes)

    return {
        (shape, side): list_formats(kind, side)
        for shape, kind in IMAGE_TYPES.items()
        for side in (False, True)
    }


class DeviceArguments:
    def __init__(
        self, queue: cl.CommandQueue, api: Any, native_formats: SupportedFormats | None, guard: bytes
    ) -> None:
        """`api` is the launcher or a glue module. It creates handles for images outside `native_formats`.

        `guard` is the contents of the guard zone before and after each buffer.
        """
        self._queue, self._context, self._api, self._native_formats = (
            queue,
            queue.context,
            api,
            native_formats,
        )
        self._guard = guard
        self._memories: dict[int, tuple[Parameter, bytes, Callable[[], bytes]]] = {}

    def create_values(self, parameters: Sequence[Parameter], launch: Launch) -> list[Any]:
        """Return the value to pass for each of `parameters` in `launch`."""
        pairs = zip(parameters, launch.arguments, strict=True)
        return [self._create_value(index, *pair) for index, pair in enumerate(pairs)]

    def read_outputs(self) -> Outputs:
        """Return the contents of the writable arguments. Raise `RunError` if a read-only one has changed."""
        outputs = {}
        for index, (parameter, initial, read_back) in self._memories.items():
            if parameter.writable:
                outputs[index] = read_back()
            elif read_back() != initial:
                raise RunError(FailureKind.OVERRUN, f"changed {parameter.name}, which it may only read")
        return outputs

    def _create_value(self, index: int, parameter: Parameter, argument: Argument) -> Any:
        match argument:
            case Value(data) if parameter.scalar_type and self._api is not launcher:
                numbers = np.frombuffer(data, SCALAR_DTYPES[parameter.scalar_type])
                return numbers if parameter.vector_width > 1 else numbers[0]
            case Value(data):
                return data
            case Local(size):
                return cl.LocalMemory(size)
            case Sampler(normalized, addressing, filter_):
                modes = getattr(cl.addressing_mode, addressing.name), getattr(cl.filter_mode, filter_.name)
                api = cl if self._native_formats and self._queue.device.image_support else self._api
                return api.Sampler(self._context, normalized, *modes)
            case Buffer(data):
                memory, read_back = self._create_buffer(parameter, data)
            case Image():
                memory, read_back = self._create_image(parameter, argument)
        self._memories[index] = parameter, argument.data, read_back
        return memory

    def _create_buffer(self, parameter: Parameter, data: bytes) -> tuple[Any, Callable[[], bytes]]:
        """Return a buffer of `data` between guard zones, and a function that checks them and reads
        it back.
        """
        if not data:
            return None, bytes
        guard = self._guard
        flags = cl.mem_flags.READ_WRITE | _COPY_HOST_PTR
        guarded_buffer = cl.Buffer(self._context, flags, hostbuf=b"".join((guard, data, guard)))

        def read_back() -> bytes:
            contents = bytearray(guarded_buffer.size)
            cl.enqueue_copy(self._queue, contents, guarded_buffer)
            if not contents.startswith(guard) or not contents.endswith(guard):
                side = "before the start" if contents.endswith(guard) else "past the end"
                raise RunError(FailureKind.OVERRUN, f"wrote {side} of {parameter.name}")
            return bytes(memoryview(contents)[len(guard) : len(guard) + len(data)])

        return guarded_buffer.get_sub_region(len(guard), len(data)) if guard else guarded_buffer, read_back

    def _create_image(self, parameter: Parameter, image: Image) -> tuple[Any, Callable[[], bytes]]:
        """Return the device object for `image`, and a function that reads its pixels back."""
        is_array = "array" in image.shape
        size = image.size[: count_sampled_axes(image.shape)] + image.size[2:] * is_array
        key = image.shape.removesuffix("_depth"), parameter.writable
        create = (
            _create_native_image
            if self._native_formats and image.format in self._native_formats[key]
            else self._api.create_image
        )
        format_ = cl.ImageFormat(image.format.order_code, image.format.type_code)
        flags = cl.mem_flags.READ_WRITE if parameter.writable else cl.mem_flags.READ_ONLY
        pixels = np.frombuffer(image.data, np.uint8)
        if image.shape == "1d_buffer":
            storage = cl.Buffer(self._context, flags | _COPY_HOST_PTR, hostbuf=pixels)
            created = create(self._context, flags, format_, size, buffer=storage)
        else:
            created = create(
                self._context, flags | _COPY_HOST_PTR, format_, size, hostbuf=pixels, is_array=is_array
            )

        def read_back() -> bytes:
            contents = np.empty_like(pixels)
            self._api.enqueue_copy(self._queue, contents, created, origin=(0,) * len(size), region=size)
            return contents.tobytes()

        return created, read_back


def _create_native_image(
    context: cl.Context, flags: Any, format_: cl.ImageFormat, shape: tuple[int, ...], **options: Any
) -> Any:
    """Call `pyopencl.create_image`, but keep the layers of a 1D array, which PyOpenCL reduces to one."""
    if not options.get("is_array") or len(shape) != 2:
        return cl.create_image(context, flags, format_, shape, **options)
    descriptor: Any = cl.ImageDescriptor()
    descriptor.image_type = IMAGE_TYPES["1d_array"]
    descriptor.shape, descriptor.array_size = shape[:1], shape[1]
    return cl.Image(context, flags, format_, desc=descriptor, hostbuf=options["hostbuf"])
