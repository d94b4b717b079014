import asyncio
import itertools
import time

import pytest

from embed_service import bulk


def slowly(numbers):
    for number in numbers:
        time.sleep(0.002)
        yield number


async def test_results_keep_their_order_and_errors_reach_the_caller():
    assert await bulk.collect(slowly(range(30))) == list(range(30))
    with pytest.raises(ZeroDivisionError):
        await bulk.collect(1 / number for number in slowly(range(20, -1, -1)))


async def test_endless_work_lets_other_work_through_and_ends_with_its_caller():
    counter = itertools.count()
    endless = [asyncio.create_task(bulk.collect(slowly(counter))) for _ in range(20)]
    assert await bulk.collect(slowly(range(10))) == list(range(10))
    for task in endless:
        task.cancel()
    await asyncio.wait(endless)
    stopped_at = next(counter)
    await asyncio.sleep(0.1)
    # Each thread finishes its slice.
    assert next(counter) - stopped_at <= 15
