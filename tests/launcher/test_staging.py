"""Test that images reach a kernel in each storage, and hold its result afterwards."""

import gc
import itertools
import threading
import time
from collections import Counter

import numpy as np
import pyopencl as cl
import pytest

from clport import launcher

from ..support.drivers import parametrize_drivers
from .handwritten import (
    KERNELS,
    R_FLOAT,
    READ_WRITE,
    build_add_program,
    create_image_from_array,
    launch_add,
    make_volume,
    read_image,
)

parametrize_image_factories = pytest.mark.parametrize(
    "create", [cl.create_image, launcher.create_image], ids=["native", "handle"]
)
OUT_OF_ORDER = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE


@pytest.fixture
def copy_counts(monkeypatch):
    """Counts the copies that reach the driver."""
    counts = Counter()

    def wrap_with_counter(name, command):
        return lambda *args, **kwargs: counts.update([name]) or command(*args, **kwargs)

    for name in dir(cl._cl):
        if name.startswith("_enqueue_copy"):
            monkeypatch.setattr(cl._cl, name, wrap_with_counter(name, getattr(cl._cl, name)))
    return counts


def find_live_memory_objects():
    gc.collect()
    return {id(item): item for item in gc.get_objects() if isinstance(item, cl.MemoryObject)}


@parametrize_drivers("intel", "pocl", "gpu")
@parametrize_image_factories
@pytest.mark.parametrize("name", KERNELS)
def test_a_partial_write_keeps_the_other_pixels(queue, create, name):
    source, expected = make_volume(seed=1), make_volume(seed=2)
    src, dst = (
        create_image_from_array(queue, source, create),
        create_image_from_array(queue, expected, create),
    )
    for offset in [(2, 1, 1), (5, 3, 2)]:
        launch_add(queue, name, src, dst, 3, size=(4, 3, 2), global_offset=offset)
        x, y, z = offset
        slices = np.s_[z : z + 2, y : y + 3, x : x + 4]
        expected[slices] = source[slices] + 3
        np.testing.assert_array_equal(read_image(queue, dst), expected)


@parametrize_drivers("intel", "gpu")
@parametrize_image_factories
def test_chain_through_all_storages_keeps_results(queue, create):
    a, b = (
        create_image_from_array(queue, make_volume(), create),
        create_image_from_array(queue, make_volume(seed=1), create),
    )
    order = np.random.default_rng(0).choice(KERNELS, 40)
    for name in order:
        launch_add(queue, name, a, b, 1)
        a, b = b, a
    np.testing.assert_array_equal(read_image(queue, a), make_volume() + len(order))


@parametrize_drivers("intel", "gpu")
@parametrize_image_factories
@pytest.mark.parametrize("name", ["buffer_buffer", "native_buffer"])
def test_image_passed_twice_shares_state(queue, create, name):
    image = create_image_from_array(queue, make_volume(), create)
    alias = cl.Image.from_int_ptr(image.int_ptr) if isinstance(image, cl.Image) else image
    for _ in range(3):
        launch_add(queue, name, image, alias, 2)
    np.testing.assert_array_equal(read_image(queue, image), make_volume() + 6)


@parametrize_drivers("intel", "gpu")
def test_tiles_wrap_into_columns(queue):
    shape = 3, 1000, queue.device.image2d_max_height // 1000 * 2 + 1
    src, dst = (
        create_image_from_array(queue, make_volume(shape)),
        launcher.create_image(queue.context, 0, R_FLOAT, shape),
    )
    launch_add(queue, "native_tiles", src, dst, 1)
    np.testing.assert_array_equal(read_image(queue, dst), make_volume(shape) + 1)


def test_a_chain_copies_nothing_and_keeps_only_the_pixels(queue, copy_counts):
    before = find_live_memory_objects()
    a, b = (
        create_image_from_array(queue, make_volume()),
        launcher.create_image(queue.context, READ_WRITE, R_FLOAT, (13, 7, 5)),
    )
    for _ in range(5):
        launch_add(queue, "buffer_buffer", a, b, 1)
        launch_add(queue, "buffer_buffer", b, a, 1)
    np.testing.assert_array_equal(read_image(queue, a), make_volume() + 10)
    assert not copy_counts
    created = [item for key, item in find_live_memory_objects().items() if key not in before]
    assert [(type(item), item.size) for item in created] == [(cl.Buffer, make_volume().nbytes)] * 2


def test_an_image_that_is_only_read_is_converted_once(queue, copy_counts):
    src, dst = create_image_from_array(queue, make_volume()), create_image_from_array(queue, make_volume())
    for _ in range(5):
        launch_add(queue, "native_buffer", src, dst, 1)
    assert copy_counts == {"_enqueue_copy_buffer_to_image": 1}


@parametrize_image_factories
def test_host_write_reaches_every_backing(queue, create):
    src, dst = (
        create_image_from_array(queue, make_volume(), create),
        create_image_from_array(queue, make_volume(), create),
    )
    for seed in range(3):
        launcher.enqueue_copy(queue, src, make_volume(seed=seed), origin=(0, 0, 0), region=src.shape)
        for name in KERNELS:
            launch_add(queue, name, src, dst, 1).wait()
            np.testing.assert_array_equal(read_image(queue, dst), make_volume(seed=seed) + 1)


@parametrize_drivers("intel", "pocl", "gpu")
@parametrize_image_factories
@pytest.mark.parametrize("name", KERNELS)
def test_nothing_runs_or_blocks_before_the_awaited_event(queue, create, name):
    build_add_program(queue.context)
    out_of_order_queue = cl.CommandQueue(queue.context, properties=OUT_OF_ORDER)
    src, dst = (
        create_image_from_array(queue, make_volume(), create),
        create_image_from_array(queue, make_volume(), create),
    )
    source_buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=make_volume(seed=5))
    result = np.zeros_like(make_volume())
    full_region = {"origin": (0, 0, 0), "region": src.shape}
    gate = cl.UserEvent(queue.context)
    timeout_timer = threading.Timer(20, gate.set_status, [0])
    timeout_timer.start()

    event = launcher.enqueue_copy(
        out_of_order_queue, src, source_buffer, offset=0, wait_for=[gate], **full_region
    )
    event = launch_add(out_of_order_queue, name, src, dst, 1, wait_for=[event])
    event = launch_add(out_of_order_queue, name, dst, src, 1, wait_for=[event])
    event = launcher.enqueue_copy(
        out_of_order_queue, result, src, wait_for=[event], is_blocking=False, **full_region
    )
    out_of_order_queue.flush()
    time.sleep(0.02)
    timeout_timer.cancel()
    assert gate.command_execution_status != cl.command_execution_status.COMPLETE
    untouched = not result.any()
    gate.set_status(cl.command_execution_status.COMPLETE)
    event.wait()
    assert untouched
    np.testing.assert_array_equal(result, make_volume(seed=5) + 2)


@parametrize_drivers("intel", "gpu")
@parametrize_image_factories
def test_out_of_order_commands_write_disjoint_regions(queue, create):
    out_of_order_queue = cl.CommandQueue(queue.context, properties=OUT_OF_ORDER)
    src, dst = (
        create_image_from_array(queue, make_volume(), create),
        create_image_from_array(queue, make_volume(seed=1), create),
    )
    for name in KERNELS:
        launch_add(queue, name, src, dst, 0).wait()
    for amount, names in enumerate(itertools.permutations(KERNELS), 1):
        gate = cl.UserEvent(queue.context)
        for z, name in enumerate([*names, names[0]]):
            launch_add(
                out_of_order_queue,
                name,
                src,
                dst,
                amount,
                size=(13, 7, 1),
                global_offset=(0, 0, z),
                wait_for=[gate],
            )
        gate.set_status(cl.command_execution_status.COMPLETE)
        out_of_order_queue.finish()
        np.testing.assert_array_equal(read_image(queue, dst), make_volume() + amount)


@parametrize_drivers("intel", "gpu")
def test_read_overtakes_write_that_depends_on_a_user_event_indirectly(queue):
    src, middle, dst = (create_image_from_array(queue, make_volume(seed=seed)) for seed in range(3))
    launch_add(queue, "buffer_buffer", middle, middle, 0).wait()
    gated_queue, gate = cl.CommandQueue(queue.context), cl.UserEvent(queue.context)
    timeout_timer = threading.Timer(20, gate.set_status, [0])
    timeout_timer.start()
    cl.enqueue_barrier(gated_queue, wait_for=[gate])
    write = launch_add(gated_queue, "buffer_buffer", src, middle, 1)
    launch_add(queue, "native_buffer", middle, dst, 0)
    np.testing.assert_array_equal(read_image(queue, dst), make_volume(seed=1))
    timeout_timer.cancel()
    gate.set_status(cl.command_execution_status.COMPLETE)
    launch_add(queue, "native_buffer", middle, dst, 0, wait_for=[write])
    np.testing.assert_array_equal(read_image(queue, dst), make_volume(seed=0) + 1)


@parametrize_drivers("intel", "gpu")
@parametrize_image_factories
def test_two_threads_share_kernels_and_an_input(queue, create):
    shared, results = create_image_from_array(queue, make_volume(), create), {}

    def run_launches(amount):
        thread_queue, thread_image = (
            cl.CommandQueue(queue.context),
            create_image_from_array(queue, make_volume(seed=9), create),
        )
        results[amount] = []
        for name in KERNELS * 25:
            launch_add(thread_queue, name, shared, thread_image, amount)
            results[amount].append(
                np.array_equal(read_image(thread_queue, thread_image), make_volume() + amount)
            )

    threads = [threading.Thread(target=run_launches, args=[amount]) for amount in (1, 2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {1: [True] * 100, 2: [True] * 100}


@parametrize_drivers("intel", "pocl", "gpu")
@pytest.mark.parametrize("name", KERNELS)
def test_use_host_ptr_memory_with_pitches_receives_results(queue, name):
    host = make_volume((16, 9, 5))
    expected = host.copy()
    flags = READ_WRITE | cl.mem_flags.USE_HOST_PTR
    dst = launcher.create_image(queue.context, flags, R_FLOAT, (13, 7, 5), host.strides[1::-1], host)
    launch_add(queue, name, create_image_from_array(queue, make_volume()), dst, 1)
    launcher.enqueue_map_image(queue, dst, cl.map_flags.READ, (0, 0, 0), dst.shape, (1,), np.float32)
    expected[:, :7, :13] = make_volume() + 1
    np.testing.assert_array_equal(host, expected)


def test_failed_launch_leaves_images_unchanged(queue):
    src, dst = (
        create_image_from_array(queue, make_volume()),
        create_image_from_array(queue, make_volume(seed=1)),
    )
    with pytest.raises(cl.LogicError):
        build_add_program(queue.context).get_kernel("native_array")(
            queue, (13, 7, 5), (1,), src, dst, np.float32(1)
        )
    np.testing.assert_array_equal(read_image(queue, dst), make_volume(seed=1))


def test_errors_name_invalid_arguments(queue):
    image, flat = (
        create_image_from_array(queue, make_volume()),
        create_image_from_array(queue, make_volume((4, 4))),
    )
    with pytest.raises(
        cl.LogicError, match="'src' of 'buffer_buffer' must be image3d_t, not a 4 x 4 x 1 image2d"
    ):
        launch_add(queue, "buffer_buffer", flat, image, 1)
    with pytest.raises(cl.LogicError, match="not Buffer"):
        launch_add(queue, "buffer_buffer", cl.Buffer(queue.context, 0, 4), image, 1)
    with pytest.raises(TypeError, match="takes 3 arguments, not 1"):
        build_add_program(queue.context).get_kernel("buffer_buffer")(queue, (1,), None, image)
    launch_add(queue, "buffer_buffer", image, image, 1)
    image.release()
    with pytest.raises(cl.LogicError, match="released"):
        launch_add(queue, "buffer_buffer", image, image, 1)


def test_error_names_exceeded_image_limit(queue):
    deep_image = create_image_from_array(queue, make_volume((2, 2, queue.device.image3d_max_depth + 1)))
    with pytest.raises(cl.LogicError, match=r"'src' is a 2 x 2 x .* limit .* without the feature 'images'"):
        launch_add(queue, "native_buffer", deep_image, deep_image, 1)
    launch_add(queue, "buffer_buffer", deep_image, deep_image, 1)
    np.testing.assert_array_equal(read_image(queue, deep_image), make_volume(deep_image.shape) + 1)
