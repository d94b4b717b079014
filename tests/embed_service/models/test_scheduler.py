"""Batching, fairness and failure, on a real engine that a test can watch and hold."""

import asyncio
import random
import threading

import pytest

from chaja import ResourceExhausted
from tests.embed_service.models.loading import TEXTS, cosines, loaded

PASSAGES = [f"passage number {number} " * 20 for number in range(60)]


class Watched:
    """Records each batch's texts. Batches wait until `open` is set."""

    def __init__(self, embedder):
        self._run, embedder.engine.run = embedder.engine.run, self.run
        self.batches, self.failures, self.open = [], [], threading.Event()

    def run(self, rows, wide):
        self.batches.append([text.text for row in rows for text in row])
        self.open.wait(30)
        if self.failures:
            raise self.failures.pop()
        return self._run(rows, wide)

    @property
    def texts(self):
        return [text for batch in self.batches for text in batch]


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.002)


def start(embedder, texts, role):
    return asyncio.create_task(embedder.embed(texts, role))


async def test_sixteen_mixed_callers_get_the_vectors_they_would_get_alone(toy):
    chance = random.Random(0)
    calls = [(chance.sample(TEXTS, chance.choice([1, 1, 9])), role) for role in ["query", "passage"] * 8]
    with loaded(toy) as embedder:
        together = await asyncio.gather(*(embedder.embed(*call) for call in calls))
        for (texts, role), vectors in zip(calls, together, strict=True):
            alone = [(await embedder.embed([text], role))[0] for text in texts]
            assert cosines(vectors, alone).min() >= 0.999


async def test_waiting_queries_share_a_batch_and_pass_bulk_work(toy):
    with loaded(toy, threads=1) as embedder:
        engine = Watched(embedder)
        bulk = start(embedder, PASSAGES, "passage")
        await until(lambda: engine.batches)
        queries = [start(embedder, [f"q{number}"], "query") for number in range(6)]
        await until(lambda: len(engine.batches) == 2)
        engine.open.set()
        await asyncio.gather(bulk, *queries)
    places = [place for place, batch in enumerate(engine.batches) if batch[0].startswith("q")]
    assert len(places) < len(queries)
    assert max(places) < len(engine.batches) / 2


async def test_bulk_work_ends_under_endless_queries(toy):
    with loaded(toy, threads=1) as embedder:
        bulk = start(embedder, PASSAGES[:20], "passage")

        async def ask():
            while not bulk.done():
                await embedder.embed([TEXTS[3]], "query")

        await asyncio.wait_for(asyncio.gather(*(ask() for _ in range(32))), 30)
        assert len(bulk.result()) == 20


async def test_cancelled_work_is_dropped(toy):
    with loaded(toy, threads=1) as embedder:
        engine = Watched(embedder)
        bulk = start(embedder, PASSAGES, "passage")
        await until(lambda: engine.batches)
        bulk.cancel()
        await asyncio.wait([bulk])
        engine.open.set()
        await embedder.embed(["next"], "passage")
    assert engine.batches[1:] == [["next"]]


async def test_a_full_queue_refuses_only_its_own_uncached_work(toy):
    with loaded(toy, threads=1, bulk_queue_tokens=100, cached_vectors=10) as embedder:
        await embedder.embed(["known"], "passage")
        engine = Watched(embedder)
        larger_than_the_queue = start(embedder, PASSAGES, "passage")
        await until(lambda: engine.batches)
        with pytest.raises(ResourceExhausted, match="bulk queue is full"):
            await embedder.embed(["new"], "passage")
        await embedder.embed(["known"], "passage")
        query = start(embedder, ["new"], "query")
        await asyncio.sleep(0)
        engine.open.set()
        await asyncio.gather(larger_than_the_queue, query)


async def test_a_failed_batch_fails_its_call_and_not_the_next(toy):
    with loaded(toy) as embedder:
        engine = Watched(embedder)
        engine.open.set()
        engine.failures.append(MemoryError())
        with pytest.raises(MemoryError):
            await embedder.embed(["안녕"], "query")
        assert (await embedder.embed(["안녕"], "query")).any()


async def test_the_cache_is_bounded_and_keeps_roles_apart(toy):
    with loaded(toy, cached_vectors=2) as embedder:
        engine = Watched(embedder)
        engine.open.set()
        await embedder.embed(["a", "a"], "query")
        for text, role in [("a", "query"), ("a", "passage"), ("b", "query"), ("a", "query")]:
            await embedder.embed([text], role)
    assert engine.texts == ["a", "a", "b", "a"]


async def test_many_cores_all_get_work_and_every_text_runs_once(toy):
    chance = random.Random(1)
    texts = [f"{number} " + "word " * chance.choice([1, 9, 40, 44, 100, 300]) for number in range(120)]
    with loaded(toy, threads=5) as embedder:
        engine = Watched(embedder)
        calls = [start(embedder, texts[:80], "passage"), start(embedder, texts[80:100], "query")]
        await until(lambda: len(engine.batches) == 5)
        calls += [start(embedder, [text], "query") for text in texts[100:]]
        await until(lambda: len(engine.batches) == 6)
        engine.open.set()
        await asyncio.gather(*calls)
    assert sorted(engine.texts) == sorted(texts)
    assert embedder.scheduler.bulk.tokens == embedder.scheduler.queries.tokens == 0
