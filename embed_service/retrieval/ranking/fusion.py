"""Turns vector and keyword scores into one score, near 1 for a row that is best by both.

The scales come from the model's calibration and the best row, and not from the spread of the rows. So two
items are judged like two million, and a vector index's candidates score as they would in a full scan.
"""

from typing import NamedTuple

import numpy as np

from embed_service.retrieval.index.arrays import Floats, Mask, Rows
from embed_service.retrieval.index.corpus import Nearness
from embed_service.retrieval.ranking.calibration import Calibration
from embed_service.retrieval.ranking.keyword_scores import KeywordScores
from embed_service.retrieval.ranking.order import leading
from embed_service.retrieval.ranking.ranking import Ranking

# The vector's part falls from 1 at the best passage to 0 at this many standard deviations below it.
VECTOR_RANGE = 4
# A phrasing that is nearer than the best passage by over the margin (in deviations) adds this share of that.
PHRASING_MARGIN = 1.0
PHRASING_SHARE = 0.6
# A row without phrasings gains what this many of the best rows with them gain on average.
PEERS = 5


class Parts(NamedTuple):
    """What the scores are made of, for each row of a ranking."""

    # The standardised cosine of the best passage.
    meaning: Floats | None
    # BM25 of the row's own words: 1 if it is the best and has the whole query.
    wording: Floats | None
    # What the row's phrasings add to its score.
    lift: Floats | None
    # The vector's share.
    weight: float


def fuse(
    rows: Rows,
    nearness: Nearness | None,
    keywords: KeywordScores | None,
    has_phrasings: Mask | None,
    calibration: Calibration,
) -> tuple[Ranking, Parts]:
    """`nearness`, `keywords` and `has_phrasings` have a value for each of `rows`."""
    weight = 0 if nearness is None else 1 if keywords is None else calibration.weight
    scores = np.zeros(len(rows), np.float32)
    lift = None if has_phrasings is None else np.zeros_like(scores)
    signals: dict[str, Floats] = {}
    meaning = wording = None

    if nearness is not None:
        signals["vector"] = nearness.passages
        # A row that the vector index did not return is no nearer than the farthest that it did.
        meaning = calibration.passages.standardised(
            np.fmax(nearness.passages, np.fmin.reduce(nearness.passages))
        )
        scores += weight / VECTOR_RANGE * (meaning - (meaning.max() - VECTOR_RANGE))
        if lift is not None and nearness.phrasings is not None:
            signals["phrasing"] = nearness.phrasings
            lead = calibration.queries.standardised(nearness.phrasings) - meaning - PHRASING_MARGIN
            lift += weight / VECTOR_RANGE * PHRASING_SHARE * np.fmax(lead, 0)

    if keywords is not None:
        signals |= {"keyword": keywords.bm25, "coverage": keywords.coverage}
        # Against the best row alone, an accident would count in full when no row has much of the query.
        scale = (float(keywords.bm25.max()) * keywords.ideal) ** 0.5 or 1
        wording = keywords.own_bm25 / scale
        scores += (1 - weight) * wording
        if lift is not None:
            lift += (1 - weight) / scale * (keywords.bm25 - keywords.own_bm25)

    if lift is not None and has_phrasings is not None:
        scores += _fair(lift, scores, has_phrasings)
    ranking = Ranking(rows, scores, signals, {})
    for name, factors in keywords.rules.items() if keywords else ():
        ranking = ranking.scaled(name, factors)
    return ranking, Parts(meaning, wording, lift, weight)


def _fair(lift: Floats, scores: Floats, has_phrasings: Mask) -> Floats:
    """Phrasings add a little by chance to every row that has them, which would sink the others."""
    phrased = np.flatnonzero(has_phrasings)
    if len(phrased) in (0, len(scores)):
        return lift
    peers = phrased[leading([-scores[phrased]], PEERS)]
    usual = lift[peers].sum() / PEERS
    return np.where(has_phrasings, lift, usual)
