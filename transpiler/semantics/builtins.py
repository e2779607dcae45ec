"""Looks up built-in functions, types and constants by name. Overloads are expanded on first use."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product
from typing import NamedTuple

from ..syntax import keywords
from ..syntax.standard_macros import COMPILER_LIMITS, STANDARD_MACROS
from . import types
from .symbols import Builtin, Constant, Symbol, Typedef
from .types import SCALARS, Arithmetic, Pointer, Qualified, Scalar, Signature, Type, get_vector_type

ANY_IMAGE = types.Image("")
_NAMED_SETS = {
    "floats": "float double half",
    "signed": "int long char short",
    "words": "int uint",
    "longs": "long ulong",
    "integers": "int uint long ulong char uchar short ushort",
    "numbers": "int uint long ulong char uchar short ushort float double half",
    "all": "1 2 3 4 8 16",
}
_IMAGE_SUFFIXES = {"float": "f", "half": "h", "int": "i", "uint": "ui"}
_WIDTH, _ROUNDING = "(2|3|4|8|16)?", "(?:_rt[ezpn])?"
_ELEMENT = "(u?char|u?short|u?int|u?long|half|float|double)"
_CONVERT = re.compile(f"convert_{_ELEMENT}{_WIDTH}(?:_sat)?{_ROUNDING}")
_REINTERPRET = re.compile(f"as_(?:{_ELEMENT}{_WIDTH}|size_t|ptrdiff_t|u?intptr_t)")
_MEMORY = re.compile(f"v(load|store)(?:(2|3|4|8|16)|a?_half{_WIDTH}{_ROUNDING})")
_VENDOR = re.compile(r"__\w+|(amd|arm|intel|qcom|img|viv|nv|mul_add|xcl)_\w+")
_MEMORY_ORDERS = {"relaxed": 0, "acquire": 2, "release": 3, "acq_rel": 4, "seq_cst": 5}
_ENUMERATORS = {
    **{f"memory_order_{n}": v for n, v in _MEMORY_ORDERS.items()},
    **{
        f"memory_scope_{n}": v for v, n in enumerate(("work_item", "work_group", "device", "all_svm_devices"))
    },
    "memory_scope_all_devices": 3,
    "memory_scope_sub_group": 4,
}


class BuiltinOrigin(NamedTuple):
    """The group of a built-in function in builtins.txt, and the OpenCL C version that introduced it."""

    group: str
    since: int


class _TableRow(NamedTuple):
    """One line of builtins.txt, with the heading and the `for` line that apply to it."""

    group: str
    since: int
    elements: tuple[str, ...]
    widths: tuple[str, ...]
    signature_patterns: str
    extension: str = ""


@cache
def get_predeclared_symbols() -> dict[str, Symbol]:
    """Return the built-in types and constants that are in scope in every program, by name."""
    named_types: dict[str, Type] = {**SCALARS, "_Bool": types.BOOL}
    named_types |= dict.fromkeys(keywords.HALF_ALIASES, types.HALF)
    named_types |= {alias: SCALARS[name] for alias, name in keywords.INTEGER_ALIASES.items()}
    for element, width in product(keywords.VECTOR_ELEMENTS, keywords.VECTOR_WIDTHS):
        named_types[f"{element}{width}"] = get_vector_type(SCALARS[element], width)
    named_types |= {name: types.Opaque(name) for name in keywords.OPAQUE_TYPES} | {"sampler_t": types.SAMPLER}
    named_types |= {f"image{shape}_t": types.Image(shape) for shape in keywords.IMAGE_SHAPES}
    for name in keywords.ATOMIC_ELEMENTS:
        named_types[f"atomic_{name}"] = types.Atomic(
            types.get_fixed_width_type(SCALARS[keywords.INTEGER_ALIASES.get(name, name)])
        )
    symbols: dict[str, Symbol] = {
        name: Typedef(name, Qualified(type_)) for name, type_ in named_types.items()
    }
    symbols |= {
        name: Constant(name, SCALARS[type_name], value)
        for name, (type_name, value) in STANDARD_MACROS.items()
    }
    symbols |= {name: symbols[standard] for name, standard in COMPILER_LIMITS.items()}
    symbols |= {name: Constant(name, types.INT, value) for name, value in _ENUMERATORS.items()}
    symbols |= {name: Constant(name, types.BOOL, value) for value, name in enumerate(("false", "true"))}
    return symbols | {"NULL": Constant("NULL", Pointer(types.VOID), 0)}


def get_listed_names() -> list[str]:
    """Return the function names in builtins.txt. Conversions, `as_T`, `vload` and `vstore` are not listed
    there.
    """
    return list(_load_table())


@lru_cache(maxsize=4096)
def get_origin(name: str) -> BuiltinOrigin | None:
    """Return the group and version in which the built-in `name` first appears, or None if it is not a
    built-in.
    """
    if name in _load_table():
        return min(
            (BuiltinOrigin(row.group, row.since) for row in _load_table()[name]),
            key=lambda origin: origin.since,
        )
    return next((BuiltinOrigin(group, 100) for group, _ in _generate_pattern_overloads(name)), None)


def get_min_version(name: str) -> int | None:
    """Return the OpenCL C version that introduced the built-in `name`, or None if it is not a built-in."""
    origin = get_origin(name)
    return origin.since if origin else None


def get_extensions(name: str) -> set[str]:
    """Return the extensions that builtins.txt lists as providing overloads of `name`."""
    return {row.extension for row in _load_table().get(name, ()) if row.extension}


def is_vendor_name(name: str) -> bool:
    """Return whether `name`, which is not in the specification, has the prefix of a vendor's built-in."""
    return _VENDOR.fullmatch(name) is not None


@lru_cache(maxsize=4096)
def get_overloads(name: str) -> tuple[Builtin, ...]:
    """Return all overloads of the built-in `name`; the tuple is empty for any other name."""
    if name in _load_table():
        candidates = [
            Builtin(name, row.group, signature, extension=row.extension)
            for row in _load_table()[name]
            for signature in _expand_signatures(row)
        ]
    else:
        candidates = [
            Builtin(name, group, signature) for group, signature in _generate_pattern_overloads(name)
        ]
    return tuple(dict.fromkeys(candidates))


def _generate_pattern_overloads(name: str) -> Iterator[tuple[str, Signature]]:
    """Yield the group and each signature of `name` if it is a `convert_T`, `as_T`, `vload` or `vstore`
    function.
    """
    numbers = [SCALARS[element] for element in _NAMED_SETS["numbers"].split()]
    if match := _CONVERT.fullmatch(name):
        result = get_vector_type(SCALARS[match[1]], int(match[2] or 1))
        yield from (("conversion", Signature(result, (get_vector_type(n, result.width),))) for n in numbers)
    elif _REINTERPRET.fullmatch(name):
        target = _resolve_type_word(name.removeprefix("as_"), types.INT, types.INT)
        sources = [
            get_vector_type(number, int(width)) for number in numbers for width in _NAMED_SETS["all"].split()
        ]
        yield from (("reinterpret", Signature(target, (s,))) for s in sources if s.size == target.size)
    elif match := _MEMORY.fullmatch(name):
        is_half = "half" in name
        for element in [types.FLOAT, types.DOUBLE][: 1 if match[1] == "load" else 2] if is_half else numbers:
            value = get_vector_type(element, int(match[2] or match[3] or 1))
            address_parameters = (types.SIZE_T, Pointer(types.HALF if is_half else element))
            is_load = match[1] == "load"
            yield (
                "vector-memory",
                Signature(value, address_parameters)
                if is_load
                else Signature(types.VOID, (value, *address_parameters)),
            )


@cache
def _load_table() -> dict[str, list[_TableRow]]:
    """Parse builtins.txt and return its rows by function name."""
    table: dict[str, list[_TableRow]] = {}
    row = _TableRow("", 0, (), (), "")
    for line in files(__package__).joinpath("builtins.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            group, version, *extension = line.split()
            row = _TableRow(group[1:-1], int(version), ("int",), ("1",), "", *extension)
        elif line.startswith("for "):
            elements, widths = (_expand_named_sets(part) for part in line[4:].split("/"))
            row = row._replace(elements=elements, widths=widths)
        elif line and not line.startswith("#"):
            patterns, signature_patterns = line.split(": ")
            for pattern in patterns.split():
                for name, name_row in _expand_name_pattern(
                    pattern, row._replace(signature_patterns=signature_patterns)
                ):
                    table.setdefault(name, []).append(name_row)
    return table


def _expand_named_sets(words: str) -> tuple[str, ...]:
    """Split `words`, replacing each key of `_NAMED_SETS` with the members of that set."""
    return tuple(member for word in words.split() for member in _NAMED_SETS.get(word, word).split())


def _expand_name_pattern(pattern: str, row: _TableRow) -> Iterator[tuple[str, _TableRow]]:
    """Yield each function name that `pattern` denotes, with `row` restricted to that name's elements and
    widths.
    """
    if "{S}" in pattern:
        for element in row.elements:
            yield pattern.replace("{S}", _IMAGE_SUFFIXES[element]), row._replace(elements=(element,))
    elif "{N}" in pattern:
        for width in row.widths:
            yield from _expand_name_pattern(
                pattern.replace("{N}", width * (width != "1")), row._replace(widths=(width,))
            )
    else:
        choices = [part.split(",") for part in re.split("[{}]", pattern)]
        yield from (("".join(parts), row) for parts in product(*choices))


def _expand_signatures(row: _TableRow) -> Iterator[Signature]:
    """Yield the signatures of `row` for each combination of its element types and vector widths."""
    for pattern in row.signature_patterns.split("; "):
        result, *parameters = re.findall(r"[\w*]+", pattern)
        independent_widths = (2, 4, 8, 16) if "V" in parameters else (1,)
        for name, width, independent_width in product(row.elements, row.widths, independent_widths):
            generic, independent_vector = (
                get_vector_type(SCALARS[name], int(width)),
                get_vector_type(SCALARS[name], independent_width),
            )
            parameter_types = tuple(
                _resolve_type_word(word, generic, independent_vector) for word in parameters
            )
            yield Signature(
                _resolve_type_word(result, generic, independent_vector), parameter_types, "..." in pattern
            )


def _resolve_type_word(word: str, generic: Arithmetic, independent_vector: Arithmetic) -> Type:
    """Return the type that `word` denotes in a signature pattern, where T is `generic` and V is
    `independent_vector`.
    """
    if word.endswith("*"):
        return Pointer(_resolve_type_word(word[:-1], generic, independent_vector))
    if len(word) == 1:
        return (
            independent_vector if word == "V" else _derive_generic_type(word, generic.element, generic.width)
        )
    if word in keywords.IMAGE_SHAPES:
        return types.Image(word)
    if word.endswith("N"):
        return get_vector_type(SCALARS[word[:-1]], generic.width)
    symbol = get_predeclared_symbols().get(word)
    return (
        symbol.qualified.type
        if isinstance(symbol, Typedef)
        else {"void": types.VOID, "image": ANY_IMAGE}[word]
    )


def _derive_generic_type(letter: str, element: Scalar, width: int) -> Type:
    """Return the type that the placeholder `letter` of builtins.txt denotes for `element` and `width`."""
    match letter:
        case "S":
            return element
        case "A":
            return types.Atomic(element)
        case "R":
            return types.get_comparison_type(get_vector_type(element, width))
        case "U" | "I":
            element = types.get_integer_type(element.bits, signed=letter == "I")
        case "W":
            element = types.get_integer_type(2 * element.bits, signed=element.is_signed)
    return get_vector_type(element, width)
