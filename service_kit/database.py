"""A service's SQL store: SQLite in a folder of its own, or PostgreSQL shared by replicas."""

import errno
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy.dialects import sqlite

from service_kit.errors import StartupError
from service_kit.migrations import migrate
from service_kit.settings import ServiceSettings
from service_kit.sql import sqlite_files
from service_kit.sql.vacuum import Vacuum
from service_kit.sql.wal import WriteAheadLog

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

_POSTGRES_DISK_FULL = "53100"
# By default a server that has vanished holds a call for 15 minutes or more. The URL can override these.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "20000",
}


class Database:
    """Blocking: call it off the event loop."""

    def __init__(self, engine: sa.Engine) -> None:
        self.engine = engine
        self.is_shared = engine.dialect.name == "postgresql"
        # A read sees one commit throughout; SQLite's transactions always do.
        self._reader = (
            engine.execution_options(isolation_level="REPEATABLE READ") if self.is_shared else engine
        )
        self._writer = engine.execution_options(writes=True)
        self._wal = None if self.is_shared else WriteAheadLog(engine)
        self._vacuum = Vacuum(engine, self._wal) if self._wal else None

    def read(self) -> AbstractContextManager[sa.Connection]:
        return self._reader.begin()

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction, on disk when the block ends."""
        with self._wal.lock if self._wal else nullcontext(), self._writer.begin() as connection:
            yield connection

    def insert(self, table: sa.Table) -> "postgresql.Insert | sqlite.Insert":
        """An INSERT that takes ON CONFLICT."""
        if not self.is_shared:
            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql  # Slow to import.

        return postgresql.insert(table)

    def erase_deleted(self) -> None:
        """Call after a delete commits, outside `write`: SQLite's files still hold the old pages."""
        if self._wal and self._vacuum:
            self._wal.erase()
            self._vacuum.schedule()

    def close(self) -> None:
        if self._wal and self._vacuum:
            self._vacuum.close()
            self._wal.close()
        self.engine.dispose()


@contextmanager
def open_database(settings: ServiceSettings, name: str, migrations: Path) -> Iterator[Database]:
    """Locks the folder `name` under the data folder, then opens the store and migrates it."""
    path, url = sqlite_files.path_of(settings.data_dir, name), settings.database_url
    with _locked(path.parent), ExitStack() as stack:
        try:
            engine = postgres_engine(url.get_secret_value()) if url else sqlite_files.open_engine(path)
            database = stack.enter_context(closing(Database(engine)))
            with database.write() as connection:
                migrate(connection, name, migrations)
        except (sa.exc.DBAPIError, sqlite3.Error, OSError) as error:
            cause = error.orig if isinstance(error, sa.exc.DBAPIError) else error
            # SQLite reports a full disk at this point as an I/O error.
            is_full = not url and shutil.disk_usage(path.parent).free <= 2**20
            raise StartupError(
                f"cannot open the {name} store: {'the disk is full' if is_full else cause}"
            ) from None
        # The last process may have been killed between a delete and this.
        database.erase_deleted()
        yield database


def is_disk_full(error: BaseException) -> bool:
    cause = error.orig if isinstance(error, sa.exc.DBAPIError) else error
    return (
        getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", None) == _POSTGRES_DISK_FULL
        or getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    )


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "lock", blocking=False, thread_local=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise StartupError(
            f"another process is using the data folder {folder}: stop it, or choose another --data-dir"
        ) from None
    except OSError as error:
        raise StartupError(f"cannot use the data folder {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def postgres_engine(text: str) -> sa.Engine:
    if not text.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        raise StartupError("CHAJA_DATABASE_URL must start with postgresql://; leave it unset for SQLite")
    try:
        url = sa.make_url(text).set(drivername="postgresql+psycopg")
        url = url.set(query={**_POSTGRES_TIMEOUTS, **url.query})
        engine = sa.create_engine(url, hide_parameters=True, pool_pre_ping=True)
    except (ValueError, sa.exc.ArgumentError):
        raise StartupError("CHAJA_DATABASE_URL is not a valid URL") from None
    except ImportError:
        raise StartupError('PostgreSQL needs the extra: pip install ".[postgres]"') from None

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        # Or a replica that vanished in mid-write would keep its locks from the others for hours.
        if connection.get_execution_options().get("writes"):
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '30s'")

    return engine
