"""Each test runs once with each client."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial

import pytest

import chaja


class Awaited:
    """The blocking client, called from a thread so that one test fits both."""

    def __init__(self, client):
        self._client = client

    def with_options(self, **options):
        return Awaited(self._client.with_options(**options))

    def __getattr__(self, name):
        return partial(asyncio.to_thread, getattr(self._client, name))


@pytest.fixture(params=["sync", "async"])
async def connect(request):
    async with AsyncExitStack() as stack:

        async def connect(target, **options):
            if request.param == "async":
                return await stack.enter_async_context(chaja.AsyncClient(target, **options))
            return Awaited(stack.enter_context(chaja.Client(target, **options)))

        yield connect


@pytest.fixture
async def sdk(connect, embed_service):
    return await connect(embed_service.target)
