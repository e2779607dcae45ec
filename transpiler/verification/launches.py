"""Describes a kernel launch as plain data: its sizes, its arguments and the tolerance of its results."""

from dataclasses import dataclass, replace
from math import prod

import msgspec

from .model import ModelImage as Image
from .model import Sampler

__all__ = ["Argument", "Buffer", "Image", "Launch", "Local", "Outputs", "Sampler", "Tolerance", "Value"]

MAX_SIMULATED_WORK_ITEMS = 1 << 12
_MAX_SIMULATED_BYTES = 6 << 20


@dataclass(frozen=True)
class Value:
    data: bytes


@dataclass(frozen=True)
class Buffer:
    data: bytes
    """The initial contents. Empty contents stand for a null pointer."""


@dataclass(frozen=True)
class Local:
    size: int


Argument = Value | Buffer | Local | Image | Sampler
Outputs = dict[int, bytes]
"""What the writable buffers and images hold after a run, by argument index."""


@dataclass(frozen=True)
class Launch:
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    arguments: tuple[Argument, ...]
    offset: tuple[int, ...] | None = None

    @property
    def work_item_count(self) -> int:
        return prod(self.global_size)

    @property
    def memory_bytes(self) -> int:
        """The total size of the buffers and images."""
        return sum(len(argument.data) for argument in self.arguments if isinstance(argument, Buffer | Image))

    @property
    def is_large(self) -> bool:
        """Whether it is too slow to simulate, or too large for Oclgrind's race detector (dozens of bytes per
        byte).
        """
        return self.work_item_count > MAX_SIMULATED_WORK_ITEMS or self.memory_bytes > _MAX_SIMULATED_BYTES

    @property
    def padded_sizes(self) -> tuple[int, ...]:
        """Three each of global sizes, local sizes and offsets. A local size of 0 is left to the driver."""
        sizes = (*self.global_size, 1, 1, 1)[:3] + (*(self.local_size or (0,)), 1, 1)[:3]
        return sizes + (*(self.offset or ()), 0, 0, 0)[:3]

    @property
    def has_image_objects(self) -> bool:
        return any(isinstance(argument, Image | Sampler) for argument in self.arguments)

    @property
    def images(self) -> dict[int, Image]:
        return {
            index: argument for index, argument in enumerate(self.arguments) if isinstance(argument, Image)
        }

    def get_contents(self, index: int) -> bytes:
        """Return the initial contents of the buffer or image argument at `index`."""
        argument = self.arguments[index]
        assert isinstance(argument, Buffer | Image)
        return argument.data

    def append_argument(self, argument: Argument) -> "Launch":
        """Return a copy of this launch with `argument` after its own."""
        return replace(self, arguments=(*self.arguments, argument))


class Tolerance(msgspec.Struct, frozen=True):
    """The allowed error of a value, which is the sum of the amounts. Zero requires equal bits, except for
    NaNs.
    """

    absolute: float = 0
    relative: float = 0
    ulps: float = 0
    """Units in the last place of the type that is stored."""
    steps: int = 0
    """For normalized and half images: how many stored values it may be away."""
    origin: str = ""

    def __str__(self) -> str:
        amounts = (
            (self.absolute, "absolute"),
            (self.relative, "relative"),
            (self.ulps, "ulp"),
            (self.steps, "step of a normalized or half format"),
        )
        text = " + ".join(f"{amount:.2g} {unit}" for amount, unit in amounts if amount) or "exact"
        return f"{text} ({self.origin})" if self.origin else text
