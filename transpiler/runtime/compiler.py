"""Run a device's own compiler, so that a translation can probe its predefined macros."""

from dataclasses import dataclass

import pyopencl as cl

from ..launcher.driver import get_unpatched


@dataclass(frozen=True, repr=False)
class DeviceCompiler:
    """An `options.Compiler`."""

    context: cl.Context
    device: cl.Device

    def __call__(self, text: str, flags: tuple[str, ...]) -> list[str]:
        """Build `text` with `flags`, and return the names of its kernels, or [] if the build fails."""
        try:
            program = get_unpatched("Program")(self.context, text).build(list(flags), [self.device])
        except cl.RuntimeError:
            return []
        return [kernel.function_name for kernel in program.all_kernels()]

    def __repr__(self) -> str:
        """Identify the driver and the device. This is part of the cache key of a translation."""
        return repr((self.device.platform.version, self.device.name, self.device.driver_version))
