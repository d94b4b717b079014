"""A file's rows or sections as items for Rank."""

from pathlib import Path

from chaja import Item
from chaja_cli import readers
from chaja_cli.errors import CommandError, FileError
from chaja_cli.indexing.columns import ColumnOptions
from chaja_cli.indexing.drafts import to_documents
from chaja_cli.indexing.internal import Exclusions
from chaja_cli.indexing.sources import readable
from chaja_cli.indexing.split import split


def read_items(path: Path, columns: ColumnOptions) -> dict[str, Item]:
    try:
        result = split(path, readers.read(path), columns, Exclusions(), Exclusions())
    except FileError as error:
        raise CommandError(f"{path}: {error}") from error
    documents = to_documents(result.drafts, readable(path.name), own_ids=True)
    return {
        each.id: Item(each.id, each.title, "" if each.text == each.title else each.text) for each in documents
    }
