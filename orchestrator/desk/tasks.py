"""Work that goes on behind the replies."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress

log = logging.getLogger(__name__)

_STOP_SECONDS = 3


class Tasks:
    def __init__(self) -> None:
        # Whether a server that stops waits for each.
        self._running: dict[asyncio.Future[object], bool] = {}

    def __len__(self) -> int:
        return len(self._running)

    def start(self, work: Awaitable[object], *, must_finish: bool = False) -> asyncio.Future[object]:
        task = asyncio.ensure_future(work)
        self._running[task] = must_finish
        task.add_done_callback(self._ended)
        return task

    async def stop(self) -> None:
        """Gives those that must finish a little time, also any that they start, and cancels all."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_STOP_SECONDS):
                while awaited := [task for task, must_finish in self._running.items() if must_finish]:
                    await asyncio.wait(awaited)
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _ended(self, task: asyncio.Future[object]) -> None:
        del self._running[task]
        if not task.cancelled() and task.exception():
            log.error("background work failed", exc_info=task.exception())
