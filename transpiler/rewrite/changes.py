"""Represents changes to single preprocessed tokens, and orders nested insertions."""

from dataclasses import dataclass, field
from typing import NamedTuple

COPY_MARK = "\ud800"
"""In a `TextFragment`, it precedes a copied identifier that must not be taken for one that the pass inserted.
It is a lone surrogate, which no decoded source contains.
"""


class TextFragment(NamedTuple):
    """Inserted text that belongs to the token range from `first` to `last`."""

    text: str
    first: int
    last: int


@dataclass(slots=True)
class TokenChange:
    """The insertions around one token, in the order in which they were made, and its replacement."""

    before: list[TextFragment] = field(default_factory=list)
    replacement: TextFragment | None = None
    after: list[TextFragment] = field(default_factory=list)

    def get_leading_fragments(self) -> list[TextFragment]:
        """Return the insertions before the token in output order: widest range first, and among equals the
        latest.
        """
        return sorted(self.before, key=lambda fragment: fragment.last)[::-1]

    def get_trailing_fragments(self) -> list[TextFragment]:
        """Return the insertions after the token in output order: narrowest range first."""
        return sorted(self.after, key=lambda fragment: -fragment.first)

    def get_fragments(self) -> list[TextFragment]:
        return [*self.before, *([self.replacement] if self.replacement else []), *self.after]


TokenChanges = dict[int, TokenChange]
