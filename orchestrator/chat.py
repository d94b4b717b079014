"""What the chat API does: the pipeline, with the store around it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace

import sqlalchemy as sa

from orchestrator.claude.requests import Message
from orchestrator.conversations import deletion, history, locks, turns, unanswered
from orchestrator.conversations.address import Address, digest
from orchestrator.conversations.store import Store
from orchestrator.conversations.summaries import Summaries
from orchestrator.errors import ApiError
from orchestrator.pipeline.assistant import Assistant
from orchestrator.pipeline.run import run
from orchestrator.pipeline.turn import Emit, TurnInput
from orchestrator.reply import Reply

log = logging.getLogger(__name__)

_WATCH_SECONDS = 0.4
# Allows for replicas' clocks that differ, and for a deletion's time to commit.
_WATCH_OVERLAP_SECONDS = 10
_SWEEP_SECONDS = 300


class Chat:
    def __init__(self, assistants: Mapping[str, Assistant], store: Store) -> None:
        self.assistants = assistants
        self.store = store
        self._locks = locks.SharedLocks(store) if store.is_shared else locks.LocalLocks()
        self._summaries = Summaries(store, self._locks)
        self._chores = [asyncio.create_task(self._sweep())]
        if store.is_shared:
            self._chores.append(asyncio.create_task(self._watch_deletions()))

    async def close(self) -> None:
        for chore in self._chores:
            chore.cancel()
        await self._summaries.close()

    async def ask(self, assistant: Assistant, asked: TurnInput, emit: Emit) -> Reply:
        asked_at, user_id = time.time(), asked.user_id
        scopes = frozenset({digest(user_id)} if user_id else ())
        reply = await run(assistant, replace(asked, scopes=scopes), emit)
        if _is_unanswered(assistant, reply):
            try:
                name = assistant.config.name
                await self.store.write(unanswered.add_unless_deleted, name, asked.message, user_id, asked_at)
            except sa.exc.SQLAlchemyError:
                log.exception("an unanswered question could not be stored")
        return reply

    async def send(
        self,
        assistant: Assistant,
        address: Address,
        asked: TurnInput,
        idempotency_key: str | None,
        emit: Emit,
    ) -> Reply:
        arrival = turns.Arrival(address, asked.message, idempotency_key, time.time())
        async with self._locks.hold(digest(address.assistant, address.id)):
            context = await self.store.read(turns.read_context, arrival)
            if isinstance(context, Reply):
                return context
            summary, earlier = context
            pairs = (
                (Message("user", turn.message), Message("assistant", turn.reply.answer)) for turn in earlier
            )
            asked = replace(
                asked,
                history=history.for_prompt(message for pair in pairs for message in pair),
                summary=summary,
                idle_seconds=arrival.time - earlier[-1].created_at if earlier else 0,
                scopes=address.scopes,
            )
            reply = await run(assistant, asked, emit)
            try:
                stored = await self.store.write(
                    turns.append, arrival, reply, _is_unanswered(assistant, reply)
                )
            except ApiError:
                # It was deleted meanwhile, perhaps before this turn's answer entered the cache.
                self._forget(address.scopes)
                raise
        conversation, reply = stored
        if assistant.claude:
            self._summaries.update_if_due(assistant.config, assistant.claude, conversation)
        return reply

    async def delete_conversation(self, address: Address) -> None:
        await asyncio.shield(self._erase(self.store.write(deletion.delete_conversation, address)))

    async def delete_user(self, user_id: str) -> None:
        await asyncio.shield(self._erase(self.store.write(deletion.delete_user, user_id)))

    async def _erase(self, deleting: Awaitable[str]) -> None:
        self._forget({await deleting})
        await self.store.erase_deleted()

    def _forget(self, scopes: Collection[str]) -> None:
        for assistant in self.assistants.values():
            assistant.answers.forget(scopes)

    async def _watch_deletions(self) -> None:
        """Drops the cached answers of users whom another replica deleted."""
        since = time.time()
        seen: set[tuple[str, float]] = set()
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            with suppress(sa.exc.SQLAlchemyError):
                now = time.time()
                recent = await self.store.read(deletion.scopes_since, since - _WATCH_OVERLAP_SECONDS)
                if recent - seen:
                    self._forget({scope for scope, _ in recent - seen})
                since, seen = now, recent

    async def _sweep(self) -> None:
        while True:
            with suppress(sa.exc.SQLAlchemyError):
                await self.store.write(deletion.forget_old)
                if self.store.is_shared:
                    await self.store.write(locks.forget_expired)
                # This also finishes a deletion that a crash interrupted.
                await self.store.erase_deleted()
            await asyncio.sleep(_SWEEP_SECONDS)


def _is_unanswered(assistant: Assistant, reply: Reply) -> bool:
    return reply.is_unanswered and assistant.config.keep_unanswered
