"""Formats an operation through tagged pointers as a conditional with one branch for each address space."""

from collections.abc import Mapping

from ....rewrite.edits import Edits
from ....semantics import types
from ....semantics.symbols import Function
from ....semantics.types import Pointer, Record, Space, Type
from ....syntax import tree
from ...support.declarations import format_declaration
from ...support.names import NameGenerator
from .inference import ScopeConstraints
from .variables import TAGGED_POINTER, Binding, SpaceSet, substitute_spaces


class InstanceTypes:
    """The address spaces and lowered types of the expressions in one instance of a function."""

    def __init__(self, edits: Edits, scope: ScopeConstraints, binding: Binding) -> None:
        self._edits, self._analysis, self._scope, self._binding = edits, edits.analysis, scope, binding

    def get_spaces(self, node: tree.Expression) -> list[Space]:
        """Return the address space of each pointer in the value of `node`, from the outermost inwards."""
        return [
            variable.resolve_space(self._binding) for variable in self._scope.operand_variables.get(node, ())
        ]

    def get_reaching_spaces(self, pointer: tree.Expression) -> SpaceSet:
        """Return the address spaces that `pointer` may point to."""
        return self._scope.operand_variables[pointer][0].resolve_reaching_spaces(self._binding)

    def is_tagged(self, node: tree.Expression) -> bool:
        """Return whether the value of `node` is a tagged pointer."""
        return self.get_spaces(node)[:1] == [Space.GENERIC]

    def get_value_type(self, node: tree.Expression) -> Type:
        """Return the type that the value of `node` has after lowering."""
        return substitute_spaces(self._analysis.get_value_type(node), self.get_spaces(node))

    def get_named_type(self, pointer: tree.Expression, space: Space) -> Pointer:
        """Return the lowered type of `pointer` for the case that it points to `space`."""
        type_ = substitute_spaces(
            self._analysis.get_value_type(pointer), [space, *self.get_spaces(pointer)[1:]]
        )
        assert isinstance(type_, Pointer)
        return type_

    def format_stride(self, pointer: tree.Expression) -> str:
        """Return the signed size in bytes of the pointee of `pointer`."""
        pointee = self.get_named_type(pointer, Space.PRIVATE).target
        return (
            "1"
            if pointee is types.VOID
            else f"(ptrdiff_t)sizeof({format_declaration(self._edits, pointer, pointee)})"
        )

    def format_untagged(self, pointer: tree.Expression, text: str, space: Space) -> str:
        """Return the conversion of the tagged pointer `text` to the type that `pointer` has in `space`. It
        gives null for another tag.
        """
        return self._format_cast(pointer, space, f"clport_untag_{space}({text})")

    def format_selected(self, pointer: tree.Expression, name: str, space: Space) -> str:
        """Return the same conversion of the variable `name`, for a branch that has tested its tag.

        It contains no call, so later passes see that it has no side effects.
        """
        return self._format_cast(pointer, space, f"({name}.{space}_base + {name}.offset)")

    def _format_cast(self, pointer: tree.Expression, space: Space, operand: str) -> str:
        return f"(({format_declaration(self._edits, pointer, self.get_named_type(pointer, space))}){operand})"


class Dispatch:
    """One operation under construction. Its operands are evaluated once, into temporaries, before the
    branches.
    """

    def __init__(
        self, edits: Edits, function: Function, instance_types: InstanceTypes, names: NameGenerator
    ) -> None:
        self._edits, self._analysis, self._function = edits, edits.analysis, function
        self._types, self._names = instance_types, names
        self._assignments: list[str] = []

    def evaluate_operand(self, node: tree.Expression, type_: Type | None = None) -> str:
        """Return text that each branch can repeat for the value of `node`, which was converted to `type_`."""
        text, operand = self._edits.render_text(node), tree.strip_parentheses(node)
        type_ = type_ or self._types.get_value_type(node)
        is_constant = type_ is not TAGGED_POINTER and self._analysis.evaluate_scalar(node) is not None
        is_name = isinstance(operand, (tree.Name, tree.String)) and not self._analysis.has_side_effects(node)
        return text if is_constant or is_name else self.assign_temporary(node, type_, text)

    def assign_temporary(self, origin: tree.Node, type_: Type, text: str) -> str:
        """Declare a temporary of `type_` for `origin`, assign it `text`, and return its name."""
        if not all(map(self._is_visible_in_prologue, types.find_constituent_types(type_))):
            message = f"an access through a tagged pointer needs a temporary of type '{type_}'"
            hint = "use a type that is declared at program scope"
            self._edits.report_error(origin, "unsupported-construct", message, hint)
        name = self._names.generate_name("tagged" if type_ is TAGGED_POINTER else "operand")
        self._edits.add_prologue(self._function, f"{format_declaration(self._edits, origin, type_, name)};")
        self._assignments.append(f"{name} = {text}")
        return name

    def format_sequence(self, text: str) -> str:
        """Return the expression that assigns the temporaries and then evaluates `text`."""
        return f"({', '.join([*self._assignments, text])})"

    def _is_visible_in_prologue(self, type_: Type) -> bool:
        """Return whether `type_` can be named at the start of the function."""
        definition = self._analysis.find_record_definition(type_) if isinstance(type_, Record) else None
        return type_ is not types.UNKNOWN and not (
            definition and self._analysis.get_enclosing_function(definition)
        )


def format_branches(pointer: str, branches: Mapping[Space, str], result_type: Type) -> str:
    """Return the expression of `result_type` that selects one of `branches` by the tag of `pointer`."""
    *tested, (_, default) = branches.items()
    tests = "".join(f"{pointer}.space == CLPORT_{space.upper()}_SPACE ? {text} : " for space, text in tested)
    # The conditional operator promotes its operands, which would select other overloads.
    is_promoted = (
        isinstance(result_type, types.Scalar) and types.promote_integer(result_type) is not result_type
    )
    return f"({result_type})({tests}{default})" if is_promoted else f"({tests}{default})"
