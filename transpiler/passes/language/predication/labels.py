"""Predicates the labels of a block, which `goto` and `switch` jump to.

All work-items run through the block in order. One that jumps becomes inactive, and sets the label's flag:

    if (i >= n) goto end;       if (in_block) { if (i >= n) { at_end = true; in_block = false; ... } }
    ...                         ...
    end:                        in_block |= at_end; at_end = false;

After the last backward `goto`, the whole work-group returns to the label if any work-item waits for it.
"""

from collections.abc import Iterator, Sequence

from ....analysis.usage import is_address_taken
from ....rewrite.edits import TokenRange
from ....semantics.symbols import Variable
from ....syntax import tree
from .context import FunctionContext, Scope
from .jumps import Label, contains_node, find_gotos, flatten_labels


def reject_entering_gotos(context: FunctionContext) -> None:
    """Report each `goto` into a nested statement, unless no collective is near enough to be affected."""
    analysis = context.edits.analysis
    labels = {node.label: node for node in context.body.walk() if isinstance(node, tree.Labeled)}
    for goto in find_gotos(context.body):
        label = labels[goto.label]
        ancestors = (node for node in analysis.iter_ancestors(label) if contains_node(node, goto))
        common = next(node for node in ancestors if not isinstance(node, (tree.Labeled, tree.Case)))
        is_item = isinstance(common, tree.Block) and label in flatten_labels(common.items)
        if not is_item and context.find_sites(common):
            hint = "move the label to a block that contains the goto"
            context.reject_construct(goto, "a goto into a nested statement", hint)


class LabeledBlock:
    """The items of a block that has labels, with the variables that replace the jumps to them."""

    def __init__(self, context: FunctionContext, items: Sequence[tree.Statement]) -> None:
        self._context, self._edits = context, context.edits
        self._items = list(flatten_labels(items))
        self.predicate = context.names.generate_name("clport_in_block")
        self.flags: dict[Label, str] = {
            item: context.names.generate_name(f"clport_at_{getattr(item, 'label', 'case')}")
            for item in self._items
            if isinstance(item, (tree.Labeled, tree.Case))
        }
        """The variable of each label that is true while a work-item waits for it."""
        last_sources = {
            goto.label: item for item in self._items if item not in self.flags for goto in find_gotos(item)
        }
        self._latches = {
            label: last_sources[label.label]
            for label in reversed(self.flags)
            if isinstance(label, tree.Labeled)
            and label.label in last_sources
            and label.first < last_sources[label.label].first
        }
        """For each target of a backward `goto`, innermost first, the last item that jumps to it."""

    def enter_scope(self, scope: Scope, *keywords: str) -> Scope:
        """Return the scope of the items, inside `scope`. The jumps named by `keywords` leave the block."""
        flags = {label.label: flag for label, flag in self.flags.items() if isinstance(label, tree.Labeled)}
        return scope.push_predicate(self.predicate, flags | dict.fromkeys(keywords, ""))

    def iter_segments(self) -> Iterator[list[tree.Statement]]:
        """Yield the runs of statements that no label or back edge interrupts."""
        segment: list[tree.Statement] = []
        for item in self._items:
            if item not in self.flags:
                segment.append(item)
            if segment and (item in self.flags or item in self._latches.values() or item is self._items[-1]):
                yield segment
                segment = []

    def rewrite_labels(self, entry_predicate: str) -> str:
        """Rewrite the labels and add the back edges. Return the declaration of the block's variables.

        `entry_predicate` selects the work-items that are active before the first label.
        """
        flags = list(self.flags.values())
        for label, flag in self.flags.items():
            prefix = f"{label.label}: " if isinstance(label, tree.Labeled) and label in self._latches else ""
            self._edits.replace(
                TokenRange(label.first, label.body.first - 1), prefix + self._format_activation(flag)
            )
        for label, latch in self._latches.items():
            self._reject_overwritten_variables(label, latch)
            flags.append(waiting := self._context.names.generate_name(f"clport_after_{label.label}"))
            vote = self._context.collectives.vote_format.format(self.flags[label])
            self._edits.insert_after(
                TokenRange(self._items[0].first, latch.last),
                f" if ({vote}) {{ {waiting} |= {self.predicate}; {self.predicate} = false; "
                f"goto {label.label}; }} {self._format_activation(waiting)}",
            )
        return f"bool {self.predicate} = {entry_predicate}{''.join(f', {flag} = false' for flag in flags)}; "

    def _format_activation(self, flag: str) -> str:
        return f"{self.predicate} |= {flag}; {flag} = false;"

    def _reject_overwritten_variables(self, label: tree.Labeled, latch: tree.Statement) -> None:
        """Report the variables declared between `label` and `latch` that are live where work-items wait.

        A waiting work-item repeats their declarations with the rest of the group, and would lose its values.
        """
        analysis = self._edits.analysis
        segments = [
            segment for segment in self.iter_segments() if label.first < segment[0].first <= latch.first
        ]
        for segment in segments:
            declarations = (item for item in segment if isinstance(item, tree.Declaration))
            for item in (item for declaration in declarations for item in declaration.declarators):
                variable = analysis.symbols.get(item.declarator)
                if isinstance(variable, Variable) and (
                    is_address_taken(analysis, variable)
                    or any(use.first > segment[-1].last for use in variable.uses)
                ):
                    self._context.reject_construct(
                        item,
                        f"a backward goto across the declaration of '{variable.name}'",
                        f"declare '{variable.name}' before the label '{label.label}'",
                    )
