"""Runs one kernel's input searches. Captured launches are examples, and inference covers what they miss."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..execution.findings import Hazard
from ..inference.kernels import KernelInfo
from ..launches import MAX_SIMULATED_WORK_ITEMS
from .descriptions import LaunchDescription, Origin
from .observer import Observer
from .search import Search

_TRUNCATED_WORK_ITEMS = 1 << 10
_MAX_ROUTINE_WORK_ITEMS = 1 << 16
"""A larger launch runs in full only if its truncated form misses a rewrite site."""


@dataclass
class SearchSet:
    """All input searches of one kernel."""

    observer: Observer
    info: KernelInfo
    completed: list[Search] = field(default_factory=list)
    discard_reasons: list[str] = field(default_factory=list)
    """Why captured launches were not used."""

    def run_searches(self, descriptions: Sequence[LaunchDescription]) -> None:
        """Search from each of `descriptions`, and infer launches if the captured ones miss a rewrite site."""
        written = [description for description in descriptions if description.origin is Origin.WRITTEN]
        captured = [
            description
            for description in descriptions
            if description.origin is not Origin.WRITTEN and not description.unusable_reason
        ]
        self.discard_reasons += (
            f"a captured launch was discarded: {description.unusable_reason}"
            for description in descriptions
            if description.unusable_reason
        )
        self.completed += (Search.run(self.observer, self.info, description) for description in written)
        for description in captured:
            self._try_captured_launch(
                self._truncate_launch(description) or description,
                is_complete=description.origin is Origin.COMPLETE and not self._truncate_launch(description),
            )
        truncated = [
            description
            for description in captured
            if description.origin is Origin.COMPLETE and self._truncate_launch(description)
        ]
        for index, description in enumerate(
            sorted(truncated, key=lambda description: math.prod(description.global_size))
        ):
            is_cheap = (
                math.prod(description.global_size) <= _MAX_ROUTINE_WORK_ITEMS
                and not self.observer.is_expensive
            )
            if (is_cheap and not index) or not self._has_full_coverage():
                self._try_captured_launch(description, is_complete=True)
        if not written and not self._has_full_coverage():
            self._infer_launches(captured)

    def _try_captured_launch(self, description: LaunchDescription, *, is_complete: bool) -> None:
        """Keep the search of `description` if it is useful, or if a complete capture shows a data race."""
        search = Search.run(self.observer, self.info, description, explore=False)
        finding = search.find_unexplained_fault()
        if search.accepted or (is_complete and finding and finding.hazard is Hazard.RACE):
            self.completed.append(search)
        elif finding and is_complete:
            self.discard_reasons.append(
                f"a captured launch was discarded, because on it the original has {finding}"
            )

    def _infer_launches(self, captured: Sequence[LaunchDescription]) -> None:
        """Search first from the sizes and values of `captured`, and then from the code alone."""
        for description in (*self._randomize_contents(captured[:1]), LaunchDescription()):
            search = Search.run(self.observer, self.info, description)
            is_last_resort = not self.completed and not description.arguments
            adds_coverage = not self._has_launches() or self._find_uncovered_marks(
                [*self.completed, search]
            ) < self._find_uncovered_marks(self.completed)
            if is_last_resort or (adds_coverage and search.accepted and not search.find_unexplained_fault()):
                self.completed.append(search)
            if self._has_full_coverage():
                return

    def _randomize_contents(self, captured: Sequence[LaunchDescription]) -> Iterator[LaunchDescription]:
        """Yield `captured` with generated data. Real data may be all zeros, or already hold the results."""
        for description in captured:
            arguments = dict(description.arguments)
            for index, argument in description.arguments.items():
                parameter = self.info.kernel.parameters[index]
                if argument.array is not None and (parameter.writable or argument.array.dtype.kind == "f"):
                    count = (
                        0 if parameter.image else math.ceil(argument.array.nbytes / max(parameter.size, 1))
                    )
                    arguments[index] = replace(argument, array=None, file=None, count=count)
            small = self._truncate_launch(description, _TRUNCATED_WORK_ITEMS) or description
            yield replace(small, arguments=arguments, origin=Origin.VARIED)

    def _has_full_coverage(self) -> bool:
        return self._has_launches() and not self._find_uncovered_marks(self.completed)

    def _has_launches(self) -> bool:
        return any(search.accepted for search in self.completed)

    def _find_uncovered_marks(self, searches: Sequence[Search]) -> set[int]:
        """Return the marks of the rewrite sites that none of `searches` has reached."""
        reached = (candidate.observation.marks for search in searches for candidate in search.accepted)
        return {site.mark for site in self.info.coverage_points}.difference(*reached)

    def _truncate_launch(
        self, description: LaunchDescription, max_work_items: int = MAX_SIMULATED_WORK_ITEMS
    ) -> LaunchDescription | None:
        """Return `description` cut to its first work-groups, or None if it has at most `max_work_items`.

        Rows stay whole as long as possible.
        """
        sizes = list(description.global_size)
        if math.prod(sizes) <= max_work_items:
            return None
        group = description.local_size or self.info.kernel.group_size or (1, 1, 1)
        for axis in reversed(range(len(sizes))):
            others = math.prod(sizes) // sizes[axis]
            groups = max(_TRUNCATED_WORK_ITEMS // (others * group[axis]), 1)
            sizes[axis] = min(sizes[axis], max(groups * group[axis], 2))
        return replace(description, global_size=tuple(sizes))
