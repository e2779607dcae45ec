"""Memoizes analyses in the `Analysis` from which they are computed."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Concatenate, cast

from ..semantics.analysis import Analysis


def cached_analysis[**P, T](
    compute: Callable[Concatenate[Analysis, P], T],
) -> Callable[Concatenate[Analysis, P], T]:
    """Memoize `compute` like `functools.cache`, but free its results with the tree. Callers must not modify
    them.
    """

    @wraps(compute)
    def get_or_compute(analysis: Analysis, /, *arguments: P.args, **options: P.kwargs) -> T:
        key: Hashable = (compute, *arguments, *options.items())
        if key not in analysis.cached_results:
            analysis.cached_results[key] = compute(analysis, *arguments, **options)
        return cast("T", analysis.cached_results[key])

    return get_or_compute
