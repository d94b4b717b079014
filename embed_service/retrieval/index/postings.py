"""Which rows hold which terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from embed_service.retrieval.index.arrays import Ints, ranges

SIEVE_MASK = 0xFFFF


class Keywords(NamedTuple):
    """One document's terms. `terms` (int64), `counts` and `prominence` (a byte each) run in parallel."""

    terms: bytes
    counts: bytes
    prominence: bytes
    length: int
    # Spellings that a mistyped query can be corrected to, each followed by a newline.
    names: str


class Postings(NamedTuple):
    """One element for each term of each row, unsorted: quick to build, so it suits a Rank's items."""

    terms: Ints
    rows: NDArray[np.int32]
    counts: NDArray[np.uint8]
    prominence: NDArray[np.uint8]

    @classmethod
    def of(cls, documents: Sequence[Keywords]) -> "Postings":
        counts = [each.counts for each in documents]
        return cls(
            np.frombuffer(b"".join([each.terms for each in documents]), np.int64),
            np.arange(len(counts), dtype=np.int32).repeat(
                np.fromiter(map(len, counts), np.intp, len(counts))
            ),
            np.frombuffer(b"".join(counts), np.uint8),
            np.frombuffer(b"".join([each.prominence for each in documents]), np.uint8),
        )

    @classmethod
    def join(cls, parts: Sequence["Postings"]) -> "Postings":
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: NDArray[np.integer] | NDArray[np.bool_]) -> "Postings":
        return Postings(self.terms[which], self.rows[which], self.counts[which], self.prominence[which])

    def find(self, terms: Ints) -> "Postings":
        """The postings of `terms` (sorted), with each term replaced by its position there."""
        sieve = np.zeros(SIEVE_MASK + 1, bool)
        sieve[terms & SIEVE_MASK] = True
        likely = self.take(np.flatnonzero(sieve.take(self.terms & SIEVE_MASK)))
        positions = terms[:-1].searchsorted(likely.terms)
        return likely._replace(terms=positions).take(terms[positions] == likely.terms)


@dataclass(frozen=True)
class InvertedPostings:
    """Grouped by term, so that a query reads only its own."""

    terms: Ints
    starts: Ints
    rows: NDArray[np.int32]
    counts: NDArray[np.uint8]
    prominence: NDArray[np.uint8]

    @classmethod
    def of(cls, postings: Postings) -> "InvertedPostings":
        terms, rows, counts, prominence = postings.take(postings.terms.argsort(kind="stable"))
        starts = np.flatnonzero(np.r_[True, terms[1:] != terms[:-1]][: len(terms)])
        return cls(terms[starts], np.r_[starts, len(terms)], rows, counts, prominence)

    def flat(self) -> Postings:
        return Postings(self.terms.repeat(np.diff(self.starts)), self.rows, self.counts, self.prominence)

    def find(self, terms: Ints) -> Postings:
        """The postings of `terms` (sorted), with each term replaced by its position there."""
        starts = self.starts[self.terms.searchsorted(terms)]
        sizes = self.starts[self.terms.searchsorted(terms, "right")] - starts
        picked = ranges(starts, sizes)
        return Postings(
            np.arange(len(terms)).repeat(sizes),
            self.rows[picked],
            self.counts[picked],
            self.prominence[picked],
        )
