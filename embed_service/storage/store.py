"""Keeps the catalog and the mirrors in step.

Vectors are stored first, then the catalog commits, then the mirror catches up. Catching up is the only way
that a mirror changes, so one code path serves a write, a start and another replica's write. Chroma's
index of a large collection follows in the background.
"""

import asyncio
import logging
from collections.abc import Set
from weakref import WeakValueDictionary

from embed_service.storage.catalog import Catalog, Delta, Head, no_collection
from embed_service.storage.embedding import VectorMaker
from embed_service.storage.entries import EntryReader
from embed_service.storage.hnsw.upkeep import Indexes
from embed_service.storage.mirror import Mirror, View
from embed_service.storage.tables import chunks
from embed_service.storage.threads import in_thread
from embed_service.storage.writes import Plan, Write

log = logging.getLogger(__name__)

_FOLLOW_SECONDS = 0.2
# A large load is applied in steps, to bound its memory.
_RECORDS_PER_STEP = 16_000


class Store:
    def __init__(
        self, catalog: Catalog, vectors: VectorMaker, entries: EntryReader, indexes: Indexes
    ) -> None:
        self.catalog = catalog
        self._vectors = vectors
        self._entries = entries
        self._indexes = indexes
        self._mirrors: dict[str, Mirror] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        # Collections whose mirror failed to catch up with a commit.
        self._behind: set[str] = set()

    async def load(self) -> None:
        heads = await in_thread(self.catalog.heads)
        await self._indexes.resume(heads)
        for name in heads:
            await self._refresh(name)
            if mirror := self._mirrors.get(name):
                log.info("collection %s: %d documents", name, len(mirror.view.snapshot))
        await self._indexes.wait_for_scans()

    async def follow(self) -> None:
        """Runs until cancelled, taking in other replicas' writes."""
        was_reachable = True
        async with asyncio.TaskGroup() as refreshes:
            while True:
                await asyncio.sleep(_FOLLOW_SECONDS)
                try:
                    heads = await in_thread(self.catalog.heads)
                except Exception:
                    if was_reachable:
                        log.exception("the catalog is unreachable; searches go on with what is in memory")
                    was_reachable = False
                    continue
                was_reachable = True
                held = {name: view.head for name, view in self.views().items()}
                for name in heads.keys() | held.keys():
                    if heads.get(name) != held.get(name) and not self._lock(name).locked():
                        refreshes.create_task(self._refresh_or_log(name))

    def views(self) -> dict[str, View]:
        """Other threads may call this too."""
        return {name: mirror.view for name, mirror in self._mirrors.copy().items()}

    async def view(self, name: str) -> View:
        # Another replica may have made the collection a moment ago.
        if name in self._behind or (self.catalog.is_shared and name not in self._mirrors):
            await asyncio.shield(self._refresh(name))
        if name not in self._mirrors:
            raise no_collection(name)
        view = self._mirrors[name].view
        return (
            view if view.snapshot.holds_vectors else view._replace(nearest=self._indexes.nearest(name, view))
        )

    async def prepare(self, write: Write) -> set[bytes]:
        """The slow part of a write. It changes nothing that a reader sees. Returns the search keys."""
        plan = await in_thread(self.catalog.preview, write)
        if plan.records:
            await self._vectors.prepare(write.collection, plan.records, plan.displaced.values())
        return {record.search_key for record in plan.records}

    async def commit(self, write: Write, prepared: Set[bytes] = frozenset()) -> tuple[Plan, Head]:
        async def commit() -> tuple[Plan, Head]:
            async with self._lock(write.collection):
                committed = await in_thread(self.catalog.commit, write, prepared)
                await self._catch_up(write.collection)
            return committed

        # Shielded, so that a cancelled call cannot leave the mirror behind the catalog.
        return await asyncio.shield(commit())

    async def drop(self, name: str) -> None:
        async def drop() -> None:
            async with self._lock(name):
                head = await in_thread(self.catalog.drop, name)
                await self._forget(name, head.birth)

        await asyncio.shield(drop())

    def _lock(self, name: str) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())

    async def _refresh(self, name: str) -> None:
        async with self._lock(name):
            await self._catch_up(name)

    async def _refresh_or_log(self, name: str) -> None:
        try:
            await self._refresh(name)
        except Exception:
            log.exception("cannot read the changes to %s", name)

    async def _catch_up(self, name: str, *, afresh: bool = False) -> None:
        known = self._mirrors[name].view.head if name in self._mirrors else None
        try:
            delta = await in_thread(self.catalog.changes_since, name, None if afresh else known)
            if known and (delta is None or delta.head.birth != known.birth):
                await self._forget(name, known.birth)
            if delta:
                await self._apply(name, delta)
        except Exception:
            # Replicas retry in `follow`. A single service does not run that, so it retries on the next read.
            if not self.catalog.is_shared:
                self._behind.add(name)
            raise
        self._behind.discard(name)

    async def _apply(self, name: str, delta: Delta) -> None:
        mirror = Mirror(delta.head) if delta.is_whole else self._mirrors[name]
        snapshot, indexed = mirror.view.snapshot, self._indexes.revision(name, delta.head.birth)
        for records in chunks(delta.records, _RECORDS_PER_STEP):
            snapshot = await in_thread(snapshot.apply, await self._entries.read(name, records, indexed), ())
        ids = [record.id for record in delta.records]
        await in_thread(mirror.advance, delta.head, snapshot, ids, delta.deleted)
        self._mirrors[name] = mirror
        self._indexes.follow(name, mirror.view, self._settle)

    async def _settle(self, name: str) -> None:
        """Makes the mirror hold just the vectors that the index lacks."""
        async with self._lock(name):
            mirror = self._mirrors[name]
            head, snapshot, _ = mirror.view
            if (indexed := self._indexes.revision(name, head.birth)) >= 0:
                mirror.view = View(head, await in_thread(snapshot.without_vectors, indexed))
                self._indexes.follow(name, mirror.view, self._settle)
            elif not snapshot.holds_vectors:
                await self._catch_up(name, afresh=True)

    async def _forget(self, name: str, birth: str) -> None:
        self._mirrors.pop(name, None)
        await self._indexes.forget(name, birth)
