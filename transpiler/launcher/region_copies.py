"""Copy a region of pixels between any two backing stores."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from ..model.plan import ImageStorage
from .backing import ImageBacking, allocate_backing
from .driver import WaitList, call_after_event, get_unpatched, native_enqueue_copy
from .geometry import IMAGE_SHAPES, ORIGIN, Triple


class CopyEndpoint(NamedTuple):
    """One end of a copy: a backing store, and the origin of the region in it."""

    backing: ImageBacking
    origin: Triple = ORIGIN

    def shift_origin(self, rows: int = 0, slices: int = 0) -> "CopyEndpoint":
        """Return this endpoint with its origin advanced by `rows` and `slices`."""
        x, y, z = self.origin
        return CopyEndpoint(self.backing, (x, y + rows, z + slices))

    @property
    def byte_offset(self) -> int:
        """The offset of the origin in a linear backing store."""
        return self.backing.get_byte_offset(self.origin)

    @property
    def image_origin(self) -> Triple:
        """The coordinates of the origin in the driver's image."""
        return self.backing.get_image_coordinates(self.origin)


def enqueue_full_copy(
    queue: cl.CommandQueue, destination: ImageBacking, source: ImageBacking, wait_for: WaitList
) -> cl.Event:
    """Copy all pixels of `source` to `destination`, and return the copy's event."""
    return enqueue_region_copy(
        queue, CopyEndpoint(destination), CopyEndpoint(source), source.geometry.size, wait_for
    )


def enqueue_region_copy(
    queue: cl.CommandQueue,
    destination: CopyEndpoint,
    source: CopyEndpoint,
    region: Triple,
    wait_for: WaitList,
) -> cl.Event:
    """Copy `region` from `source` to `destination`, and return the event of the last command.

    If the copy takes several commands, each waits for the previous one.
    """
    width, height, depth = region
    backings = destination.backing, source.backing
    if depth > 1 and any(backing.storage == ImageStorage.TILES for backing in backings):
        for z in range(depth):
            event = enqueue_region_copy(
                queue,
                destination.shift_origin(slices=z),
                source.shift_origin(slices=z),
                (width, height, 1),
                wait_for,
            )
            wait_for = [event]
        return event
    if destination.backing.is_linear and source.backing.is_linear:
        return _enqueue_buffer_copy(queue, destination, source, region, wait_for)
    if _requires_staging_buffer(destination.backing, source.backing, region):
        geometry = replace(source.backing.geometry, size=region)
        staging = CopyEndpoint(allocate_backing(queue.context, geometry, ImageStorage.BUFFER, 0))
        return enqueue_region_copy(
            queue,
            destination,
            staging,
            region,
            [enqueue_region_copy(queue, staging, source, region, wait_for)],
        )
    if any(map(_requires_mapping, backings)):
        host = _allocate_host_backing(source.backing, region)
        enqueue_host_transfer(queue, source, host, True, wait_for, is_blocking=True)
        return enqueue_host_transfer(queue, destination, host, False, None, is_blocking=True)
    # NVIDIA rejects the region that the API prescribes for a copy between a 1D array and a buffer. An attempt
    # would not detect this: behind a pending command, the copy is accepted and fails later.
    is_layered = any(backing.geometry.shape == "1d_array" for backing in backings)
    if (
        is_layered
        and destination.backing.is_linear != source.backing.is_linear
        and "NVIDIA" in queue.device.vendor
    ):
        return _copy_through_host_memory(queue, destination, source, region, wait_for)
    return _enqueue_image_copy(queue, destination, source, region, wait_for)


def enqueue_host_transfer(
    queue: cl.CommandQueue,
    endpoint: CopyEndpoint,
    host: ImageBacking,
    to_host: bool,
    wait_for: WaitList,
    is_blocking: bool,
) -> cl.Event:
    """Copy the pixels of `host` to the region at `endpoint`, or the reverse if `to_host`, and return the
    event.
    """
    backing, region = endpoint.backing, host.geometry.size
    if _requires_mapping(backing):
        return _transfer_by_mapping(queue, endpoint, host, to_host, wait_for)
    if host.slice_pitch % host.row_pitch:
        return _transfer_by_slice(queue, endpoint, host, to_host, wait_for, is_blocking)
    memory = host.memory
    copy_arguments: dict[str, Any]
    if not backing.is_linear:
        has_slices = backing.geometry.shape in ("3d", "2d_array", "1d_array")
        pitches = host.row_pitch, host.slice_pitch if has_slices else 0
        # NVIDIA rejects explicit pitches for a 1D array.
        pitches = (0, 0) if host.is_contiguous(region) else pitches
        copy_arguments = {
            "origin": endpoint.image_origin,
            "region": backing.get_image_region(region),
            "pitches": pitches,
        }
    elif backing.is_contiguous(region) and host.is_contiguous(region):
        memory = memory[: host.get_byte_span(region)]
        copy_arguments = {"src_offset" if to_host else "dst_offset": endpoint.byte_offset}
    else:
        copy_arguments = {
            "buffer_origin": _get_rect_origin(endpoint),
            "host_origin": ORIGIN,
            "region": _get_rect_region(backing, region),
        }
        copy_arguments |= {"buffer_pitches": _get_pitches(backing), "host_pitches": _get_pitches(host)}
    operands = (memory, backing.memory) if to_host else (backing.memory, memory)
    event = native_enqueue_copy(queue, *operands, **copy_arguments, wait_for=wait_for, is_blocking=False)
    if is_blocking:  # PyOpenCL's blocking copy of an image holds the GIL, which a callback may need first.
        event.wait()
    return event


def _transfer_by_slice(
    queue: cl.CommandQueue,
    endpoint: CopyEndpoint,
    host: ImageBacking,
    to_host: bool,
    wait_for: WaitList,
    is_blocking: bool,
) -> cl.Event:
    """Do the work of `enqueue_host_transfer` with one command for each slice.

    An image transfer allows any slice pitch, but a buffer transfer requires a multiple of the row pitch.
    """
    width, height, depth = host.geometry.size
    geometry = replace(host.geometry, size=(width, height, 1))
    events: list[cl.Event] = []
    for z in range(depth):
        host_slice = ImageBacking(
            geometry, ImageStorage.BUFFER, host.memory[z * host.slice_pitch :], host.row_pitch
        )
        dependencies = events[-1:] or wait_for
        events.append(
            enqueue_host_transfer(
                queue, endpoint.shift_origin(slices=z), host_slice, to_host, dependencies, is_blocking
            )
        )
    last_event = events.pop()
    if not is_blocking:  # Dropping the others now would wait for them.
        last_event.set_callback(cl.command_execution_status.COMPLETE, lambda _: events.clear())
    return last_event


def _requires_mapping(backing: ImageBacking) -> bool:
    """Return whether `backing` is a caller's 1D image, which no public call of PyOpenCL can copy."""
    return not backing.is_linear and IMAGE_SHAPES[backing.memory.type].startswith("1d")


def _transfer_by_mapping(
    queue: cl.CommandQueue, endpoint: CopyEndpoint, host: ImageBacking, to_host: bool, wait_for: WaitList
) -> cl.Event:
    """Do the work of `enqueue_host_transfer` by mapping the image. This always blocks."""
    flags = cl.map_flags.READ if to_host else cl.map_flags.WRITE
    origin_and_region = endpoint.image_origin, endpoint.backing.get_image_region(host.geometry.size)
    mapped_array, map_event, _, layer_pitch = get_unpatched("enqueue_map_image")(
        queue,
        endpoint.backing.memory,
        flags,
        *origin_and_region,
        1,
        np.uint8,
        wait_for=wait_for,
        is_blocking=False,
    )
    map_event.wait()
    views = (
        host.view_host_rows(),
        ImageBacking(
            host.geometry, ImageStorage.BUFFER, mapped_array, slice_pitch=layer_pitch
        ).view_host_rows(),
    )
    np.copyto(*(views if to_host else views[::-1]))
    unmap_event: cl.Event = mapped_array.base.release(queue)
    unmap_event.wait()
    return unmap_event


def _allocate_host_backing(template: ImageBacking, region: Triple) -> ImageBacking:
    """Return uninitialized host memory for `region` pixels in the format of `template`."""
    host = ImageBacking(replace(template.geometry, size=region), ImageStorage.BUFFER, None)
    host.memory = np.empty(host.get_byte_span(region), np.uint8)
    return host


def _requires_staging_buffer(destination: ImageBacking, source: ImageBacking, region: Triple) -> bool:
    """Return whether a copy of `region` that involves an image must go through a contiguous buffer.

    Image copies take no pitches, and cannot turn the layers of a 1D array into slices.
    """
    linear = destination if destination.is_linear else source
    return (
        not linear.is_contiguous(region)
        if linear.is_linear
        else destination.get_image_region(region) != source.get_image_region(region)
    )


def _enqueue_image_copy(
    queue: cl.CommandQueue,
    destination: CopyEndpoint,
    source: CopyEndpoint,
    region: Triple,
    wait_for: WaitList,
) -> cl.Event:
    """Copy `region` with one command, where `source`, `destination` or both are images of the driver."""
    copy_arguments: dict[str, Any]
    if destination.backing.is_linear:
        copy_arguments = {
            "origin": source.image_origin,
            "region": source.backing.get_image_region(region),
            "offset": destination.byte_offset,
        }
    elif source.backing.is_linear:
        copy_arguments = {
            "origin": destination.image_origin,
            "region": destination.backing.get_image_region(region),
            "offset": source.byte_offset,
        }
    else:
        copy_arguments = {
            "src_origin": source.image_origin,
            "dest_origin": destination.image_origin,
            "region": destination.backing.get_image_region(region),
        }
    return native_enqueue_copy(
        queue, destination.backing.memory, source.backing.memory, **copy_arguments, wait_for=wait_for
    )


def _copy_through_host_memory(
    queue: cl.CommandQueue,
    destination: CopyEndpoint,
    source: CopyEndpoint,
    region: Triple,
    wait_for: WaitList,
) -> cl.Event:
    """Copy `region` by a read into host memory and a write from it, without blocking the caller."""
    host = _allocate_host_backing(source.backing, region)
    write_queue = cl.CommandQueue(queue.context, queue.device)
    read_event = enqueue_host_transfer(queue, source, host, True, wait_for, is_blocking=False)
    # NVIDIA reads the host memory when a write is enqueued, so it is enqueued after the read completes.
    write_event = call_after_event(
        queue,
        read_event,
        lambda: enqueue_host_transfer(write_queue, destination, host, False, None, is_blocking=True),
    )
    return cl.enqueue_marker(queue, wait_for=[write_event])


def _enqueue_buffer_copy(
    queue: cl.CommandQueue,
    destination: CopyEndpoint,
    source: CopyEndpoint,
    region: Triple,
    wait_for: WaitList,
) -> cl.Event:
    """Copy `region` between two buffers, with a rectangular copy unless it is contiguous in both."""
    copy_arguments: dict[str, Any]
    if destination.backing.is_contiguous(region) and source.backing.is_contiguous(region):
        copy_arguments = {
            "byte_count": destination.backing.get_byte_span(region),
            "src_offset": source.byte_offset,
            "dst_offset": destination.byte_offset,
        }
    else:
        copy_arguments = {"src_origin": _get_rect_origin(source), "src_pitches": _get_pitches(source.backing)}
        copy_arguments |= {
            "dst_origin": _get_rect_origin(destination),
            "dst_pitches": _get_pitches(destination.backing),
        }
        copy_arguments["region"] = _get_rect_region(destination.backing, region)
    return native_enqueue_copy(
        queue, destination.backing.memory, source.backing.memory, **copy_arguments, wait_for=wait_for
    )


def _get_rect_origin(endpoint: CopyEndpoint) -> Triple:
    """Return the origin of `endpoint` for a rectangular buffer copy, in bytes, rows and slices."""
    z, slice_offset = divmod(endpoint.byte_offset, endpoint.backing.slice_pitch)
    y, x = divmod(slice_offset, endpoint.backing.row_pitch)
    return x, y, z


def _get_rect_region(backing: ImageBacking, region: Triple) -> Triple:
    """Return `region` for a rectangular buffer copy, with its width in bytes."""
    width, height, depth = region
    return width * backing.geometry.pixel_size, height, depth


def _get_pitches(backing: ImageBacking) -> tuple[int, int]:
    return backing.row_pitch, backing.slice_pitch
