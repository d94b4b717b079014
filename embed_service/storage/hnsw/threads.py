"""Chroma has threads of its own, so that a server that has stalled holds up nothing else."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

from embed_service import metrics

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class ChromaFailed(Exception):
    pass


class Threads:
    def __init__(self) -> None:
        # Distributed Chroma takes 10 reads of a collection at once, which leaves room for two replicas.
        self._readers = ThreadPoolExecutor(4, "chroma-read")
        self._writer = ThreadPoolExecutor(1, "chroma-write")

    async def read(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        return await asyncio.wrap_future(self._readers.submit(lambda: _attempt(work, *arguments)))

    async def write(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """For all upkeep, which so happens in order."""
        return await asyncio.wrap_future(self._writer.submit(lambda: _attempt(work, *arguments)))

    def close(self) -> None:
        self._readers.shutdown(cancel_futures=True)
        self._writer.shutdown(cancel_futures=True)


def _attempt(work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    try:
        return work(*arguments)
    except BaseException as error:  # Chroma's Rust panics are not Exceptions.
        metrics.INDEX_FAILURES.inc()
        raise ChromaFailed(f"{error!r:.200}") from None
