"""What the keywords say of every row."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from embed_service.retrieval.index.arrays import Floats
from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.index.matches import Matches
from embed_service.retrieval.listings import rules
from embed_service.retrieval.query.aliases import with_aliases
from embed_service.retrieval.query.understanding import Query
from embed_service.retrieval.ranking import bm25
from embed_service.retrieval.ranking.fusion import KeywordScores
from embed_service.retrieval.text.words import Word, terms

K1 = 1.2
# For a query that names a product. Repeating a name does not make a listing that product.
PRODUCT_K1 = 0.3
# Above the customary 0.75, because a long text holds many bigrams by accident.
B = 0.9
# A filler such as 알려줘 is rare in most collections, so its idf overrates it.
FILLER_WEIGHT = 0.5


def score(query: Query, index: KeywordIndex) -> KeywordScores:
    matches = with_aliases(Matches.of(terms(query.words), index), query.aliases, index)
    found = matches.postings

    idf = bm25.idf(matches.rows_per_term(), index.size)
    idf[~matches.is_among(_terms_without_fillers(query.words))] *= FILLER_WEIGHT
    k1 = PRODUCT_K1 if query.product else K1
    saturated = bm25.saturation(found.counts.astype(np.float32), index.relative_lengths[found.rows], k1, B)

    content = idf * matches.is_among(term for word in query.words for term in word.content)
    shares = content / (content.sum() or 1)
    return KeywordScores(
        bm25=_sum_by_row(idf[found.terms] * saturated, matches),
        coverage=np.minimum(_sum_by_row(shares[found.terms], matches), 1),
        rules=rules.factors(query.product, matches) if query.product else {},
    )


def _sum_by_row(values: Floats, matches: Matches) -> Floats:
    return np.bincount(matches.postings.rows, values, matches.row_count).astype(np.float32)


def _terms_without_fillers(words: Sequence[Word]) -> list[int]:
    runs = groupby(words, key=lambda word: bool(word.content))
    return [term for has_content, run in runs if has_content for term in terms(list(run))]
