"""Answers to questions that have no context, reused while the collection's revision stands."""

import asyncio
from collections.abc import Callable, Collection, Coroutine
from dataclasses import dataclass
from typing import Any

from cachetools import TTLCache

import chaja
from orchestrator import metrics
from orchestrator.pipeline.evidence import unavailable
from orchestrator.pipeline.turn import Turn
from orchestrator.reply import Reply

Produce = Callable[[Turn], Coroutine[Any, Any, Reply]]

_ENTRIES = 2_000
# Claude's answers vary, and an unlucky one should not be served for ever.
_SECONDS = 3_600
_LASTING = {"answered", "quoted", "not_found"}


@dataclass(slots=True)
class _Entry:
    """An answer, finished or in flight."""

    task: asyncio.Task[tuple[Reply, str]]
    scopes: frozenset[str]
    waiting: int = 0

    async def result(self) -> tuple[Reply, str]:
        """The call goes on for as long as anyone waits for it."""
        self.waiting += 1
        try:
            return await asyncio.shield(self.task)
        finally:
            self.waiting -= 1
            if not self.waiting:
                self.task.cancel()

    @property
    def usable(self) -> bool:
        if not self.task.done():
            return not self.task.cancelling()
        return not self.task.cancelled() and not self.task.exception() and bool(self.task.result()[1])


class AnswerCache:
    """One for each assistant and process, so an entry can never outlive the assistant's settings."""

    def __init__(self) -> None:
        self._entries: TTLCache[str, _Entry] = TTLCache(_ENTRIES, _SECONDS)

    async def get(self, turn: Turn, produce: Produce) -> Reply:
        if not _is_context_free(turn):
            return await produce(turn)
        key, stale = " ".join(turn.question.message.split()), None
        while (entry := self._entries.get(key)) and entry is not stale and entry.usable:
            with turn.timed("cache"):
                reply, revision = await entry.result()
                if not revision:
                    # It failed while we waited; trying again would only double the wait.
                    return reply
                try:
                    current = (await turn.retrieval().get_collection(turn.config.collection)).revision
                except chaja.ChajaError as error:
                    return unavailable(turn, error)
            if revision == current:
                metrics.ANSWER_CACHE.labels(turn.config.name, "hit").inc()
                return reply.model_copy(update={"cached": True})
            stale = entry
        metrics.ANSWER_CACHE.labels(turn.config.name, "miss").inc()
        task = asyncio.create_task(_with_revision(turn, produce))
        entry = self._entries[key] = _Entry(task, turn.question.scopes)
        return (await entry.result())[0]

    def forget(self, scopes: Collection[str]) -> None:
        for key, entry in list(self._entries.items()):
            if not entry.scopes.isdisjoint(scopes):
                self._entries.pop(key, None)


def _is_context_free(turn: Turn) -> bool:
    question = turn.question
    personal = question.profile or (turn.config.records and question.user_id)
    return turn.config.cache.answers and not (question.history or question.summary or personal)


async def _with_revision(turn: Turn, produce: Produce) -> tuple[Reply, str]:
    """The revision is empty for a reply that must not be reused."""
    reply = await produce(turn)
    return reply, turn.revision if reply.reason in _LASTING else ""
