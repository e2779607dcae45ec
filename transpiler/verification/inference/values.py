"""Defines abstract values, which track the work-item IDs and inputs that an expression depends on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

from .usage import ANY_ELEMENT, InputSymbol

_MAX_TERMS = 24
_MAX_ELEMENTS = 1 << 16


@dataclass(frozen=True)
class Counter:
    """Something that counts up from 0, or the size that it counts up to."""

    kind: str
    """global, group, local, loop or size; or array, as a source of whatever comes from a local array."""
    axis: int = 0


Atom = Counter | InputSymbol


class Term(NamedTuple):
    """A product, without its constant factor but for the sign."""

    atoms: frozenset[Atom]
    sign: int = 1

    @property
    def symbols(self) -> list[InputSymbol]:
        return sorted(atom for atom in self.atoms if isinstance(atom, InputSymbol))

    @property
    def counters(self) -> list[Counter]:
        return [atom for atom in self.atoms if isinstance(atom, Counter) and atom.kind != "size"]


@dataclass(frozen=True)
class AbstractValue:
    terms: frozenset[Term] = frozenset()
    """It is a sum of some of these, as far as it is a polynomial. For a pointer, this is its offset."""
    sources: frozenset[Atom] = frozenset()
    """All that it depends on in any way."""
    constant: float | None = None
    lanes: tuple["AbstractValue", ...] = ()
    """The components of a vector, where they are known apart."""
    targets: frozenset[InputSymbol] = frozenset()
    """What a pointer, a struct or an array refers to in the host's data; or an image or sampler parameter."""
    samplers: frozenset[int] = frozenset()

    @property
    def symbols(self) -> list[InputSymbol]:
        return sorted(atom for atom in self.sources if isinstance(atom, InputSymbol))

    @property
    def axes(self) -> frozenset[int]:
        """The axes along which the value grows with the global or group ID."""
        counters = (counter for term in self.terms for counter in term.counters)
        return frozenset(counter.axis for counter in counters if counter.kind in ("global", "group"))

    def get_lane(self, index: int) -> "AbstractValue":
        return self.lanes[index] if index < len(self.lanes) else replace(self, lanes=())

    def split_lanes(self) -> tuple["AbstractValue", ...]:
        return self.lanes or (self,)


UNKNOWN = AbstractValue()
LOCAL_ARRAY = AbstractValue(sources=frozenset([Counter("array")]))


def create_atom(source: Atom) -> AbstractValue:
    return AbstractValue(frozenset([Term(frozenset([source]))]), frozenset([source]))


def create_constant(value: float) -> AbstractValue:
    return AbstractValue(frozenset([Term(frozenset(), -1 if value < 0 else 1)]), constant=value)


def create_vector(lanes: Iterable[AbstractValue]) -> AbstractValue:
    lanes = tuple(lanes)
    return lanes[0] if len(lanes) == 1 else replace(join_values(*lanes), lanes=lanes)


def create_opaque(*operands: AbstractValue) -> AbstractValue:
    """Return the result of an operation that is not modelled, which keeps only the sources of `operands`."""
    return AbstractValue(sources=frozenset().union(*(operand.sources for operand in operands)))


def join_values(*values: AbstractValue) -> AbstractValue:
    """Return a value that may be any of `values`. As terms have no coefficients, that is also their sum."""
    return reduce(_join_pair, values, UNKNOWN)


def negate_value(value: AbstractValue) -> AbstractValue:
    terms = frozenset(Term(term.atoms, -term.sign) for term in value.terms)
    return replace(value, terms=terms, constant=None, lanes=tuple(map(negate_value, value.lanes)))


def multiply_values(left: AbstractValue, right: AbstractValue) -> AbstractValue:
    if width := max(len(left.lanes), len(right.lanes)):
        return create_vector(
            multiply_values(left.get_lane(index), right.get_lane(index)) for index in range(width)
        )
    one = [Term(frozenset())]
    terms = {Term(a.atoms | b.atoms, a.sign * b.sign) for a in left.terms or one for b in right.terms or one}
    return AbstractValue(frozenset(terms if len(terms) <= _MAX_TERMS else ()), left.sources | right.sources)


def offset_pointer(pointer: AbstractValue, offset: AbstractValue) -> AbstractValue:
    def offset_symbol(symbol: InputSymbol) -> InputSymbol:
        known = (
            offset.constant is not None
            and symbol.element >= 0
            and 0 <= symbol.element + offset.constant < _MAX_ELEMENTS
        )
        return symbol._replace(element=symbol.element + int(offset.constant or 0) if known else ANY_ELEMENT)

    return replace(join_values(pointer, offset), targets=frozenset(map(offset_symbol, pointer.targets)))


def _join_pair(left: AbstractValue, right: AbstractValue) -> AbstractValue:
    terms = left.terms | right.terms
    width = max(len(left.lanes), len(right.lanes))
    return AbstractValue(
        terms if len(terms) <= _MAX_TERMS else left.terms,
        left.sources | right.sources,
        None,
        tuple(_join_pair(left.get_lane(index), right.get_lane(index)) for index in range(width)),
        left.targets | right.targets,
        left.samplers | right.samplers,
    )
