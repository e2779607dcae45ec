"""Limits, byte order and int64: in profiles, in dumps, from live devices, and in combinations."""

import ctypes
from pathlib import Path

import pyopencl as cl
import pytest

from clport.targets import (
    Feature,
    Limit,
    TargetError,
    device_info,
    load_profiles,
    profile,
    resolve_device_target,
    resolve_target,
)
from clport.targets.limits import LIMIT_DESCRIPTIONS

from ..support.drivers import parametrize_drivers

EMBEDDED = Path(__file__).with_name("embedded.txt")


def write_modified_dump(directory, old, new):
    (directory / "dump.txt").write_text(EMBEDDED.read_text().replace(old, new))
    return directory / "dump.txt"


def test_limits_are_parsed_from_a_dump():
    target = resolve_target([EMBEDDED])
    assert target.limits == {
        "work-group-size": 12,
        "work-group-width": 12,
        "work-group-height": 12,
        "work-group-depth": 4,
        "local-memory": 32768,
        "constant-arguments": 64,
        "argument-bytes": 256,
        "address-bits": 32,
    }
    assert target.lacks(Feature.INT64)


@pytest.mark.parametrize(
    ("old", "new"), [("EMBEDDED", "FULL"), ("cl_khr_byte", "cles_khr_int64 cl_khr_byte")]
)
def test_only_embedded_devices_must_report_int64(old, new, tmp_path):
    assert resolve_target([write_modified_dump(tmp_path, old, new)]).has(Feature.INT64)


def test_big_endian_target_can_be_saved_but_not_intersected(tmp_path):
    dump = write_modified_dump(tmp_path, "Little", "Big")
    (tmp_path / "Small GPU.toml").write_text(load_profiles(dump)[0].to_toml())
    target = resolve_target([tmp_path / "Small GPU.toml"])
    assert target.is_big_endian
    assert "__ENDIAN_LITTLE__" not in target.macros
    assert target == resolve_target([dump])
    with pytest.raises(TargetError, match="Small GPU is big-endian"):
        resolve_target([dump, "cl1.2"])


def test_profile_of_the_first_release_has_int64_and_no_limits():
    target = resolve_target([Path(__file__).with_name("released") / "612c6b2.toml"])
    assert target.has(Feature.INT64)
    assert target.has(Feature.FP64)
    assert not target.limits


def test_intersection_has_the_smallest_limits_and_names_their_targets():
    target = resolve_target(["apple-m1", "amd-mi300"])
    assert target.describe_limit(Limit.GROUP_SIZE) == "apple-m1 allows 256"
    assert target.describe_limit(Limit.ARGUMENT_BYTES) == "amd-mi300 allows 1,024"
    assert target.limits[Limit.ADDRESS_BITS] == 64
    assert Limit.ADDRESS_BITS not in resolve_target(["apple-m1", "vivante-gc7000"]).limits


def test_usual_group_size_is_the_minimum_of_the_device_profiles():
    sizes = [resolve_target(name).limits.get(Limit.GROUP_SIZE) for name in profile.list_builtin_names()]
    assert resolve_target("cl1.2").limits[Limit.USUAL_GROUP_SIZE] == min(filter(None, sizes))
    assert list(LIMIT_DESCRIPTIONS) == list(Limit)


def test_query_codes_match_pyopencl():
    names = {name: name.removeprefix("CL_").removeprefix("DEVICE_") for name in device_info.QUERIES}
    codes = {name: getattr(cl.device_info, short) for name, short in names.items()}
    assert codes == {name: code for name, (code, _) in device_info.QUERIES.items()}


@parametrize_drivers("intel", "pocl", "rusticl", "gpu")
def test_raw_query_results_decode_to_the_same_info_as_pyopencl(queue):
    device = queue.device
    # An object of a driver starts with its dispatch table, where clGetDeviceInfo is the fourth entry.
    table = ctypes.cast(device.int_ptr, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
    arguments = (ctypes.c_void_p, ctypes.c_uint, ctypes.c_size_t, ctypes.c_void_p, ctypes.c_void_p)
    get_info = ctypes.CFUNCTYPE(ctypes.c_int, *arguments)(table[3])
    query_results = {}
    for code, _ in device_info.QUERIES.values():
        result_buffer, size = ctypes.create_string_buffer(1 << 16), ctypes.c_size_t()
        if get_info(device.int_ptr, code, len(result_buffer), result_buffer, ctypes.byref(size)) == 0:
            query_results[code] = result_buffer.raw[: size.value]
    assert device_info.decode_device_info(
        device.platform.name, query_results
    ) == device_info.query_device_info(device)
    limits = resolve_device_target([device]).limits
    assert limits[Limit.LOCAL_MEMORY] == device.local_mem_size
    assert limits[Limit.GROUP_DEPTH] == device.max_work_item_sizes[2]
