"""Blocking work whose size a caller chooses, such as splitting and analysing texts.

It has threads of its own, so it never queues ahead of a search. It runs in short slices, so callers take
turns and the work of one that has left ends within a slice.
"""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_SLICE_SECONDS = 0.01
# More would only compete with searches for the interpreter. With two, one huge text holds nobody up.
_THREADS = ThreadPoolExecutor(2, "bulk")


async def collect(results: Iterable[T]) -> list[T]:
    """`list(results)` for a lazy iterable, such as a generator, that does the work as it is read."""
    remaining, done = iter(results), list[T]()
    while await run(lambda: _advance(remaining, done)):
        pass
    return done


async def run(work: Callable[[], T]) -> T:
    """For one short piece of work that cannot be divided."""
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work)


def _advance(remaining: Iterator[T], done: list[T]) -> bool:
    """Whether the slice ended before the work did."""
    deadline = time.monotonic() + _SLICE_SECONDS
    for result in remaining:
        done.append(result)
        if time.monotonic() > deadline:
            return True
    return False
