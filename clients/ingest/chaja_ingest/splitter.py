"""From a file's content to a source's documents, without anything that is internal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import PurePath
from typing import Self

from chaja import Document
from chaja_ingest.content import Content
from chaja_ingest.drafts import Drafts, to_documents
from chaja_ingest.errors import FileError, Remedy
from chaja_ingest.exclusions import Exclusions
from chaja_ingest.marks import is_marked
from chaja_ingest.sections.split import split_sections
from chaja_ingest.settings import SourceSettings
from chaja_ingest.sheets.columns import ColumnOptions
from chaja_ingest.sheets.workbook import split_rows
from chaja_ingest.text import readable_name, tidy

_NAMES_IN_MESSAGE = 30


@dataclass(frozen=True, slots=True)
class Options:
    exclude_sections: list[str] = field(default_factory=list)
    exclude_columns: list[str] = field(default_factory=list)
    columns: ColumnOptions = field(default_factory=ColumnOptions)
    # Drop the exclusions and columns that were remembered, and use only these.
    forget: bool = False


@dataclass(slots=True)
class Ingested(Drafts):
    source: str = ""
    # To store with the documents. None leaves the stored settings as they are.
    settings: SourceSettings | None = None
    sections: Exclusions = field(default_factory=Exclusions)
    columns: Exclusions = field(default_factory=Exclusions)

    @classmethod
    def internal_file(cls, source: str) -> Self:
        return cls(source=source, left_out=["the whole file, which is marked internal"])

    def documents(self) -> list[Document]:
        return to_documents(self.drafts, self.source, own_ids=not self._ids_are_prefixed())

    def own_ids(self) -> list[str]:
        """The ids taken from a sheet as they are. If another source has any of them, call `prefix_ids`."""
        return [] if self._ids_are_prefixed() else [draft.id for draft in self.drafts if draft.id]

    def prefix_ids(self) -> None:
        self.settings = replace(self.settings or SourceSettings(), prefix_ids=True)

    def _ids_are_prefixed(self) -> bool:
        return self.settings is not None and self.settings.prefix_ids


def is_internal_file(file_name: str) -> bool:
    """Whether the name of the file, or of a folder on its path, is marked."""
    return any(map(is_marked, PurePath(file_name).parts))


class Splitter:
    """Splits files for one collection. `stored` holds the settings of the sources that it already has."""

    def __init__(self, options: Options, stored: Mapping[str, SourceSettings]) -> None:
        self._options, self._stored = options, stored
        self._excluded_by = {
            digest: source
            for source, settings in stored.items()
            for digest in settings.excluded_sections + settings.excluded_columns
        }

    def split(self, content: Content, file_name: str, source: str) -> Ingested:
        options, before = self._options, self._stored.get(source, SourceSettings())
        if options.forget:
            before = SourceSettings(path=before.path, prefix_ids=before.prefix_ids)
        chosen = ColumnOptions(
            options.columns.id or before.id_column,
            options.columns.title or before.title_column,
            options.columns.text or before.text_columns,
            sorted({*options.columns.publish, *before.published_columns}),
        )
        sections = Exclusions(options.exclude_sections, frozenset(before.excluded_sections))
        columns = Exclusions(options.exclude_columns, frozenset(before.excluded_columns))
        if content.sheets:
            parts = split_rows(content.sheets, chosen, sections, columns)
        else:
            parts = split_sections(content.lines, tidy(readable_name(PurePath(file_name).stem)), sections)
        _refuse_lost_exclusion("section", sections, Remedy.FORGET_SECTIONS)
        _refuse_lost_exclusion("column", columns, Remedy.FORGET_COLUMNS)
        if not parts.drafts and not parts.left_out:
            raise FileError("the file is empty: it holds no text besides headings and comments")
        if self._excluded_by and source not in self._stored and not options.forget:
            self._refuse_excluded_elsewhere("section", sections, Remedy.EXCLUDE_SECTION)
            self._refuse_excluded_elsewhere("column", columns, Remedy.EXCLUDE_COLUMN)
        settings = replace(
            before,
            excluded_sections=sorted(sections.excluded),
            excluded_columns=sorted(columns.excluded),
            id_column=chosen.id,
            title_column=chosen.title,
            text_columns=chosen.text,
            published_columns=chosen.publish,
        )
        parts.left_out += content.left_out
        parts.warnings += content.warnings
        found = {each.name: getattr(parts, each.name) for each in fields(parts)}
        return Ingested(**found, source=source, settings=settings, sections=sections, columns=columns)

    def _refuse_excluded_elsewhere(self, kind: str, exclusions: Exclusions, remedy: Remedy) -> None:
        """A copy or a renamed file is a new source, and must not publish what its original left out."""
        for digest, name in exclusions.published.items():
            if digest in self._excluded_by:
                raise FileError(f"the {kind} “{name}” was excluded from {self._excluded_by[digest]}", remedy)

    def unmatched_exclusions(self, results: Sequence[Ingested]) -> list[FileError]:
        """An error for every file if a name to exclude matched in none: any may hold what was meant."""
        for kind, remedy, names, found in (
            (
                "section",
                Remedy.CORRECT_SECTION,
                self._options.exclude_sections,
                [each.sections for each in results],
            ),
            (
                "column",
                Remedy.CORRECT_COLUMN,
                self._options.exclude_columns,
                [each.columns for each in results],
            ),
        ):
            matched = {name for exclusions in found for name in exclusions.matched_names}
            if unmatched := [name for name in names if name not in matched]:
                return [
                    FileError(f"“{unmatched[0]}” matches no {kind}; the file has: {_published(each)}", remedy)
                    for each in found
                ]
        return []


def _refuse_lost_exclusion(kind: str, exclusions: Exclusions, remedy: Remedy) -> None:
    if exclusions.remembered - exclusions.excluded:
        raise FileError(
            f"a {kind} that was excluded before is no longer there, and may have been renamed", remedy
        )


def _published(exclusions: Exclusions) -> str:
    return ", ".join([name for name in exclusions.published.values() if name][:_NAMES_IN_MESSAGE]) or "none"
