"""A batch of documents that never changes. A snapshot is a few of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from embed_service.retrieval.index.arrays import Floats, Halves, Mask, Rows
from embed_service.retrieval.index.columns import Columns
from embed_service.retrieval.index.corpus import Document, Spans, best_of_each, cosines
from embed_service.retrieval.index.postings import InvertedPostings, Keywords, Postings
from embed_service.retrieval.index.vocabulary import Vocabulary
from embed_service.retrieval.text.passages import Passage

# Copying a vector out costs about as much as scanning this many.
GATHER_COST = 4

# Takes a title and a text.
Analyse = Callable[[str, str], Keywords]


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    title: str
    text: str
    source: str
    metadata: dict[str, Any]
    passages: list[Passage]
    vectors: NDArray[np.float32]


class StoredDocument(NamedTuple):
    id: str
    title: str
    text: str
    source: str
    metadata: dict[str, Any]
    spans: Spans


@dataclass(frozen=True)
class Segment:
    records: list[StoredDocument]
    vectors: Halves
    # Where each record's vectors begin, and then where the last ones end.
    starts: Rows
    lengths: Floats
    postings: InvertedPostings
    vocabulary: Vocabulary

    @classmethod
    def of(cls, entries: Sequence[Entry], analyse: Analyse) -> "Segment":
        keywords = [analyse(entry.title, entry.text) for entry in entries]
        records = [
            StoredDocument(
                e.id, e.title, e.text, e.source, e.metadata, tuple((p.start, p.end) for p in e.passages)
            )
            for e in entries
        ]
        return cls(
            records,
            np.concatenate([entry.vectors for entry in entries], dtype=np.float16),
            _starts(records),
            np.array([each.length for each in keywords], np.float32),
            InvertedPostings.of(Postings.of(keywords)),
            Vocabulary.without_repeats(each.names for each in keywords),
        )

    @classmethod
    def merge(cls, parts: Sequence[tuple["Segment", Mask]]) -> "Segment":
        """The living rows of each part, without analysing any text again."""
        records: list[StoredDocument] = []
        postings = []
        for segment, alive in parts:
            flat = segment.postings.flat()
            new_rows = (alive.cumsum() - 1 + len(records)).astype(np.int32)
            postings.append(flat._replace(rows=new_rows[flat.rows]).take(alive[flat.rows]))
            records += compress(segment.records, alive)
        inverted = InvertedPostings.of(Postings.join(postings))
        vocabulary = Vocabulary.without_repeats(segment.vocabulary.lines for segment, _ in parts)
        return cls(
            records,
            np.concatenate(
                [segment.vectors[alive.repeat(np.diff(segment.starts))] for segment, alive in parts]
            ),
            _starts(records),
            np.concatenate([segment.lengths[alive] for segment, alive in parts]),
            inverted,
            vocabulary if all(alive.all() for _, alive in parts) else vocabulary.held_by(inverted.terms),
        )

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {record.id: row for row, record in enumerate(self.records)}

    @cached_property
    def columns(self) -> Columns:
        return Columns([record.metadata for record in self.records])

    def similarities(self, query: Floats, rows: Rows | None) -> Floats:
        if rows is None or len(rows) * GATHER_COST > len(self.records):
            scores = best_of_each(cosines(self.vectors, query), self.starts[:-1])
            return scores if rows is None else scores[rows]
        if len(self.vectors) == len(self.records):
            return cosines(self.vectors[rows], query)
        sizes = self.starts[rows + 1] - self.starts[rows]
        starts = sizes.cumsum() - sizes
        picked = (self.starts[rows] - starts).repeat(sizes) + np.arange(sizes.sum())
        return best_of_each(cosines(self.vectors[picked], query), starts)

    def document(self, row: int) -> Document:
        record = self.records[row]
        return Document(
            record.title, record.text, record.spans, self.vectors[self.starts[row] : self.starts[row + 1]]
        )


def _starts(records: Sequence[StoredDocument]) -> Rows:
    return np.cumsum([0, *(len(record.spans) for record in records)], dtype=np.intp)
