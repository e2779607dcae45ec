"""Groups the image and sampler variables that may refer to the same object into alias sets."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self, override

from ..semantics.analysis import Analysis
from ..semantics.symbols import Builtin, Function, Variable
from ..semantics.types import SAMPLER, Image
from ..support.disjoint_set import DisjointSet
from ..syntax import tree
from .memoization import cached_analysis


class ImageOperation(NamedTuple):
    """A call of a built-in function that takes an image or a sampler."""

    call: tree.Call
    builtin: Builtin


@dataclass(eq=False)
class AliasSet(DisjointSet):
    """Variables that are passed or assigned to one another. They need one type, so they are lowered
    together.
    """

    variables: list[Variable]
    operations: list[ImageOperation] = field(default_factory=list)
    other_sources: list[tree.Expression] = field(default_factory=list)
    """The values that flow in from outside the set: constant samplers and integers."""

    @property
    @override
    def merge_priority(self) -> int:
        return len(self.variables)

    @override
    def absorb_data(self, other: Self) -> None:
        self.variables += other.variables
        self.other_sources += other.other_sources

    @property
    def has_only_parameters(self) -> bool:
        """Whether the object only passes from parameter to parameter, as OpenCL C requires of an image."""
        return not self.other_sources and all(variable.is_parameter for variable in self.variables)

    @property
    def kernel_parameters(self) -> list[Variable]:
        """The variables that are parameters of kernels, and so are set by the host."""
        return [
            variable
            for variable in self.variables
            if variable.function and variable.function.is_kernel and variable in variable.function.parameters
        ]


def find_alias_sets(analysis: Analysis) -> dict[Variable, AliasSet]:
    """Return the alias set of every image variable, and of every sampler variable that is not a constant."""
    alias_sets = {
        variable: AliasSet([variable])
        for variable in _find_handle_variables(analysis)
        if _needs_alias_set(analysis, variable)
    }
    if not alias_sets:
        return alias_sets
    for function in analysis.functions:
        for prototype in function.prototypes:
            for declared, defined in zip(prototype.parameters, function.parameters, strict=False):
                _merge_sets(alias_sets, declared, defined)
    for value, receiver in find_handle_assignments(analysis):
        if receiver in alias_sets and (source := analysis.get_variable(value)) in alias_sets:
            _merge_sets(alias_sets, receiver, source)
        elif receiver in alias_sets:
            alias_sets[receiver].find_root().other_sources.append(value)
    alias_sets = {variable: alias_set.find_root() for variable, alias_set in alias_sets.items()}
    for call, builtin in analysis.get_builtin_calls():
        for argument in call.arguments:
            if (variable := analysis.get_variable(argument)) and variable in alias_sets:
                alias_sets[variable].operations.append(ImageOperation(call, builtin))
    return alias_sets


@cached_analysis
def find_handle_assignments(analysis: Analysis) -> list[tuple[tree.Expression, Variable]]:
    """Return each image or sampler argument, initializer or assigned value, with the variable that receives
    it.
    """
    return list(_iter_handle_assignments(analysis))


def _iter_handle_assignments(analysis: Analysis) -> Iterator[tuple[tree.Expression, Variable]]:
    for call, callee in analysis.callees.items():
        if isinstance(callee, Function):
            pairs = zip(call.arguments, callee.parameters, strict=False)
            yield from ((value, parameter) for value, parameter in pairs if _is_handle(parameter))
    for variable in _find_handle_variables(analysis):
        if variable.initializer:
            yield variable.initializer, variable
        for use in variable.uses:
            parent = analysis.get_parent(use)
            if isinstance(parent, tree.Assignment) and parent.target is use:
                yield parent.value, variable


@cached_analysis
def _find_handle_variables(analysis: Analysis) -> list[Variable]:
    return [*filter(_is_handle, analysis.variables)]


def _is_handle(variable: Variable) -> bool:
    """Return whether `variable` is an image or a sampler."""
    return variable.type is SAMPLER or isinstance(variable.type, Image)


def _needs_alias_set(analysis: Analysis, variable: Variable) -> bool:
    """Return whether the handle `variable` is anything but a sampler with a constant initializer."""
    if variable.type is SAMPLER and variable.initializer:
        return analysis.evaluate_scalar(variable.initializer) is None
    return True


def _merge_sets(alias_sets: dict[Variable, AliasSet], first: Variable, second: Variable | None) -> None:
    if first in alias_sets and second in alias_sets:
        alias_sets[second].merge(alias_sets[first])
