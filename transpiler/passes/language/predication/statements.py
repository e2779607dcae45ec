"""Predicates the statements of a function."""

from collections.abc import Sequence
from itertools import groupby

from ....rewrite.edits import TokenRange
from ....semantics import types
from ....semantics.symbols import Variable
from ....syntax import tree
from ...support.declarations import repeat_specifiers
from .context import ALL_ACTIVE, FunctionContext, Scope
from .expressions import ExpressionPredicator
from .jumps import contains_node, find_cases, find_exiting_jumps, get_items
from .labels import LabeledBlock

type _Loop = tree.For | tree.While | tree.DoWhile


class StatementPredicator:
    def __init__(self, context: FunctionContext, result_variable: str) -> None:
        """`result_variable` receives the value of each `return`. It is empty in a `void` function."""
        self._context, self._edits, self._analysis = context, context.edits, context.edits.analysis
        self._names, self._result_variable = context.names, result_variable
        self._expressions = ExpressionPredicator(context, self.rewrite_items)

    def rewrite_items(self, items: Sequence[tree.Statement], scope: Scope) -> None:
        """Predicate `items`, which are consecutive in a block and include all jumps to their labels."""
        if any(isinstance(item, tree.Labeled) for item in items):
            block = LabeledBlock(self._context, items)
            self._rewrite_segments(block, block.enter_scope(scope))
            self._edits.insert_before(_get_span(items), block.rewrite_labels(scope.active))
        else:
            self._rewrite_sequence(items, scope)

    def _rewrite_segments(self, block: LabeledBlock, scope: Scope) -> None:
        for segment in block.iter_segments():
            self._rewrite_sequence(segment, scope)

    def _rewrite_sequence(self, items: Sequence[tree.Statement], scope: Scope) -> None:
        """Predicate the unlabeled statements `items`, with one guard around each run that has no site."""

        def can_guard(item: tree.Statement) -> bool:
            return not isinstance(item, tree.Declaration) and not self._context.find_sites(item)

        for has_no_site, statements in groupby(items, can_guard):
            if has_no_site:
                self._guard_statements(list(statements), scope)
            else:
                for item in statements:
                    self._rewrite_statement(item, scope)

    def _rewrite_statement(self, node: tree.Statement, scope: Scope) -> None:
        """Predicate `node`, which is a declaration or contains a site."""
        if scope.active == ALL_ACTIVE and not self._context.is_divergent(node):
            return
        match node:
            case tree.Block():
                self.rewrite_items(node.items, scope)
            case tree.Attributed():
                self.rewrite_items([node.body], scope)
            case tree.If():
                self._rewrite_if(node, scope)
            case tree.Switch():
                self._rewrite_switch(node, scope)
            case tree.For() | tree.While() | tree.DoWhile():
                self._rewrite_loop(node, scope)
            case tree.Declaration():
                self._rewrite_declaration(node, scope)
            case tree.ExpressionStatement(expression=tree.Call() as call) if call in self._context.sites:
                self._insert_before(node, self._expressions.rewrite_call(call, scope))
            case _:
                hoisted = self._expressions.hoist_sites(node, scope)
                self._guard_statements([node], scope)
                self._insert_before(node, hoisted)

    def _rewrite_substatement(self, node: tree.Statement, scope: Scope) -> None:
        """Predicate the body `node` of a branch or a loop, with braces if it becomes several statements."""
        if not self._context.find_sites(node):
            self._guard_statements([node], scope)
            return
        self.rewrite_items(get_items(node), scope)
        if not isinstance(node, tree.Block):
            self._edits.wrap(node, "{ ", " }")

    def _guard_statements(self, statements: Sequence[tree.Statement], scope: Scope) -> None:
        """Wrap `statements` in a test of the active predicate, and make jumps out of them clear predicates.

        Their sites have been hoisted, so they keep their own control flow.
        """
        if scope.active == ALL_ACTIVE:
            return
        jumps = [
            jump
            for item in statements
            for jump in find_exiting_jumps(self._analysis, item)
            if not any(contains_node(site, jump) for site in self._context.find_sites(item))
        ]
        label = self._names.generate_name("clport_next") if jumps else ""
        for jump in jumps:
            self._rewrite_jump(jump, scope, label)
        self._edits.wrap(
            _get_span(statements), f"if ({scope.active}) {{ ", f" }} {label}:;" if label else " }"
        )

    def _rewrite_jump(self, jump: tree.Jump | tree.Return, scope: Scope, guard_end: str) -> None:
        """Make `jump` clear the predicates of the scopes that it leaves, and go to the label `guard_end`."""
        if isinstance(jump, tree.Return):
            target = scope.targets["return"]
            has_result = jump.value and self._result_variable
            self._edits.replace(jump.first, f"{self._result_variable} =" if has_result else "")
            if has_result and isinstance(jump.value, tree.Comma):
                self._edits.wrap(jump.value, "(", ")")
        else:
            target = scope.targets[jump.label or jump.keyword]
            self._edits.replace(
                TokenRange(jump.first, jump.last - 1), target.flag and f"{target.flag} = true"
            )
        cleared = " = ".join(scope.predicates[target.depth :])
        self._edits.wrap(jump, "{ ", f" {cleared} = false; goto {guard_end}; }}")

    def _rewrite_if(self, node: tree.If, scope: Scope) -> None:
        """Replace the `if` statement `node` with both its branches under predicates, unless it is uniform."""
        if self._is_uniform_branch(node.condition, scope):
            for branch in filter(None, (node.then, node.otherwise)):
                self._rewrite_substatement(branch, scope)
            return
        head, taken = self._expressions.declare_predicate(node.condition, scope)
        self._rewrite_substatement(node.then, scope.push_predicate(taken))
        if node.otherwise:
            complement, not_taken = self._expressions.declare_complement(taken, scope)
            head += complement
            self._edits.remove(node.then.last + 1)
            self._rewrite_substatement(node.otherwise, scope.push_predicate(not_taken))
        self._edits.replace(TokenRange(node.first, node.condition.last + 1), head.strip())

    def _rewrite_switch(self, node: tree.Switch, scope: Scope) -> None:
        """Replace `node` with a `switch` that only sets the flag of a case, and then the predicated body."""
        block, dispatch = LabeledBlock(self._context, get_items(node.body)), ""
        for case in find_cases(self._analysis, node):
            if case not in block.flags:
                hint = "put each case label directly in the block of its switch"
                self._context.reject_construct(case, "a case label in a nested statement", hint)
                return
            label = self._edits.render_text(TokenRange(case.first, case.body.first - 1), moved_to=node.first)
            dispatch += f"{label} {block.flags[case]} = true; break; "
        head = self._expressions.hoist_sites(node.subject, scope)
        self._rewrite_segments(block, block.enter_scope(scope, "break"))
        head += block.rewrite_labels("false")
        head += scope.format_guard(f"switch ({self._edits.render_text(node.subject)}) {{ {dispatch}}}")
        self._edits.replace(TokenRange(node.first, node.subject.last + 1), head)

    def _rewrite_loop(self, node: _Loop, scope: Scope) -> None:
        """Make the loop `node` repeat while any work-item is active in it, unless it is uniform."""
        edits, condition = self._edits, node.condition
        if self._is_uniform_loop(node, scope):
            self._rewrite_substatement(node.body, scope)
            return
        looping, in_iteration = map(self._names.generate_name, ("clport_looping", "clport_in_iteration"))
        loop_scope, test = scope.push_predicate(looping, {"break": ""}), ""
        if condition:
            test = self._expressions.hoist_sites(condition, loop_scope)
            test += f"{looping} = {looping} && ({edits.render_text(condition)}); "
        vote = self._context.collectives.vote_format.format(looping)
        # Without `volatile`, PoCL 3.1 miscompiles some of these loops to run no iteration.
        loop_start = f"volatile bool {looping} = {scope.active}; "
        iteration_start = f"bool {in_iteration} = {looping}; "
        self._rewrite_substatement(node.body, loop_scope.push_predicate(in_iteration, {"continue": ""}))
        if isinstance(node, tree.DoWhile):
            edits.wrap(node.body, f"{{ {iteration_start}", f" {test}}}")
            edits.replace(
                node.condition, "0" if self._analysis.evaluate_scalar(node.condition) == 0 else vote
            )
            edits.insert_before(node, loop_start)
            return
        step = ""
        if isinstance(node, tree.For):
            step = self._expressions.move_expression(node.step, loop_scope, node.last) if node.step else ""
            self._move_for_initializer(node, scope, loop_start)
        else:
            edits.replace(TokenRange(node.first, node.body.first - 1), f"{loop_start}for (;;)")
        edits.wrap(node.body, f"{{ {test}if (!{vote}) break; {iteration_start}", f" {step}}}")

    def _move_for_initializer(self, node: tree.For, scope: Scope, loop_start: str) -> None:
        """Turn `for (start; ...) body` into `{ start; loop_start for (;;) body }`."""
        self._edits.replace(TokenRange(node.first, node.first + 1), "{ ")
        if node.start.get_children():
            self._rewrite_sequence([node.start], scope)
        self._edits.replace(TokenRange(node.start.last + 1, node.body.first - 1), f" {loop_start}for (;;)")
        self._edits.insert_after(node, " }")

    def _rewrite_declaration(self, node: tree.Declaration, scope: Scope) -> None:
        """Predicate the initializers of `node`, and split it before each one from which code is hoisted.

        The declared names must stay in scope, so the declaration itself is not guarded.
        """
        hoisted = {item: self._rewrite_initializer(item, scope) for item in node.declarators}
        splits = {item: code for item, code in hoisted.items() if code and item is not node.declarators[0]}
        specifiers = repeat_specifiers(self._edits, node) if splits else ""
        for item, code in splits.items():
            self._edits.replace(item.first - 1, f"; {code}{specifiers}")
        self._insert_before(node, next(iter(hoisted.values()), ""))

    def _rewrite_initializer(self, item: tree.InitDeclarator, scope: Scope) -> str:
        """Predicate the initializer of `item`, and return the code hoisted from it."""
        value, variable = item.initializer, self._analysis.symbols.get(item.declarator)
        if not value or not isinstance(variable, Variable) or variable.space is not types.Space.PRIVATE:
            return ""
        hoisted = self._expressions.hoist_sites(value, scope)
        if hoisted and any(contains_node(value, use) for use in variable.uses):
            construct = f"an initializer that refers to its own variable '{variable.name}'"
            self._context.reject_construct(value, construct, "assign the value in a separate statement")
        return hoisted + ("" if value in self._context.sites else self._expressions.mask_value(value, scope))

    def _is_uniform_branch(self, condition: tree.Expression, scope: Scope) -> bool:
        """Return whether all work-items reach `condition`, which has no site, and get the same value."""
        return (
            scope.active == ALL_ACTIVE
            and not self._context.uniformity.is_varying(condition)
            and not self._context.find_sites(condition)
        )

    def _is_uniform_loop(self, node: _Loop, scope: Scope) -> bool:
        """Return whether all work-items run every iteration of `node`, which has sites only in its body."""
        return (
            node.condition is not None
            and self._is_uniform_branch(node.condition, scope)
            and self._context.find_sites(node) == self._context.find_sites(node.body)
            and not find_exiting_jumps(self._analysis, node.body)
        )

    def _insert_before(self, node: tree.Statement, code: str) -> None:
        if code:
            self._edits.insert_before(node, code)


def _get_span(statements: Sequence[tree.Statement]) -> TokenRange:
    return TokenRange(statements[0].first, statements[-1].last)
