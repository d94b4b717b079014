"""Joins the models to the ranking code: one flow for Search and Rank."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar, TypeVarTuple

from embed_service import search_setup
from embed_service.item_cache import ItemCache
from embed_service.metrics import step
from embed_service.models.embedder import Embedder
from embed_service.models.reranker import Reranker
from embed_service.retrieval.index.corpus import Corpus, Floats, Rows
from embed_service.retrieval.index.filters import Filter
from embed_service.retrieval.index.items import Items
from embed_service.retrieval.index.snapshot import Snapshot
from embed_service.retrieval.query.synonyms import Synonyms
from embed_service.retrieval.query.understanding import Query, understand
from embed_service.retrieval.ranking import bm25, calibration, fusion, hits
from embed_service.retrieval.ranking.calibration import Calibration, Language
from embed_service.retrieval.ranking.excerpts import matched_text
from embed_service.retrieval.ranking.fusion import Ranking
from embed_service.retrieval.ranking.hits import Hits
from embed_service.retrieval.text.passages import readable
from embed_service.retrieval.text.words import Word, fold, read

log = logging.getLogger(__name__)

Mode = Literal["hybrid", "vector", "keyword"]
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

# Up to these sizes a step takes about a millisecond, which is not worth a hop to a thread.
INLINE_PASSAGES = 1_000
INLINE_QUERY_CHARS = 200
INLINE_HIT_PASSAGES = 200


@dataclass(frozen=True)
class Question:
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
        self.fingerprint = search_setup.fingerprint(synonyms, reranker.name)

    @classmethod
    async def create(
        cls, embedder: Embedder, reranker: Reranker, synonyms_file: Path | None, cache_dir: Path
    ) -> "Searcher":
        synonyms = search_setup.load_synonyms(synonyms_file)
        calibrations = await search_setup.calibrations(embedder, cache_dir)
        weights = ", ".join(f"{language} {each.weight}" for language, each in calibrations.items())
        log.info("the vectors' share of a hybrid score: %s", weights)
        return cls(embedder, reranker, synonyms, calibrations)

    async def search(self, snapshot: Snapshot, question: Question, where: Filter | None) -> tuple[Hits, str]:
        """The hits, and the corrected query if there is one."""
        is_small = snapshot.passages <= INLINE_PASSAGES
        rows = await _step("filter", is_small, snapshot.rows, where) if where else snapshot.rows(None)
        if not len(snapshot if rows is None else rows):
            return Hits(fusion.NOTHING, []), ""
        ranked, corrected, words, vector = await self._order(
            snapshot, rows, question, question.top_k + hits.SPARE_CANDIDATES
        )
        if question.mode == "keyword":
            ranked = ranked.take(ranked.scores > 0)
        choose = partial(hits.choose, top_k=question.top_k, keep_repeats=not question.dynamic_top_k)
        is_tiny = snapshot.passages <= INLINE_HIT_PASSAGES
        return await _step("hits", is_tiny, choose, ranked, snapshot, words, vector), corrected

    async def rank(self, items: Items, question: Question) -> tuple[Ranking, str]:
        """The order of the items, and the corrected query if there is one."""
        found = await self._order(items, None, question, len(items.ids))
        return found.ranking.take(slice(question.top_k)), found.corrected

    async def _order(self, corpus: Corpus, rows: Rows | None, question: Question, depth: int) -> Outcome:
        is_small = corpus.passages <= INLINE_PASSAGES and len(question.text) <= INLINE_QUERY_CHARS
        # Keywords go first: they may correct the query, and beside the model they would only slow it down.
        query, keywords, vector = None, None, None
        if question.mode != "vector":
            query, keywords = await _step("keywords", is_small, self._keywords, question.text, corpus)
        corrected = query.corrected if query else ""
        text = corrected or readable(question.text)
        words = query.words if query else read(fold(text[:INLINE_QUERY_CHARS]))
        calibrated = self._calibrations[calibration.language_of(text)]
        if question.mode != "keyword":
            with step("embed_query"):
                vector = (await self._embedder.embed_each([text], "query"))[0].vector

        def leaders() -> Ranking:
            cosines = None if vector is None else corpus.similarities(vector, rows)
            return fusion.best_first(fusion.fuse(rows, cosines, keywords, calibrated.weight), depth)

        ranked = await _step("scan", is_small, leaders)
        if question.rerank:
            with step("rerank"):
                documents = [corpus.document(row) for row in ranked.rows[: fusion.RERANKED].tolist()]
                texts = await asyncio.to_thread(
                    lambda: [matched_text(each, words, vector) for each in documents]
                )
                ranked = fusion.with_logits(ranked, await self._reranker.score(text, texts))
        if question.dynamic_top_k:
            ranked = fusion.worth_returning(ranked, calibrated)
        return Outcome(ranked, corrected, words, vector)

    def _keywords(self, text: str, corpus: Corpus) -> tuple[Query, bm25.KeywordScores]:
        query = understand(text, corpus.index, self._synonyms)
        return query, bm25.score(query, corpus.index)


async def _step(name: str, inline: bool, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    with step(name):
        return work(*arguments) if inline else await asyncio.to_thread(work, *arguments)
