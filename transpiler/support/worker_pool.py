"""Distributes tasks over worker processes. A worker that dies loses only the task that it was running."""

import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple

from .workers import Receive, ReplyQueue, Send, Worker, wait_for_reply

type Handler = Callable[[Any, Send], object]
"""Runs one task in a worker and returns its result. The second argument reports progress."""


class EventKind(Enum):
    PROGRESS = auto()
    RESULT = auto()
    DEATH = auto()
    """The worker died before it finished the task."""


class Event(NamedTuple):
    task_index: int
    kind: EventKind
    value: Any = None


def run_tasks(
    create_handler: Callable[[], Handler],
    tasks: Sequence[object],
    jobs: int,
    start_worker: Callable[..., Worker],
) -> Generator[Event]:
    """Run `tasks` in order in up to `jobs` workers, and yield their events as they occur.

    `start_worker` is `Worker.spawn` or `Worker.fork`. Each worker calls `create_handler` once. An exception
    in a handler is raised here. Closing the generator kills the workers.
    """
    pending = deque(enumerate(tasks))
    while pending:
        with ExitStack() as stack:
            replies, workers = ReplyQueue(), []
            for _ in range(min(jobs, len(pending))):
                workers.append(start_worker(_serve_tasks, create_handler, reply_queue=replies))
                stack.callback(workers[-1].close)
            yield from _dispatch_tasks(pending, workers, replies)


def map_in_workers[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int, on_death: Callable[[Item], Result]
) -> Iterator[Result]:
    """Yield `function(item)` for each of `items` in order, computed in up to `jobs` forked workers.

    An item whose worker dies is retried once with no other worker running, as memory may have been short.
    If that worker dies too, the result is `on_death(item)`.
    """
    if min(jobs, len(items)) <= 1:
        yield from map(function, items)
        return
    create_handler = partial(_create_map_handler, function)
    results: dict[int, Result] = {}
    next_index = 0
    with closing(run_tasks(create_handler, items, jobs, Worker.fork)) as events:
        for event in events:
            if event.kind is EventKind.RESULT:
                results[event.task_index] = event.value
            while next_index in results:
                yield results.pop(next_index)
                next_index += 1
    for index in range(next_index, len(items)):
        if index not in results:
            (retry,) = run_tasks(create_handler, [items[index]], 1, Worker.fork)
            results[index] = retry.value if retry.kind is EventKind.RESULT else on_death(items[index])
        yield results.pop(index)


def _dispatch_tasks(
    pending: deque[tuple[int, object]], idle: list[Worker], replies: ReplyQueue
) -> Iterator[Event]:
    """Assign `pending` tasks to `idle` workers until none is left or a worker dies.

    After a death the running tasks finish and the caller restarts all workers, because forking a replacement
    is unsafe while the reader threads of the others run.
    """
    busy: dict[Worker, int] = {}
    has_death = False
    events: list[Event] = []
    while True:
        while pending and idle and not has_death:
            worker = idle.pop()
            busy[worker], task = pending.popleft()
            worker.send(task)
        yield from events  # After the assignment, so that no worker waits for the consumer.
        if not busy or not (entry := wait_for_reply(replies)):
            return
        worker, reply = entry
        if isinstance(reply, Exception):
            raise reply
        kind, value = reply or (EventKind.DEATH, None)
        has_death |= kind is EventKind.DEATH
        events = [Event(busy[worker], kind, value)] if worker in busy else []
        if kind is not EventKind.PROGRESS:
            busy.pop(worker, None)
            idle.append(worker)


def _serve_tasks(receive: Receive, send: Send, create_handler: Callable[[], Handler]) -> None:
    handler = create_handler()
    while True:
        task = receive()
        try:
            send((EventKind.RESULT, handler(task, lambda value: send((EventKind.PROGRESS, value)))))
        except Exception as error:
            error.add_note(f"In a worker process:\n{traceback.format_exc()}")
            send(error)


def _create_map_handler(function: Callable[[Any], object]) -> Handler:
    return lambda item, _send_progress: function(item)
