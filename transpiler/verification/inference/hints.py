"""Infers from comparisons and addresses which inputs are sizes, strides, offsets or flags."""

from collections import defaultdict
from collections.abc import Iterable

from .usage import ANY_ELEMENT, InputSymbol, Role, Usage
from .values import AbstractValue, Counter, Term, join_values, negate_value

_MAX_CONSTANT = 2.0**63
_TILE_SIZES = (4, 8, 16, 32, 64, 128, 256)


class HintCollector:
    def __init__(self) -> None:
        self.usage = Usage()
        self._bounds: dict[InputSymbol, frozenset[int]] = {}
        self._strides: dict[InputSymbol, frozenset[int]] = {}
        self._maybe_bounds: dict[InputSymbol, frozenset[int]] = {}
        self._maybe_strides: set[InputSymbol] = set()

    def add_role(self, role: Role, value: AbstractValue) -> None:
        for symbol in value.symbols:
            self.usage.hints[symbol].roles |= role

    def record_constants(self, value: AbstractValue, constants: Iterable[float]) -> None:
        """Record that `value` is compared with `constants`, unless it depends on too many inputs to tell."""
        if len(value.symbols) <= 2:
            for symbol in value.symbols:
                self.usage.hints[symbol].constants.update(c for c in constants if abs(c) < _MAX_CONSTANT)

    def record_inequality(self, small: AbstractValue, large: AbstractValue, *, certain: bool) -> None:
        """Record that the kernel works where `small < large`. Unless `certain`, the order may be the
        reverse.
        """
        for index in range(max(len(small.lanes), len(large.lanes), 1)):
            low, high = small.get_lane(index), large.get_lane(index)
            if _depends_on_position(low) and not _depends_on_position(high):
                self._record_upper_bound(low, high, certain)
            elif _depends_on_position(high) and not _depends_on_position(low):
                if certain:
                    self._record_offsets(join_values(high, negate_value(low)))
                else:
                    self._record_upper_bound(high, low, certain=False)

    def record_linear_index(self, value: AbstractValue) -> None:
        """Record the strides in `value`. Each counter is multiplied by the extents of the faster-varying
        ones.
        """
        self.add_role(Role.ADDRESS, value)
        self._record_offsets(value)
        factors: dict[Counter, list[InputSymbol]] = defaultdict(list)
        for term in sorted(value.terms, key=lambda term: (len(term.atoms), term.symbols)):
            if len(term.counters) == 1:
                factors[term.counters[0]] = term.symbols
        faster: set[int] = set()
        for counter, symbols in sorted(
            factors.items(), key=lambda item: (len(item[1]), item[0].axis, item[0].kind)
        ):
            if counter.kind == "local" and counter.axis and len(symbols) == 1:
                self.usage.hints[symbols[0]].group_axis = counter.axis - 1
            elif counter.kind == "group" and symbols and Counter("local", counter.axis) in factors:
                self.usage.hints[symbols[0]].group_axis = counter.axis
            elif counter.kind != "local":
                self._record_strides(symbols, faster)
            if counter.kind in ("global", "group"):
                faster.add(counter.axis)

    def record_product(self, value: AbstractValue, factor: AbstractValue) -> None:
        """Record a tile size: `group_id * 16` suggests groups of 16, and `local_id(1) * 16` does so for axis
        0.
        """
        for index, lane in enumerate(value.split_lanes()):
            size = factor.constant if factor.constant is not None else factor.get_lane(index).constant
            counter = next(iter(lane.sources)) if len(lane.sources) == len(lane.terms) == 1 else None
            if isinstance(counter, Counter) and size in _TILE_SIZES:
                if counter.kind == "group":
                    self.usage.tile_sizes.setdefault(counter.axis, int(size))
                elif counter.kind == "local" and counter.axis == 1:
                    self.usage.tile_sizes[0] = int(size)

    def record_coordinates(self, value: AbstractValue) -> None:
        self.add_role(Role.ADDRESS, value)
        for lane in value.split_lanes():
            self._record_offsets(lane)

    def finalize_usage(self) -> Usage:
        """Resolve the recorded bounds and strides into each hint's extent, and return the usage."""
        for symbol, hint in self.usage.hints.items():
            extent = self._bounds.get(symbol) or self._strides.get(symbol)
            if not extent and not hint.roles & Role.OFFSET:
                extent = self._maybe_bounds.get(symbol)
            if not extent and symbol in self._maybe_strides and not hint.roles & Role.COUNT:
                extent = frozenset([0])
            if (
                extent
                and symbol.element != ANY_ELEMENT
                and (hint.group_axis is None or symbol in self._bounds)
            ):
                hint.extent, hint.is_stride = extent, symbol not in self._bounds
        return self.usage

    def _record_upper_bound(self, index: AbstractValue, limit: AbstractValue, certain: bool) -> None:
        difference = join_values(index, negate_value(limit))
        sizes = [term for term in limit.terms if term.sign > 0 and term.symbols]
        self._record_offsets(
            AbstractValue(frozenset(term for term in difference.terms if term.sign > 0) | index.terms)
        )
        if certain and len(index.axes) == 1 and limit.sources:
            self.usage.guarded_axes |= index.axes
        local = [counter for term in index.terms for counter in term.counters if counter.kind == "local"]
        for term in sizes:
            if index.axes:
                (self._bounds if certain else self._maybe_bounds).setdefault(term.symbols[0], index.axes)
            elif len(local) == 1 and certain:
                self.usage.hints[term.symbols[0]].group_axis = local[0].axis

    def _record_offsets(self, value: AbstractValue) -> None:
        if _depends_on_position(value):
            for term in value.terms:
                if not term.counters and len(term.symbols) == 1:
                    self.usage.hints[term.symbols[0]].roles |= Role.OFFSET

    def _record_strides(self, symbols: list[InputSymbol], inner_axes: set[int]) -> None:
        """Assign the extents along `inner_axes` to the factors in `symbols` that have none yet."""
        known = {symbol: self._bounds.get(symbol) or self._strides.get(symbol) for symbol in symbols}
        uncovered = sorted(inner_axes.difference(*filter(None, known.values())))
        unknown = [symbol for symbol in symbols if not known[symbol]]
        for position, symbol in enumerate(unknown):
            axes = uncovered[position:] if symbol == unknown[-1] else uncovered[position : position + 1]
            if axes:
                self._strides[symbol] = frozenset(axes)
            elif len(symbols) == 1:
                self._maybe_strides.add(symbol)


def _depends_on_position(value: AbstractValue) -> bool:
    return any(_has_work_item_counter(term) for term in value.terms)


def _has_work_item_counter(term: Term) -> bool:
    return any(counter.kind != "loop" for counter in term.counters)
