"""Converts pixels between bytes and colors, by "Image Format Descriptor" and "Conversion Rules"."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


class _Order(NamedTuple):
    code: int
    stored: str
    """The colour component that each channel holds, in memory order. An x is ignored."""
    read: str
    """Where red, green, blue and alpha come from."""


class _Type(NamedTuple):
    code: int
    storage: str
    fields: tuple[tuple[int, int], ...] = ()
    """For a packed type, the lowest bit and the width of each channel."""


_ORDERS = {
    "R": _Order(0x10B0, "r", "r001"),
    "A": _Order(0x10B1, "a", "000a"),
    "RG": _Order(0x10B2, "rg", "rg01"),
    "RA": _Order(0x10B3, "ra", "r00a"),
    "RGB": _Order(0x10B4, "rgb", "rgb1"),
    "RGBA": _Order(0x10B5, "rgba", "rgba"),
    "BGRA": _Order(0x10B6, "bgra", "rgba"),
    "ARGB": _Order(0x10B7, "argb", "rgba"),
    "INTENSITY": _Order(0x10B8, "r", "rrrr"),
    "LUMINANCE": _Order(0x10B9, "r", "rrr1"),
    "Rx": _Order(0x10BA, "rx", "r001"),
    "RGx": _Order(0x10BB, "rgx", "rg01"),
    "RGBx": _Order(0x10BC, "rgbx", "rgb1"),
    "DEPTH": _Order(0x10BD, "r", "r001"),
    "sRGB": _Order(0x10BF, "rgb", "rgb1"),
    "sRGBx": _Order(0x10C0, "rgbx", "rgb1"),
    "sRGBA": _Order(0x10C1, "rgba", "rgba"),
    "sBGRA": _Order(0x10C2, "bgra", "rgba"),
    "ABGR": _Order(0x10C3, "abgr", "rgba"),
}
_TYPES = {
    "SNORM_INT8": _Type(0x10D0, "i1"),
    "SNORM_INT16": _Type(0x10D1, "<i2"),
    "UNORM_INT8": _Type(0x10D2, "u1"),
    "UNORM_INT16": _Type(0x10D3, "<u2"),
    "UNORM_SHORT_565": _Type(0x10D4, "<u2", ((11, 5), (5, 6), (0, 5))),
    "UNORM_SHORT_555": _Type(0x10D5, "<u2", ((10, 5), (5, 5), (0, 5))),
    "UNORM_INT_101010": _Type(0x10D6, "<u4", ((20, 10), (10, 10), (0, 10))),
    "SIGNED_INT8": _Type(0x10D7, "i1"),
    "SIGNED_INT16": _Type(0x10D8, "<i2"),
    "SIGNED_INT32": _Type(0x10D9, "<i4"),
    "UNSIGNED_INT8": _Type(0x10DA, "u1"),
    "UNSIGNED_INT16": _Type(0x10DB, "<u2"),
    "UNSIGNED_INT32": _Type(0x10DC, "<u4"),
    "HALF_FLOAT": _Type(0x10DD, "<f2"),
    "FLOAT": _Type(0x10DE, "<f4"),
    "UNORM_INT_101010_2": _Type(0x10E0, "<u4", ((22, 10), (12, 10), (2, 10), (0, 2))),
}
_OPAQUE_BORDER = {"R", "RG", "RGB", "sRGB", "LUMINANCE", "DEPTH"}


@dataclass(frozen=True)
class Format:
    """A channel order and a channel type, by the API's names less `CL_`."""

    order: str
    type: str

    @classmethod
    def parse(cls, text: str) -> "Format":
        order, _, type_ = text.partition("/")
        parsed = cls(order.removeprefix("CL_"), type_.removeprefix("CL_"))
        if parsed not in FORMATS:
            raise ValueError(f'"{text}" is not an image format such as "RGBA/UNORM_INT8" or "R/FLOAT"')
        return parsed

    def __str__(self) -> str:
        return f"{self.order}/{self.type}"

    @property
    def order_code(self) -> int:
        return _ORDERS[self.order].code

    @property
    def type_code(self) -> int:
        return _TYPES[self.type].code

    @property
    def storage(self) -> np.dtype[Any]:
        """The type of a channel in memory, or of a whole packed pixel."""
        return np.dtype(_TYPES[self.type].storage)

    @property
    def packed(self) -> bool:
        return bool(_TYPES[self.type].fields)

    @property
    def pixel_size(self) -> int:
        return self.storage.itemsize * (1 if self.packed else len(_ORDERS[self.order].stored))

    @property
    def suffix(self) -> str:
        """Which `read_image` and `write_image` go with it: f, i or ui."""
        return {"SIGNED": "i", "UNSIGNED": "ui"}.get(self.type.partition("_")[0], "f")

    @property
    def normalized(self) -> bool:
        return "NORM" in self.type

    @property
    def color_dtype(self) -> np.dtype[Any]:
        return np.dtype({"f": "f4", "i": "i4", "ui": "u4"}[self.suffix])

    @property
    def border(self) -> Array:
        return np.array([0, 0, 0, self.order in _OPAQUE_BORDER], self.color_dtype)

    @property
    def channel_names(self) -> str:
        """The components that a pixel holds, in memory order, without the ignored ones."""
        return _ORDERS[self.order].stored.rstrip("x")

    def unpack_channels(self, data: bytes) -> Array:
        """Return the stored numbers in `data`: a row for each pixel, a column for each of `channel_names`."""
        words = np.frombuffer(data, self.storage)
        if self.packed:
            fields = _TYPES[self.type].fields
            return np.stack([(words >> low) & ((1 << bits) - 1) for low, bits in fields], axis=1)
        return words.reshape(-1, len(_ORDERS[self.order].stored))[:, : len(self.channel_names)]


def _is_valid_format(order: str, type_: str) -> bool:
    if _TYPES[type_].fields:
        return order in (("RGBA",) if type_ == "UNORM_INT_101010_2" else ("RGB", "RGBx"))
    if order.startswith("s"):
        return type_ == "UNORM_INT8"
    if order in ("BGRA", "ARGB", "ABGR"):
        return type_.endswith("INT8")
    if order in ("INTENSITY", "LUMINANCE"):
        return "SIGNED" not in type_
    if order == "DEPTH":
        return type_ in ("UNORM_INT16", "FLOAT")
    return order not in ("RGB", "RGBx")


FORMATS = tuple(
    Format(order, type_) for order in _ORDERS for type_ in _TYPES if _is_valid_format(order, type_)
)


def decode_pixels(format: Format, data: bytes) -> Array:
    """Return what `read_image` gives for each pixel of `data`: four columns of float32, int32 or uint32."""
    values = format.unpack_channels(data).astype(format.color_dtype)
    if format.normalized:
        values = np.maximum(values / _get_full_scale(format), np.float32(-1))
    if format.order.startswith("s"):
        c = values[:, :3].astype(np.float64)
        values[:, :3] = np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)
    colors = np.empty((len(values), 4), format.color_dtype)
    for component, source in enumerate(_ORDERS[format.order].read):
        colors[:, component] = (
            int(source) if source.isdigit() else values[:, format.channel_names.index(source)]
        )
    return colors


def encode_pixels(format: Format, colors: ArrayLike) -> bytes:
    """Return what `write_image` stores for `colors`, by the preferred formulas. Ignored bits become 0."""
    components = ["rgba".index(name) for name in format.channel_names]
    values = np.asarray(colors).astype(format.color_dtype).reshape(-1, 4)[:, components]
    with np.errstate(over="ignore", invalid="ignore"):
        values = _quantize_channels(format, values)
        if format.packed:
            fields = enumerate(_TYPES[format.type].fields)
            words = np.sum([values[:, index].astype("u4") << low for index, (low, _) in fields], axis=0)
            return bytes(words.astype(format.storage).tobytes())
        pixels = np.zeros((len(values), len(_ORDERS[format.order].stored)), format.storage)
        pixels[:, : len(components)] = values
    return pixels.tobytes()


def _quantize_channels(format: Format, values: Array) -> Array:
    if format.storage.kind == "f":
        return values
    limits = np.iinfo(format.storage)
    if not format.normalized:
        return np.asarray(np.clip(values.astype(np.int64), limits.min, limits.max))
    values = np.where(np.isnan(values), np.float32(0), values)
    scale = _get_full_scale(format)
    rounded = np.clip(np.rint(values * scale), limits.min, scale)
    if format.order.startswith("s"):
        c = np.clip(values[:, :3].astype(np.float64), 0, 1)
        c = np.where(c < 0.0031308, 12.92 * c, 1.055 * c ** (1 / 2.4) - 0.055)
        rounded[:, :3] = np.floor(c * 255 + 0.5)
    return np.asarray(rounded)


def _get_full_scale(format: Format) -> Array:
    """Return the stored number that means 1.0 in `format`."""
    if format.packed:
        return np.array([(1 << bits) - 1 for _, bits in _TYPES[format.type].fields], np.float32)
    return np.array(np.iinfo(format.storage).max, np.float32)
