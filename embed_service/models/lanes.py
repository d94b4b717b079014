"""Waiting work, and cutting it into batches."""

import asyncio
from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from embed_service.models.engine import SHARED_ROW, Engine, Floats, Tokens

# How many callers are searched for a text that fills the rest of a row.
_LOOK_AHEAD = 16


class Job:
    """One caller's texts."""

    def __init__(self, engine: Engine, texts: Sequence[Tokens]) -> None:
        self.engine = engine
        self.texts = texts
        self.future: asyncio.Future[list[Floats]] = asyncio.get_running_loop().create_future()
        self.results: dict[int, Floats] = {}
        # Each waiting text's length and index, shortest first.
        self.waiting = sorted((len(text), index) for index, text in enumerate(texts))


@dataclass
class Batch:
    engine: Engine
    # Each text's job and its index there.
    owners: list[tuple[Job, int]] = field(default_factory=list)

    @property
    def tokens(self) -> int:
        return sum(len(job.texts[index]) for job, index in self.owners)

    @property
    def rows(self) -> list[list[Tokens]]:
        texts = [job.texts[index] for job, index in self.owners]
        return [texts] if self.tokens <= SHARED_ROW else [[text] for text in texts]


class Lane:
    """Callers take turns, so a small job never waits for a large one to end."""

    def __init__(self, name: str, limit: int) -> None:
        self.name = name
        self.limit = limit
        self.tokens = 0
        self._jobs: deque[Job] = deque()

    def add(self, job: Job) -> None:
        self._jobs.append(job)
        self.tokens += sum(length for length, _ in job.waiting)

    def drop(self, job: Job) -> None:
        if job.waiting:
            self._jobs.remove(job)
            self.tokens -= sum(length for length, _ in job.waiting)
            job.waiting = []

    def is_one_text(self) -> bool:
        return len(self._jobs) == 1 and len(self._jobs[0].waiting) == 1

    def take(self, budget: int) -> Batch:
        """One shared row of short texts, or long texts of like length, a row each, while they fit the budget."""
        first = self._jobs[0]
        batch, longest = Batch(first.engine), first.waiting[-1][0]
        if longest <= SHARED_ROW:
            while owner := self._take_longest(batch.engine, 1, SHARED_ROW - batch.tokens):
                batch.owners.append(owner)
        else:
            shortest = max(longest * 7 // 8, SHARED_ROW + 1)
            for _ in range(max(1, budget // longest)):
                if owner := self._take_longest(batch.engine, shortest, longest):
                    batch.owners.append(owner)
        if first.waiting:
            self._jobs.rotate(-1)
        return batch

    def _take_longest(self, engine: Engine, shortest: int, longest: int) -> tuple[Job, int] | None:
        for job in islice(self._jobs, _LOOK_AHEAD):
            place = bisect_right(job.waiting, (longest + 1, -1)) - 1
            if job.engine is engine and place >= 0 and job.waiting[place][0] >= shortest:
                length, index = job.waiting.pop(place)
                self.tokens -= length
                if not job.waiting:
                    self._jobs.remove(job)
                return job, index
        return None
