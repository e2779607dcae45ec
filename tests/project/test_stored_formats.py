"""The manifests and settings of each release, kept in released/COMMIT, open with all their content."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from clport.model.plan import (
    GlobalsBuffer,
    ImageStorage,
    ImplicitArgument,
    ImplicitArgumentRole,
    MacroConstraint,
    PackedArgument,
    WorkGroupDependence,
)
from clport.model.plan_format import decode_plan, encode_plan
from clport.project.outcome import LoweringSummary
from clport.project.output import manifest
from clport.project.settings.file_options import FileOptions
from clport.project.settings.loading import LaunchSetting, ProgramFiles, RunOptions, Settings, SettingsFinder
from clport.project.settings.variants import OptionSet
from clport.support.serialization import DocumentError

RELEASED = Path(__file__).with_name("released")
FIRST_OUTPUT, SECOND_OUTPUT = RELEASED / "612c6b2/out", RELEASED / "0263b33/out"


def read_variants(output_directory):
    entries = manifest.read_manifest(output_directory)
    return {variant["path"]: variant for entry in entries for variant in manifest.get_variants(entry)}


@pytest.mark.parametrize("output_directory", [FIRST_OUTPUT, SECOND_OUTPUT], ids=["612c6b2", "0263b33"])
def test_manifest_is_rewritten_unchanged(output_directory):
    entries = {entry["path"]: entry for entry in manifest.read_manifest(output_directory)}
    expected = json.loads((output_directory / "clport.json").read_text())
    assert json.loads(manifest.encode_manifest(entries))["files"] == expected["files"]


def test_plans_and_lowerings_are_encoded_as_they_were_stored():
    variants = read_variants(SECOND_OUTPUT).values()
    assert len(variants) == 6
    for variant in variants:
        # Compared as text: records store a digest of the plan, which may depend on the order of its keys.
        assert json.dumps(encode_plan(decode_plan(variant["plan"]))) == json.dumps(variant["plan"])
        assert [LoweringSummary.from_json(data).to_json() for data in variant["lowerings"]] == variant[
            "lowerings"
        ]


def test_plan_of_the_first_release_gets_defaults_for_later_keys():
    stored = read_variants(FIRST_OUTPUT)["k.cl"]["plan"]
    kernel_defaults = {
        "is_group_size_removed": False,
        "grouping": "fixed",
        "packed": [],
        "sub_group_size": 0,
        "has_twin": False,
    }
    assert encode_plan(decode_plan(stored)) == stored | {
        "kernels": [stored["kernels"][0] | kernel_defaults],
        "tables": "",
        "allows_non_uniform": False,
    }


def test_stored_keys_are_decoded_into_their_fields():
    plans = {name: decode_plan(variant["plan"]) for name, variant in read_variants(SECOND_OUTPUT).items()}
    fill, sample, _ = plans["images.cl"].kernels
    assert [parameter.image.storage for parameter in fill.parameters] == [
        ImageStorage.ARRAY,
        ImageStorage.BUFFER,
    ]
    assert ImplicitArgument(ImplicitArgumentRole.LAYOUT, parameter_index=1) in fill.implicit_arguments
    assert [parameter.is_sampler_bitfield for parameter in sample.parameters] == [False, True, False]
    assert any(kernel.has_buffer_specialization for kernel in plans["images.cl"].kernels)

    (wide,) = plans["limits.cl"].kernels
    vector = wide.parameters[1]
    assert (vector.declared_type, vector.scalar_type, vector.vector_width) == ("int16", "int", 16)
    assert wide.packed_arguments == (PackedArgument(1, 0, 64), PackedArgument(2, 64, 64))
    assert (wide.group_size, wide.is_group_size_removed) == ((128, 1, 1), True)
    assert plans["limits.cl"].tables.startswith("010000000200000003000000")

    language = plans["language.cl"]
    assert MacroConstraint("T", "double") in language.macro_constraints
    assert language.globals == GlobalsBuffer(4, "clport_initialize_globals")
    assert language.allows_non_uniform
    assert language.kernels[0].sub_group_size == 32
    assert language.kernels[0].work_group_dependence is WorkGroupDependence.SHARED

    native = plans["native.cl"]
    assert (native.kernels[0].output_name, native.build_options) == ("main_", ("-cl-std=CL3.0",))
    assert native.required_features == ("work-group-functions",)


def test_macro_value_that_is_not_utf8_survives_a_round_trip():
    plan = replace(decode_plan({"kernels": []}), defines=(("NAME", '"\udce9"'),))
    assert decode_plan(json.loads(json.dumps(encode_plan(plan)))) == plan


def test_unknown_key_is_kept_in_an_entry_and_rejected_in_its_plan(tmp_path):
    document = json.loads((SECOND_OUTPUT / "clport.json").read_bytes())
    document["files"][0]["later"] = document["files"][0]["plan"]["later"] = 1
    (tmp_path / "clport.json").write_text(json.dumps(document))
    entry = manifest.read_manifest(tmp_path)[0]
    assert entry["later"] == 1
    with pytest.raises(DocumentError, match=r"for images.cl, .*unknown field `later`; translate again"):
        manifest.decode_entry_plan(entry, tmp_path)


def test_settings_that_use_every_key_are_read_completely(tmp_path, monkeypatch):
    shutil.copytree(RELEASED / "0263b33/src", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    assert SettingsFinder().find_settings(Path()) == Settings(
        path=Path("clport.toml"),
        run_options=RunOptions(device="oclgrind", reference="0", verify=False, jobs=1, cache=False),
        common_options=FileOptions(targets=("cl1.2",), hosts=("none",)),
        options_by_glob={
            "images.cl": FileOptions(
                without=("linear-filter",), image_writes="slices", images={"fill.second": "buffer"}
            ),
            "limits.cl": FileOptions(
                targets=("board.toml",),
                macros={"DEBUG": None},
                include_dirs=(Path("include"),),
                forced_includes=(Path("first.h"),),
                ignore=("hidden-kernel",),
                is_captured=True,
            ),
            "language.cl": FileOptions(
                std=200,
                fp64="float",
                macros={"STEP": "2"},
                variants=(OptionSet("-DT=double"), OptionSet("-DT=int")),
            ),
            "native.cl": FileOptions(targets=("intel-xe",)),
        },
        tuned={
            "images.cl": FileOptions(images={"fill.first": "slices"}, without=("normalized-samplers",)),
            "language.cl": FileOptions(),
        },
        tuned_variants={"images.cl": {}, "language.cl": {"-DT=int": FileOptions(without=("fp16",))}},
        programs={"linked.cl": ProgramFiles((Path("a.cl"), Path("b.cl")), is_linked=True)},
        launches=(LaunchSetting("language.cl", "total", [{"variant": "-DT=int", "global": [4]}]),),
        exclude=("third-party",),
    )
