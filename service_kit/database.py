"""A service's SQL store: SQLite in a folder of its own, or PostgreSQL shared by replicas."""

import errno
import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy.dialects import sqlite

from service_kit.errors import StartupError
from service_kit.migrations import migrate
from service_kit.settings import ServiceSettings

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

log = logging.getLogger(__name__)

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

    def read(self) -> AbstractContextManager[sa.Connection]:
        return self._reader.begin()

    def write(self) -> AbstractContextManager[sa.Connection]:
        """One transaction, on disk when the block ends."""
        return self._writer.begin()

    def insert(self, table: sa.Table) -> "postgresql.Insert | sqlite.Insert":
        """An INSERT that takes ON CONFLICT."""
        if not self.is_shared:
            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql  # Slow to import.

        return postgresql.insert(table)

    def erase_deleted(self) -> None:
        """Call after a delete commits: SQLite's write-ahead log still holds the old pages."""
        if self.is_shared:
            return
        try:
            with self.engine.connect() as connection:
                connection.connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
        except sqlite3.OperationalError as error:
            # The delete has committed, so its caller must not hear that it failed.
            log.warning("deleted text stays in the files until the next delete or start: %s", error)


@contextmanager
def open_database(settings: ServiceSettings, name: str, migrations: Path) -> Iterator[Database]:
    """Locks the folder `name` under the data folder, then opens the store and migrates it."""
    folder = settings.data_dir / name
    with _locked(folder):
        url = settings.database_url
        engine = _postgres(url.get_secret_value()) if url else _sqlite(folder / f"{name}.sqlite3")
        try:
            database = Database(engine)
            try:
                with database.write() as connection:
                    migrate(connection, name, migrations)
            except sa.exc.DBAPIError as error:
                # SQLite reports a full disk at this point as an I/O error.
                cause = error.orig if url or shutil.disk_usage(folder).free > 2**20 else "the disk is full"
                raise StartupError(f"cannot open the {name} store: {cause}") from None
            # The last process may have been killed between a delete and this.
            database.erase_deleted()
            yield database
        finally:
            engine.dispose()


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


def _sqlite(path: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(path))
    engine = sa.create_engine(url, hide_parameters=True, connect_args={"timeout": 30})

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.isolation_level = None
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        # A writer that waits for the lock up front cannot fail halfway on another's commit.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine


def _postgres(text: str) -> sa.Engine:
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
