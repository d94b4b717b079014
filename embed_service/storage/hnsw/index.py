"""One collection's index: searching it, filling it from the catalog, and replacing it.

Single vectors are never deleted: Chroma would neither erase them nor reuse their room, and can crash when it
adds to a graph with many holes. A new generation is built beside the old one instead. Replicas that share a
server need no lock for this, since adding a vector twice is harmless and the newest generation always wins.
"""

import asyncio
import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from chaja import Role
from embed_service.retrieval.index.arrays import Floats, Ints
from embed_service.retrieval.index.snapshot import Snapshot
from embed_service.storage.catalog import Catalog, Head
from embed_service.storage.derived import Derived, Packed
from embed_service.storage.hnsw.chroma import ROLES, Chroma, Progress
from embed_service.storage.hnsw.threads import ChromaFailed, Threads
from embed_service.storage.tables import chunks
from embed_service.storage.threads import in_thread

log = logging.getLogger(__name__)

# A generation is replaced early once its unused vectors pass both this share and this number.
MOST_UNUSED_SHARE = 0.25
MOST_UNUSED = 1_000
# How long other replicas get to move to a new generation.
HANDOVER_SECONDS = 60
_DOCUMENTS_PER_STEP = 200
_PROBE_SECONDS = 0.5


@dataclass(frozen=True)
class Backend:
    chroma: Chroma
    threads: Threads
    catalog: Catalog
    derived: Derived


class Index:
    def __init__(self, backend: Backend, name: str, prefix: str) -> None:
        """A generation's name is `prefix` and the Unix time at which it was begun."""
        self._chroma, self._threads = backend.chroma, backend.threads
        self._catalog, self._derived = backend.catalog, backend.derived
        self._name = name
        self._prefix = prefix
        # The generation that searches use, and the commit up to which it has every vector.
        self._serving: str | None = None
        self.revision = -1
        self._begun_here = ""
        # While it runs, searches do not wait for Chroma.
        self._probe: asyncio.Task[None] | None = None
        self.needs_upkeep = asyncio.Event()

    async def nearest(self, role: Role, query: Floats, count: int) -> Ints | None:
        """Vectors' keys, the nearest first. None while Chroma cannot answer."""

        def search() -> Ints | None:
            if self._probe or not (generation := self._serving):
                return None
            return self._chroma.nearest(generation, role, query, count)

        serving = self._serving
        try:
            return None if self._probe else await self._threads.read(search)
        except ChromaFailed as error:
            if self._serving != serving:
                # A newer generation has taken its place this moment.
                return await self.nearest(role, query, count)
            if not self._probe:
                log.warning("searching %s by keywords alone until Chroma answers: %s", self._name, error)
                self._probe = asyncio.create_task(self._wait_until_answered(role, query))
            return None

    async def resume(self, stored: Iterable[str], head: Head) -> None:
        """At a start, takes up the newest of the `stored` generations that is filled."""
        for generation in reversed(self._own(stored)):
            progress = await self._progress(generation)
            if progress and progress.revision >= 0:
                self._serving, self.revision = generation, min(progress.revision, head.revision)
                return

    async def follow(self, head: Head) -> None:
        """Brings the newest generation up to `head`, and serves from it."""
        generations = self._own(await self._threads.write(self._chroma.names))
        if self._serving not in generations:
            self._serving = None
        if not (generations and (progress := await self._progress(generations[-1]))):
            generations.append(await self.begin_generation())
            progress = Progress()
        *older, newest = generations
        if progress.revision < head.revision:
            await self._fill(newest, progress.revision, head.revision)
            progress = Progress(head.revision, head.stamp, progress.filled_at or int(time.time()))
            await self._threads.write(self._chroma.mark, newest, progress)
        if newest != self._serving:
            log.info("collection %s: Chroma's index answers", self._name)
        self._serving, self.revision = newest, head.revision
        if not self._chroma.is_shared or time.time() > progress.filled_at + HANDOVER_SECONDS:
            for generation in older:
                await self._threads.write(self._chroma.drop, generation)

    async def seconds_left(self, head: Head, snapshot: Snapshot, erase_seconds: float) -> float | None:
        """Until the serving generation must be replaced. None if it has just the vectors that are in use."""
        assert self._serving
        stored = await self._threads.write(self._chroma.count, self._serving)
        unused = stored - await in_thread(_distinct_vectors, snapshot)
        if unused > max(MOST_UNUSED, MOST_UNUSED_SHARE * stored):
            return 0
        # One that was built here can lack only what the catalog lacks, and so would the next.
        if unused < 0 and self._serving != self._begun_here:
            # Chroma has lost some, unless their documents changed before they could be added.
            return 0 if await in_thread(self._catalog.head, self._name) == head else None
        return max(0, begun_at(self._serving) + erase_seconds - time.time()) if unused else None

    async def begin_generation(self) -> str:
        generations = self._own(await self._threads.write(self._chroma.names))
        name = f"{self._prefix}{max([int(time.time()), *(begun_at(each) + 1 for each in generations)])}"
        await self._threads.write(self._chroma.create, name)
        self._begun_here = name
        return name

    def retire(self) -> None:
        self._serving, self.revision = None, -1

    async def _progress(self, generation: str) -> Progress | None:
        """None if it is not whole, or followed commits that the catalog lacks, as after a restore."""
        progress = await self._threads.write(self._chroma.progress, generation)
        head = await in_thread(self._catalog.head, self._name)
        if progress and head and (progress.revision < head.revision or progress.stamp == head.stamp):
            return progress
        return None

    async def _fill(self, generation: str, after: int, up_to: int) -> None:
        search_keys = await in_thread(self._catalog.search_keys, self._name, after, up_to)
        if after < 0:
            log.info("collection %s: building Chroma's index of %d documents", self._name, len(search_keys))
        for step in chunks(search_keys, _DOCUMENTS_PER_STEP):
            by_role = await in_thread(
                _by_role, (await in_thread(self._derived.vectors, self._name, step)).values()
            )
            for role in ROLES:
                await self._threads.write(self._chroma.add, generation, role, by_role[role])

    async def _wait_until_answered(self, role: Role, query: Floats) -> None:
        while self._serving:
            # Its generation may be gone.
            self.needs_upkeep.set()
            await asyncio.sleep(_PROBE_SECONDS)
            with suppress(ChromaFailed):
                if self._serving:
                    await self._threads.read(self._chroma.nearest, self._serving, role, query, 1)
                break
        self._probe = None

    def _own(self, names: Iterable[str]) -> list[str]:
        return sorted((name for name in names if name.startswith(self._prefix)), key=begun_at)


def begun_at(generation: str) -> int:
    return int(generation.rpartition("-")[2])


def _by_role(documents: Iterable[Packed]) -> dict[Role, dict[bytes, bytes]]:
    by_role: dict[Role, dict[bytes, bytes]] = {role: {} for role in ROLES}
    for packed in documents:
        for at, (key, halves) in enumerate(packed.each()):
            by_role["passage" if at < packed.passages else "query"][key] = halves
    return by_role


def _distinct_vectors(snapshot: Snapshot) -> int:
    living = (segment.vector_keys.take(np.flatnonzero(alive)).values for segment, alive in snapshot.parts)
    keys = np.sort(np.concatenate(list(living)))
    return 1 + int(np.count_nonzero(keys[1:] != keys[:-1]))
