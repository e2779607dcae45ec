"""Parsing of saved clinfo output into profiles: plain, `--raw`, `--json`, or from AMD's tool of that name."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from .device_info import DEVICE_TYPES, QUERIES, DeviceInfo
from .discovery import find_matching_indices
from .profile import Profile
from .target import TargetError

_PLATFORM = "CL_PLATFORM_NAME"
# The labels of each query in clinfo, then in AMD's tool. `--raw` and `--json` print the query's name.
_LABELS = {
    _PLATFORM: ("Platform Name",),
    "CL_DEVICE_NAME": ("Device Name", "Name"),
    "CL_DEVICE_VENDOR": ("Device Vendor", "Vendor"),
    "CL_DEVICE_TYPE": ("Device Type",),
    "CL_DRIVER_VERSION": ("Driver Version", "Driver version"),
    "CL_DEVICE_VERSION": ("Device Version", "Version"),
    "CL_DEVICE_OPENCL_C_VERSION": ("Device OpenCL C Version", "Device OpenCL C version"),
    "CL_DEVICE_EXTENSIONS": ("Device Extensions", "Extensions"),
    "CL_DEVICE_OPENCL_C_FEATURES": ("Device OpenCL C features",),
    "CL_DEVICE_IMAGE_SUPPORT": ("Image support",),
    "CL_DEVICE_PROFILE": ("Device Profile", "Profile"),
    "CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT": ("Non-uniform work-groups",),
    "CL_DEVICE_MAX_WORK_GROUP_SIZE": ("Max work group size",),
    "CL_DEVICE_MAX_WORK_ITEM_SIZES": ("Max work item sizes",),
    "CL_DEVICE_ADDRESS_BITS": ("Address bits",),
    "CL_DEVICE_ENDIAN_LITTLE": ("Device endianess",),
    "CL_DEVICE_LOCAL_MEM_SIZE": ("Local memory size",),
    "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE": ("Max constant buffer size", "Constant buffer size"),
    "CL_DEVICE_MAX_CONSTANT_ARGS": ("Max number of constant args",),
    "CL_DEVICE_MAX_PARAMETER_SIZE": ("Max size of kernel argument",),
    "CL_DEVICE_IMAGE2D_MAX_WIDTH": ("Max 2D image size", "Max image 2D width"),
    "CL_DEVICE_IMAGE2D_MAX_HEIGHT": ("Max image 2D height",),
    "CL_DEVICE_IMAGE3D_MAX_WIDTH": ("Max 3D image size", "Max image 3D width"),
    "CL_DEVICE_IMAGE3D_MAX_HEIGHT": ("Max image 3D height",),
    "CL_DEVICE_IMAGE3D_MAX_DEPTH": ("Max image 3D depth",),
    "CL_DEVICE_IMAGE_MAX_ARRAY_SIZE": ("Max 1D or 2D image array size",),
}
# A line such as "16384x16384 pixels" also has the results of these queries.
_EXTRA_DIMENSION_QUERIES = {
    "CL_DEVICE_IMAGE2D_MAX_WIDTH": ("CL_DEVICE_IMAGE2D_MAX_HEIGHT",),
    "CL_DEVICE_IMAGE3D_MAX_WIDTH": ("CL_DEVICE_IMAGE3D_MAX_HEIGHT", "CL_DEVICE_IMAGE3D_MAX_DEPTH"),
}
_BOOLEAN_VALUES = {
    "yes": 1,
    "true": 1,
    "cl_true": 1,
    "little": 1,
    "no": 0,
    "false": 0,
    "cl_false": 0,
    "big": 0,
}
_QUERY_BY_LABEL = {label: field for field, labels in _LABELS.items() for label in (field, *labels)}
# Pasting into a bug report may leave one space where clinfo had a column, so longer labels that start
# like ours are distinguished from values by their next word.
_LINE = re.compile(
    rf"[\s>]*(?:\[\S+\]\s*)?({'|'.join(_QUERY_BY_LABEL)})(?::|\s|$)"
    r"(?!ID\b|with Version|function suffix|per CU|\(AMD\))\s*(.*)"
)
_CONTINUATION = re.compile(r"[\s>]*(cl_|__opencl_c_)")

_DeviceEntry = dict[str, str]


def parse_profiles(text: str, path: Path, selector: str = "") -> list[Profile]:
    """Return a profile for each device in the dump `text`, or only for the one that `selector` matches."""
    entries = _parse_json_dump(text, path) if text.lstrip().startswith("{") else _parse_text_dump(text)
    devices = [_parse_device_info(entry, path) for entry in entries if "CL_DEVICE_VERSION" in entry]
    if not devices:
        raise TargetError(f"{path} describes no device; give a profile, or the whole output of `clinfo`")
    if selector:
        selected = [devices[index] for index in find_matching_indices(devices, selector)[:1]]
        if not selected:
            listing = "; ".join(f"{index}: {info.name}" for index, info in enumerate(devices))
            raise TargetError(f"no device of {path} matches {selector!r}. There are {listing}")
        devices = selected
    profiles = [info.build_profile(f"The clinfo dump {path.name}.") for info in devices]
    return [replace(item, name=item.name or path.stem) for item in profiles]


def _parse_device_info(entry: _DeviceEntry, path: Path) -> DeviceInfo:
    """Convert the lines of one device to a `DeviceInfo`. Raise TargetError if the dump is truncated."""
    for name in ("CL_DEVICE_IMAGE_SUPPORT", "CL_DEVICE_EXTENSIONS"):
        if name not in entry:
            raise TargetError(
                f"{path} is cut short: it has no line {_LABELS[name][0]!r} for "
                f"{entry.get('CL_DEVICE_NAME', 'a device')}; save the whole output of `clinfo`"
            )
    query_results = dict(
        query_result
        for name, text in entry.items()
        if name in QUERIES
        for query_result in _parse_query_results(name, text)
    )
    return DeviceInfo.from_query_results(entry.get(_PLATFORM, ""), query_results)


def _parse_query_results(name: str, text: str) -> Iterator[tuple[str, object]]:
    """Yield the (query name, value) pairs in the `text` that clinfo printed for the query `name`.

    For a failed query clinfo prints the error in angle brackets, which yields no number.
    """
    result_type = QUERIES[name][1]
    numbers = [] if text.startswith("<") else [int(digits) for digits in re.findall(r"\d{1,20}", text)]
    if result_type in ("text", "names"):
        yield name, text
    elif result_type == "sizes":
        yield name, numbers
    elif name == "CL_DEVICE_TYPE":
        yield name, sum(bit for kind, bit in DEVICE_TYPES.items() if kind in text.lower())
    elif text.lower() in _BOOLEAN_VALUES:
        yield name, _BOOLEAN_VALUES[text.lower()]
    else:
        yield from zip((name, *_EXTRA_DIMENSION_QUERIES.get(name, ())), numbers, strict=False)
    if name == "CL_DEVICE_ADDRESS_BITS" and "Big-Endian" in text:
        yield "CL_DEVICE_ENDIAN_LITTLE", False


def _parse_text_dump(text: str) -> list[_DeviceEntry]:
    """Split the plain or `--raw` dump `text` into devices. A repeated query starts the next device."""
    entries: list[_DeviceEntry] = [{}]
    platform, last_query = "", ""
    for line in text.partition("NULL platform behavior")[0].splitlines():
        match = _LINE.fullmatch(line.replace("\xa0", " ").rstrip())
        if match is None:
            if last_query in ("CL_DEVICE_EXTENSIONS", "CL_DEVICE_OPENCL_C_FEATURES") and _CONTINUATION.match(
                line
            ):
                entries[-1][last_query] += f" {line}"
            elif line.strip():
                last_query = ""
            continue
        last_query, value = _QUERY_BY_LABEL[match[1]], match[2]
        if last_query == _PLATFORM:
            platform = value
            entries.append({})
            continue
        if last_query in entries[-1]:
            entries.append({})
        entries[-1] |= {_PLATFORM: platform, last_query: value}
    return entries


def _parse_json_dump(text: str, path: Path) -> list[_DeviceEntry]:
    try:
        return list(_iterate_json_devices(json.loads(text, strict=False)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise TargetError(f"{path} is not the output of `clinfo --json`: {error}") from None


def _iterate_json_devices(dump: Any) -> Iterator[_DeviceEntry]:
    for platform, devices in zip(dump["platforms"], dump["devices"], strict=True):
        for device in devices.get("online", []):
            items = (*platform.items(), *device.items())
            yield {_QUERY_BY_LABEL[key]: str(value).strip() for key, value in items if key in _QUERY_BY_LABEL}
