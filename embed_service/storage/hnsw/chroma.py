"""Indexes in Chroma, whether in a folder or on a server. Every call blocks.

An index holds vectors under their keys and no text. It has one Chroma collection for each role, since queries
lie nearer to phrasings than to passages and would otherwise meet only those.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np

from chaja import Role
from embed_service.retrieval.index.arrays import Floats, Ints
from embed_service.storage.tables import chunks

PREFIX = "chaja-"
ROLES: tuple[Role, ...] = ("query", "passage")
# The most records in a write or a reply of distributed Chroma.
BATCH = 300
# Each save rewrites the whole map of ids, and an opening replays what was added since the last one.
CONFIGURATION = {
    "hnsw": {"space": "cosine", "max_neighbors": 24, "num_threads": 1, "sync_threshold": 5_000},
}


class Progress(NamedTuple):
    """How far an index has followed its collection."""

    # It has the vectors of the documents written up to this commit. -1 until its first filling ends.
    revision: int = -1
    stamp: str = ""
    # When that first filling ended, in Unix seconds.
    filled_at: int = 0


class Chroma(ABC):
    # Whether other replicas use it too.
    is_shared: bool
    most_results: int

    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def create(self, name: str) -> None: ...

    @abstractmethod
    def drop(self, name: str) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def collection(self, name: str, role: Role, *, fresh: bool = False) -> AbstractContextManager[Any]:
        """Its `metadata` may be out of date unless it is `fresh`."""

    def wait(self, call: Any, *, is_search: bool = False) -> Any:
        """The result of a call on a client or a collection. A server's calls are coroutines."""
        return call

    def progress(self, name: str) -> Progress | None:
        """None if a part of the index is missing."""
        with self.collection(name, "passage", fresh=True) as collection:
            return Progress(**collection.metadata or {})

    def mark(self, name: str, progress: Progress) -> None:
        with self.collection(name, "passage") as collection:
            self.wait(collection.modify(metadata=progress._asdict()))

    def count(self, name: str) -> int:
        total = 0
        for role in ROLES:
            with self.collection(name, role) as collection:
                total += self.wait(collection.count())
        return total

    def add(self, name: str, role: Role, halves: Mapping[bytes, bytes]) -> None:
        """Adds the vectors that it lacks."""
        for ids in chunks(map(bytes.hex, halves), BATCH):
            with self.collection(name, role) as collection:
                present = set(self.wait(collection.get(ids, include=[]))["ids"])
                if new := [id for id in ids if id not in present]:
                    values = np.frombuffer(b"".join(halves[bytes.fromhex(id)] for id in new), "<f2")
                    self.wait(collection.add(new, values.astype(np.float32).reshape(len(new), -1)))

    def nearest(self, name: str, role: Role, query: Floats, count: int) -> Ints:
        """Vectors' keys, the nearest first."""
        with self.collection(name, role) as collection:
            found = self.wait(collection.query(query[None], n_results=count, include=[]), is_search=True)
        return np.frombuffer(bytes.fromhex("".join(found["ids"][0])), "<i8")


def client_settings(**options: Any) -> Any:
    # Importing Chroma takes most of a second and 50 MB, so it waits until an index is needed.
    from chromadb.config import Settings

    # Chroma would otherwise obey a .env file in the working directory.
    return Settings(_env_file=None, anonymized_telemetry=False, **options)
