"""Which rows answer a query at all, and which count as its matches."""

import math

import numpy as np

from embed_service.retrieval.index.arrays import Floats, Mask
from embed_service.retrieval.ranking.fusion import VECTOR_RANGE, Parts
from embed_service.retrieval.ranking.keyword_scores import KeywordScores
from embed_service.retrieval.ranking.ranking import Ranking

# The evidence that the best of 12 rows needs, on the scale of a score.
LEAST_EVIDENCE = 0.25
# The best of more rows is better by chance alone, so each e-fold of rows asks for this much more.
EVIDENCE_PER_SIZE = 0.045
USUAL_ROWS = 12
# Shared words are weaker evidence that a row answers than that it is the best of those that might.
WORDING_SHARE = 0.6
# What phrasings add by chance.
CHANCE_LIFT = 0.1
# With no vectors, the share of the query's content that a row needs.
LEAST_COVERAGE = 0.3
# A relevant row scores this share of the best one, and a match by meaning this larger share.
SHARE_OF_BEST = 0.6
MATCH_SHARE_OF_BEST = 0.8
# A listing rule that leaves less than this of a score says that the row is not the thing asked for.
LEAST_FACTOR = 0.5


def evidence(ranking: Ranking, parts: Parts, chance: float, candidates: int) -> Floats:
    """How far each row is from being an accident: above zero, it is not one. `chance` is the query's."""
    if parts.meaning is None:
        return ranking.signals["coverage"] - LEAST_COVERAGE
    needed = LEAST_EVIDENCE + EVIDENCE_PER_SIZE * math.log(max(candidates / USUAL_ROWS, 1))
    found: Floats = (parts.meaning - chance) * (parts.weight / VECTOR_RANGE) - needed
    if parts.wording is not None:
        found += WORDING_SHARE * (1 - parts.weight) * parts.wording
    if parts.lift is not None:
        found += np.maximum(parts.lift - CHANCE_LIFT, 0)
    return found


def relevant(scores: Floats, is_evident: Mask) -> Mask:
    """Nothing, unless some row is evidently relevant; then the rows that come near the best."""
    return _near_best(scores, SHARE_OF_BEST) if is_evident.any() else is_evident


def matches(scores: Floats, is_evident: Mask, keywords: KeywordScores | None) -> Mask:
    """The rows that hold every word of the query. If none does, those nearest it in meaning."""
    if keywords is None or not keywords.has_every_word.any():
        near = is_evident & _near_best(scores, MATCH_SHARE_OF_BEST)
        # A model puts nonsense close to any short text, so meaning alone makes no match.
        return near if keywords is None else near & (keywords.coverage > 0)
    offered = keywords.has_every_word
    for factors in keywords.rules.values():
        offered = offered & (factors >= LEAST_FACTOR)
    return offered if offered.any() else keywords.has_every_word


def _near_best(scores: Floats, share: float) -> Mask:
    best = float(scores.max())
    return scores >= min(best, share * best)
