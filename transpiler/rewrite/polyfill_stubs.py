"""Replaces the polyfills that no pass would change with stubs between rounds.

Polyfills are often ten times the size of the kernel, and each round parses the whole text. One that uses only
core OpenCL C 1.1 is reduced to its signature, or to a comment if no visible code references it, until the
last round.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ..semantics import builtins
from ..syntax import literals
from ..syntax.lexer import tokenize
from ..syntax.tokens import TokenKind
from .polyfills import PolyfillDefinition, find_polyfill_names

_LOWERING_FREE_GROUPS = {
    *("work-item", "math", "integer", "common", "geometric", "relational", "shuffle"),
    *("conversion", "reinterpret", "vector-memory"),
}
_NEEDS_LOWERING = re.compile(
    r".*double.*|half\d*|(convert|as)_half.*|image\w+_t|sampler_t|atomic_\w+|local|kernel"
)
_FUNCTION = re.compile(r"([^{}]*\)\s*)(\{.*\})", re.DOTALL)


class PolyfillStubs:
    def __init__(self) -> None:
        self.removed_names: set[str] = set()
        """The names whose definitions were removed from the text entirely."""
        self._texts: list[str] = []
        self._marker = ""

    def make_stubs(
        self, definitions: Sequence[PolyfillDefinition], texts: Sequence[str], code: str, source: str
    ) -> list[str]:
        """Return a stub for each of `texts`, the emitted text of `definitions`. `code` is the code that calls
        them.
        """
        self._marker = self._marker or _make_unique_marker(source)
        lowerable_names: set[str] = set()
        for definition in definitions:
            if not _is_lowering_free(definition.text) or not lowerable_names.isdisjoint(
                definition.referenced_names
            ):
                lowerable_names.update(definition.defined_names)
        visible = set(find_polyfill_names(code)) | lowerable_names
        stubs = []
        for definition, text in zip(reversed(definitions), reversed(texts), strict=True):
            function = _FUNCTION.fullmatch(text) if len(definition.defined_names) == 1 else None
            if visible.isdisjoint(definition.defined_names):
                self.removed_names.update(definition.defined_names)
                stubs.append(self._store_text(text))
            elif function and lowerable_names.isdisjoint(definition.defined_names):
                visible.update(find_polyfill_names(function[1]))
                stubs.append(f"{function[1]}{{{self._store_text(function[2][1:-1])}}}")
            else:
                visible.update(definition.referenced_names)
                stubs.append(text)
        return stubs[::-1]

    def restore_definitions(self, text: str) -> str:
        """Return `text` with each stub replaced by the code that it stands for."""
        if not self._texts:
            return text
        return re.sub(rf"/\*{self._marker}(\d+)\*/", lambda match: self._texts[int(match[1])], text)

    def _store_text(self, text: str) -> str:
        """Store `text`, and return the placeholder comment that `restore_definitions` replaces with it."""
        self._texts.append(text)
        return f"/*{self._marker}{len(self._texts) - 1}*/"


def _make_unique_marker(source: str) -> str:
    """Return a placeholder prefix that does not occur in `source`."""
    marker = "clport_sealed_"
    while marker in source:
        marker += "_"
    return marker


@lru_cache(maxsize=4096)
def _is_lowering_free(text: str) -> bool:
    """Return whether the polyfill `text` uses no type, literal or built-in that a pass may lower."""
    tokens = tokenize(text)
    following = (spelling for _, spelling in [*tokens[1:], (TokenKind.PUNCTUATOR, "")])
    # A pointer to half is only a storage format, which every device supports.
    used = {
        token
        for token, next_spelling in zip(tokens, following, strict=True)
        if (token[1], next_spelling) != ("half", "*")
    }
    return _are_identifiers_lowering_free(
        spelling for kind, spelling in used if kind is TokenKind.IDENTIFIER
    ) and all(
        literal.type_name not in ("double", "half")
        for kind, spelling in used
        if kind is TokenKind.NUMBER and (literal := literals.parse_number(spelling))
    )


def _are_identifiers_lowering_free(identifiers: Iterable[str]) -> bool:
    for identifier in identifiers:
        if not identifier.startswith("clport_") and _NEEDS_LOWERING.fullmatch(identifier):
            return False
        builtin = builtins.get_origin(identifier)
        if builtin and (builtin.group not in _LOWERING_FREE_GROUPS or builtin.since > 110):
            return False
    return True
