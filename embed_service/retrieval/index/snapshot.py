"""An immutable view of a collection. A write makes a new one that shares nearly everything with the old."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from embed_service.retrieval.index.arrays import Floats, Mask, Rows
from embed_service.retrieval.index.corpus import Document
from embed_service.retrieval.index.filters import Filter
from embed_service.retrieval.index.keyword_index import KeywordIndex, Shard
from embed_service.retrieval.index.segment import Analyse, Entry, Segment, StoredDocument

__all__ = ["Entry", "Snapshot"]

# The most passages in a merged segment, which bounds the time and memory that one write can take.
LARGEST_MERGE = 24_000
# Below this a merge costs less than searching one more segment.
ALWAYS_MERGE = 256
# A segment is rewritten once this share of its rows is dead.
MOST_DEAD = 0.25


class Part(NamedTuple):
    segment: Segment
    alive: Mask

    @classmethod
    def whole(cls, segment: Segment) -> "Part":
        return cls(segment, np.ones(len(segment.records), bool))

    def without(self, ids: set[str]) -> "Part":
        row_of = self.segment.row_of
        alive = self.alive.copy()
        alive[[row_of[id] for id in row_of.keys() & ids]] = False
        return Part(self.segment, alive)


class Snapshot:
    """Rows are numbered through the segments in order, dead ones included."""

    def __init__(self, analyse: Analyse, parts: Sequence[Part] = ()) -> None:
        self._analyse = analyse
        self._parts = parts
        self._firsts = list(accumulate((len(part.alive) for part in parts), initial=0))
        self.passages = sum(len(part.segment.vectors) for part in parts)
        alive = np.concatenate([np.ones(0, bool), *(part.alive for part in parts)])
        self.index = KeywordIndex(
            [
                Shard(first, s.postings, s.vocabulary)
                for first, (s, _) in zip(self._firsts, parts, strict=False)
            ],
            np.concatenate([np.ones(0, np.float32), *(part.segment.lengths for part in parts)]),
            None if alive.all() else alive,
        )

    def __len__(self) -> int:
        return self.index.size

    def apply(self, entries: Sequence[Entry], deleted_ids: Collection[str]) -> "Snapshot":
        """Deletes, then adds or replaces."""
        newest = {entry.id: entry for entry in entries}
        gone = {*deleted_ids, *newest}
        parts = [part.without(gone) for part in self._parts]
        parts += [Part.whole(Segment.of(batch, self._analyse)) for batch in _batches(list(newest.values()))]
        return Snapshot(self._analyse, _compacted(parts))

    def rows(self, where: Filter | None) -> Rows | None:
        """The living rows that pass the filter. None means every row."""
        if where is None or not self._parts:
            return None if self.index.alive is None else np.flatnonzero(self.index.alive)
        masks = [segment.columns.matching(where) & alive for segment, alive in self._parts]
        return np.flatnonzero(np.concatenate(masks))

    def similarities(self, query: Floats, rows: Rows | None) -> Floats:
        if rows is None:
            return np.concatenate([part.segment.similarities(query, None) for part in self._parts])
        shares = np.split(rows, rows.searchsorted(self._firsts[1:-1]))
        return np.concatenate(
            [
                part.segment.similarities(query, share - first)
                for part, first, share in zip(self._parts, self._firsts, shares, strict=False)
            ]
        )

    def document(self, row: int) -> Document:
        segment, row = self._locate(row)
        return segment.document(row)

    def record(self, row: int) -> StoredDocument:
        segment, row = self._locate(row)
        return segment.records[row]

    def _locate(self, row: int) -> tuple[Segment, int]:
        at = bisect_right(self._firsts, row) - 1
        return self._parts[at].segment, row - self._firsts[at]


def _batches(entries: list[Entry]) -> list[list[Entry]]:
    batches: list[list[Entry]] = []
    room = 0
    for entry in entries:
        if room <= 0:
            batches.append([])
            room = LARGEST_MERGE // 2
        batches[-1].append(entry)
        room -= len(entry.passages)
    return batches


def _compacted(parts: Sequence[Part]) -> list[Part]:
    """Merges neighbours of like size, so a document is copied only a logarithmic number of times."""
    kept: list[Part] = []
    for part in parts:
        if not part.alive.any():
            continue
        group, size = [part], len(part.segment.vectors)
        while kept and _should_merge(older := len(kept[-1].segment.vectors), size):
            group.insert(0, kept.pop())
            size += older
        is_stale = np.count_nonzero(part.alive) <= (1 - MOST_DEAD) * len(part.alive)
        kept.append(Part.whole(Segment.merge(group)) if len(group) > 1 or is_stale else part)
    return kept


def _should_merge(older: int, newer: int) -> bool:
    return older + newer <= LARGEST_MERGE and (older < 2 * newer or older + newer <= ALWAYS_MERGE)
