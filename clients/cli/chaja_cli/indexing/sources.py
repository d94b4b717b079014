"""The files on disk, and the sources that the service has stored."""

import os
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from chaja import Client, NotFound
from chaja_cli.errors import CommandError
from chaja_ingest import SUFFIXES, SourceSettings, readable_name


@dataclass(frozen=True, slots=True)
class File:
    path: Path
    # As the user would write it.
    shown: str


def stored_sources(
    client: Client, collection: str
) -> tuple[dict[str, SourceSettings], dict[str, int], set[str]]:
    """Each source's settings and number of documents, and the sources that were uploaded."""
    try:
        sources = client.list_sources(collection)
    except NotFound:
        sources = []
    return (
        {source.name: SourceSettings.parse(source.settings) for source in sources},
        {source.name: source.documents for source in sources},
        {source.name for source in sources if SourceSettings.is_upload(source.settings)},
    )


def is_gone(settings: SourceSettings) -> bool:
    return bool(settings.path) and not os.path.lexists(settings.path)


def find_files(paths: Iterable[Path]) -> tuple[list[File], list[str]]:
    """The files to read, each once, and those in folders that are of no known kind."""
    files: dict[Path, File] = {}
    skipped: list[str] = []
    for path in paths:
        found = [path]
        if path.is_dir():
            inside = list(_walk(path))
            found = [each for each in inside if each.suffix.lower() in SUFFIXES]
            skipped += [str(each) for each in inside if each.suffix.lower() not in SUFFIXES]
            if not found:
                raise CommandError(f"{path} holds no file that can be indexed ({' '.join(SUFFIXES)})")
        for each in found:
            files.setdefault(each.resolve(), File(each.resolve(), str(each)))
    return list(files.values()), skipped


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise CommandError(f"{error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        # `~$` starts the lock file of an open Office document.
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))


def free_name(path: Path, taken: Container[str], *, shared: bool) -> str:
    """The file's name, with only as many of its folders as set it apart."""
    parts = [readable_name(part) for part in path.parts[1:]]
    for length in range(min(1 + shared, len(parts)), len(parts) + 1):
        if (name := "/".join(parts[-length:])) not in taken:
            return name
    raise CommandError(f"every name for {path} is taken by another source; choose one with --source")
