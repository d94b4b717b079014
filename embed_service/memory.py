"""Gives freed memory back to the system, which glibc does by itself only at the end of a heap."""

import asyncio
import ctypes

from embed_service import bulk

_SECONDS = 10
_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def give_back() -> None:
    if _trim:
        _trim(0)


async def keep_giving_back() -> None:
    """Runs until cancelled. Loading and large calls leave tens of megabytes free."""
    while True:
        await bulk.run(give_back)
        await asyncio.sleep(_SECONDS)
