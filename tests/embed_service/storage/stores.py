"""Runs the real store, on the real model, inside the test's process."""

import asyncio
import time
from contextlib import asynccontextmanager

import numpy as np
from prometheus_client import REGISTRY

from embed_service.retrieval.index import filters
from embed_service.settings import Settings
from embed_service.storage.opening import open_store
from embed_service.storage.records import Content, Record
from embed_service.storage.tables import MIGRATIONS
from embed_service.storage.writes import Write
from service_kit.database import open_database

NO_ROWS = np.empty(0, np.intp)


@asynccontextmanager
async def opened(folder, embedder, **options):
    settings = Settings(data_dir=folder, **options)
    with open_database(settings, "catalog", MIGRATIONS) as database:
        async with open_store(database, embedder, settings) as store:
            yield store


def record(id, text, phrasings=None, **metadata):
    return Record.encode(str(id), "", Content("", text, metadata, phrasings))


async def upsert(store, name, records):
    write = Write(name, records)
    return await store.commit(write, await store.prepare(write))


async def delete(store, name, ids):
    await store.commit(Write(name, deleted_ids=ids))


async def until(condition, seconds=60):
    async for _ in while_true(lambda: not condition(), seconds):
        pass


async def while_true(condition, seconds=60):
    """Yields again and again, letting the background work go on."""
    deadline = time.monotonic() + seconds
    while condition():
        assert time.monotonic() < deadline, "it did not end in time"
        yield
        await asyncio.sleep(0.02)


async def indexed(store, name):
    """Waits until the process holds none of the collection's vectors."""
    await until(lambda: not store.views()[name].snapshot.held_vectors)


def rows_where(snapshot, where):
    passing = [segment.columns.matching(filters.parse(where)) & alive for segment, alive in snapshot.parts]
    return np.flatnonzero(np.concatenate(passing))


async def nearest_ids(store, name, query, *, where=None, count=10, phrasings=False):
    """Best first, from the scan or the index. None if the index is down."""
    _, snapshot, nearest = await store.view(name)
    rows = rows_where(snapshot, where) if where else snapshot.living_rows()
    if nearest:
        if not (found := await nearest(query, rows, NO_ROWS, 2 * count, phrasings)):
            return None
        rows, scores = found.rows, found.phrasings if phrasings else found.passages
    else:
        scores = (snapshot.phrasing_similarities if phrasings else snapshot.similarities)(query, rows)
    return [snapshot.id_of(row) for row in rows[(-scores).argsort()[:count]]]


def work_done():
    """Texts embedded to be stored, and documents analysed."""
    labels = ({"cache": cache, "result": "miss"} for cache in ("stored", "analyses"))
    return np.array([REGISTRY.get_sample_value("chaja_retrieval_cache_total", each) for each in labels])


def files_holding(folder, data):
    return [path for path in folder.rglob("*") if path.is_file() and data in path.read_bytes()]
