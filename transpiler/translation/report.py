"""Collects the diagnostics and rewrite sites of all rounds, with locations in the author's files."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ..diagnostics import Diagnostic, Location, Severity
from ..passes.base import Pass
from ..rewrite.edits import Edits, LoweringCause
from ..rewrite.include_inliner import POLYFILL_FILE_NAME
from ..syntax.source import SourceFile
from ..targets.features import Feature, Quirk
from ..targets.target import Target
from .result import Lowering


class TranslationLog:
    def __init__(self, target: Target, originals: Mapping[str, SourceFile]) -> None:
        """`originals` maps the names that `#line` directives use to the author's files."""
        self._target, self._originals = target, originals
        self._diagnostics: dict[tuple[str, str, int, str], Diagnostic] = {}
        self._rewrite_sites: dict[LoweringCause, dict[tuple[str, int], Location]] = {}
        self._reasons: dict[LoweringCause, str] = {}

    def add_diagnostics(self, diagnostics: Iterable[Diagnostic], *, is_rewritten: bool) -> None:
        """Record `diagnostics` without duplicates. With `is_rewritten`, map their locations back to the
        author's files.
        """
        for diagnostic in diagnostics:
            if diagnostic.file == POLYFILL_FILE_NAME and diagnostic.severity is not Severity.ERROR:
                continue
            if is_rewritten:
                notes = tuple(
                    replace(note, location=self._map_to_original(note.location)) for note in diagnostic.notes
                )
                diagnostic = replace(
                    diagnostic, location=self._map_to_original(diagnostic.location), notes=notes
                )
            self._diagnostics.setdefault(
                (diagnostic.code, diagnostic.file, diagnostic.line, diagnostic.message), diagnostic
            )

    def add_edits(self, lowering_pass: Pass, edits: Edits, *, is_rewritten: bool) -> None:
        """Record the reason and the rewrite sites of each cause in `edits`."""
        unit = edits.analysis.unit
        for cause, indices in edits.requests.rewrite_sites.items():
            self._reasons.setdefault(cause, cause.reason or self._explain_cause(cause, lowering_pass))
            sites = self._rewrite_sites.setdefault(cause, {})
            for index in sorted(indices):
                location = unit.locate(unit.tokens[index])
                if location.file != POLYFILL_FILE_NAME:
                    location = self._map_to_original(location) if is_rewritten else location
                    sites.setdefault((location.file, location.line), location)

    def add_files(self, files: Iterable[SourceFile]) -> None:
        """Record the diagnostics and repairs from decoding `files`."""
        for file in files:
            self.add_diagnostics(file.diagnostics, is_rewritten=False)
            for note in file.repairs:
                self._reasons[LoweringCause(note.code)] = note.message
                self._rewrite_sites.setdefault(LoweringCause(note.code), {})[note.file, note.line] = (
                    note.location
                )

    def get_diagnostics(self) -> tuple[Diagnostic, ...]:
        return tuple(
            sorted(
                self._diagnostics.values(),
                key=lambda diagnostic: (diagnostic.file, diagnostic.line, diagnostic.column),
            )
        )

    def get_lowerings(self) -> tuple[Lowering, ...]:
        return tuple(
            Lowering(
                str(cause.name),
                self._reasons[cause],
                cause.exact,
                tuple(sites[key] for key in sorted(sites)),
            )
            for cause, sites in self._rewrite_sites.items()
        )

    def _explain_cause(self, cause: LoweringCause, lowering_pass: Pass) -> str:
        """Return why the target needs the lowering for `cause`: a missing feature or a quirk."""
        named = [candidate for candidate in (*Feature, *Quirk) if candidate == cause.name]
        for candidate in (*named, *lowering_pass.triggers):
            if isinstance(candidate, Feature) and self._target.lacks(candidate):
                return self._target.explain_missing_feature(candidate)
            if isinstance(candidate, Quirk) and candidate in self._target.quirks:
                return self._target.explain_quirk(candidate)
        return f"{self._target.name} lacks a part of it that this source uses"

    def _map_to_original(self, location: Location) -> Location:
        """Return `location` in the author's file. Rewriting preserves lines but not columns, so the token is
        searched for.
        """
        file = self._originals.get(location.file)
        if file is None:
            return location
        line = file.get_line_text(location.line)
        column, length = location.column, location.length
        if line[: column - 1 + length] != location.line_text[: column - 1 + length]:
            offset = line.find(location.line_text[column - 1 : column - 1 + length])
            column, length = (offset + 1, length) if offset >= 0 else (len(line) - len(line.lstrip()) + 1, 1)
        return Location(file.name, location.line, column, length, line)
