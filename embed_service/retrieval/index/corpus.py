"""What ranking needs of a collection, or of one Rank's items."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numkong
import numpy as np

from embed_service.retrieval.index.arrays import Floats, Halves, Rows
from embed_service.retrieval.index.columns import Columns
from embed_service.retrieval.index.keyword_index import KeywordIndex

Spans = tuple[tuple[int, int], ...]


class Document(NamedTuple):
    title: str
    text: str
    # One span for each passage, and one vector unless the process holds none.
    spans: Spans
    vectors: Halves


class Nearness(NamedTuple):
    """Some rows' best cosines with a query. NaN where a row has no phrasings."""

    # Ascending.
    rows: Rows
    passages: Floats
    phrasings: Floats | None


class Nearest(Protocol):
    async def __call__(
        self, query: Floats, rows: Rows | None, also: Rows, count: int, use_phrasings: bool
    ) -> Nearness | None:
        """About `count` of `rows` that are nearest, and those in `also`. None if the vector index is down."""


class Corpus(Protocol):
    @property
    def index(self) -> KeywordIndex: ...

    @property
    def phrasing_index(self) -> KeywordIndex | None:
        """The phrasings' terms, by the same row numbers. None if no row has any."""

    @property
    def columns(self) -> Sequence[Columns]: ...

    @property
    def passages(self) -> int: ...

    def similarities(self, query: Floats, rows: Rows | None) -> Floats:
        """The cosine of each row's best passage. `rows` ascend; None means all."""

    def phrasing_similarities(self, query: Floats, rows: Rows | None) -> Floats:
        """The cosine of each row's best phrasing. NaN for a row that has none."""

    def document(self, row: int) -> Document: ...

    def id_of(self, row: int) -> str: ...

    def rows_of(self, ids: Iterable[str]) -> Rows:
        """The living rows with these ids, ascending."""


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


def best_or_nan(scores: Floats, starts: Rows) -> Floats:
    """For documents that may have no score. `starts` holds each one's first, then where the last ones end."""
    best = np.full(len(starts) - 1, np.nan, np.float32)
    has_any = starts[1:] > starts[:-1]
    best[has_any] = best_of_each(scores, starts[:-1][has_any])
    return best
