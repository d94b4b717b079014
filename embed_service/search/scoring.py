"""Scores a scope's rows against a query whose words and vector are known."""

from typing import NamedTuple

import numpy as np

from embed_service.retrieval.index.arrays import Floats, Mask, Rows
from embed_service.retrieval.index.corpus import Nearness
from embed_service.retrieval.ranking import fusion, relevance
from embed_service.retrieval.ranking.calibration import Calibration
from embed_service.retrieval.ranking.keyword_scores import KeywordScores
from embed_service.retrieval.ranking.ranking import NOTHING, Ranking
from embed_service.search.request import Request
from embed_service.search.scope import Scope

# What one logit of the reranker adds to a score, and the logit from which it vouches for a row.
RERANK_WEIGHT = 0.04
LEAST_LOGIT = 0.0


class Scored(NamedTuple):
    """In the order of the rows."""

    ranking: Ranking
    is_match: Mask
    # What dynamic top-k keeps. None if it was not asked for.
    is_relevant: Mask | None = None


def browsed(scope: Scope) -> Scored:
    """With no query every row matches, and equally well."""
    rows = scope.every_row()
    return Scored(Ranking(rows, np.ones(len(rows), np.float32), {}, {}), np.ones(len(rows), bool))


def scan(scope: Scope, vector: Floats) -> Nearness:
    rows = scope.rows()
    phrasings = scope.corpus.phrasing_similarities(vector, rows) if scope.phrasing_index else None
    return Nearness(scope.every_row(), scope.corpus.similarities(vector, rows), phrasings)


def score(
    scope: Scope,
    request: Request,
    keywords: KeywordScores | None,
    nearness: Nearness | None,
    vector: Floats | None,
    calibration: Calibration,
) -> Scored:
    if nearness is None:
        # A Search by keywords alone leaves out what shares none with the query.
        rows = np.flatnonzero(keywords.bm25) if keywords and request.is_stored else scope.every_row()
    else:
        if keywords and len(nearness.rows) < scope.index.size:
            nearness = _widened(nearness, np.flatnonzero(scope.mask_of(nearness.rows) | (keywords.bm25 > 0)))
        rows = nearness.rows
    if not len(rows):
        return Scored(NOTHING, np.empty(0, bool))
    if keywords and len(rows) < len(keywords.bm25):
        keywords = keywords.take(rows)
    has_phrasings = scope.phrasing_index.lengths[rows] > 0 if scope.phrasing_index else None

    meaning = nearness and fusion.meaning(nearness, calibration)
    wording = keywords and fusion.wording(keywords)
    fused = fusion.fuse(meaning, wording, calibration.weight)
    scores = fusion.lifted(fused, has_phrasings, keywords.has_the_name if keywords else None)
    ranking = Ranking(rows, scores, _signals(nearness, keywords), {})
    for name, factors in keywords.rules.items() if keywords else ():
        ranking = ranking.scaled(name, factors)

    def evident() -> Mask:
        if not meaning or vector is None:
            return ranking.signals["coverage"] >= relevance.LEAST_COVERAGE
        # Syllables that meet across two words help to order rows, but are no evidence by themselves.
        worded = wording._replace(own=wording.own * (keywords.coverage > 0)) if wording and keywords else None
        chance = calibration.chance(vector)
        return relevance.evident(meaning, worded, calibration.weight, chance, scope.index.size)

    is_relevant = relevance.relevant(ranking.scores, evident()) if request.dynamic_top_k else None
    if request.similar_to:
        # Few rows hold every word of a whole document.
        return Scored(ranking, relevance.relevant(ranking.scores, evident()), is_relevant)
    return Scored(ranking, relevance.matches(ranking.scores, evident, keywords), is_relevant)


def with_logits(scored: Scored, places: Rows, logits: Floats) -> Scored:
    """Adds the reranker's verdict on the leading rows. None of them loses by it, so they stay ahead."""
    ranking, is_match, is_relevant = scored
    signal, scores = np.full(len(ranking.rows), np.nan, np.float32), ranking.scores.copy()
    signal[places] = logits
    scores[places] += RERANK_WEIGHT * (logits - logits.min())
    if is_relevant is not None:
        is_relevant = is_relevant | (signal >= LEAST_LOGIT)
    return Scored(ranking._replace(scores=scores).with_signal("rerank", signal), is_match, is_relevant)


def _signals(nearness: Nearness | None, keywords: KeywordScores | None) -> dict[str, Floats]:
    signals = {"keyword": keywords.bm25, "coverage": keywords.coverage} if keywords else {}
    if nearness:
        signals["vector"] = nearness.passages
        if nearness.phrasings is not None:
            signals["phrasing"] = nearness.phrasings
    return signals


def _widened(nearness: Nearness, rows: Rows) -> Nearness:
    """Over more rows than the vector index returned. Their cosines are not known."""
    places = rows.searchsorted(nearness.rows)

    def spread(cosines: Floats) -> Floats:
        known = np.full(len(rows), np.nan, np.float32)
        known[places] = cosines
        return known

    phrasings = None if nearness.phrasings is None else spread(nearness.phrasings)
    return Nearness(rows, spread(nearness.passages), phrasings)
