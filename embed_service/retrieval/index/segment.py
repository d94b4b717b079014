"""A batch of documents that never changes. A snapshot is a few of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from embed_service.retrieval.index.arrays import Floats, Ints, Mask, Ragged, Rows, ranges
from embed_service.retrieval.index.columns import Columns
from embed_service.retrieval.index.corpus import Document, Spans, best_of_each, best_or_nan, cosines
from embed_service.retrieval.index.postings import InvertedPostings, Keywords, Postings
from embed_service.retrieval.index.vocabulary import Vocabulary

# Copying a vector out costs about as much as scanning this many.
GATHER_COST = 4

_NO_KEYWORDS = Keywords(b"", b"", b"", 0, "")
_NO_VECTORS = np.empty((0, 0), np.float16)


class StoredDocument(NamedTuple):
    id: str
    title: str
    text: str
    source: str
    metadata: dict[str, Any]
    spans: Spans
    # Finds its vectors in the catalog.
    search_key: bytes


class Entry(NamedTuple):
    record: StoredDocument
    keywords: Keywords
    phrasing_keywords: Keywords | None
    # An int64 that names each vector in the index: the passages', then the phrasings'.
    vector_keys: bytes
    # Those vectors in float16, unless the index has them.
    halves: bytes | None
    revision: int


class Terms(NamedTuple):
    postings: InvertedPostings
    lengths: Floats

    @classmethod
    def of(cls, rows: Sequence[Keywords]) -> "Terms":
        lengths = np.array([each.length for each in rows], np.float32)
        return cls(InvertedPostings.of(Postings.of(rows)), lengths)

    @classmethod
    def merge(cls, parts: Sequence[tuple["Terms", Mask]]) -> "Terms":
        postings, first = [], 0
        for terms, alive in parts:
            flat = terms.postings.flat()
            new_rows = (alive.cumsum() - 1 + first).astype(np.int32)
            postings.append(flat._replace(rows=new_rows[flat.rows]).take(alive[flat.rows]))
            first += int(np.count_nonzero(alive))
        lengths = np.concatenate([terms.lengths[alive] for terms, alive in parts])
        return cls(InvertedPostings.of(Postings.join(postings)), lengths)


class Vectors(NamedTuple):
    passages: Ragged
    phrasings: Ragged

    @classmethod
    def of(cls, halves: Sequence[bytes], counts: Rows, passages: Rows) -> "Vectors":
        """For each row: its vectors, how many they are, and how many of them, the first, are of passages."""
        values = np.frombuffer(b"".join(halves), "<f2").reshape(counts.sum(), -1)
        starts, phrasings = counts.cumsum() - counts, counts - passages
        return cls(
            Ragged.of(values[ranges(starts, passages)], passages),
            Ragged.of(values[ranges(starts + passages, phrasings)], phrasings),
        )

    @classmethod
    def merge(cls, parts: Sequence[tuple["Vectors", Rows]]) -> "Vectors":
        return cls(
            Ragged.join([vectors.passages.take(rows) for vectors, rows in parts]),
            Ragged.join([vectors.phrasings.take(rows) for vectors, rows in parts]),
        )

    def best(self, query: Floats, rows: Rows | None, of_phrasings: bool) -> Floats:
        """Each row's best cosine; NaN for a row without phrasings."""
        own = self.phrasings if of_phrasings else self.passages
        if rows is not None and len(rows) * GATHER_COST < len(own.starts):
            own, rows = own.take(rows), None
        scores = cosines(own.values, query)
        best = best_or_nan(scores, own.starts) if of_phrasings else best_of_each(scores, own.starts[:-1])
        return best if rows is None else best[rows]


@dataclass(frozen=True)
class Segment:
    records: list[StoredDocument]
    terms: Terms
    phrasing_terms: Terms
    vocabulary: Vocabulary
    vector_keys: Ragged
    # None once the index has them.
    vectors: Vectors | None
    # The latest among its entries.
    revision: int

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Segment":
        """Either all of the entries hold their vectors, or none."""
        records, keywords, phrasing_keywords, keys, halves, revisions = zip(*entries, strict=True)
        counts = np.array(list(map(len, keys)), np.intp) // np.dtype("<i8").itemsize
        passages = np.array([len(record.spans) for record in records], np.intp)
        return cls(
            list(records),
            Terms.of(keywords),
            Terms.of([each or _NO_KEYWORDS for each in phrasing_keywords]),
            Vocabulary.without_repeats(each.names for each in keywords),
            Ragged.of(np.frombuffer(b"".join(keys), "<i8"), counts),
            None if halves[0] is None else Vectors.of(halves, counts, passages),
            max(revisions),
        )

    @classmethod
    def merge(cls, parts: Sequence[tuple["Segment", Mask]]) -> "Segment":
        """The living rows of each part. Either all of the parts hold their vectors, or none."""
        terms = Terms.merge([(segment.terms, alive) for segment, alive in parts])
        vocabulary = Vocabulary.without_repeats(segment.vocabulary.lines for segment, _ in parts)
        living = [(segment, np.flatnonzero(alive)) for segment, alive in parts]
        held = [(segment.vectors, rows) for segment, rows in living if segment.vectors]
        return cls(
            [record for segment, alive in parts for record in compress(segment.records, alive)],
            terms,
            Terms.merge([(segment.phrasing_terms, alive) for segment, alive in parts]),
            vocabulary
            if all(alive.all() for _, alive in parts)
            else vocabulary.held_by(terms.postings.terms),
            Ragged.join([segment.vector_keys.take(rows) for segment, rows in living]),
            Vectors.merge(held) if held else None,
            max(segment.revision for segment, _ in parts),
        )

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {record.id: row for row, record in enumerate(self.records)}

    @cached_property
    def columns(self) -> Columns:
        return Columns([record.metadata for record in self.records])

    @cached_property
    def passages(self) -> int:
        return sum(len(record.spans) for record in self.records)

    @property
    def weight(self) -> int:
        """Roughly what merging it costs."""
        return len(self.vector_keys.values) if self.vectors else self.passages

    def document(self, row: int) -> Document:
        record = self.records[row]
        vectors = self.vectors.passages.row(row) if self.vectors else _NO_VECTORS
        return Document(record.title, record.text, record.spans, vectors)

    def holding(self, vector_keys: Ints) -> tuple[Rows, Rows]:
        """The rows that have these vectors, and for each, which of the keys it has."""
        keys, rows = self._rows_by_key
        starts = keys.searchsorted(vector_keys)
        sizes = keys.searchsorted(vector_keys, "right") - starts
        return rows[ranges(starts, sizes)], np.arange(len(vector_keys)).repeat(sizes)

    @cached_property
    def _rows_by_key(self) -> tuple[Ints, Rows]:
        keys, starts = self.vector_keys
        order = keys.argsort()
        return keys[order], np.arange(len(self.records)).repeat(np.diff(starts))[order]
