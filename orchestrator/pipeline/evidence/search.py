"""Finds a turn's sections: narrowed by profile and topic, and in the light of the conversation."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import chaja
from orchestrator.pipeline import phrases
from orchestrator.pipeline.evidence.relevance import coverage, is_strong, quotable
from orchestrator.pipeline.evidence.retriever import Retriever
from orchestrator.pipeline.turn import TurnInput
from orchestrator.text import squash

# Beyond those asked for, since a hit may repeat another's text.
_SPARE_HITS = 2
# A follow-up's section may rank low for the message alone.
_FOLLOW_UP_HITS = 8
_SAME_SUBJECT_SHARE = 0.8
# With less time left, as under emergency guidance, the reranker is skipped.
_RERANK_SECONDS = 2
_CONTEXT_MESSAGES = 3
_CONTEXT_CHARS = 300


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[chaja.Hit]
    query: str
    relevant: set[str]
    # Some section matches the message's own words strongly.
    matches_well: bool
    revision: str


async def find(retriever: Retriever, count: int, topic: str | None) -> Found:
    conditions = _profile_conditions(retriever)
    if topic:
        found = await _find(retriever, count, [*conditions, {retriever.config.specialist.topic_field: topic}])
        if any(map(is_strong, found.hits)):
            return found
    return await _find(retriever, count, conditions)


async def close_in_meaning(retriever: Retriever, query: str) -> set[str]:
    """What dynamic top-k keeps. Only the service knows which cosine is high for its model."""
    where = _where(_profile_conditions(retriever))
    result = await retriever.client().search(
        retriever.config.collection,
        query,
        top_k=retriever.config.retrieval.top_k,
        where=where,
        dynamic_top_k=True,
    )
    return {hit.id for hit in result.hits}


def _where(conditions: list[dict[str, Any]]) -> dict[str, Any] | None:
    return {"$and": conditions} if len(conditions) > 1 else next(iter(conditions), None)


def _profile_conditions(retriever: Retriever) -> list[dict[str, Any]]:
    narrowing = retriever.config.retrieval.profile_filter
    given = str(retriever.asked.profile.get(narrowing.field) or "").strip() if narrowing else ""
    if not narrowing or not given:
        return []
    names = [
        name for name, aliases in narrowing.aliases.items() if squash(given) in map(squash, [name, *aliases])
    ]
    return [{narrowing.field: {"$in": [*(names or [given, given.lower()]), *narrowing.shared]}}]


async def _find(retriever: Retriever, count: int, conditions: list[dict[str, Any]]) -> Found:
    where = _where(conditions)
    message, context = retriever.asked.message, _context(retriever.asked)
    result = await _search(retriever, message, count + (_FOLLOW_UP_HITS if context else _SPARE_HITS), where)
    own, hits = result.hits, _distinct(result.hits, count)
    alone = Found(hits, message, quotable(hits, retriever), any(map(is_strong, own[:1])), result.revision)
    if not context or not own or (alone.matches_well and not phrases.leans_on_context(message)):
        return alone
    query = f"{context} {message}"[-chaja.limits.QUERY_CHARS :]
    joined = (await _search(retriever, query, count + _SPARE_HITS, where)).hits
    return _follow_up(retriever, alone, own, query, joined, count) if joined else alone


def _follow_up(
    retriever: Retriever, alone: Found, own: list[chaja.Hit], query: str, joined: list[chaja.Hit], count: int
) -> Found:
    """Weighs the hits for the message by itself against those for the conversation with the message."""
    message, old_subject = alone.query, joined[0]
    leans, best = phrases.leans_on_context(message), max(map(coverage, own))
    same = [hit for hit in own if hit.id == old_subject.id and coverage(hit)]
    # The old subject goes on if its section holds the message's words about as well as any other does.
    if same and coverage(same[0]) >= _SAME_SUBJECT_SHARE * best:
        return replace(alone, hits=_distinct([old_subject, *own], count), relevant=quotable(same, retriever))
    if phrases.names_no_subject(message) or (leans and not alone.matches_well):
        asks = "?" in message or phrases.is_request(message) or phrases.names_no_subject(message)
        hits = _distinct([old_subject, own[0], *joined], count)
        relevant = {old_subject.id} if asks and coverage(old_subject) else set()
        return replace(alone, hits=hits, query=query, relevant=relevant)
    # A new subject leads. If that is in doubt, the old one comes second.
    return replace(alone, hits=_distinct([own[0], old_subject, *own], count)) if leans or not best else alone


def _context(asked: TurnInput) -> str:
    """The user's words back to the last message that stood by itself, or else the summary."""
    earlier = [message for message in asked.earlier if not phrases.is_courtesy(message)]
    parts = []
    for message in earlier[:_CONTEXT_MESSAGES]:
        parts.append(message[:_CONTEXT_CHARS])
        if not phrases.leans_on_context(message) and not phrases.points_far_back(asked.message):
            break
    else:
        parts.append(asked.summary[-_CONTEXT_CHARS * 2 :])
    return " ".join(reversed(parts)).strip()


async def _search(
    retriever: Retriever, query: str, top_k: int, where: dict[str, Any] | None
) -> chaja.SearchResult:
    async def call(client: chaja.AsyncClient, rerank: bool) -> chaja.SearchResult:
        return await client.search(
            retriever.config.collection, query, top_k=top_k, where=where, rerank=rerank
        )

    slots = retriever.collection.rerank_slots
    if (
        retriever.config.retrieval.rerank
        and retriever.deadline.seconds_left > _RERANK_SECONDS
        and not slots.locked()
    ):
        try:
            async with slots:
                return await call(retriever.client(share=0.5), rerank=True)
        except (chaja.NotFound, chaja.AccessDenied):
            raise
        except chaja.ChajaError as error:
            # The reranker may be missing or still loading; the plain order is better than no evidence.
            retriever.trace.step_failed("rerank", f"reranking failed: {type(error).__name__}")
    return await call(retriever.client(), rerank=False)


def _distinct(hits: Iterable[chaja.Hit], count: int) -> list[chaja.Hit]:
    kept: list[chaja.Hit] = []
    seen: set[object] = set()
    for hit in hits:
        marks = {("id", hit.id), "".join(hit.text.split())}
        if not marks & seen:
            kept.append(hit)
        seen |= marks
    return kept[:count]
