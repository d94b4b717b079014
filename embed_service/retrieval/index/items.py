"""The items of one Rank, in the shape of a collection."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from embed_service.retrieval.index.arrays import Floats, Halves, Rows
from embed_service.retrieval.index.columns import Columns
from embed_service.retrieval.index.corpus import Document, Spans, best_of_each, best_or_nan, cosines
from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.index.postings import Keywords

# Python's own bytes for the objects of one item, and for each span or phrasing.
ITEM_OVERHEAD = 900
PART_OVERHEAD = 120


class Analysed(NamedTuple):
    """An item's passages, or its phrasings."""

    keywords: Keywords
    # Half-precision vectors. Bytes join several times faster than arrays.
    vectors: bytes

    @classmethod
    def of(cls, keywords: Keywords, vectors: Floats) -> "Analysed":
        return cls(keywords, vectors.astype(np.float16).tobytes())

    @property
    def size(self) -> int:
        terms = len(self.keywords.terms) + 2 * len(self.keywords.counts)
        return len(self.vectors) + terms + 2 * len(self.keywords.names)


class Item(NamedTuple):
    document: Document
    text: Analysed
    phrasings: Analysed
    # Roughly its bytes in memory.
    size: int

    @classmethod
    def of(
        cls, title: str, text: str, phrasings: Sequence[str], spans: Spans, own: Analysed, phrased: Analysed
    ) -> "Item":
        document = Document(
            title, text, spans, np.frombuffer(own.vectors, np.float16).reshape(len(spans), -1)
        )
        characters = len(title) + len(text) + sum(map(len, phrasings))
        overhead = ITEM_OVERHEAD + PART_OVERHEAD * (len(spans) + len(phrasings))
        return cls(document, own, phrased, overhead + 2 * characters + own.size + phrased.size)


class Items:
    def __init__(
        self, ids: Sequence[str], items: Sequence[Item], metadata: Sequence[Mapping[str, Any]]
    ) -> None:
        self.ids = ids
        self.columns = [Columns(metadata)]
        self._items = items
        dimensions = items[0].document.vectors.shape[1]

        self.index = KeywordIndex.of([item.text.keywords for item in items])
        self._vectors, self._starts = _joined([item.text.vectors for item in items], dimensions)
        self.passages = len(self._vectors)

        self.phrasing_index = None
        if any(vectors := [item.phrasings.vectors for item in items]):
            self.phrasing_index = KeywordIndex.of([item.phrasings.keywords for item in items])
            self._phrasing_vectors, self._phrasing_starts = _joined(vectors, dimensions)

    def similarities(self, query: Floats, rows: Rows | None) -> Floats:
        scores = best_of_each(cosines(self._vectors, query), self._starts[:-1])
        return scores if rows is None else scores[rows]

    def phrasing_similarities(self, query: Floats, rows: Rows | None) -> Floats:
        scores = best_or_nan(cosines(self._phrasing_vectors, query), self._phrasing_starts)
        return scores if rows is None else scores[rows]

    def document(self, row: int) -> Document:
        return self._items[row].document

    def id_of(self, row: int) -> str:
        return self.ids[row]

    def rows_of(self, ids: Iterable[str]) -> Rows:
        wanted = set(ids)
        return np.flatnonzero([id in wanted for id in self.ids])


def _joined(packed: Sequence[bytes], dimensions: int) -> tuple[Halves, Rows]:
    """All the vectors; and where each item's begin, then where the last ones end."""
    ends = np.fromiter(map(len, (b"", *packed)), np.intp, len(packed) + 1).cumsum()
    return np.frombuffer(b"".join(packed), np.float16).reshape(-1, dimensions), ends // (2 * dimensions)
