"""Shares the cores between callers.

Whatever is waiting is batched, with no timer. Each core has a worker that runs one batch at a time, which
gives the most throughput. One more worker runs a lone query on every core (a "wide" run), which answers it
soonest, even while bulk work is running.
"""

import threading
from collections.abc import Sequence
from operator import countOf
from typing import Self

import numpy as np

from chaja import ResourceExhausted
from embed_service import metrics
from embed_service.models.engine import BATCH_TOKENS, SHARED_ROW, SHARED_ROWS, Engine, Floats, Tokens
from embed_service.models.lanes import Batch, Job, Lane
from embed_service.settings import Settings

# However many queries wait, bulk work gets one token for every four of theirs.
_BULK_SHARE = 1 / 4
# In tokens. Below this, reading the weights takes much of a batch's time.
_SMALLEST_BATCH = 192


class Scheduler:
    def __init__(self, settings: Settings) -> None:
        self.threads = settings.threads
        self.queries = Lane("query", settings.query_queue_tokens)
        self.bulk = Lane("bulk", settings.bulk_queue_tokens)
        self._lock = threading.Lock()
        # Where the wide worker (True) and the others (False) wait.
        self._work_for = {wide: threading.Condition(self._lock) for wide in (True, False)}
        # The batches that are running on one core each.
        self._running: dict[Batch, Lane] = {}
        self._owed_to_bulk = 0.0
        self._closed = False
        self._workers = [
            threading.Thread(target=self._work, args=[wide], daemon=True)
            for wide in [True] + [False] * self.threads
        ]
        for lane in (self.queries, self.bulk):
            metrics.QUEUED_TOKENS.labels(lane.name).set_function(lambda lane=lane: lane.tokens)  # type: ignore[misc]

    def __enter__(self) -> Self:
        for worker in self._workers:
            worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            for work in self._work_for.values():
                work.notify_all()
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
        with self._lock:
            lane.add(job)
            self._wake()
        try:
            return await job.future
        finally:
            if job.waiting:
                with self._lock:
                    lane.drop(job)
                    self._wake()

    def _work(self, wide: bool) -> None:
        while taken := self._take(wide):
            lane, batch = taken
            outcome: Floats | Exception
            try:
                outcome = batch.engine.run(batch.rows, wide)
            except Exception as error:
                outcome = error
            if not wide:
                with self._lock:
                    del self._running[batch]
            batch.owners[0][0].future.get_loop().call_soon_threadsafe(_deliver, lane, batch, outcome)

    def _take(self, wide: bool) -> tuple[Lane, Batch] | None:
        with self._lock:
            while not (lane := self._lane_for(wide)) and not self._closed:
                self._wake()
                self._work_for[wide].wait()
            if self._closed or not lane:
                return None
            if lane is self.queries:
                batch = lane.take(SHARED_ROW if wide else SHARED_ROW * SHARED_ROWS)
                self._owed_to_bulk += batch.tokens * _BULK_SHARE if self.bulk.tokens else 0
            else:
                batch = lane.take(self._bulk_budget())
                self._owed_to_bulk = max(self._owed_to_bulk - batch.tokens, -BATCH_TOKENS)
            if not wide:
                self._running[batch] = lane
            self._wake()
            return lane, batch

    def _bulk_budget(self) -> int:
        """At most one core's share of what is left, so that they finish together."""
        left = self.bulk.tokens + sum(batch.tokens for batch in self._running) // 2
        return min(BATCH_TOKENS, max(_SMALLEST_BATCH, left // self.threads))

    def _lane_for(self, wide: bool) -> Lane | None:
        return self._wide_lane() if wide else self._narrow_lane()

    def _wide_lane(self) -> Lane | None:
        """Queries, unless they already keep half the cores busy. Or one row of bulk work, if all are idle."""
        if self.queries.tokens:
            busy = countOf(self._running.values(), self.queries)
            return self.queries if 2 * busy < self.threads else None
        return self.bulk if self.bulk.is_one_row() and not self._running else None

    def _narrow_lane(self) -> Lane | None:
        """The lane whose turn it is. One row of queries is left to the wide worker."""
        has_queries = self.queries.tokens and not self.queries.is_one_row()
        has_bulk = self.bulk.tokens and self._wide_lane() is not self.bulk
        if has_bulk and (self._owed_to_bulk > 0 or not has_queries):
            return self.bulk
        return self.queries if has_queries else None

    def _wake(self) -> None:
        for wide, work in self._work_for.items():
            if self._lane_for(wide):
                work.notify()


def _deliver(lane: Lane, batch: Batch, outcome: Floats | Exception) -> None:
    for place, (job, index) in enumerate(batch.owners):
        if job.future.done():
            continue
        if isinstance(outcome, Exception):
            job.future.set_exception(outcome)
            continue
        # A copy, or a cached vector would keep its whole batch alive.
        job.results[index] = np.array(outcome[place])
        if len(job.results) == len(job.texts):
            job.future.set_result([job.results[index] for index in range(len(job.texts))])
    metrics.BATCH_TEXTS.observe(len(batch.owners))
    metrics.TOKENS.labels(lane.name).inc(batch.tokens)
