"""Embedded Chroma. Each index has a folder of its own, as deleting that is the only way to erase vectors."""

import logging
import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chaja import Role
from embed_service import memory
from embed_service.storage.hnsw.chroma import CONFIGURATION, PREFIX, ROLES, Chroma, client_settings

log = logging.getLogger(__name__)

# An open index holds about 16 file descriptors and 7 threads.
MOST_OPEN = 16
# Lists the graph's files as they were when whole. Chroma saves them in place, and torn ones can crash it.
_SEAL = "seal"


@dataclass
class _Open:
    client: Any
    collections: dict[Role, Any]
    seal: str
    users: int = 0


class Folder(Chroma):
    is_shared = False
    most_results = 20_000

    def __init__(self, path: Path) -> None:
        self.path = path
        # The least recently used comes first.
        self._open: dict[str, _Open] = {}
        self._changed = threading.Condition()

    def names(self) -> list[str]:
        return [each.name for each in self.path.glob(f"{PREFIX}*")]

    def create(self, name: str) -> None:
        (self.path / name).mkdir(parents=True)

    def drop(self, name: str) -> None:
        with self._changed:
            self._changed.wait_for(lambda: name not in self._open or not self._open[name].users)
            self._close(name)
            with suppress(FileNotFoundError):
                # First, so that what a kill leaves of the folder is never opened.
                (self.path / name / _SEAL).unlink(missing_ok=True)
                shutil.rmtree(self.path / name)

    def close(self) -> None:
        with self._changed:
            for name in list(self._open):
                self._close(name)

    @contextmanager
    def collection(self, name: str, role: Role, *, fresh: bool = False) -> Iterator[Any]:
        with self._changed:
            opened = self._open[name] = self._open.pop(name) if name in self._open else self._connect(name)
            opened.users += 1
            for idle in [each for each, other in self._open.items() if not other.users][:-MOST_OPEN]:
                self._close(idle)
        try:
            yield opened.collections[role]
        finally:
            with self._changed:
                opened.users -= 1
                self._changed.notify_all()

    def add(self, name: str, role: Role, halves: Mapping[bytes, bytes]) -> None:
        with self.collection(name, role):
            super().add(name, role, halves)
            opened = self._open[name]
            if opened.seal != _graph_files(self.path / name):
                opened.seal = _seal(self.path / name)

    def _connect(self, name: str) -> _Open:
        import chromadb

        path = self.path / name
        is_new = not any(path.iterdir())
        client: Any = None
        try:
            if not (is_new or _is_sealed(path)):
                raise ValueError("its files have changed since they were last whole")
            # If the opening crashes the process, the next start finds no seal.
            (path / _SEAL).unlink(missing_ok=True)
            client = chromadb.PersistentClient(path, client_settings())
            options = {"configuration": CONFIGURATION, "embedding_function": None}
            collections = {role: client.get_or_create_collection(role, **options) for role in ROLES}
            for collection in collections.values():
                # Loads the graph.
                collection.get(limit=1, include=["embeddings"])
        except BaseException as error:  # Chroma's Rust panics are not Exceptions.
            log.warning("building the vector index in %s again: %.200s", path, error)
            if client:
                client.close()
            shutil.rmtree(path, ignore_errors=True)
            raise
        return _Open(client, collections, _seal(path))

    def _close(self, name: str) -> None:
        if opened := self._open.pop(name, None):
            opened.client.close()
            # Each client has new threads, so glibc would keep the memory that the old ones freed.
            memory.give_back()


def _graph_files(path: Path) -> str:
    stats = {file.relative_to(path): file.stat() for file in sorted(path.glob("*/*"))}
    return "".join(f"{file} {stat.st_size} {stat.st_mtime_ns}\n" for file, stat in stats.items())


def _seal(path: Path) -> str:
    for file in path.glob("*/*"):
        with file.open("rb") as opened:
            os.fsync(opened.fileno())
    (path / _SEAL).write_text(files := _graph_files(path))
    return files


def _is_sealed(path: Path) -> bool:
    return (path / _SEAL).exists() and (path / _SEAL).read_bytes() == _graph_files(path).encode()
