"""Instruments the original to record coverage, stop endless loops and check image coordinates."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ...analysis.alias_sets import find_alias_sets
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin, Function, Variable
from ...support.templating import render_template
from ...syntax import tree
from ..inference.calls import get_pixel_suffix
from ..model import count_sampled_axes
from . import trace
from .conversions import ConversionRange, find_assignment_range, find_conversion_ranges
from .printing import Change, TokenPrinter

_SIZE_QUERIES = ("get_image_width", "get_image_height", "get_image_depth")


@dataclass(frozen=True)
class Region:
    """A coverage region: code that runs together, and the index of its word in the trace buffer."""

    mark: int
    start: tree.Node
    last: int


class Tracer:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._printer = TokenPrinter(analysis.unit)
        self._coordinate_types: set[str] = set()
        self._mixed_type_accesses = _find_mixed_type_accesses(analysis)
        self._ranges = find_conversion_ranges(analysis)
        self._converted_types: set[types.Arithmetic] = set()
        self.trace_size = trace.FIRST_MARK
        self.regions: list[Region] = []
        """The coverage regions, outer ones first."""
        self.sites: dict[tree.Call, int] = {}
        for function in analysis.functions:
            if function.definition:
                self._instrument_function(function, function.definition)

    def render_source(self, changes: Iterable[Change]) -> str:
        """Return the traced original, with `changes` applied."""
        for change in changes:
            self._printer.replace_tokens(change.left + 1, change.right - 1, f"{change.text} ")
        prelude = render_template(
            "device/verification/trace.cl.j2",
            trace=trace,
            types=sorted(self._coordinate_types),
            checks_formats=bool(self._mixed_type_accesses),
            converted=sorted(self._converted_types, key=str),
        )
        return prelude + self._printer.render_text()

    def _add_region(self, start: tree.Node, last: int) -> int:
        """Register a region from `start` to the token `last`, and return its mark."""
        self.regions.append(Region(self.trace_size, start, last))
        self.trace_size += 1
        return self.trace_size - 1

    def _instrument_function(self, function: Function, definition: tree.FunctionDefinition) -> None:
        for prototype in function.prototypes:
            listed = prototype.parameter_list
            if not listed.parameters:
                self._printer.replace_tokens(listed.first + 1, listed.last - 1)
            parameter = ", " * bool(listed.parameters) + "__global uint *clport_trace"
            self._printer.wrap_tokens(listed.last, listed.last, parameter)
        body = definition.body
        self._printer.wrap_tokens(
            body.first + 1, body.last, f"CLPORT_MARK_REGION({self._add_region(body, body.last)}); "
        )
        stack: list[tree.Node] = [body]
        while stack:
            node = stack.pop()
            if isinstance(node, tree.Statement):
                self._instrument_statement(node)
            elif isinstance(node, tree.Expression):
                self._instrument_expression(node)
            if not isinstance(
                node, tree.TypeTraitExpression | tree.Specifiers | tree.Declarator | tree.TypeName
            ):
                stack += reversed(node.get_children())

    def _instrument_statement(self, node: tree.Statement) -> None:
        parent = self._analysis.get_parent(node)
        if isinstance(parent, tree.If):
            self._printer.wrap_tokens(
                node.first, node.last, f"{{ CLPORT_MARK_REGION({self._add_region(node, node.last)}); ", " }"
            )
        elif isinstance(parent, tree.For | tree.While | tree.DoWhile) and node is parent.body:
            self._printer.wrap_tokens(
                node.first, node.last, f"{{ CLPORT_LOOP({self._add_region(node, node.last)}) ", " }"
            )
        elif isinstance(parent, tree.Switch):
            self._printer.wrap_tokens(node.first, node.last, "{ ", " }")
        elif self._follows_jump(node, parent) and not isinstance(node, tree.Case | tree.Labeled):
            self._printer.wrap_tokens(
                node.first,
                node.last,
                f"CLPORT_MARK_REGION({self._add_region(node, self._find_block_end(node))}); ",
            )
        if isinstance(node, tree.Declaration) and isinstance(parent, tree.Block):
            fills = [
                f" CLPORT_FILL_{variable.space.upper()}({variable.name});"
                for variable in self._find_uninitialized_variables(node)
            ]
            self._printer.wrap_tokens(node.first, node.last, "", "".join(fills))

    def _follows_jump(self, node: tree.Statement, parent: tree.Node | None) -> bool:
        """Return whether `node` follows a label or a statement that may jump, and so starts a region."""
        if isinstance(parent, tree.Case | tree.Labeled):
            return True
        if not isinstance(parent, tree.Block) or node is parent.items[0]:
            return False
        previous = parent.items[parent.items.index(node) - 1]
        return any(isinstance(item, tree.Return | tree.Jump) for item in previous.walk())

    def _find_block_end(self, node: tree.Node) -> int:
        ancestors = (
            item
            for item in self._analysis.iter_ancestors(node)
            if not isinstance(item, tree.Case | tree.Labeled)
        )
        return next(ancestors).last

    def _find_uninitialized_variables(self, node: tree.Declaration) -> Iterator[Variable]:
        for item in node.declarators:
            variable = self._analysis.symbols.get(item.declarator)
            if not isinstance(variable, Variable) or item.initializer or variable.storage:
                continue
            numeric = isinstance(variable.type, types.Scalar | types.Vector | types.Array | types.Record)
            if (
                numeric
                and variable.space in (types.Space.PRIVATE, types.Space.LOCAL)
                and variable.type is not types.BOOL
            ):
                yield variable

    def _instrument_expression(self, node: tree.Expression) -> None:
        if bounds := self._ranges.get(node):
            self._printer.wrap_tokens(node.first, node.last, *self._format_range_check(bounds))
        if divisor := self._find_float_divisor(node):
            self._printer.wrap_tokens(divisor.first, divisor.last, "((", ") * CLPORT_DIVISOR_FACTOR)")
        if isinstance(node, tree.Call):
            self._instrument_call(node)
        elif isinstance(node, tree.Assignment):
            self._instrument_assignment(node)
        elif isinstance(node, tree.Conditional) and node.then and self._is_runtime_branch(node.condition):
            marks = [self._add_region(branch, branch.last) for branch in (node.then, node.otherwise)]
            closing = f") ? CLPORT_MARK_REGION({marks[0]}) : !CLPORT_MARK_REGION({marks[1]}))"
            self._printer.wrap_tokens(node.condition.first, node.condition.last, "(!!(", closing)
        elif (
            isinstance(node, tree.Binary) and node.operator in ("&&", "||") and self._is_runtime_branch(node)
        ):
            mark = self._add_region(node.right, node.right.last)
            self._printer.wrap_tokens(
                node.right.first, node.right.last, f"(CLPORT_MARK_REGION({mark}), ", ")"
            )

    def _find_float_divisor(self, node: tree.Expression) -> tree.Expression | None:
        """Return the divisor if `node` divides floats by a run-time value. A constant must stay a
        constant.
        """
        if not isinstance(node, tree.Binary | tree.Assignment) or node.operator not in ("/", "/="):
            return None
        divisor = node.right if isinstance(node, tree.Binary) else node.value
        names = (self._analysis.get_variable(item) for item in divisor.walk() if isinstance(item, tree.Name))
        varies = any(item and item.space is not types.Space.CONSTANT for item in names)
        is_float = types.get_element_type(self._analysis.operation_types.get(node, types.VOID)) is types.FLOAT
        return divisor if is_float and varies and self._analysis.evaluate_scalar(divisor) is None else None

    def _format_range_check(self, bounds: ConversionRange) -> tuple[str, str]:
        """Return the text to put before and after a value that is converted to an integer."""
        self._converted_types.add(bounds.source)
        suffix = "" if bounds.source.element is types.DOUBLE else "f"
        closing = f"), {bounds.low!r}{suffix}, {bounds.high!r}{suffix}, clport_trace)"
        return f"clport_in_range_{bounds.source}((", closing

    def _instrument_assignment(self, node: tree.Assignment) -> None:
        bounds = find_assignment_range(self._analysis, node)
        if bounds and not self._analysis.has_side_effects(node.target):
            opening, closing = self._format_range_check(bounds)
            operator, target = node.target.last + 1, self._analysis.get_text(node.target)
            self._printer.replace_tokens(
                operator, operator, f"= {opening}{target} {node.operator.removesuffix('=')} ("
            )
            self._printer.wrap_tokens(operator, node.last, "", f"){closing}")

    def _is_runtime_branch(self, condition: tree.Expression) -> bool:
        """Return whether `condition` branches at run time. A vector selects, and a constant must stay a
        constant.
        """
        is_vector = isinstance(self._analysis.types.get(condition), types.Vector)
        return not is_vector and self._analysis.evaluate_scalar(condition) is None

    def _instrument_call(self, node: tree.Call) -> None:
        """Pass the trace buffer to a user function, or check the coordinate and format of an image access."""
        callee = self._analysis.callees.get(node)
        if isinstance(callee, Function) and callee.definition:
            self._printer.wrap_tokens(node.last, node.last, ", " * bool(node.arguments) + "clport_trace")
        elif isinstance(callee, Builtin) and callee.group in ("image-read", "image-write"):
            image, type_ = node.arguments[0], self._analysis.types[node.arguments[0]]
            if not isinstance(type_, types.Image) or not self._analysis.get_variable(image):
                return
            sampled = types.SAMPLER in callee.type.parameters
            queries = [
                *_SIZE_QUERIES[: count_sampled_axes(type_.shape)],
                *["get_image_array_size"] * ("array" in type_.shape and not sampled),
            ]
            sizes = [
                *(f"(int){query}({self._analysis.get_text(image)})" for query in queries),
                "0",
                "0",
                "0",
            ][:4]
            coordinate, coordinate_type = (
                node.arguments[1 + sampled],
                str(callee.type.parameters[1 + sampled]),
            )
            self._coordinate_types.add(coordinate_type)
            self.sites[node] = self.trace_size
            self.trace_size += 2
            if node in self._mixed_type_accesses:
                self._guard_by_format(node, callee)
            if callee.name == "read_imagef" and coordinate_type.startswith("float"):
                point = self._format_as_float4(coordinate, coordinate_type)
                color_offset = f"clport_get_color_offset({point}, clport_trace, {self.sites[node]})"
                self._printer.wrap_tokens(node.first, node.last, "(", f" + {color_offset})")
            closing = f", (int4)({', '.join(sizes)}), clport_trace, {self.sites[node]})"
            self._printer.wrap_tokens(
                coordinate.first, coordinate.last, f"clport_at_{coordinate_type}(", closing
            )

    def _format_as_float4(self, coordinate: tree.Expression, coordinate_type: str) -> str:
        """Return `coordinate` as a float4 expression, or zero if it cannot be evaluated twice."""
        if self._analysis.has_side_effects(coordinate):
            return "0.0f"
        padding = ", 0.0f" * (4 - int(coordinate_type.removeprefix("float") or 1))
        return f"(float4)(({coordinate_type})(({self._analysis.get_text(coordinate)})){padding})"

    def _guard_by_format(self, node: tree.Call, callee: Builtin) -> None:
        """Skip the call `node` at run time if it does not match its image's format, where Oclgrind would
        abort.
        """
        query = f"get_image_channel_data_type({self._analysis.get_text(node.arguments[0])})"
        required_kind = trace.FORMAT_MISMATCH[get_pixel_suffix(callee)]
        check = f"clport_check_format({query}, {required_kind}, clport_trace, {self.sites[node]})"
        self._printer.wrap_tokens(node.first, node.last, f"({check} ? ", f" : ({callee.type.result})0)")


def _find_mixed_type_accesses(analysis: Analysis) -> set[tree.Call]:
    """Return the reads and writes of images that are accessed with several pixel types."""
    calls: set[tree.Call] = set()
    for flow in {
        flow for image, flow in find_alias_sets(analysis).items() if isinstance(image.type, types.Image)
    }:
        accesses = [item for item in flow.operations if item.builtin.group in ("image-read", "image-write")]
        if len({get_pixel_suffix(item.builtin) for item in accesses}) > 1:
            calls.update(item.call for item in accesses)
    return calls
