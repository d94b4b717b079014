"""Embedded Chroma as the index, against the scan."""

import itertools
import random
import shutil

import numpy as np
import psutil
import pytest

from embed_service.storage.hnsw import folder, nearest
from tests.embed_service.storage.stores import (
    NO_ROWS,
    delete,
    files_holding,
    indexed,
    nearest_ids,
    opened,
    record,
    until,
    upsert,
    while_true,
    work_done,
)

COLOURS = ["red", "blue", "green", "black", "white", "old", "new", "small", "large", "cheap"]
THINGS = [
    "bike",
    "lamp",
    "desk",
    "sofa",
    "phone",
    "camera",
    "guitar",
    "kettle",
    "tent",
    "coat",
    "clock",
    "mirror",
    "rug",
    "drill",
    "piano",
]
STATES = ["for sale", "barely used", "needs repair", "free"]
RECORDS = [
    record(
        n,
        f"{colour} {thing}, {state}",
        [f"who sells a {colour} {thing} {n}"] if n % 3 else None,
        thing=thing,
        n=n,
    )
    for n, (colour, thing, state) in enumerate(itertools.product(COLOURS, THINGS, STATES))
]
QUERIES = ["something to ride", "a broken musical instrument", "white furniture"]
FILTERS = [None, {"thing": "kettle"}, {"n": {"$gte": 200}}, {"thing": {"$nin": ["bike", "guitar", "piano"]}}]


@pytest.fixture(scope="module")
def originals():
    """Holds a data folder with RECORDS, once a test has made it."""
    return {}


@pytest.fixture
async def data(originals, tmp_path_factory, tmp_path, embedder, monkeypatch):
    """A data folder whose collection has no index yet. Chroma saves its graph after 100 vectors."""
    monkeypatch.setitem(folder.CONFIGURATION["hnsw"], "sync_threshold", 100)
    if not originals:
        originals["data"] = tmp_path_factory.mktemp("original")
        async with opened(originals["data"], embedder) as store:
            await upsert(store, "c", RECORDS)
    return shutil.copytree(originals["data"], tmp_path / "data")


async def answers(store, embedder):
    cases = itertools.product(await embedder.embed(QUERIES, "query"), FILTERS, [False, True])
    return [
        await nearest_ids(store, "c", query, where=where, phrasings=phrasings)
        for query, where, phrasings in cases
    ]


async def test_the_index_answers_as_the_scan_does(data, embedder, monkeypatch):
    async with opened(data, embedder) as store:
        expected = await answers(store, embedder)
    before = work_done()
    # As narrow, next to the collection, as it is at size.
    monkeypatch.setattr(nearest, "LEAST_ASKED", 20)
    monkeypatch.setattr(nearest, "ALWAYS_READ", 10)
    async with opened(data, embedder, scan_limit=0) as store:
        assert await answers(store, embedder) == expected
        await indexed(store, "c")
        assert await answers(store, embedder) == expected
    async with opened(data, embedder, scan_limit=0) as store:
        assert not any(part.segment.vectors for part in store.views()["c"].snapshot.parts)
        assert await answers(store, embedder) == expected
    async with opened(data, embedder) as store:
        assert store.views()["c"].snapshot.holds_vectors
        assert not list(data.glob("catalog/chroma/*"))
    assert (work_done() == before).all()


async def test_a_wide_filter_that_is_far_from_the_query_gets_its_best(data, embedder, monkeypatch):
    [query] = await embedder.embed(["bike"], "query")
    where = {"thing": {"$ne": "bike"}}
    for name, value in {"LEAST_ASKED": 20, "ALWAYS_READ": 10, "MOST_READ": 100}.items():
        monkeypatch.setattr(nearest, name, value)
    monkeypatch.setattr(folder.Folder, "most_results", 20)
    async with opened(data, embedder, scan_limit=0) as store:
        expected = [
            await nearest_ids(store, "c", query, where=where, phrasings=each) for each in (False, True)
        ]
        await indexed(store, "c")
        assert await nearest_ids(store, "c", query, where=where) == expected[0]
        assert await nearest_ids(store, "c", query, where=where, phrasings=True) == expected[1]


async def test_a_collection_crosses_the_limit_both_ways_and_every_write_shows_at_once(data, embedder):
    [query] = await embedder.embed(["a parrot in a cage"], "query")
    async with opened(data, embedder, scan_limit=1_001) as store:
        for number in range(4):
            await upsert(store, "c", [record(f"parrot{number}", f"a parrot in a cage, {number}")])
            assert f"parrot{number}" in await nearest_ids(store, "c", query)
            assert number or not (data / "catalog" / "chroma").exists()
            if number:
                await indexed(store, "c")
        await delete(store, "c", ["parrot0", "parrot3"])
        assert {id for id in await nearest_ids(store, "c", query) if "parrot" in id} == {"parrot1", "parrot2"}

        begun = await store.view("c")
        await delete(store, "c", [each.id for each in RECORDS[100:]])
        await until(lambda: store.views()["c"].snapshot.holds_vectors)
        assert await begun.nearest(query, None, NO_ROWS, 10, False)
        async for _ in while_true(lambda: list(data.glob("catalog/chroma/*"))):
            assert set(await nearest_ids(store, "c", query, count=2)) == {"parrot1", "parrot2"}
        assert store.views()["c"].snapshot.holds_vectors


async def test_deleted_vectors_leave_chromas_files_in_time_and_dropped_ones_at_once(data, embedder):
    async with opened(data, embedder) as store:
        snapshot = store.views()["c"].snapshot
        gone, kept = (snapshot.document(row).vectors[0].astype(np.float32) for row in snapshot.rows_of("03"))

    def is_stored(vector):
        """Chroma scales a vector to unit length, which can move its values by a rounding error."""
        for path in data.glob("catalog/chroma/*/*/data_level0.bin"):
            values = np.fromfile(path, np.float32)
            with np.errstate(all="ignore"):
                starts = np.flatnonzero(np.abs(values[:-15] - vector[0]) < 1e-4)
                if any(np.allclose(values[at : at + 16], vector[:16], atol=1e-4) for at in starts):
                    return True
        return bool(files_holding(data / "catalog" / "chroma", vector.tobytes()[:64]))

    async with opened(data, embedder, scan_limit=0, erase_hours=0.0003) as store:
        await indexed(store, "c")
        assert is_stored(gone)
        [first] = data.glob("catalog/chroma/*")
        await delete(store, "c", ["0"])
        async for _ in while_true(first.exists):
            assert "0" not in await nearest_ids(store, "c", gone)
        assert is_stored(kept)
        assert not is_stored(gone)
        await store.drop("c")
        assert not list(data.glob("catalog/chroma/*"))


def scramble(path):
    path.write_bytes(random.Random(0).randbytes(path.stat().st_size))


DAMAGE = {
    "graph deleted": ("*/", shutil.rmtree),
    "id map emptied": ("*/index_metadata.pickle", lambda path: path.write_bytes(b"")),
    "vectors cut short": ("*/data_level0.bin", lambda path: path.write_bytes(path.read_bytes()[:50_000])),
    "links scrambled": ("*/link_lists.bin", scramble),
    "database scrambled": ("chroma.sqlite3", scramble),
}


async def test_a_damaged_index_is_built_again_with_no_embedding_and_no_gap(data, embedder):
    async with opened(data, embedder, scan_limit=0) as store:
        await indexed(store, "c")
        expected = await answers(store, embedder)
    before = work_done()
    for pattern, spoil in DAMAGE.values():
        spoil(next(data.glob(f"catalog/chroma/*/{pattern}")))
        async with opened(data, embedder, scan_limit=0) as store:
            assert store.views()["c"].snapshot.holds_vectors
            await indexed(store, "c")
            assert await answers(store, embedder) == expected
    assert (work_done() == before).all()


async def test_an_index_that_is_ahead_of_a_restored_catalog_is_replaced(tmp_path, embedder):
    live, backup = tmp_path / "live", tmp_path / "backup"
    async with opened(live, embedder) as store:
        await upsert(store, "c", RECORDS[:3])
    shutil.copytree(live, backup)
    async with opened(live, embedder, scan_limit=0) as store:
        await upsert(store, "c", [record("lost", "a kite")])
        await indexed(store, "c")
    shutil.move(live / "catalog" / "chroma", backup / "catalog")
    async with opened(backup, embedder, scan_limit=0) as store:
        await upsert(store, "c", [record("new", "a parrot")])
        await indexed(store, "c")
        [query] = await embedder.embed(["parrot"], "query")
        assert await nearest_ids(store, "c", query, count=1) == ["new"]


@pytest.mark.parametrize(("scan_limit", "collections"), [(1_000, 100), (0, 12)])
async def test_open_files_do_not_grow_with_the_collections(
    tmp_path, embedder, monkeypatch, scan_limit, collections
):
    monkeypatch.setattr(folder, "MOST_OPEN", 2)
    [query] = await embedder.embed(["bike"], "query")
    names = list(map(str, range(collections)))
    async with opened(tmp_path, embedder, scan_limit=scan_limit) as store:
        before = psutil.Process().num_fds()
        for name in names:
            await upsert(store, name, RECORDS[:1])
        for name in names:
            if not scan_limit:
                await indexed(store, name)
            assert await nearest_ids(store, name, query) == ["0"]
        await until(lambda: psutil.Process().num_fds() < before + 80, 5)
