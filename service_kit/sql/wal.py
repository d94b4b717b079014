"""SQLite's write-ahead log: one user at a time, and emptied after a delete."""

import logging
import sqlite3
import threading
from contextlib import closing

import sqlalchemy as sa

from service_kit.sql.sqlite_files import BUSY_MILLISECONDS

log = logging.getLogger(__name__)

# Long enough for this process's own reads to end, so that a delete is normally erased when it returns.
_FIRST_WAIT_MILLISECONDS = 250
# Writes wait for each try, so the later ones are short.
_LATER_WAIT_MILLISECONDS = 10
_RETRY_SECONDS = 0.25


class WriteAheadLog:
    def __init__(self, engine: sa.Engine) -> None:
        # Held for every write and checkpoint. Before 3.51.3, SQLite can corrupt a database when one
        # connection commits while another starts a checkpoint (sqlite.org/wal.html#walresetbug).
        self.lock = threading.Lock()
        self._engine = engine
        self._closed = threading.Event()
        self._retrying: threading.Thread | None = None

    def erase(self) -> None:
        """A reader keeps the pages that it can see. Then this returns, and a thread finishes the job."""
        with self.lock:
            if self._retrying or self._truncate(_FIRST_WAIT_MILLISECONDS):
                return
            log.warning("deleted text stays in %s until it can be erased", self._engine.url.database)
            self._retrying = threading.Thread(target=self._retry, name="erase", daemon=True)
            self._retrying.start()

    def close(self) -> None:
        self._closed.set()
        if retrying := self._retrying:
            retrying.join()

    def _retry(self) -> None:
        while not self._closed.wait(_RETRY_SECONDS):
            with self.lock:
                if self._truncate(_LATER_WAIT_MILLISECONDS):
                    self._retrying = None
                    log.info("deleted text is now erased from %s", self._engine.url.database)
                    return

    def _truncate(self, milliseconds: int) -> bool:
        try:
            with closing(self._engine.raw_connection()) as connection:
                cursor = connection.cursor()
                cursor.execute(f"PRAGMA busy_timeout={milliseconds}")
                try:
                    cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                    [(is_busy, *_)] = cursor.fetchall()
                finally:
                    cursor.execute(f"PRAGMA busy_timeout={BUSY_MILLISECONDS}")
        except (sqlite3.Error, sa.exc.SQLAlchemyError):
            # A full disk, say. The delete has committed, so its caller must not hear that it failed.
            return False
        return not is_busy
