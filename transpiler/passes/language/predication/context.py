"""The state that the statement and expression rewriters share while they predicate one function."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from ....analysis.uniformity import Uniformity
from ....analysis.usage import is_unevaluated
from ....diagnostics import Note, Severity
from ....rewrite.edits import Edits
from ....semantics.symbols import Function
from ....syntax import tree
from ...support.names import NameGenerator
from .jumps import find_exiting_jumps

ALL_ACTIVE = "true"
"""The predicate of code that every work-item executes."""


class Collectives(NamedTuple):
    """The sub-group collective calls to predicate, and how to lower them."""

    calls: Collection[tree.Call]
    lower_call: Callable[[tree.Call, str], None]
    """Replaces a call with a call of its polyfill, given the predicate."""
    vote_format: str
    """A format string for the test of whether a predicate is true for any work-item of the group."""


class JumpTarget(NamedTuple):
    """The effect of a jump on the predicates."""

    depth: int
    """The index of the outermost predicate that the jump clears."""
    flag: str = ""
    """For a `goto`, the variable that is true while a work-item waits for the label."""


@dataclass(frozen=True)
class Scope:
    """The predicates of the enclosing statements, with the innermost last, and the targets of jumps."""

    predicates: tuple[str, ...]
    targets: Mapping[str, JumpTarget] = field(default_factory=lambda: {"return": JumpTarget(0)})
    """The targets by label, or by keyword for `break`, `continue` and `return`."""

    @property
    def active(self) -> str:
        return self.predicates[-1]

    def push_predicate(self, predicate: str, flags: Mapping[str, str] | None = None) -> Self:
        """Return a copy with `predicate` innermost. `flags` maps the jumps that clear it to their flags."""
        targets = {key: JumpTarget(len(self.predicates), flag) for key, flag in (flags or {}).items()}
        return replace(self, predicates=(*self.predicates, predicate), targets={**self.targets, **targets})

    def format_conjunction(self, condition: str) -> str:
        """Return the expression that is true for the active work-items that satisfy `condition`."""
        return condition if self.active == ALL_ACTIVE else f"{self.active} && {condition}"

    def format_guard(self, statement: str) -> str:
        """Return `statement` so that only the active work-items execute it."""
        return statement if self.active == ALL_ACTIVE else f"if ({self.active}) {statement}"


@dataclass
class FunctionContext:
    edits: Edits
    function: Function
    collectives: Collectives
    uniformity: Uniformity
    names: NameGenerator
    synchronizing_calls: Collection[tree.Call]
    """The calls of the program that are or reach collectives."""
    predicated_calls: set[tree.Call]
    """The calls of the program that have received a predicate so far."""

    @cached_property
    def body(self) -> tree.Block:
        assert self.function.definition
        return self.function.definition.body

    @cached_property
    def sites(self) -> list[tree.Expression]:
        """The expressions that all work-items must evaluate: synchronizing calls, and statement expressions
        with a jump that must clear predicates.
        """
        analysis = self.edits.analysis
        return [
            node
            for node in self.body.walk()
            if (isinstance(node, tree.Call) and node in self.synchronizing_calls)
            or (isinstance(node, tree.StatementExpression) and find_exiting_jumps(analysis, node))
            if not is_unevaluated(analysis, node)
        ]

    def find_sites(self, node: tree.Node | None) -> list[tree.Expression]:
        """Return the `sites` in `node`."""
        return [site for site in self.sites if node and node.first <= site.first and site.last <= node.last]

    def is_divergent(self, node: tree.Statement) -> bool:
        """Return whether only some work-items may reach a site or a `return` in `node`."""
        returns = (inner for inner in node.walk() if isinstance(inner, tree.Return))
        return any(map(self.uniformity.find_local_divergent_condition, (*self.find_sites(node), *returns)))

    def reject_construct(self, node: tree.Node, construct: str, hint: str) -> None:
        """Report that `construct`, at `node`, cannot be predicated, with a note at a divergent condition."""
        analysis = self.edits.analysis
        message = (
            f"an emulated sub-group function needs a barrier, and {construct} may keep some work-items "
            "from reaching it"
        )
        error = analysis.create_diagnostic(node, Severity.ERROR, "divergent-sub-groups", message, hint)
        notes = [
            Note(analysis.get_location(condition), "this may differ between work-items")
            for condition in filter(None, map(self.uniformity.find_divergent_condition, self.sites))
        ]
        self.edits.add_diagnostic(replace(error, notes=(*error.notes, *notes[:1])))
