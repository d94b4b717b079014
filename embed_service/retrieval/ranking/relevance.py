"""Which rows answer a query at all, and which count as its matches."""

import math
from collections.abc import Callable

import numpy as np

from embed_service.retrieval.index.arrays import Floats, Mask
from embed_service.retrieval.ranking.fusion import Part
from embed_service.retrieval.ranking.keyword_scores import KeywordScores

# Evidence is counted in standard deviations of unrelated texts' cosines. The best of 12 rows needs this much.
LEAST_EVIDENCE = 2.6
USUAL_ROWS = 12
# The best of more rows is better by chance alone, so each e-fold of rows asks for this much more.
EVIDENCE_PER_SIZE = 0.35
# What phrasings add by chance.
CHANCE_LIFT = 1.1
# What a deviation of meaning and a full score of wording are worth, by the model's weight in the calibration.
MODEL_WEIGHTS = (0.05, 0.35, 0.45)
MEANING_WORTH = (0.1, 0.59, 1.0)
WORDING_WORTH = (6.0, 4.9, 2.95)
# With no vectors, the share of the query's content that a row needs.
LEAST_COVERAGE = 0.3
# A relevant row scores this share of the best one, and a match by meaning this larger share.
SHARE_OF_BEST = 0.7
MATCH_SHARE_OF_BEST = 0.8
# A row near the best that has this share of the query's content is a match with no other evidence.
MATCH_COVERAGE = 0.5
# A listing rule that leaves less than this of a score says that the row is not the thing asked for.
LEAST_FACTOR = 0.5


def evident(meaning: Part, wording: Part | None, weight: float, chance: float, candidates: int) -> Mask:
    """The rows that are too close to the query for it to be an accident. `chance` is the query's."""
    meaning_worth = float(np.interp(weight, MODEL_WEIGHTS, MEANING_WORTH)) if wording else 1
    evidence = meaning_worth * (meaning.own - chance)
    # A weak model puts any short sentence near some phrasing, so there it is doubted twice over.
    lift = 0 if meaning.lift is None else meaning_worth**2 * meaning.lift
    if wording:
        wording_worth = float(np.interp(weight, MODEL_WEIGHTS, WORDING_WORTH))
        evidence += wording_worth * wording.own
        if wording.lift is not None:
            lift += wording_worth * wording.lift
    evidence += np.maximum(lift - CHANCE_LIFT, 0, dtype=np.float32)
    return evidence >= LEAST_EVIDENCE + EVIDENCE_PER_SIZE * math.log(candidates / USUAL_ROWS)


def relevant(scores: Floats, is_evident: Mask) -> Mask:
    """Nothing, unless some row is evidently relevant; then the rows that come near the best."""
    return _near_best(scores, SHARE_OF_BEST) if is_evident.any() else is_evident


def matches(scores: Floats, find_evident: Callable[[], Mask], keywords: KeywordScores | None) -> Mask:
    """The rows that hold every word of the query. If the best row does not, also those that come near it."""
    if keywords is None:
        return find_evident() & _near_best(scores, MATCH_SHARE_OF_BEST)
    holders = offered = keywords.has_every_word
    for factors in keywords.rules.values():
        offered = offered & (factors >= LEAST_FACTOR)
    if offered.any():
        holders = offered
    if holders[scores.argmax()]:
        return holders
    # A model puts nonsense close to any short text, so meaning alone makes no match.
    is_likely = (find_evident() & (keywords.coverage > 0)) | (keywords.coverage >= MATCH_COVERAGE)
    return holders | (is_likely & _near_best(scores, MATCH_SHARE_OF_BEST))


def _near_best(scores: Floats, share: float) -> Mask:
    best = float(scores.max())
    return scores >= min(best, share * best)
