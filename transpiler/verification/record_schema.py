"""The schema of `record.json` in a record archive.

Releases have stored these keys, and those of `KernelTraits` and `Tolerance`, so a renamed field keeps its
key with `field(name=...)`. A key that the first release did not write has a default.
"""

from msgspec import Struct, field

from .launches import Tolerance
from .traits import KernelTraits

Extent = tuple[int, int]
"""The offset and the length of a blob in `data.bin`."""

LEGACY_IGNORED_FEATURES = ("int64", "non-uniform-work-groups")
"""The features that the first release did not know, and so never listed for a target."""


class StoredArgument(Struct, kw_only=True, omit_defaults=True):
    """One kernel argument. It has one of the first four keys, or the last four for an image."""

    value: str | None = None
    """The bytes in hexadecimal."""
    buffer: Extent | None = None
    local_size: int | None = field(default=None, name="local")
    sampler: str | None = None
    image_shape: str | None = field(default=None, name="image")
    size: tuple[int, int, int] | None = None
    format: str | None = None
    pixels: Extent | None = None


class StoredCase(Struct, kw_only=True):
    tolerance: Tolerance
    reference: str
    has_declared_tolerance: bool = field(default=False, name="declared")
    uses_generic_build: bool = field(default=False, name="generic")
    covered_sites: tuple[int, ...] = field(default=(), name="reached")
    timeout: float = field(default=0, name="seconds")
    global_size: tuple[int, ...] = field(name="global")
    local_size: tuple[int, ...] | None = field(default=None, name="local")
    offset: tuple[int, ...] | None = None
    arguments: tuple[StoredArgument, ...]
    changes: dict[str, Extent]
    """By argument index, the expected contents XOR the initial contents."""


class StoredKernel(Struct, kw_only=True):
    traits: KernelTraits
    rewrite_sites: tuple[str, ...] = field(default=(), name="places")
    unverified_reason: str = field(default="", name="shortfall")
    notes: tuple[str, ...] = ()
    snippet: str = ""
    warnings: tuple[str, ...] = ()
    cases: tuple[StoredCase, ...] = field(name="trials")


class StoredRecord(Struct, kw_only=True):
    format: int
    kernels: dict[str, StoredKernel]
    original_source: Extent = field(name="original")
    traced_source: Extent = field(name="traced")
    options: tuple[str, ...]
    digest: str = ""
    features: tuple[str, ...] = ()
    stateful: bool = False
    headers: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    ignored_features: tuple[str, ...] = field(default=LEGACY_IGNORED_FEATURES, name="unlisted")
    macro_prelude: str = field(default="", name="pins")
