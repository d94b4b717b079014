"""Copies a data folder's SQLite stores, also while the services run. The copy is itself a data folder."""

import argparse
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from service_kit.sql.sqlite_files import connect_read_only, find_damage, path_of


class BackupError(Exception):
    def __init__(self, cause: object) -> None:
        super().__init__(f"no backup was made: {cause}")


def back_up(data_dir: Path, destination: Path) -> str:
    """Returns a line that says what was done."""
    # A store that has lost its file must fail the backup, not be left out of it.
    names = sorted({path.parent.name for path in data_dir.glob("*/*.sqlite3*") if _is_of_a_store(path)})
    if not names:
        raise BackupError(f"{data_dir} holds no SQLite store; PostgreSQL is backed up with pg_dump")
    if destination.exists():
        raise BackupError(f"{destination} exists already; name a new folder")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        # Under another name until it is whole and verified, so that nothing less is ever restored.
        with TemporaryDirectory(".partial", f"{destination.name}.", destination.parent) as partial:
            for name in names:
                _copy(path_of(data_dir, name), path_of(Path(partial), name))
            _sync(Path(partial))
            Path(partial).rename(destination)
        _sync(destination.parent)
    except OSError as error:
        raise BackupError(error) from None
    return f"copied {' and '.join(names)} to {destination}, and verified the copy"


def _is_of_a_store(path: Path) -> bool:
    return path.name.startswith(f"{path.parent.name}.sqlite3")


def _copy(store: Path, copy: Path) -> None:
    if not store.stat().st_size:
        raise BackupError(f"{store} is empty. Keep your earlier backups")
    copy.parent.mkdir(mode=0o700)
    try:
        with closing(connect_read_only(store)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
            # One file, with no log beside it. A service turns the log on again.
            target.execute("PRAGMA journal_mode=DELETE")
        problem = find_damage(copy, thorough=True)
    except sqlite3.Error as error:
        raise BackupError(f"cannot copy {store}: {error}") from None
    if problem:
        raise BackupError(f"the copy of {store} failed its check: {problem}. Keep your earlier backups")
    _sync(copy.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def main() -> None:
    """For the container images, which have no `chaja` command."""
    parser = argparse.ArgumentParser("python -m service_kit.backup", description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("destination", type=Path, help="a folder that does not exist yet")
    arguments = parser.parse_args()
    # Any SQLite files are then from before a move, and a copy of them would pass for today's data.
    if os.environ.get("CHAJA_DATABASE_URL"):
        sys.exit("CHAJA_DATABASE_URL is set, so the data is in PostgreSQL: back it up with pg_dump")
    try:
        print(back_up(arguments.data_dir, arguments.destination))
    except BackupError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
