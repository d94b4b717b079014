"""Bounds the calls in flight. The model's queues see only tokens, not calls that wait for something else."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from chaja import ResourceExhausted, limits
from embed_service import metrics
from embed_service.rpc.backlog import Backlog

# Matches the number of requests that one orchestrator admits.
READS = 512
READ_BYTES = 4 * limits.MESSAGE_BYTES
WRITES = 256
WRITE_BYTES = limits.SOURCE_BYTES
# Calls up to this size are bounded by their number alone, so that large ones cannot shut out searches.
_SMALL_BYTES = 32 * 1024
# In a full gate, a stream that has sent nothing for this long gives its place to a new call.
_IDLE_SECONDS = 1


class Gate:
    """Limits the number and total size of one kind of call."""

    def __init__(self, kind: str, max_calls: int, max_bytes: int) -> None:
        self._kind = kind
        self._max_calls = max_calls
        self._max_bytes = max_bytes
        self.calls = self.bytes = 0
        # When each stream began to wait for its next message, oldest first.
        self._idle: dict[asyncio.Timeout, float] = {}
        metrics.CALLS_IN_FLIGHT.labels(kind).set_function(lambda: self.calls)

    def admit(self, size: int) -> "Ticket":
        is_full = self.calls >= self._max_calls and not self._end_idle_stream()
        if is_full or (size > _SMALL_BYTES and self.bytes >= self._max_bytes):
            raise ResourceExhausted(f"the service is busy: too many {self._kind}s wait; try again shortly")
        if backlog.must_shed():
            raise ResourceExhausted("the service is busy: too many calls wait; try again shortly")
        return Ticket(self)

    @contextmanager
    def idling(self, wait: asyncio.Timeout) -> Iterator[None]:
        self._idle[wait] = time.monotonic()
        try:
            yield
        finally:
            self._idle.pop(wait, None)

    def _end_idle_stream(self) -> bool:
        wait = next((each for each in self._idle if not each.expired()), None)
        if wait is None or time.monotonic() - self._idle[wait] < _IDLE_SECONDS:
            return False
        del self._idle[wait]
        wait.reschedule(0)
        return True


class Ticket:
    """One call's share of a gate, given back when the block ends."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._bytes = 0

    def add_bytes(self, size: int) -> None:
        self._bytes += size
        self._gate.bytes += size

    def __enter__(self) -> Self:
        self._gate.calls += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._gate.calls -= 1
        self._gate.bytes -= self._bytes


reads = Gate("read", READS, READ_BYTES)
writes = Gate("write", WRITES, WRITE_BYTES)
backlog = Backlog(READS + WRITES)
