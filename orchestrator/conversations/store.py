"""Runs the store's blocking queries off the event loop, one transaction each."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from service_kit.database import Database

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

MIGRATIONS = Path(__file__).parent / "migrations"

P = ParamSpec("P")
T = TypeVar("T")

# The size of SQLAlchemy's pool.
_POSTGRES_THREADS = 5
# A database that hangs must end in an error. A write given up on may still commit, whole.
_SECONDS = 20


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.is_shared = database.is_shared
        # SQLite has one writer anyway, and with one thread no reader can hold deleted pages in its log.
        self._threads = ThreadPoolExecutor(_POSTGRES_THREADS if self.is_shared else 1, "store")

    async def read(
        self, query: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._run(self._database.read, lambda connection: query(connection, *args, **kwargs))

    async def write(
        self, query: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._run(self._database.write, lambda connection: query(connection, *args, **kwargs))

    async def erase_deleted(self) -> None:
        await asyncio.wrap_future(self._threads.submit(self._database.erase_deleted))

    def close(self) -> None:
        self._threads.shutdown()

    async def _run(
        self, begin: Callable[[], AbstractContextManager[sa.Connection]], work: Callable[[sa.Connection], T]
    ) -> T:
        def transaction() -> T:
            with begin() as connection:
                return work(connection)

        try:
            async with asyncio.timeout(_SECONDS):
                return await asyncio.wrap_future(self._threads.submit(transaction))
        except TimeoutError:
            raise sa.exc.TimeoutError("the store did not reply in time") from None


def upsert(connection: sa.Connection, table: sa.Table) -> "postgresql.Insert | sqlite.Insert":
    """An INSERT that takes ON CONFLICT."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql  # Slow to import.

    return postgresql.insert(table)


def lock(connection: sa.Connection, name: str) -> None:
    """Until the transaction ends. A SQLite writer already excludes every other."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtextextended(name, 0))))
