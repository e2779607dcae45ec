"""Renames identifiers that are reserved by the target's language version or by vendors' compilers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...model.options import Options
from ...rewrite.edits import Edits
from ...rewrite.renaming import is_redundant_typedef, rename_symbols
from ...semantics import builtins, types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Function, Symbol, Variable
from ...syntax import tree
from ...syntax.keywords import IMAGE_SHAPES
from ...syntax.standard_macros import STANDARD_MACROS
from ...targets.features import SINCE_OPENCL_2
from ...targets.target import Target
from ..support.names import NameGenerator
from ..support.usage import find_used_features
from .common import has_strict_compiler, report_repair

_KEYWORDS = {"generic", "pipe", "half", "bool", "true", "false", *STANDARD_MACROS}
_KEYWORDS |= {f"image{shape}_t" for shape in IMAGE_SHAPES}
"""Clang lets nothing be named like these, in any version. Standard macros count among them."""
_RESERVED_FUNCTION_VERSIONS = {
    **dict.fromkeys(("main", "printf"), 100),
    **dict.fromkeys(
        ("to_global", "to_local", "to_private", "read_pipe", "write_pipe", "enqueue_kernel"), 200
    ),
}
"""The built-ins that Clang never lets a program declare, with the version that introduced each."""
_CL20_TYPE_PREFIXES = ("atomic_", "memory_", "queue_t", "clk_event_t", "ndrange_t", "reserve_id_t")
_OPERATOR_NAMES = {
    "and",
    "and_eq",
    "bitand",
    "bitor",
    "compl",
    "not",
    "not_eq",
    "or",
    "or_eq",
    "xor",
    "xor_eq",
}
"""Some compilers take these as operators, as C++ and <iso646.h> do."""
_RESERVED_IN_EVERY_SCOPE = _KEYWORDS | _OPERATOR_NAMES
_WIDTH = "(2|3|4|8|16)"
_VECTOR_CONSTRUCTOR = re.compile(f"make_(u?(char|short|int|long)|half|float|double){_WIDTH}")
"""Apple's header defines these as function-like macros."""
_RESERVED_TYPE = re.compile(
    f"bool{_WIDTH}|(quad|ulonglong){_WIDTH}?|complex|imaginary|(float|double){_WIDTH}x{_WIDTH}"
)
"""The specification's table "Reserved Data Types". A vendor's header may declare these names."""


class _DeclaredName(NamedTuple):
    name: str
    token_index: int
    symbol: Symbol | None
    """None for a field, a tag or a label."""


def rename_reserved_identifiers(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Append an underscore to each identifier that the target reserves, and record renamed kernels in the
    plan.

    Before, with -t full:
        int f(int generic) { return generic; }
    After:
        int f(int generic_) { return generic_; }
    """
    target = options.target
    reserved = [
        (declared, since)
        for declared in _find_declared_names(analysis)
        if (since := _find_reserving_version(analysis, declared, target))
    ]
    version = _get_build_version(analysis, target) if reserved else 0
    conflicts = [declared for declared, since in reserved if since <= version]
    if not conflicts:
        return
    name_generator = NameGenerator(analysis)
    new_names: dict[str, str] = {}
    for declared in conflicts:
        if declared.name not in new_names:
            new_names[declared.name] = name_generator.generate_name(f"{declared.name}_")
            message = _describe_conflict(declared)
            report_repair(
                edits,
                "reserved-name",
                declared.token_index,
                message,
                f"the output calls it '{new_names[declared.name]}'",
            )
    rename_symbols(edits, (declared.symbol for declared in conflicts if declared.symbol), new_names)
    for index in _find_member_tokens(analysis, [declared for declared in conflicts if not declared.symbol]):
        edits.replace(index, new_names[analysis.unit.tokens[index].text])


def _describe_conflict(declared: _DeclaredName) -> str:
    if _is_vendor_name(declared):
        return f"some vendors' compilers reserve the name '{declared.name}'"
    if _redefines_builtin(declared.symbol):
        return f"some drivers call the built-in '{declared.name}', which has this overload's signature"
    return f"OpenCL C has taken the name '{declared.name}'"


def _find_declared_names(analysis: Analysis) -> Iterator[_DeclaredName]:
    """Yield the declared names, except local variables and parameters that are not named like a keyword."""
    for declarator in analysis.get_nodes(tree.Declarator):
        symbol = analysis.symbols.get(declarator)
        if not (type(symbol) is Variable and symbol.function) or declarator.name in _RESERVED_IN_EVERY_SCOPE:
            yield _DeclaredName(declarator.name, declarator.name_index, symbol)
    for enumerator in analysis.get_nodes(tree.Enumerator):
        yield _DeclaredName(enumerator.name, enumerator.first, analysis.symbols.get(enumerator))
    for name, index in _find_tags_and_labels(analysis):
        yield _DeclaredName(name, index, None)


def _find_tags_and_labels(analysis: Analysis) -> Iterator[tuple[str, int]]:
    """Yield the name and token index of each struct, union or enum tag, each label, and each `goto`
    target.
    """
    tokens = analysis.unit.tokens
    tagged: list[tree.RecordSpecifier | tree.EnumSpecifier]
    tagged = [*analysis.get_nodes(tree.RecordSpecifier), *analysis.get_nodes(tree.EnumSpecifier)]
    for node in tagged:
        if node.tag:
            yield node.tag, next(i for i in range(node.first, node.last + 1) if tokens[i].text == node.tag)
    yield from ((label.label, label.first) for label in analysis.get_nodes(tree.Labeled))
    yield from ((jump.label, jump.first + 1) for jump in analysis.get_nodes(tree.Jump) if jump.label)


def _find_reserving_version(analysis: Analysis, declared: _DeclaredName, target: Target) -> int | None:
    """Return the first OpenCL C version in which `declared` conflicts with a reserved name, or None."""
    name, token_index, symbol = declared
    if name in _KEYWORDS:
        return 100
    if _is_vendor_name(declared):
        return 100 if has_strict_compiler(target) else None
    # Other names conflict only at program scope, because a block may shadow them.
    if symbol is None or analysis.get_enclosing_function(tree.Node(token_index, token_index)) not in (
        None,
        symbol,
    ):
        return None
    if isinstance(symbol, Variable) and symbol.is_parameter:
        return None
    is_builtin_like = isinstance(symbol, Function) and (symbol.is_overloadable or not symbol.definition)
    if is_builtin_like and not (has_strict_compiler(target) and _redefines_builtin(symbol)):
        return None
    if name in _RESERVED_FUNCTION_VERSIONS:
        return _RESERVED_FUNCTION_VERSIONS[name]
    if name in builtins.get_predeclared_symbols():
        is_newer = name.startswith(_CL20_TYPE_PREFIXES)
        return 200 if is_newer else None if is_redundant_typedef(symbol) else 100
    if (extensions := builtins.get_extensions(name)) and extensions.isdisjoint(target.extensions):
        return None
    # Clang accepts a built-in's name for anything but a variable; other compilers do not.
    since = (
        builtins.get_min_version(name)
        if has_strict_compiler(target) or isinstance(symbol, Variable)
        else None
    )
    # Hosts look up a kernel by name, so one named like a built-in of every version is not renamed.
    return None if since == 100 and isinstance(symbol, Function) and symbol.is_kernel else since


def _is_vendor_name(declared: _DeclaredName) -> bool:
    """Return whether `declared` conflicts with a name in some vendors' compilers.

    A kernel never counts, because hosts look it up by name on the other compilers too.
    """
    name, _, symbol = declared
    if isinstance(symbol, Function) and symbol.is_kernel:
        return False
    if name in _OPERATOR_NAMES or (isinstance(symbol, Function) and _VECTOR_CONSTRUCTOR.fullmatch(name)):
        return True
    is_ordinary_name = symbol is not None and not (isinstance(symbol, Variable) and symbol.is_parameter)
    return is_ordinary_name and _RESERVED_TYPE.fullmatch(name) is not None


def _redefines_builtin(symbol: Symbol | None) -> bool:
    """Return whether `symbol` is an overload that the source defines with the parameters of a built-in."""
    if not (isinstance(symbol, Function) and symbol.is_overloadable and symbol.definition):
        return False
    parameters = list(map(_erase_qualifiers, symbol.type.parameters))
    return any(
        list(map(_erase_qualifiers, overload.type.parameters)) == parameters
        for overload in builtins.get_overloads(symbol.name)
    )


def _erase_qualifiers(type_: types.Type) -> object:
    """Return a key for the parameter type `type_` without what the table of built-ins leaves open."""
    match type_:
        case types.Pointer():
            return "*", _erase_qualifiers(type_.target)
        case types.Image():
            return "image"
        case types.Scalar():
            return types.get_fixed_width_type(type_)
    return type_


def _get_build_version(analysis: Analysis, target: Target) -> int:
    """Return the OpenCL C version that the output is built as, which a feature that needs `-cl-std`
    raises.
    """
    if has_strict_compiler(target) and not target.standards:
        return target.version
    newer_features = target.standards if has_strict_compiler(target) else SINCE_OPENCL_2
    is_newer = any(feature in newer_features for feature in find_used_features(analysis))
    return 300 if is_newer else target.version if has_strict_compiler(target) else 120


def _find_member_tokens(analysis: Analysis, conflicts: list[_DeclaredName]) -> set[int]:
    """Return the token indices that declare or refer to the fields, tags and labels in `conflicts`."""
    members = {declared.name for declared in conflicts}
    token_indices = {declared.token_index for declared in conflicts}
    for member in analysis.get_nodes(tree.Member):
        if member.name in members:
            token_indices.add(member.last)
    token_indices.update(node.last for node in analysis.get_nodes(tree.Designator) if node.field in members)
    return token_indices
