"""The items of one Rank, in the shape of a collection."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from embed_service.retrieval.documents import Document, Floats, Rows, best_of_each
from embed_service.retrieval.index import KeywordIndex
from embed_service.retrieval.keywords import Keywords

# Python's own bytes for the objects of one item, and for each span.
ITEM_OVERHEAD = 900
SPAN_OVERHEAD = 120


class Item(NamedTuple):
    document: Document
    keywords: Keywords

    @property
    def size(self) -> int:
        """Roughly its bytes in memory."""
        document, keywords = self
        characters = len(document.title) + len(document.text) + len(keywords.names)
        passages = document.vectors.nbytes + SPAN_OVERHEAD * len(document.spans)
        return ITEM_OVERHEAD + 2 * characters + passages + len(keywords.terms) + 2 * len(keywords.counts)


class Items:
    def __init__(self, items: Sequence[Item]) -> None:
        self._documents = [item.document for item in items]
        self.index = KeywordIndex.of([item.keywords for item in items])
        self._vectors = np.concatenate([document.vectors for document in self._documents])
        self._starts = np.cumsum([0, *(len(document.spans) for document in self._documents[:-1])])
        self.passages = len(self._vectors)

    def similarities(self, query: Floats, rows: Rows | None) -> Floats:
        scores = best_of_each(self._vectors @ query, self._starts)
        return scores if rows is None else scores[rows]

    def document(self, row: int) -> Document:
        return self._documents[row]
