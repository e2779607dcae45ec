"""Records: what `translate` keeps in OUT verifies the files as they are on disk, on another device."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import clport
from clport.model import plan_format
from clport.verification import records
from clport.verification.results import Verdict
from clport.verification.verifier import Job, OutputFile, Verifier

RELEASED = Path(__file__).with_name("released")
"""An output directory that release 0.1.0 wrote, less its glue."""
SOURCE = """
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
kernel void k(read_only image3d_t in, write_only image3d_t out, float gain) {
    int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    write_imagef(out, p, gain * 0.75f * exp(read_imagef(in, smooth, convert_float4(p) * 0.21f)));
}
"""
FORMATS = {"k": {"args": {"in": {"format": "RGBA/UNORM_INT8"}, "out": {"format": "RGBA/FLOAT"}}}}


@pytest.fixture(scope="module")
def recorded(verifier):
    translation = clport.translate(SOURCE, "cl3.0-minimal")
    return translation, verifier.verify([Job(translation, FORMATS)])[0].record


def replay_output(verifier, out, recorded, edit=("", ""), record=None):
    translation, content = recorded
    assert edit[0] in translation.source
    (out / "k.cl").write_text(translation.source.replace(*edit))
    if record != b"":
        records.get_record_path(out, "k.cl").write_bytes(record or content)
    return verifier.replay(
        [(OutputFile.from_plan(out, "k.cl", translation.plan), plan_format.encode_plan(translation.plan))]
    )[0].kernels[0]


def edit_record_document(content, change):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        document, data = json.loads(archive.read("record.json")), archive.read("data.bin")
    change(document)
    changed = io.BytesIO()
    with zipfile.ZipFile(changed, "w") as archive:
        archive.writestr("record.json", json.dumps(document))
        archive.writestr("data.bin", data)
    return changed.getvalue()


def test_a_record_is_small_and_its_inputs_are_repeatable(recorded, verifier, tmp_path):
    translation, content = recorded
    assert len(content) < 30_000
    (tmp_path / "first").write_bytes(content)
    (tmp_path / "second").write_bytes(verifier.verify([Job(translation, FORMATS)])[0].record)
    first, second = (records.load_record(tmp_path / name) for name in ("first", "second"))
    (tmp_path / "copy").write_bytes(records.encode_record(first))
    assert records.load_record(tmp_path / "copy") == first
    launches = [[case.launch for case in record.kernels["k"].cases] for record in (first, second)]
    assert launches[0] == launches[1]


def test_another_device_needs_no_reference(recorded, tmp_path, device):
    def forget_the_original(document):
        document["original"] = document["traced"] = [0, 1]

    record = edit_record_document(recorded[1], forget_the_original)
    with Verifier(device("pocl")) as verifier:
        assert replay_output(verifier, tmp_path, recorded, record=record).verdict is Verdict.VERIFIED
        assert (
            replay_output(verifier, tmp_path, recorded, ("0.75f", "0.76f"), record).verdict is Verdict.FAILED
        )


def test_the_file_on_disk_is_what_runs(recorded, verifier, tmp_path):
    assert (
        replay_output(verifier, tmp_path, recorded, ("0.75f", "(0.5f + 0.25f)")).verdict is Verdict.VERIFIED
    )
    result = replay_output(verifier, tmp_path, recorded, ("0.75f", "0.750075f"))
    assert (result.verdict, result.command) == (Verdict.FAILED, f"clport verify {tmp_path} k.cl")


@pytest.mark.parametrize("selector", [None, "pocl"])
def test_edited_unlowered_file_is_not_its_own_reference(selector, verifier, tmp_path, device):
    translation = clport.translate("kernel void k(global int *x) { x[get_global_id(0)] += 1; }", "cl1.2")
    unchanged = translation, verifier.verify([Job(translation)])[0].record
    with Verifier(selector and device(selector)) as elsewhere:
        assert replay_output(elsewhere, tmp_path, unchanged, ("+= 1", "-= -1")).verdict is Verdict.VERIFIED
        assert replay_output(elsewhere, tmp_path, unchanged, ("+= 1", "-= 1")).verdict is Verdict.FAILED


def test_without_a_record_the_kernel_is_only_built(recorded, verifier, tmp_path):
    result = replay_output(verifier, tmp_path, recorded, record=b"")
    assert (result.verdict, "no results are recorded" in result.reason) == (Verdict.UNVERIFIED, True)


def test_a_newer_or_damaged_record_is_refused(recorded, verifier, tmp_path):
    newer = edit_record_document(recorded[1], lambda document: document.update(format=2))
    assert "upgrade clport" in replay_output(verifier, tmp_path, recorded, record=newer).reason
    assert "translate again" in replay_output(verifier, tmp_path, recorded, record=recorded[1][:999]).reason


@given(data=st.data(), junk=st.sampled_from([None, -1, 2**70, 1e400, "x", [], {}, [9**9, 9**9]]))
def test_no_damage_gives_a_traceback(recorded, tmp_path_factory, data, junk):
    def damage(holder):
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if holder[key] and isinstance(holder[key], dict | list) and data.draw(st.integers(0, 5)):
            damage(holder[key])
        else:
            holder[key] = junk

    path = tmp_path_factory.getbasetemp() / "damaged.record"
    path.write_bytes(edit_record_document(recorded[1], damage))
    try:
        assert records.encode_record(records.load_record(path))
    except records.RecordError as error:
        assert str(path) in str(error)


def test_a_record_past_the_limit_is_refused_unread(recorded, verifier, tmp_path, monkeypatch):
    monkeypatch.setitem(records.MAX_MEMBER_BYTES, "data.bin", 1000)
    assert "the most that clport reads" in replay_output(verifier, tmp_path, recorded).reason


def test_launches_past_the_limit_are_not_recorded(recorded, tmp_path, monkeypatch):
    path = tmp_path / "k.cl.record"
    path.write_bytes(recorded[1])
    whole = records.load_record(path)
    monkeypatch.setitem(
        records.MAX_MEMBER_BYTES, "data.bin", 1 + len(whole.original.source + whole.original.traced_source)
    )
    path.write_bytes(records.encode_record(whole))
    kernel = records.load_record(path).kernels["k"]
    assert (kernel.cases, "do not fit into a record" in kernel.unverified_reason) == ((), True)


def test_a_record_names_no_directory(verifier, tmp_path):
    (tmp_path / "racy.h").write_text("void add(global int *x) { x[0]++; }\n")
    racy = '#include "racy.h"\nkernel void racy(global int *x) { add(x); x[1 + get_global_id(0)] = 1; }'
    (tmp_path / "k.cl").write_text(racy + SOURCE)
    (file,) = verifier.verify([Job(clport.translate(tmp_path / "k.cl", "cl1.2"), FORMATS)])
    assert "at line 1 of racy.h" in file.kernels[0].reason
    with zipfile.ZipFile(io.BytesIO(file.record)) as archive:
        assert not any(tmp_path.name.encode() in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize("selector", [None, "oclgrind"])
def test_what_the_first_release_recorded_still_runs(selector, tmp_path):
    out = shutil.copytree(RELEASED, tmp_path / "out")
    plan = json.loads((out / "clport.json").read_text())["files"][0]["plan"]
    files = [(OutputFile.from_plan(out, "old.cl", plan_format.decode_plan(plan)), plan)]
    with Verifier(selector) as verifier:
        kernels = [kernel for file in verifier.replay(files) for kernel in file.kernels]
        assert [kernel.verdict for kernel in kernels] == [Verdict.VERIFIED] * 2
        (out / "old.cl").write_text((out / "old.cl").read_text().replace("0.75f", "0.76f"))
        assert verifier.replay(files)[0].kernels[0].verdict is Verdict.FAILED
