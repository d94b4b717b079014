"""The rolling summary. It runs behind the replies, and what it has not covered stays in the prompt."""

import asyncio
import logging

import sqlalchemy as sa

from orchestrator import metrics
from orchestrator.assistant import Assistant
from orchestrator.claude import prompts
from orchestrator.claude.requests import build_request
from orchestrator.conversations.lines import LocalLines, SharedLines
from orchestrator.conversations.store import Store
from orchestrator.conversations.tables import conversations
from orchestrator.conversations.turns import Conversation, StoredTurn, read_turns
from orchestrator.errors import ClaudeFailure
from orchestrator.reply import Usage
from orchestrator.text import clean

log = logging.getLogger(__name__)

_EVERY_TURNS = 3
# A backlog after an outage is worked off in calls of this size.
_MOST_TURNS = 30
_SECONDS = 60
# Apart from the replies' slots, so that a summary never makes a user wait.
_CALLS_IN_FLIGHT = 16


class Summaries:
    def __init__(self, store: Store, lines: LocalLines | SharedLines) -> None:
        self._store = store
        self._lines = lines
        self._slots = asyncio.Semaphore(_CALLS_IN_FLIGHT)
        self._running: dict[str, asyncio.Task[None]] = {}
        metrics.SUMMARIES_RUNNING.set_function(lambda: len(self._running))

    def update_if_due(self, assistant: Assistant, conversation: Conversation) -> None:
        """After a failure or a restart it is still due, so the conversation's next turn tries again."""
        uid = conversation.uid
        if assistant.claude and _is_due(conversation) and uid not in self._running:
            self._running[uid] = asyncio.create_task(self._catch_up(assistant, uid))

    async def close(self) -> None:
        tasks = list(self._running.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _catch_up(self, assistant: Assistant, uid: str) -> None:
        try:
            async with self._lines.front_of(uid):
                while work := await self._store.read(_next_work, uid):
                    conversation, latest, covered = work
                    summary = await self._summarise(assistant, conversation.summary, latest)
                    await self._store.write(_save, conversation, summary, covered)
                del self._running[uid]
        except (ClaudeFailure, sa.exc.SQLAlchemyError) as error:
            metrics.STEP_FAILURES.labels(assistant.config.name, "summary").inc()
            log.warning(
                f"a summary failed: {type(error).__name__}", extra={"assistant": assistant.config.name}
            )
        finally:
            if self._running.get(uid) is asyncio.current_task():
                del self._running[uid]

    async def _summarise(self, assistant: Assistant, previous: str, latest: list[StoredTurn]) -> str:
        assert assistant.claude
        config = assistant.config
        messages = [
            each for turn in latest for each in ({"user": turn.message}, {"assistant": turn.reply.answer})
        ]
        data = {"previous_summary": previous, "messages": messages}
        with metrics.STEP_SECONDS.labels(config.name, "summary").time():
            text = await assistant.claude.complete(
                build_request(config, prompts.summary(config), data),
                deadline=asyncio.get_running_loop().time() + _SECONDS,
                slots=self._slots,
                usage=Usage(),
                prices=config.models.prices,
            )
        # The model may overshoot what it was asked for, but not without bound.
        return clean(text)[: 2 * prompts.SUMMARY_CHARS]


def _is_due(conversation: Conversation) -> bool:
    return conversation.turns // _EVERY_TURNS > conversation.summarised_turns // _EVERY_TURNS


def _next_work(connection: sa.Connection, uid: str) -> tuple[Conversation, list[StoredTurn], int] | None:
    """The turns to read, and how many the summary covers after them."""
    row = connection.execute(sa.select(conversations).where(conversations.c.uid == uid)).first()
    if row is None or not _is_due(conversation := Conversation(*row)):
        return None
    start = min(conversation.summarised_turns, conversation.turns - _EVERY_TURNS)
    latest = read_turns(connection, uid, start, _MOST_TURNS)
    return conversation, latest, start + len(latest)


def _save(connection: sa.Connection, read: Conversation, summary: str, covered: int) -> None:
    """An update cannot bring a deleted row back, and the condition keeps a newer summary."""
    unchanged = (conversations.c.uid == read.uid, conversations.c.summarised_turns == read.summarised_turns)
    connection.execute(
        sa.update(conversations).where(*unchanged).values(summary=summary, summarised_turns=covered)
    )
