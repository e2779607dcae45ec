"""Tuning: the candidates, the selection of the fastest, and the rejection of one that fails a later check."""

import math
from dataclasses import replace

import pytest

import clport
from clport.model.plan import ImageStorage
from clport.tuning import tune, tuner
from clport.tuning.candidates import list_candidates
from clport.tuning.selection import select_fastest
from clport.tuning.timing import time_workloads
from clport.tuning.workloads import build_workload
from clport.verification.verifier import Job, Verifier
from tests.support.drivers import get_queue

SOURCE = """#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void shift(image3d_t in, write_only image3d_t out) {
    int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    write_imagef(out, p, read_imagef(in, smooth, convert_float4(p) + 0.75f));
}
"""
FILL = """kernel void fill(write_only image2d_t out, float value) {
    write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), value);
}
"""


@pytest.fixture
def device():
    return get_queue("intel").device.name


def describe_candidate(candidate):
    storages = (parameter.image.storage.value for parameter in candidate.translation.kernels[0].parameters)
    return " ".join(storages) + " software" * candidate.filters_in_software


def mock_timings(monkeypatch, seconds):
    """Replace measurement by `seconds`, a function of a candidate and a kernel name."""

    def fake(device, candidates, workloads):
        return {
            item.kernel_name: [seconds(candidate, item.kernel_name) for candidate in candidates]
            for item in workloads
        }

    monkeypatch.setattr(tuner, "time_workloads", fake)


def test_candidates_are_every_legal_choice_once():
    candidates = [
        describe_candidate(item) for item in list_candidates(clport.translate(SOURCE, target="full"))
    ]
    outputs = ("native", "buffer", "array")
    forms = [f"{in_} {out}" for in_ in ("native", "buffer") for out in outputs]
    assert candidates[0] == "native native"
    assert sorted(candidates) == sorted([*forms, *(f"native {out} software" for out in outputs)])


def test_a_target_rules_candidates_out():
    candidates = [
        describe_candidate(item) for item in list_candidates(clport.translate(SOURCE, target="cl1.1"))
    ]
    assert {item.split()[1] for item in candidates} == {"buffer", "tiles"}


def test_without_images_there_is_nothing_to_choose():
    tuned = tune(Job(clport.translate(SOURCE, target="cl3.0-minimal")))
    assert (tuned.images, tuned.without) == ({}, ())
    assert "nothing to choose" in tuned.describe()


def test_ignores_a_speedup_below_the_noise_threshold():
    candidates = list_candidates(clport.translate(FILL, target="full"))
    assert select_fastest(candidates, {"fill": [1.0, 0.97]}) == {}
    assert select_fastest(candidates, {"fill": [1.0, math.inf]}) == {}
    assert select_fastest(candidates, {"fill": [1.0, 0.9]}) == {"fill": candidates[1]}


@pytest.mark.exhaustive
def test_selects_a_candidate_for_each_kernel(monkeypatch, device):
    def seconds(candidate, kernel):
        if kernel == "fill":
            return (
                2.0
                if candidate.translation.kernels[1].parameters[0].image.storage is ImageStorage.BUFFER
                else 1.0
            )
        return 0.5 if describe_candidate(candidate) == "native array software" else 1.0

    mock_timings(monkeypatch, seconds)
    tuned = tune(Job(clport.translate(SOURCE + FILL, target="full")), device=device)
    assert (tuned.images, tuned.without) == ({"shift.out": "slices"}, ("linear-filter",))
    assert "shift: in as native, out as array, software filter, 1e+03 ms -> 500 ms (0.50)" in tuned.describe()
    assert "fill: out as native" in tuned.describe()


def test_falls_back_to_the_second_fastest_candidate(monkeypatch, device):
    def fake(device, candidates, workloads):
        seconds = {"native buffer": 0.6, "buffer buffer": 0.3 if len(candidates) > 2 else 1.0}
        return {
            item.kernel_name: [seconds.get(describe_candidate(candidate), 1.0) for candidate in candidates]
            for item in workloads
        }

    monkeypatch.setattr(tuner, "time_workloads", fake)
    assert tune(Job(clport.translate(SOURCE, target="full")), device=device).images == {"shift.out": "buffer"}


def test_rejects_a_speedup_that_is_not_reproducible(monkeypatch, device):
    timings = iter([1.0, 0.5, 1.0, 1.0])
    mock_timings(monkeypatch, lambda *_: next(timings))
    tuned = tune(Job(clport.translate(FILL, target="full")), device=device)
    assert not tuned.images
    assert "second timing" in tuned.describe()


def test_rejects_a_candidate_with_wrong_results(monkeypatch, device):
    def build_wrong_candidate(*arguments, real=tuner.build_candidate, **options):
        candidate = real(*arguments, **options)
        text = candidate.translation.standalone.replace(", value);", ", value + 1);")
        return replace(candidate, translation=replace(candidate.translation, standalone=text))

    monkeypatch.setattr(tuner, "build_candidate", build_wrong_candidate)
    mock_timings(monkeypatch, lambda candidate, _: 0.5 if candidate.images else 1.0)
    tuned = tune(Job(clport.translate(FILL, target="full")), device=device)
    assert not tuned.images
    assert "the faster translation is failed" in tuned.describe()


def test_skips_a_crashing_kernel_and_times_the_next(device):
    crash = """kernel void crash(write_only image2d_t out, global int *far) {
        write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), 1);
        if (get_global_id(0) == 100) far[get_global_id(0) << 40] = 1; }"""
    translation = clport.translate(crash + FILL, target="full")
    with Verifier(device) as verifier:
        timing_device, searches = verifier.search_launches(Job(translation), ["crash", "fill"])
    times = time_workloads(
        timing_device,
        list_candidates(translation),
        [build_workload(search, on_cpu=True) for search in searches],
    )
    assert list(times) == ["fill"]
    assert len(times["fill"]) == 2
    assert all(0 < seconds < math.inf for seconds in times["fill"])
