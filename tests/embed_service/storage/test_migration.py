import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing

import pytest
import sqlalchemy as sa

from embed_service.settings import Settings
from embed_service.storage.records import Record
from embed_service.storage.tables import MIGRATIONS
from service_kit.database import open_database
from tests.embed_service.storage.stores import nearest_ids, opened, work_done
from tests.fixtures.make import FOLDER
from tests.production.shop import QUESTION

# Migrates copies of a data folder, each in a child that is killed one statement later than the last.
KILLED_AT_EACH_STATEMENT = """
import itertools, os, shutil, signal, sys
import alembic.command, sqlalchemy as sa
from embed_service.settings import Settings
from embed_service.storage.tables import MIGRATIONS
from service_kit.database import open_database

for fatal in itertools.count():
    folder = shutil.copytree(sys.argv[1], f"{sys.argv[2]}/{fatal}")
    if not os.fork():
        statements = itertools.count()
        kill = lambda *_: next(statements) == fatal and os.kill(os.getpid(), signal.SIGKILL)
        sa.event.listen(sa.Engine, "after_cursor_execute", kill)
        with open_database(Settings(data_dir=folder), "catalog", MIGRATIONS):
            os._exit(0)
    if not os.WIFSIGNALED(status := os.wait()[1]):
        sys.exit(status > 0)
"""


@pytest.fixture
def released(tmp_path):
    with tarfile.open(FOLDER / "0.1.tar.gz") as archive:
        archive.extractall(tmp_path / "released", filter="data")
    return tmp_path / "released"


def dump(folder):
    with closing(sqlite3.connect(folder / "catalog" / "catalog.sqlite3")) as connection:
        return list(connection.iterdump())


def test_a_kill_at_any_point_leaves_the_old_format_or_the_new(tmp_path, released):
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_STATEMENT, released, tmp_path / "runs"], check=True)
    *killed, finished = sorted((tmp_path / "runs").iterdir(), key=lambda path: int(path.name))
    assert len(killed) > 10
    assert dump(finished) != dump(released)
    assert all(dump(each) in (dump(released), dump(finished)) for each in killed)


async def test_postgresql_is_migrated_too(tmp_path, released, embedder, database_url):
    (first := tmp_path / "first-migration").mkdir()
    shutil.copy(MIGRATIONS / "0001_catalog.py", first)
    settings = Settings(data_dir=tmp_path, database_url=database_url)
    with (
        open_database(settings, "catalog", first) as database,
        database.write() as connection,
        closing(sqlite3.connect(released / "catalog" / "catalog.sqlite3")) as source,
    ):
        for name in ("collections", "documents"):
            table = sa.Table(name, sa.MetaData(), autoload_with=connection)
            connection.execute(table.insert().values(source.execute(f"SELECT * FROM {name}").fetchall()))

    async with opened(tmp_path, embedder, database_url=database_url) as store:
        [query] = await embedder.embed([QUESTION], "query")
        assert (await nearest_ids(store, "policy", query))[0] == "returns"
        records, backlog = store.catalog.claim("policy", 10, 60, 10**6)
        assert len(records) == backlog.documents == 3


@pytest.mark.parametrize("chroma", ["whole", "scrambled"])
async def test_released_vectors_move_to_the_catalog_and_their_graph_goes(released, embedder, chroma):
    old = released / "catalog" / "chroma" / "chroma.sqlite3"
    if chroma == "scrambled":
        old.write_bytes(old.read_bytes()[::-1])
    before = work_done()
    async with opened(released, embedder) as store:
        [query] = await embedder.embed([QUESTION], "query")
        assert (await nearest_ids(store, "policy", query))[0] == "returns"
        embedded, vectors = (
            (work_done() - before)[0],
            sum(v.snapshot.passages for v in store.views().values()),
        )
        # The long Korean section may be cut in other places by now, but the four short ones are not cut.
        assert embedded <= vectors - 4 if chroma == "whole" else embedded > 4
        assert not list(old.parent.iterdir())

        records, backlog = store.catalog.claim("사내 규정", 10, 60, 10**6)
        assert backlog == (2, sum(len(each.decode().title + each.decode().text) for each in records))
        # Or the first sync after an upgrade would take every document for a changed one.
        assert all(Record.encode(each.id, each.source, each.decode())[:5] == each[:5] for each in records)
