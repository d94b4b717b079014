"""Creating, checking and opening a store's SQLite file."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from service_kit.errors import StartupError

BUSY_MILLISECONDS = 30_000

_TEXT_COLUMNS = """
    SELECT tables.name, columns.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
    WHERE tables.type = 'table' AND columns.type = 'TEXT'
"""


def path_of(data_dir: Path, name: str) -> Path:
    return data_dir / name / f"{name}.sqlite3"


def open_engine(path: Path) -> sa.Engine:
    """Refuses a store that is damaged or lost, since starting empty would pass for a success."""
    if path.exists():
        problem = find_damage(path)
    elif left := sorted(each.name for each in path.parent.glob("[!.]*") if _belongs_to_a_store(each)):
        problem = f"it is missing, though {left[0]} is still beside it"
    else:
        problem = None
        _create(path)
    if problem:
        raise StartupError(
            f"cannot use {path}: {problem}. Nothing was changed. "
            f"Restore a backup, or move the folder {path.parent} away to start with an empty store"
        )
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        hide_parameters=True,
        connect_args={"timeout": BUSY_MILLISECONDS / 1000},
    )
    sa.event.listen(engine, "connect", _configure)
    sa.event.listen(engine, "begin", _begin)
    return engine


def connect_read_only(path: Path) -> sqlite3.Connection:
    """Safe beside a running service: such a connection never writes or checkpoints."""
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, timeout=BUSY_MILLISECONDS / 1000)


def find_damage(path: Path, *, thorough: bool = False) -> str | None:
    """Reads every page. A thorough check also compares each index with its table."""
    # SQLite takes an empty file for a new database, and would delete its log.
    if not path.stat().st_size:
        return "the file is empty"
    try:
        with closing(connect_read_only(path)) as connection:
            [(verdict,)] = connection.execute(f"PRAGMA {'integrity' if thorough else 'quick'}_check(1)")
            if verdict != "ok":
                return f"it is damaged ({verdict.splitlines()[-1]})"
            # SQLite's checks miss a zeroed page that held only the end of a long value.
            for table, column in connection.execute(_TEXT_COLUMNS).fetchall():
                zeroed = f"""SELECT 1 FROM "{table}" WHERE substr(CAST("{column}" AS BLOB), -1) = x'00'"""
                if connection.execute(zeroed).fetchone():
                    return f"it is damaged (text in {table} is overwritten with zeros)"
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        return f"it is damaged ({error})"
    return None


def is_damage(error: BaseException) -> bool:
    cause = error.orig if isinstance(error, sa.exc.DBAPIError) else error
    # The low byte is the primary code.
    return getattr(cause, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _belongs_to_a_store(path: Path) -> bool:
    return path.name.endswith("-wal") or (path.is_dir() and path.name != "lost+found")


def _create(path: Path) -> None:
    """Under another name first, so that no kill leaves an empty file."""
    draft = path.with_name(f".{path.name}")
    draft.unlink(missing_ok=True)
    with closing(sqlite3.connect(draft)) as connection:
        connection.execute("PRAGMA journal_mode=WAL")
    draft.rename(path)


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: sa.Connection) -> None:
    # A writer that waits for the lock up front cannot fail halfway on another's commit.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
