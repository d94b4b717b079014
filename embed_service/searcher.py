"""Joins the models to the ranking code: one flow for Search and Rank."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from embed_service import search_setup
from embed_service.item_cache import ItemCache
from embed_service.metrics import step
from embed_service.models.embedder import Embedder
from embed_service.models.reranker import Reranker
from embed_service.retrieval import bm25, calibration, hits, ranking
from embed_service.retrieval.calibration import Calibration, Language
from embed_service.retrieval.documents import Corpus, Floats, Rows
from embed_service.retrieval.excerpts import matched_text
from embed_service.retrieval.filters import Filter
from embed_service.retrieval.hits import Hits
from embed_service.retrieval.items import Items
from embed_service.retrieval.passages import readable
from embed_service.retrieval.query import Query, understand
from embed_service.retrieval.ranking import Ranking
from embed_service.retrieval.snapshot import Snapshot
from embed_service.retrieval.synonyms import Synonyms
from embed_service.retrieval.words import Word, fold, read

log = logging.getLogger(__name__)

Mode = Literal["hybrid", "vector", "keyword"]
T = TypeVar("T")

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
        async with self._embedding(question) as embedding:
            with step("filter"):
                rows = await _run(
                    not where or snapshot.passages <= INLINE_PASSAGES, lambda: snapshot.rows(where)
                )
            if not len(snapshot if rows is None else rows):
                return Hits(ranking.NOTHING, []), ""
            found = await self._order(
                snapshot, rows, question, embedding, question.top_k + hits.SPARE_CANDIDATES
            )
        ranked = found.ranking
        if question.mode == "keyword":
            ranked = ranked.take(ranked.scores > 0)
        with step("hits"):
            chosen = await _run(
                snapshot.passages <= INLINE_HIT_PASSAGES,
                lambda: hits.choose(
                    ranked, snapshot, found.words, found.vector, question.top_k, not question.dynamic_top_k
                ),
            )
        return chosen, found.corrected

    async def rank(
        self, get_items: Callable[[], Awaitable[Items]], question: Question
    ) -> tuple[Ranking, Sequence[str], str]:
        """The order of the items, their ids by row, and the corrected query if there is one."""
        async with self._embedding(question) as embedding:
            with step("items"):
                items = await get_items()
            found = await self._order(items, None, question, embedding, len(items.ids))
        return found.ranking.take(slice(question.top_k)), items.ids, found.corrected

    @asynccontextmanager
    async def _embedding(self, question: Question) -> AsyncIterator[Awaitable[Floats] | None]:
        """Hands the query to the model at once, so that the keyword work runs beside it."""
        if question.mode == "keyword":
            yield None
            return
        task = asyncio.create_task(self._embed(question.text))
        try:
            await asyncio.sleep(0)
            yield task
        finally:
            # Reading a finished task's error keeps asyncio from logging it as lost.
            if not task.cancel() and not task.cancelled():
                task.exception()

    async def _embed(self, text: str) -> Floats:
        with step("embed_query"):
            vector: Floats = (await self._embedder.embed([readable(text)], "query"))[0]
            return vector

    async def _order(
        self,
        corpus: Corpus,
        rows: Rows | None,
        question: Question,
        embedding: Awaitable[Floats] | None,
        depth: int,
    ) -> Outcome:
        is_small = corpus.passages <= INLINE_PASSAGES and len(question.text) <= INLINE_QUERY_CHARS
        query, keywords, vector = None, None, None
        if question.mode != "vector":
            with step("keywords"):
                query, keywords = await _run(is_small, lambda: self._keywords(question.text, corpus))
        corrected = query.corrected if query else ""
        if embedding:
            vector = await (self._embed(corrected) if corrected else embedding)
        text = corrected or readable(question.text)
        words = query.words if query else read(fold(text[:INLINE_QUERY_CHARS]))
        calibrated = self._calibrations[calibration.language_of(text)]

        def leaders() -> Ranking:
            cosines = None if vector is None else corpus.similarities(vector, rows)
            return ranking.best_first(ranking.fuse(rows, cosines, keywords, calibrated.weight), depth)

        with step("scan"):
            ranked = await _run(is_small, leaders)
        if question.rerank:
            with step("rerank"):
                documents = [corpus.document(row) for row in ranked.rows[: ranking.RERANKED].tolist()]
                texts = await asyncio.to_thread(
                    lambda: [matched_text(each, words, vector) for each in documents]
                )
                ranked = ranking.with_logits(ranked, await self._reranker.score(text, texts))
        if question.dynamic_top_k:
            ranked = ranking.worth_returning(ranked, calibrated)
        return Outcome(ranked, corrected, words, vector)

    def _keywords(self, text: str, corpus: Corpus) -> tuple[Query, bm25.KeywordScores]:
        query = understand(text, corpus.index, self._synonyms)
        return query, bm25.score(query, corpus.index)


async def _run(inline: bool, work: Callable[[], T]) -> T:
    return work() if inline else await asyncio.to_thread(work)
