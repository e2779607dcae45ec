"""A synthetic camera raw file: waves behind a Bayer filter, in the smallest DNG that darktable opens."""

import struct

import numpy as np

_BYTE, _ASCII, _SHORT, _LONG, _RATIO, _SIGNED_RATIO = 1, 2, 3, 4, 5, 10
_ELEMENTS = {_BYTE: "u1", _SHORT: "<u2", _LONG: "<u4"}
_HEADER_BYTES = 8


def make_raw_photo(width, height):
    y, x = np.ogrid[:height, :width]
    body = (1500 + 1200 * np.sin(x / 9 + x % 2) * np.cos(y / 7 + y % 2)).astype("<u2").tobytes()
    tags = {
        254: (_LONG, [0]),  # NewSubfileType
        256: (_LONG, [width]),
        257: (_LONG, [height]),
        258: (_SHORT, [16]),  # BitsPerSample
        259: (_SHORT, [1]),  # Compression: none
        262: (_SHORT, [32803]),  # PhotometricInterpretation: a colour filter array
        271: (_ASCII, b"clport\0"),  # Make
        272: (_ASCII, b"test\0"),  # Model
        273: (_LONG, [_HEADER_BYTES]),  # StripOffsets
        277: (_SHORT, [1]),  # SamplesPerPixel
        278: (_LONG, [height]),  # RowsPerStrip
        279: (_LONG, [len(body)]),  # StripByteCounts
        33421: (_SHORT, [2, 2]),  # CFARepeatPatternDim
        33422: (_BYTE, [0, 1, 1, 2]),  # CFAPattern
        50706: (_BYTE, [1, 4, 0, 0]),  # DNGVersion
        50708: (_ASCII, b"clport test\0"),  # UniqueCameraModel
        50717: (_LONG, [4095]),  # WhiteLevel
        50721: (_SIGNED_RATIO, [3.24, -1.54, -0.5, -0.97, 1.88, 0.04, 0.06, -0.2, 1.06]),  # ColorMatrix1
        50728: (_RATIO, [1, 1, 1]),  # AsShotNeutral
        50778: (_SHORT, [21]),  # CalibrationIlluminant1: D65
    }
    directory = struct.pack("<H", len(tags))
    for tag, (kind, values) in tags.items():
        data = _encode_tag_values(kind, values)
        if len(data) > 4:
            data, body = struct.pack("<I", _HEADER_BYTES + len(body)), body + data + bytes(len(data) % 2)
        directory += struct.pack("<HHI4s", tag, kind, len(values), data)
    return b"II*\0" + struct.pack("<I", _HEADER_BYTES + len(body)) + body + directory + bytes(4)


def _encode_tag_values(kind, values):
    if kind == _ASCII:
        return values
    if kind in _ELEMENTS:
        return np.array(values, _ELEMENTS[kind]).tobytes()
    return np.array([(round(value * 10000), 10000) for value in values], "<i4").tobytes()
