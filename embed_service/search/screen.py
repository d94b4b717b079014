"""From scored rows to one page of results, with the counts that go beside it."""

import time
from collections.abc import Iterator

import numpy as np

from embed_service.retrieval.index.arrays import Floats, Rows
from embed_service.retrieval.query.highlights import spans
from embed_service.retrieval.query.understanding import Query
from embed_service.retrieval.ranking import boosts, order
from embed_service.retrieval.ranking.duplicates import Shown
from embed_service.retrieval.ranking.excerpts import excerpt
from embed_service.retrieval.ranking.ranking import Ranking
from embed_service.search.request import DISTANCE, Request, Results
from embed_service.search.scope import Scope
from embed_service.search.scoring import Scored

FACET_VALUES = 100
# How many repeats `distinct` passes over in search of something new.
MOST_REPEATS = 500


def show(scored: Scored, scope: Scope, request: Request, query: Query, vector: Floats | None) -> Results:
    ranking, is_match, is_kept = scored
    ranking = _boosted(ranking, scope, request)
    if request.matches_only:
        is_kept = is_match if is_kept is None else is_kept & is_match
    if is_kept is not None:
        ranking, is_match = ranking.take(is_kept), is_match[is_kept]
    results = Results(total=int(np.count_nonzero(is_match)))
    for key in request.facets:
        results.facets[key] = scope.table.commonest(key, scope.mask_of(ranking.rows[is_match]), FACET_VALUES)

    ranking = ranking._replace(scores=order.matches_first(ranking.scores, is_match))
    keys: list[order.Key] = [-ranking.scores]
    if request.sort:
        # The rest come after the matches, by relevance alone.
        by_values = [np.where(is_match, key, 0) for key in _sort_keys(ranking.rows, scope, request)]
        keys = [(~is_match).astype(np.float32), *by_values, *keys]

    corpus, rows, end = scope.corpus, ranking.rows, request.offset + request.top_k
    id_at = (lambda place: corpus.id_of(int(rows[place]))) if request.is_stored else None
    places = order.leading(keys, end + MOST_REPEATS * request.distinct, id_at)
    if request.distinct:
        places = places[_distinct(rows[places], end, scope, query, vector)]
    results.page = ranking.take(places[request.offset : end])

    if request.is_stored or request.highlights:
        documents = list(map(corpus.document, results.page.rows.tolist()))
        if request.is_stored:
            results.excerpts = [excerpt(each, query.words, vector) for each in documents]
        if request.highlights:
            shown = zip(documents, results.excerpts or [each.text for each in documents], strict=True)
            results.highlights = [(spans(each.title, query), spans(text, query)) for each, text in shown]
    return results


def _boosted(ranking: Ranking, scope: Scope, request: Request) -> Ranking:
    if recent := request.recent:
        times = scope.table.numbers(recent.key)[ranking.rows]
        ranking = ranking.scaled("recent", boosts.recency(times, recent.half_life_days, time.time()))
    if request.near and scope.distances is not None:
        distances = scope.distances[ranking.rows]
        ranking = ranking.with_signal("distance_km", distances.astype(np.float32))
        if request.near.half_life_km:
            ranking = ranking.scaled("near", boosts.decay(distances, request.near.half_life_km))
    return ranking


def _sort_keys(rows: Rows, scope: Scope, request: Request) -> Iterator[order.Key]:
    """Under each key, numbers come before texts."""
    for key, descending in request.sort:
        if key == DISTANCE and scope.distances is not None:
            yield order.sort_key(scope.distances[rows], descending)
            continue
        yield order.sort_key(scope.table.numbers(key)[rows], descending)
        if "text" in scope.table.types(key):
            yield order.sort_key(scope.table.text_ranks(key, rows), descending)


def _distinct(rows: Rows, count: int, scope: Scope, query: Query, vector: Floats | None) -> list[int]:
    """The places of the first `count` rows that repeat none before them."""
    shown, places = Shown(query.words), list[int]()
    for place, row in enumerate(rows.tolist()):
        document = scope.corpus.document(row)
        if shown.add_if_new(f"{document.title}\n{excerpt(document, query.words, vector)}"):
            places.append(place)
        if len(places) == count or place - len(places) >= MOST_REPEATS:
            break
    return places
