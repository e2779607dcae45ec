"""Runs the LALR tables that Lark compiles from the grammar.

Lark's own loop takes twice as long, most of it on rules that only pass a value up, and importing Lark takes
longer than translating a small kernel. So its tables are cached as plain data, and stepped through here.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, TypedDict

from ...support.cache import Cache
from .builder import Builder, Children, Terminal

END = "$END"


class _ParseTables(TypedDict):
    start: int
    end: int
    steps: list[dict[str, int]]
    """For each state and symbol: the state to go to, or the complement of the rule to reduce by."""
    rules: list[tuple[str, list[str], str]]
    """Each rule's nonterminal, its symbols, and its name in `Builder`, empty for a pass-through rule."""
    literals: dict[str, str]
    """The terminal of each token that the grammar spells out."""


_Transition = tuple[int, int | None]
"""The state after a reduction and the pass-through rules that follow it, and the next action in
that state.
"""


class _Rule(NamedTuple):
    symbol_count: int
    nonterminal: str
    build: Callable[[Children], Any] | None
    transitions: dict[int, dict[str, _Transition]]
    """The memoized transitions, by the state below the rule's symbols and by the lookahead terminal."""


class UnexpectedTerminalError(Exception):
    """The grammar does not allow the terminal at token `index`."""

    def __init__(self, index: int) -> None:
        self.index = index


class Automaton:
    def __init__(self) -> None:
        tables, self._rules = _load_tables()
        self.literals = tables["literals"]
        self._actions, self._end = tables["steps"], tables["end"]
        self._states = [tables["start"]]
        self.values: list[Any] = []

    def may_accept(self, terminal: str) -> bool:
        """Return whether the current state has an action for `terminal`.

        This is faster than `accepts`. It can give false positives, but not for `TYPE_NAME` in this grammar.
        """
        return terminal in self._actions[self._states[-1]]

    def accepts(self, terminal: str) -> bool:
        """Return whether `terminal` would be shifted, after the reductions that it triggers."""
        states = list(self._states)
        while (action := self._actions[states[-1]].get(terminal)) is not None and action < 0:
            symbol_count, nonterminal, *_ = self._rules[~action]
            del states[len(states) - symbol_count :]
            states.append(self._actions[states[-1]][nonterminal])
        return action is not None

    def parse(self, terminals: Iterable[Terminal]) -> None:
        """Parse `terminals`, shifting each before the next is read. After `END`, `values` holds only the
        tree.
        """
        actions, rules, states, values = self._actions, self._rules, self._states, self.values
        for terminal in terminals:
            symbol = terminal.type
            action = actions[states[-1]].get(symbol)
            while action is not None and action < 0:
                symbol_count, nonterminal, build, transitions = rules[~action]
                if symbol_count == 1:
                    if build:
                        values[-1] = build(values[-1:])
                else:
                    assert build
                    base_index = len(values) - symbol_count
                    values[base_index:] = (build(values[base_index:]),)
                    states[base_index + 1 :] = (0,)
                try:
                    states[-1], action = transitions[states[-2]][symbol]
                except KeyError:
                    states[-1], action = transitions[states[-2]][symbol] = self._compute_transition(
                        states[-2], nonterminal, symbol
                    )
            if action is not None:
                states.append(action)
                values.append(terminal)
            elif symbol != END or states[-1] != self._end:
                raise UnexpectedTerminalError(terminal.first)

    def replace_top(self, symbol: str, value: object) -> None:
        """Replace the terminal that was just shifted with `value`, a complete nonterminal `symbol` that it
        starts.
        """
        self._states[-1], self.values[-1] = self._actions[self._states[-2]][symbol], value

    def _compute_transition(self, base_state: int, nonterminal: str, lookahead: str) -> _Transition:
        """Return the state and action that follow a reduction to `nonterminal`, skipping
        pass-through rules.
        """
        while True:
            state = self._actions[base_state][nonterminal]
            action = self._actions[state].get(lookahead)
            if action is None or action >= 0 or self._rules[~action].build:
                return state, action
            nonterminal = self._rules[~action].nonterminal


@cache
def _load_tables() -> tuple[_ParseTables, list[_Rule]]:
    """Return the parse tables and rules, compiling the grammar unless they are cached on disk."""
    grammar = files("clport.grammar").joinpath("opencl.lark").read_bytes()
    table_cache = Cache("grammar")
    if cached := table_cache.get(grammar):
        tables: _ParseTables = json.loads(cached)
    else:
        tables = _compile_grammar(grammar.decode())
        table_cache.put(grammar, json.dumps(tables).encode())
    builder = Builder()
    rules = [
        _Rule(len(symbols), nonterminal, _make_reducer(builder, symbols, method), defaultdict(dict))
        for nonterminal, symbols, method in tables["rules"]
    ]
    return tables, rules


def _make_reducer(builder: Builder, symbols: list[str], rule_name: str) -> Callable[[Children], Any] | None:
    """Return the function that builds the value of a rule from its children, or None for a pass-through rule.

    Lark turns `x*` and `x+` into rules named `__...`, whose children count as their parent's.
    """
    if not rule_name:
        return None
    build: Callable[[Children], Any] = (
        (lambda children: children) if rule_name.startswith("__") else getattr(builder, f"build_{rule_name}")
    )
    repeats = [symbol.startswith("__") and not symbol.isupper() for symbol in symbols]
    if not any(repeats):
        return build

    if rule_name.startswith("__") and repeats.count(True) == 1 and repeats[0]:
        return _extend_repetition

    def build_flattened(children: Children) -> Any:
        flat = children[0] if repeats[0] else children[:1]
        for child, is_repeat in zip(children[1:], repeats[1:], strict=True):
            flat += child if is_repeat else [child]
        return build(flat)

    return build_flattened


def _extend_repetition(children: Children) -> Any:
    children[0] += children[1:]
    return children[0]


def _compile_grammar(grammar: str) -> _ParseTables:
    """Return the LALR parse tables that Lark builds from the text `grammar`."""
    import lark

    parser = lark.Lark(grammar, parser="lalr", lexer="basic", keep_all_tokens=True)
    table: Any = parser.parse_interactive("").parser_state.parse_conf
    rule_indices = {rule: index for index, rule in enumerate(parser.rules)}

    def get_rule_name(rule: Any) -> str:
        is_pass_through = rule.options.expand1 and len(rule.expansion) == 1 and not rule.alias
        return "" if is_pass_through else str(rule.alias or rule.origin.name)

    return _ParseTables(
        start=table.start_state,
        end=table.end_state,
        steps=[
            {
                str(symbol): destination if isinstance(destination, int) else ~rule_indices[destination]
                for symbol, (_, destination) in table.states[state].items()
            }
            for state in range(len(table.states))
        ],
        rules=[
            (str(rule.origin.name), [str(item.name) for item in rule.expansion], get_rule_name(rule))
            for rule in parser.rules
        ],
        literals={terminal.pattern.value: terminal.name for terminal in parser.terminals},
    )
