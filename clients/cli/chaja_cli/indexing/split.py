"""A file's content as drafts: a document's sections, or the rows of its sheets."""

from pathlib import Path

from chaja_cli.indexing.columns import ColumnOptions
from chaja_cli.indexing.drafts import Drafts
from chaja_cli.indexing.internal import Exclusions
from chaja_cli.indexing.rows import split_rows
from chaja_cli.indexing.sections import split_sections
from chaja_cli.indexing.sources import readable
from chaja_cli.readers.content import Content, tidy


def split(
    path: Path, content: Content, roles: ColumnOptions, sections: Exclusions, columns: Exclusions
) -> Drafts:
    if content.sheets:
        return split_rows(content.sheets, roles, sections, columns)
    return split_sections(content.lines, tidy(readable(path.stem)), sections)
