"""An immutable view of a collection. A write makes a new one that shares nearly everything with the old."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np

from embed_service.retrieval.index.arrays import Floats, Mask, Rows
from embed_service.retrieval.index.columns import Columns
from embed_service.retrieval.index.corpus import Document
from embed_service.retrieval.index.keyword_index import KeywordIndex, Shard
from embed_service.retrieval.index.segment import Entry, Segment, StoredDocument, Terms
from embed_service.retrieval.index.vocabulary import Vocabulary

# The greatest weight of a merged segment, which bounds the time and memory that one write can take.
LARGEST_MERGE = 24_000
# Below this a merge costs less than searching one more segment.
ALWAYS_MERGE = 256
# A segment is rewritten once this share of its rows is dead.
MOST_DEAD = 0.25

_NO_WORDS = Vocabulary("")


class Part(NamedTuple):
    segment: Segment
    alive: Mask

    @classmethod
    def whole(cls, segment: Segment) -> "Part":
        return cls(segment, np.ones(len(segment.records), bool))

    def rows_of(self, ids: set[str]) -> list[int]:
        row_of = self.segment.row_of
        return [row_of[id] for id in row_of.keys() & ids]

    def without(self, ids: set[str]) -> "Part":
        alive = self.alive.copy()
        alive[self.rows_of(ids)] = False
        return Part(self.segment, alive)


class Snapshot:
    """Rows are numbered through the segments in order, dead ones included."""

    def __init__(self, parts: Sequence[Part] = ()) -> None:
        self.parts = parts
        # Each part's first row, and then the number of rows.
        self.firsts = list(accumulate((len(part.alive) for part in parts), initial=0))
        segments = [part.segment for part in parts]
        # With the phrasings and the dead rows: what a scan reads.
        self.passages = sum(len(segment.vector_keys.values) for segment in segments)
        self.holds_vectors = all(segment.vectors for segment in segments)
        self._alive = np.concatenate([np.ones(0, bool), *(part.alive for part in parts)])
        self.index = self._index_of([(segment.terms, segment.vocabulary) for segment in segments])
        self.phrasing_index = None
        if self.passages > sum(segment.passages for segment in segments):
            self.phrasing_index = self._index_of(
                [(segment.phrasing_terms, _NO_WORDS) for segment in segments]
            )

    def __len__(self) -> int:
        return self.index.size

    @cached_property
    def living_vectors(self) -> int:
        return sum(int(np.diff(segment.vector_keys.starts)[alive].sum()) for segment, alive in self.parts)

    @property
    def held_vectors(self) -> int:
        return sum(len(segment.vector_keys.values) for segment, _ in self.parts if segment.vectors)

    @property
    def columns(self) -> Sequence[Columns]:
        return [part.segment.columns for part in self.parts]

    def apply(self, entries: Sequence[Entry], deleted_ids: Collection[str]) -> "Snapshot":
        """Deletes, then adds or replaces."""
        newest = {entry.record.id: entry for entry in entries}
        gone = {*deleted_ids, *newest}
        parts = [part.without(gone) for part in self.parts]
        parts += [Part.whole(Segment.of(batch)) for batch in _batches(newest.values())]
        return Snapshot(_compacted(parts))

    def without_vectors(self, revision: int) -> "Snapshot":
        """Lets go of the vectors that were written up to this revision."""
        parts = [
            Part(
                replace(segment, vectors=None)
                if segment.vectors and segment.revision <= revision
                else segment,
                alive,
            )
            for segment, alive in self.parts
        ]
        return Snapshot(_compacted(parts))

    def living_rows(self) -> Rows:
        return np.flatnonzero(self._alive)

    def rows_of(self, ids: Iterable[str]) -> Rows:
        """The living rows, ascending. Unknown ids are ignored."""
        wanted = set(ids)
        found = [
            first + row
            for part, first in zip(self.parts, self.firsts, strict=False)
            for row in part.rows_of(wanted)
        ]
        rows = np.array(sorted(found), np.intp)
        return rows.compress(self._alive[rows])

    def similarities(self, query: Floats, rows: Rows | None) -> Floats:
        return self._best(query, rows, of_phrasings=False)

    def phrasing_similarities(self, query: Floats, rows: Rows | None) -> Floats:
        return self._best(query, rows, of_phrasings=True)

    def shares(self, rows: Rows) -> Iterator[tuple[Segment, Rows]]:
        """Each segment with its own numbers for those of `rows` (ascending) that it has."""
        shares = np.split(rows, rows.searchsorted(self.firsts[1:-1]))
        for part, first, share in zip(self.parts, self.firsts, shares, strict=False):
            yield part.segment, share - first

    def document(self, row: int) -> Document:
        segment, row = self._locate(row)
        return segment.document(row)

    def record(self, row: int) -> StoredDocument:
        segment, row = self._locate(row)
        return segment.records[row]

    def id_of(self, row: int) -> str:
        return self.record(row).id

    def _best(self, query: Floats, rows: Rows | None, of_phrasings: bool) -> Floats:
        shares = ((part.segment, None) for part in self.parts) if rows is None else self.shares(rows)
        scores = [np.empty(0, np.float32)]
        for segment, share in shares:
            if share is None or len(share):
                assert segment.vectors, "these rows' vectors are in the index"
                scores.append(segment.vectors.best(query, share, of_phrasings))
        return np.concatenate(scores)

    def _index_of(self, shards: Sequence[tuple[Terms, Vocabulary]]) -> KeywordIndex:
        return KeywordIndex(
            [
                Shard(first, terms.postings, words)
                for first, (terms, words) in zip(self.firsts, shards, strict=False)
            ],
            np.concatenate([np.ones(0, np.float32), *(terms.lengths for terms, _ in shards)]),
            None if self._alive.all() else self._alive,
        )

    def _locate(self, row: int) -> tuple[Segment, int]:
        at = bisect_right(self.firsts, row) - 1
        return self.parts[at].segment, row - self.firsts[at]


def _batches(entries: Iterable[Entry]) -> list[list[Entry]]:
    batches: list[list[Entry]] = []
    for _, alike in groupby(entries, lambda entry: entry.halves is None):
        room = 0
        for entry in alike:
            if room <= 0:
                batches.append([])
                room = LARGEST_MERGE
            batches[-1].append(entry)
            room -= len(entry.record.spans)
    return batches


def _compacted(parts: Sequence[Part]) -> list[Part]:
    """Merges neighbours of like size, so a document is copied only a logarithmic number of times."""
    kept: list[Part] = []
    for part in parts:
        if not part.alive.any():
            continue
        group, weight = [part], part.segment.weight
        while kept and _should_merge(older := kept[-1].segment, part.segment, weight):
            group.insert(0, kept.pop())
            weight += older.weight
        is_stale = np.count_nonzero(part.alive) <= (1 - MOST_DEAD) * len(part.alive)
        kept.append(Part.whole(Segment.merge(group)) if len(group) > 1 or is_stale else part)
    return kept


def _should_merge(older: Segment, newer: Segment, weight: int) -> bool:
    """`weight` is that of `newer` and of those that have joined it."""
    total = older.weight + weight
    is_alike = (older.vectors is None) == (newer.vectors is None)
    return is_alike and total <= LARGEST_MERGE and (older.weight < 2 * weight or total <= ALWAYS_MERGE)
