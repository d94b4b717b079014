"""Turns vector and keyword scores into one score, near 1 for a row that is best by both.

The scales come from the model's calibration and the best row, and not from the spread of the rows. So two
items are judged like two million, and a vector index's candidates score as they would in a full scan.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from embed_service.retrieval.index.arrays import Floats, Mask
from embed_service.retrieval.index.corpus import Nearness
from embed_service.retrieval.ranking.calibration import Calibration
from embed_service.retrieval.ranking.keyword_scores import KeywordScores
from embed_service.retrieval.ranking.order import GAP, leading

# The vector's part falls from 1 at the best passage to 0 at this many standard deviations below it.
VECTOR_RANGE = 4
# A phrasing that is nearer than the best passage by over the margin (in deviations) adds this share of that.
PHRASING_MARGIN = 1.0
PHRASING_SHARE = 0.6
# A phrasing that is all but the query itself must win, even with a model that finds most queries alike.
# From this share of the way from unrelated to identical, it earns up to so many more deviations.
SAME_FROM = 0.85
SAME_BONUS = 6
# A row without phrasings gains what this many of the best rows with them gain on average.
PEERS = 5


class Part(NamedTuple):
    """What one kind of signal says of each row."""

    own: Floats
    # What the row's phrasings add to that. None if no row has any.
    lift: Floats | None


def meaning(nearness: Nearness, calibration: Calibration) -> Part:
    """In standard deviations above the cosine of unrelated texts."""
    # A row that the vector index did not return is no nearer than the farthest that it did.
    own = calibration.passages.standardised(np.fmax(nearness.passages, np.fmin.reduce(nearness.passages)))
    if nearness.phrasings is None:
        return Part(own, None)
    likeness = (nearness.phrasings - calibration.queries.median) / (1 - calibration.queries.median)
    sameness = np.maximum(likeness - SAME_FROM, 0) * (SAME_BONUS / (1 - SAME_FROM))
    lead = calibration.queries.standardised(nearness.phrasings) + sameness - own - PHRASING_MARGIN
    return Part(own, PHRASING_SHARE * np.fmax(lead, 0).astype(np.float32))


def wording(keywords: KeywordScores) -> Part:
    """Near 1 for a row that is the best and has the whole query."""
    # Against the best row alone, an accident would count in full when no row has much of the query.
    scale = (float(keywords.bm25.max()) * keywords.ideal) ** 0.5 or 1
    if keywords.lift is None:
        return Part(keywords.bm25 / scale, None)
    return Part((keywords.bm25 - keywords.lift) / scale, keywords.lift / scale)


def fuse(by_meaning: Part | None, by_wording: Part | None, weight: float) -> Part:
    """`weight` is the share of meaning, where there are both."""
    weighted: list[tuple[float, Part]] = []
    if by_meaning:
        own = by_meaning.own - (by_meaning.own.max() - VECTOR_RANGE)
        weighted.append(((weight if by_wording else 1) / VECTOR_RANGE, Part(own, by_meaning.lift)))
    if by_wording:
        weighted.append((1 - weight if by_meaning else 1, by_wording))
    scores: Floats = reduce(np.add, [share * part.own for share, part in weighted])
    lifts = [share * part.lift for share, part in weighted if part.lift is not None]
    return Part(scores, reduce(np.add, lifts) if lifts else None)


def lifted(fused: Part, has_phrasings: Mask | None, has_the_name: Mask | None) -> Floats:
    """Adds the phrasings' part. A row that is best without them, and has the name asked for, stays best."""
    if fused.lift is None or has_phrasings is None:
        return fused.own
    scores = fused.own + _fair(fused.lift, fused.own, has_phrasings)
    if has_the_name is not None and has_the_name[best := fused.own.argmax()]:
        shortfall = scores[~has_the_name].max(initial=-np.inf) - scores[best] + GAP
        scores[has_the_name] += max(shortfall, 0)
    return scores


def _fair(lift: Floats, scores: Floats, has_phrasings: Mask) -> Floats:
    """Phrasings add a little by chance to every row that has them, which would sink the others."""
    phrased = np.flatnonzero(has_phrasings)
    if len(phrased) in (0, len(scores)):
        return lift
    peers = phrased[leading([-scores[phrased]], PEERS)]
    usual = lift[peers].sum() / PEERS
    return np.where(has_phrasings, lift, usual)
