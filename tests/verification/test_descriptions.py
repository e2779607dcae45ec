"""Launch descriptions: what they set, what they refuse, and the snippet that an unverified kernel prints."""

import tomllib

import numpy as np
import pytest

import clport
from clport.verification.inputs import descriptions
from clport.verification.results import VerificationError
from clport.verification.verifier import Job
from tests.verification.launches import build_first_launch

SOURCE = """
typedef struct { int steps; float2 range; } Settings;
kernel void k(read_only image2d_t in, sampler_t sampler, global float *out, global const short *table,
              local int *scratch, uchar width, float3 scale, Settings settings) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * width + x] = read_imagef(in, sampler, (float2)(x, y)).x * table[settings.steps] * scale.z;
}
"""


@pytest.fixture(scope="module")
def translation():
    return clport.translate(SOURCE, "full")


def test_everything_can_be_described(translation, tmp_path):
    pixels = np.arange(24, dtype="u1").reshape(4, 6)
    np.save(tmp_path / "in.npy", pixels)
    text = """
        local = [3, 2]
        args.in = { file = "in.npy" }
        args.sampler = "NORMALIZED/REPEAT/LINEAR"
        args.out = { count = 30, range = [5, 6] }
        args.table = { values = [1, -2, 3] }
        args.scratch = { count = 5 }
        args.scale = [1, 2, 0.5]
        args.settings = { steps = 2, range = 7 }
    """
    _, launch = build_first_launch(translation, tomllib.loads(text), tmp_path)
    image, sampler, out, table, scratch, width, scale, settings = launch.arguments
    assert (launch.global_size, launch.local_size, width.data) == ((6, 4), (3, 2), b"\6")
    assert (image.size, str(image.format), image.data) == ((6, 4, 1), "R/UNORM_INT8", pixels.tobytes())
    assert (sampler.bits, scratch.size, table.data) == (0x27, 20, np.int16([1, -2, 3]).tobytes())
    assert np.floor(np.frombuffer(out.data, "f4")).tolist() == [5] * 30
    assert scale.data == np.float32([1, 2, 0.5, 0]).tobytes()
    assert settings.data == np.int32([2, 0]).tobytes() + np.float32([7, 7]).tobytes()


def test_a_snippet_describes_the_launch_that_it_came_from(translation):
    traits, launch = build_first_launch(translation, {})
    table = tomllib.loads(descriptions.format_snippet('a "b".cl', traits, launch))["launch"]['a "b".cl:k']
    _, again = build_first_launch(translation, table)
    assert (again.global_size, again.memory_bytes) == (launch.global_size, launch.memory_bytes)
    assert again.arguments[4:] == launch.arguments[4:]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("globle = [4]", "did you mean global?"),
        ("global = [0]", "positive integers"),
        ("global = [5]\nlocal = [2]", "multiple of the work-group size"),
        ("tolerance = -1", "tolerance cannot be -1"),
        ("args.widht = 1", "did you mean width?"),
        ("args.width = 256", "holds uchar, which cannot be 256"),
        ("args.width = nan", "cannot be nan"),
        ("args.scale = [1, 2]", "2 numbers are given"),
        ('args.sampler = "SMOOTH"', "is not a sampler"),
        ('args.in.format = "RGB/FLOAT"', "is not an image format"),
        ("args.in.shape = [4]", "shape must be 2 numbers"),
        ("args.out = { fill = 1, range = [0, 1] }", "give only one of"),
        ('args.out.file = "missing.npy"', "cannot read"),
        ('args.out.file = "objects.npy"', "cannot read"),
        ('args.out.file = "empty.npy"', "cannot read"),
        ('args.out.file = "."', "no such regular file"),
        ('args.out.file = "complex.npy"', "holds complex numbers, and out is a global float"),
        ('args.in.file = "complex.npy"', "must hold real numbers"),
        ('args.out.file = "huge.npy"', "holds over 1024 MiB"),
        ("args.out.count = 200_000_000\nargs.table.count = 200_000_000", "hold over 1024 MiB"),
        ("args.in.shape = [30000, 30000]", "hold over 1024 MiB"),
    ],
)
def test_a_wrong_description_is_refused(translation, tmp_path, text, message):
    np.save(tmp_path / "objects.npy", np.array([{}]), allow_pickle=True)
    np.save(tmp_path / "complex.npy", np.ones((2, 2), "c8"))
    np.lib.format.open_memmap(tmp_path / "huge.npy", "w+", "u1", ((1 << 30) + 1,))  # A sparse file.
    (tmp_path / "empty.npy").touch()
    with pytest.raises(VerificationError) as error:
        Job(translation, {"k": tomllib.loads(text)}, tmp_path).parse_descriptions()
    assert message in str(error.value)


@pytest.mark.parametrize(("declared", "stored"), [("float2", "c8"), ("double2", "c16"), ("Pair", "c16")])
def test_complex_numbers_fill_pairs(tmp_path, declared, stored):
    np.save(tmp_path / "z.npy", np.array([1 + 2j, 3 - 4j], ">c16"))
    source = (
        f"typedef struct {{ double re, im; }} Pair; kernel void k(global {declared} *z) {{ z[0] = z[1]; }}"
    )
    _, launch = build_first_launch(
        clport.translate(source, "full"), {"args": {"z": {"file": "z.npy"}}}, tmp_path
    )
    assert np.frombuffer(launch.get_contents(0), stored).tolist() == [1 + 2j, 3 - 4j]
