"""Warns about work-items that exchange values through local memory with no barrier between the write and the
read.

A few work-items of a group are simulated, so each warning names two that race. The work-group size is the one
that the kernel requires, or else the largest that its local arrays allow. If neither is known, the race must
occur with two different sizes.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ..analysis.memory import MemoryAccess, get_object_space
from ..analysis.uniformity import compute_optimistic_uniformity
from ..diagnostics import Diagnostic
from ..semantics.analysis import Analysis
from ..semantics.symbols import Function, Variable
from ..semantics.types import Space
from ..syntax import tree
from .reporting import create_warning
from .simulation import Coordinates, simulate_local_accesses

_GROUP_WIDTHS = (256, 128, 64, 32, 16, 8, 4, 2)
_MAX_GROUP_SIZE = 1024
_MAX_ACCESS_BYTES = 128


class _ItemAccess(NamedTuple):
    """An access by the work-item with the local ID `item`. `time` is its index among that work-item's
    accesses.
    """

    item: Coordinates
    time: int
    access: MemoryAccess
    variable: Variable


class _Race(NamedTuple):
    write: _ItemAccess
    read: _ItemAccess


_Races = dict[tuple[tree.Expression, tree.Expression], _Race]
"""Races, keyed by the operands of the write and the read."""


def check_missing_barriers(analysis: Analysis) -> Iterator[Diagnostic]:
    local_memory_users = {v.function for v in analysis.variables if get_object_space(v) is Space.LOCAL}
    for kernel in analysis.kernels:
        if local_memory_users.isdisjoint(analysis.find_reachable_functions([kernel])):
            continue
        races, reported = _RaceDetector(analysis, kernel).find_races(), set[tree.Node]()
        for write, read in sorted(races, key=lambda pair: (pair[1].first, pair[0].first)):
            if reported.isdisjoint((write, read)):
                yield _create_race_warning(analysis, *races[write, read])
            reported |= {write, read}


def _create_race_warning(analysis: Analysis, write: _ItemAccess, read: _ItemAccess) -> Diagnostic:
    dimension_count = 1 + max(
        dimension for dimension in range(3) if read.item[dimension] or write.item[dimension]
    )
    reader, writer = (
        item_access.item[:dimension_count] if dimension_count > 1 else item_access.item[0]
        for item_access in (read, write)
    )
    message = (
        f"work-item {reader} reads a part of '{read.variable.name}' that work-item {writer} writes, "
        "with no barrier between"
    )
    hint = "put barrier(CLK_LOCAL_MEM_FENCE) between the two; only some devices run work-items in step"
    notes = {write.access.operand: "this is the write"}
    return create_warning(analysis, read.access.operand, "missing-barrier", message, hint, notes=notes)


class _RaceDetector:
    """Simulates a sample of the work-items of `kernel` and compares their accesses to local memory."""

    def __init__(self, analysis: Analysis, kernel: Function) -> None:
        self._analysis, self._kernel = analysis, kernel
        calls = (call for function in analysis.find_reachable_functions([kernel]) for call in function.calls)
        queried_dimensions = {
            analysis.evaluate_scalar(c.arguments[0])
            for c in calls
            if analysis.callees[c].name == "get_local_id" and c.arguments
        }
        self._dimensions = queried_dimensions & {0, 1, 2} or {0}

    def find_races(self) -> _Races:
        if self._kernel.group_size:
            return self._find_races_for_size(self._kernel.group_size)
        small_group_races = self._find_races_for_size(self._make_group_size(4))
        large_group_races = self._find_races_for_size(self._make_group_size(16)) if small_group_races else {}
        fitting_size = self._find_max_fitting_size()
        return {pair: race for pair, race in small_group_races.items() if pair in large_group_races} | (
            self._find_races_for_size(fitting_size) if fitting_size else {}
        )

    def _make_group_size(self, width: int) -> Coordinates:
        """Return a work-group size of `width` in each dimension that the kernel queries, and 1 in the
        others.
        """
        return tuple(width if dimension in self._dimensions else 1 for dimension in range(3))

    def _find_max_fitting_size(self) -> Coordinates | None:
        """Return the largest size at which the last work-item stays within the declared local arrays.

        Return None if there is none, or if the work-item accesses local memory that the host allocates.
        """
        for size in (
            self._make_group_size(w) for w in _GROUP_WIDTHS if w ** len(self._dimensions) <= _MAX_GROUP_SIZE
        ):
            last_item_events = simulate_local_accesses(
                self._analysis, self._kernel, size, tuple(width - 1 for width in size)
            )
            if any(event.variable.is_parameter for event in last_item_events):
                return None
            if all(
                event.byte_range.start >= 0 and event.byte_range.stop <= event.variable.type.size
                for event in last_item_events
            ):
                return size
        return None

    def _find_races_for_size(self, size: Coordinates) -> _Races:
        by_byte: dict[object, dict[object, _ItemAccess]] = defaultdict(dict)
        for item in product(
            *(self._sample_local_ids(dimension, width) for dimension, width in enumerate(size))
        ):
            for time, event in enumerate(simulate_local_accesses(self._analysis, self._kernel, size, item)):
                item_access = _ItemAccess(item, time, event.access, event.variable)
                for byte in event.byte_range[:_MAX_ACCESS_BYTES]:
                    by_byte[event.variable, event.barrier_count, byte].setdefault(
                        (item, event.access.step), item_access
                    )
        races: _Races = {}
        for item_accesses in dict.fromkeys(
            tuple(byte_accesses.values()) for byte_accesses in by_byte.values()
        ):
            for race in self._iter_byte_races(item_accesses):
                races.setdefault((race.write.access.operand, race.read.access.operand), race)
        return races

    def _iter_byte_races(self, item_accesses: tuple[_ItemAccess, ...]) -> Iterator[_Race]:
        """Yield the races among `item_accesses`, which all access one byte between two barriers."""
        uniformity = compute_optimistic_uniformity(self._analysis)
        writes = [item_access for item_access in item_accesses if item_access.access.writes]
        for read in (item_access for item_access in item_accesses if item_access.access.reads):
            own_writes = [write for write in writes if write.item == read.item and not write.access.is_atomic]
            stores = (write.access.step for write in own_writes if write.time < read.time)
            if any(
                isinstance(store, tree.Assignment) and not uniformity.is_varying(store.value)
                for store in stores
            ):
                continue  # All store the same value, and this work-item has done so itself.
            # If an index omits one of several dimensions, the group size may be 1 in that dimension.
            own_varying_writes = [
                w.access
                for w in own_writes
                if len(self._dimensions) > 1 and uniformity.is_varying(w.access.operand)
            ]
            for write in writes:
                is_atomic = read.access.is_atomic and write.access.is_atomic
                if write.item != read.item and not is_atomic and write.access not in own_varying_writes:
                    yield _Race(write, read)

    def _sample_local_ids(self, dimension: int, width: int) -> list[int]:
        """Return the local IDs to simulate in `dimension` of a work-group that is `width` wide in it."""
        if dimension not in self._dimensions:
            return [0]
        ids = {0, 1, width - 1, *(_GROUP_WIDTHS if len(self._dimensions) == 1 else ())}
        return sorted(local_id for local_id in ids if local_id < width)
