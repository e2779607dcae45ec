"""A number that is written into an output reads back as the same number."""

import math
import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from clport.passes.precision.formatting import format_literal, format_native_literal
from clport.semantics.types import DOUBLE, FLOAT, HALF


def parse_bit_pattern(text):
    return int(re.search(r"0x([0-9A-F]+)", text)[1], 16)


@given(st.floats(allow_nan=False))
def test_double_literal_round_trips(value):
    assert parse_bit_pattern(format_literal([value], DOUBLE, DOUBLE)) == np.float64(value).view(np.uint64)


@given(st.floats(allow_nan=False, width=16))
def test_half_literal_round_trips(value):
    assert parse_bit_pattern(format_literal([value], HALF, HALF)) == np.float16(value).view(np.uint16)


@given(st.floats(allow_nan=False, allow_infinity=False, width=32))
def test_float_literal_round_trips(value):
    parsed = float(np.float32(format_native_literal(value, FLOAT).strip("()f")))
    assert (parsed, math.copysign(1, parsed)) == (value, math.copysign(1, value))
