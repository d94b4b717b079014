"""Shares the cores between callers.

Whatever is waiting is batched, with no timer. A lone query runs at once on every core (a "wide" run), even
while bulk work is running. A backlog runs one batch on each core, which gives more throughput.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from chaja import ResourceExhausted
from embed_service import metrics
from embed_service.models.engine import BATCH_TOKENS, SHARED_ROW, Engine, Floats, Tokens
from embed_service.models.lanes import Batch, Job, Lane
from embed_service.settings import Settings

# However many queries wait, bulk work gets one token for every four of theirs.
_BULK_SHARE = 1 / 4


@dataclass(eq=False)
class _Run:
    lane: Lane
    batch: Batch
    wide: bool


class Scheduler:
    def __init__(self, settings: Settings) -> None:
        self.threads = settings.threads
        self.queries = Lane("query", settings.query_queue_tokens)
        self.bulk = Lane("bulk", settings.bulk_queue_tokens)
        self._changed = threading.Condition(threading.Lock())
        self._running: list[_Run] = []
        self._owed_to_bulk = 0.0
        self._closed = False
        self._workers = [threading.Thread(target=self._work, daemon=True) for _ in range(self.threads + 1)]
        for lane in (self.queries, self.bulk):
            metrics.QUEUED_TOKENS.labels(lane.name).set_function(lambda lane=lane: lane.tokens)  # type: ignore[misc]

    def __enter__(self) -> Self:
        for worker in self._workers:
            worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for worker in self._workers:
            worker.join()

    def admit(self, lane: Lane) -> None:
        """A job's own size doesn't count, so that one larger than the limit can still run."""
        if lane.tokens >= lane.limit:
            raise ResourceExhausted(f"the service is busy: its {lane.name} queue is full; try again shortly")

    async def run(self, engine: Engine, texts: Sequence[Tokens], lane: Lane) -> list[Floats]:
        """One result for each text. A caller that is cancelled takes its waiting texts with it."""
        if not texts:
            return []
        job = Job(engine, texts)
        with self._changed:
            lane.add(job)
            self._changed.notify()
        try:
            return await job.future
        finally:
            with self._changed:
                lane.drop(job)

    def _work(self) -> None:
        while run := self._wait_for_run():
            batch = run.batch
            outcome: Floats | Exception
            try:
                outcome = batch.engine.run(batch.rows, run.wide)
            except Exception as error:
                outcome = error
            with self._changed:
                self._running.remove(run)
            batch.owners[0][0].future.get_loop().call_soon_threadsafe(_deliver, run, outcome)

    def _wait_for_run(self) -> _Run | None:
        with self._changed:
            while not self._closed:
                if run := self._next_run():
                    self._running.append(run)
                    if self.queries.tokens or self.bulk.tokens:
                        self._changed.notify()
                    return run
                self._changed.wait()
        return None

    def _next_run(self) -> _Run | None:
        queries, bulk = self.queries, self.bulk
        wide = next((run for run in self._running if run.wide), None)
        has_free_core = len(self._running) - bool(wide) < self.threads
        serving_queries = any(run.lane is queries for run in self._running)

        if bulk.tokens and has_free_core and (not queries.tokens or self._owed_to_bulk > 0):
            is_alone = not self._running and (bulk.tokens <= SHARED_ROW or bulk.is_one_text())
            # Batches shrink as the work runs out, so that the cores finish together.
            batch = bulk.take(min(BATCH_TOKENS, bulk.tokens // self.threads))
            self._owed_to_bulk = max(self._owed_to_bulk - batch.tokens, -BATCH_TOKENS)
            return _Run(bulk, batch, is_alone)
        if not queries.tokens:
            return None
        is_few = queries.tokens <= SHARED_ROW or queries.is_one_text()
        if not wide and not serving_queries and (is_few or not has_free_core):
            return self._take_queries(wide=True)
        # A few queries finish sooner behind a wide run of queries than on one core beside it.
        if has_free_core and not (is_few and wide and wide.lane is queries):
            return self._take_queries(wide=False)
        return None

    def _take_queries(self, wide: bool) -> _Run:
        batch = self.queries.take(SHARED_ROW)
        if self.bulk.tokens:
            self._owed_to_bulk += batch.tokens * _BULK_SHARE
        return _Run(self.queries, batch, wide)


def _deliver(run: _Run, outcome: Floats | Exception) -> None:
    for place, (job, index) in enumerate(run.batch.owners):
        if job.future.done():
            continue
        if isinstance(outcome, Exception):
            job.future.set_exception(outcome)
            continue
        # A copy, or a cached vector would keep its whole batch alive.
        job.results[index] = np.array(outcome[place])
        if len(job.results) == len(job.texts):
            job.future.set_result([job.results[index] for index in range(len(job.texts))])
    metrics.BATCH_TEXTS.observe(len(run.batch.owners))
    metrics.TOKENS.labels(run.lane.name).inc(run.batch.tokens)
