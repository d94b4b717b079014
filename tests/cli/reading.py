"""Reads a file the way `chaja index` does, without a service."""

from chaja_cli import readers
from chaja_cli.indexing.columns import ColumnOptions
from chaja_cli.indexing.internal import Exclusions
from chaja_cli.indexing.rows import split_rows
from chaja_cli.indexing.sections import split_sections


def drafts(path, data=None, exclude=(), exclude_columns=(), **columns):
    if data is not None:
        path.write_bytes(data.encode() if isinstance(data, str) else data)
    content, sections = readers.read(path), Exclusions(list(exclude))
    if content.sheets:
        return split_rows(
            content.sheets, ColumnOptions(**columns), sections, Exclusions(list(exclude_columns))
        )
    return split_sections(content.lines, path.stem, sections)


def sections(path, data=None, **options):
    return {draft.title: draft.text for draft in drafts(path, data, **options).drafts}
