"""Where a query's terms occur."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from embed_service.retrieval.index.arrays import Ints
from embed_service.retrieval.index.keyword_index import KeywordIndex, common_rows, sorted_terms
from embed_service.retrieval.index.postings import Postings


class Matches(NamedTuple):
    # Sorted. `postings.terms` holds positions in it.
    terms: Ints
    postings: Postings
    # In the whole index, dead rows included.
    row_count: int

    @classmethod
    def of(cls, terms: Iterable[int], index: KeywordIndex) -> "Matches":
        wanted = sorted_terms(terms)
        return cls(wanted, index.find(wanted), len(index.lengths))

    def is_among(self, some: Iterable[int]) -> NDArray[np.bool_]:
        """For each of `terms`, whether it is one of `some`."""
        chosen = set(some)
        return np.array([term in chosen for term in self.terms.tolist()], bool)

    def rows_per_term(self) -> NDArray[np.intp]:
        return np.bincount(self.postings.terms, minlength=len(self.terms))

    def present(self) -> set[int]:
        """Those of `terms` that some row has."""
        return set(self.terms[self.rows_per_term() > 0].tolist())

    def holding(self, some: Iterable[int]) -> Postings:
        """One posting for each row that has all of `some`, with the least count and prominence among them."""
        is_chosen = self.is_among(some)
        return common_rows(self.postings.take(is_chosen[self.postings.terms]), int(is_chosen.sum()))
