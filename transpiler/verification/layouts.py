"""Describes the scalar fields of a value or buffer element. Padding is neither filled nor compared."""

from typing import Any

import msgspec
import numpy as np

from .model.formats import Array

SCALAR_DTYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "<i2",
    "ushort": "<u2",
    "int": "<i4",
    "uint": "<u4",
    "long": "<i8",
    "ulong": "<u8",
    "half": "<f2",
    "float": "<f4",
    "double": "<f8",
}


class Field(msgspec.Struct, frozen=True):
    """A number, or an array of them."""

    name: str
    """The member access path, such as `.size.x`. It is empty for a scalar type."""
    scalar: str
    offset: int = 0
    count: int = 1

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(SCALAR_DTYPES[self.scalar])

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"


class Layout(msgspec.Struct, frozen=True):
    size: int
    fields: tuple[Field, ...]

    def view_field(self, data: bytes | bytearray, field: Field) -> Array:
        """Return `field` of every element of `data`, one row per element. The view is writable if
        `data` is.
        """
        if len(data) < self.size:
            return np.zeros((0, field.count), field.dtype)
        shape = (len(data) // self.size, field.count)
        return np.ndarray(shape, field.dtype, data, field.offset, (self.size, field.dtype.itemsize))


def get_component_names(width: int) -> list[str]:
    """Return the accessors of the components of a vector of `width`, such as `.x` or `.s0`."""
    if width == 1:
        return [""]
    return [f".{'xyzw'[index]}" if width <= 4 else f".s{index:x}" for index in range(width)]
