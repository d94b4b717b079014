"""Answers to questions that have no context, reused while the collection's revision stands."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace

from cachetools import TTLCache

import chaja
from orchestrator import metrics
from orchestrator.config.schema import AssistantConfig
from orchestrator.pipeline.evidence.retriever import Retriever
from orchestrator.pipeline.turn import Outcome, TurnInput

Produce = Callable[[], Awaitable[Outcome]]

_ENTRIES = 2_000
# Claude's answers vary, and an unlucky one should not be served for ever.
_SECONDS = 3_600
_CACHED_REASONS = {"answered", "partial", "quoted", "not_found"}


@dataclass(slots=True)
class _Entry:
    """An answer, finished or in flight."""

    task: asyncio.Task[Outcome]
    scopes: frozenset[str]
    waiting: int = 0

    async def result(self) -> Outcome:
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
        return not self.task.cancelled() and not self.task.exception() and bool(self.task.result().revision)


class AnswerCache:
    """One for each assistant and process, so an entry can never outlive the assistant's settings."""

    def __init__(self) -> None:
        self._entries: TTLCache[tuple[bool, str, str], _Entry] = TTLCache(_ENTRIES, _SECONDS)

    async def get(self, asked: TurnInput, retriever: Retriever, produce: Produce) -> Outcome:
        config = retriever.config
        if not _is_context_free(config, asked):
            return await produce()
        # A hit shows that someone sent this very message, so the two API keys share nothing.
        key, stale = (asked.with_read_key, config.today, " ".join(asked.message.split())), None
        while (entry := self._entries.get(key)) and entry is not stale and entry.usable:
            with retriever.trace.timed("cache"):
                kept = await entry.result()
                if not kept.revision:
                    # It failed while we waited; trying again would only double the wait.
                    return kept
                try:
                    current = await retriever.revision()
                except chaja.ChajaError as error:
                    return Outcome(retriever.unavailable(error))
            if kept.revision == current:
                metrics.ANSWER_CACHE.labels(config.name, "hit").inc()
                return replace(kept, reply=kept.reply.model_copy(update={"cached": True}))
            stale = entry
        metrics.ANSWER_CACHE.labels(config.name, "miss").inc()
        if asked.without_claude:
            return await produce()
        entry = self._entries[key] = _Entry(asyncio.create_task(_to_keep(produce)), asked.scopes)
        return await entry.result()

    def forget(self, scopes: Collection[str]) -> None:
        for key, entry in list(self._entries.items()):
            if not entry.scopes.isdisjoint(scopes):
                self._entries.pop(key, None)


def _is_context_free(config: AssistantConfig, asked: TurnInput) -> bool:
    personal = asked.profile or (config.records and asked.user_id)
    return config.cache.answers and not (asked.history or asked.summary or personal)


async def _to_keep(produce: Produce) -> Outcome:
    """A reply that must not be reused, such as a failure's, loses its revision."""
    outcome = await produce()
    return outcome if outcome.reply.reason in _CACHED_REASONS else replace(outcome, revision="")
