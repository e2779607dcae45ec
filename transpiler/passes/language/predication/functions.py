"""Selects the functions and regions to predicate, and passes predicates down the call graph."""

from collections.abc import Sequence
from graphlib import TopologicalSorter

from ....analysis.uniformity import Uniformity
from ....analysis.usage import is_unevaluated
from ....rewrite.edits import Edits, TokenRange
from ....semantics import types
from ....syntax import tree
from ...support.declarations import format_declaration
from ...support.names import NameGenerator
from .context import ALL_ACTIVE, Collectives, FunctionContext, Scope
from .jumps import find_gotos
from .labels import reject_entering_gotos
from .statements import StatementPredicator


def predicate_collectives(edits: Edits, collectives: Collectives, uniformity: Uniformity) -> None:
    """Lower each call in `collectives`, and predicate each function that reaches one.

    Callers are processed first, as they determine whether a callee needs a predicate parameter.
    """
    analysis = edits.analysis
    functions = analysis.find_transitive_callers(
        filter(None, map(analysis.get_enclosing_function, collectives.calls))
    )
    callers = {
        function: list(filter(None, map(analysis.get_enclosing_function, function.call_sites)))
        for function in functions
    }
    calls = {*collectives.calls, *(call for function in functions for call in function.call_sites)}
    # An operand of `sizeof` is no site, but must be lowered before the expression around it is moved.
    unevaluated_calls = [call for call in collectives.calls if is_unevaluated(analysis, call)]
    for call in unevaluated_calls:
        collectives.lower_call(call, ALL_ACTIVE)
    names, predicated_calls = NameGenerator(analysis), set(unevaluated_calls)
    for function in TopologicalSorter(callers).static_order():
        context = FunctionContext(edits, function, collectives, uniformity, names, calls, predicated_calls)
        _rewrite_body(context, _add_predicate_parameter(context))
    for call in (call for call in collectives.calls if call not in predicated_calls):
        collectives.lower_call(call, ALL_ACTIVE)


def _add_predicate_parameter(context: FunctionContext) -> str:
    """Return the name of the function's new predicate parameter, or "" if no call passes a predicate."""
    edits, function = context.edits, context.function
    predicated_calls = [call for call in function.call_sites if call in context.predicated_calls]
    if not predicated_calls:
        return ""
    if function.is_kernel:
        context.reject_construct(
            predicated_calls[0],
            f"a conditional call of the kernel '{function.name}', which has local or constant variables,",
            "move its code to a function that takes these variables as parameters",
        )
    parameter = context.names.generate_name("clport_called")
    for prototype in function.prototypes:
        edits.append_to_list(prototype.parameter_list.last, f"bool {parameter}")
    for call in (call for call in function.call_sites if call not in predicated_calls):
        edits.append_to_list(call.last, ALL_ACTIVE)
    return parameter


def _rewrite_body(context: FunctionContext, parameter: str) -> None:
    """Predicate the function's body. `parameter` is its predicate parameter, or "" if it has none."""
    edits, function = context.edits, context.function
    region = _find_region(context, is_call_divergent=bool(parameter))
    if not region:
        return
    reject_entering_gotos(context)
    if any(diagnostic.code == "divergent-sub-groups" for diagnostic in edits.requests.diagnostics):
        return
    span = TokenRange(region[0].first, region[-1].last)
    _drop_unroll_hints(edits, span)
    running, result_variable = parameter or ALL_ACTIVE, ""
    if not parameter and any(isinstance(node, tree.Return) for item in region for node in item.walk()):
        running = context.names.generate_name("clport_running")
        edits.add_prologue(function, f"bool {running} = true;")
    if running != ALL_ACTIVE and (result_type := function.type.result) is not types.VOID:
        result_variable = context.names.generate_name("clport_result")
        specifiers = function.prototypes[0].node.specifiers
        declaration = format_declaration(edits, specifiers, result_type, result_variable)
        zero = "{0}" if isinstance(result_type, types.Record) else "0"
        edits.add_prologue(function, f"{declaration} = {zero};")
    StatementPredicator(context, result_variable).rewrite_items(region, Scope((running,)))
    has_tail = region[-1] is not context.body.items[-1]
    if running != ALL_ACTIVE and (has_tail or result_variable):
        return_statement = f"return {result_variable}".strip()
        edits.insert_after(span, f" {f'if (!{running}) ' * has_tail}{return_statement};")


def _find_region(context: FunctionContext, *, is_call_divergent: bool) -> Sequence[tree.Statement]:
    """Return the items of the body from the first divergent one to the last that has a site.

    A `goto` may enter or leave that range, so a body that has one is predicated as a whole.
    """
    items = context.body.items
    end = max((index + 1 for index, item in enumerate(items) if context.find_sites(item)), default=0)
    divergent_indices = (
        index for index in range(end) if is_call_divergent or context.is_divergent(items[index])
    )
    region = items[next(divergent_indices, end) : end]
    is_whole_body = find_gotos(context.body) if region else is_call_divergent
    return items if is_whole_body else region


def _drop_unroll_hints(edits: Edits, span: TokenRange) -> None:
    """Remove the loop hints in `span`, as they would no longer immediately precede their loops."""
    for pragma in edits.analysis.unit.pragmas:
        is_hint = pragma.words[:1] in (("unroll",), ("nounroll",)) or pragma.words[:2] == ("clang", "loop")
        if is_hint and span.first - 4 * (not pragma.directive) <= pragma.position <= span.last:
            edits.remove_pragma(pragma)
    for hinted in edits.analysis.get_nodes(tree.Attributed):
        if span.first <= hinted.first <= span.last:
            edits.remove(hinted.attribute)
