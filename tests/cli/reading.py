"""Reads a file the way `chaja index` does, without a service."""

from chaja_cli import readers
from chaja_cli.indexing.columns import ColumnOptions
from chaja_cli.indexing.internal import Exclusions
from chaja_cli.indexing.split import split


def drafts(path, data=None, exclude=(), exclude_columns=(), **columns):
    if data is not None:
        path.write_bytes(data.encode() if isinstance(data, str) else data)
    excluded = Exclusions(list(exclude)), Exclusions(list(exclude_columns))
    return split(path, readers.read(path), ColumnOptions(**columns), *excluded)


def sections(path, data=None, **options):
    return {draft.title: draft.text for draft in drafts(path, data, **options).drafts}
