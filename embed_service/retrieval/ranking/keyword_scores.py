"""What the keywords say of every row."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from embed_service.retrieval.index.arrays import Floats, Ints, Mask, Rows
from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.index.matches import Matches
from embed_service.retrieval.listings import rules
from embed_service.retrieval.listings.lexicon import SALES_TALK
from embed_service.retrieval.query.aliases import with_aliases
from embed_service.retrieval.query.understanding import Query
from embed_service.retrieval.ranking import bm25
from embed_service.retrieval.ranking.order import leading
from embed_service.retrieval.text.words import Word, spelling, term_of, terms

K1 = 1.2
# For a query that names a product. Repeating a name does not make a listing that product.
PRODUCT_K1 = 0.3
# Above the customary 0.75, because a long text holds many bigrams by accident.
B = 0.9
# A filler such as 알려줘 is rare in most collections, so its idf overrates it.
FILLER_WEIGHT = 0.5
# An abbreviation such as AS is one term, where a Korean word of the same weight is about three.
ABBREVIATION_WEIGHT = 3
# What a term in a phrasing counts for, against one in the document's own words.
PHRASING_WEIGHT = 0.6
# A double holds this many bits exactly. No row is expected to hold every word of a longer query.
MOST_TERMS_HELD = 53


class KeywordScores(NamedTuple):
    """The arrays have a value for every row of the index."""

    bm25: Floats
    # How much of that comes from phrasings. None if they hold no term of the query.
    lift: Floats | None
    # What a row of average length would score with each of the query's terms once.
    ideal: float
    # The idf-weighted share of the query's content terms that each row has.
    coverage: Floats
    has_every_word: Mask
    # The rows that have a word of the query that is more than a number or a stray syllable.
    has_a_word: Mask
    # The rows whose own words hold a query that is a name. Worked out only where there are phrasings.
    has_the_name: Mask | None
    # Each listing rule's factors, by its name. Empty unless the query names a product.
    rules: dict[str, Floats]

    def take(self, rows: Rows) -> "KeywordScores":
        return KeywordScores(
            self.bm25[rows],
            None if self.lift is None else self.lift[rows],
            self.ideal,
            self.coverage[rows],
            self.has_every_word[rows],
            self.has_a_word[rows],
            None if self.has_the_name is None else self.has_the_name[rows],
            {name: factors[rows] for name, factors in self.rules.items()},
        )

    def leaders(self, count: int) -> Rows:
        """The best rows by keywords and rules, best first."""
        rows = np.flatnonzero(self.bm25)
        scores = self.bm25[rows]
        for factors in self.rules.values():
            scores *= factors[rows]
        return rows[leading([-scores], count)]


class Occurrences(NamedTuple):
    """One element for each term of the query that a row has."""

    terms: Ints
    rows: NDArray[np.integer[Any]]
    frequencies: Floats


def score(query: Query, index: KeywordIndex, phrasings: KeywordIndex | None = None) -> KeywordScores:
    scores = _score(query, index, phrasings)
    if len(trusted := [alias for alias in query.aliases if not alias.is_far]) == len(query.aliases):
        return scores
    held = _score(replace(query, aliases=trusted), index, phrasings)
    return scores._replace(has_every_word=held.has_every_word, has_a_word=held.has_a_word)


def _score(query: Query, index: KeywordIndex, phrasings: KeywordIndex | None) -> KeywordScores:
    wanted = terms(query.words)
    matches = with_aliases(Matches.of(wanted, index), query.aliases, index)
    found = own = _occurrences(matches, index.relative_lengths[matches.postings.rows])
    if phrasings:
        in_phrasings = with_aliases(Matches.of(wanted, phrasings), query.aliases, phrasings)
        found = _with_phrasings(own, in_phrasings, phrasings)

    idf = bm25.idf(np.bincount(found.terms, minlength=len(matches.terms)), index.size)
    idf[~matches.is_among(_terms_without_fillers(query.words))] *= FILLER_WEIGHT
    if query.abbreviations:
        idf[matches.is_among(query.abbreviations)] *= ABBREVIATION_WEIGHT
    k1 = PRODUCT_K1 if query.product else K1

    def summed(among: Occurrences, values: Floats) -> Floats:
        return np.bincount(among.rows, values, matches.row_count).astype(np.float32)

    def okapi(among: Occurrences) -> Floats:
        return summed(among, idf[among.terms] * bm25.saturation(among.frequencies, k1))

    scores = okapi(found)
    content = idf * matches.is_among(term for word in query.words for term in word.content)
    is_a_name = not any(word.is_verb for word in query.words)
    asked = query.product and [word for word in query.words if word.text not in SALES_TALK]
    has_every_word = _has_every_word(asked or query.words, matches, found)
    has_a_word = has_every_word.copy()
    has_a_word[found.rows[matches.is_among(_telling_terms(query.words))[found.terms]]] = True
    return KeywordScores(
        bm25=scores,
        lift=None if found is own else scores - okapi(own),
        ideal=float(idf.sum()),
        coverage=np.minimum(summed(found, (content / (content.sum() or 1))[found.terms]), 1),
        has_every_word=has_every_word,
        has_a_word=has_a_word,
        has_the_name=_has_every_word(query.words, matches, own) if phrasings and is_a_name else None,
        rules=rules.factors(query.product, matches, index) if query.product else {},
    )


def _occurrences(matches: Matches, relative_lengths: Floats) -> Occurrences:
    found = matches.postings
    return Occurrences(found.terms, found.rows, bm25.frequency(found.counts, relative_lengths, B))


def _with_phrasings(own: Occurrences, matches: Matches, phrasings: KeywordIndex) -> Occurrences:
    """As in BM25F, the two frequencies of a term are added before they saturate."""
    if not len(matches.postings.rows):
        return own
    lengths = phrasings.lengths if phrasings.alive is None else phrasings.lengths[phrasings.alive]
    average = np.float32(lengths.sum() / np.count_nonzero(lengths))
    more = _occurrences(matches, phrasings.lengths[matches.postings.rows] / average)
    cells = np.concatenate([each.terms * matches.row_count + each.rows for each in (own, more)])
    order = cells.argsort(kind="stable")
    cells, frequencies = (
        cells[order],
        np.concatenate([own.frequencies, PHRASING_WEIGHT * more.frequencies])[order],
    )
    firsts = np.flatnonzero(np.diff(cells, prepend=-1))
    return Occurrences(*np.divmod(cells[firsts], matches.row_count), np.add.reduceat(frequencies, firsts))


def _has_every_word(words: Sequence[Word], matches: Matches, found: Occurrences) -> Mask:
    """A word is held by its morphemes, or spelt out inside a longer word. Fillers are not asked for."""
    holds = np.zeros(matches.row_count, bool)
    if not 0 < len(matches.terms) <= MOST_TERMS_HELD:
        return holds
    bit_of = {term: 1 << at for at, term in enumerate(matches.terms.tolist())}
    held = np.bincount(found.rows, 1 << found.terms, matches.row_count).astype(np.int64)
    rows = found.rows
    for word in [word for word in words if word.content] or words:
        ways = [word.content or word.terms]
        # A single bigram may be two other words meeting: 청소 파트 does not hold 소파.
        if len(spelt := spelling([word])) > 1 and bit_of.keys() >= set(spelt):
            ways.append(tuple(spelt))
        first, last = (sum(bit_of[term] for term in set(way)) for way in (ways[0], ways[-1]))
        lacking = ~held[rows]
        rows = rows[(lacking & first == 0) | (lacking & last == 0)]
        if not len(rows):
            break
    holds[rows] = True
    return holds


def _telling_terms(words: Sequence[Word]) -> list[int]:
    """The 3 of 테슬라 모델3 and the 함 of 잠수함 are in too many other things."""
    telling: list[int] = []
    for word in words:
        if word.content and word.kind != "number":
            strays = set(map(term_of, word.stem)) if word.nouns and len(word.stem) > 1 else set()
            telling += [term for term in word.content if term not in strays] or spelling([word])
    return telling


def _terms_without_fillers(words: Sequence[Word]) -> list[int]:
    runs = groupby(words, key=lambda word: bool(word.content))
    return [term for has_content, run in runs if has_content for term in terms(list(run))]
