"""Renders verdicts as one self-contained HTML page, and as JUnit XML."""

import base64
import difflib
import re
import struct
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...support.templating import render_template
from ...version import VERSION
from ..model.formats import Array
from ..results import KernelResult, Slice, Verdict

_INVALID_XML_CHARACTER = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_MAX_PICTURE_WIDTH = 208
_NON_FINITE_COLOR = (255, 0, 255)


@dataclass(frozen=True)
class Page:
    """One file of a report."""

    name: str
    status: str
    kernels: tuple[KernelResult, ...] = ()
    diagnostics: tuple[str, ...] = ()
    original: str = ""
    source: str = ""


class _Picture(NamedTuple):
    title: str
    scale: str
    address: str
    width: int
    height: int


def render_html_page(files: Sequence[Page]) -> str:
    return _replace_invalid_characters(
        render_template(
            "report/page.html.j2",
            files=files,
            diff=_generate_diff_lines,
            pictures=_render_slice,
            **_build_shared_context(files),
        )
    )


def render_junit_xml(files: Sequence[Page]) -> str:
    return _replace_invalid_characters(
        render_template(
            "report/junit.xml.j2", files=files, count=_count_verdicts, **_build_shared_context(files)
        )
    )


def _count_verdicts(files: Sequence[Page]) -> dict[str, int]:
    verdicts = Counter(kernel.verdict for file in files for kernel in file.kernels)
    errors = sum(file.status == "error" for file in files)
    return {**{verdict.value: verdicts[verdict] for verdict in Verdict}, "errors": errors}


def _build_shared_context(files: Sequence[Page]) -> dict[str, object]:
    return {"totals": _count_verdicts(files), "version": VERSION}


def _replace_invalid_characters(document: str) -> str:
    """Replace the characters of `document` that XML forbids. Sources and driver logs may contain them."""
    return _INVALID_XML_CHARACTER.sub("\ufffd", document)


def _generate_diff_lines(file: Page) -> Iterator[tuple[str, str]]:
    """Yield the CSS class and text of each line of the diff of `file`. The inserted polyfills come last."""
    old, new = file.original.splitlines(), file.source.splitlines()
    start = next((index + 1 for index, line in enumerate(new) if line.startswith('#line 1 "')), 0)
    for line in list(difflib.unified_diff(old, new[start:], lineterm=""))[2:]:
        yield {"+": "added", "-": "removed", "@": "hunk"}.get(line[0], "kept"), line
    if start:
        yield "hunk", "@@ put in front @@"
        yield from (("added", f"+{line}") for line in new[:start])


def _render_slice(plane: Slice) -> list[_Picture]:
    """Return pictures of the expected values, the actual values and their difference in `plane`."""
    expected, actual = np.array(plane.expected), np.array(plane.actual)
    with np.errstate(invalid="ignore", over="ignore"):
        same = (expected == actual) | (np.isnan(expected) & np.isnan(actual))
        difference = np.where(same, 0, np.abs(expected - actual))
    finite = expected[np.isfinite(expected)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0, 1)
    largest = float(difference[np.isfinite(difference)].max(initial=0))
    span = f"{low:.4g} to {high:.4g}"
    return [
        _render_heat_map("expected", span, expected, low, high, (0, 0, 0), (255, 255, 255)),
        _render_heat_map("actual", span, actual, low, high, (0, 0, 0), (255, 255, 255)),
        _render_heat_map(
            "difference",
            f"up to {largest:.3g}" if difference.any() else "none",
            difference,
            0,
            largest,
            (255, 255, 255),
            (200, 20, 20),
        ),
    ]


def _render_heat_map(
    title: str,
    scale: str,
    values: Array,
    low: float,
    high: float,
    low_color: Sequence[int],
    high_color: Sequence[int],
) -> _Picture:
    """Return a picture of `values`, colored from `low_color` at `low` to `high_color` at `high`."""
    with np.errstate(all="ignore"):
        fraction = np.clip(np.nan_to_num((values - low) / (high - low or 1)), 0, 1)[..., None]
    colors = np.where(
        np.isfinite(values)[..., None], (1 - fraction) * low_color + fraction * high_color, _NON_FINITE_COLOR
    )
    height, width = values.shape
    zoom = min(_MAX_PICTURE_WIDTH // max(width, height), 16)
    data_url = "data:image/png;base64," + base64.b64encode(_encode_png(colors.astype(np.uint8))).decode()
    return _Picture(title, scale, data_url, width * zoom, height * zoom)


def _encode_png(pixels: Array) -> bytes:
    def encode_chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 0)
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    return (
        b"\x89PNG\r\n\x1a\n"
        + encode_chunk(b"IHDR", header)
        + encode_chunk(b"IDAT", zlib.compress(rows))
        + encode_chunk(b"IEND", b"")
    )
