"""Each vendor function agrees with a NumPy model that is written from its extension."""

import numpy as np
import pytest

import clport
from clport.semantics import builtins, types
from tests.passes.dialects.execution import build_lowered, run_on_copies
from tests.support.drivers import parametrize_drivers

VALUE_COUNT = 384
"""The number of values of each argument, which is a multiple of every vector width."""
DTYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
DTYPES |= {"ulong": "u8", "float": "f4"}


def split_fields(value, count=4, bits=8):
    """Return the `count` lowest fields of `value`, each `bits` wide."""
    return [value >> bits * index & (1 << bits) - 1 for index in range(count)]


def model_sad(a, b, c):
    return c + sum(abs(x - y) for x, y in zip(split_fields(a), split_fields(b), strict=True))


def model_msad(a, b, c):
    return c + sum(
        np.where(y == 0, 0, abs(x - y)) for x, y in zip(split_fields(a), split_fields(b), strict=True)
    )


def make_quad_model(word_model):
    return lambda a, b, c: sum(
        (word_model(a >> 8 * index & 0xFFFFFFFF, b, start) & 0xFFFF) << 16 * index
        for index, start in enumerate(split_fields(c, bits=16))
    )


def model_lerp(a, b, c):
    halves = (
        (x + y + (z & 1)) >> 1
        for x, y, z in zip(split_fields(a), split_fields(b), split_fields(c), strict=True)
    )
    return sum(half << 8 * index for index, half in enumerate(halves))


def model_bfe(a, b, c, *, signed):
    offset, width = b & 31, c & 31
    top = a << np.maximum(32 - offset - width, 0) & 0xFFFFFFFF
    top = top - (top >> 31 << 32) if signed else top
    return np.where(width == 0, 0, np.where(offset + width < 32, top >> 32 - width, a >> offset))


def model_dot(a, b, width=4):
    return (a * b).reshape(-1, width).sum(axis=1)


def model_packed_dot(a, b, *, signed):
    return sum(
        (x - (x >> 7 << 8) if signed else x) * y
        for x, y in zip(split_fields(a), split_fields(b), strict=True)
    )


def saturate(value, dtype):
    return np.clip(value, int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def get_models(first_type):
    """Return the model of each function for a first parameter of `first_type`. Models use unbounded
    integers.
    """
    is_signed = first_type.element.is_signed
    return {
        "amd_pack": lambda a: model_dot(
            np.frompyfunc(int, 1, 1)(a) & 0xFF, np.resize([1, 1 << 8, 1 << 16, 1 << 24], len(a))
        ),
        **{f"amd_unpack{index}": lambda a, index=index: split_fields(a)[index] for index in range(4)},
        "amd_bitalign": lambda a, b, c: (a << 32 | b) >> (c & 31),
        "amd_bytealign": lambda a, b, c: (a << 32 | b) >> (c & 3) * 8,
        "amd_lerp": model_lerp,
        "amd_sad": model_sad,
        "amd_sadhi": lambda a, b, c: c + (model_sad(a, b, 0) << 16),
        "amd_sad4": lambda a, b, c: c + model_dot(model_sad(a, b, 0), 1),
        "amd_msad": model_msad,
        "amd_qsad": make_quad_model(model_sad),
        "amd_mqsad": make_quad_model(model_msad),
        "amd_sadw": lambda a, b, c: c + abs((a & 0xFFFF) - (b & 0xFFFF)) + abs((a >> 16) - (b >> 16)),
        "amd_sadd": lambda a, b, c: c + abs(a - b),
        "amd_bfm": lambda a, b: ((1 << (a & 31)) - 1) << (b & 31),
        "amd_bfe": lambda a, b, c: model_bfe(a, b, c, signed=is_signed),
        "amd_min3": lambda *three: np.sort(three, axis=0)[0],
        "amd_median3": lambda *three: np.sort(three, axis=0)[1],
        "amd_max3": lambda *three: np.sort(three, axis=0)[2],
        "arm_dot": model_dot,
        "arm_dot_acc": lambda a, b, c: c + model_dot(a, b, first_type.width),
        "arm_dot_acc_sat": lambda a, b, c: saturate(c + model_dot(a, b), "i4" if is_signed else "u4"),
        "qcom_dot8_acc": lambda a, b, c: saturate(c + model_packed_dot(a, b, signed=True), "i4"),
        "qcom_udot8_acc": lambda a, b, c: saturate(c + model_packed_dot(a, b, signed=False), "i4"),
    }


OVERLOADS = [
    overload
    for name in builtins.get_listed_names()
    for overload in builtins.get_overloads(name)
    if overload.group in ("amd-media", "vendor-dot")
]


def make_random_values(random, type_, count):
    """Return `count` random values of `type_`, in which most bytes are boundary values."""
    dtype = np.dtype(DTYPES[type_.element.name])
    if dtype.kind == "f":
        return random.uniform(0, 1000, count).astype(dtype)
    edges = random.choice(np.array([0, 0, 1, 31, 32, 127, 128, 255, 255, 255], "u1"), count * dtype.itemsize)
    return np.where(random.random(edges.size) < 0.6, edges, random.integers(0, 256, edges.size, "u1")).view(
        dtype
    )


def format_access(operation, type_, slot, value=""):
    """Return a load or store of `type_` in `slot`, a range of `VALUE_COUNT` 64-bit words in the buffer."""
    pointer = f"(global {type_.element} *)(data + {slot * VALUE_COUNT})"
    if type_.width == 1:
        return f"({pointer})[i]" + f" = {value}" * bool(value)
    return f"v{operation}{type_.width}({f'{value}, ' * bool(value)}i, {pointer})"


def assert_overloads_match_models(queue, overloads, target):
    random, slots, lines, expected = np.random.default_rng(1), [], [], []
    for overload in overloads:
        result, parameters = overload.type.result, overload.type.parameters
        call_count = VALUE_COUNT // max(type_.width for type_ in parameters)
        inputs = [make_random_values(random, type_, call_count * type_.width) for type_ in parameters]
        arguments = ", ".join(
            format_access("load", item, len(slots) + index) for index, item in enumerate(parameters)
        )
        slots += [*inputs, np.zeros(0)]
        stored = format_access("store", result, len(slots) - 1, f"{overload.name}({arguments})")
        lines.append(f"if (i < {call_count}) {stored};")
        exact = get_models(parameters[0])[overload.name](*(array.astype(object) for array in inputs))
        wrapped = exact if result.element.is_float else (exact & (1 << 64) - 1).astype("u8")
        expected.append((overload, len(slots) - 1, wrapped.astype(DTYPES[result.element.name])))
    data = np.zeros((len(slots), VALUE_COUNT * 8), "u1")
    for row, array in zip(data, slots, strict=True):
        row[: array.nbytes] = array.view("u1")
    text = "kernel void k(global ulong *data) {\nsize_t i = get_global_id(0);\n" + "\n".join(lines) + "\n}"
    (after,) = run_on_copies(
        queue, build_lowered(queue, text, target, forbidden_pattern=r"\b(amd|arm|qcom)_"), VALUE_COUNT, data
    )
    for overload, slot, expected_values in expected:
        actual = after[slot].view(expected_values.dtype)[: expected_values.size]
        np.testing.assert_array_equal(actual, expected_values, err_msg=f"{overload.name} {overload.type}")


def test_every_function_has_a_model():
    assert {overload.name for overload in OVERLOADS} == set(get_models(types.INT))


@parametrize_drivers("intel", "gpu")
def test_scalar_and_4_vector_overloads_match_models(queue):
    overloads = [item for item in OVERLOADS if item.type.result.width in (1, 4)]
    assert_overloads_match_models(queue, overloads, "cl1.1")


@pytest.mark.exhaustive
@parametrize_drivers("intel", "pocl", "rusticl", "gpu")
def test_all_overloads_match_models(queue):
    assert_overloads_match_models(queue, OVERLOADS, "cl1.2")


@parametrize_drivers("intel")
def test_calls_in_macros_and_with_mixed_scalars_and_vectors(queue):
    text = """
    #define ROTATE(v, n) amd_bitalign(v, v, 32 - n)
    kernel void k(global uint *x) {
        x[1] = amd_bfe(x[0], 8u, 8u) ^ amd_bitalign(x[0], x[0], 8u);
        vstore2(ROTATE((uint2)(x[0], 1), 4), 1, x);
        x[4] = ROTATE(x[0], 8) + amd_bfe(-2, 0, 3);
    }"""
    (x,) = run_on_copies(queue, build_lowered(queue, text), 1, np.array([0x12345678, 0, 0, 0, 0], "u4"))
    assert x[1:].tolist() == [0x78123400, 0x23456781, 16, 0x34567812 - 2]


@pytest.mark.parametrize("target", ["amd-mi300", "full"])
def test_native_vendor_functions_are_kept(target):
    assert not clport.translate("kernel void k(global uint *x) { *x = amd_bfm(*x, 1); }", target).changed


def test_user_defined_fallback_is_unchanged():
    text = (
        "uint amd_bfm(uint a, uint b) { return a; }\nkernel void k(global uint *x) { *x = amd_bfm(*x, 1); }"
    )
    assert not clport.translate(text, "cl1.2").changed
