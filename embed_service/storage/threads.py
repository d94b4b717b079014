"""Storage has its own threads, so that slow writes or a stalled database never hold up searches."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_THREADS = ThreadPoolExecutor(8, "storage")


async def in_thread(work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work, *arguments)
