"""Waiting work, and cutting it into batches."""

import asyncio
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from itertools import islice

from embed_service.models.engine import SHARED_ROW, SHARED_ROWS, Engine, Floats, Tokens, padded, shares_rows

# How many callers are searched for texts that fill a batch.
_LOOK_AHEAD = 16
_SHARED = 0

# Only texts of one kind share a batch: their engine, and `_SHARED` or their padded length.
Kind = tuple[Engine, int]


class Job:
    """One caller's texts."""

    def __init__(self, engine: Engine, texts: Sequence[Tokens]) -> None:
        self.texts = texts
        self.future: asyncio.Future[list[Floats]] = asyncio.get_running_loop().create_future()
        self.results: dict[int, Floats] = {}
        # Each waiting text's length and index, shortest first.
        self.waiting: dict[Kind, list[tuple[int, int]]] = {}
        for length, index in sorted((len(text.ids), index) for index, text in enumerate(texts)):
            kind = engine, _SHARED if shares_rows(texts[index]) else padded(length)
            self.waiting.setdefault(kind, []).append((length, index))

    @property
    def tokens(self) -> int:
        return sum(length for texts in self.waiting.values() for length, _ in texts)


# A text's job and its index there.
Owner = tuple[Job, int]


class Batch:
    def __init__(self, engine: Engine, rows: list[list[Owner]]) -> None:
        self.engine = engine
        self.owners = [owner for row in rows for owner in row]
        self.rows = [[job.texts[index] for job, index in row] for row in rows]
        self.tokens = sum(len(text.ids) for row in self.rows for text in row)


class Lane:
    """A queue of jobs, served in turns so that a small job never waits for a large one to end."""

    def __init__(self, name: str, limit: int) -> None:
        self.name = name
        self.limit = limit
        self.tokens = 0
        self._jobs: deque[Job] = deque()

    def add(self, job: Job) -> None:
        self._jobs.append(job)
        self.tokens += job.tokens

    def drop(self, job: Job) -> None:
        if job.waiting:
            self._jobs.remove(job)
            self.tokens -= job.tokens
            job.waiting = {}

    def is_one_row(self) -> bool:
        if self.tokens <= SHARED_ROW:
            return self.tokens > 0
        return len(self._jobs) == 1 and len(self._jobs[0].texts) == 1

    def take(self, budget: int) -> Batch:
        """The first job's longest text, and others of its kind up to about `budget` tokens."""
        first = self._jobs[0]
        engine, length = kind = next(reversed(first.waiting))
        if length == _SHARED:
            rooms = [SHARED_ROW] * min(SHARED_ROWS, max(1, budget // SHARED_ROW))
        else:
            rooms = [max(budget, length)]
        rows = [row for room in rooms if (row := self._take_row(kind, room))]
        if first.waiting:
            self._jobs.rotate(-1)
        return Batch(engine, rows)

    def _take_row(self, kind: Kind, room: int) -> list[Owner]:
        row = []
        for job in list(islice(self._jobs, _LOOK_AHEAD)):
            texts = job.waiting.get(kind, [])
            while fitting := bisect_left(texts, (room + 1, 0)):
                length, index = texts.pop(fitting - 1)
                row.append((job, index))
                room -= length
                self.tokens -= length
            if not texts:
                job.waiting.pop(kind, None)
            if not job.waiting:
                self._jobs.remove(job)
        return row
