"""Waiting work, and cutting it into batches."""

import asyncio
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from itertools import islice, takewhile

from embed_service.models.engine import SHARED_ROW, Engine, Floats, Tokens, padded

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

    def best_fit(self, room: int) -> int:
        """The index in `waiting` of the best text for `room` free tokens, or -1 if none fits.

        An exact fit is best, then the longest text that leaves space for another.
        """
        longest = bisect_left(self.waiting, (room + 1, 0)) - 1
        if longest < 1 or self.waiting[longest][0] == room:
            return longest
        leaving_room = bisect_left(self.waiting, (room - self.waiting[0][0] + 1, 0)) - 1
        return leaving_room if leaving_room > 0 and room <= SHARED_ROW else longest


# A text's job and its index there.
Owner = tuple[Job, int]


class Batch:
    def __init__(self, engine: Engine, rows: list[list[Owner]]) -> None:
        self.engine = engine
        self.owners = [owner for row in rows for owner in row]
        self.rows = [[job.texts[index] for job, index in row] for row in rows]
        self.tokens = sum(len(text) for row in self.rows for text in row)


class Lane:
    """A queue of jobs, served in turns so that a small job never waits for a large one to end."""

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
        """At least one row, and more while they fit: shared rows, or long texts of one padded length."""
        first = self._jobs[0]
        length = max(SHARED_ROW, padded(first.waiting[-1][0]))
        # A long text joins only batches of its own padded length: more padding would change its vector.
        shortest = 1 if length == SHARED_ROW else bisect_left(range(length), length, key=padded)
        rows = (self._take_row(first.engine, shortest, length) for _ in range(max(1, budget // length)))
        batch = Batch(first.engine, list(takewhile(bool, rows)))
        if first.waiting:
            self._jobs.rotate(-1)
        return batch

    def _take_row(self, engine: Engine, shortest: int, room: int) -> list[Owner]:
        row = []
        while room >= shortest and (owner := self._take_text(engine, shortest, room)):
            row.append(owner)
            room -= len(owner[0].texts[owner[1]])
        return row

    def _take_text(self, engine: Engine, shortest: int, room: int) -> Owner | None:
        for job in islice(self._jobs, _LOOK_AHEAD):
            place = job.best_fit(room)
            if job.engine is engine and place >= 0 and job.waiting[place][0] >= shortest:
                length, index = job.waiting.pop(place)
                self.tokens -= length
                if not job.waiting:
                    self._jobs.remove(job)
                return job, index
        return None
