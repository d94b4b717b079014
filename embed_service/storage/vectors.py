"""Passages' vectors in Chroma, under a hash of the passage.

It holds no text, because Chroma's files keep what is deleted. And it holds nothing that cannot be embedded
again, so a failure here is logged and costs time later; it never fails a call.
"""

import asyncio
import logging
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from embed_service import metrics
from embed_service.keys import text_key
from embed_service.models.engine import Floats
from embed_service.storage.chroma import Client

T = TypeVar("T")

log = logging.getLogger(__name__)

# Under Chroma's limit for one call.
_BATCH = 5_000
# Chroma's HTTP client has no timeout of its own.
_TIMEOUT_SECONDS = 30


class VectorIndex:
    def __init__(self, client: Client, fingerprint: str) -> None:
        self._client = client
        self._fingerprint = fingerprint
        self._thread = ThreadPoolExecutor(1)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._client.close()

    async def get(self, name: str, keys: Collection[bytes]) -> dict[bytes, Floats]:
        found = {}
        for ids in _id_batches(keys):
            if stored := await self._call(name, "get", ids=ids, include=["embeddings"]):
                for id, values in zip(stored["ids"], stored["embeddings"], strict=True):
                    vector = np.asarray(values, np.float32)
                    # Anything but a unit vector is damage.
                    if abs(vector @ vector - 1) < 1e-3:
                        found[bytes.fromhex(id)] = vector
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
                _prefix(name) + self._fingerprint,
                configuration={"hnsw": {"space": "cosine"}},
                embedding_function=None,
            )
            return getattr(collection, method)(**arguments)

        return await self._attempt(call)

    async def _attempt(self, call: Callable[[], T]) -> T | None:
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                return await asyncio.get_running_loop().run_in_executor(self._thread, call)
        except Exception as error:
            metrics.INDEX_FAILURES.inc()
            log.warning("Chroma failed, so some vectors will be embedded again: %.200r", error)
            return None


def _prefix(name: str) -> str:
    # Chroma takes only ASCII names.
    return f"chaja-{text_key(name).hex()}-"


def _id_batches(keys: Collection[bytes]) -> list[list[str]]:
    ids = [key.hex() for key in keys]
    return [ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH)]
