"""Tests of the stored form of a launch plan."""

import dataclasses
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clport.model import plan_format
from clport.model.plan import (
    GlobalsBuffer,
    ImageParameter,
    ImplicitArgument,
    Kernel,
    MacroConstraint,
    PackedArgument,
    Parameter,
    Plan,
)
from clport.model.plan_format import decode_plan, encode_plan


def build_tuples(strategy):
    return st.lists(strategy, max_size=3).map(tuple)


parameters = st.builds(
    Parameter, size=..., writable=..., image=st.none() | st.builds(ImageParameter, storage=...)
)
kernels = st.builds(
    Kernel,
    parameters=build_tuples(parameters),
    implicit_arguments=build_tuples(st.builds(ImplicitArgument, size=...)),
    packed_arguments=build_tuples(st.builds(PackedArgument)),
    group_size=...,
)
plans = st.builds(
    Plan,
    build_tuples(kernels),
    defines=...,
    macro_constraints=build_tuples(st.builds(MacroConstraint)),
    globals=st.none() | st.builds(GlobalsBuffer),
)


@given(plans)
def test_plan_survives_a_round_trip_through_json(plan):
    assert decode_plan(json.loads(json.dumps(encode_plan(plan)))) == plan


def list_fields(type_info):
    """Return the names and defaults of the fields of a type, and of the types nested in it."""
    if hasattr(type_info, "fields"):
        return [(field.name, field.default, list_fields(field.type)) for field in type_info.fields]
    if hasattr(type_info, "item_type"):
        return list_fields(type_info.item_type)
    return [list_fields(member) for member in getattr(type_info, "types", ())]


def test_schema_has_every_field_of_the_plan_with_the_same_default():
    """A field that only one side renamed would otherwise silently take its default."""
    plan_fields = list_fields(msgspec.inspect.type_info(Plan))
    assert len(plan_fields) == len(dataclasses.fields(Plan))
    assert list_fields(msgspec.inspect.type_info(plan_format._PlanSchema)) == plan_fields


def build_kernel_document(**keys):
    return {"kernels": [{"name": "k", "parameters": [], **keys}]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "Expected `object`, got `null`"),
        ({}, "missing required field `kernels`"),
        (build_kernel_document(name=3), r"got `int` - at `\$.kernels\[0\].name`"),
        (build_kernel_document(hidden=[{"role": "x"}]), r"'x' - at `\$.kernels\[0\].hidden\[0\].role`"),
        ({"kernels": [], "defines": [["A"]]}, r"\$.defines\[0\]"),
        ({"kernels": [], "extra": 1}, "unknown field `extra`"),
        (
            build_kernel_document(implicit_arguments=[]),
            r"unknown field `implicit_arguments` - at `\$.kernels",
        ),
    ],
)
def test_invalid_plan_is_rejected_with_the_path_of_the_key(data, message):
    with pytest.raises(ValueError, match=message):
        decode_plan(data)
