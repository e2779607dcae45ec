"""Translation targets: the features, quirks and limits of devices, and the resolution of `--target`
values.
"""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..support.serialization import DocumentError, read_text, suggest_alternatives
from . import profile
from .features import DESCRIPTIONS, FEATURE_MACROS, Feature, Quirk
from .intersection import intersect_targets
from .limits import Limit
from .profile import Profile
from .target import Target, TargetError

if TYPE_CHECKING:
    import pyopencl

__all__ = [
    "DESCRIPTIONS",
    "FEATURE_MACROS",
    "Feature",
    "Limit",
    "Quirk",
    "Target",
    "TargetError",
    "find_target_file",
    "is_file_name",
    "load_profiles",
    "resolve_device_target",
    "resolve_target",
]

TargetSpec = str | os.PathLike[str]


def resolve_target(
    specs: "Sequence[TargetSpec | pyopencl.Device] | TargetSpec | pyopencl.Device",
    without: Iterable[str] = (),
) -> Target:
    """Return the intersection of `specs`, minus the features named in `without`.

    Each spec is a built-in profile's name, a profile file, a clinfo dump, a device selector or a device.
    """
    spec_list = specs if isinstance(specs, Iterable) and not isinstance(specs, str) else [specs]
    return _intersect_profiles(
        [spec_profile for spec in spec_list for spec_profile in load_profiles(spec)], without
    )


def resolve_device_target(devices: Sequence["pyopencl.Device"], without: Iterable[str] = ()) -> Target:
    """Return the intersection of the PyOpenCL `devices`, minus the features named in `without`."""
    return resolve_target(devices, without)


def load_profiles(spec: "TargetSpec | pyopencl.Device") -> list[Profile]:
    """Return the profiles that one `--target` value names. Only a clinfo dump can give more than one."""
    if not isinstance(spec, str | os.PathLike):
        if not hasattr(spec, "get_info"):
            raise TargetError(f"a target is a name, a path or a pyopencl.Device, not {type(spec).__name__}")
        from .device_info import query_device_info

        return [query_device_info(spec).build_profile("")]
    if is_file_name(spec):
        try:
            return _load_profile_file(os.fspath(spec))
        except DocumentError as error:
            raise TargetError(str(error)) from None
    name, _, selector = str(spec).partition(":")
    if name != "device":
        return [profile.load_builtin_profile(name)]
    from .discovery import select_device

    return [select_device(selector).build_profile()]


def is_file_name(spec: TargetSpec) -> bool:
    """Return whether `spec` names a file, rather than a device or a built-in profile."""
    return not isinstance(spec, str) or not (
        spec.partition(":")[0] == "device" or spec in profile.list_builtin_names()
    )


def find_target_file(spec: TargetSpec) -> Path | None:
    """Return the existing file that `spec` names, ignoring a `:SELECTOR` suffix, or None."""
    names = (os.fspath(spec), os.fspath(spec).rpartition(":")[0]) if is_file_name(spec) else ()
    return next((Path(name) for name in names if os.path.lexists(name)), None)


def _load_profile_file(name: str) -> list[Profile]:
    """Return the profiles in the TOML profile or clinfo dump `name`, which may end in `:SELECTOR`."""
    from . import clinfo

    path = find_target_file(name)
    if path is None:
        is_path = os.sep in name or name.endswith((".toml", ".txt", ".json"))
        hint = (
            "there is no such file"
            if is_path
            else suggest_alternatives(name, [*profile.list_builtin_names(), "device"])
        )
        raise TargetError(f"unknown target {name!r}; {hint}")
    text = read_text(path)
    if path.suffix.lower() == ".toml" or re.search(r"^language\s*=", text, re.MULTILINE):
        return [profile.parse_profile(text, path)]
    return clinfo.parse_profiles(text, path, "" if path == Path(name) else name.rpartition(":")[2])


def _intersect_profiles(profiles: Sequence[Profile], without: Iterable[str]) -> Target:
    """Return the target that all `profiles` support, minus the features named in `without`."""
    if not profiles:
        raise TargetError("no target was given; `clport targets` lists them")
    target = intersect_targets([device_profile.build_target() for device_profile in profiles])
    for name in sorted({without} if isinstance(without, str) else set(without)):
        if name not in list(Feature):
            raise TargetError(f"unknown feature {name!r}; {suggest_alternatives(name, Feature)}")
        target = target.exclude_features([Feature(name)], f"--without {name}")
    return target
