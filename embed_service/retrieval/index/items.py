"""The items of one Rank, in the shape of a collection."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from embed_service.retrieval.index.arrays import Floats, Rows
from embed_service.retrieval.index.corpus import Document, Spans, best_of_each, cosines
from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.index.postings import Keywords

# Python's own bytes for the objects of one item, and for each span.
ITEM_OVERHEAD = 900
SPAN_OVERHEAD = 120


class Item(NamedTuple):
    document: Document
    keywords: Keywords
    # The memory behind `document.vectors`, kept because bytes join several times faster than arrays.
    vector_bytes: bytes
    # Roughly its bytes in memory.
    size: int

    @classmethod
    def of(cls, title: str, text: str, spans: Spans, vectors: Floats, keywords: Keywords) -> "Item":
        packed = vectors.astype(np.float16).tobytes()
        document = Document(title, text, spans, np.frombuffer(packed, np.float16).reshape(vectors.shape))
        characters = len(title) + len(text) + len(keywords.names)
        terms = len(keywords.terms) + 2 * len(keywords.counts)
        size = ITEM_OVERHEAD + SPAN_OVERHEAD * len(spans) + len(packed) + 2 * characters + terms
        return cls(document, keywords, packed, size)


class Items:
    def __init__(self, ids: Sequence[str], items: Sequence[Item]) -> None:
        self.ids = ids
        self._documents: Sequence[Document]
        self._documents, keywords, packed, sizes = zip(*items, strict=True)
        self.index = KeywordIndex.of(keywords)
        # It keeps its items alive, and holds a joined copy of them.
        self.size: int = 2 * sum(sizes)
        dimensions = self._documents[0].vectors.shape[1]
        self._vectors = np.frombuffer(b"".join(packed), np.float16).reshape(-1, dimensions)
        self.passages = len(self._vectors)
        lengths = np.fromiter(map(len, packed), np.intp, len(packed))
        self._starts = (lengths.cumsum() - lengths) // self._vectors[0].nbytes

    def similarities(self, query: Floats, rows: Rows | None) -> Floats:
        scores = best_of_each(cosines(self._vectors, query), self._starts)
        return scores if rows is None else scores[rows]

    def document(self, row: int) -> Document:
        return self._documents[row]
