"""Files on disk for the ingest library, and its errors in the command's words."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chaja import Item
from chaja_cli.errors import CommandError
from chaja_ingest import ColumnOptions, FileError, Options, Remedy, Splitter, check_file, read, readable_name
from chaja_ingest.content import Content

_FORGET = "Run again with --forget, and with --exclude-{0} for each {0} to leave out"
_EXCLUDE = "Leave it out here too with --exclude-{0}, or index this file with --forget to publish it"
_HINTS = {
    Remedy.CHOOSE_TITLE: "Choose with --title-column",
    Remedy.CHOOSE_TEXT: "Choose with --text-column",
    Remedy.CHOOSE_TITLE_AND_TEXT: "Choose with --title-column and --text-column",
    Remedy.CORRECT_SECTION: "Correct --exclude-section",
    Remedy.CORRECT_COLUMN: "Correct --exclude-column",
    Remedy.FORGET_SECTIONS: _FORGET.format("section"),
    Remedy.FORGET_COLUMNS: _FORGET.format("column"),
    Remedy.EXCLUDE_SECTION: _EXCLUDE.format("section"),
    Remedy.EXCLUDE_COLUMN: _EXCLUDE.format("column"),
}


def explain(error: FileError) -> str:
    return ". ".join([str(error), *(_HINTS[remedy] for remedy in error.remedies)])


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Ends the command if the file cannot be used."""
    try:
        yield
    except FileError as error:
        raise CommandError(f"{path}: {explain(error)}") from error


def read_file(path: Path) -> Content:
    try:
        check_file(path.name, path.stat().st_size)
        if not path.is_file():
            raise FileError("this is not a regular file")
        data = path.read_bytes()
    except OSError as error:
        raise FileError(error.strerror or str(error)) from error
    return read(data, path.name)


def read_items(path: Path, columns: ColumnOptions) -> dict[str, Item]:
    """A file's rows or sections as items for Rank, by their ids."""
    with naming_file(path):
        result = Splitter(Options(columns=columns), {}).split(
            read_file(path), path.name, readable_name(path.name)
        )
    return {
        each.id: Item(
            each.id, each.title, "" if each.text == each.title else each.text, each.phrasings, each.metadata
        )
        for each in result.documents()
    }
