"""Deletes a user or a conversation from the store, its files and every replica's answer cache."""

import asyncio
import time
from collections.abc import Awaitable, Collection
from contextlib import suppress

import sqlalchemy as sa

from orchestrator.conversations import deletion
from orchestrator.conversations.address import Address
from orchestrator.conversations.store import Store
from orchestrator.pipeline.assistant import Assistant

_WATCH_SECONDS = 0.4
# Allows for replicas' clocks that differ, and for a deletion's time to commit.
_WATCH_OVERLAP_SECONDS = 10


class Eraser:
    def __init__(self, store: Store, assistants: Collection[Assistant]) -> None:
        self._store, self._assistants = store, assistants

    async def delete_conversation(self, address: Address) -> None:
        await asyncio.shield(self._erase(self._store.write(deletion.delete_conversation, address)))

    async def delete_user(self, user_id: str) -> None:
        await asyncio.shield(self._erase(self._store.write(deletion.delete_user, user_id)))

    def forget_answers(self, scopes: Collection[str]) -> None:
        for assistant in self._assistants:
            assistant.answers.forget(scopes)

    async def watch_other_replicas(self) -> None:
        """Drops the cached answers of users whom another replica deleted."""
        since = time.time()
        seen: set[tuple[str, float]] = set()
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            with suppress(sa.exc.SQLAlchemyError):
                now = time.time()
                recent = await self._store.read(deletion.scopes_since, since - _WATCH_OVERLAP_SECONDS)
                if recent - seen:
                    self.forget_answers({scope for scope, _ in recent - seen})
                since, seen = now, recent

    async def _erase(self, deleting: Awaitable[str]) -> None:
        self.forget_answers({await deleting})
        await self._store.erase_deleted()
