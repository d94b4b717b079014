"""Rewrites a SQLite file some time after a delete.

`secure_delete` zeroes a row where it lies. It misses the copy that now and then stays in a page's unused
space, after SQLite has moved the row to another page.
"""

import logging
import shutil
import sqlite3
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import sqlalchemy as sa

from service_kit.sql.wal import WriteAheadLog

log = logging.getLogger(__name__)

# Writes wait while it runs, so it is rare.
DELAY_SECONDS = 24 * 3600
CHECK_SECONDS = 600


class Vacuum:
    def __init__(self, engine: sa.Engine, wal: WriteAheadLog) -> None:
        self._engine = engine
        self._wal = wal
        self._path = Path(str(engine.url.database))
        # Dated by the first delete since the last rewrite, so that restarts do not put it off.
        self._marker = self._path.with_name(".vacuum-due")
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="vacuum", daemon=True)
        self._thread.start()

    def schedule(self) -> None:
        with suppress(OSError):
            self._marker.touch(exist_ok=False)

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._closed.wait(CHECK_SECONDS):
            try:
                if self._marker.exists() and time.time() >= self._marker.stat().st_mtime + DELAY_SECONDS:
                    self._rewrite()
            except (OSError, sqlite3.Error, sa.exc.SQLAlchemyError) as error:
                log.warning("cannot rewrite %s, so traces of deleted text may stay: %s", self._path, error)
                # Each try holds up the writes.
                self._closed.wait(DELAY_SECONDS)

    def _rewrite(self) -> None:
        # One copy is made in a temporary file, and one in the log.
        if shutil.disk_usage(self._path.parent).free < 2 * self._path.stat().st_size:
            raise OSError("it needs free room of twice its size")
        with self._wal.lock, closing(self._engine.raw_connection()) as connection:
            connection.cursor().execute("VACUUM")
            self._marker.unlink()
        self._wal.erase()
        log.info("rewrote %s to clear the traces of deleted text", self._path)
