"""Defines the facts about a kernel that comparing its results needs. Records store them, and their keys."""

import re

import msgspec

from .layouts import Layout

SUB_GROUP_SIZE_DEPENDENT = re.compile(r"max_sub_group_size|broadcast$|shuffle|rotate|clustered")
"""The sub-group functions whose results depend on the device even in a launch of one work-item."""


class ParameterTraits(msgspec.Struct, frozen=True):
    """One kernel parameter's memory layout and samplers."""

    name: str
    layout: Layout | None = None
    """The layout of a value, or of a buffer's element."""
    writable: bool = False
    samplers: tuple[int, ...] = ()
    """For an image, the constant samplers that it is read with, as bits."""
    sampler_arguments: tuple[int, ...] = ()
    """For an image, the indices of the sampler parameters that it is read with."""


class ImageAccessSite(msgspec.Struct, frozen=True):
    """A call that reads or writes an image. The traced original reports an access out of bounds."""

    flag_index: int = msgspec.field(name="flag")
    """The index of its flag word in the trace buffer."""
    location: str = msgspec.field(name="place")
    samplers: tuple[int, ...] = ()
    """As in `ParameterTraits`. A write, or a read without a sampler, has no addressing mode."""
    sampler_arguments: tuple[int, ...] = ()


class KernelTraits(msgspec.Struct, frozen=True):
    name: str
    parameters: tuple[ParameterTraits, ...] = msgspec.field(name="operands")
    sites: tuple[ImageAccessSite, ...] = ()
    trace_size: int = 0
    """The words of the buffer that the traced original takes as its last argument."""
    ulps: float = 0
    """The largest error that the specification allows any one of its floating-point operations."""
    precision: str = "float"
    """The narrowest type in which an operation is not exactly specified: half, float or double."""
    scheduling_builtin: str = msgspec.field(default="", name="scheduled")
    """The built-in, if any, that lets its results depend on the order or the grouping of work-items."""
    approximate: bool = False
    """Whether its doubles were demoted to floats."""
    uses_half: bool = msgspec.field(default=False, name="halves")
    """Whether it has half arithmetic, which Oclgrind computes wrongly."""
    is_expensive: bool = msgspec.field(default=False, name="heavy")
    """Whether its launches take too long in Oclgrind."""
    undefined_behavior: str = msgspec.field(default="", name="undefined")
    """A message on what it does that may differ between drivers, and on how to avoid that."""
    queries_formats: bool = msgspec.field(default=False, name="asks_formats")
    """Whether it queries an image's channel order or channel type."""
    needs_double: bool = msgspec.field(default=False, name="doubles")
    """Whether it computes in double, if only through a literal, and the target lacks double."""
    sub_group_size: int = msgspec.field(default=0, name="lanes")
    """The sub-group size that the reference requests, if only that size can change the results;
    otherwise 0.
    """
    undefined_function: str = msgspec.field(default="", name="unlinked")
    """A function that its file calls and does not define."""
