"""What ranking needs of a collection, or of one Rank's items."""

from typing import NamedTuple, Protocol

import numkong
import numpy as np

from embed_service.retrieval.index.arrays import Floats, Halves, Rows
from embed_service.retrieval.index.keyword_index import KeywordIndex

Spans = tuple[tuple[int, int], ...]


class Document(NamedTuple):
    title: str
    text: str
    # One span and one vector for each passage.
    spans: Spans
    vectors: Halves


class Corpus(Protocol):
    @property
    def index(self) -> KeywordIndex: ...

    @property
    def passages(self) -> int: ...

    def similarities(self, query: Floats, rows: Rows | None) -> Floats:
        """The cosine of each row's best passage. `rows` ascend; None means all."""

    def document(self, row: int) -> Document: ...


def cosines(vectors: Halves, query: Floats | Halves) -> Floats:
    if not len(vectors):
        return np.empty(0, np.float32)
    # numpy has no fast product of halves.
    return np.asarray(numkong.dot(vectors, query.astype(np.float16)[None]), np.float32).ravel()


def best_of_each(passage_scores: Floats, starts: Rows) -> Floats:
    """`starts` holds each document's first passage."""
    return (
        passage_scores if len(passage_scores) == len(starts) else np.maximum.reduceat(passage_scores, starts)
    )
