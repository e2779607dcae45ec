"""Decodes sampler values, and finds the modes that a target lacks or the specification leaves undefined."""

from dataclasses import dataclass

from ...semantics.symbols import Builtin
from ...semantics.types import get_element_type
from ...syntax.standard_macros import SAMPLER_MACROS
from ...targets.features import Feature
from ...targets.target import Target

_MODE_BITS = {name: int(numeral.value) for name, numeral in SAMPLER_MACROS.items()}
_ADDRESSING_NAMES = {bits: name for name, bits in _MODE_BITS.items() if name.startswith("CLK_ADDRESS")}
_ADDRESSING_MASK = 0xE


@dataclass(frozen=True, slots=True)
class SamplerModes:
    """The modes of a sampler, encoded in `bits` with the front end's values of the `CLK_` constants."""

    bits: int

    @property
    def is_normalized(self) -> bool:
        return bool(self.bits & _MODE_BITS["CLK_NORMALIZED_COORDS_TRUE"])

    @property
    def is_linear(self) -> bool:
        return bool(self.bits & _MODE_BITS["CLK_FILTER_LINEAR"])

    @property
    def has_filter(self) -> bool:
        """Whether `bits` specifies a filter mode."""
        return self.is_linear or bool(self.bits & _MODE_BITS["CLK_FILTER_NEAREST"])

    @property
    def addressing(self) -> str:
        """The name of the `CLK_ADDRESS_` constant."""
        return _ADDRESSING_NAMES.get(self.bits & _ADDRESSING_MASK, "CLK_ADDRESS_CLAMP_TO_EDGE")

    @property
    def variable_name(self) -> str:
        """The name for a generated sampler variable with these modes."""
        name_parts = ["normalized"] * self.is_normalized + [
            self.addressing.removeprefix("CLK_ADDRESS_").lower()
        ]
        return "_".join(["clport", *name_parts, "linear" if self.is_linear else "nearest"])

    def __str__(self) -> str:
        coordinates = "CLK_NORMALIZED_COORDS_TRUE" if self.is_normalized else "CLK_NORMALIZED_COORDS_FALSE"
        return f"{coordinates} | {self.addressing} | CLK_FILTER_{'LINEAR' if self.is_linear else 'NEAREST'}"


@dataclass(frozen=True, slots=True)
class UndefinedRead:
    """A kind of read that the specification leaves undefined, with its warning and the meaning that clport
    gives it.
    """

    code: str
    message: str
    meaning: str
    hint: str


_NORMALIZED_INTEGERS = UndefinedRead(
    "normalized-integer-coordinates",
    "integer coordinates with a normalized sampler are undefined",
    "they count pixels",
    "use CLK_NORMALIZED_COORDS_FALSE, or float coordinates from 0 to 1",
)
_LINEAR_PIXELS = UndefinedRead(
    "linear-filter-on-integers",
    "a linear filter on integer pixels is undefined",
    "the nearest pixel is read",
    "use CLK_FILTER_NEAREST, or a normalized format with read_imagef",
)
_LINEAR_COORDINATES = UndefinedRead(
    "linear-filter-on-integers",
    "a linear filter at integer coordinates is undefined",
    "that one pixel is read",
    "use CLK_FILTER_NEAREST, or float coordinates",
)
_REPEATED_PIXELS = UndefinedRead(
    "repeat-without-normalized",
    "a repeating sampler without normalized coordinates is undefined",
    "it repeats the image's pixels",
    "use CLK_NORMALIZED_COORDS_TRUE and divide the coordinates by the image's size",
)


def has_integer_coordinates(read: Builtin) -> bool:
    """Return whether the built-in `read`, which takes a sampler, has integer coordinates."""
    element_type = get_element_type(read.type.parameters[2])
    return not (element_type and element_type.is_float)


def find_undefined_read(modes: SamplerModes, read: Builtin) -> UndefinedRead | None:
    """Return why the specification leaves `read` with a sampler of `modes` undefined, or None if it is
    defined.
    """
    if modes.is_normalized and has_integer_coordinates(read):
        return _NORMALIZED_INTEGERS
    if modes.is_linear and read.name in ("read_imagei", "read_imageui"):
        return _LINEAR_PIXELS
    if modes.is_linear and has_integer_coordinates(read):
        return _LINEAR_COORDINATES
    if not modes.is_normalized and modes.addressing.endswith("REPEAT"):
        return _REPEATED_PIXELS
    return None


def find_missing_feature(modes: SamplerModes | None, target: Target) -> Feature | None:
    """Return a feature that a sampler of `modes` requires and `target` lacks, or None.

    If `modes` is None, the sampler is unknown and may require any of them.
    """
    requirements = {
        Feature.IMAGES: True,
        Feature.NORMALIZED_SAMPLERS: modes is None or modes.is_normalized,
        Feature.LINEAR_FILTER: modes is None or modes.is_linear,
    }
    return next(
        (feature for feature, is_required in requirements.items() if is_required and target.lacks(feature)),
        None,
    )
