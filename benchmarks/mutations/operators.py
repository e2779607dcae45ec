"""The mutation operators. Each is a pattern in an output's text, with its replacement."""

import re
from dataclasses import dataclass

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/|^[ \t]*#[^\n]*", re.DOTALL | re.MULTILINE)
_OPERATORS = {
    "stride": [
        (r"\brow_pitch\b(?!\s*[,;=])", r"\g<0> * 2"),
        (r"\bslice_pitch\b(?!\s*[,;=])", "width"),
        (r"(?<=\.)width\b", "height"),
        (r"(?<=\.)height\b", "width"),
        (r"(?<=\.)depth\b", "height"),
        (r"\.s([0-6])\b", lambda match: f".s{int(match[1]) + 1}"),
    ],
    "swapped axis": [
        (r"\.x\b", ".y"),
        (r"\.y\b", ".x"),
        (r"\.z\b", ".y"),
        (r"\.([xyzw])([xyzw])([xyzw]{0,2})\b", r".\2\1\3"),
        (r"\bx, y\b", "y, x"),
    ],
    "rounding mode": [
        (r"_rte\b", "_rtz"),
        (r"_rte\b", "_rtp"),
        (r"_rtn\b", "_rtz"),
        (r"_sat(?=_|\b)", ""),
        (r"\bfloor\(", "trunc("),
        (r"\bfloor\(", "rint("),
        (r"\brint\(", "floor("),
    ],
    "border": [
        (r"\bmin\(", "max("),
        (r"\bmax\(", "min("),
        (r" - 1\b", ""),
        (r" \+ 1\b", ""),
        (r" < ", " <= "),
        (r" >= ", " > "),
        (r"\b0, 1\)", "0, 0)"),
        (r" && ", " || "),
    ],
    "half a pixel": [(r"(?<![\d.])0\.5f", "0.0f"), (r"(?<![\d.])0\.5f", "1.0f"), (r" - 0\.5f", " + 0.5f")],
    "constant off by 1e-4": [
        (r"(?<![\w.])(\d+\.\d+)f", lambda match: f"{float(match[1]) * 1.0001 or 1e-4!r}f")
    ],
    "operator": [(r" \+ ", " - "), (r" - ", " + "), (r" == ", " != ")],
}


@dataclass(frozen=True)
class Mutant:
    kind: str
    source: str
    change: str


def generate_mutants(source):
    ignored = [match.span() for match in _COMMENT.finditer(source)]
    for kind, operators in _OPERATORS.items():
        for pattern, replacement in operators:
            for match in re.finditer(pattern, source):
                new = replacement(match) if callable(replacement) else match.expand(replacement)
                if new != match[0] and not any(start <= match.start() < end for start, end in ignored):
                    line = source[source.rfind("\n", 0, match.start()) + 1 : source.find("\n", match.end())]
                    text = source[: match.start()] + new + source[match.end() :]
                    yield Mutant(kind, text, f"{match[0]!r} -> {new!r} in: {line.strip()}")
