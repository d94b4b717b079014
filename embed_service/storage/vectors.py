"""Passages' vectors in Chroma, under a hash of the passage.

It holds no text, because Chroma's files keep what is deleted. And it holds nothing that cannot be embedded
again, so a failure here is logged and costs time later; it never fails a call.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from typing import Any, TypeVar

import httpx
import numpy as np

from embed_service import metrics
from embed_service.keys import text_key
from embed_service.models.engine import Floats
from embed_service.storage.chroma import Client

T = TypeVar("T")

log = logging.getLogger(__name__)

# Under Chroma's limit for one call.
_BATCH = 5_000
# How long a server that did not reply is left alone, so that not every step of a write waits for it.
_REST_SECONDS = 60
# Searches scan the mirror, so Chroma's neighbour graph is kept minimal. The default doubles a write's cost.
_CONFIGURATION = {"hnsw": {"space": "cosine", "ef_construction": 8, "max_neighbors": 4, "num_threads": 1}}


class VectorIndex:
    def __init__(self, client: Client, fingerprint: str) -> None:
        self._client = client
        self._fingerprint = fingerprint
        self._thread = ThreadPoolExecutor(1, "chroma")
        self._resting_until = 0.0

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._client.close()

    async def get(self, name: str, keys: Collection[bytes]) -> dict[bytes, Floats]:
        found: dict[bytes, Floats] = {}
        for ids in _id_batches(keys):
            stored = await self._call(name, "get", ids=ids, include=["embeddings"])
            if stored and stored["ids"]:
                vectors = np.asarray(stored["embeddings"], np.float32)
                # Anything but a unit vector is damage.
                sound = np.abs(np.einsum("ij,ij->i", vectors, vectors) - 1) < 1e-3
                found.update(compress(zip(map(bytes.fromhex, stored["ids"]), vectors, strict=False), sound))
        return found

    async def put(self, name: str, vectors: Mapping[bytes, Floats]) -> None:
        ids = [key.hex() for key in vectors]
        await self._call(name, "upsert", ids=ids, embeddings=np.array(list(vectors.values())))

    async def delete(self, name: str, keys: Collection[bytes]) -> None:
        for ids in _id_batches(keys):
            await self._call(name, "delete", ids=ids)

    async def keep_only(self, name: str, keys: Collection[bytes]) -> None:
        """Sweeps away what unfinished writes left."""
        if await self._call(name, "count") != len(keys):
            stored = await self._call(name, "get", include=[]) or {"ids": []}
            await self.delete(name, [key for key in map(bytes.fromhex, stored["ids"]) if key not in keys])

    async def drop(self, name: str) -> None:
        """For every model."""
        await self._drop_where(lambda stored: stored.startswith(_prefix(name)))

    async def drop_others(self, names: Iterable[str]) -> None:
        """Other collections' vectors, and other models'."""
        kept = {_prefix(name) + self._fingerprint for name in names}
        await self._drop_where(lambda stored: stored not in kept)

    async def _drop_where(self, is_unwanted: Callable[[str], bool]) -> None:
        def drop() -> None:
            for collection in self._client.list_collections():
                if is_unwanted(collection.name):
                    self._client.delete_collection(collection.name)

        await self._attempt(drop)

    async def _call(self, name: str, method: str, **arguments: Any) -> Any:
        def call() -> Any:
            # Looked up each time, since another replica may have dropped it.
            collection = self._client.get_or_create_collection(
                _prefix(name) + self._fingerprint, configuration=_CONFIGURATION, embedding_function=None
            )
            return getattr(collection, method)(**arguments)

        return await self._attempt(call)

    async def _attempt(self, call: Callable[[], T]) -> T | None:
        def attempt() -> T | None:
            if time.monotonic() > self._resting_until:
                try:
                    return call()
                except BaseException as error:  # Chroma's Rust panics are not Exceptions.
                    log.warning("Chroma failed, so some vectors will be embedded again: %.200r", error)
                    if isinstance(error, httpx.TimeoutException):
                        self._resting_until = time.monotonic() + _REST_SECONDS
            metrics.INDEX_FAILURES.inc()
            return None

        return await asyncio.get_running_loop().run_in_executor(self._thread, attempt)


def _prefix(name: str) -> str:
    # Chroma takes only ASCII names.
    return f"chaja-{text_key(name).hex()}-"


def _id_batches(keys: Collection[bytes]) -> list[list[str]]:
    ids = [key.hex() for key in keys]
    return [ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH)]
