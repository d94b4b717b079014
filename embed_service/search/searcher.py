"""Joins the models to the ranking code: one flow for Search and Rank."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar, TypeVarTuple

import numpy as np

from embed_service.metrics import step
from embed_service.models.embedder import Embedder
from embed_service.models.reranker import Reranker
from embed_service.retrieval.index.arrays import Floats, Rows
from embed_service.retrieval.index.corpus import Corpus, Document
from embed_service.retrieval.index.filters import Filter
from embed_service.retrieval.index.items import Items
from embed_service.retrieval.index.snapshot import Snapshot
from embed_service.retrieval.query.synonyms import Synonyms
from embed_service.retrieval.query.understanding import Query, understand
from embed_service.retrieval.ranking import calibration, fusion, hits, keyword_scores
from embed_service.retrieval.ranking.calibration import Calibration, Language
from embed_service.retrieval.ranking.excerpts import matched_text
from embed_service.retrieval.ranking.fusion import Ranking
from embed_service.retrieval.ranking.hits import Hits
from embed_service.retrieval.text.passages import readable
from embed_service.retrieval.text.words import Word, fold, read
from embed_service.search import setup
from embed_service.search.item_cache import ItemCache

log = logging.getLogger(__name__)

Mode = Literal["hybrid", "vector", "keyword"]
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

# Up to these sizes a step takes about a millisecond, which is not worth a hop to a thread.
INLINE_PASSAGES = 1_000
INLINE_QUERY_CHARS = 200
INLINE_HIT_PASSAGES = 200


@dataclass(frozen=True)
class Request:
    text: str
    top_k: int
    mode: Mode = "hybrid"
    rerank: bool = False
    dynamic_top_k: bool = False


class Outcome(NamedTuple):
    ranking: Ranking
    corrected: str
    words: list[Word]
    vector: Floats | None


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

    async def search(self, snapshot: Snapshot, request: Request, where: Filter | None) -> tuple[Hits, str]:
        """The hits, and the corrected query if there is one."""
        is_small = snapshot.passages <= INLINE_PASSAGES
        rows = await _step("filter", is_small, snapshot.rows, where) if where else snapshot.rows(None)
        if not len(snapshot if rows is None else rows):
            return Hits(fusion.NOTHING, []), ""
        ranked, corrected, words, vector = await self._order(
            snapshot,
            rows,
            request,
            request.top_k + hits.SPARE_CANDIDATES,
            matches_only=request.mode == "keyword",
        )
        choose = partial(hits.choose, top_k=request.top_k, keep_repeats=not request.dynamic_top_k)
        is_tiny = snapshot.passages <= INLINE_HIT_PASSAGES
        return await _step("hits", is_tiny, choose, ranked, snapshot, words, vector), corrected

    async def rank(self, items: Items, request: Request) -> tuple[Ranking, str]:
        """The order of the items, and the corrected query if there is one."""
        found = await self._order(items, None, request, len(items.ids), matches_only=False)
        return found.ranking.take(slice(request.top_k)), found.corrected

    async def _order(
        self, corpus: Corpus, rows: Rows | None, request: Request, depth: int, *, matches_only: bool
    ) -> Outcome:
        is_small = corpus.passages <= INLINE_PASSAGES and len(request.text) <= INLINE_QUERY_CHARS
        # Keywords go first: they may correct the query, and run in parallel they would slow the model.
        query, keywords, vector = None, None, None
        if request.mode != "vector":
            query, keywords = await _step("keywords", is_small, self._keywords, request.text, corpus)
        corrected = query.corrected if query else ""
        text = corrected or readable(request.text)
        words = query.words if query else read(fold(text[:INLINE_QUERY_CHARS]))
        calibrated = self._calibrations[calibration.language_of(text)]
        if request.mode != "keyword":
            with step("embed_query"):
                vector = (await self._embedder.embed_each([text], "query"))[0].vector

        def leaders() -> Ranking:
            cosines = None if vector is None else corpus.similarities(vector, rows)
            return fusion.best_first(fusion.fuse(rows, cosines, keywords, calibrated.weight), depth)

        ranked = await _step("scan", is_small, leaders)
        if request.rerank:
            leading = ranked.scores[: fusion.RERANKED]
            # A logit would lift a row that matches no term above 0, and so among the matches.
            count = np.count_nonzero(leading > 0) if matches_only else len(leading)
            if documents := [corpus.document(row) for row in ranked.rows[:count].tolist()]:
                ranked = fusion.with_logits(ranked, await self._logits(text, words, vector, documents))
        if request.dynamic_top_k:
            ranked = fusion.worth_returning(ranked, calibrated)
        return Outcome(ranked.take(ranked.scores > 0) if matches_only else ranked, corrected, words, vector)

    async def _logits(
        self, text: str, words: list[Word], vector: Floats | None, documents: list[Document]
    ) -> Floats:
        with step("rerank"):
            texts = await asyncio.to_thread(lambda: [matched_text(each, words, vector) for each in documents])
            return await self._reranker.score(text, texts)

    def _keywords(self, text: str, corpus: Corpus) -> tuple[Query, fusion.KeywordScores]:
        query = understand(text, corpus.index, self._synonyms)
        return query, keyword_scores.score(query, corpus.index)


async def _step(name: str, inline: bool, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    with step(name):
        return work(*arguments) if inline else await asyncio.to_thread(work, *arguments)
