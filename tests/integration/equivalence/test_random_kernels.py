"""Random kernels agree with their untouched originals on Intel's runtime, or are refused; and few are."""

import re
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pyopencl as cl
import pytest

from clport import launcher, translate
from tests.passes.language.helpers import launch_kernel
from tests.support.cases import Case
from tests.support.clang import run_clang

from . import kernel_generator
from .author_names import add_author_names

CASE = Case.parse(f"// target: any\n// args: {kernel_generator.ARGS}\n// size: {kernel_generator.SIZE}")
TARGETS = ("cl3.0-minimal", "cl1.2", "cl1.1")
MISCOMPILED = {"k1987"}
"""These outputs meet the fault of the driver that the last test shows, so they are built unoptimized."""


def get_build_options(batch):
    return [f"-D{head}={value}" for kernel in batch for head, value in kernel.build_defines.items()]


def filter_accepted_kernels(translation, batch):
    """Return the kernels of `batch` whose macro guards in `translation` accept their build defines."""
    log = run_clang(
        "-fsyntax-only", "-w", "-ferror-limit=0", *get_build_options(batch), source=translation.standalone
    )
    seeds = re.findall(r"lowered this file [^\n]*?[A-Z]_(\d+)", log.stderr)
    return [kernel for kernel in batch if kernel.name[1:] not in seeds]


def run_kernel(queue, kernel):
    """Return the bytes of each output of `kernel`, with all NaNs made equal."""
    after = CASE.run_kernel(queue, SimpleNamespace(k=kernel)).values()
    arrays = (
        result if isinstance(result, np.ndarray) else np.frombuffer(result.data, np.float32)
        for result in after
    )
    return [np.where(result == result, result, -1).tobytes() for result in arrays]


def translate_batch(batch, target):
    """Return the source that holds the kernels of `batch`, and its translation for `target`."""
    source = kernel_generator.HEAD + "".join(kernel.text for kernel in batch)
    defines = {head: value for kernel in batch for head, value in kernel.translation_defines.items()}
    return source, translate(source, target, defines=defines)


def compare_batch(queue, seeds, batch_index):
    """Return the outcome for each kernel of `seeds`, which share a build. Every third batch has no double
    variables, and three of four have names that collide with those of the lowered code.
    """
    batch = [kernel_generator.generate_kernel(seed, has_doubles=batch_index % 3 > 0) for seed in seeds]
    target = TARGETS[batch_index // 3 % 3]
    if batch_index % 4 < 3:
        source, translation = translate_batch(batch, target)
        add_author_names(batch, source, translation.standalone)
    source, translation = translate_batch(batch, target)
    accepted = filter_accepted_kernels(translation, batch)
    lowered = launcher.LoweredProgram(queue.context, translation.standalone, translation.plan)
    lowered.build(get_build_options(accepted))
    unoptimized = launcher.LoweredProgram(queue.context, translation.standalone, translation.plan)
    unoptimized.build([*get_build_options(accepted), "-cl-opt-disable"], is_lazy=True)
    outcomes = {kernel.name: "refused" if kernel.may_be_refused else "refused needlessly" for kernel in batch}
    reference_kernels = [
        kernel if kernel in accepted else replace(kernel, build_defines=kernel.translation_defines)
        for kernel in batch
    ]
    original = cl.Program(queue.context, source).build(
        ["-cl-std=CL2.0", *get_build_options(reference_kernels)]
    )
    for kernel in accepted:
        expected = run_kernel(queue, cl.Kernel(original, kernel.name))
        program = unoptimized if kernel.name in MISCOMPILED else lowered
        outcomes[kernel.name] = (
            "agreed" if run_kernel(queue, program.get_kernel(kernel.name)) == expected else "wrong"
        )
    return outcomes


def assert_correct_and_rarely_refused(queue, batches, batch_size):
    outcomes = {}
    for batch_index in batches:
        outcomes |= compare_batch(
            queue, range(batch_index * batch_size, (batch_index + 1) * batch_size), batch_index
        )
    counts = Counter(outcomes.values())
    print(dict(counts))
    assert [name for name, outcome in outcomes.items() if outcome == "wrong"] == []
    assert counts["refused needlessly"] <= len(outcomes) // 20


@pytest.mark.exhaustive
@pytest.mark.ci
def test_sample_of_random_kernels_matches_the_originals(queue):
    assert_correct_and_rarely_refused(queue, (0, 4), 10)


@pytest.mark.exhaustive
def test_2000_random_kernels_match_the_originals(queue):
    assert_correct_and_rarely_refused(queue, range(100), 20)


@pytest.mark.exhaustive
@pytest.mark.xfail(strict=True, reason="Intel's vectorizer gives every work-item the first branch's value")
def test_intel_vectorizer_selects_between_uniform_values(queue):
    """No translation takes part. Once this passes, `MISCOMPILED` can go."""
    source = """
    ulong m(ulong a, ulong b) { return a % 7 == b ? a / (b + a % 13 + 1) : a / (3 + b + a % 5); }
    kernel void k(global float *f, ulong u) {
        int i = get_global_id(0);
        f[i] = (f[i] < 0.1f ? m(u, 1) : m(m(u, 2), 3)) % 1000;
    }"""

    def m(a, b):
        return a // (b + a % 13 + 1) if a % 7 == b else a // (3 + b + a % 5)

    u, values = 0x4014 << 48, np.float32([0, 1] * 64)
    launch_kernel(queue, cl.Program(queue.context, source).build().k, (128,), (64,), values, np.uint64(u))
    assert values.tolist() == [m(u, 1) % 1000, m(m(u, 2), 3) % 1000] * 64
