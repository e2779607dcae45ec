"""The state that all parts of the type checker share: scopes, errors and implicit conversions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from ..diagnostics import Diagnostic, Severity, TranslationError
from ..syntax import limits, tree
from ..syntax.keywords import WIDE_EXTENSION, WIDE_VECTOR
from . import builtins, types
from .analysis import Analysis
from .packing import PackPragmas
from .symbols import Function, Symbol, Typedef
from .types import UNKNOWN, Pointer, Qualified, Scalar, Type, Vector

_ADDRESS_TYPES_32_BIT = {
    **dict.fromkeys(("size_t", "uintptr_t"), types.SIZE_T_32),
    **dict.fromkeys(("ptrdiff_t", "intptr_t"), types.PTRDIFF_T_32),
}


class CheckerContext(ABC):
    """The base of the type checker.

    Expressions, declarations and statements nest in each other, so each part calls the others through the
    abstract methods.
    """

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.errors: list[Diagnostic] = []
        self.function: Function | None = None
        self.visible_symbols: dict[str, Symbol] = dict(builtins.get_predeclared_symbols())
        """The symbols in scope, by name. A tag has the key "struct name" or "enum name"."""
        self.has_32_bit_addresses = analysis.unit.address_bits == 32
        for name, scalar in _ADDRESS_TYPES_32_BIT.items() if self.has_32_bit_addresses else ():
            self.visible_symbols[name] = Typedef(name, Qualified(scalar))
            self.visible_symbols[f"atomic_{name}"] = Typedef(
                name, Qualified(types.Atomic(types.get_fixed_width_type(scalar)))
            )
        if analysis.unit.has_extension_pragma(WIDE_EXTENSION):
            self.visible_symbols[WIDE_VECTOR] = Typedef(
                WIDE_VECTOR, Qualified(types.get_vector_type(types.FLOAT, 32))
            )
        self.overload_sets: dict[str, list[Function]] = {}
        self.packing = PackPragmas(analysis.unit.pragmas)
        self._shadowed_symbols: list[dict[str, Symbol | None]] = [{}]
        """For each open scope, the previous symbol (or None) of each name that the scope declares."""

    @abstractmethod
    def check_expression(self, node: tree.Expression) -> Type:
        """Check `node`, and record and return its type without array decay."""

    @abstractmethod
    def check_operand(self, node: tree.Expression) -> Type:
        """Check `node`, whose value is used, and return its type after array decay."""

    @abstractmethod
    def resolve_type_name(self, node: tree.TypeName) -> Qualified:
        """Return the qualified type that `node` denotes."""

    @abstractmethod
    def check_initialization(self, type_: Type, initializer: tree.Expression) -> Type:
        """Check `initializer` for an object of `type_`, and return `type_` with any missing array length
        deduced.
        """

    @abstractmethod
    def check_statement(self, node: tree.Statement) -> None:
        """Check the statement or declaration `node`."""

    @contextmanager
    def enter_scope(self) -> Iterator[None]:
        """Open a block scope, and restore the symbols that it shadowed on exit."""
        self._shadowed_symbols.append({})
        yield
        for name, symbol in self._shadowed_symbols.pop().items():
            if symbol is None:
                del self.visible_symbols[name]
            else:
                self.visible_symbols[name] = symbol

    def bind_symbol(self, name: str, symbol: Symbol) -> None:
        """Declare `name` as `symbol` in the innermost scope."""
        self._shadowed_symbols[-1].setdefault(name, self.visible_symbols.get(name))
        self.visible_symbols[name] = symbol

    def find_in_current_scope(self, name: str) -> Symbol | None:
        """Return the symbol of `name` if the innermost scope declares it."""
        return self.visible_symbols[name] if name in self._shadowed_symbols[-1] else None

    def report_error(self, position: tree.Node | int, code: str, message: str, hint: str = "") -> Type:
        """Record an error at `position` (a node or token index). Return `UNKNOWN`, which suppresses follow-up
        errors.
        """
        self.errors.append(self.analysis.create_diagnostic(position, Severity.ERROR, code, message, hint))
        if len(self.errors) >= limits.MAX_ERRORS:
            raise TranslationError(self.errors)
        return UNKNOWN

    def convert_implicitly(self, node: tree.Expression, source: Type, target: Type) -> None:
        """Record the conversion of `node` from `source` to `target` as by assignment, or report that it is
        invalid.

        Any pointer converts to any other, because some compilers allow it.
        """
        if source is target or source is UNKNOWN or target is UNKNOWN:
            return
        if type(source) is Scalar and isinstance(target, types.ARITHMETIC_TYPES):
            self.analysis.conversions[node] = target
        elif isinstance(source, Pointer) and isinstance(target, Pointer):
            self.convert_pointer(node, source, target)
        elif not _is_assignable(source, target):
            is_vector_to_number = isinstance(source, Vector) and isinstance(target, (Scalar, Vector))
            same_width = is_vector_to_number and getattr(source, "width", 0) == getattr(target, "width", 1)
            hint = f"use convert_{target}()" if same_width else "check the declaration, or pick components"
            self.report_error(node, "type-mismatch", f"'{source}' does not convert to '{target}'", hint)

    def convert_pointer(self, node: tree.Expression, source: Pointer, target: Pointer) -> None:
        """Record the conversion of `node` from `source` to `target` if it changes a non-null pointer's
        address space.
        """
        spaces = {source.space or types.Space.PRIVATE, target.space or types.Space.PRIVATE}
        if len(spaces) > 1 and self.analysis.evaluate_scalar(node) != 0:
            self.analysis.address_space_conversions[node] = target

    def check_condition(self, node: tree.Expression, type_: Type) -> None:
        """Check that `node`, of `type_`, is a valid condition, and record a floating-point value's conversion
        to `bool`.
        """
        if isinstance(type_, Scalar):
            if type_.is_float:
                self.analysis.conversions[node] = types.BOOL
        elif not isinstance(type_, Pointer) and type_ is not UNKNOWN:
            hint = "use any() or all()" if isinstance(type_, Vector) else "compare it with something"
            self.report_error(node, "type-mismatch", f"a condition must be a scalar, not '{type_}'", hint)

    def check_integer_constant(self, node: tree.Expression, description: str) -> int | None:
        """Return the value of `node`, or report that `description` must be an integer constant and return
        None.
        """
        type_ = self.check_expression(node)
        value = self.analysis.evaluate_scalar(node)
        if not isinstance(value, int) and type_ is not UNKNOWN:
            self.report_error(
                node,
                "not-constant",
                f"{description} must be an integer constant",
                "use a macro or a -D option",
            )
        return value if isinstance(value, int) else None


def _is_assignable(source: Type, target: Type) -> bool:
    """Return whether `source` converts to `target`, other than by a scalar or pointer-to-pointer
    conversion.
    """
    if isinstance(source, types.Image) and isinstance(target, types.Image):
        return source == target
    if isinstance(target, types.Atomic):
        return isinstance(source, (Scalar, types.Atomic))
    if isinstance(source, Pointer):
        return types.is_integer(target)
    accepts_integer = isinstance(target, (Pointer, types.Opaque)) and target is not types.VOID
    return source == target or (accepts_integer and types.is_integer(source))
