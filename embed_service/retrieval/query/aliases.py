"""Lets a synonym or another spelling match in place of a query's own words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.index.matches import Matches
from embed_service.retrieval.index.postings import Postings


@dataclass(frozen=True)
class Alias:
    """A document that has all of `found_by` counts as having `stands_for`."""

    found_by: list[int]
    stands_for: list[int]
    # What `found_by` spells, for highlighting.
    text: str = ""
    # A far-fetched guess. It helps to order documents, but makes none a match.
    is_far: bool = False


def with_aliases(matches: Matches, aliases: Sequence[Alias], index: KeywordIndex) -> Matches:
    if not aliases:
        return matches
    others = Matches.of((term for alias in aliases for term in alias.found_by), index)
    present = others.present()
    added = []
    for alias in aliases:
        if alias.found_by and present.issuperset(alias.found_by):
            holders = others.holding(alias.found_by)
            for position in np.flatnonzero(matches.is_among(alias.stands_for)):
                added.append(holders._replace(terms=np.full(len(holders.rows), position)))
    if not added:
        return matches
    # A row that has a term under several names counts once, where it is most prominent.
    found = matches.postings
    is_aliased = matches.is_among(term for alias in aliases for term in alias.stands_for)[found.terms]
    both = Postings.join([found.take(is_aliased), *added])
    cells = both.terms * matches.row_count + both.rows
    order = np.lexsort((both.counts, both.prominence, cells))
    is_best = np.diff(cells[order], append=-1) != 0
    return matches._replace(postings=Postings.join([found.take(~is_aliased), both.take(order[is_best])]))
