"""Writes, drops and searches at random, while indexes are built, replaced and given up."""

import asyncio
import random
from contextlib import suppress

import pytest

from chaja import NotFound
from embed_service.storage.hnsw import index, nearest, upkeep
from tests.embed_service.storage.stores import delete, nearest_ids, opened, record, until, upsert


@pytest.mark.parametrize("scan_limit", [0, 8])
async def test_no_search_misses_a_document_or_shows_a_deleted_one(
    tmp_path, embedder, monkeypatch, scan_limit
):
    monkeypatch.setattr(index, "MOST_UNUSED", 2)
    monkeypatch.setattr(nearest, "ALWAYS_READ", 0)
    for name in ("_PAUSE_SECONDS", "_COUNT_SECONDS"):
        monkeypatch.setattr(upkeep, name, 0.01)
    monkeypatch.setattr(upkeep, "_SEARCH_SECONDS", 0.5)
    chance, living = random.Random(scan_limit), set()
    [query] = await embedder.embed(["lot"], "query")
    for _ in range(2):
        async with opened(tmp_path, embedder, scan_limit=scan_limit) as store:
            for _ in range(25):
                ids, action = [str(each) for each in chance.sample(range(16), 4)], chance.random()
                if action < 0.55:
                    await upsert(store, "c", [record(id, f"Lot {chance.randrange(40)}") for id in ids])
                    living.update(ids)
                elif action < 0.95:
                    await delete(store, "c", ids)
                    living.difference_update(ids)
                else:
                    with suppress(NotFound):
                        await store.drop("c")
                    living.clear()
                await asyncio.sleep(chance.random() * 0.05)
                if living:
                    assert set(await nearest_ids(store, "c", query, count=20)) == living
    async with opened(tmp_path, embedder, scan_limit=scan_limit) as store:
        await store.drop("c")
        await until(lambda: not list(tmp_path.glob("catalog/chroma/*")))
