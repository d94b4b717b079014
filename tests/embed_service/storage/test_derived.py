import asyncio
import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from chaja import NotFound
from embed_service.keys import text_key
from embed_service.storage import derived, entries
from embed_service.storage.writes import Write
from tests.embed_service.storage.stores import (
    delete,
    files_holding,
    nearest_ids,
    opened,
    record,
    until,
    upsert,
    work_done,
)

RECORDS = [record("bike", "A red bicycle", ["something to ride"]), record("lamp", "A zyzzyva lamp")]


async def test_a_start_repeats_only_the_work_whose_code_has_changed(tmp_path, embedder, monkeypatch):
    async with opened(tmp_path, embedder) as store:
        await upsert(store, "c", RECORDS)
    before = work_done()
    [query] = await embedder.embed(["something to ride"], "query")
    async with opened(tmp_path, embedder) as store:
        snapshot = (await store.view("c")).snapshot
        passages = await embedder.embed([each.decode().text for each in RECORDS], "passage")
        assert snapshot.similarities(query, None) == pytest.approx(passages @ query, abs=0.003)
        assert np.nanmax(snapshot.phrasing_similarities(query, None)) == pytest.approx(1, abs=0.002)
    assert (work_done() - before).tolist() == [0, 0]

    monkeypatch.setattr(entries, "_code", lambda: "a later release")
    async with opened(tmp_path, embedder):
        assert (work_done() - before).tolist() == [0, 2]
    assert not (tmp_path / "catalog" / "chroma").exists()


def test_the_shared_code_that_analysis_imports_expires_it_too():
    paths = entries.analysing_files()
    code = "".join(path.read_text("utf-8") for path in paths)
    imported = set(re.findall(r"^from service_kit\.(\w+)", code, re.MULTILINE))
    assert imported == {name for path in paths for name in re.findall(r"/service_kit/(\w+)", str(path))}


@pytest.mark.parametrize(("table", "column", "work"), [("vectors", "halves", 3), ("analyses", "analysis", 0)])
async def test_what_is_damaged_is_made_again(tmp_path, embedder, table, column, work):
    async with opened(tmp_path, embedder) as store:
        await upsert(store, "c", RECORDS)
    with closing(sqlite3.connect(tmp_path / "catalog" / "catalog.sqlite3")) as connection, connection:
        connection.create_function("zero_end", 1, lambda data: data[:-40] + bytes(40))
        connection.execute(f"UPDATE {table} SET {column} = zero_end({column})")
    before = work_done()
    for _ in range(2):
        async with opened(tmp_path, embedder):
            assert (work_done() - before).tolist() == [work, 2]


@pytest.mark.parametrize("removal", ["delete", "edit", "drop"])
async def test_words_and_vectors_leave_the_disk_with_their_document(tmp_path, embedder, removal):
    async with opened(tmp_path, embedder) as store:
        await upsert(store, "c", [*RECORDS, record("twin", "A red bicycle", ["something to ride"])])
        snapshot = (await store.view("c")).snapshot
        bike, lamp = (
            snapshot.document(row).vectors.tobytes()[:64] for row in snapshot.rows_of(["bike", "lamp"])
        )
        assert files_holding(tmp_path, lamp)
        if removal == "drop":
            await store.drop("c")
        elif removal == "edit":
            await upsert(store, "c", [record("lamp", "A desk")])
        else:
            await delete(store, "c", ["lamp", "twin"])
        assert not files_holding(tmp_path, b"zyzzyva") + files_holding(tmp_path, lamp)
        assert bool(files_holding(tmp_path, bike)) == (removal != "drop")


async def test_an_unfinished_write_resumes_or_is_swept(tmp_path, embedder, monkeypatch):
    async with opened(tmp_path, embedder) as store:
        await store.prepare(Write("c", RECORDS))
        assert not files_holding(tmp_path, b"zyzzyva")
        before = work_done()
        await upsert(store, "c", RECORDS[:1])
        assert work_done()[0] == before[0]

    monkeypatch.setattr(derived, "GRACE_SECONDS", 0)
    async with opened(tmp_path, embedder) as store:
        await until(lambda: not files_holding(tmp_path, RECORDS[1].search_key))
    async with opened(tmp_path, embedder):
        assert work_done()[0] == before[0]


async def test_a_write_that_was_overtaken_leaves_nothing(tmp_path, embedder):
    async with opened(tmp_path, embedder) as store:
        await upsert(store, "c", RECORDS)
        write = Write("c", edits={"lamp": lambda content: replace(content, written=["a light"])})
        [key] = prepared = await store.prepare(write)
        await delete(store, "c", ["lamp"])
        plan, _ = await store.commit(write, prepared)
        assert plan.skipped_ids == ["lamp"]
        assert not files_holding(tmp_path, key)


async def test_phrasings_that_a_drop_overtakes_leave_nothing(tmp_path, embedder, monkeypatch):
    async with opened(tmp_path, embedder) as store:
        await upsert(store, "c", RECORDS)
        edits = {"lamp": lambda content: replace(content, written=["a light"])}
        write = Write("c", edits=edits, creates=False)
        plan = store.catalog.preview(write)
        await store.drop("c")
        monkeypatch.setattr(store.catalog, "preview", lambda _: plan)
        [key] = prepared = await store.prepare(write)
        assert files_holding(tmp_path, key)
        with pytest.raises(NotFound):
            await store.commit(write, prepared)
        assert not files_holding(tmp_path, key)


async def test_a_reader_that_a_delete_overtakes_stores_nothing_again(tmp_path, embedder, monkeypatch):
    """As when another replica deletes a document that this one is just taking in."""
    async with opened(tmp_path, embedder) as store:
        changes_since = store.catalog.changes_since

        def overtaken(*arguments):
            delta = changes_since(*arguments)
            store.catalog.commit(Write("c", deleted_ids=["lamp"]), set())
            return delta

        monkeypatch.setattr(store.catalog, "changes_since", overtaken)
        await upsert(store, "c", RECORDS)
        assert files_holding(tmp_path, RECORDS[0].search_key)
        assert not files_holding(tmp_path, RECORDS[1].search_key)


async def test_an_upsert_that_a_drop_overtakes_makes_the_collection_again(tmp_path, embedder):
    async with opened(tmp_path, embedder) as store:
        await upsert(store, "c", RECORDS[:1])
        prepared = await store.prepare(write := Write("c", RECORDS))
        await asyncio.gather(store.drop("c"), store.commit(write, prepared))
        [query] = await embedder.embed(["lamp"], "query")
        assert await nearest_ids(store, "c", query) == ["lamp", "bike"]


def test_the_key_of_a_text_never_changes():
    assert text_key("찾아").hex() == "f2c2ff789cb611f6a72a4ed456d990a8"
