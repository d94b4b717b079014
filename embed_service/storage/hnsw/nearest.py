"""The rows nearest to a query, in a collection whose vectors are not in memory.

The index only proposes rows. Their cosines come from their vectors in the catalog, so they are the scan's.
"""

import asyncio
import logging
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from chaja import Role
from embed_service.retrieval.index.arrays import Floats, Ints, Mask, Rows
from embed_service.retrieval.index.corpus import Nearness
from embed_service.retrieval.index.segment import Vectors
from embed_service.retrieval.index.snapshot import Snapshot
from embed_service.storage.derived import KEY_BYTES, Derived
from embed_service.storage.hnsw.index import Index
from embed_service.storage.tables import chunks

log = logging.getLogger(__name__)

# The graph is searched at least this widely: fewer miss too many of the true nearest.
LEAST_ASKED = 300
# A filter that passes up to this many rows has them all read, with no use of the index.
ALWAYS_READ = 2_000
# And up to this many are read when the index finds too few of them.
MOST_READ = 20_000
# With so many found, the best of them are seldom wrong.
ENOUGH_FOUND = 50
# Fewer do not fill a page, so then the rows are read however many they are.
LEAST_FOUND = 10
_WIDENING = 4
_ROWS_PER_READ = 1_000


@dataclass(frozen=True)
class NearestRows:
    name: str
    snapshot: Snapshot
    index: Index
    derived: Derived
    most_results: int

    async def __call__(
        self, query: Floats, rows: Rows | None, also: Rows, count: int, use_phrasings: bool
    ) -> Nearness | None:
        roles: list[Role] = ["passage"]
        if use_phrasings and self.snapshot.phrasing_index:
            roles.append("query")
        if rows is None:
            rows = self.snapshot.living_rows()
        is_filtered = len(rows) < len(self.snapshot)
        if not is_filtered or len(rows) > max(ALWAYS_READ, self._width(rows, count)):
            proposed = await asyncio.gather(*(self._propose(role, query, rows, count) for role in roles))
            if any(each is None for each in proposed):
                return None
            rows = np.unique(np.concatenate([also, *proposed]))
        try:
            return await asyncio.to_thread(self._measure, query, rows, "query" in roles)
        except (sa.exc.OperationalError, sa.exc.TimeoutError):
            log.debug("searching by keywords alone, as the catalog is unreachable")
            return None

    def _width(self, rows: Rows, count: int) -> int:
        """How many vectors to ask for, if the filter has nothing to do with the query."""
        return max(LEAST_ASKED, count * 3 // 2, count * len(self.snapshot) // max(len(rows), 1))

    async def _propose(self, role: Role, query: Floats, rows: Rows, count: int) -> Rows | None:
        is_wanted = np.zeros(self.snapshot.firsts[-1], bool)
        is_wanted[rows] = True
        asked = self._width(rows, count)
        while True:
            asked = min(asked, self.most_results)
            if (keys := await self.index.nearest(role, query, asked)) is None:
                return None
            found = await asyncio.to_thread(self._holding, keys, is_wanted)
            is_widest = asked == self.most_results
            if len(found) >= (min(count, ENOUGH_FOUND) if is_widest else count):
                break
            if len(keys) < asked:
                # That was all it has, but a graph can hide a few.
                most_read, is_widest = ALWAYS_READ, True
            else:
                most_read = MOST_READ if is_widest else min(MOST_READ, asked * _WIDENING)
            if len(rows) <= most_read:
                return rows
            if is_widest:
                if len(keys) == asked and len(found) < LEAST_FOUND:
                    return self._with_vectors_of(role, rows)
                break
            asked *= _WIDENING
        newest = await asyncio.to_thread(self._best_held, role, query, is_wanted, count)
        return np.concatenate([found[:count], newest])

    def _with_vectors_of(self, role: Role, rows: Rows) -> Rows:
        phrasings = self.snapshot.phrasing_index
        return rows[phrasings.lengths[rows] > 0] if role == "query" and phrasings else rows

    def _holding(self, keys: Ints, is_wanted: Mask) -> Rows:
        """The wanted rows that have these vectors, in the order of the keys."""
        found = [part.segment.holding(keys) for part in self.snapshot.parts]
        rows = np.concatenate(
            [own + first for (own, _), first in zip(found, self.snapshot.firsts, strict=False)]
        )
        rows = rows[np.concatenate([places for _, places in found]).argsort(kind="stable")]
        rows = rows[is_wanted[rows]]
        firsts: Rows = np.sort(np.unique(rows, return_index=True)[1])
        return np.take(rows, firsts)

    def _best_held(self, role: Role, query: Floats, is_wanted: Mask, count: int) -> Rows:
        """Of the rows that the index does not have yet."""
        best = [np.empty(0, np.intp)]
        for (segment, alive), first in zip(self.snapshot.parts, self.snapshot.firsts, strict=False):
            if segment.vectors:
                rows = np.flatnonzero(is_wanted[first : first + len(alive)])
                scores = segment.vectors.best(query, rows, of_phrasings=role == "query")
                best.append(first + rows[(-scores).argsort()[:count]])
        return np.concatenate(best)

    def _measure(self, query: Floats, rows: Rows, with_phrasings: bool) -> Nearness:
        cosines = np.full((2, len(rows)), np.nan, np.float32)

        def measure(places: Rows, vectors: Vectors, among: Rows | None) -> None:
            cosines[0, places] = vectors.best(query, among, of_phrasings=False)
            if with_phrasings:
                cosines[1, places] = vectors.best(query, among, of_phrasings=True)

        unread: list[tuple[int, bytes]] = []
        place = 0
        for segment, share in self.snapshot.shares(rows):
            if not segment.vectors:
                unread += enumerate((segment.records[row].search_key for row in share.tolist()), place)
            elif len(share):
                measure(np.arange(place, place + len(share)), segment.vectors, share)
            place += len(share)
        for step in chunks(unread, _ROWS_PER_READ):
            stored = self.derived.vectors(self.name, {key for _, key in step})
            if found := [(place, *stored[key]) for place, key in step if key in stored]:
                places, passages, keys, halves = zip(*found, strict=True)
                counts = np.array(list(map(len, keys))) // KEY_BYTES
                measure(np.array(places), Vectors.of(halves, counts, np.array(passages)), None)
        # A document that was deleted or edited since this snapshot has no vectors.
        is_there = ~np.isnan(cosines[0])
        return Nearness(
            rows[is_there], cosines[0, is_there], cosines[1, is_there] if with_phrasings else None
        )
