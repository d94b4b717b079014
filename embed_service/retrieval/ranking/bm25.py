"""Keyword scores for every row."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from embed_service.retrieval.index.corpus import Floats
from embed_service.retrieval.index.keyword_index import KeywordIndex, common_rows, sorted_terms
from embed_service.retrieval.index.postings import Ints, Postings
from embed_service.retrieval.listings.roles import Place
from embed_service.retrieval.query.understanding import Query
from embed_service.retrieval.text.words import Word, terms

K1 = 1.2
# For a query that names a thing. Saying a name more often does not make a listing that thing.
NAME_K1 = 0.3
# Above the customary 0.75, because a long text holds many bigrams by accident.
B = 0.9
FILLER_WEIGHT = 0.5
# What is left of a score, by where the document has the thing that the query names.
PLACE_FACTORS = np.array([0.25, 0.35, 0.55, 0.7, 0.85, 1.0], np.float32)
OTHER_MODEL_FACTOR = 0.6


@dataclass(frozen=True)
class KeywordScores:
    bm25: Floats
    # The idf-weighted share of the query's content terms that each row has.
    coverage: Floats
    # From 0 to 1: how surely each row is the thing that the query names. None if it names none.
    fit: Floats | None


def score(query: Query, index: KeywordIndex) -> KeywordScores:
    rows = len(index.lengths)
    wanted = sorted_terms(terms(query.words))
    found = _with_aliases(index.find(wanted), wanted, query, index)

    frequencies = np.bincount(found.terms, minlength=len(wanted))
    idf = np.log1p((index.size - frequencies + 0.5) / (frequencies + 0.5)).astype(np.float32)
    # 알려줘 is rare in most collections, but no more telling for that.
    idf[~_marked(wanted, _telling_terms(query.words))] *= FILLER_WEIGHT
    counts = found.counts.astype(np.float32)
    k1 = NAME_K1 if query.head or query.model else K1
    saturated = counts * (k1 + 1) / (counts + k1 * (1 - B) + k1 * B * index.relative_lengths[found.rows])
    bm25 = np.bincount(found.rows, idf[found.terms] * saturated, rows).astype(np.float32)

    content = idf * _marked(wanted, [term for word in query.words for term in word.content])
    shares = content / (content.sum() or 1)
    coverage = np.minimum(np.bincount(found.rows, shares[found.terms], rows), 1).astype(np.float32)
    return KeywordScores(bm25, coverage, _fit(query, wanted, found, rows))


def _telling_terms(words: Sequence[Word]) -> list[int]:
    runs = groupby(words, key=lambda word: bool(word.content))
    return [term for is_telling, run in runs if is_telling for term in terms(list(run))]


def _marked(wanted: Ints, some: list[int]) -> NDArray[np.bool_]:
    chosen = set(some)
    return np.array([term in chosen for term in wanted.tolist()], bool)


def _with_aliases(found: Postings, wanted: Ints, query: Query, index: KeywordIndex) -> Postings:
    if not query.aliases:
        return found
    other_terms = sorted_terms(term for alias in query.aliases for term in alias.found_by)
    other = index.find(other_terms)
    present = set(other_terms[np.bincount(other.terms, minlength=len(other_terms)) > 0].tolist())
    parts = []
    for alias in query.aliases:
        if alias.found_by and present.issuperset(alias.found_by):
            holders = _holding(other, other_terms, alias.found_by)
            for position in np.flatnonzero(_marked(wanted, alias.stands_for)):
                parts.append(holders._replace(terms=np.full(len(holders.rows), position)))
    if not parts:
        return found
    # A row that has a term under several names counts once, in its best place.
    is_aliased = _marked(wanted, [term for alias in query.aliases for term in alias.stands_for])[found.terms]
    both = Postings.join([found.take(is_aliased), *parts])
    cells = both.terms * len(index.lengths) + both.rows
    order = np.lexsort((both.counts, both.places, cells))
    is_best = np.diff(cells[order], append=-1) != 0
    return Postings.join([found.take(~is_aliased), both.take(order[is_best])])


def _holding(found: Postings, wanted: Ints, some: list[int]) -> Postings:
    marked = _marked(wanted, some)
    return common_rows(found.take(marked[found.terms]), int(marked.sum()))


def _fit(query: Query, wanted: Ints, found: Postings, rows: int) -> Floats | None:
    if not query.head and not query.model:
        return None
    fit = np.full(rows, PLACE_FACTORS[Place.BODY])
    if not query.wants_accessory:
        # 캐논 렌즈캡 is no answer to 캐논 카메라, though it never says 카메라.
        fit[found.rows] = PLACE_FACTORS[Place.FITTED]
        fit[found.rows[found.places > Place.FITTED]] = PLACE_FACTORS[Place.BODY]
    holders = _holding(found, wanted, query.head)
    if not len(holders.rows):
        holders = _holding(found, wanted, query.model)
    fit[holders.rows] = PLACE_FACTORS[holders.places]
    if query.model:
        is_other = np.ones(rows, bool)
        is_other[_holding(found, wanted, query.model).rows] = False
        fit[is_other] *= OTHER_MODEL_FACTOR
    return fit
