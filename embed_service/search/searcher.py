"""One flow for Search and Rank: narrow, read the query, embed it, score, rerank, show."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar, TypeVarTuple

import numpy as np

from chaja import NotFound
from embed_service import bulk
from embed_service.metrics import step
from embed_service.models.embedder import Embedder
from embed_service.models.reranker import Reranker
from embed_service.retrieval.index.arrays import Floats
from embed_service.retrieval.index.corpus import Corpus, Nearest, Nearness
from embed_service.retrieval.query.suggestions import suggest
from embed_service.retrieval.query.synonyms import Synonyms
from embed_service.retrieval.query.understanding import Query, understand
from embed_service.retrieval.ranking import calibration, keyword_scores, order
from embed_service.retrieval.ranking.calibration import Calibration, Language
from embed_service.retrieval.ranking.excerpts import matched_text
from embed_service.retrieval.ranking.keyword_scores import KeywordScores
from embed_service.retrieval.text.passages import readable, titled
from embed_service.retrieval.text.words import fold, read
from embed_service.search import scoring, screen, setup
from embed_service.search.item_cache import ItemCache
from embed_service.search.request import Request, Results
from embed_service.search.scope import Scope, narrow
from embed_service.search.scoring import Scored
from service_kit.text import normalize

log = logging.getLogger(__name__)

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

# Up to these sizes a step takes about a millisecond, which is not worth a hop to a thread.
INLINE_PASSAGES = 1_000
INLINE_QUERY_CHARS = 200
INLINE_HIT_PASSAGES = 200
# What a vector index is asked for: the nearest rows, and the cosines of the best rows by keywords.
NEAREST_ROWS = 200
KEYWORD_LEADERS = 100
# How many of the leading rows the reranker reads.
RERANKED = 6

_NO_WORDS = Query("", [], [], None)


class Searcher:
    def __init__(
        self,
        embedder: Embedder,
        reranker: Reranker,
        synonyms: Synonyms,
        calibrations: dict[Language, Calibration],
    ) -> None:
        self._embedder = embedder
        self._reranker = reranker
        self._synonyms = synonyms
        self._calibrations = calibrations
        self.items = ItemCache(embedder)
        self.fingerprint = setup.fingerprint(synonyms, reranker.name)

    @classmethod
    async def create(
        cls, embedder: Embedder, reranker: Reranker, synonyms_file: Path | None, cache_dir: Path
    ) -> "Searcher":
        synonyms = setup.load_synonyms(synonyms_file)
        calibrations = await setup.calibrations(embedder, cache_dir)
        weights = ", ".join(f"{language} {each.weight}" for language, each in calibrations.items())
        log.info("the vectors' share of a hybrid score: %s", weights)
        return cls(embedder, reranker, synonyms, calibrations)

    async def find(self, corpus: Corpus, request: Request, nearest: Nearest | None = None) -> Results:
        """`nearest` stands in for a scan, where the corpus holds no vectors."""
        is_small = corpus.passages <= INLINE_PASSAGES and len(request.text) <= INLINE_QUERY_CHARS
        is_quick = is_small or not (request.keys() or request.ids or request.listings or request.similar_to)
        scope = await _step("filter", is_quick, narrow, corpus, request, self._synonyms)
        if request.similar_to:
            scope.text = _text_of(corpus, request.similar_to)
        if not scope.index.size:
            results = Results(facets={key: [] for key in request.facets})
        elif not scope.text:
            results = await _step(
                "hits", is_small, lambda: screen.show(scoring.browsed(scope), scope, request, _NO_WORDS, None)
            )
        else:
            results = await self._search(scope, request, nearest, is_small)
        results.conditions, results.unknown_keys = scope.conditions, scope.unknown_keys
        return results

    async def suggest(self, corpus: Corpus, request: Request) -> list[tuple[str, int]]:
        def work() -> list[tuple[str, int]]:
            index = narrow(corpus, request, self._synonyms).index
            return suggest(request.text, index, request.top_k) if index.size else []

        return await _step("suggest", corpus.passages <= INLINE_PASSAGES, work)

    async def _search(
        self, scope: Scope, request: Request, nearest: Nearest | None, is_small: bool
    ) -> Results:
        # Keywords go first: they may correct the query, and run in parallel they would slow the model.
        if request.mode == "vector":
            query, keywords = Query("", read(fold(scope.text[:INLINE_QUERY_CHARS])), [], None), None
        else:
            query, keywords = await _step("keywords", is_small, self._keywords, scope, request)
        text = query.corrected or readable(scope.text)
        calibrated = self._calibrations[calibration.language_of(text)]

        vector, nearness = None, None
        if request.mode != "keyword":
            with step("embed_query"):
                vector = (await self._embedder.embed_each([text], "query"))[0].vector
        if nearest and vector is not None:
            with step("nearest"):
                nearness = await _ask(nearest, scope, request, keywords, vector)
            if nearness is None:
                vector = None
                if keywords is None:
                    query, keywords = await _step("keywords", is_small, self._keywords, scope, request)

        def score() -> Scored:
            found = nearness if nearest or vector is None else scoring.scan(scope, vector)
            return scoring.score(scope, request, keywords, found, vector, calibrated)

        scored = await _step("scan", is_small, score)
        if request.rerank and not request.sort:
            with step("rerank"):
                scored = await self._reranked(scored, scope, text, query, vector)
        show = partial(screen.show, scored, scope, request, query, vector)
        reads_texts = request.is_stored or request.highlights
        if request.highlights and request.top_k > INLINE_HIT_PASSAGES:
            results = await bulk.run(show)
        else:
            is_tiny = scope.corpus.passages <= (INLINE_HIT_PASSAGES if reads_texts else INLINE_PASSAGES)
            results = await _step("hits", is_tiny, show)
        results.corrected = query.corrected
        results.keywords_only = vector is None and request.mode != "keyword"
        return results

    def _keywords(self, scope: Scope, request: Request) -> tuple[Query, KeywordScores]:
        if request.similar_to:
            # A document's words are no slips of the hand, and name no product to prefer.
            query = Query("", read(fold(scope.text)), [], None)
        else:
            query = understand(scope.text, scope.index, self._synonyms, listings=request.listings)
        return query, keyword_scores.score(query, scope.index, scope.phrasing_index)

    async def _reranked(
        self, scored: Scored, scope: Scope, text: str, query: Query, vector: Floats | None
    ) -> Scored:
        ranking = scored.ranking
        places = order.leading([-order.matches_first(ranking.scores, scored.is_match)], RERANKED)
        if not (documents := list(map(scope.corpus.document, ranking.rows[places].tolist()))):
            return scored
        texts = await asyncio.to_thread(
            lambda: [matched_text(each, query.words, vector) for each in documents]
        )
        return scoring.with_logits(scored, places, await self._reranker.score(text, texts))


async def _ask(
    nearest: Nearest, scope: Scope, request: Request, keywords: KeywordScores | None, vector: Floats
) -> Nearness | None:
    leaders = np.empty(0, np.intp) if keywords is None else np.sort(keywords.leaders(KEYWORD_LEADERS))
    # The offset has no part in the count, or each page would be cut from another list.
    count = max(NEAREST_ROWS, request.top_k)
    return await nearest(vector, scope.rows(), leaders, count, scope.phrasing_index is not None)


def _text_of(corpus: Corpus, id: str) -> str:
    """A document's title and first passage, to be searched for."""
    if not len(rows := corpus.rows_of([id])):
        raise NotFound(f"similar_to names an unknown id: {id[:60]!r}")
    document = corpus.document(int(rows[0]))
    return titled(document.title, normalize("NFC", document.text)[: document.spans[0][1]])


async def _step(name: str, inline: bool, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    with step(name):
        return work(*arguments) if inline else await asyncio.to_thread(work, *arguments)
