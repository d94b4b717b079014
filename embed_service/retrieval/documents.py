"""What ranking needs of a collection, or of one Rank's items."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from embed_service.retrieval.index import KeywordIndex

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]
Spans = tuple[tuple[int, int], ...]


class Document(NamedTuple):
    title: str
    text: str
    # One span and one vector for each passage.
    spans: Spans
    vectors: Floats


class Corpus(Protocol):
    @property
    def index(self) -> KeywordIndex: ...

    @property
    def passages(self) -> int: ...

    def similarities(self, query: Floats, rows: Rows | None) -> Floats:
        """The cosine of each row's best passage. `rows` ascend; None means all."""

    def document(self, row: int) -> Document: ...


def best_of_each(passage_scores: Floats, starts: Rows) -> Floats:
    """`starts` holds each document's first passage."""
    return (
        passage_scores if len(passage_scores) == len(starts) else np.maximum.reduceat(passage_scores, starts)
    )
