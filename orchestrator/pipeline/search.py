"""Finds a turn's sections: narrowed by profile and topic, and in the light of the conversation."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

import chaja
from orchestrator.pipeline import phrases
from orchestrator.pipeline.relevance import coverage, is_relevant
from orchestrator.pipeline.turn import Question, Turn
from orchestrator.text import squash

# Beyond those asked for: some hits repeat another's text, and a follow-up's section may rank low by itself.
_SPARE_HITS = 4
_CONTEXT_MESSAGES = 3
_CONTEXT_CHARS = 300


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[chaja.Hit]
    query: str
    relevant: set[str]


async def find(turn: Turn, count: int, topic: str | None) -> Found:
    conditions = _profile_conditions(turn)
    if topic:
        found = await _find(turn, count, [*conditions, {turn.config.specialist.topic_field: topic}])
        if found.relevant:
            return found
    return await _find(turn, count, conditions)


def _profile_conditions(turn: Turn) -> list[dict[str, Any]]:
    narrowing = turn.config.retrieval.profile_filter
    given = str(turn.question.profile.get(narrowing.field) or "").strip() if narrowing else ""
    if not narrowing or not given:
        return []
    names = [
        name for name, aliases in narrowing.aliases.items() if squash(given) in map(squash, [name, *aliases])
    ]
    return [{narrowing.field: {"$in": [*(names or [given, given.lower()]), *narrowing.shared]}}]


async def _find(turn: Turn, count: int, conditions: list[dict[str, Any]]) -> Found:
    where = {"$and": conditions} if len(conditions) > 1 else next(iter(conditions), None)
    message, context = turn.question.message, _context(turn.question)
    leans = bool(context) and phrases.leans_on_context(message)
    query = f"{context} {message}"[-chaja.limits.QUERY_CHARS :]
    if leans:
        own, joined = await asyncio.gather(
            _search(turn, message, count, where), _search(turn, query, count, where)
        )
    else:
        own = await _search(turn, message, count, where)
        if not context or (own and is_relevant(own[0], message)):
            hits = _distinct(own)[:count]
            return Found(hits, message, {hit.id for hit in hits if is_relevant(hit, message)})
        joined = await _search(turn, query, count, where)

    # The old subject goes on if its section also holds the message's words, or if no section does.
    covered = {hit.id: coverage(hit) for hit in own}
    best = max(covered.values(), default=0)
    goes_on = bool(joined) and (covered.get(joined[0].id, 0) >= best / 2 or not is_relevant(own[0], message))
    leading, other = (joined, own) if goes_on else (own, joined)
    hits = _distinct(hit for hit in chain(*zip_longest(leading, other)) if hit)[:count]
    relevant = {hit.id for hit in own if not goes_on and is_relevant(hit, message)}
    if goes_on and (leans or covered.get(joined[0].id)) and is_relevant(joined[0], context):
        relevant = {joined[0].id}
    return Found(hits, query if goes_on and not covered.get(joined[0].id) else message, relevant)


def _context(question: Question) -> str:
    """The user's words back to the last message that stood by itself, or else the summary."""
    earlier = [message for message in question.earlier if not phrases.is_courtesy(message)]
    parts = []
    for message in earlier[:_CONTEXT_MESSAGES]:
        parts.append(message[:_CONTEXT_CHARS])
        if not phrases.leans_on_context(message) and not phrases.points_far_back(question.message):
            break
    else:
        parts.append(question.summary[-_CONTEXT_CHARS * 2 :])
    return " ".join(reversed(parts)).strip()


async def _search(turn: Turn, query: str, count: int, where: dict[str, Any] | None) -> list[chaja.Hit]:
    async def call(client: chaja.AsyncClient, rerank: bool) -> list[chaja.Hit]:
        top_k = count + _SPARE_HITS
        result = await client.search(turn.config.collection, query, top_k=top_k, where=where, rerank=rerank)
        turn.revision = turn.revision or result.revision
        return result.hits

    if turn.config.retrieval.rerank:
        try:
            return await call(turn.retrieval(share=0.5), rerank=True)
        except (chaja.NotFound, chaja.AccessDenied):
            raise
        except chaja.ChajaError as error:
            # The reranker may be missing or still loading; the plain order is better than no evidence.
            turn.survived("rerank", f"reranking failed: {type(error).__name__}")
    return await call(turn.retrieval(), rerank=False)


def _distinct(hits: Iterable[chaja.Hit]) -> list[chaja.Hit]:
    kept: list[chaja.Hit] = []
    seen: set[object] = set()
    for hit in hits:
        marks = {("id", hit.id), "".join(hit.text.split())}
        if not marks & seen:
            kept.append(hit)
        seen |= marks
    return kept
