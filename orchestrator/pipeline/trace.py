"""A turn's time and cost. Steps write to the trace, and none decides anything by it."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from orchestrator import metrics
from orchestrator.reply import Reply, Usage

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Deadline:
    # On the event loop's clock.
    at: float = float("inf")

    def within(self, seconds: float) -> "Deadline":
        """This deadline or `seconds` from now, whichever comes first."""
        return Deadline(min(self.at, asyncio.get_running_loop().time() + seconds))

    @property
    def seconds_left(self) -> float:
        return max(self.at - asyncio.get_running_loop().time(), 0.001)


@dataclass(frozen=True, slots=True)
class Trace:
    assistant: str
    usage: Usage = field(default_factory=Usage)
    timings_ms: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            seconds = time.perf_counter() - start
            metrics.STEP_SECONDS.labels(self.assistant, step).observe(seconds)
            self.timings_ms[step] = round(self.timings_ms.get(step, 0) + seconds * 1000, 2)

    def added_to(self, reply: Reply, *, with_read_key: bool) -> Reply:
        # A step's exact time would show whether the embedding service had met this message before.
        rough = {"total": round(self.timings_ms["total"], -2)}
        timings = rough if with_read_key else self.timings_ms
        return reply.model_copy(update={"usage": self.usage, "timings_ms": timings})

    def step_failed(self, step: str, problem: str) -> None:
        """For a failure that the turn goes on from."""
        metrics.STEP_FAILURES.labels(self.assistant, step).inc()
        log.warning(problem, extra={"assistant": self.assistant, "step": step})
