"""Decides which collections have an index, and keeps each one up in the background.

No write waits for Chroma. A snapshot holds and scans its vectors until the index has them.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from inspect import getsource

from embed_service.keys import text_key
from embed_service.models.files import digest
from embed_service.retrieval.index.corpus import Nearest
from embed_service.retrieval.index.snapshot import Snapshot
from embed_service.retrieval.text import passages
from embed_service.storage.catalog import Head
from embed_service.storage.hnsw.chroma import PREFIX
from embed_service.storage.hnsw.index import HANDOVER_SECONDS, Backend, Index, begun_at
from embed_service.storage.hnsw.nearest import NearestRows
from embed_service.storage.hnsw.threads import ChromaFailed
from embed_service.storage.mirror import View
from embed_service.storage.threads import in_thread

log = logging.getLogger(__name__)

# A collection goes back to the scan at this share of the limit, so one that hovers there is indexed once.
SHRUNK = 0.9
_PAUSE_SECONDS = 0.2
_RETRY_SECONDS = 2
# How long a search that has begun may still need the index.
_SEARCH_SECONDS = 2
# Counting the unused vectors takes a while, so it is done at most this often.
_COUNT_SECONDS = 60

# Makes a collection's snapshot hold just the vectors that its index lacks.
Settle = Callable[[str], Awaitable[None]]


@dataclass
class _Kept:
    index: Index
    birth: str
    view: View | None = None
    task: asyncio.Task[None] | None = None
    was_large: bool = False


class Indexes:
    def __init__(self, backend: Backend, model: str, scan_limit: int, erase_seconds: float) -> None:
        self._backend = backend
        self._chroma, self._threads = backend.chroma, backend.threads
        # Passages that are cut in another way have other vectors.
        self._model = digest(model, getsource(passages))[:12]
        self._scan_limit = scan_limit
        self._erase_seconds = erase_seconds
        self._kept: dict[str, _Kept] = {}
        self._drops: set[asyncio.Task[None]] = set()

    async def resume(self, heads: Mapping[str, Head]) -> None:
        """At a start, finds the stored indexes. A collection whose index cannot be read is scanned."""
        try:
            stored = await self._threads.write(self._chroma.names)
        except ChromaFailed:
            if self._chroma.is_shared:
                return
            raise
        for name, head in heads.items():
            kept = self._new(name, head.birth)
            with suppress(ChromaFailed):
                await kept.index.resume(stored, head)
            if kept.index.revision >= 0:
                self._kept[name] = kept
        # On a server, the others may belong to replicas with another model or limit.
        if not self._chroma.is_shared:
            await self._drop_unless_kept(stored)

    async def sweep(self, age_seconds: float) -> None:
        """Deletes the indexes, begun at least this long ago, that an earlier model, release or limit left.

        Those of unknown collections stay, since another catalog may use the same server.
        """
        heads = await in_thread(self._backend.catalog.heads)
        known = tuple(_prefix_of_all(name, head.birth) for name, head in heads.items())
        stored, latest = await self._threads.write(self._chroma.names), time.time() - age_seconds
        await self._drop_unless_kept(
            each for each in stored if each.startswith(known) and begun_at(each) <= latest
        )

    async def wait_for_scans(self) -> None:
        """At a start, until the collections that a higher limit has made small are scanned."""
        for kept in list(self._kept.values()):
            if kept.task and kept.view and self._has_shrunk(kept.view.snapshot):
                await kept.task

    def revision(self, name: str, birth: str) -> int:
        """The commit up to which the index has the collection's vectors, or -1."""
        kept = self._kept.get(name)
        return kept.index.revision if kept and kept.birth == birth else -1

    def nearest(self, name: str, view: View) -> Nearest:
        index, most = self._kept[name].index, self._chroma.most_results
        return NearestRows(name, view.snapshot, index, self._backend.derived, most)

    def follow(self, name: str, view: View, settle: Settle) -> None:
        """Takes each new view of a collection."""
        if name not in self._kept:
            if view.snapshot.passages <= self._scan_limit or view.snapshot.living_vectors <= self._scan_limit:
                return
            self._kept[name] = self._new(name, view.head.birth)
        kept = self._kept[name]
        if not kept.view or kept.view.head != view.head:
            kept.index.needs_upkeep.set()
        kept.view = view
        kept.task = kept.task or asyncio.create_task(self._keep_up(name, kept, settle))

    async def forget(self, name: str, birth: str) -> None:
        """Deletes the indexes of a dropped collection. It waits only for those in the folder."""
        if kept := self._kept.pop(name, None):
            kept.index.retire()
            if kept.task:
                kept.task.cancel()
        dropping = asyncio.create_task(self._drop(_prefix_of_all(name, birth)))
        self._drops.add(dropping)
        dropping.add_done_callback(self._drops.discard)
        if kept and not self._chroma.is_shared:
            await asyncio.wait([dropping], timeout=HANDOVER_SECONDS)

    def close(self) -> None:
        for task in (*self._drops, *(kept.task for kept in self._kept.values() if kept.task)):
            task.cancel()
        for kept in self._kept.values():
            kept.index.retire()
        self._threads.close()
        self._chroma.close()

    async def _keep_up(self, name: str, kept: _Kept, settle: Settle) -> None:
        index, next_count, failure = kept.index, 0.0, ""
        while True:
            index.needs_upkeep.clear()
            assert kept.view
            head, snapshot, _ = kept.view
            try:
                if self._has_shrunk(snapshot):
                    await self._return_to_scan(name, kept, settle)
                    return
                kept.was_large = True
                await index.follow(head)
                await settle(name)
                wait: float | None = next_count - time.monotonic()
                if next_count <= time.monotonic():
                    next_count = time.monotonic() + min(_COUNT_SECONDS, self._erase_seconds)
                    if (wait := await index.seconds_left(head, snapshot, self._erase_seconds)) == 0:
                        await index.begin_generation()
                failure = ""
            except Exception as error:
                cause = str(error) if isinstance(error, ChromaFailed) else type(error).__name__
                if cause != failure:
                    log.warning("cannot keep up Chroma's index of %s: %s", name, cause)
                wait, failure = _RETRY_SECONDS, cause
            # Or the vectors that the snapshot has let go of would stay in memory.
            del snapshot
            if self._chroma.is_shared:
                # Another replica may begin a generation.
                wait = min(HANDOVER_SECONDS / 3, HANDOVER_SECONDS if wait is None else wait)
            with suppress(TimeoutError):
                await asyncio.wait_for(index.needs_upkeep.wait(), wait)
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _return_to_scan(self, name: str, kept: _Kept, settle: Settle) -> None:
        kept.index.revision = -1
        await settle(name)
        if kept.was_large:
            await asyncio.sleep(HANDOVER_SECONDS if self._chroma.is_shared else _SEARCH_SECONDS)
        if kept.was_large or not self._chroma.is_shared:
            await self._drop(self._prefix(name, kept.birth))
        kept.index.retire()
        del self._kept[name]
        # It may have grown again meanwhile.
        assert kept.view
        self.follow(name, kept.view, settle)

    async def _drop(self, prefix: str) -> None:
        while True:
            with suppress(ChromaFailed):
                for each in await self._threads.write(self._chroma.names):
                    if each.startswith(prefix):
                        await self._threads.write(self._chroma.drop, each)
                return
            await asyncio.sleep(_RETRY_SECONDS)

    async def _drop_unless_kept(self, generations: Iterable[str]) -> None:
        wanted = tuple(self._prefix(name, kept.birth) for name, kept in self._kept.items())
        for each in generations:
            if not each.startswith(wanted):
                await self._threads.write(self._chroma.drop, each)

    def _has_shrunk(self, snapshot: Snapshot) -> bool:
        return snapshot.living_vectors <= SHRUNK * self._scan_limit

    def _new(self, name: str, birth: str) -> _Kept:
        return _Kept(Index(self._backend, name, self._prefix(name, birth)), birth)

    def _prefix(self, name: str, birth: str) -> str:
        return f"{_prefix_of_all(name, birth)}{self._model}-"


def _prefix_of_all(name: str, birth: str) -> str:
    """Of a collection's indexes, whatever their model. Chroma takes only ASCII names."""
    return f"{PREFIX}{text_key(name).hex()[:16]}-{birth}-"
