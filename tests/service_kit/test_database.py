"""SQLite stores: erasing, damage and backups."""

import random
import re
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import pytest

from service_kit import backup
from service_kit.backup import BackupError, back_up
from service_kit.errors import StartupError
from service_kit.sql import vacuum
from tests.scripted_claude import eventually

SECRET = "남궁민수 췌장암 진단"
PAGE = 4_096
READER = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
connection.execute("BEGIN")
print(connection.execute("SELECT count(*) FROM notes").fetchone(), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "notes" / "notes.sqlite3"


def execute(database, statement, *values):
    with database.write() as connection:
        connection.exec_driver_sql(statement, values)


def is_on_disk(path):
    # In another process: closing a file here would drop the locks that SQLite holds on it.
    return subprocess.run(["grep", "-rqa", SECRET, path.parent]).returncode == 0


@contextmanager
def reading(path):
    command = [sys.executable, "-c", READER, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        assert reader.stdout.readline()
        yield


def test_a_delete_is_erased_when_it_returns(open_notes, path):
    with open_notes() as database:
        execute(database, "INSERT INTO notes (text) VALUES (?)", SECRET)
        assert is_on_disk(path)
        execute(database, "DELETE FROM notes")
        database.erase_deleted()
        assert not is_on_disk(path)


def test_a_reader_holds_up_no_write_and_erasing_ends_when_it_leaves(open_notes, path):
    with open_notes() as database:
        execute(database, "INSERT INTO notes (text) VALUES (?)", SECRET)
        with reading(path):
            for _ in range(3):
                execute(database, "DELETE FROM notes")
                database.erase_deleted()
                execute(database, "INSERT INTO notes (text) VALUES ('later')")
            assert is_on_disk(path)
        eventually(lambda: not is_on_disk(path))


def test_a_checkpoint_never_runs_beside_a_write(open_notes):
    with open_notes() as database:
        erasing = threading.Thread(target=database.erase_deleted)
        with database.write():
            erasing.start()
            # Longer than a checkpoint waits before it gives up.
            erasing.join(0.6)
            assert erasing.is_alive()
        erasing.join()


def zero_page(path, number):
    with path.open("r+b") as file:
        file.seek(number * PAGE)
        file.write(bytes(PAGE))


@pytest.fixture
def filled(open_notes, path):
    with open_notes() as database:
        for length in (10, 400, 400, 100, 100, 10):
            execute(database, "INSERT INTO notes (text) VALUES (?)", SECRET * length)
    return path.read_bytes()


def test_any_zeroed_page_fails_a_start_and_a_backup(open_notes, path, filled, tmp_path):
    for number in range(len(filled) // PAGE):
        path.write_bytes(filled)
        zero_page(path, number)
        with pytest.raises(StartupError, match=rf"{path}: it is damaged.*Restore a backup"), open_notes():
            pass
        with pytest.raises(BackupError, match=str(path)):
            back_up(tmp_path, tmp_path / "backup")
        assert not list(tmp_path.glob("backup*"))


DAMAGE = {
    "the file is empty": lambda path: path.write_bytes(b""),
    "it is damaged": lambda path: path.write_bytes(path.read_bytes()[: 2 * PAGE]),
    "it is missing": lambda path: path.unlink(),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_lost_store_does_not_start_as_a_new_one(open_notes, path, filled, tmp_path, cause):
    (path.parent / "vectors").mkdir()
    DAMAGE[cause](path)
    for _ in range(2):
        with pytest.raises(StartupError, match=cause), open_notes():
            pass
    with pytest.raises(BackupError):
        back_up(tmp_path, tmp_path / "backup")


def test_a_backup_holds_what_is_only_in_the_log(open_notes, tmp_path):
    with open_notes() as database:
        execute(database, "UPDATE notes SET text = ?", SECRET)
        back_up(tmp_path, tmp_path / "backup")
    [copy] = (tmp_path / "backup" / "notes").iterdir()
    with closing(sqlite3.connect(copy)) as connection:
        assert connection.execute("SELECT text FROM notes").fetchall() == [(SECRET,)]


def test_the_files_left_by_a_move_are_not_taken_for_a_backup(filled, tmp_path, monkeypatch):
    monkeypatch.setenv("CHAJA_DATABASE_URL", "postgresql://db/chaja")
    monkeypatch.setattr("sys.argv", ["backup", str(tmp_path), str(tmp_path / "copy")])
    with pytest.raises(SystemExit, match="pg_dump"):
        backup.main()
    assert not (tmp_path / "copy").exists()


def test_copies_of_rows_that_sqlite_had_moved_are_erased_later(open_notes, path, monkeypatch):
    chance = random.Random(0)
    numbers = chance.sample(range(2, 6_000), 5_000)
    rows = [(number, f"<{number}>" + "a" * chance.randrange(600)) for number in numbers]
    chance.shuffle(numbers)
    kept, deleted = set(numbers[:1_000]), numbers[1_000:]

    def on_disk():
        # Another process reads them: closing a file here would drop SQLite's locks on it.
        data = subprocess.check_output(["cat", *path.parent.glob(f"{path.name}*")])
        return set(map(int, re.findall(rb"<(\d+)>a*", data)))

    with open_notes() as database:
        with database.write() as connection:
            connection.exec_driver_sql("INSERT INTO notes VALUES (?, ?)", rows)
            connection.exec_driver_sql("DELETE FROM notes WHERE id = ?", [(each,) for each in deleted])
        database.erase_deleted()
        if on_disk() <= kept:
            pytest.skip("this SQLite leaves no such copies")
    monkeypatch.setattr(vacuum, "DELAY_SECONDS", 0)
    monkeypatch.setattr(vacuum, "CHECK_SECONDS", 0.01)
    with open_notes() as database:
        eventually(lambda: on_disk() <= kept)
        with database.read() as connection:
            assert kept <= set(connection.exec_driver_sql("SELECT id FROM notes").scalars())
