"""A program that prints the devices of the loaded drivers as one line of JSON.

Drivers can crash or hang even while listing their devices, so this runs in a separate process.
"""

import contextlib
import sys

import pyopencl as cl

from .device_info import query_device_info
from .discovery import PROBE_OUTPUT_PREFIX, Device, encode_devices

if __name__ == "__main__":
    devices = []
    if "--chosen" in sys.argv:
        devices = list(cl.choose_devices(interactive=False))
    else:
        with contextlib.suppress(cl.Error):
            for platform in cl.get_platforms():
                with contextlib.suppress(cl.Error):
                    devices += platform.get_devices()
    usable_devices = [
        Device(query_device_info(device), "", device.platform.get_devices().index(device))
        for device in devices
        if device.available and device.compiler_available
    ]
    print(f"\n{PROBE_OUTPUT_PREFIX}{encode_devices(usable_devices)}", flush=True)
