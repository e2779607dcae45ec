"""Parses vector component selectors such as `.xy`, `.s3a` and `.hi`."""

from functools import lru_cache


@lru_cache(maxsize=1024)
def parse_swizzle(selector: str, width: int) -> tuple[int, ...] | None:
    """Return the component indices that `selector` names in a vector of `width`, or None if it is invalid.

    `.hi` and `.odd` of a 3-component vector include index 3, whose value is undefined.
    """
    padded = range(4 if width == 3 else width)
    half = len(padded) // 2
    halves = {"lo": padded[:half], "hi": padded[half:], "even": padded[::2], "odd": padded[1::2]}
    if selector in halves:
        return tuple(halves[selector])
    if selector[0] in "sS":
        letters, alphabet = selector[1:].lower(), "0123456789abcdefghijklmnopqrstuv"
    else:
        letters, alphabet = selector, "xyzw" if selector[0] in "xyzw" else "rgba"
    indices = tuple(alphabet.find(letter) for letter in letters)
    is_valid = len(indices) in (1, 2, 3, 4, 8, 16) and all(0 <= index < width for index in indices)
    return indices if is_valid else None
