"""Each user's rate limit. A window opens with the user's first message."""

import asyncio
import math
import time

import sqlalchemy as sa
from cachetools import LRUCache

from orchestrator.config.schema import AssistantConfig
from orchestrator.conversations.address import digest
from orchestrator.conversations.store import Store, upsert
from orchestrator.conversations.tables import rates

_LOCAL_USERS = 100_000
# While the store is slow or down, each replica counts by itself.
_STORE_SECONDS = 0.5


class RateLimiter:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._windows: LRUCache[str, tuple[int, float]] = LRUCache(_LOCAL_USERS)

    async def seconds_to_wait(self, config: AssistantConfig, user_id: str | None) -> int:
        """Counts a message. 0 if it is within the limit."""
        allowed, seconds = config.spending.user_messages, config.spending.user_window_seconds
        if not allowed or not user_id:
            return 0
        scope, now = digest(config.name, user_id), time.time()
        messages, ends_at = self._windows.get(scope, (0, 0))
        if ends_at <= now:
            messages, ends_at = 0, now + seconds
        messages += 1
        self._windows[scope] = messages, ends_at
        # A user who is known to be past the limit costs the store nothing more.
        if self._store.is_shared and messages <= allowed:
            try:
                async with asyncio.timeout(_STORE_SECONDS):
                    messages, ends_at = self._windows[scope] = await self._store.write(_count, scope, seconds)
            except (sa.exc.SQLAlchemyError, TimeoutError):
                pass
        return math.ceil(ends_at - now) if messages > allowed else 0


def forget_ended(connection: sa.Connection) -> None:
    connection.execute(sa.delete(rates).where(rates.c.ends_at < time.time()))


def _count(connection: sa.Connection, scope: str, seconds: float) -> tuple[int, float]:
    now = time.time()
    has_ended = rates.c.ends_at <= now
    insert = upsert(connection, rates).values(scope=scope, messages=1, ends_at=now + seconds)
    count = insert.on_conflict_do_update(
        index_elements=[rates.c.scope],
        set_={
            "messages": sa.case((has_ended, 1), else_=rates.c.messages + 1),
            "ends_at": sa.case((has_ended, now + seconds), else_=rates.c.ends_at),
        },
    )
    row = connection.execute(count.returning(rates.c.messages, rates.c.ends_at)).one()
    return row.messages, row.ends_at
