"""Warns about barriers that only some work-items of a group may reach."""

from collections.abc import Iterator

from ..analysis.uniformity import compute_optimistic_uniformity
from ..diagnostics import Diagnostic
from ..semantics.analysis import Analysis
from ..semantics.symbols import Function
from .reporting import create_warning


def check_divergent_barriers(analysis: Analysis) -> Iterator[Diagnostic]:
    """Yield a warning for each barrier or work-group function, or call that leads to one, under a varying
    condition.
    """
    calls = [
        call
        for call, builtin in analysis.get_builtin_calls("barrier", "work-group", "async-copy")
        if builtin.name != "prefetch"
    ]
    synchronizing_functions = analysis.find_transitive_callers(
        filter(None, map(analysis.get_enclosing_function, calls))
    )
    calls += (call for function in synchronizing_functions for call in function.call_sites)
    for call in calls:
        if condition := compute_optimistic_uniformity(analysis).find_local_divergent_condition(call):
            callee = analysis.callees[call]
            subject = (
                f"the barrier in '{callee.name}'" if isinstance(callee, Function) else f"this {callee.name}"
            )
            message = f"all work-items of a group must reach {subject}, and some may not"
            hint = "let all of them reach it, and put only the work before and after it under the condition"
            notes = {condition: "this condition depends on the work-item"}
            yield create_warning(analysis, call, "divergent-barrier", message, hint, notes=notes)
