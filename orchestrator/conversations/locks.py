"""Named locks, granted in order of arrival: within a process, or across replicas that share PostgreSQL."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from weakref import WeakValueDictionary

import sqlalchemy as sa

from orchestrator.conversations.store import Store, lock
from orchestrator.conversations.tables import queue

# A dead replica's tickets hold a conversation up for at most this long.
_TICKET_LIFE = timedelta(seconds=5)
_RENEW_SECONDS = 1.0
_POLL_SECONDS = 0.05


class LocalLocks:
    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def hold(self, name: str) -> AsyncIterator[None]:
        async with self._locks.setdefault(name, asyncio.Lock()):
            yield


class SharedLocks:
    """Each waiter holds a numbered ticket in the store, and renews it for as long as it lives."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @asynccontextmanager
    async def hold(self, name: str) -> AsyncIterator[None]:
        ticket, is_first = await self._store.write(_take, name)
        renewal = asyncio.create_task(self._renew(ticket))
        try:
            while not is_first:
                await asyncio.sleep(_POLL_SECONDS)
                is_first = await self._store.read(_is_first, name, ticket)
            yield
        finally:
            renewal.cancel()
            # A ticket that cannot be given back expires.
            with suppress(sa.exc.SQLAlchemyError):
                await asyncio.shield(self._store.write(_give_back, ticket))

    async def _renew(self, ticket: int) -> None:
        while True:
            await asyncio.sleep(_RENEW_SECONDS)
            with suppress(sa.exc.SQLAlchemyError):
                await self._store.write(_extend, ticket)


Locks = LocalLocks | SharedLocks


def forget_expired(connection: sa.Connection) -> None:
    connection.execute(sa.delete(queue).where(queue.c.expires_at < sa.func.now() - _TICKET_LIFE))


def _take(connection: sa.Connection, name: str) -> tuple[int, bool]:
    # Under the lock, one name's tickets commit in the order of their numbers.
    lock(connection, name)
    insert = sa.insert(queue).values(line=name, expires_at=sa.func.now() + _TICKET_LIFE)
    ticket = connection.execute(insert.returning(queue.c.ticket)).scalar_one()
    return ticket, _is_first(connection, name, ticket)


def _is_first(connection: sa.Connection, name: str, ticket: int) -> bool:
    ahead = (queue.c.line == name, queue.c.ticket < ticket, queue.c.expires_at > sa.func.now())
    return not connection.scalar(sa.select(sa.exists().where(*ahead)))


def _extend(connection: sa.Connection, ticket: int) -> None:
    connection.execute(
        sa.update(queue).where(queue.c.ticket == ticket).values(expires_at=sa.func.now() + _TICKET_LIFE)
    )


def _give_back(connection: sa.Connection, ticket: int) -> None:
    connection.execute(sa.delete(queue).where(queue.c.ticket == ticket))
