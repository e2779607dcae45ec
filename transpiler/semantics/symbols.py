"""The symbols that names denote. Symbols compare by identity."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..syntax import tree
from .types import Qualified, Signature, Space, Type


@dataclass(slots=True, eq=False)
class Variable:
    name: str
    type: Type
    """The variable's type. A parameter declared as an array has a pointer type."""
    space: Space
    """The address space of the variable, which is never `UNSPECIFIED`."""
    declared_space: Space
    """The address space as written in the declaration."""
    const: bool
    volatile: bool
    storage: str
    """The storage class: "static", "extern" or ""."""
    declaration: tree.Declaration | tree.Parameter
    declarator: tree.Declarator | None
    initializer: tree.Expression | None = None
    function: Function | None = field(default=None, repr=False)
    """The function that declares the variable, or None at program scope."""
    alignment: int = 1
    """The value of the variable's own `aligned`, or else the alignment of its type."""
    typedef_alignment: int = 0
    """The alignment that a typedef gives the variable's type, or 0."""
    uses: list[tree.Name] = field(default_factory=list, repr=False)

    @property
    def is_parameter(self) -> bool:
        return isinstance(self.declaration, tree.Parameter)


@dataclass(frozen=True, slots=True, eq=False)
class Prototype:
    """One declaration of a function, which may be its definition."""

    node: tree.Declaration | tree.FunctionDefinition
    declarator: tree.Declarator
    parameter_list: tree.ParameterList
    parameters: tuple[Variable, ...]


@dataclass(slots=True, eq=False)
class Function:
    name: str
    type: Signature
    is_kernel: bool = False
    is_overloadable: bool = False
    group_size: tuple[int, ...] | None = None
    prototypes: list[Prototype] = field(default_factory=list, repr=False)
    definition: tree.FunctionDefinition | None = None
    parameters: tuple[Variable, ...] = field(default=(), repr=False)
    """The parameters of the definition or, without a definition, of the first prototype."""
    calls: list[tree.Call] = field(default_factory=list, repr=False)
    """The calls in the function's body, including calls of built-ins."""
    call_sites: list[tree.Call] = field(default_factory=list, repr=False)
    """The calls of this function."""


@dataclass(frozen=True, slots=True, eq=False)
class Typedef:
    name: str
    qualified: Qualified
    declaration: tree.Declaration | None = None
    """The declaration, or None for a built-in type such as `float4`."""
    alignment: int = 0
    """The alignment that replaces that of the type, or 0."""


@dataclass(frozen=True, slots=True, eq=False)
class Constant:
    """An enumerator, or one of the language's constants such as `M_PI` and `CLK_FILTER_LINEAR`."""

    name: str
    type: Type
    value: int | float
    enumerator: tree.Enumerator | None = None


@dataclass(frozen=True, slots=True)
class Builtin:
    """One overload of a built-in function."""

    name: str
    group: str
    """The heading of the function in builtins.txt, or "vendor" if it is not listed."""
    type: Signature
    """Pointer parameters take any address space, and image parameters any access."""
    is_ambiguous: bool = False
    """True if no overload is best, so that Clang rejects the call. This overload then follows the usual
    arithmetic conversions.
    """
    extension: str = ""
    """The extension that provides the overload, if builtins.txt names one."""


Symbol = Variable | Function | Typedef | Constant
