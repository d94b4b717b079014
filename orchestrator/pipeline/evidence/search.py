"""Finds a turn's sections. The embedding service ranks them, and says which are relevant at all."""

import asyncio
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import chaja
from orchestrator.pipeline.evidence import queries
from orchestrator.pipeline.evidence.retriever import Evidence, Retriever, Section
from orchestrator.text import squash

# With less time left, the reranker is skipped.
_RERANK_SECONDS = 2
_SHORT_MESSAGE_CHARS = 100


async def best(retriever: Retriever, count: int, topic: str | None = None) -> Evidence:
    """For Claude, which can ignore a section that does not fit: `count` for each thing that was asked."""
    message, context = _asked(retriever)
    wanted, parts = [queries.subject_of(message, context)], queries.parts_of(message)
    # When it is unclear whether the subject has changed, the other reading comes second.
    if wanted != [message]:
        wanted.append(message)
    elif context and not (await _search(retriever, message, 1, only_relevant=True)).hits:
        wanted.append(f"{context} {message}")
    searches = [_search(retriever, query, count, topic) for query in wanted + parts]
    if topic:
        # A wrong topic must not hide the right section.
        searches.append(_search(retriever, wanted[0], 1))
    results = await asyncio.gather(*searches)
    most = min(count * (len(parts) + 1), retriever.config.retrieval.wide_top_k)
    return _merged(retriever, results, max(count, most))


async def relevant(retriever: Retriever, count: int) -> tuple[Evidence, str]:
    """For quoting as they stand, so possibly none; and the question that their sentences should answer."""
    message, context = _asked(retriever)
    subject = queries.subject_of(message, context)
    # The clauses of a long story match all sorts of things by themselves.
    parts = queries.parts_of(message) if len(message) <= _SHORT_MESSAGE_CHARS else []
    searches = (_quotable(retriever, each, count) for each in [*parts, subject])
    most = 1 if subject == context else max(count, len(parts))
    question = message if subject == message else f"{context} {message}"
    return _merged(retriever, await asyncio.gather(*searches), most), question[-chaja.limits.QUERY_CHARS :]


async def _quotable(retriever: Retriever, query: str, count: int) -> chaja.SearchResult:
    """When many sections match about equally, the question is in their field but none of them answers it."""
    most = retriever.config.retrieval.quote_best_of
    result = await _search(retriever, query, most + 1 if most else count, only_relevant=True)
    return replace(result, hits=result.hits[:1] if len(result.hits) <= most else []) if most else result


def _asked(retriever: Retriever) -> tuple[str, str]:
    if retriever.query:
        return retriever.query, ""
    return retriever.asked.message, queries.context_of(retriever.asked)


def _merged(retriever: Retriever, results: list[chaja.SearchResult], count: int) -> Evidence:
    """Each search's best hit, then each one's second, and so on."""
    narrowing = retriever.config.retrieval.profile_filter
    sections: dict[str, Section] = {}
    for rank in zip_longest(*(result.hits for result in results)):
        for hit in filter(None, rank):
            labels = {
                key: value for key, value in hit.metadata.items() if narrowing and key == narrowing.field
            }
            sections.setdefault(hit.id, Section(hit.id, hit.title, hit.text, labels))
    return Evidence(list(sections.values())[:count], results[0].revision)


def _where(retriever: Retriever, topic: str | None) -> dict[str, Any] | None:
    conditions: list[dict[str, Any]] = [{retriever.config.specialist.topic_field: topic}] if topic else []
    narrowing = retriever.config.retrieval.profile_filter
    if narrowing and (given := str(retriever.asked.profile.get(narrowing.field) or "").strip()):
        names = [
            name
            for name, others in narrowing.aliases.items()
            if squash(given) in map(squash, [name, *others])
        ]
        conditions.append({narrowing.field: {"$in": [*(names or [given, given.lower()]), *narrowing.shared]}})
    return {"$and": conditions} if len(conditions) > 1 else next(iter(conditions), None)


async def _search(
    retriever: Retriever, query: str, count: int, topic: str | None = None, *, only_relevant: bool = False
) -> chaja.SearchResult:
    async def call(client: chaja.AsyncClient, rerank: bool) -> chaja.SearchResult:
        return await client.search(
            retriever.config.collection,
            query[-chaja.limits.QUERY_CHARS :],
            top_k=count,
            where=_where(retriever, topic),
            rerank=rerank,
            dynamic_top_k=only_relevant,
            distinct=True,
        )

    slots, has_time = retriever.collection.rerank_slots, retriever.deadline.seconds_left > _RERANK_SECONDS
    if retriever.config.retrieval.rerank and count > 1 and has_time and not slots.locked():
        try:
            async with slots:
                return await call(retriever.client(share=0.5), rerank=True)
        except (chaja.NotFound, chaja.AccessDenied):
            raise
        except chaja.ChajaError as error:
            # The reranker may be missing or still loading; the plain order is better than no evidence.
            retriever.trace.step_failed("rerank", f"reranking failed: {type(error).__name__}")
    return await call(retriever.client(), rerank=False)
