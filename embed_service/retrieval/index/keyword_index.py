"""The keyword side of a collection, or of one Rank's items."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from embed_service.retrieval.index.arrays import Ints
from embed_service.retrieval.index.postings import InvertedPostings, Keywords, Postings
from embed_service.retrieval.index.vocabulary import Vocabulary, shared_vocabulary
from embed_service.retrieval.text.words import name_term


class Shard(NamedTuple):
    first_row: int
    postings: Postings | InvertedPostings
    vocabulary: Vocabulary


@dataclass(frozen=True)
class KeywordIndex:
    shards: Sequence[Shard]
    lengths: NDArray[np.float32]
    # False for a row that is deleted or outside the request's filter. None when there is no such row.
    alive: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, documents: Sequence[Keywords]) -> "KeywordIndex":
        vocabulary = shared_vocabulary(frozenset([each.names for each in documents]))
        shard = Shard(0, Postings.of(documents), vocabulary)
        return cls([shard], np.array([each.length for each in documents], np.float32))

    @cached_property
    def size(self) -> int:
        return len(self.lengths) if self.alive is None else int(self.alive.sum())

    @cached_property
    def relative_lengths(self) -> NDArray[np.float32]:
        total = float((self.lengths if self.alive is None else self.lengths[self.alive]).sum())
        return self.lengths * np.float32(self.size / max(total, 1))

    def find(self, terms: Ints) -> Postings:
        """The living postings of `terms` (sorted), with each term replaced by its position there."""
        parts = []
        for shard in self.shards:
            found = shard.postings.find(terms)
            parts.append(found._replace(rows=found.rows + shard.first_row) if shard.first_row else found)
        found = Postings.join(parts)
        return found if self.alive is None else found.take(self.alive[found.rows])

    def holding(self, terms: Collection[int]) -> Postings:
        """One posting for each row that has all the terms, with the least count and prominence among them."""
        wanted = sorted_terms(terms)
        return common_rows(self.find(wanted), len(wanted))

    def present(self, terms: Ints) -> set[int]:
        """Those of `terms` (sorted) that a living row has."""
        held = np.zeros(len(terms), bool)
        for shard in self.shards:
            missing = np.flatnonzero(~held)
            if not len(missing):
                break
            found = shard.postings.find(terms[missing])
            living = (
                found.terms if self.alive is None else found.terms[self.alive[found.rows + shard.first_row]]
            )
            held[missing[living]] = True
        return set(terms[held].tolist())

    def has_word_with(self, part: str) -> bool:
        return bool(self.names(lambda vocabulary: vocabulary.containing(part)))

    def in_other_script(self, name: str) -> set[str]:
        return set(self.names(lambda vocabulary: vocabulary.in_other_script(name)))

    def names(self, search: Callable[[Vocabulary], Iterable[str]]) -> dict[str, int]:
        """What `search` finds in living rows, with how many have each.

        A vocabulary also has the words of deleted and filtered rows, so it is read only through here.
        """
        return self.holders({name for shard in self.shards for name in search(shard.vocabulary)})

    def holders(self, names: Collection[str]) -> dict[str, int]:
        """How many living rows have each name. Those that none has are left out."""
        if not names or not self.shards:
            return {}
        listed = list(names)
        terms = np.fromiter(map(name_term, listed), np.int64, len(listed))
        wanted, positions = np.unique(terms, return_inverse=True)
        counts = np.bincount(self.find(wanted).terms, minlength=len(wanted))[positions]
        return {name: count for name, count in zip(listed, counts.tolist(), strict=True) if count}


def sorted_terms(terms: Iterable[int]) -> Ints:
    return np.array(sorted(set(terms)), np.int64)


def common_rows(found: Postings, terms: int) -> Postings:
    """Of postings for so many terms, one for each row that has them all."""
    if terms <= 1 or not len(found.rows):
        return found
    found = found.take(found.rows.argsort(kind="stable"))
    last = terms - 1
    firsts = np.flatnonzero(found.rows[last:] == found.rows[:-last])
    groups = firsts[:, None] + np.arange(terms)
    return Postings(
        found.terms[firsts], found.rows[firsts], found.counts[groups].min(1), found.prominence[groups].min(1)
    )
