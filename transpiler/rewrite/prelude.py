"""Builds the polyfill text that precedes a lowered source, adapted to the target and free of name
collisions.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count

from ..semantics.analysis import Analysis
from ..syntax import tree
from .hygiene import choose_polyfill_renames
from .identifiers import rename_identifiers
from .polyfill_stubs import PolyfillStubs
from .polyfills import PolyfillTemplate, find_required_polyfills

_STATIC = re.compile(r"^static (inline )?", re.MULTILINE)


@dataclass
class Prelude:
    text: str = ""
    renames: dict[str, str] = field(default_factory=dict)
    """The new name of each polyfill whose own name was already declared."""

    def rename_calls(self, code: str) -> str:
        """Return the inserted `code` with each renamed polyfill called by its new name."""
        return rename_identifiers(code, self.renames)


def build_prelude(
    code: str, templates: Iterable[PolyfillTemplate], analysis: Analysis, version: int, stubs: PolyfillStubs
) -> Prelude:
    """Return the polyfills of `templates` that `code` needs, in OpenCL C `version`, stubbed where
    possible.
    """
    definitions = find_required_polyfills(code, templates)
    if not definitions:
        return Prelude()
    unit = analysis.unit
    declared_names = stubs.removed_names | {node.name for node in analysis.get_nodes(tree.Declarator)}
    declared_names.update(node.name for node in analysis.get_nodes(tree.Enumerator))
    defined = [name for definition in definitions for name in definition.defined_names]
    # Macros keep their names: the launch code sets some, and an identical redefinition is allowed.
    collisions = [name for name in defined if name in declared_names and not name.startswith("CLPORT_")]
    renames = {
        name: next(new for number in count(2) if (new := f"{name}_{number}") not in declared_names)
        for name in collisions
    }
    local_renames = choose_polyfill_renames(unit, [definition.text for definition in definitions])
    texts = [rename_identifiers(definition.text, renames | local_renames) for definition in definitions]
    texts = [_STATIC.sub("", text) for text in texts] if version < 120 else texts
    # Stubbing tracks polyfills by their original names, so it cannot handle renamed ones.
    texts = texts if renames else stubs.make_stubs(definitions, texts, code, unit.main.text)
    return Prelude("".join(f"{text}\n\n" for text in texts), renames)
