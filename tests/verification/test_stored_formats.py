"""The records and verdicts that releases stored decode and encode without losing or changing a key."""

import io
import json
import zipfile
from pathlib import Path

import msgspec
import pytest

from clport.verification import records
from clport.verification.results import KernelEntry, KernelResult, Mismatch, Verdict

FIRST_RELEASE = Path(__file__).with_name("released")
SECOND_RELEASE = FIRST_RELEASE / "second"


def read_archive(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return json.loads(archive.read("record.json")), archive.read("data.bin")


def drop_added_keys(document, stored):
    """Return `document` without the keys that `stored` lacks, at every depth."""
    if isinstance(stored, dict):
        return {key: drop_added_keys(document[key], value) for key, value in stored.items()}
    if isinstance(stored, list):
        return [drop_added_keys(*pair) for pair in zip(document, stored, strict=True)]
    return document


def reencode_verdict(entry):
    return KernelResult(**msgspec.structs.asdict(msgspec.convert(entry, KernelEntry))).to_json()


@pytest.mark.parametrize("name", ["later.cl.record", "plain.cl.record"])
def test_record_of_second_release_round_trips(name):
    path = SECOND_RELEASE / name
    assert read_archive(records.encode_record(records.load_record(path))) == read_archive(path.read_bytes())


def test_record_of_first_release_only_gains_keys():
    path = FIRST_RELEASE / "old.cl.record"
    stored, stored_data = read_archive(path.read_bytes())
    document, data = read_archive(records.encode_record(records.load_record(path)))
    assert (drop_added_keys(document, stored), data) == (stored, stored_data)


@pytest.mark.parametrize(("directory", "added"), [(FIRST_RELEASE, {"warnings": []}), (SECOND_RELEASE, {})])
def test_stored_verdicts_round_trip(directory, added):
    (file,) = json.loads((directory / "clport.json").read_text())["files"]
    entries = [entry | added for entry in file["kernels"]]
    assert entries
    assert [reencode_verdict(entry) for entry in entries] == entries


def test_mismatch_keeps_its_report_keys():
    result = KernelResult("k", Verdict.FAILED, "", mismatch=Mismatch("x", "[3]", "1", "2", 4, 5))
    expected = {
        "argument": "x",
        "coordinate": "[3]",
        "expected": "1",
        "actual": "2",
        "differing": 4,
        "total": 5,
    }
    assert result.to_json()["mismatch"] == expected
