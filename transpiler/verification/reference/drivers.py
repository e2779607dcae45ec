"""Decides which drivers are conformant for a launch, as the reference and for the output's built-ins."""

from ...model.options import SINGLE_PRECISION_CONSTANTS
from ...model.plan import ImageStorage
from ...targets.discovery import Device
from ...targets.features import Feature
from ..execution.programs import Programs
from ..launches import Launch, Sampler
from ..traits import KernelTraits
from .probes import Probes, SamplingAccuracy, list_image_operations


class DriverConformance:
    """The conformance checks for one kernel."""

    def __init__(self, programs: Programs, probes: Probes, traits: KernelTraits) -> None:
        self._programs, self._probes, self._traits = programs, probes, traits

    def check_reference(self, device: Device, launch: Launch) -> SamplingAccuracy | str:
        """Return the sampling accuracy of `device` on `launch`, or why it cannot be the reference."""
        if device.is_simulator and self._traits.uses_half:
            return f"{device.name} has no half arithmetic"
        if self._ignores_build_option(device):
            return f"{device.name} ignores {SINGLE_PRECISION_CONSTANTS}"
        # Its compiler would take each literal as a float. Oclgrind has double without always saying so.
        if (
            self._traits.needs_double
            and not device.is_simulator
            and device.build_target().lacks(Feature.FP64)
        ):
            return f"{device.name} has no double"
        uses = [use for _, use in list_image_operations(self._traits, launch)]
        if missing := self._probes.find_unsupported_operation(device, uses):
            return f"{device.name} does not support {missing}"
        if build_error := self._programs.original.get_build_error(device, self._traits.name):
            return f"{device.name} does not build the original: {build_error.detail}"
        for use in (use for use in uses if use.format.order.startswith("s") and use.sampler):
            if self._probes.measure_accuracy(device, [use._replace(sampler=Sampler())]).is_coarse:
                return f"{device.name} decodes sRGB too coarsely to be a reference"
        return self._probes.measure_accuracy(device, uses)

    def _ignores_build_option(self, device: Device) -> bool:
        """Return whether `device` builds without an option that the output's device honours.

        Oclgrind drops the option, as its precompiled header was built without it.
        """
        return (
            device.is_simulator
            and device != self._programs.devices.device
            and SINGLE_PRECISION_CONSTANTS in self._programs.output.program.flags
        )

    def supports_formats(self, launch: Launch) -> bool:
        """Return whether one of the first two references supports the formats of `launch`. No third is
        loaded.
        """
        uses = [use for _, use in list_image_operations(self._traits, launch)]
        return any(
            not self._probes.find_unsupported_operation(device, uses)
            for device in self._programs.devices.references[:2]
        )

    def measure_native_accuracy(self, launch: Launch) -> SamplingAccuracy:
        """Return the device's accuracy in the image accesses of `launch` that the output does not emulate."""
        images = [parameter.image for parameter in self._programs.get_kernel(self._traits.name).parameters]
        uses = []
        for index, use in list_image_operations(self._traits, launch):
            image = images[index]
            if image and image.storage is not ImageStorage.BUFFER:
                uses.append(use if image.storage is ImageStorage.NATIVE else use._replace(shape="2d"))
        return self._probes.measure_accuracy(self._programs.devices.device, uses)
