"""Which source a file is, and what the service remembers for it."""

import json
import os
import unicodedata
from collections.abc import Container, Iterable, Iterator
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Self

from chaja import Client, NotFound
from chaja_cli.errors import CommandError
from chaja_cli.readers import READERS


@dataclass(frozen=True, slots=True)
class Memory:
    """A source's `settings`. These names are stored data."""

    path: str = ""
    # Digests, since even a heading can be a secret.
    excluded_sections: list[str] = field(default_factory=list)
    excluded_columns: list[str] = field(default_factory=list)
    id_column: str = ""
    title_column: str = ""
    text_columns: list[str] = field(default_factory=list)
    prefix_ids: bool = False

    @classmethod
    def parse(cls, settings: str) -> Self:
        """Other clients may keep anything there."""
        try:
            stored = json.loads(settings)["chaja_index"]
        except (ValueError, TypeError, KeyError):
            return cls()
        return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})

    def dump(self) -> str:
        return json.dumps({"chaja_index": asdict(self)})

    @property
    def is_gone(self) -> bool:
        return bool(self.path) and not os.path.lexists(self.path)


@dataclass(frozen=True, slots=True)
class File:
    path: Path
    # As the user would write it.
    shown: str


def stored_sources(client: Client, collection: str) -> tuple[dict[str, Memory], dict[str, int]]:
    """Each source's memory, and its number of documents."""
    try:
        sources = client.list_sources(collection)
    except NotFound:
        sources = []
    return (
        {source.name: Memory.parse(source.settings) for source in sources},
        {source.name: source.documents for source in sources},
    )


def find_files(paths: Iterable[Path]) -> tuple[list[File], list[str]]:
    """The files to read, each once, and those in folders that are of no known kind."""
    files: dict[Path, File] = {}
    skipped: list[str] = []
    for path in paths:
        found = [path]
        if path.is_dir():
            inside = list(_walk(path))
            found = [each for each in inside if each.suffix.lower() in READERS]
            skipped += [str(each) for each in inside if each.suffix.lower() not in READERS]
            if not found:
                raise CommandError(f"{path} holds no file that can be indexed ({' '.join(READERS)})")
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


def readable(name: str) -> str:
    """macOS decomposes Hangul in file names, and unpacked archives leave bytes that are not UTF-8."""
    return unicodedata.normalize("NFC", name.encode(errors="surrogateescape").decode(errors="replace"))


def free_name(path: Path, taken: Container[str], *, shared: bool) -> str:
    """The file's name, with only as many of its folders as set it apart."""
    parts = [readable(part) for part in path.parts[1:]]
    for length in range(min(1 + shared, len(parts)), len(parts) + 1):
        if (name := "/".join(parts[-length:])) not in taken:
            return name
    raise CommandError(f"every name for {path} is taken by another source; choose one with --source")
