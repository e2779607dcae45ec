"""Holds the state of the abstract interpretation of one kernel."""

from collections import defaultdict
from collections.abc import Mapping

from ...semantics import types
from ...semantics.analysis import Analysis
from ...syntax import tree
from ..layouts import get_component_names
from ..model import Sampler
from ..reference.printing import get_presumed_line
from . import values
from .hints import HintCollector
from .usage import ANY_ELEMENT, ImageUse, InputSymbol, Role
from .values import AbstractValue, join_values


class InferenceState:
    def __init__(self, analysis: Analysis, samplers: Mapping[tree.Call, Sampler]) -> None:
        self._analysis = analysis
        self.samplers = samplers
        """The samplers that the reference uses in place of the author's."""
        self.hints = HintCollector()
        self.usage = self.hints.usage
        self.control_dependencies: frozenset[InputSymbol] = frozenset()
        """The inputs that decide whether the current code runs."""
        self.reached: set[tree.Node] = set()
        self.sites: defaultdict[tree.Call, ImageUse] = defaultdict(ImageUse)
        self.cast_types: dict[int, types.Type] = {}
        """By parameter index, the element type that the kernel casts a buffer to."""

    def get_location(self, node: tree.Node) -> str:
        """Return the `file:line` of `node`."""
        file, line = get_presumed_line(self._analysis.unit, self._analysis.unit.tokens[node.first])
        return f"{file}:{line}"

    def mark_reached(self, node: tree.Node) -> None:
        self.reached.add(node)
        self.usage.influences[self.get_location(node)] |= self.control_dependencies

    def load_value(self, address: AbstractValue, type_: types.Type) -> AbstractValue:
        """Return the value of `type_` at `address` in the host's data."""
        if not isinstance(type_, types.Scalar | types.Vector):
            return AbstractValue(targets=address.targets)
        lanes = []
        for name in get_component_names(type_.width):
            symbols = [symbol._replace(field=symbol.field + name) for symbol in sorted(address.targets)]
            lanes.append(join_values(*map(values.create_atom, symbols)))
            self.hints.add_role(Role.NONE, lanes[-1])
        return values.create_vector(lanes)

    def record_local_array_index(self, address: AbstractValue) -> None:
        """Record whether `address` indexes a local array by the global ID, which a large launch would
        overflow.
        """
        if address.axes and address.sources >= values.LOCAL_ARRAY.sources:
            self.usage.may_overflow_local_array = True
            self.hints.record_linear_index(address)

    def record_access(self, node: tree.Node, address: AbstractValue) -> None:
        """Record that `node` accesses `address`."""
        self.record_local_array_index(address)
        if address.targets:
            self.hints.record_linear_index(address)
            location = self.get_location(node)
            self.usage.influences[location].update(address.symbols)
            self.usage.accesses[location].update(symbol.parameter for symbol in address.targets)
            self.usage.indexed_buffers.update(
                symbol.parameter for symbol in address.targets if symbol.element == ANY_ELEMENT
            )
