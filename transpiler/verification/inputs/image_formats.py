"""Selects formats for images whose format a kernel queries, or that it accesses with several pixel types."""

from collections.abc import Collection

from ..inference.usage import CHANNEL_ORDER, Hint, InputSymbol
from ..model import FORMATS, Format

WIDEST_CHANNEL_TYPES = {"f": "FLOAT", "i": "SIGNED_INT32", "ui": "UNSIGNED_INT32"}
"""By the suffix of the built-in that reads it, the channel type that rounds least."""

_COMMON_ORDERS = ("RGBA", "R", "RG")


def list_query_results(symbol: InputSymbol, hint: Hint, suffixes: Collection[str]) -> list[int]:
    """Return the codes that the kernel compares the query `symbol` with, then some that may reach its
    `else`.
    """
    if symbol.field == CHANNEL_ORDER:
        others = [Format(order, "FLOAT") for order in _COMMON_ORDERS]
    else:
        others = [Format("RGBA", WIDEST_CHANNEL_TYPES[suffix]) for suffix in sorted(set(suffixes))]
        others += [Format("RGBA", "UNORM_INT8")] * ("f" in suffixes)
    compared = {_evaluate_query(symbol, format_) for format_ in FORMATS} & hint.constants
    return list(dict.fromkeys([*sorted(compared), *(_evaluate_query(symbol, format_) for format_ in others)]))


def select_format_for_query(symbol: InputSymbol, code: float, current: Format) -> Format:
    """Return the format for which the query `symbol` gives `code`, and that is otherwise most like
    `current`.
    """

    def rank_similarity(other: Format) -> tuple[bool, ...]:
        is_kept = other.order == current.order or other.type == current.type
        return is_kept, other.suffix == current.suffix, other.order == "RGBA", other.type == "UNORM_INT8"

    matching = sorted((format_ for format_ in FORMATS if _evaluate_query(symbol, format_) == code), key=str)
    return max(matching, key=rank_similarity, default=current)


def select_format_for_suffix(suffix: str, current: Format) -> Format:
    """Return a format like `current` that the image built-in with `suffix` can access."""
    if current.suffix == suffix:
        return current
    return Format(current.order if current.order in _COMMON_ORDERS else "RGBA", WIDEST_CHANNEL_TYPES[suffix])


def _evaluate_query(symbol: InputSymbol, format_: Format) -> int:
    return format_.order_code if symbol.field == CHANNEL_ORDER else format_.type_code
