"""Tabulate the image formats of the API (5.3.1.1), for both the Python launcher and the C launch library."""

CHANNELS = {
    0x10B0: "r",
    0x10B1: "a",
    0x10B2: "rg",
    0x10B3: "ra",
    0x10B4: "rgb",
    0x10B5: "rgba",
    0x10B6: "bgra",
    0x10B7: "argb",
    0x10B8: "r",  # CL_INTENSITY
    0x10B9: "r",  # CL_LUMINANCE
    0x10BA: "rx",
    0x10BB: "rgx",
    0x10BC: "rgbx",
    0x10BD: "r",  # CL_DEPTH
    0x10BF: "rgb",  # CL_sRGB
    0x10C0: "rgbx",  # CL_sRGBx
    0x10C1: "rgba",  # CL_sRGBA
    0x10C2: "bgra",  # CL_sBGRA
    0x10C3: "abgr",
}
"""By channel order, a letter for each stored channel; x is padding."""

SRGB_ORDERS = range(0x10BF, 0x10C3)

# By channel type, how a channel is stored, in NumPy's notation.
NORMALIZED_TYPES = {0x10D0: "i1", 0x10D1: "i2", 0x10D2: "u1", 0x10D3: "u2"}
INTEGER_TYPES = {0x10D7: "i1", 0x10D8: "i2", 0x10D9: "i4", 0x10DA: "u1", 0x10DB: "u2", 0x10DC: "u4"}
CHANNEL_TYPES = NORMALIZED_TYPES | INTEGER_TYPES | {0x10DD: "f2", 0x10DE: "f4"}

PACKED_TYPES = {
    0x10D4: ("u2", (5, 6, 5)),
    0x10D5: ("u2", (5, 5, 5)),
    0x10D6: ("u4", (10, 10, 10)),
    0x10E0: ("u4", (10, 10, 10, 2)),
}
"""By channel type, the storage type of a packed pixel and the bit width of each channel, most significant
first.
"""

DEPTH_ORDER = 0x10BD

_BYTE_TYPES = (0x10D0, 0x10D2, 0x10D7, 0x10DA)
_ADVERTISED_TYPES_BY_ORDER = {
    # CL_R, CL_A, CL_RG and CL_RA
    **dict.fromkeys((0x10B0, 0x10B1, 0x10B2, 0x10B3), (*CHANNEL_TYPES,)),
    0x10B4: (0x10D4, 0x10D5, 0x10D6),  # CL_RGB, which is always packed
    0x10B5: (*CHANNEL_TYPES, 0x10E0),  # CL_RGBA
    # CL_BGRA, CL_ARGB and CL_ABGR
    **dict.fromkeys((0x10B6, 0x10B7, 0x10C3), _BYTE_TYPES),
    # CL_INTENSITY and CL_LUMINANCE
    **dict.fromkeys((0x10B8, 0x10B9), (*NORMALIZED_TYPES, 0x10DD, 0x10DE)),
    DEPTH_ORDER: (0x10D3, 0x10DE),
    # CL_sRGBA and CL_sBGRA
    **dict.fromkeys((0x10C1, 0x10C2), (0x10D2,)),
}

ADVERTISED_FORMATS = sorted(
    (order, data_type) for order, data_types in _ADVERTISED_TYPES_BY_ORDER.items() for data_type in data_types
)
"""The channel orders and types that clport adds to the result of `clGetSupportedImageFormats`.

Those with `DEPTH_ORDER` are listed only for 2D images and 2D arrays.
"""
