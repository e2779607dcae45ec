"""Build the table that drop-in glue stores for one source.

Tables are kept in the output directory, so that several runs accumulate into one C file.
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

from ...model.feature_queries import FEATURE_QUERIES
from ...model.options import Options
from ...model.plan import ImageStorage, ParameterKind
from ...model.unit_options import parse_unit_options
from ...model.variants import Condition, Variant, Weight, index_options_by_name
from ...passes import limits
from ...support.encoding import encode_text
from ...syntax.source import decode_source_file, read_source_bytes
from ...targets.emulation import build_advertised_target
from ...targets.features import Feature, Quirk
from ...targets.limits import Limit
from ...translation import Translation
from ...version import VERSION
from .. import wire_format
from ..bundle import Bundle, get_option_values
from ..c import MacroDescriptor, build_macro_descriptors
from ..library import LIBRARY_VERSION
from .fingerprints import compute_fingerprint
from .headers import HeaderSignature, list_header_signatures

_FORMAT = f"clport {VERSION}, library {LIBRARY_VERSION}, table 2"
_COMPOSED_FIELD_COUNT = 3
"""The number of leading fields (name, text and options) that the glue composes itself for each build."""
_POINTER_BYTES = 8
_UNREPORTED_FEATURES = (Feature.NORMALIZED_SAMPLERS, Feature.LINEAR_FILTER)


@dataclass(frozen=True)
class VariantEntry:
    """The translation of one variant."""

    options: str
    runs: Sequence[Sequence[int]]
    conditions: Sequence[Condition]
    macros: Sequence[MacroDescriptor]
    build_options: str
    headers: Sequence[HeaderSignature]
    forced_include_count: int
    fields: str
    """The remaining fields of `encode_program`, decoded as Latin-1."""
    features: Sequence[str]
    """The features that the original requires and the target lacks."""
    required_limits: Mapping[str, int]
    """The minimum results of `clGetDeviceInfo` that the original requires, by query."""
    is_always_used: bool
    """Whether the translation works around a fault that no query reveals."""
    storages: Sequence[str]
    """The storages of its kernels' images."""


@dataclass(frozen=True)
class UnitSignature:
    """The data that identifies one translation unit."""

    fingerprint: int
    macros: Mapping[str, str | None]
    """The options, beyond the variant's, that the host must compile the unit with, by name."""


@dataclass(frozen=True)
class DropInTable:
    """The translations of one source, and the data that matches a host's build to them."""

    name: str
    parts: Sequence[UnitSignature]
    emulated_features: Sequence[str]
    """The features to advertise on a device that lacks them."""
    lines: Sequence[str]
    entries: Sequence[VariantEntry]

    def get_source_lines(self, entry: VariantEntry) -> list[str]:
        """Return the lines of the lowered source of `entry`."""
        return [line for first, count in entry.runs for line in self.lines[first : first + count]]

    def to_json(self) -> str:
        return json.dumps({"format": _FORMAT, **asdict(self)}, separators=(",", ":")) + "\n"

    @staticmethod
    def from_json(content: bytes) -> "DropInTable | None":
        """Parse a table, or return None if another release wrote it."""
        data = json.loads(content)
        if data.pop("format") != _FORMAT:
            return None
        for entry in data["entries"]:
            conditions = (
                Condition(**item | {"weight": Weight(item["weight"])}) for item in entry["conditions"]
            )
            entry.update(
                conditions=list(conditions),
                headers=[HeaderSignature(*item) for item in entry["headers"]],
                macros=[MacroDescriptor(**item) for item in entry["macros"]],
            )
        entries, parts = (
            [VariantEntry(**item) for item in data["entries"]],
            [UnitSignature(**item) for item in data["parts"]],
        )
        return DropInTable(**data | {"entries": entries, "parts": parts})


def build_drop_in_table(
    translations: Sequence[Translation], variant_options: Sequence[Options], units: Sequence[Sequence[Path]]
) -> DropInTable:
    """Return the table for `translations`, the variants of a source under `variant_options`.

    `units` has the files of each translation unit.
    """
    first = translations[0]
    # The original gets the host's options alone, so here no option of the translation is a default.
    outputs = {
        _format_options(pair[0].options): pair for pair in zip(translations, variant_options, strict=True)
    }
    bundle = Bundle.from_variants(
        {name: pair[0] for name, pair in outputs.items()}, Options(first.options.target)
    )
    source_paths = [path for files in units for path in files]
    texts = [b"\n".join(map(_read_as_host_passes, files)) for files in units]
    signatures = [_build_unit_signature(text) for text in texts]
    unit_texts = {signature.fingerprint: text for signature, text in zip(signatures, texts, strict=True)}
    entries = []
    for variant, (translation, options) in zip(bundle.variants, outputs.values(), strict=True):
        headers = list_header_signatures(translation, unit_texts, source_paths, options.forced_includes)
        entries.append(_build_variant_entry(variant, translation, headers, len(options.forced_includes)))
    return DropInTable(
        first.name,
        signatures,
        _select_emulated_features(
            first.options, {Feature(name) for entry in entries for name in entry.features}
        ),
        bundle.lines,
        entries,
    )


def _build_unit_signature(text: bytes) -> UnitSignature:
    """Return the signature of the unit `text`, whose leading lines may stand for its own options."""
    options = parse_unit_options(text)
    return UnitSignature(
        compute_fingerprint(text[options.byte_count :]),
        index_options_by_name(options.defines, options.undefines, options.flags),
    )


def _read_as_host_passes(path: Path) -> bytes:
    """Return the bytes that a host passes for `path`: the file's own, unless it is a raw string or needs
    transcoding.
    """
    content = read_source_bytes(path)
    file = decode_source_file(path.name, content, may_be_cpp=True)
    needs_decoding = any(remark.code in ("raw-string", "file-encoding") for remark in file.diagnostics)
    return encode_text(file.text) if needs_decoding else content


def _format_options(options: Options) -> str:
    """Return `options` as a normalized string of build options."""
    return " ".join(
        f"-U{name}" if value is None else f"{'' if name[0] == '-' else '-D'}{name}{value}"
        for name, value in get_option_values(options).items()
    )


def _build_variant_entry(
    variant: Variant, translation: Translation, headers: Sequence[HeaderSignature], forced_include_count: int
) -> VariantEntry:
    """Return the table entry for `variant`, whose `translation` has read `headers`."""
    target, plan = translation.options.target, translation.plan
    causes = {*translation.uses, *(lowering.name for lowering in translation.lowerings)}
    missing_features = [name for name in FEATURE_QUERIES if name in causes and target.lacks(Feature(name))]
    has_unreported_feature = target.has(Feature.IMAGES) and any(
        feature in missing_features for feature in _UNREPORTED_FEATURES
    )
    program = wire_format.encode_program(
        "", "", wire_format.fill_sub_group_sizes(plan, target), translation.arguments
    )
    images = (
        parameter.image for kernel in plan.kernels for parameter in kernel.parameters if parameter.image
    )
    return VariantEntry(
        variant.options,
        variant.line_ranges,
        variant.conditions,
        build_macro_descriptors(variant.plan),
        " ".join(plan.build_options),
        headers,
        forced_include_count,
        wire_format.encode_message(
            *islice(wire_format.decode_message(program), _COMPOSED_FIELD_COUNT, None)
        ).decode("latin-1"),
        missing_features,
        dict(_list_required_limits(translation)),
        has_unreported_feature or Quirk.LITERAL_SAMPLERS in causes,
        sorted({ImageStorage(image.storage).value for image in images}),
    )


def _list_required_limits(translation: Translation) -> Iterator[tuple[str, int]]:
    """Yield each device query whose limit the original exceeds on the target, with the value that it
    requires.

    A driver may detect such an excess only at the launch.
    """
    plan, lowered = translation.plan, {lowering.name for lowering in translation.lowerings}
    if limits.GROUPS.name in lowered:
        yield "CL_DEVICE_MAX_WORK_GROUP_SIZE", max(math.prod(item.group_size or ()) for item in plan.kernels)
    if limits.CONSTANTS.name in lowered:
        counts = (
            sum(item.address == "constant" for item in arguments)
            for arguments in translation.arguments.values()
        )
        yield "CL_DEVICE_MAX_CONSTANT_ARGS", max(counts, default=0) + 1
    if plan.tables:
        constant_memory = translation.options.target.limits.get(Limit.CONSTANT_MEMORY, 0)
        yield "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", len(plan.tables) // 2 + constant_memory
    if limits.ARGUMENTS.name in lowered:
        sizes = (
            [p.size if p.kind is ParameterKind.VALUE else _POINTER_BYTES for p in k.parameters]
            for k in plan.kernels
        )
        yield "CL_DEVICE_MAX_PARAMETER_SIZE", max(map(sum, sizes))


def _select_emulated_features(options: Options, used: set[Feature]) -> list[str]:
    """Return the emulated features among `used`. Advertising any other could lead the host to untranslated
    code.
    """
    emulated = build_advertised_target(options.target).features - options.target.features
    if Feature.IMAGES in used:
        used = used | {Feature.IMAGE_WRITES_3D, Feature.IMAGE_ARRAYS}
    return sorted(emulated & used)
