"""Writes an analysed program for Clang, with one token on each line and with probes of its layouts.

Both front ends thus read the same tokens. The preprocessor has its own comparison with Clang.
"""

from functools import cache
from typing import NamedTuple

from clport.semantics import types
from clport.semantics.symbols import Builtin, Constant, Typedef, Variable
from clport.syntax import tree
from clport.syntax.standard_macros import COMPILER_LIMITS, STANDARD_MACROS
from tests.support.clang import run_clang

PROBE_PREFIX = "clport_probe_"


class Probe(NamedTuple):
    """A constant expression for Clang to evaluate after the token `position`, with the front end's value."""

    position: int
    expression: str
    value: int


def format_source(analysis, probes, zeroed_variables=()):
    """Return the tokens of `analysis`, with each of `probes` as an enumerator that is named by its index.

    The initializer lists of `zeroed_variables` are left empty.
    """
    lines = list(analysis.unit.token_texts)
    _expand_header_macros(analysis, lines)
    for initializer in (variable.initializer for variable in zeroed_variables):
        lines[initializer.first + 1 : initializer.last] = [""] * (initializer.last - initializer.first - 1)
    for index, probe in enumerate(probes):
        lines[probe.position] += f" enum {{ {PROBE_PREFIX}{index} = {probe.expression} }};"
    for pragma in reversed(analysis.unit.pragmas):
        if pragma.directive and pragma.words[:1] in (("pack",), ("OPENCL",)) and pragma.position < len(lines):
            # Each `#line` restores the numbering that the directive before it has shifted.
            directives = f"#pragma {' '.join(pragma.words)}\n#line {pragma.position + 1}\n"
            lines[pragma.position] = directives + lines[pragma.position]
    return "\n".join(lines) + "\n"


def _expand_header_macros(analysis, lines):
    """Expand the macros of Clang's header in `lines`, as the dump would locate their tokens in the header."""
    for node in analysis.get_nodes(tree.Name):
        if isinstance(symbol := analysis.symbols.get(node), Constant) and not symbol.enumerator:
            lines[node.first] = _load_header_constants().get(node.name, node.name)
    for call, callee in analysis.callees.items():
        if isinstance(callee, Builtin) and callee.group == "reinterpret":
            lines[call.first], lines[call.last] = "__builtin_astype", f", {lines[call.first][3:]})"


@cache
def _load_header_constants():
    """Return Clang's expansion of each standard constant."""
    names = [*STANDARD_MACROS, *COMPILER_LIMITS]
    output = run_clang("-E", "-P", "-cl-std=CL2.0", source="".join(f"@{name} " for name in names)).stdout
    return dict(zip(names, output.strip().split("@")[1:], strict=True))


def generate_probes(analysis):
    """Yield probes of the size, alignment and field offsets of each typedef, variable and tagged type."""
    visited_records = set()
    for declaration in analysis.get_nodes(tree.Declaration):
        if isinstance(analysis.get_parent(declaration), tree.Block | tree.TranslationUnit):
            for name, type_, alignment in _list_declared_names(analysis, declaration):
                if types.get_element_type(type_) or isinstance(type_, types.Record) or type_.size:
                    yield Probe(declaration.last, f"sizeof({name})", type_.size)
                    yield Probe(declaration.last, f"__alignof__({name})", alignment)
                    for expression, value in _list_layout_facts(
                        f"__typeof__({name})", type_, visited_records
                    ):
                        yield Probe(declaration.last, expression, value)


def _list_declared_names(analysis, declaration):
    """Yield the spelling, type and alignment of each type and variable that `declaration` defines."""
    for part in declaration.specifiers.parts:
        if isinstance(part, tree.RecordSpecifier) and part.tag and part.members is not None:
            yield f"{part.keyword} {part.tag}", analysis.types[part], analysis.types[part].alignment
    for item in declaration.declarators:
        match analysis.symbols.get(item.declarator):
            case Typedef(name, (type_, *_), _, alignment) if getattr(type_, "fields", ()) is not None:
                yield name, type_, alignment or type_.alignment
            case Variable() as variable:
                yield variable.name, variable.type, variable.alignment


def _list_layout_facts(type_name, type_, visited_records):
    """Yield expressions and values for the fields of `type_`, which is spelled `type_name`, at any depth."""
    value = f"(*({type_name} *)0)"
    if isinstance(type_, types.Array):
        yield from _list_layout_facts(f"__typeof__({value}[0])", type_.element, visited_records)
    elif isinstance(type_, types.Record) and type_ not in visited_records:
        visited_records.add(type_)
        for name, field in type_.fields_by_name.items():
            yield f"__builtin_offsetof({type_name}, {name})", field.offset
            if getattr(field.type, "length", 0) is not None:
                yield f"sizeof({value}.{name})", field.type.size
            yield from _list_layout_facts(f"__typeof__({value}.{name})", field.type, visited_records)
