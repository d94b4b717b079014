"""Passages' vectors in Chroma, under a hash of the passage.

It holds no text, because Chroma's files keep what is deleted. And it holds nothing that cannot be embedded
again, so a failure here is logged and costs time later; it never fails a call.

Single vectors are never deleted: Chroma would not reuse their room, and can crash when it adds to an index
with many holes. A collection is rewritten instead, once half of it is unused.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import compress, islice
from typing import Any, TypeVar, TypeVarTuple

import numpy as np

from embed_service import metrics
from embed_service.keys import text_key
from embed_service.models.engine import Floats
from embed_service.storage import chroma

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

log = logging.getLogger(__name__)

# Fewer unused vectors than this are not worth a rewrite.
SPARE_VECTORS = 1_000
# Kept small: Chroma's client converts a whole batch in Python, holding the GIL that searches need.
_BATCH = 1_000
# How long a server that did not reply is left alone, so that not every step of a write waits for it.
_BACKOFF_SECONDS = 60


class VectorIndex:
    def __init__(self, opened: chroma.Chroma, fingerprint: str) -> None:
        self._chroma = opened
        self._fingerprint = fingerprint
        self._thread = ThreadPoolExecutor(1, "chroma")
        self._unused: dict[str, set[bytes]] = {}
        self._retry_after = 0.0

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._chroma.close()

    async def get(self, name: str, keys: Collection[bytes]) -> dict[bytes, Floats]:
        found: dict[bytes, Floats] = {}
        for batch in _batches(keys):
            found |= await self._attempt(self._get, name, batch) or {}
        return found

    async def put(self, name: str, vectors: Mapping[bytes, Floats]) -> None:
        await self._attempt(self._put, name, vectors)

    async def release(self, name: str, keys: Iterable[bytes], in_use: Collection[bytes]) -> None:
        """Marks vectors as unused, and rewrites the collection once they outnumber the used ones."""
        unused = self._unused.setdefault(name, set())
        unused.update(keys)
        if len(unused) > max(len(in_use), SPARE_VECTORS):
            del self._unused[name]
            await self._attempt(self._rewrite_without, name, {key for key in unused if key not in in_use})

    async def release_others(self, name: str, in_use: Collection[bytes]) -> None:
        """Releases the stored vectors that are not in use, left by earlier runs and unfinished writes."""
        if await self._attempt(lambda: self._chroma.needs_rewrite(self._collection(name))):
            await self._attempt(self._rewrite_without, name, set())
        if await self._attempt(lambda: self._chroma.wait(self._collection(name).count())) != len(in_use):
            stored = await self._attempt(self._keys, name) or []
            await self.release(name, (key for key in stored if key not in in_use), in_use)

    async def drop(self, name: str) -> None:
        """Drops the collection's vectors from every model."""
        self._unused.pop(name, None)
        await self._attempt(self._chroma.drop_where, lambda stored: stored.startswith(_prefix(name)))

    async def drop_others(self, names: Iterable[str]) -> None:
        """Drops all but these collections' vectors from the current model."""
        kept = set(map(self._stored_name, names))
        await self._attempt(self._chroma.drop_where, lambda stored: stored not in kept)

    async def _attempt(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T | None:
        """Runs blocking work on Chroma's thread. A failure is logged and gives None."""

        def attempt() -> T | None:
            if time.monotonic() > self._retry_after:
                started = time.monotonic()
                try:
                    return work(*arguments)
                except BaseException as error:  # Chroma's Rust panics are not Exceptions.
                    log.warning("Chroma failed, so some vectors will be embedded again: %.200r", error)
                    if time.monotonic() - started >= chroma.SERVER_TIMEOUT_SECONDS:
                        self._retry_after = time.monotonic() + _BACKOFF_SECONDS
            metrics.INDEX_FAILURES.inc()
            return None

        return await asyncio.get_running_loop().run_in_executor(self._thread, attempt)

    def _get(self, name: str, keys: Iterable[bytes]) -> dict[bytes, Floats]:
        ids = [key.hex() for key in keys]
        stored = self._chroma.wait(self._collection(name).get(ids, include=["embeddings"]))
        if not stored["ids"]:
            return {}
        vectors = np.asarray(stored["embeddings"], np.float32)
        sound = chroma.are_unit_vectors(vectors)
        return dict(compress(zip(map(bytes.fromhex, stored["ids"]), vectors, strict=False), sound))

    def _put(self, name: str, vectors: Mapping[bytes, Floats]) -> None:
        ids = [key.hex() for key in vectors]
        self._chroma.upsert(self._collection(name), ids, np.array(list(vectors.values())))

    def _keys(self, name: str) -> list[bytes]:
        return list(map(bytes.fromhex, self._chroma.wait(self._collection(name).get(include=[]))["ids"]))

    def _rewrite_without(self, name: str, unused: set[bytes]) -> None:
        kept = [self._get(name, batch) for batch in _batches(set(self._keys(name)) - unused)]
        self._chroma.drop_where(lambda stored: stored == self._stored_name(name))
        for vectors in filter(None, kept):
            self._put(name, vectors)

    def _collection(self, name: str) -> Any:
        return self._chroma.collection(self._stored_name(name))

    def _stored_name(self, name: str) -> str:
        return _prefix(name) + self._fingerprint


def _prefix(name: str) -> str:
    # Chroma takes only ASCII names.
    return f"chaja-{text_key(name).hex()}-"


def _batches(keys: Iterable[bytes]) -> Iterator[list[bytes]]:
    rest = iter(keys)
    while batch := list(islice(rest, _BATCH)):
        yield batch
