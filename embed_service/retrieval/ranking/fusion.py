"""Turns vector, keyword and reranker scores into one order."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from embed_service.retrieval.index.arrays import Floats, Rows
from embed_service.retrieval.ranking.calibration import Calibration

# Keywords get their full weight once some row covers this much of the query, and at least LEAST_TRUST.
TRUSTED_COVERAGE = 2 / 3
LEAST_TRUST = 0.25

# How many of the leading rows the reranker reads.
RERANKED = 6
# What one logit of the reranker is worth, in standard deviations of the fused score.
RERANK_WEIGHT = 0.3

# Dynamic top-k keeps a hit that scores this share of the best, if it also passes one of the tests below.
SHARE_OF_BEST = 0.5
LEAST_COVERAGE = 0.3
LEAST_LOGIT = 0.0
FEW_ROWS = 5


@dataclass(frozen=True)
class KeywordScores:
    bm25: Floats
    # The idf-weighted share of the query's content terms that each row has.
    coverage: Floats
    # Each listing rule's factors, by its name. Empty unless the query names a product.
    rules: dict[str, Floats]


@dataclass(frozen=True)
class Ranking:
    """Parallel arrays. A signal is None if its stage did not run."""

    rows: Rows
    scores: Floats
    vector: Floats | None = None
    keyword: Floats | None = None
    coverage: Floats | None = None
    # NaN past the leading rows.
    rerank: Floats | None = None

    def take(self, which: Rows | NDArray[np.bool_] | slice) -> "Ranking":
        return Ranking(*(None if column is None else column[which] for column in vars(self).values()))  # type: ignore[arg-type]


NOTHING = Ranking(np.empty(0, np.intp), np.empty(0, np.float32))


def fuse(
    rows: Rows | None, cosines: Floats | None, keywords: KeywordScores | None, vector_weight: float
) -> Ranking:
    """Scores `rows` (None for all), in no order. `cosines` has a value for each of them."""
    if keywords is None:
        assert cosines is not None
        return Ranking(np.arange(len(cosines)) if rows is None else rows, cosines, cosines)
    picked = slice(None) if rows is None else rows
    bm25, coverage = keywords.bm25[picked], keywords.coverage[picked]
    scores = bm25
    if cosines is not None:
        # When no row has much of the query, the best keyword match is an accident, however far it stands out.
        trust = min(max(float(coverage.max()) / TRUSTED_COVERAGE, LEAST_TRUST), 1)
        scores = _standardised(cosines, vector_weight) + _standardised(bm25, (1 - vector_weight) * trust)
    if keywords.rules:
        # The minimum keeps a factor from raising a negative score.
        scores = np.minimum(scores, scores * reduce(np.multiply, keywords.rules.values())[picked])
    return Ranking(np.arange(len(bm25)) if rows is None else rows, scores, cosines, bm25, coverage)


def _standardised(scores: Floats, weight: float) -> Floats:
    centred: Floats = scores - scores.sum() / np.float32(len(scores))
    deviation = float(centred @ centred / len(scores)) ** 0.5
    # Equal scores differ by rounding at most, which must not be blown up into an order.
    centred *= weight / deviation if deviation > 1e-5 else 0
    return centred


def best_first(ranking: Ranking, count: int) -> Ranking:
    """The best `count` rows. Ties keep their order."""
    scores = ranking.scores
    if len(scores) <= 4 * count:
        return ranking.take((-scores).argsort(kind="stable")[:count])
    leading = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return ranking.take(leading[(-scores[leading]).argsort(kind="stable")[:count]])


def with_logits(ranking: Ranking, logits: Floats) -> Ranking:
    """Reorders the leading rows, one for each logit. They stay ahead of the rest."""
    rerank = np.full(len(ranking.rows), np.nan, np.float32)
    rerank[: len(logits)] = logits
    scores = ranking.scores.copy()
    scores[: len(logits)] += RERANK_WEIGHT * (logits - logits.min())
    return best_first(replace(ranking, scores=scores, rerank=rerank), len(scores))


def worth_returning(ranking: Ranking, calibration: Calibration) -> Ranking:
    """Keeps the rows that are near the best and that at least one signal finds relevant."""
    scores = ranking.scores
    is_relevant = np.zeros(len(scores), bool)
    if ranking.coverage is not None:
        is_relevant |= ranking.coverage >= LEAST_COVERAGE
    if ranking.vector is not None:
        is_relevant |= ranking.vector >= calibration.least_cosine
    if ranking.vector is not None and ranking.keyword is not None and len(scores) > FEW_ROWS:
        # Two weak signals seldom pick the same row by chance.
        is_relevant[0] |= ranking.keyword[0] > 0 and ranking.keyword.argmax() == ranking.vector.argmax() == 0
    if ranking.rerank is not None:
        is_relevant |= ranking.rerank >= LEAST_LOGIT
    if not is_relevant.any():
        return ranking.take(is_relevant)
    if ranking.keyword is None:
        # Unrelated texts have a cosine well above 0, so measure from there.
        scores = scores - calibration.background
    is_near = scores >= min(scores[0], SHARE_OF_BEST * scores[0])
    if ranking.coverage is not None and len(scores) <= FEW_ROWS:
        # Among a few rows one is always below the mean, however good it is.
        is_near |= ranking.coverage > 0.99
    return ranking.take(is_relevant & is_near)
