"""Which rows answer a query at all, and which count as its matches."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from embed_service.retrieval.index.arrays import Floats, Mask
from embed_service.retrieval.listings.roles import Role
from embed_service.retrieval.listings.rules import ROLE_FACTORS
from embed_service.retrieval.ranking.fusion import Part
from embed_service.retrieval.ranking.keyword_scores import KeywordScores

# Evidence is counted in standard deviations of unrelated texts' cosines. The best of 12 rows needs this much.
LEAST_EVIDENCE = 2.55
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
# A listing that only mentions the thing, as a sofa's text may, must score this share of the best one.
MENTION_SHARE_OF_BEST = 0.65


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
    holders = keywords.has_every_word
    for is_preferred in _preferences(scores, keywords):
        if (preferred := holders & is_preferred).any():
            holders = preferred
    if holders[scores.argmax()]:
        return holders
    # A model puts nonsense close to any short text, so meaning alone makes no match.
    is_likely = keywords.has_a_word & (find_evident() | (keywords.coverage >= MATCH_COVERAGE))
    if "model_number" in keywords.rules:
        is_likely &= keywords.rules["model_number"] == 1
    return holders | (is_likely & _near_best(scores, MATCH_SHARE_OF_BEST))


def _preferences(scores: Floats, keywords: KeywordScores) -> Iterator[Mask]:
    """What the listing rules ask of a match. Each is waived if it would leave none."""
    for factors in keywords.rules.values():
        yield factors >= LEAST_FACTOR
    if "role" in keywords.rules:
        is_its_topic = keywords.rules["role"] >= ROLE_FACTORS[Role.MODIFIER]
        if keywords.has_the_name is not None:
            # Phrasings say what a listing is, so a word that only they have is no passing mention.
            is_its_topic |= ~keywords.has_the_name
        yield is_its_topic | _near_best(scores, MENTION_SHARE_OF_BEST)


def _near_best(scores: Floats, share: float) -> Mask:
    best = float(scores.max())
    return scores >= min(best, share * best)
