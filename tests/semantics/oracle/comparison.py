"""Lists the differences between the front end's analysis of a program and Clang's."""

import re
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from clport.semantics import types
from clport.semantics.constants import AggregateValue, encode_value
from clport.semantics.evaluator import evaluate_initializer
from clport.semantics.symbols import Function
from clport.semantics.types import Array, Pointer, Qualified, Record, Space, Vector
from clport.syntax import tree
from tests.support.clang import run_clang

from .clang_input import PROBE_PREFIX, format_source, generate_probes
from .clang_output import parse_dump, read_data_symbols
from .clang_types import ClangTypes, canonicalize_type

_IMPLICIT_KINDS = ("ImplicitCastExpr", "ConstantExpr")
_EXPRESSION_SUFFIXES = ("Expr", "Operator", "Literal")
_OMITTED_NODES = (tree.ArraySuffix, tree.Attribute, tree.Designator, tree.TypeOf)
_SCOPE_KINDS = ("CompoundStmt", "ForStmt")


class ClangError(Exception):
    """Clang rejects the program."""


@dataclass
class Report:
    """The number of facts of each kind that were compared, and a line for each one that differs."""

    counts: Counter = field(default_factory=Counter)
    differences: list[str] = field(default_factory=list)


def compare_with_clang(analysis, report, *options):
    """Add to `report` the comparison of `analysis` with Clang's under `options`, which include `-cl-std`."""
    probes = list(generate_probes(analysis))
    dump = _compile_source(format_source(analysis, probes), "-fsyntax-only", "-Xclang", "-ast-dump", *options)
    default_space = Space.GENERIC if "-cl-std=CL2.0" in options else Space.PRIVATE
    comparison = _Comparison(analysis, report, default_space)
    comparison.read_tree(parse_dump(dump))
    comparison.compare_layouts(probes)
    comparison.compare_expressions()
    comparison.compare_overloads()
    comparison.compare_initializers()
    comparison.compare_constants(options)


def _compile_source(source, *options):
    """Return Clang's standard output for `source`, or raise `ClangError`."""
    result = run_clang("-w", "-fno-color-diagnostics", *options, source=source)
    if result.returncode:
        raise ClangError(result.stderr)
    return result.stdout


def _compile_data_symbols(source, options):
    """Return the bytes of each variable in the object file that Clang makes of `source`, by symbol name."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "constants.o")
        _compile_source(source, "-c", "-O0", "-femit-all-decls", "-o", path, *options)
        return read_data_symbols(path.read_bytes())


class _Comparison:
    """The facts in Clang's tree, by token range, and their comparison with one analysis."""

    def __init__(self, analysis, report, default_space):
        self._analysis, self._report, self._default_space = analysis, report, default_space
        # Clang's records are identified with ours, and its enums with our underlying types. The probes check
        # the layouts of both.
        specifiers = (*analysis.get_nodes(tree.RecordSpecifier), *analysis.get_nodes(tree.EnumSpecifier))
        self._tagged_types = {node.first: analysis.types[node] for node in specifiers}
        self._clang_types = ClangTypes(self._tagged_types)
        self._last_tagged_type = None
        literals = analysis.get_nodes(tree.VectorLiteral)
        self._broadcast_ends = {node.last for node in literals if len(node.elements) == 1}
        self._field_indices, self._function_positions, self._probe_values = {}, {}, {}
        self._expression_types, self._converted_types, self._callees = {}, {}, {}
        self._initializer_targets = defaultdict(set)

    # Reading Clang's tree

    def read_tree(self, root):
        for node in root.children:
            self._read_node(node)

    def _read_node(self, node, *, is_nested_list=False):
        if node.kind.endswith("Decl"):
            self._read_declaration(node)
            return
        if node.kind == "InitListExpr":
            if not is_nested_list:
                self._read_initializer(node, 0)
        elif node.kind.endswith(_EXPRESSION_SUFFIXES) and node.first >= 0:
            self._read_expression(node)
        if node.kind in _SCOPE_KINDS:
            self._clang_types.names = self._clang_types.names.new_child()
        for child in node.children:
            self._read_node(child, is_nested_list=node.kind in ("InitListExpr", "DesignatedInitUpdateExpr"))
        if node.kind in _SCOPE_KINDS:
            self._clang_types.names = self._clang_types.names.parents

    def _read_declaration(self, node):
        names, name = self._clang_types.names, node.text.partition(" '")[0].rpartition(" ")[2]
        if node.kind in ("RecordDecl", "EnumDecl"):
            if node.children and PROBE_PREFIX in node.children[0].text:
                index = int(re.search(rf"{PROBE_PREFIX}(\d+)", node.children[0].text)[1])
                self._probe_values[index] = _find_constant_value(node)
                return
            tagged_type = Qualified(self._tagged_types.get(node.first, types.UINT))
            tag = re.search(r"(?:struct|union) \w+", node.text.removesuffix(" definition"))
            names[tag[0] if tag else f"enum {name}"] = tagged_type
            fields = (child for child in node.children if child.kind == "FieldDecl")
            self._field_indices |= {child.address: index for index, child in enumerate(fields)}
        elif node.kind == "TypedefDecl" and "implicit" not in node.text:
            # Clang names an untagged type after its first typedef.
            if re.search(rf"\b{name}$", node.type_text) and name not in ("", *names.maps[0]):
                names[name] = self._last_tagged_type
            names[name] = self._parse_type(node)
            return
        elif node.kind == "FunctionDecl":
            self._function_positions[node.address] = node.first
        for child in node.children:
            self._read_node(child)
        if node.kind in ("RecordDecl", "EnumDecl"):
            self._last_tagged_type = tagged_type

    def _read_expression(self, node):
        """Record the type of `node`, unless it is part of an expanded macro whose type is already
        recorded.
        """
        span = self._get_span(node)
        if span not in self._expression_types:
            type_ = self._parse_type(node).type
            self._converted_types.setdefault(span, type_)
            if node.kind not in _IMPLICIT_KINDS:
                self._expression_types[span] = type_
        if node.kind == "CallExpr":
            callee = node
            while callee.children:
                callee = callee.children[0]
            if address := re.search(r"Function (0x\w+)", callee.text):
                self._callees[span] = self._parse_type(callee).type, self._function_positions.get(address[1])

    def _read_initializer(self, node, offset):
        """Record the byte offset and type of the subobject that each expression in `node` initializes."""
        if node.kind in ("ImplicitValueInitExpr", "NoInitExpr", "<<<NULL>>>"):
            return
        if node.kind == "DesignatedInitUpdateExpr":
            for child in node.children:
                self._read_initializer(child, offset)
            return
        type_ = self._parse_type(node).type
        if node.kind != "InitListExpr":
            self._initializer_targets[self._get_span(node)].add((offset, self._canonicalize(type_)))
            return
        member = re.search(r"field Field (0x\w+)", node.text)
        index = self._field_indices[member[1]] if member else 0
        for child in (child for child in node.children if not child.is_filler):
            is_aggregate = isinstance(type_, Array | Record | Vector)
            is_whole_array = child.kind == "StringLiteral" and self._parse_type(child).type == type_
            child_offset = (
                types.get_subobject_offset(type_, index) if is_aggregate and not is_whole_array else 0
            )
            self._read_initializer(child, offset + child_offset)
            index += self._parse_type(child).type.width if isinstance(type_, Vector) else 1

    def _get_span(self, node):
        """Return the token range of `node`, ours or Clang's, without the `)` of `(float4)(x)`, which
        Clang omits.
        """
        last = node.last
        while last in self._broadcast_ends:
            last -= 1
        return node.first, last

    def _parse_type(self, node):
        return self._clang_types.parse_type(node.type_text)

    def _canonicalize(self, type_):
        return canonicalize_type(type_, self._default_space)

    # Comparing

    def _compare_fact(self, kind, node, actual, expected):
        """Count a fact of `kind` about `node`, and report it if our value `actual` is not Clang's
        `expected`.
        """
        self._report.counts[kind] += 1
        if actual != expected:
            location, text = self._analysis.get_location(node), self._analysis.get_text(node)[:200]
            self._report.differences.append(
                f"{location.file}:{location.line}: {kind} of `{text}`: "
                f"ours is {actual}, Clang's is {expected}"
            )

    def compare_layouts(self, probes):
        declarations = {node.last: node for node in self._analysis.get_nodes(tree.Declaration)}
        for index, (position, expression, value) in enumerate(probes):
            expected = self._probe_values.get(index)
            self._compare_fact("layout", declarations[position], (expression, value), (expression, expected))

    def compare_expressions(self):
        """Compare the type of each expression, and the type that it is implicitly converted to."""
        analysis = self._analysis
        for node in self._list_expressions():
            span, type_ = self._get_span(node), analysis.types[node]
            if span not in self._expression_types:
                if not self._is_omitted_by_clang(node):
                    self._compare_fact("type", node, type_, None)
                continue
            expected = self._canonicalize(self._expression_types[span])
            # Clang gives a string the type of the array that it initializes.
            is_string = isinstance(tree.strip_parentheses(node), tree.String)
            if node in analysis.single_precision_literals:
                self._report.counts["excluded: literals that Clang makes float by a cast"] += 1
            elif not (is_string and isinstance(expected, Array) and self._is_initializer(node)):
                self._compare_fact("type", node, self._canonicalize(type_), expected)
            # Clang compares a floating-point condition with zero instead of converting it.
            if (target := analysis.conversions.get(node, types.BOOL)) is not types.BOOL:
                self._compare_fact(
                    "conversion", node, self._canonicalize(target), self._converted_types[span]
                )

    def _list_expressions(self):
        """Return the expressions that denote a value."""
        return [
            node
            for node, type_ in self._analysis.types.items()
            if isinstance(node, tree.Expression)
            and not isinstance(node, tree.TypeName | tree.InitializerList | tree.Designated)
            and not isinstance(type_, types.Signature)
        ]

    def _is_omitted_by_clang(self, node):
        """Return whether Clang's tree may lack `node`.

        It lacks the expressions in types, designators and overridden items, and it replaces the name of a
        program-scope sampler with its initializer.
        """
        is_sampler = self._analysis.types[node] is types.SAMPLER
        for outer in (node, *self._analysis.iter_ancestors(node)):
            is_item = outer in self._analysis.initialized_subobjects and not isinstance(
                outer, tree.InitializerList
            )
            if (
                isinstance(outer, _OMITTED_NODES)
                or is_sampler
                or (is_item and self._get_span(outer) not in self._initializer_targets)
            ):
                self._report.counts["excluded: expressions that are not in Clang's tree"] += 1
                return True
        return False

    def _is_initializer(self, node):
        parent = next(
            outer
            for outer in self._analysis.iter_ancestors(node)
            if not isinstance(outer, tree.Parenthesized)
        )
        return isinstance(parent, tree.InitDeclarator | tree.InitializerList | tree.Designated)

    def compare_overloads(self):
        for call, callee in self._analysis.callees.items():
            if not isinstance(callee, Function) and callee.group in ("reinterpret", "vendor"):
                continue  # `as_T` is an operator in Clang, and vendor built-ins have no signatures here.
            signature, position = self._callees.get(self._get_span(call), (types.Signature(None, ()), None))
            if isinstance(callee, Function):
                positions = [prototype.node.first for prototype in callee.prototypes]
                self._compare_fact(
                    "overload", call, position if position in positions else positions, position
                )
            else:
                actual, expected = (self._erase_qualifiers(type_) for type_ in (callee.type, signature))
                self._compare_fact("overload", call, actual, expected)

    def _erase_qualifiers(self, signature):
        """Return the parameters of `signature` without the qualifiers that builtins.txt leaves open."""
        return [
            f"{type_.target} *"
            if isinstance(type_, Pointer)
            else "image"
            if isinstance(type_, types.Image)
            else str(type_)
            for type_ in map(self._canonicalize, signature.parameters)
        ]

    def compare_initializers(self):
        """Compare the offset and type of the subobjects that each item of an initializer list sets."""
        for node in self._analysis.initialized_subobjects:
            # An item that a later one overrides is not in Clang's tree. The comparison of bytes covers it.
            if expected := self._initializer_targets.get(self._get_span(node)):
                type_ = self._canonicalize(self._analysis.initialized_subobjects[node][1])
                actual = {(offset, type_) for offset in self._compute_offsets(node)}
                self._compare_fact("initializer", node, expected if expected <= actual else actual, expected)

    def _compute_offsets(self, item):
        """Return the offsets of the subobjects that `item` sets, within its outermost initializer list."""
        analysis = self._analysis
        if item not in analysis.initialized_subobjects:
            return [0]
        parent = next(
            node for node in analysis.iter_ancestors(item) if isinstance(node, tree.InitializerList)
        )
        offsets, type_ = self._compute_offsets(parent), analysis.types[parent]
        for indices in analysis.initialized_subobjects[item][0]:
            if isinstance(type_, Array | Record | Vector):
                offsets = [
                    base + types.get_subobject_offset(type_, index)
                    for base, index in product(offsets, indices)
                ]
                type_ = types.get_subobject_type(type_, indices.start)
        return offsets

    def compare_constants(self, options):
        """Compare the bytes of each initialized variable with static storage duration."""
        analysis, variables = self._analysis, []
        for variable in analysis.variables:
            if variable.initializer and variable.space in (Space.CONSTANT, Space.GLOBAL):
                parts = types.find_constituent_types(variable.type)
                if any(isinstance(part, Pointer) or part is types.SAMPLER for part in parts):
                    self._report.counts["excluded: constants with a pointer or a sampler"] += 1
                else:
                    variables.append(variable)
        if not variables:
            return
        symbols, failed_variables = self._compile_constants(variables, options)
        self._report.counts["excluded: constants that Clang cannot compile"] += len(failed_variables)
        for variable in (variable for variable in variables if variable not in failed_variables):
            name = f"{variable.function.name}.{variable.name}" if variable.function else variable.name
            value = evaluate_initializer(analysis, variable.initializer, variable.type)
            actual = value and encode_value(value, "little").hex()
            expected = bytearray(symbols[name])
            for start, stop in _find_vector_padding(value, 0):
                expected[start:stop] = bytes(stop - start)
            self._compare_fact("bytes", variable.declaration, actual, expected.hex())

    def _compile_constants(self, variables, options):
        """Return Clang's data symbols, and the `variables` that had to be zeroed for it to compile the rest.

        Clang 15 fails on some designators that change a subobject which it has already zero-filled.
        """
        failed_variables = []
        variables_by_line = {variable.declarator.name_index + 1: variable for variable in variables}
        while True:
            source = format_source(self._analysis, (), failed_variables)
            try:
                return _compile_data_symbols(source, options), failed_variables
            except ClangError as error:
                if not (match := re.search(r":(\d+):\d+: error: cannot compile this static", str(error))):
                    raise
                failed_variables.append(variables_by_line.pop(int(match[1])))


def _find_vector_padding(value, offset):
    """Yield the byte range of the undefined fourth component of each 3-component vector in `value` at
    `offset`.
    """
    if isinstance(value, AggregateValue):
        for indices, subobject in value.subobjects:
            for index in indices:
                yield from _find_vector_padding(
                    subobject, offset + types.get_subobject_offset(value.type, index)
                )
    elif value and value.type.width == 3:
        yield offset + 3 * value.type.element.size, offset + value.type.size


def _find_constant_value(node):
    """Return the value of the first `ConstantExpr` under `node`."""
    while node.kind != "value":
        node = node.children[0]
    return int(node.text.split()[-1])
